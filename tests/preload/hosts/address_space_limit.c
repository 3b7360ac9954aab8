/* Runs itself again with 64 MiB of address space, half of which it then needs. */
#include "host.h"
#include <sys/resource.h>

int main(int argc, char **argv) {
  mark(100);
  if (argc == 1) {
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){64 << 20, 64 << 20}) == 0);
    execl(argv[0], argv[0], "limited", (char *)NULL);
    return 1;
  }
  CHECK(marker_malloc(32 << 20) != NULL);
  mark_in_child(100);
  return report(300);
}
