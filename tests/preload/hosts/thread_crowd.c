/* Keeps 300 threads alive at once, each with events of its own. */
#include "host.h"

#define THREADS 300

static pthread_barrier_t barrier;

static void *work(void *arg) {
  mark(5);
  pthread_barrier_wait(&barrier);
  mark(5);
  return arg;
}

int main(void) {
  static pthread_t threads[THREADS];
  CHECK(pthread_barrier_init(&barrier, NULL, THREADS) == 0);
  for (int i = 0; i < THREADS; i++)
    threads[i] = start(work, &threads[i]);
  for (int i = 0; i < THREADS; i++)
    CHECK(join(threads[i]) == &threads[i]);
  return report(10 * THREADS);
}
