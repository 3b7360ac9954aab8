/* Looks at a program file, to learn whether the preload library can be loaded into it. It takes
 * little stack and no heap, for it also runs between vfork and exec and in signal handlers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

enum fit {
  FIT_MISSING, /* The exec is going to fail. */
  FIT_LOADS,   /* Also where it cannot be found out. */
  FIT_IGNORES, /* It ignores LD_PRELOAD, but its own children may not. */
  FIT_REJECTS, /* Its loader would complain of the library, or die of it. */
};

struct verdict {
  enum fit fit;
  const char *why; /* For the last two: words that can follow the program's name. */
  bool is_elf;     /* The file itself could be read, and is no script. */
};

struct inspection {
  bool (*must_not_open)(const struct statx *file); /* May be NULL. */
  bool trusts_any_glibc;   /* Else only the loader of this process will do. */
  bool reads_capabilities; /* With getxattr, which a seccomp filter may forbid. */
};

struct verdict inspect_file(int dirfd, const char *path, const struct inspection *how);

/* Writes the next place where execvp() would look for `name`, and returns false after the last.
 * `folders` is NULL at first. A path that does not fit is left empty. */
bool next_in_path(const char **folders, const char *name, char *path, size_t size);

/* Whether a system call's result says that this process cannot get at a path. */
bool is_unreachable(long error);

long file_status(int dirfd, const char *path, int flags, struct statx *status);
bool is_same_file(const struct statx *a, const struct statx *b);
