/* stepper STRIDE: switches from one coroutine's write to another's after each of its instructions
 * in turn, and back at one in STRIDE of seven places in the second. Prints how many events each of
 * the two wrote. x86-64 only. */
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <ucontext.h>

#include "events.h"

#ifdef __x86_64__
#include "stepping.h"

enum { PARTS = 8 };

static ucontext_t contexts[2];
static char second_stack[256 * 1024];
static volatile unsigned current, step_limit, steps_taken, written[2];
static volatile bool stepping, second_is_writing;

static void switch_over(void) {
  unsigned before = current;
  current = !before;
  swapcontext(&contexts[before], &contexts[!before]);
}

static void step(int signal, siginfo_t *info, void *context) {
  (void)signal;
  /* A system call may block signals, and a trap would then kill. */
  bool at_end = !stepping || !memcmp(info->si_addr, "\x0f\x05", 2);
  if (!at_end && ++steps_taken < step_limit)
    return;
  steps_go_on(context, false);
  if (!at_end)
    switch_over();
}

static void write_and_switch_after(unsigned steps) {
  unsigned who = current, number = written[who]++;
  step_limit = steps;
  steps_taken = 0;
  stepping = true;
  steps_begin();
  TRACE(test, number, who, number);
  stepping = false;
}

static unsigned second_steps;

static void second(void) {
  for (;;) {
    second_is_writing = true;
    write_and_switch_after(second_steps);
    second_is_writing = false;
    switch_over();
  }
}

int main(int argc, char **argv) {
  CHECK(argc == 2);
  unsigned stride = strtoul(argv[1], NULL, 10);
  on_signal(SIGTRAP, step);
  getcontext(&contexts[1]);
  contexts[1].uc_stack = (stack_t){.ss_sp = second_stack, .ss_size = sizeof second_stack};
  makecontext(&contexts[1], second, 0);
  /* Of an inline write. One that happens to check the clock has thousands of steps. */
  unsigned length = ~0U;
  for (int i = 0; i < 20; i++) {
    write_and_switch_after(~0U);
    length = steps_taken < length ? steps_taken : length;
  }
  for (unsigned steps = 1; steps < length; steps++)
    for (unsigned part = 1 + steps % stride; part < PARTS; part += stride) {
      second_steps = length * part / PARTS;
      write_and_switch_after(steps);
      while (second_is_writing)
        switch_over();
    }
  printf("%u %u\n", written[0], written[1]);
  return 0;
}
#endif
