/* libc_proc: the exec family. Inside libc these call one another unseen, so each has a wrapper. */
#include <alloca.h>
#include <fcntl.h>
#include <stdarg.h>
#include <unistd.h>

#include "common/base/text.h"
#include "preload/events/processes.h"
#include "preload/follow/environment.h"
#include "preload/interpose/wrap.h"

USE_EVENTS(LIBC_PROCESS_EVENTS)

FORWARDED(int, execve, (const char *, char *const *, char *const *));
FORWARDED(int, execvpe, (const char *, char *const *, char *const *));
FORWARDED(int, fexecve, (int, char *const *, char *const *));
FORWARDED(int, execveat, (int, const char *, char *const *, char *const *, int));
FORWARDED(long, syscall, (long, ...));

const char *command_line(char *array, char *const *arguments) {
  if (!arguments || !is_readable_vector(arguments) || !*arguments)
    return "";
  struct text text = text_in(array, COMMAND_SIZE);
  for (size_t i = 0; arguments[i] && !text.failed; i++)
    text_format(&text, i ? " %s" : "%s", arguments[i]);
  return text.length ? array : "";
}

#define EXEC_CASE(function, event)                                                                \
  case function:                                                                                  \
    RECORD_FOR(caller, event, string_after(true, path), command_line(command, arguments), error); \
    break

static __attribute__((noinline)) void record_exec(enum exec_function function, const char *path,
                                                  char *const *arguments, int error,
                                                  const void *caller) {
  char command[COMMAND_SIZE];
  switch (function) {
    EXEC_CASE(EXECVE, execve);
    EXEC_CASE(EXECV, execv);
    EXEC_CASE(EXECVP, execvp);
    EXEC_CASE(EXECVPE, execvpe);
    EXEC_CASE(EXECL, execl);
    EXEC_CASE(EXECLP, execlp);
    EXEC_CASE(EXECLE, execle);
    EXEC_CASE(FEXECVE, fexecve);
    EXEC_CASE(EXECVEAT, execveat);
  }
}

static int forward(enum exec_function function, const struct program *program,
                   char *const *arguments, char *const *environment) {
  if (function == FEXECVE)
    return NEXT(fexecve)(program->dirfd, arguments, environment);
  /* Before glibc 2.34 there is only the system call. */
  if (function == EXECVEAT && !symbol_after_ours("execveat"))
    return NEXT(syscall)(SYS_execveat, program->dirfd, program->path, arguments, environment,
                         program->flags);
  if (function == EXECVEAT)
    return NEXT(execveat)(program->dirfd, program->path, arguments, environment, program->flags);
  return (program->search ? NEXT(execvpe) : NEXT(execve))(program->path, arguments, environment);
}

static __attribute__((noinline)) void forward_followed(enum exec_function function,
                                                       const struct program *program,
                                                       char *const *arguments, char *const *given,
                                                       enum fit fit) {
  struct scratch scratch;
  /* fexecve() alone refuses a NULL environment, and must go on doing so. */
  char *const *environment = child_environment(given, fit, true, &scratch);
  forward(function, program, arguments, function == FEXECVE && !given ? given : environment);
  if (errno == E2BIG && environment != given)
    forward(function, program, arguments, given);
  release_scratch(&scratch);
}

int traced_exec(enum exec_function function, const struct program *program, char *const *arguments,
                char *const *environment, const void *caller) {
  if (thread_is_muted())
    return forward(function, program, arguments, environment);
  enum fit fit = inspect_program(program);
  if (fit != FIT_MISSING) {
    record_exec(function, program->path, arguments, 0, caller);
    ctftrace_hook_exec();
  }
  if (fit == FIT_LOADS)
    ctftrace_hook_starting(0, string_after(true, program->path));
  ctftrace_hook_show_ignored(true);
  forward_followed(function, program, arguments, environment, fit);
  ctftrace_hook_show_ignored(false);
  if (fit == FIT_LOADS)
    ctftrace_hook_starting(0, NULL);
  if (fit != FIT_MISSING)
    ctftrace_hook_exec_failed(fit == FIT_LOADS);
  record_exec(function, program->path, arguments, errno, caller);
  return -1;
}

#define ARGV (char *const *, arguments)
#define ENVP (char *const *, environment)
#define AT(path) (&(struct program){AT_FDCWD, path, 0, false})
#define IN_PATH(path) (&(struct program){AT_FDCWD, path, 0, true})

#define EXEC(symbol, function, list, program, environment_of)                 \
  EXPORTED(int, symbol, (PARAMETERS list)) {                                  \
    return traced_exec(function, program, arguments, environment_of, CALLER); \
  }

EXEC(execve, EXECVE, ((const char *, path), ARGV, ENVP), AT(path), environment)
EXEC(execv, EXECV, ((const char *, path), ARGV), AT(path), environ)
EXEC(execvp, EXECVP, ((const char *, path), ARGV), IN_PATH(path), environ)
EXEC(execvpe, EXECVPE, ((const char *, path), ARGV, ENVP), IN_PATH(path), environment)
EXEC(fexecve, FEXECVE, ((int, fd), ARGV, ENVP), (&(struct program){fd, "", AT_EMPTY_PATH, false}),
     environment)
EXEC(execveat, EXECVEAT, ((int, dirfd), (const char *, path), ARGV, ENVP, (int, flags)),
     (&(struct program){dirfd, path, flags, false}), environment)

static int exec_list(enum exec_function function, const struct program *program, char *first,
                     va_list rest, const void *caller) {
  va_list ahead;
  va_copy(ahead, rest);
  size_t count = 1;
  while (va_arg(ahead, char *))
    count++;
  char *const *environment = function == EXECLE ? va_arg(ahead, char *const *) : environ;
  va_end(ahead);
  char **arguments = alloca((count + 1) * sizeof *arguments);
  for (size_t i = 0; i <= count; i++)
    arguments[i] = i ? va_arg(rest, char *) : first;
  return traced_exec(function, program, arguments, environment, caller);
}

#define EXEC_LIST(symbol, function, program)                     \
  EXPORTED(int, symbol, (const char *path, char *first, ...)) {  \
    va_list rest;                                                \
    va_start(rest, first);                                       \
    int ret = exec_list(function, program, first, rest, CALLER); \
    va_end(rest);                                                \
    return ret;                                                  \
  }

EXEC_LIST(execl, EXECL, AT(path))
EXEC_LIST(execle, EXECLE, AT(path))
EXEC_LIST(execlp, EXECLP, IN_PATH(path))
