# CTFTRACE_SYMBOLS: libdw for names and lines, and libiberty for its demanglers.
AC_DEFUN([CTFTRACE_SYMBOLS], [
  CTFTRACE_REQUIRE([DW], [libdw >= 0.171 libelf], [libdw-dev])
  AC_CHECK_LIB([iberty], [rust_demangle_callback], [AC_SUBST([DEMANGLE_LIBS], [-liberty])],
    [AC_MSG_ERROR([libiberty is missing; install it (on Debian and Ubuntu: libiberty-dev)])])
])
