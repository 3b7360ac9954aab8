/* Checks the answers of robust, error-checking and recursive mutexes, and of bad deadlines.
 * A wrapper that tries each lock first could change every one of them. */
#include "host.h"
#include <semaphore.h>

static pthread_mutex_t mutex;
static sem_t semaphore;

static void make(int type, int robust, int protocol) {
  pthread_mutexattr_t kind;
  pthread_mutexattr_init(&kind);
  pthread_mutexattr_settype(&kind, type);
  pthread_mutexattr_setrobust(&kind, robust);
  pthread_mutexattr_setprotocol(&kind, protocol);
  CHECK(pthread_mutex_init(&mutex, &kind) == 0);
}

static void *die_holding(void *arg) {
  CHECK(pthread_mutex_lock(&mutex) == 0);
  return arg;
}

static void *wait_while_cancelled(void *arg) {
  pthread_cancel(pthread_self());
  sem_wait(&semaphore);
  return arg;
}

static void check_mutexes(int protocol) {
  make(PTHREAD_MUTEX_ERRORCHECK, PTHREAD_MUTEX_STALLED, protocol);
  CHECK(pthread_mutex_lock(&mutex) == 0);
  CHECK(pthread_mutex_lock(&mutex) == EDEADLK);
  CHECK(pthread_mutex_unlock(&mutex) == 0);
  CHECK(pthread_mutex_unlock(&mutex) == EPERM);
  make(PTHREAD_MUTEX_RECURSIVE, PTHREAD_MUTEX_STALLED, protocol);
  CHECK(pthread_mutex_lock(&mutex) == 0 && pthread_mutex_lock(&mutex) == 0);
  CHECK(pthread_mutex_unlock(&mutex) == 0 && pthread_mutex_unlock(&mutex) == 0);
  CHECK(pthread_mutex_unlock(&mutex) == EPERM);
  make(PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_ROBUST, protocol);
  join(start(die_holding, NULL));
  CHECK(pthread_mutex_lock(&mutex) == EOWNERDEAD && pthread_mutex_unlock(&mutex) == 0);
  CHECK(pthread_mutex_lock(&mutex) == ENOTRECOVERABLE);
  CHECK(pthread_mutex_lock(&mutex) == ENOTRECOVERABLE);
}

int main(void) {
  struct timespec bad = {0, -1}, past = {1, 0};
  pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
  check_mutexes(PTHREAD_PRIO_NONE);
  check_mutexes(PTHREAD_PRIO_INHERIT);
  make(PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_STALLED, PTHREAD_PRIO_NONE);
#if __GLIBC_PREREQ(2, 30)
  CHECK(pthread_mutex_clocklock(&mutex, CLOCK_BOOTTIME, &past) == EINVAL);
#endif
  CHECK(pthread_mutex_timedlock(&mutex, &bad) == 0);
  CHECK(pthread_mutex_timedlock(&mutex, &past) == ETIMEDOUT);
  CHECK(pthread_rwlock_timedwrlock(&rwlock, &bad) == EINVAL);
  CHECK(pthread_rwlock_wrlock(&rwlock) == 0 && pthread_rwlock_rdlock(&rwlock) == EDEADLK);
  CHECK(sem_init(&semaphore, 0, 1) == 0);
  CHECK(sem_timedwait(&semaphore, &bad) == -1 && errno == EINVAL);
  CHECK(join(start(wait_while_cancelled, NULL)) == PTHREAD_CANCELED);
  errno = 0;
  CHECK(sem_wait(&semaphore) == 0 && errno == 0);
  mark(100);
  return report(100);
}
