/* Looks at a program before it is run, to learn whether this library can go with it. */
#ifndef PRELOAD_CHILDREN_PROGRAM_H
#define PRELOAD_CHILDREN_PROGRAM_H

#include <stdbool.h>

/* A program as execveat() names it. */
struct program {
  int dirfd;
  const char *path;
  int flags;
  bool search; /* A name without a slash is sought in PATH. */
};

enum fit {
  FIT_MISSING, /* The exec is going to fail. */
  FIT_LOADS,
  FIT_IGNORES, /* It pays no heed to LD_PRELOAD, but its own children may. */
  FIT_REJECTS, /* Its loader would complain of this library, or die of it. */
};

/* Where a child cannot be traced, the recording is told why. */
enum fit inspect_program(const struct program *program);

/* The process has a record lock through this descriptor, so that file must not be looked into. */
void note_record_lock(int fd);

/* This library's absolute path, or NULL where LD_PRELOAD cannot spell it. */
const char *library_path(void);

#endif
