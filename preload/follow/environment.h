/* Gives a child the environment that makes it join the recording, or that keeps it out. */
#pragma once

#include <stddef.h>

#include "preload/follow/program.h"

/* Memory that lasts for one call: on the stack where that is enough. */
struct scratch {
  void *mapped;
  size_t mapped_size;
  _Alignas(char *) char bytes[1024];
};

/* `given` itself where it needs no change, or cannot be read; else a copy in `scratch`. */
char *const *child_environment(char *const *given, enum fit fit, bool is_exec,
                               struct scratch *scratch);

/* The same for the command of system() and popen(), whose shell gets `environ` as it stands. */
const char *child_command(const char *command, struct scratch *scratch);

void release_scratch(struct scratch *scratch);

/* A vfork child that execs leaves its scratch mapped in the parent, which then calls this. */
void release_abandoned_scratch(void);
