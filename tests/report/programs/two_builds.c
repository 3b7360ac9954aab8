/* With -DIS_NEW=1 it keeps three times as much, holds a lock for longer, and has other lines. */
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SITE __attribute__((noinline)) static void
#ifdef IS_NEW
#line 500
#else
#define IS_NEW 0
#endif

static void *volatile sink;

SITE keep(int count) {
  for (int i = 0; i < count * (IS_NEW ? 3 : 1); i++)
    sink = malloc(1000);
}

SITE churn(int count) {
  for (int i = 0; i < count; i++) {
    sink = malloc(1000);
    free(sink);
  }
}

static void *take(void *mutex) {
  pthread_mutex_lock(mutex);
  pthread_mutex_unlock(mutex);
  return NULL;
}

SITE contend(void) {
  pthread_t thread;
  pthread_mutex_t *mutex = calloc(1, sizeof(pthread_mutex_t));
  pthread_mutex_lock(mutex);
  pthread_create(&thread, NULL, take, mutex);
  /* glibc's word is 2 once a thread waits. */
  while (__atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED) != 2)
    sched_yield();
  usleep(50000);
  pthread_mutex_unlock(mutex);
  pthread_join(thread, NULL);
  free(mutex);
}

int main(int argc, char **argv) {
  const char *mode = argc > 1 ? argv[1] : "";
  int count = strcmp(mode, "exact") ? 10000 : 10;
  for (int round = 0; round < (strcmp(mode, "service") ? 1 : 2); round++) {
    char byte;
    keep(count);
    churn(count);
    if (!strcmp(mode, "service") && (write(1, "\n", 1) < 0 || read(0, &byte, 1) < 0))
      return 1;
  }
  if (IS_NEW)
    contend();
  return 0;
}
