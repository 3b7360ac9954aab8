/* The old versions of symbols that behave otherwise than today's, and have wrappers of their own.
 * versions.map.in names each of them too. */
#pragma once

#if defined(__x86_64__) && defined(__LP64__)
#define FIRST_VERSION "GLIBC_2.2.5"
#elif defined(__s390x__)
#define FIRST_VERSION "GLIBC_2.2"
#endif

#ifdef FIRST_VERSION
#define OLD_GLOB FIRST_VERSION
#define OLD_GLOB64 FIRST_VERSION
#define OLD_NFTW FIRST_VERSION
#define OLD_REALPATH FIRST_VERSION
#define OLD_SPAWN FIRST_VERSION
#elif defined(__aarch64__)
#define OLD_GLOB "GLIBC_2.17"
#define OLD_GLOB64 "GLIBC_2.17"
#elif defined(__i386__)
#define OLD_GLOB "GLIBC_2.0"
#define OLD_GLOB64 "GLIBC_2.2"
#define OLD_NFTW "GLIBC_2.1"
#define OLD_REALPATH "GLIBC_2.0"
#define OLD_SPAWN "GLIBC_2.2"
#endif
