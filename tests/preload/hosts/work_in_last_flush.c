/* Forks, and waits for a thread's work, while exit() flushes a stream after all handlers. */
#include "host.h"

#include <semaphore.h>

static sem_t asked, done;

static void *work(void *unused) {
  sem_wait(&asked);
  mark(50);
  sem_post(&done);
  for (;;)
    pause();
  return unused;
}

static ssize_t write_late(void *cookie, const char *bytes, size_t size) {
  (void)cookie, (void)bytes;
  pid_t child = fork();
  if (child == 0) {
    mark(10);
    _exit(0);
  }
  reap(child);
  sem_post(&asked);
  sem_wait(&done);
  mark(1);
  return (ssize_t)size;
}

int main(void) {
  sem_init(&asked, 0, 0);
  sem_init(&done, 0, 0);
  start(work, NULL);
  fputs("late", fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_late}));
  return report(61);
}
