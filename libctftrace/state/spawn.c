/* The standby is a grandchild whose parent ends at once, so init adopts it. Both clones borrow the
 * host's memory, and the first has no exit signal: the host gets no SIGCHLD, and wait() sees
 * nothing. */
#include "libctftrace/state/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "common/base/sandbox.h"
#include "common/base/sanitizer.h"
#include "common/base/startup.h"
#include "common/base/sys.h"
#include "common/base/text.h"
#include "common/elf/dynamic.h"
#include "common/format/environment.h"
#include "libctftrace/drain/standby.h"
#include "libctftrace/session/recording.h"
#include "libctftrace/session/settings.h"
#include "libctftrace/state/own.h"

#pragma weak _DYNAMIC

enum { STACK_SIZE = 16384, FEW_TASKS = 1024 };

static char program[PATH_MAX];

/* In a static link there is no library to look beside. */
void standby_find(void) {
  static bool has_looked;
  const struct link_map *object = has_looked || !_DYNAMIC ? NULL : first_object();
  has_looked = true;
  while (object && object->l_ld != _DYNAMIC)
    object = object->l_next;
  const char *name = object ? base_name(object->l_name) : "";
  if (strncmp(name, "libctftrace.so", strlen("libctftrace.so")) != 0)
    return;
  struct text path = text_in(program, sizeof program);
  if (*object->l_name != '/' && sys_call(SYS_getcwd, program, sizeof program) > 0) {
    path.length = strlen(program);
    text_add(&path, "/");
  }
  text_format(&path, "%.*s" STANDBY_PROGRAM, (int)(name - object->l_name), object->l_name);
  if (path.failed)
    *program = 0;
}

static bool would_go_unnoticed(void) {
#ifdef __SANITIZE_THREAD__
  return false;
#else
  int is_subreaper = 0;
  sys_call(SYS_prctl, PR_GET_CHILD_SUBREAPER, &is_subreaper);
  return !is_subreaper && sys_call(SYS_getpid) != 1 && !sandbox_is_on() && !is_under_valgrind() &&
         sys_limit(RLIMIT_NPROC) >= FEW_TASKS && children_share_pid_namespace();
#endif
}

struct launch {
  char stacks[2][STACK_SIZE];
  char variable[sizeof RECORDING_VARIABLE + RECORDING_PATH_SIZE];
  const char *environment[3];
  const char *output;
  int pipe;
  volatile bool has_failed;
};

/* All signals stay blocked for good, and its session is its own: nothing that is aimed at the host
 * or its group stops it. */
static int become_standby(void *context) {
  struct launch *launch = context;
  if (launch->pipe)
    sys_call(SYS_dup3, launch->pipe, 0, 0);
  else
    sys_call(SYS_fcntl, 0, F_SETFD, 0);
  sys_close_from(1);
  sys_call(SYS_openat, AT_FDCWD, launch->output, O_PATH | O_DIRECTORY); /* As descriptor 1. */
  sys_call(SYS_setsid);
  sys_call(SYS_execve, program, ((const char *[]){base_name(program), NULL}), launch->environment);
  launch->has_failed = true;
  return 1;
}

static int start_grandchild(void *context) {
  struct launch *launch = context;
  int pid = __clone(become_standby, launch->stacks[1] + STACK_SIZE, CLONE_VM | CLONE_VFORK, launch);
  launch->has_failed |= pid < 0;
  if (pid > 0 && launch->has_failed)
    sys_call(SYS_wait4, pid, NULL, __WALL, NULL);
  return 0;
}

static bool launch_with(struct launch *launch, const char *path) {
  static const char search[] = "LD_LIBRARY_PATH";
  const char *libraries = variable_value(program_environment(), search);
  /* Any user can read a command line, so the secret goes in the environment. */
  format_into(launch->variable, sizeof launch->variable, RECORDING_VARIABLE "=%s", path);
  launch->environment[0] = launch->variable;
  launch->environment[1] = libraries ? libraries - sizeof search : NULL;
  uint64_t all = UINT64_MAX, mask = 0;
  sys_call(SYS_rt_sigprocmask, SIG_BLOCK, &all, &mask, sizeof mask);
  bool was_muted = mute();
  int pid = __clone(start_grandchild, launch->stacks[0] + STACK_SIZE,
                    CLONE_VM | CLONE_VFORK | CLONE_FILES | CLONE_FS, launch);
  if (pid > 0)
    sys_call(SYS_wait4, pid, NULL, __WALL, NULL);
  unmute(was_muted);
  signals_restore(mask);
  return pid > 0 && !launch->has_failed;
}

int standby_spawn(const char *path, const char *output) {
  int ends[2] = {-1, -1};
  standby_find();
  struct launch *launch = *program && would_go_unnoticed() ? pages_alloc(sizeof *launch) : NULL;
  if (launch && sys_call(SYS_pipe2, ends, O_CLOEXEC) == 0) {
    launch->output = output;
    launch->pipe = ends[0];
    if (!launch_with(launch, path))
      sys_close(&ends[1]);
    sys_close(&ends[0]);
  }
  sanitizer_forget_frames(launch, sizeof *launch);
  pages_free(launch, sizeof *launch);
  return ends[1];
}
