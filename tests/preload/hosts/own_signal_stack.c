/* Finds no signal stack, and its handler then needs much of whichever stack it runs on. */
#include "host.h"

static void handle(int signal) {
  volatile char bytes[256 * 1024];
  for (size_t i = sizeof bytes; i; i -= 512)
    bytes[i - 1] = (char)signal;
}

int main(void) {
  stack_t stack;
  CHECK(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, NULL);
  raise(SIGUSR1);
  mark(10);
  return report(10);
}
