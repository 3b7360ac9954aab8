/* ctftrace-standby: sleeps until the process that began a recording exits, execs or dies, and then
 * drains for as long as any other records. state/spawn.c starts it. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/format/environment.h"
#include "libctftrace/drain/standby.h"

static void raise_limit(int resource) {
  struct rlimit limit;
  if (getrlimit(resource, &limit) == 0)
    setrlimit(resource, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

int main(void) {
  static struct recording recording;
  static struct drain drain = {.recording = &recording};
  const char *path = getenv(RECORDING_VARIABLE);
  if (!path || *path != '/') {
    fputs("ctftrace-standby: libctftrace starts this program; to finish a trace, run `ctftrace "
          "recover`\n",
          stderr);
    return 2;
  }
  raise_limit(RLIMIT_NOFILE);
  raise_limit(RLIMIT_AS);
  int output = fcntl(STDOUT_FILENO, F_GETFD) < 0 ? -1 : STDOUT_FILENO;
  /* Its other threads need no orderly end. */
  _exit(chdir("/") ||
        (standby_await(&drain, path, STDIN_FILENO, output) && standby_drain(&drain, NULL)));
}
