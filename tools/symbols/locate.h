/* Finds the very file that a process had loaded, and opens it with libdw. */
#pragma once

#include <elfutils/libdwfl.h>
#include <stdbool.h>
#include <sys/types.h>

struct locator {
  char *debug_path; /* In libdw's syntax. */
  char **folders;
  size_t folder_count, folder_capacity;
  bool fetch;
  Dwfl_Callbacks callbacks;
};

/* What the trace says of a binary. */
struct identity {
  const char *path;
  const char *build_id; /* In hex; may be empty. */
  int64_t loaded_ns;
  pid_t pid; /* A running process that has it loaded, or 0. */
};

void locator_init(struct locator *locator, const char *folders, bool fetch);
void locator_free(struct locator *locator);

/* Returns a module of `*session` at the addresses that it was linked for; or NULL, and why. */
Dwfl_Module *locate(struct locator *locator, const struct identity *wanted, Dwfl **session,
                    const char **why);
