/* straddler DIR STRIDE: another thread stops the recording and starts the next in the middle of a
 * write, STRIDE instructions later each time. Prints how many writes there were. x86-64 only. */
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

#include "events.h"

#ifdef __x86_64__
#include "stepping.h"

static const char *directory;
static sem_t asked, done;
static volatile unsigned steps_left;
static volatile enum { RECORDING, STOPPED, RESTARTED } stage;
static volatile bool stepping, starts_after_a_lock;

static void *change_stages(void *unused) {
  while (!sem_wait(&asked)) {
    if (stage == RECORDING) {
      CHECK(!ctftrace_stop());
      stage = STOPPED;
    } else {
      CHECK(!ctftrace_start(directory));
      TRACE(test, text, 0, "takes the id that the other event had");
      stage = RESTARTED;
    }
    sem_post(&done);
  }
  return unused;
}

static void next_stage(void) {
  sem_post(&asked);
  sem_wait(&done);
}

static void step(int signal, siginfo_t *info, void *context) {
  (void)signal, (void)info;
  /* The library blocks signals for as long as it holds a lock. That part runs at full speed. */
  bool locked = sigismember(&((ucontext_t *)context)->uc_sigmask, SIGUSR1);
  if (locked) {
    raise(SIGUSR1);
  } else if (stepping) {
    if (stage == RECORDING && !steps_left--)
      next_stage();
    if (stage == STOPPED && !starts_after_a_lock)
      next_stage();
  }
  steps_go_on(context, stepping && !locked && stage != RESTARTED);
}

static void after_lock(int signal, siginfo_t *info, void *context) {
  (void)signal, (void)info;
  if (stage == STOPPED)
    next_stage();
  steps_go_on(context, stage == RECORDING);
}

/* Returns whether the write had that many instructions. */
static bool restart_after(unsigned steps, bool is_first_event) {
  CHECK(!ctftrace_start(directory));
  if (!is_first_event)
    TRACE(test, number, 0, 0);
  stage = RECORDING;
  steps_left = steps;
  stepping = true;
  steps_begin();
  TRACE(test, number, 0, 1);
  stepping = false;
  bool was_reached = stage != RECORDING;
  while (stage != RESTARTED)
    next_stage();
  TRACE(test, rare, steps);
  CHECK(!ctftrace_stop());
  return was_reached;
}

int main(int argc, char **argv) {
  CHECK(argc == 3);
  directory = argv[1];
  pthread_t changer;
  CHECK(!sem_init(&asked, 0, 0) && !sem_init(&done, 0, 0));
  CHECK(!pthread_create(&changer, NULL, change_stages, NULL));
  on_signal(SIGTRAP, step);
  on_signal(SIGUSR1, after_lock);
  unsigned writes = 0, stride = strtoul(argv[2], NULL, 10);
  for (int way = 0; way < 4; way++) {
    starts_after_a_lock = way & 1;
    for (unsigned steps = 0; writes++, restart_after(steps, way & 2); steps += stride)
      continue;
  }
  printf("%u\n", writes);
  return 0;
}
#endif
