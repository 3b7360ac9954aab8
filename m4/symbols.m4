# CTFTRACE_SYMBOLS: libdw for names and lines, and the C++ library for its demangler.
AC_DEFUN([CTFTRACE_SYMBOLS], [
  CTFTRACE_REQUIRE([DW], [libdw >= 0.171 libelf], [libdw-dev])
  AC_CHECK_LIB([stdc++], [__cxa_demangle], [AC_SUBST([DEMANGLE_LIBS], [-lstdc++])],
    [AC_MSG_ERROR([libstdc++ is missing; install it (on Debian and Ubuntu: g++)])])
])
