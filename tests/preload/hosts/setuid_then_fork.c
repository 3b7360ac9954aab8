/* Forks workers that each become user 65534, and then fork again. */
#include "host.h"

int main(void) {
  mark(100);
  for (int i = 0; i < 2; i++) {
    pid_t pid = fork();
    if (pid == 0) {
      become_nobody();
      mark(50);
      mark_in_child(50);
      exit(0);
    }
    reap(pid);
  }
  return report(300);
}
