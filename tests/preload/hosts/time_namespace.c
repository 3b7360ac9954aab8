/* Forks and runs itself in a time namespace whose monotonic clock is a day ahead. */
#include "host.h"

enum { NEW_TIME = 0x80 }; /* CLONE_NEWTIME, which older headers lack. */

int main(int argc, char **argv) {
  mark(10);
  if (argc > 1)
    return 0;
  if (!become_privileged(NEW_TIME) ||
      !write_map("/proc/self/timens_offsets", "monotonic %u 0", 86400))
    return skip("no time namespaces");
  pid_t child = fork();
  if (child == 0) {
    mark(10);
    execl(argv[0], argv[0], "again", NULL);
    _exit(1);
  }
  reap(child);
  return report(30);
}
