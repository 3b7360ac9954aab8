/* Finds the command and the preload library, and sees whether the two can go together. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#define PRELOAD_NAME "libctfpreload.so"

struct program {
  char path[PATH_MAX];
  bool is_readable_elf;
  bool rejects_preload;          /* Its loader would complain. */
  const char *why_not_preloaded; /* NULL where the preload library loads. */
};

/* Exits as a shell does where the command is missing (127) or cannot be run (126). */
void program_find(struct program *program, const char *name);

/* Paths for LD_PRELOAD: beside this command, installed or in its build tree. They exit if absent.
 */
const char *preload_find(void);
const char *runtime_find(void);
