/* The parameters and fields that both libc's functions and syscall() give to libc_io events. */
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include "preload/events/names.h"

#define NAMED (const char *, path)
#define NAMED_AT (int, dirfd), NAMED

#define OPEN_FIELDS PATH, flags, takes_mode(flags) ? mode : 0
#define CREAT_FLAGS O_WRONLY | O_CREAT | O_TRUNC
#define NAME string_after(error, name)
#define NEW_PATH string_after(error, new_path)

static inline bool takes_mode(int flags) {
  return flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
}

/* For a call whose answer has no NUL, and may have been written over the string. */
static inline const char *string_beside(int error, const char *string, const void *answer,
                                        size_t size) {
  return (uintptr_t)string - (uintptr_t)answer < size ? "" : string_after(error, string);
}

/* For a string that the kernel may ignore even in a call that succeeds. */
static inline const char *string_if_readable(const char *string) {
  return string_after(true, string);
}

/* A user's or a group's id. */
static inline int64_t id_of(uint32_t id) {
  return id == UINT32_MAX ? -1 : (int64_t)id;
}

/* The start of openat2()'s struct open_how. */
struct how {
  uint64_t flags, mode, resolve;
};

static inline struct how how_after(int error, const struct how *how) {
  return !error || is_readable(how, sizeof *how) ? *how : (struct how){0};
}

#define HOW_FIELDS(how) \
  how_after(error, how).flags, how_after(error, how).mode, how_after(error, how).resolve

/* The argument of fcntl() where it is a number; a pointer or an absent one would be noise. */
int fcntl_number(int cmd, void *argument);
/* Takes note of a copy or a record lock that fcntl() made, and returns `ret`. */
int after_fcntl(int ret, int fd, int cmd);

/* After a change of the working directory. */
void name_directory(void);
/* After a rename, which may have moved it. */
void name_moved(const char *path, const char *new_path);

/* Whether vmsplice() empties the pipe, which depends on the end that it is given. */
static inline bool is_read_end(int fd) {
  long flags = sys_call(SYS_fcntl, fd, F_GETFL);
  return flags >= 0 && (flags & O_ACCMODE) == O_RDONLY;
}

/* The value of fsconfig() where it is a path. Other values are left out: they may be passwords. */
static inline const char *path_to_configure(int error, unsigned operation, const char *value) {
  enum { SET_PATH = 3, SET_PATH_EMPTY = 4 };
  return operation == SET_PATH || operation == SET_PATH_EMPTY ? string_after(error, value) : "";
}
