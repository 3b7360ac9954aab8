# CTFTRACE_TRACER: what libctftrace and the preload library need.
AC_DEFUN([CTFTRACE_TRACER], [
  CTFTRACE_REQUIRE([URCU], [liburcu-bp liburcu-cds], [liburcu-dev])
  CTFTRACE_REQUIRE([UUID], [uuid], [uuid-dev])
  CTFTRACE_REQUIRE([UNWIND], [libunwind], [libunwind-dev])
  # It is in libc itself since glibc 2.34.
  AC_SEARCH_LIBS([dlopen], [dl])

  # With TLS descriptors, the library also loads where the loader has no static TLS left.
  AC_MSG_CHECKING([for TLS descriptors])
  saved_cflags=$CFLAGS
  for flag in -mtls-dialect=gnu2 -mtls-dialect=desc; do
    CFLAGS="$saved_cflags $flag"
    AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
      #if !defined(__LP64__) || !(defined(__x86_64__) || defined(__aarch64__))
      #error
      #endif
      int unit;]])], [TLS_FLAGS="$flag -DTLS_DESCRIPTORS"])
  done
  CFLAGS=$saved_cflags
  AC_MSG_RESULT([${TLS_FLAGS:-no}])
  AC_SUBST([TLS_FLAGS])

  # Files past 2 GiB and dates past 2038. These are flags and not lines of config.h, because
  # every file must agree on them.
  AC_CHECK_SIZEOF([long])
  AS_IF([test "$ac_cv_sizeof_long" -lt 8], [WIDE_CPPFLAGS="-D_FILE_OFFSET_BITS=64 -D_TIME_BITS=64"])
  AC_SUBST([WIDE_CPPFLAGS])
])
