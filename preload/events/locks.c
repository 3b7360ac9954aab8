/* libc_lock: waits for locks, conditions and time. A lock is tried first, and only a call that then
 * has to wait is timed. The try is skipped wherever it could answer otherwise than the call. */
#include <pthread.h>
#include <semaphore.h>
#include <threads.h>
#include <time.h>

#include "preload/interpose/wrap.h"

USE_EVENTS(LIBC_LOCK_EVENTS)

/* Bits of a glibc mutex's kind: robust, priority inheritance, priority ceiling. */
#define MUTEX_IS_SPECIAL (16 | 32 | 64)
#define MUTEX_IS_SHARED 128

#define DEADLINE (const void *, deadline)
#define CLOCK (clockid_t, clock)

static bool all_locks;

__attribute__((constructor)) static void read_lock_setting(void) {
  all_locks = ctftrace_hook_all_locks();
}

#define TRY(symbol, type, error_of)        \
  WRAPPER(int, symbol, (type * lock)) {    \
    int ret = NEXT(symbol)(lock);          \
    if (UNLIKELY(all_locks))               \
      RECORD(symbol, lock, ret, error_of); \
    return ret;                            \
  }

TRY(pthread_mutex_trylock, pthread_mutex_t, ret)
TRY(pthread_rwlock_tryrdlock, pthread_rwlock_t, ret)
TRY(pthread_rwlock_trywrlock, pthread_rwlock_t, ret)
TRY(sem_trywait, sem_t, ERRNO_IF(ret))

#define RELEASE(symbol, type)           \
  WRAPPER(int, symbol, (type * lock)) { \
    if (UNLIKELY(all_locks))            \
      RECORD(symbol, lock);             \
    return NEXT(symbol)(lock);          \
  }

RELEASE(pthread_mutex_unlock, pthread_mutex_t)
RELEASE(pthread_rwlock_unlock, pthread_rwlock_t)
RELEASE(sem_post, sem_t)

enum attempt {
  TAKEN,
  LOOKS_FREE, /* Not taken, but the call is unlikely to wait. */
  MUST_WAIT,  /* Or the call is about to fail. */
};

/* The seconds of a timespec are a long, or 64 bits in the time64 symbols. The nanoseconds are a
 * long in both, at the low end of as many bytes. */
ALWAYS_INLINE bool is_valid(clockid_t clock, const unsigned long *deadline, size_t seconds_size) {
  size_t words = seconds_size / sizeof(long);
  size_t nanoseconds = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 2 * words - 1 : words;
  return (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) && deadline &&
         deadline[nanoseconds] < 1000000000;
}

/* A try on a special mutex has effects of its own: on one that is past recovery, glibc's leaves it
 * locked. So those are only looked at. */
ALWAYS_INLINE enum attempt try_mutex(pthread_mutex_t *mutex) {
  int kind = __atomic_load_n(&mutex->__data.__kind, __ATOMIC_RELAXED);
  if (UNLIKELY(kind & MUTEX_IS_SPECIAL))
    return __atomic_load_n(&mutex->__data.__owner, __ATOMIC_RELAXED) ? MUST_WAIT : LOOKS_FREE;
  return NEXT(pthread_mutex_trylock)(mutex) ? MUST_WAIT : TAKEN;
}

FORWARDED(int, mtx_trylock, (mtx_t *));
FORWARDED(int, pthread_spin_trylock, (pthread_spinlock_t *));

ALWAYS_INLINE enum attempt try_semaphore(sem_t *semaphore) {
  /* The wait is a cancellation point even when it need not wait. */
  pthread_testcancel();
  int saved = errno;
  int failed = NEXT(sem_trywait)(semaphore);
  errno = saved;
  return failed ? MUST_WAIT : TAKEN;
}

static int error_of_c11(int ret) {
  return ret == thrd_success ? 0 : ret == thrd_timedout ? ETIMEDOUT : EINVAL;
}

#define TRY_WITH(symbol) (NEXT(symbol)(lock) ? MUST_WAIT : TAKEN)
#define IF_VALID(clock, seconds, attempt_of) \
  (is_valid(clock, deadline, sizeof(seconds)) ? attempt_of : MUST_WAIT)

/* The tid that glibc keeps in a lock, or 0. In a lock between processes it may be of another
 * namespace, and is left out. */
ALWAYS_INLINE int mutex_owner(const void *lock) {
  const pthread_mutex_t *mutex = lock;
  int kind = __atomic_load_n(&mutex->__data.__kind, __ATOMIC_RELAXED);
  return kind & MUTEX_IS_SHARED ? 0 : __atomic_load_n(&mutex->__data.__owner, __ATOMIC_RELAXED);
}

ALWAYS_INLINE int rwlock_owner(const pthread_rwlock_t *lock) {
  return lock->__data.__shared ? 0 : __atomic_load_n(&lock->__data.__cur_writer, __ATOMIC_RELAXED);
}

/* For each type of lock: its owner, and the first fields of its events. */
#define OWNER_OF_pthread_mutex_t mutex_owner(lock)
#define OWNER_OF_mtx_t mutex_owner(lock)
#define OWNER_OF_pthread_rwlock_t rwlock_owner(lock)
#define OWNER_OF_sem_t 0
#define OWNER_OF_pthread_spinlock_t 0
#define FIELDS_OF_pthread_mutex_t lock, holder
#define FIELDS_OF_mtx_t lock, holder
#define FIELDS_OF_pthread_rwlock_t lock, holder
#define FIELDS_OF_sem_t lock
#define FIELDS_OF_pthread_spinlock_t lock

#define RETURN_UNLESS_WAITING(event, call, attempt_of, error_of, ...) \
  enum attempt attempt = attempt_of;                                  \
  if (!UNLIKELY(attempt == MUST_WAIT)) {                              \
    int ret = attempt == TAKEN ? 0 : call;                            \
    if (UNLIKELY(all_locks))                                          \
      WRITE_EVENT(NULL, event, __VA_ARGS__, ret, error_of, 0);        \
    return ret;                                                       \
  }

/* The owner is read before and after the wait's start is stamped, and counts if it is the same. */
#define ACQUIRE_WITH(event, symbol, list, attempt_of, error_of, owner, ...)                   \
  WRAPPER(int, symbol, (PARAMETERS list)) {                                                   \
    int holder = 0;                                                                           \
    RETURN_TIMED_FOR(                                                                         \
        CALLER,                                                                               \
        RETURN_UNLESS_WAITING(event, NEXT(symbol)(ARGUMENTS list), attempt_of, error_of,      \
                              __VA_ARGS__) holder = owner,                                    \
        false, event,                                                                         \
        (holder = holder && holder == owner ? holder : 0, NEXT(symbol)(ARGUMENTS list)), ret, \
        error_of, __VA_ARGS__);                                                               \
  }
#define ACQUIRE_AS(event, symbol, type, list, attempt_of, error_of) \
  ACQUIRE_WITH(event, symbol, list, attempt_of, error_of, OWNER_OF_##type, FIELDS_OF_##type)
#define ACQUIRE(symbol, type, ...) ACQUIRE_AS(symbol, symbol, type, ((type *, lock)), __VA_ARGS__)
#define ACQUIRE_BY(event, clock, type, list, attempt_of, error_of)                          \
  ACQUIRE_AS(event, event, type, list, IF_VALID(clock, long, attempt_of), error_of)         \
  TIME64(ACQUIRE_AS(event, __##event##64, type, list, IF_VALID(clock, int64_t, attempt_of), \
                    error_of))

/* The plain, timed and clock forms of one call. */
#define ACQUIRE_FORMS(prefix, verb, type, attempt_of, error_of)                                 \
  ACQUIRE(prefix##verb, type, attempt_of, error_of)                                             \
  ACQUIRE_BY(prefix##timed##verb, CLOCK_REALTIME, type, ((type *, lock), DEADLINE), attempt_of, \
             error_of)                                                                          \
  ACQUIRE_BY(prefix##clock##verb, clock, type, ((type *, lock), CLOCK, DEADLINE), attempt_of,   \
             error_of)

ACQUIRE_FORMS(pthread_mutex_, lock, pthread_mutex_t, try_mutex(lock), ret)
ACQUIRE_FORMS(pthread_rwlock_, rdlock, pthread_rwlock_t, TRY_WITH(pthread_rwlock_tryrdlock), ret)
ACQUIRE_FORMS(pthread_rwlock_, wrlock, pthread_rwlock_t, TRY_WITH(pthread_rwlock_trywrlock), ret)
ACQUIRE_FORMS(sem_, wait, sem_t, try_semaphore(lock), ERRNO_IF(ret))
ACQUIRE(pthread_spin_lock, pthread_spinlock_t, TRY_WITH(pthread_spin_trylock), ret)
ACQUIRE(mtx_lock, mtx_t, TRY_WITH(mtx_trylock), error_of_c11(ret))
ACQUIRE_AS(mtx_timedlock, mtx_timedlock, mtx_t, ((mtx_t *, lock), DEADLINE), TRY_WITH(mtx_trylock),
           error_of_c11(ret))
TIME64(ACQUIRE_AS(mtx_timedlock, __mtx_timedlock64, mtx_t, ((mtx_t *, lock), DEADLINE),
                  TRY_WITH(mtx_trylock), error_of_c11(ret)))

ROW(pthread_barrier_wait, int, pthread_barrier_wait, ((void *, lock)), ret, ret > 0 ? ret : 0, lock)

#define CONDITION (void *, lock), (void *, mutex)

PTHREAD_CALL(pthread_cond_wait, (CONDITION), lock, mutex)
TIMED_ROW(pthread_cond_timedwait, (CONDITION, DEADLINE), ret, ret, lock, mutex)
TIMED_ROW(pthread_cond_clockwait, (CONDITION, CLOCK, DEADLINE), ret, ret, lock, mutex)
ROW(cnd_wait, int, cnd_wait, (CONDITION), ret, error_of_c11(ret), lock, mutex)
TIMED_ROW(cnd_timedwait, (CONDITION, DEADLINE), ret, error_of_c11(ret), lock, mutex)

#define SLEEP (const struct timespec *, length), (struct timespec *, left)

ROW(sleep, unsigned, sleep, ((unsigned, seconds)), ret, ret ? EINTR : 0)
CALL(usleep, int, usleep, ((unsigned, microseconds)))
TIMED_ROW(nanosleep, (SLEEP), ret, ERRNO_IF(ret == -1))
PTHREAD_CALL(clock_nanosleep, (CLOCK, (int, flags), SLEEP))
TIME64(ROW(clock_nanosleep, int, __clock_nanosleep_time64, (CLOCK, (int, flags), SLEEP), ret, ret))
TIMED_ROW(thrd_sleep, (SLEEP), ret, ret == -1 ? EINTR : ret ? EINVAL : 0)
