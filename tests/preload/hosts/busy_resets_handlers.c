/* Gives every signal its default action, by libc and by system call, and goes on computing. */
#include "host.h"
#include <sys/syscall.h>

static void reset_and_burn(void) {
  unsigned long default_action[8] = {0};
  for (int number = 1; number <= 64; number++) {
    signal(number, SIG_DFL);
    syscall(SYS_rt_sigaction, number, default_action, NULL, 8);
  }
  burn(50000);
  mark(5);
}

int main(void) {
  reset_and_burn();
  pid_t pid = fork();
  if (pid == 0) {
    reset_and_burn();
    exit(0);
  }
  reap(pid);
  return report(10);
}
