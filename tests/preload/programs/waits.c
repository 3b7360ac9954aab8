/* Takes every kind of lock while it is free, and then waits for each while it is held. */
#include <linux/futex.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <threads.h>

#include "tests/preload/hosts/host.h"

#define HOLD_NS 20000000

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_spinlock_t spin;
static sem_t semaphore;
static mtx_t c11_mutex;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static cnd_t c11_condition;
static const struct timespec past = {1, 0};
static _Atomic pid_t waiter;

static void take(int kind) {
  CHECK(kind != 0 || pthread_mutex_lock(&mutex) == 0);
  CHECK(kind != 1 || pthread_rwlock_wrlock(&rwlock) == 0);
  CHECK(kind != 2 || pthread_rwlock_rdlock(&rwlock) == 0);
  CHECK(kind != 3 || sem_wait(&semaphore) == 0);
  CHECK(kind != 4 || mtx_lock(&c11_mutex) == thrd_success);
  CHECK(kind != 5 || pthread_spin_lock(&spin) == 0);
}

static void give(int kind) {
  CHECK(kind != 0 || pthread_mutex_unlock(&mutex) == 0);
  CHECK((kind != 1 && kind != 2) || pthread_rwlock_unlock(&rwlock) == 0);
  CHECK(kind != 3 || sem_post(&semaphore) == 0);
  CHECK(kind != 4 || mtx_unlock(&c11_mutex) == thrd_success);
  CHECK(kind != 5 || pthread_spin_unlock(&spin) == 0);
}

static void *contend(void *kind) {
  waiter = gettid();
  take((int)(long)kind);
  give((int)(long)kind);
  return NULL;
}

/* Asleep; or, at a spin lock, busy for longer than anything else would take. */
static int is_waiting(pthread_t thread, int kind) {
  char path[64], state = 0;
  clockid_t clock;
  struct timespec used;
  if (kind == 5)
    return !pthread_getcpuclockid(thread, &clock) && !clock_gettime(clock, &used) &&
           used.tv_nsec > HOLD_NS;
  snprintf(path, sizeof path, "/proc/self/task/%d/stat", waiter);
  FILE *file = fopen(path, "r");
  CHECK(file && fscanf(file, "%*d %*s %c", &state) == 1 && fclose(file) == 0);
  return state == 'S';
}

static void hold_against_a_thread(int kind) {
  take(kind == 2 ? 1 : kind);
  waiter = 0;
  pthread_t thread = start(contend, (void *)(long)kind);
  while (!waiter || !is_waiting(thread, kind))
    sched_yield();
  nanosleep(&(struct timespec){0, HOLD_NS}, NULL);
  CHECK(pthread_timedjoin_np(thread, NULL, &past) == ETIMEDOUT);
  CHECK(pthread_clockjoin_np(thread, NULL, CLOCK_MONOTONIC, &past) == ETIMEDOUT);
  CHECK(pthread_setname_np(thread, "contender") == 0);
  give(kind);
  join(thread);
}

static int time_out(void *unused) {
  CHECK(pthread_mutex_trylock(&mutex) && pthread_mutex_timedlock(&mutex, &past));
  CHECK(pthread_mutex_clocklock(&mutex, CLOCK_MONOTONIC, &past));
  CHECK(pthread_rwlock_tryrdlock(&rwlock) && pthread_rwlock_timedrdlock(&rwlock, &past));
  CHECK(pthread_rwlock_trywrlock(&rwlock) && pthread_rwlock_timedwrlock(&rwlock, &past));
  CHECK(pthread_rwlock_clockrdlock(&rwlock, CLOCK_MONOTONIC, &past));
  CHECK(pthread_rwlock_clockwrlock(&rwlock, CLOCK_MONOTONIC, &past));
  CHECK(sem_trywait(&semaphore) && sem_timedwait(&semaphore, &past));
  CHECK(sem_clockwait(&semaphore, CLOCK_MONOTONIC, &past) && mtx_timedlock(&c11_mutex, &past));
  return unused != NULL;
}

static void *wake(void *arg) {
  for (;; pthread_testcancel(), sched_yield()) {
    pthread_cond_signal(&condition);
    cnd_signal(&c11_condition);
  }
  return arg;
}

static void idle(void) {
  struct timespec moment = {0, 1};
  pthread_barrier_t barrier;
  int word = 0;
  CHECK(pthread_cond_timedwait(&condition, &mutex, &past));
  CHECK(pthread_cond_clockwait(&condition, &mutex, CLOCK_MONOTONIC, &past));
  CHECK(cnd_timedwait(&c11_condition, &c11_mutex, &past) == thrd_timedout);
  pthread_t waker = start(wake, NULL);
  // NOLINTNEXTLINE(bugprone-spuriously-wake-up-functions): any wake-up will do.
  CHECK(!pthread_cond_wait(&condition, &mutex) && !cnd_wait(&c11_condition, &c11_mutex));
  CHECK(pthread_cancel(waker) == 0 && join(waker) == PTHREAD_CANCELED);
  CHECK(!pthread_barrier_init(&barrier, NULL, 1) && pthread_barrier_wait(&barrier));
  CHECK(!sleep(0) && !usleep(1) && !thrd_sleep(&moment, NULL));
  CHECK(!clock_nanosleep(CLOCK_MONOTONIC, 0, &moment, NULL));
  CHECK(syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &moment) && errno == ETIMEDOUT);
  CHECK(syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 1, &moment) && errno == EAGAIN);
  CHECK(pthread_detach(pthread_self()) == 0);
}

int main(void) {
  CHECK(!sem_init(&semaphore, 0, 1) && !mtx_init(&c11_mutex, mtx_timed));
  CHECK(!pthread_spin_init(&spin, 0) && !cnd_init(&c11_condition));
  for (int kind = 0; kind < 6; kind++) {
    for (int i = 0; i < 100; i++)
      contend((void *)(long)kind);
    hold_against_a_thread(kind);
  }
  take(0), take(1), take(3), take(4);
  thrd_t thread;
  CHECK(!thrd_create(&thread, time_out, NULL) && !thrd_join(thread, NULL));
  idle();
  printf("%lu\n", (unsigned long)&mutex);
  return 0;
}
