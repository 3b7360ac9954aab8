# CTFTRACE_WARNINGS: sets WARN_CFLAGS and WARN_CXXFLAGS; --enable-werror makes them errors.
AC_DEFUN([CTFTRACE_WARNINGS], [
  AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
  WARN_CXXFLAGS="-Wall -Wextra -Wshadow -Wundef -Wformat=2 -Wvla -Wwrite-strings"
  AS_IF([test "x$enable_werror" = xyes], [WARN_CXXFLAGS="$WARN_CXXFLAGS -Werror"])
  WARN_CFLAGS="$WARN_CXXFLAGS -Wstrict-prototypes -Wmissing-prototypes"
  # Before version 11.3, gcc warns of designated initializers that hold a compound literal.
  saved_cflags=$CFLAGS
  CFLAGS="$CFLAGS -Wextra -Werror"
  AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
    struct item { int a, b; };
    struct list { const struct item *items; int more; };
    int first(int b) {
      struct list list = {.items = (const struct item[]){{1, b}, {0}}};
      return list.items->b;
    }]])], [], [WARN_CFLAGS="$WARN_CFLAGS -Wno-missing-field-initializers"])
  CFLAGS=$saved_cflags
  AC_SUBST([WARN_CFLAGS])
  AC_SUBST([WARN_CXXFLAGS])
])
