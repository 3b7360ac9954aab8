# CTFTRACE_CODEC(NAME, HEADER, LIBRARY, FUNCTION, DEBIAN-PACKAGE)
# Adds --without-NAME. Where the library is there, defines HAVE_CODEC_NAME and adds to CODEC_LIBS.
AC_DEFUN([CTFTRACE_CODEC], [
  AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [build without lib$3])], [], [with_$1=check])
  have_codec=no
  AS_IF([test "x$with_$1" != xno],
    [AC_CHECK_HEADER([$2], [AC_CHECK_LIB([$3], [$4], [have_codec=yes])])])
  AS_CASE([$have_codec-$with_$1],
    [yes-*], [CODEC_LIBS="$CODEC_LIBS -l$3"
      AC_DEFINE(AS_TR_CPP([HAVE_CODEC_$1]), [1], [Define if lib$3 is used.])],
    [no-yes], [AC_MSG_ERROR([lib$3 is missing; install it (on Debian and Ubuntu: $5)])],
    [no-check], [AC_MSG_WARN([building without lib$3 (on Debian and Ubuntu: $5)])])
])

# CTFTRACE_CODECS: the libraries that compress, encrypt and checksum packets. Each is optional.
AC_DEFUN([CTFTRACE_CODECS], [
  CTFTRACE_CODEC([bzip2], [bzlib.h], [bz2], [BZ2_bzCompressInit], [libbz2-dev])
  CTFTRACE_CODEC([zlib], [zlib.h], [z], [crc32_z], [zlib1g-dev])
  CTFTRACE_CODEC([xz], [lzma.h], [lzma], [lzma_stream_encoder], [liblzma-dev])
  CTFTRACE_CODEC([zstd], [zstd.h], [zstd], [ZSTD_compress2], [libzstd-dev])
  CTFTRACE_CODEC([openssl], [openssl/evp.h], [crypto], [EVP_aes_256_gcm], [libssl-dev])
  AC_SUBST([CODEC_LIBS])
])
