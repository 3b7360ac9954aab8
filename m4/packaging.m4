# CTFTRACE_WAY(VARIABLE, FROM, TO)
# Sets VARIABLE to the relative path between two installation folders, such as bindir and libdir.
AC_DEFUN([CTFTRACE_WAY], [
  $1=$(test "x$prefix" = xNONE && prefix=$ac_default_prefix
    test "x$exec_prefix" = xNONE && exec_prefix=$prefix
    eval "from=\"$$2\" to=\"$$3\""; eval "from=\"$from\" to=\"$to\""
    realpath -sm --relative-to="$from" "$to")
])

# CTFTRACE_PACKAGING: lets the installed parts find each other, even after the prefix is moved.
AC_DEFUN([CTFTRACE_PACKAGING], [
  CTFTRACE_WAY([bin_to_lib], [bindir], [libdir])
  AC_DEFINE_UNQUOTED([BIN_TO_LIB], ["${bin_to_lib:-../lib}"], [The library folder, from the command's.])
  CTFTRACE_WAY([lib_to_include], [libdir], [includedir])
  AC_SUBST([LIB_TO_INCLUDE], [${lib_to_include:-../include}])
  AC_SUBST([POINTER_SIZE], [$ac_cv_sizeof_long])
  AC_CONFIG_FILES([packaging/cmake/ctftrace-config.cmake packaging/cmake/ctftrace-config-version.cmake])
])
