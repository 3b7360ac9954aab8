# CTFTRACE_READER: what libctfread needs.
AC_DEFUN([CTFTRACE_READER], [
  CTFTRACE_REQUIRE([JSON], [json-c >= 0.14], [libjson-c-dev])
  AC_CONFIG_FILES([libctfread/ctfread.pc])
])
