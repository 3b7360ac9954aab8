/* Adopts orphans from its start, and waits until no child is left, as a supervisor does. */
#include "host.h"

int main(int argc, char **argv) {
  if (argc == 1) {
    become_subreaper();
    start_again(argv[0]);
  }
  return report(mark_and_adopt());
}
