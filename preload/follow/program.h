/* Looks at a program before it is run, to learn whether this library can go with it. */
#pragma once

#include "common/elf/preloadable.h"

/* A program as execveat() names it. */
struct program {
  int dirfd;
  const char *path;
  int flags;
  bool search; /* A name without a slash is looked up in PATH. */
};

/* Where a child cannot be traced, the recording is told why. */
enum fit inspect_program(const struct program *program);

/* The process has a record lock through this descriptor, so that file must not be looked into. */
void note_record_lock(int fd);

/* This library's absolute path, or NULL where LD_PRELOAD cannot hold it. */
const char *library_path(void);
