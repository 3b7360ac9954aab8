/* libc_proc: calls that make a child and run a program in it, all inside libc. */
#include <fcntl.h>

#include "preload/events/names.h"
#include "preload/events/processes.h"
#include "preload/events/streams.h"
#include "preload/follow/environment.h"
#include "preload/interpose/wrap.h"

USE_EVENTS(LIBC_PROCESS_EVENTS)

#define SPAWN_LIST                                                                           \
  (pid_t *, pid), (const char *, path), (const void *, actions), (const void *, attributes), \
      (char *const *, arguments), (char *const *, given)

typedef int spawn_function(PARAMETERS(SPAWN_LIST));

/* The child's pid goes to `pid`, and to `child` even where that is NULL. */
static int spawn_followed(spawn_function *spawn, bool search, pid_t *child,
                          PARAMETERS(SPAWN_LIST)) {
  struct scratch scratch;
  enum fit fit = inspect_program(&(struct program){AT_FDCWD, path, 0, search});
  char *const *environment = child_environment(given, fit, false, &scratch);
  pid = pid ? pid : child;
  ctftrace_hook_show_ignored(true);
  int error = spawn(pid, path, actions, attributes, arguments, environment);
  if (error == E2BIG && environment != given)
    error = spawn(pid, path, actions, attributes, arguments, given);
  ctftrace_hook_show_ignored(false);
  release_scratch(&scratch);
  *child = error ? -1 : *pid;
  return error;
}

#define SPAWN(symbol, search)                                                                      \
  WRAPPER(int, symbol, (PARAMETERS(SPAWN_LIST))) {                                                 \
    if (thread_is_muted())                                                                         \
      return NEXT(symbol)(ARGUMENTS(SPAWN_LIST));                                                  \
    char command[COMMAND_SIZE];                                                                    \
    pid_t child = -1;                                                                              \
    RETURN_TIMED(symbol, spawn_followed(NEXT(symbol), search, &child, ARGUMENTS(SPAWN_LIST)), ret, \
                 ret, PATH, command_line(command, arguments), child);                              \
  }

SPAWN(posix_spawn, false)
SPAWN(posix_spawnp, true)

FORWARDED(int, system, (const char *));
FORWARDED(FILE *, popen, (const char *, const char *));

static int system_followed(const char *command) {
  struct scratch scratch;
  int ret = NEXT(system)(child_command(command, &scratch));
  release_scratch(&scratch);
  return ret;
}

static FILE *popen_followed(const char *command, const char *mode) {
  struct scratch scratch;
  FILE *ret = NEXT(popen)(child_command(command, &scratch), mode);
  release_scratch(&scratch);
  ctftrace_hook_made(descriptor_of(ret), DESCRIPTOR_PIPE, "pipe", NULL);
  return ret;
}

#define COMMAND command ? command : ""

EXPORTED(int, system, (const char *command)) {
  RETURN_TIMED(system, system_followed(command), ret, ERRNO_IF(ret == -1), COMMAND);
}

EXPORTED(FILE *, popen, (const char *command, const char *mode)) {
  RETURN_TIMED(popen, popen_followed(command, mode), descriptor_of(ret), ERRNO_IF(!ret), COMMAND,
               mode);
}

WRAPPER(int, pclose, (FILE * stream)) {
  int fd = descriptor_of(stream);
  RETURN_TIMED(pclose, CLOSING(fd, NEXT(pclose)(stream)), ret, ERRNO_IF(ret == -1), fd);
}
