/* A forked child has one thread, however much it does, and so has the program that it runs. */
#include "host.h"

static void mark_alone(void) {
  mark(20000);
  check_one_thread();
}

int main(int argc, char **argv) {
  if (argc > 1) {
    mark_alone();
    return 0;
  }
  mark(10);
  pid_t pid = fork();
  if (pid == 0) {
    mark_alone();
    start_again(argv[0]);
  }
  reap(pid);
  return report(40010);
}
