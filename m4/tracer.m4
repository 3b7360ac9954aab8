# CTFTRACE_TRACER: what libctftrace and the preload library need.
AC_DEFUN([CTFTRACE_TRACER], [
  CTFTRACE_REQUIRE([URCU], [liburcu-bp liburcu-cds], [liburcu-dev])
  CTFTRACE_REQUIRE([UUID], [uuid], [uuid-dev])
  CTFTRACE_REQUIRE([UNWIND], [libunwind], [libunwind-dev])

  # Files past 2 GiB and dates past 2038. These are flags and not lines of config.h, because
  # every file must agree on them.
  AC_CHECK_SIZEOF([long])
  AS_IF([test "$ac_cv_sizeof_long" -lt 8], [WIDE_CPPFLAGS="-D_FILE_OFFSET_BITS=64 -D_TIME_BITS=64"])
  AC_SUBST([WIDE_CPPFLAGS])
])
