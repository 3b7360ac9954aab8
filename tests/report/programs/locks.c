/* Makes a thread wait a known number of times for each of three locks, and then idle. */
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
  char before[64];
  pthread_mutex_t lock;
} cache = {.lock = PTHREAD_MUTEX_INITIALIZER};
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;

__attribute__((noinline)) static void *contend(void *mutex) {
  pthread_setname_np(pthread_self(), "contender");
  pthread_mutex_lock(mutex);
  pthread_mutex_unlock(mutex);
  return NULL;
}

static void hold_against_a_thread(pthread_mutex_t *mutex) {
  pthread_t thread;
  pthread_mutex_lock(mutex);
  pthread_create(&thread, NULL, contend, mutex);
  /* glibc's word is 2 once a thread waits. */
  while (__atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED) != 2)
    sched_yield();
  pthread_mutex_unlock(mutex);
  pthread_join(thread, NULL);
}

__attribute__((noinline)) static pthread_mutex_t *make_lock(void) {
  pthread_mutex_t *mutex = calloc(2, sizeof *mutex);
  pthread_mutex_init(&mutex[1], NULL);
  return &mutex[1];
}

int main(void) {
  for (int i = 0; i < 3; i++)
    hold_against_a_thread(&table_lock);
  for (int i = 0; i < 2; i++)
    hold_against_a_thread(&cache.lock);
  hold_against_a_thread(make_lock());

  pthread_mutex_lock(&table_lock);
  pthread_cond_timedwait(&never, &table_lock, &(struct timespec){0});
  usleep(1000);
  return 0;
}
