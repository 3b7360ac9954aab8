# CTFTRACE_TRACER: what libctftrace and the preload library need.
AC_DEFUN([CTFTRACE_TRACER], [
  CTFTRACE_REQUIRE([URCU], [liburcu-bp], [liburcu-dev])
  CTFTRACE_REQUIRE([UUID], [uuid], [uuid-dev])
  CTFTRACE_REQUIRE([UNWIND], [libunwind], [libunwind-dev])

  # The way from the command to the libraries, which holds when the whole prefix is moved.
  ctftrace_lib=$(test "x$prefix" = xNONE && prefix=$ac_default_prefix
    test "x$exec_prefix" = xNONE && exec_prefix=$prefix
    eval "bin=\"$bindir\" lib=\"$libdir\""; eval "bin=\"$bin\" lib=\"$lib\""
    realpath -sm --relative-to="$bin" "$lib")
  AC_DEFINE_UNQUOTED([BIN_TO_LIB], ["${ctftrace_lib:-../lib}"], [The library folder, from the command's.])
])
