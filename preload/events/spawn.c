/* libc_proc: calls that make a child and run a program in it, all inside libc. */
#include <fcntl.h>
#include <wordexp.h>

#include "preload/events/names.h"
#include "preload/events/processes.h"
#include "preload/events/streams.h"
#include "preload/follow/environment.h"
#include "preload/interpose/rare.h"

USE_RARE_EVENTS(LIBC_SPAWN_EVENTS)

#define SPAWN_LIST                                                                           \
  (pid_t *, pid), (const char *, path), (const void *, actions), (const void *, attributes), \
      (char *const *, arguments), (char *const *, given)

typedef int spawn_function(PARAMETERS(SPAWN_LIST));

/* The child's pid goes to `pid`, and to `child` even where that is NULL. */
static int spawn_followed(spawn_function *spawn, bool search, pid_t *child, bool *loads,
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
  *loads = fit == FIT_LOADS;
  return error;
}

static void note_start(pid_t child, bool loads, const char *path) {
  if (child > 0 && loads)
    ctftrace_hook_starting(child, path);
}

#define SPAWN_BODY(event, next, search, after)                                                 \
  if (thread_is_muted())                                                                       \
    return next(ARGUMENTS(SPAWN_LIST));                                                        \
  char command[COMMAND_SIZE];                                                                  \
  pid_t child = -1;                                                                            \
  bool loads = false;                                                                          \
  RETURN_RARE(event,                                                                           \
              THEN(spawn_followed(next, search, &child, &loads, ARGUMENTS(SPAWN_LIST)), after; \
                   note_start(child, loads, path)),                                            \
              ret, ret, PATH, command_line(command, arguments), child)
#define SPAWN_AT(version, symbol, search, after)              \
  VERSIONED(int, symbol, version, (PARAMETERS(SPAWN_LIST))) { \
    SPAWN_BODY(symbol, NEXT_VERSION(symbol), search, after);  \
  }

#ifdef OLD_SPAWN
#define SPAWN(symbol, search)                                   \
  SPAWN_AT(OLD_SPAWN, symbol, search, )                         \
  NEWEST(int, symbol, "GLIBC_2.15", (PARAMETERS(SPAWN_LIST))) { \
    SPAWN_BODY(symbol, NEXT(symbol), search, );                 \
  }
#else
#define SPAWN(symbol, search)                      \
  WRAPPER(int, symbol, (PARAMETERS(SPAWN_LIST))) { \
    SPAWN_BODY(symbol, NEXT(symbol), search, );    \
  }
#endif

SPAWN(posix_spawn, false)
SPAWN(posix_spawnp, true)

FORWARDED(pid_t, pidfd_getpid, (int));

/* Names the descriptor that pidfd_spawn() gave in place of a pid, and returns the pid or -1. */
static pid_t pid_behind(int fd, const void *caller) {
  if (fd < 0)
    return -1;
  name_acquired(fd, caller);
  int saved = errno; /* libc reads the pid in /proc. */
  pid_t pid = ctftrace_hook_may_call(SYS_openat) ? NEXT(pidfd_getpid)(fd) : -1;
  errno = saved;
  return pid;
}

SPAWN_AT("GLIBC_2.39", pidfd_spawn, false, child = pid_behind(child, CALLER))
SPAWN_AT("GLIBC_2.39", pidfd_spawnp, true, child = pid_behind(child, CALLER))

/* The child uses these paths inside libc, where no wrapper sees it. */
RARE_ROW(posix_spawn_file_actions_addopen, int, posix_spawn_file_actions_addopen,
         ((void *, actions), (int, fd), (const char *, path), (int, flags), (mode_t, mode)), ret,
         ret, PATH, flags, mode)
RARE_ROW(posix_spawn_file_actions_addchdir_np, int, posix_spawn_file_actions_addchdir_np,
         ((void *, actions), (const char *, path)), ret, ret, PATH)

/* It starts a shell for each command in the words. */
RARE_ROW(wordexp, int, wordexp, ((const char *, words), (void *, found), (int, flags)), ret,
         ret == WRDE_NOSPACE ? ENOMEM
         : ret               ? EINVAL
                             : 0,
         words)

FORWARDED(int, system, (const char *));
FORWARDED(FILE *, popen, (const char *, const char *));

static int shell_ended(int status) {
  if (status != -1)
    ctftrace_hook_reaped(0, status);
  return status;
}

static int system_followed(const char *command) {
  struct scratch scratch;
  int ret = NEXT(system)(child_command(command, &scratch));
  release_scratch(&scratch);
  return command ? shell_ended(ret) : ret;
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
  RETURN_RARE(system, system_followed(command), ret, ERRNO_IF(ret == -1), COMMAND);
}

EXPORTED(FILE *, popen, (const char *command, const char *mode)) {
  RETURN_RARE(popen, popen_followed(command, mode), descriptor_of(ret), ERRNO_IF(!ret), COMMAND,
              mode);
}

WRAPPER(int, pclose, (FILE * stream)) {
  int fd = descriptor_of(stream);
  RETURN_RARE(pclose, shell_ended(CLOSING(fd, NEXT(pclose)(stream))), ret, ERRNO_IF(ret == -1), fd);
}
