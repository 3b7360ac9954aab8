/* What libc's process functions share with the raw system calls that do the same. */
#pragma once

#include <sched.h>
#include <stdint.h>

#include "preload/follow/program.h"

enum exec_function { EXECVE, EXECV, EXECVP, EXECVPE, EXECL, EXECLP, EXECLE, FEXECVE, EXECVEAT };

/* Records an exec, and makes it so that the new program is followed. Returns only on failure. */
int traced_exec(enum exec_function function, const struct program *program, char *const *arguments,
                char *const *environment, const void *caller);

/* Records the end of the process, and tells the runtime of it. */
void traced_exit(int status, const void *caller);

/* With thread-local storage of its own making, the child cannot run any code of ours. */
static inline bool is_plain_copy(uint64_t flags) {
  return !(flags & (CLONE_VM | CLONE_SETTLS));
}

/* Makes a raw fork, clone or clone3 call with these clone flags. The first two fields of
 * clone3's structure must be readable. */
long traced_raw_clone(long number, const long arguments[6], uint64_t flags, const void *caller);

#define COMMAND_SIZE 1024

/* Joins the arguments in an array of COMMAND_SIZE bytes. */
const char *command_line(char *array, char *const *arguments);
