/* Reads libc's variables, or the first stack where those are not set yet. */
#include "common/base/startup.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

extern void *__libc_stack_end;

/* The kernel's layout: argc, the arguments, NULL, the environment, NULL, the auxiliary vector. */
static char **first_arguments(void) {
  return (char **)__libc_stack_end + 1;
}

/* A sanitizer, or the loader itself, may allocate before libc has set up its variables. */
bool libc_has_started(void) {
  return environ || *program_invocation_name;
}

const char *program_name(void) {
  const char *path = libc_has_started() ? program_invocation_name : first_arguments()[0];
  const char *slash = path ? strrchr(path, '/') : NULL;
  return slash ? slash + 1 : path ? path : "";
}

const char *const *program_environment(void) {
  if (libc_has_started())
    return (const char *const *)environ;
  char **entry = first_arguments();
  while (*entry++)
    continue;
  return (const char *const *)entry;
}

/* Weak: the preload library takes the runtime's answer. */
__attribute__((weak)) bool is_under_valgrind(void) {
  static enum { UNKNOWN, NO, YES } known;
  int answer = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (answer == UNKNOWN) {
    answer = NO;
    for (const char *const *entry = program_environment(); entry && *entry; entry++)
      if (!strncmp(*entry, "LD_PRELOAD=", strlen("LD_PRELOAD=")) && strstr(*entry, "vgpreload_"))
        answer = YES;
    __atomic_store_n(&known, answer, __ATOMIC_RELAXED);
  }
  return answer == YES;
}
