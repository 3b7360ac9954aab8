/* Allocates in threads that no pthread_create of its own made: C11 ones, and a timer's.
 * The last markers are made by destructors, while each thread is ending. */
#include "host.h"
#include <semaphore.h>
#include <threads.h>
#include <time.h>

static sem_t done;
static pthread_key_t key;

static void destroy(void *rounds) {
  mark(10);
  if (rounds != (void *)1)
    pthread_setspecific(key, (char *)rounds - 1);
  else
    sem_post(&done);
}

static int work(void *unused) {
  mark(10);
  pthread_setspecific(key, (void *)4);
  return unused ? 0 : -7;
}

static void on_timer(union sigval value) {
  work(value.sival_ptr);
}

int main(void) {
  struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = on_timer};
  timer_t timer;
  thrd_t thread;
  int result;
  CHECK(sem_init(&done, 0, 0) == 0 && pthread_key_create(&key, destroy) == 0);
  CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
  for (int i = 0; i < 20; i++) {
    CHECK(thrd_create(&thread, work, NULL) == thrd_success);
    CHECK(thrd_join(thread, &result) == thrd_success && result == -7);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL) == 0);
    CHECK(sem_wait(&done) == 0 && sem_wait(&done) == 0);
  }
  return report(2000);
}
