/* How a wrapper is written. A file defines PROVIDER, and then most of its wrappers are one row:
 *
 *   CALL(fsync, int, fsync, ((int, fd)), FD)
 *        event  type symbol parameters   fields; ret, error and duration are added
 *
 * which stands for
 *
 *   WRAPPER(int, fsync, (int fd)) {
 *     RETURN_TIMED(fsync, NEXT(fsync)(fd), ret, ERRNO_IF(ret == -1), (i32, fd, fd));
 *   }
 *
 * Fields are (kind, name, value). Values are worked out after the call and only while the event is
 * on; they may use `ret` and `error`, and must keep errno. A wrapper holds nothing while the real
 * function runs, so cancellation, exceptions and longjmp may all pass through it. */
#ifndef PRELOAD_SUPPORT_WRAP_H
#define PRELOAD_SUPPORT_WRAP_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include <ctftrace.h>

#include "libctftrace/lifecycle/hooks.h"
#include "preload/interpose/guest.h"

#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define UNLIKELY(test) __builtin_expect(!!(test), 0)

/* Declares a function that this file calls with NEXT(), which passes over our own wrapper. */
#define FORWARDED(type, symbol, parameters) \
  typedef type type_of_##symbol parameters; \
  static __attribute__((unused)) void *next_##symbol

#define NEXT(symbol) ((type_of_##symbol *)next_function(&next_##symbol, #symbol))

__attribute__((cold)) void *bind_next(void **next, const char *name);

ALWAYS_INLINE void *next_function(void **next, const char *name) {
  void *function = __atomic_load_n(next, __ATOMIC_RELAXED);
  return UNLIKELY(!function) ? bind_next(next, name) : function;
}

/* Begins a definition of `symbol`. It has another name in C, which keeps libc's own declaration
 * away: that may rename it, or promise that a pointer is never NULL. */
#define EXPORTED(type, symbol, parameters)                     \
  CTFTRACE_API type wrap_##symbol parameters __asm__(#symbol); \
  type wrap_##symbol parameters
#define WRAPPER(type, symbol, parameters) \
  FORWARDED(type, symbol, parameters);    \
  EXPORTED(type, symbol, parameters)

/* The code that called the wrapper. Helpers that are not ALWAYS_INLINE take it as an argument. */
#define CALLER __builtin_return_address(0)

/* TRACE_INSTANT in three steps, so that a wrapper can ask before its call and write after it. */
#define DECLARE_SITE(...) SITE_OF(PROVIDER, __VA_ARGS__)
#define SITE_OF(provider, ...) CTFTRACE_WRAPPER_SITE(site, provider, __VA_ARGS__)
#define SITE_IS_ON() ctftrace_on_(site)
#define WRITE_SITE(caller, ...) CTFTRACE_WRAPPER_WRITE(site, caller, unnamed, __VA_ARGS__)

/* Writes an event that needs no clock before the call. */
#define RECORD_FOR(caller, event, ...) \
  do {                                 \
    DECLARE_SITE(event, __VA_ARGS__);  \
    if (SITE_IS_ON())                  \
      WRITE_SITE(caller, __VA_ARGS__); \
  } while (0)
#define RECORD(event, ...) RECORD_FOR(CALLER, event, __VA_ARGS__)

/* Makes `call`, records it, and returns what it did. `result` and `error_of` give the fields `ret`
 * and `error`. */
#define RETURN_TIMED(...) RETURN_TIMED_FOR(CALLER, , false, __VA_ARGS__)

/* The same in full. The statement `first` runs only while the event is on, and may return; `skip`
 * is asked after the call, and leaves the event out. */
#define RETURN_TIMED_FOR(caller, first, skip, event, call, result, error_of, ...) \
  do {                                                                            \
    DECLARE_SITE(event, ##__VA_ARGS__, OUTCOME(result));                          \
    if (!SITE_IS_ON())                                                            \
      return call;                                                                \
    first;                                                                        \
    uint64_t began = ctftrace_now();                                              \
    __auto_type ret = call;                                                       \
    int error = error_of;                                                         \
    if (skip)                                                                     \
      return ret;                                                                 \
    uint64_t duration = ctftrace_elapsed(began);                                  \
    WRITE_SITE(caller, ##__VA_ARGS__, OUTCOME(result));                           \
    return ret;                                                                   \
  } while (0)
#define OUTCOME(result) (i64, ret, result), (i32, error, error), (u64, duration, duration)

#define ERRNO_IF(failed) ((failed) ? errno : 0)

/* A row of a table. ROW takes `result` and `error_of` before the fields. CALL is for functions
 * that fail with -1 and errno, and PTHREAD_CALL for those that return the error. */
#define ROW(event, type, symbol, list, ...)                         \
  WRAPPER(type, symbol, (PARAMETERS list)) {                        \
    RETURN_TIMED(event, NEXT(symbol)(ARGUMENTS list), __VA_ARGS__); \
  }
#define CALL(event, type, symbol, list, ...) \
  ROW(event, type, symbol, list, ret, ERRNO_IF(ret == -1), ##__VA_ARGS__)
#define PTHREAD_CALL(symbol, list, ...) ROW(symbol, int, symbol, list, ret, ret, ##__VA_ARGS__)

/* Fields that many events share. */
#define FD (i32, fd, fd)
#define DIRFD (i32, dirfd, dirfd)
#define PATH (string, path, string_after(error, path))
#define COUNT (u64, count, count)
#define FLAGS (u32, flags, flags)
#define NO_FLAGS (u32, flags, 0)

/* From (int, a), (char *, b), these make `int a, char *b` and `a, b`. */
#define PARAMETERS(...) EACH(PARAMETER, __VA_ARGS__)
#define ARGUMENTS(...) EACH(ARGUMENT, __VA_ARGS__)
#define UNWRAP(...) __VA_ARGS__
#define PARAMETER(type, name) type name
#define ARGUMENT(type, name) name
#define EACH(f, ...) \
  EIGHTH(__VA_ARGS__, EACH7, EACH6, EACH5, EACH4, EACH3, EACH2, EACH1, )(f, __VA_ARGS__)
#define EIGHTH(a, b, c, d, e, f, g, h, ...) h
#define EACH1(f, pair) f pair
#define EACH2(f, pair, ...) f pair, EACH1(f, __VA_ARGS__)
#define EACH3(f, pair, ...) f pair, EACH2(f, __VA_ARGS__)
#define EACH4(f, pair, ...) f pair, EACH3(f, __VA_ARGS__)
#define EACH5(f, pair, ...) f pair, EACH4(f, __VA_ARGS__)
#define EACH6(f, pair, ...) f pair, EACH5(f, __VA_ARGS__)
#define EACH7(f, pair, ...) f pair, EACH6(f, __VA_ARGS__)

#endif
