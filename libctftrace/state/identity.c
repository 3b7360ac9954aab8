/* Who this process is; see identity.h. */
#include "libctftrace/state/identity.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/base/sanitizer.h"
#include "common/base/sys.h"
#include "libctftrace/state/process.h"

#pragma weak ctftrace_preloaded
extern void *__libc_stack_end;

bool is_preloaded(void) {
  return &ctftrace_preloaded;
}

bool sanitizer_is_starting(void) {
  return has_sanitizer() && !libc_has_started();
}

/* Not putenv(): shells define their own, which is not ready before their main. */
void environment_put(char *entry) {
  size_t count = 0, name = strcspn(entry, "=") + 1;
  for (; environ && environ[count]; count++)
    if (!strncmp(environ[count], entry, name)) {
      environ[count] = entry;
      return;
    }
  /* Some programs look for the auxiliary vector behind the list that main receives. */
  size_t tail = 1;
  if (environ && (uintptr_t)environ - (uintptr_t)__libc_stack_end < 1 << 24)
    for (tail = 3; environ[count + tail - 2];)
      tail += 2;
  process_lock();
  char **list = arena_alloc(&process.arena, (count + 1 + tail) * sizeof *list);
  process_unlock();
  if (!list)
    return;
  if (environ) {
    memcpy(list, environ, count * sizeof *list);
    memcpy(list + count + 1, environ + count, tail * sizeof *list);
  }
  list[count] = entry;
  environ = list;
}

static void read_command(char *command, size_t size) {
  long length = sys_read_file(AT_FDCWD, "/proc/self/cmdline", command, size - 1);
  for (long i = 0; i + 1 < length; i++)
    if (!command[i])
      command[i] = ' ';
  if (length <= 0)
    format_into(command, size, "%s", program_name());
}

void identity_fill(struct process_info *info, bool forked) {
  /* A child keeps its parent's, as it may have lost the means to ask. */
  static char command[sizeof info->command];
  static struct utsname system;
  if (!command[0]) {
    read_command(command, sizeof command);
    sys_call(SYS_uname, &system);
  }
  info->pid = process.pid;
  info->ppid = sys_call(SYS_getppid);
  info->forked = forked;
  sys_random(info->id, sizeof info->id);
  format_into(info->name, sizeof info->name, "%s", program_name());
  format_into(info->hostname, sizeof info->hostname, "%s", system.nodename);
  format_into(info->command, sizeof info->command, "%s", command);
  sys_call(SYS_getcwd, info->cwd, sizeof info->cwd);
}
