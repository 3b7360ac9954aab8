/* libc_io: calls that make special files and temporary names, and those that walk folders. libc
 * makes the steps of a walk for itself, so the event has only the path that it starts from. */
#include <glob.h>

#include "preload/events/io.h"
#include "preload/interpose/rare.h"

USE_RARE_EVENTS(LIBC_TREE_EVENTS)

#define MODE (mode_t, mode)

RARE(mknod, int, mknod, (NAMED, MODE, (dev_t, device)), PATH, mode)
RARE(mknod, int, __xmknod, ((int, version), NAMED, MODE, (dev_t *, device)), PATH, mode)
RARE(mknodat, int, mknodat, (NAMED_AT, MODE, (dev_t, device)), dirfd, PATH, mode)
RARE(mknodat, int, __xmknodat, ((int, version), NAMED_AT, MODE, (dev_t *, device)), dirfd, PATH,
     mode)
RARE(mkfifo, int, mkfifo, (NAMED, MODE), PATH, mode)
RARE(mkfifoat, int, mkfifoat, (NAMED_AT, MODE), dirfd, PATH, mode)
RARE(symlinkat, int, symlinkat, (NAMED, (int, dirfd), (const char *, new_path)), PATH, dirfd,
     NEW_PATH)

RARE_POINTER(mkdtemp, mkdtemp, (NAMED), PATH)
RARE_ROW(mktemp, char *, mktemp, (NAMED), *path ? 0 : -1, ERRNO_IF(!*path), path)
RARE_POINTER(tempnam, tempnam, (NAMED, (const char *, prefix)), ret ?: PATH)

#define RESOLVED (char *, resolved)
#define CHECKED (size_t, capacity)

RARE_POINTER(getcwd, getcwd, (RESOLVED, (size_t, size)), ret ?: "")
RARE_POINTER(getcwd, __getcwd_chk, (RESOLVED, (size_t, size), CHECKED), ret ?: "")
RARE_POINTER(realpath, __realpath_chk, (NAMED, RESOLVED, CHECKED), PATH)
RARE_POINTER(canonicalize_file_name, canonicalize_file_name, (NAMED), PATH)
#ifdef OLD_REALPATH
RARE_ROW_TWICE(OLD_REALPATH, "GLIBC_2.3", realpath, char *, realpath, (NAMED, RESOLVED),
               ret ? 0 : -1, ERRNO_IF(!ret), PATH)
#else
RARE_POINTER(realpath, realpath, (NAMED, RESOLVED), PATH)
#endif

#define SCAN (void *, names), (void *, filter), (void *, compare)

RARE(scandir, int, scandir, (NAMED, SCAN), PATH)
RARE(scandir, int, scandir64, (NAMED, SCAN), PATH)
RARE(scandirat, int, scandirat, (NAMED_AT, SCAN), dirfd, PATH)
RARE(scandirat, int, scandirat64, (NAMED_AT, SCAN), dirfd, PATH)

#define FTW NAMED, (void *, visit), (int, descriptors)
/* The program's function has run meanwhile, and may have freed the path. */
#define FTW_FIELDS ret, ERRNO_IF(ret == -1), string_if_readable(path)

RARE_ROW(ftw, int, ftw, (FTW), FTW_FIELDS)
RARE_ROW(ftw, int, ftw64, (FTW), FTW_FIELDS)
TIME64(RARE_ROW(ftw, int, __ftw64_time64, (FTW), FTW_FIELDS))

#define NFTW (FTW, (int, flags))

#ifdef OLD_NFTW
RARE_ROW_TWICE(OLD_NFTW, "GLIBC_2.3.3", nftw, int, nftw, NFTW, FTW_FIELDS)
RARE_ROW_TWICE(OLD_NFTW, "GLIBC_2.3.3", nftw, int, nftw64, NFTW, FTW_FIELDS)
#else
RARE_ROW(nftw, int, nftw, NFTW, FTW_FIELDS)
RARE_ROW(nftw, int, nftw64, NFTW, FTW_FIELDS)
#endif
TIME64(RARE_ROW(nftw, int, __nftw64_time64, NFTW, FTW_FIELDS))

static int error_of_glob(int ret) {
  return ret == GLOB_NOMATCH ? ENOENT : ret == GLOB_NOSPACE ? ENOMEM : ERRNO_IF(ret);
}

#define GLOB (NAMED, (int, flags), (void *, on_error), (void *, found))
#define GLOB_FIELDS ret, error_of_glob(ret), PATH

#ifdef OLD_GLOB
RARE_ROW_TWICE(OLD_GLOB, "GLIBC_2.27", glob, int, glob, GLOB, GLOB_FIELDS)
RARE_ROW_TWICE(OLD_GLOB64, "GLIBC_2.27", glob, int, glob64, GLOB, GLOB_FIELDS)
#else
RARE_ROW(glob, int, glob, GLOB, GLOB_FIELDS)
RARE_ROW(glob, int, glob64, GLOB, GLOB_FIELDS)
#endif
TIME64(RARE_ROW(glob, int, __glob64_time64, GLOB, GLOB_FIELDS))

#define FTS_OPEN(symbol)                                                                      \
  RARE_POINTER(fts_open, symbol, ((char *const *, paths), (int, options), (void *, compare)), \
               ret || is_readable(paths, sizeof *paths) ? string_after(error, *paths) : "")

FTS_OPEN(fts_open)
FTS_OPEN(fts64_open)
TIME64(FTS_OPEN(__fts64_open_time64))
