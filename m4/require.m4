# CTFTRACE_REQUIRE(PREFIX, PKG-CONFIG-NAME, DEBIAN-PACKAGE)
# Sets PREFIX_CFLAGS and PREFIX_LIBS, or stops and names the package to install.
AC_DEFUN([CTFTRACE_REQUIRE],
  [PKG_CHECK_MODULES([$1], [$2], [],
    [AC_MSG_ERROR([$2 is missing; install it (on Debian and Ubuntu: $3)])])])
