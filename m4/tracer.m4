# CTFTRACE_TRACER: what libctftrace and the preload library need.
AC_DEFUN([CTFTRACE_TRACER], [
  CTFTRACE_REQUIRE([URCU], [liburcu-bp], [liburcu-dev])
  CTFTRACE_REQUIRE([UUID], [uuid], [uuid-dev])
  CTFTRACE_REQUIRE([UNWIND], [libunwind], [libunwind-dev])
])
