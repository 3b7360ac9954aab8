AC_PREREQ([2.69])
AC_INIT([ctftrace], [1.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_SRCDIR([LICENSE])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-pax -Wall -Wno-portability -Wno-override])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AC_PROG_AWK
AM_PROG_AR
dnl packaging/local.mk always makes libctftrace.a, from the objects of the shared library.
LT_INIT([disable-static])
AS_IF([test "x$enable_shared" != xyes],
  [AC_MSG_ERROR([the preload library is always shared; leave out --disable-shared, as libctftrace.a is built anyway])])
AC_CHECK_TOOL([OBJCOPY], [objcopy])
PKG_PROG_PKG_CONFIG
AC_PATH_PROG([PYTHON], [python3], [python3])

AC_ARG_ENABLE([tools], [AS_HELP_STRING([--disable-tools],
  [build only libctftrace and libctfpreload, for a machine whose traces are read elsewhere])])
AM_CONDITIONAL([TOOLS], [test "x$enable_tools" != xno])

CTFTRACE_WARNINGS
CTFTRACE_TRACER
CTFTRACE_PACKAGING
AS_IF([test "x$enable_tools" != xno], [
  CTFTRACE_READER
  CTFTRACE_CODECS
  CTFTRACE_SYMBOLS
  CTFTRACE_REQUIRE([SQLITE], [sqlite3 >= 3.34], [libsqlite3-dev])
])
PKG_CHECK_MODULES([CHECK], [check], [],
  [AC_MSG_WARN([only the tests need Check, which is missing (on Debian and Ubuntu: check)])
   CHECK_LIBS=-lcheck])

AC_CONFIG_FILES([Makefile libctftrace/ctftrace.pc libctftrace/ctftrace-optional.pc])
AC_OUTPUT
