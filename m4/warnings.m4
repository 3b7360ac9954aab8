# CTFTRACE_WARNINGS: sets WARN_CFLAGS and WARN_CXXFLAGS; --enable-werror makes them errors.
AC_DEFUN([CTFTRACE_WARNINGS], [
  AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
  WARN_CXXFLAGS="-Wall -Wextra -Wshadow -Wundef -Wformat=2 -Wvla -Wwrite-strings"
  AS_IF([test "x$enable_werror" = xyes], [WARN_CXXFLAGS="$WARN_CXXFLAGS -Werror"])
  WARN_CFLAGS="$WARN_CXXFLAGS -Wstrict-prototypes -Wmissing-prototypes"
  AC_SUBST([WARN_CFLAGS])
  AC_SUBST([WARN_CXXFLAGS])
])
