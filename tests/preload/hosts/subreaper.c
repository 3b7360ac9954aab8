/* Adopts orphans from its start, and waits until no child is left, as a supervisor does. */
#include "host.h"
#include <sys/prctl.h>

int main(int argc, char **argv) {
  if (argc == 1) {
    CHECK(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
    start_again(argv[0]);
  }
  return report(mark_and_adopt());
}
