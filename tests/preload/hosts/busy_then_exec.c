/* Computes and execs, over and over. Every other time, all signals are blocked until the new
 * program runs, where no library could see it. */
#include "host.h"
#include <sys/syscall.h>

int main(int argc, char **argv) {
  char next[16];
  int round = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
  unsigned long long all = ~0ULL, none = 0;
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &none, NULL, 8);
  mark(1);
  if (round == 11)
    return report(12);
#ifdef __x86_64__
  register long size __asm__("r10") = sizeof all;
  long number = SYS_rt_sigprocmask;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(SIG_SETMASK), "S"(round % 2 ? &all : &none), "d"(0L), "r"(size)
                   : "rcx", "r11", "memory");
#endif
  (void)all;
  burn(10000);
  snprintf(next, sizeof next, "%d", round + 1);
  execl(argv[0], argv[0], next, (char *)NULL);
  return 1;
}
