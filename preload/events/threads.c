/* libc_thread: threads are made, named and joined. A new thread begins in a frame of ours, so that
 * its start and its end are seen. */
#include <pthread.h>
#include <threads.h>

#include "common/base/usage.h"
#include "preload/interpose/wrap.h"

USE_EVENTS(LIBC_THREAD_EVENTS)

/* What a new thread is to run. It is not from malloc: the free would give every thread an arena. */
struct thread_start {
  bool taken, mapped;
  void *routine, *argument;
};

#define START_SLOTS 128
static struct thread_start starts[START_SLOTS];

static struct thread_start *new_start(void *routine, void *argument) {
  struct thread_start *start = NULL;
  for (size_t i = 0; !start && i < START_SLOTS; i++)
    if (!__atomic_test_and_set(&starts[i].taken, __ATOMIC_ACQUIRE))
      start = &starts[i];
  if (!start && (start = pages_alloc(sizeof *start)))
    start->mapped = true;
  if (start) {
    start->routine = routine;
    start->argument = argument;
  }
  return start;
}

static void free_start(struct thread_start *start) {
  if (start->mapped)
    pages_free(start, sizeof *start);
  else
    __atomic_clear(&start->taken, __ATOMIC_RELEASE);
}

static __attribute__((noinline)) void *begin_thread(struct thread_start *start, void **argument) {
  void *routine = start->routine;
  pthread_t thread = pthread_self();
  *argument = start->argument;
  free_start(start);
  ctftrace_hook_thread_started();
  RECORD(start, thread, routine);
  return routine;
}

static __attribute__((noinline)) void end_thread(void *unused) {
  (void)unused;
  pthread_t thread = pthread_self();
  uint64_t cpu_ns = own_cpu_ns();
  RECORD(end, thread, cpu_ns);
}

#define THREAD_MAIN(function, type)                           \
  static type function(void *start) {                         \
    void *argument;                                           \
    type (*routine)(void *) = begin_thread(start, &argument); \
    type volatile result;                                     \
    pthread_cleanup_push(end_thread, NULL);                   \
    result = routine(argument);                               \
    pthread_cleanup_pop(1);                                   \
    return result;                                            \
  }

THREAD_MAIN(run_posix_thread, void *)
THREAD_MAIN(run_c11_thread, int)

FORWARDED(int, pthread_create, (pthread_t *, const pthread_attr_t *, void *, void *));
FORWARDED(int, thrd_create, (pthread_t *, void *, void *));

/* The new thread may free the place that its id is stored in, so that is never read back: the id
 * comes from the `start` event alone. */
static int create(bool is_c11, pthread_t *id, const pthread_attr_t *attributes, void *routine,
                  void *argument) {
  struct thread_start *start = thread_is_muted() ? NULL : new_start(routine, argument);
  if (start) {
    routine = is_c11 ? (void *)run_c11_thread : (void *)run_posix_thread;
    argument = start;
    ctftrace_hook_thread_expected();
  }
  int ret = is_c11 ? NEXT(thrd_create)(id, routine, argument)
                   : NEXT(pthread_create)(id, attributes, routine, argument);
  if (ret && start) {
    free_start(start);
    ctftrace_hook_thread_failed();
  }
  return ret;
}

EXPORTED(int, pthread_create,
         (pthread_t * id, const pthread_attr_t *attributes, void *routine, void *argument)) {
  RETURN_TIMED(pthread_create, create(false, id, attributes, routine, argument), ret, ret, routine);
}

EXPORTED(int, thrd_create, (pthread_t * id, void *routine, void *argument)) {
  RETURN_TIMED(thrd_create, create(true, id, NULL, routine, argument), ret,
               ret == thrd_success ? 0 : EAGAIN, routine);
}

#define JOINED (pthread_t, thread), (void *, result)
#define DEADLINE (const void *, deadline)

PTHREAD_CALL(pthread_join, (JOINED), thread)
TIMED_ROW(pthread_timedjoin_np, (JOINED, DEADLINE), ret, ret, thread)
TIMED_ROW(pthread_clockjoin_np, (JOINED, (clockid_t, clock), DEADLINE), ret, ret, thread)
ROW(thrd_join, int, thrd_join, (JOINED), ret, ret == thrd_success ? 0 : EINVAL, thread)
PTHREAD_CALL(pthread_detach, ((pthread_t, thread)), thread)

static int after_cancel(int error) {
  ctftrace_hook_cancelled();
  return error;
}

WRAPPER(int, pthread_cancel, (pthread_t thread)) {
  RETURN_TIMED(pthread_cancel, after_cancel(NEXT(pthread_cancel)(thread)), ret, ret, thread);
}

FORWARDED(int, pthread_setname_np, (pthread_t, const char *));

static int rename_thread(pthread_t thread, const char *name) {
  int error = NEXT(pthread_setname_np)(thread, name);
  if (!error && !thread_is_muted())
    ctftrace_hook_thread_renamed();
  return error;
}

EXPORTED(int, pthread_setname_np, (pthread_t thread, const char *name)) {
  RETURN_TIMED(pthread_setname_np, rename_thread(thread, name), ret, ret, thread, name);
}
