/* How a wrapper is written. common/format/libc_events.h declares each event and its fields. A file
 * names its part of that table with USE_EVENTS, and then most of its wrappers are one row:
 *
 *   CALL(fsync, int, fsync, ((int, fd)), fd)
 *        event  type symbol parameters   a value for each field before ret, error and duration
 *
 * which stands for
 *
 *   WRAPPER(int, fsync, (int fd)) {
 *     RETURN_TIMED(fsync, NEXT(fsync)(fd), ret, ERRNO_IF(ret == -1), fd);
 *   }
 *
 * Values are worked out after the call and only while the event is on; they may use `ret` and
 * `error`, and must keep errno. A first value that is a descriptor, a lock, a thread or a pid is
 * also worked out before, for the note of the open call. A wrapper holds nothing else while the
 * real function runs, so cancellation, exceptions and longjmp may all pass through it. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/base/sys.h"
#include "common/elf/peek.h"
#include "common/format/libc.h"
#include "common/format/libc_sites.h"
#include "libctftrace/event/calls.h"
#include "libctftrace/lifecycle/hooks.h"
#include "preload/interpose/next.h"
#include "preload/interpose/versions.h"

#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* Begins a definition of `symbol`. It has another name in C, which keeps libc's own declaration
 * away: that may rename it, or promise that a pointer is never NULL. */
#define EXPORTED(type, symbol, parameters)                     \
  CTFTRACE_API type wrap_##symbol parameters __asm__(#symbol); \
  type wrap_##symbol parameters
#define WRAPPER(type, symbol, parameters) \
  FORWARDED(type, symbol, parameters);    \
  EXPORTED(type, symbol, parameters)

/* Begins a definition of one version of `symbol`, which NEXT_VERSION() passes on. Only a program
 * that was linked against that version finds it; versions.map.in must name the version. This is for
 * old versions, and for functions so new that programs ask whether libc has them, or have their own
 * of that name. */
#define VERSIONED(type, symbol, version, parameters) \
  VERSIONED_AS(type, symbol, #symbol "@" version, parameters)
#define VERSIONED_AS(type, symbol, name, parameters)                                      \
  FORWARDED(type, versioned_##symbol, parameters);                                        \
  static const char name_of_versioned_##symbol[] = name;                                  \
  GIVE_VERSION(versioned_##symbol, name) CTFTRACE_API type versioned_##symbol parameters; \
  type versioned_##symbol parameters
/* As WRAPPER, for a symbol that also has a VERSIONED wrapper. Link-time optimization would hide a
 * plain definition beside that. */
#define NEWEST(type, symbol, version, parameters)               \
  FORWARDED(type, symbol, parameters);                          \
  GIVE_VERSION(versioned_newest_##symbol, #symbol "@@" version) \
  CTFTRACE_API type versioned_newest_##symbol parameters;       \
  type versioned_newest_##symbol parameters
#define NEXT_VERSION(symbol)                                             \
  ((type_of_versioned_##symbol *)next_function(&next_versioned_##symbol, \
                                               name_of_versioned_##symbol))
#if __has_attribute(symver) /* Unlike the directive, it survives link-time optimization. */
#define GIVE_VERSION(function, name) __attribute__((symver(name)))
#else
#define GIVE_VERSION(function, name) __asm__(".symver " #function ", " name);
#endif

/* Around the wrappers of the symbols that 32-bit programs call when built with _TIME_BITS=64. */
#if __SIZEOF_LONG__ == 4
#define TIME64(...) __VA_ARGS__
#else
#define TIME64(...)
#endif

/* Gives each event of a list a site, and a function that takes the values of its fields. A
 * variant goes by NAME_VARIANT, such as malloc_small. */
#define USE_EVENTS(list) list(USE_EVENT, USE_VARIANT)
#define USE_EVENT(provider, name, action, object, ...)        \
  USE_WAIT(name, action, object, __VA_ARGS__, (, , NUMBER), ) \
  USE_PLAIN_EVENT(provider, name, action, object, __VA_ARGS__)

/* What is noted of a call while it lasts, as the table has it: its kind, and as its object its
 * first field, if that is known beforehand and names something. All of this folds to constants. */
#define MEANING_OF(kind, name, meaning) LIBC_MEANS_##meaning
#define LIBC_MEANS_string_after(...) LIBC_MEANS_PATH /* What PATH below makes of that meaning. */
#define USE_WAIT(name, action, object, first, second, ...)                           \
  enum { first_of_##name = MEANING_OF first, second_of_##name = MEANING_OF second }; \
  ALWAYS_INLINE __attribute__((unused)) enum call_kind kind_of_##name(void) {        \
    return kind_of_call(#name, (const char *)(object) ?: "");                        \
  }

ALWAYS_INLINE enum call_kind kind_of_call(const char *name, const char *object) {
  bool is_timed = __builtin_strstr(name, "timed") || __builtin_strstr(name, "clock");
  unsigned timed = is_timed ? CALL_TIMED : 0;
  return !__builtin_strcmp(object, "mutex")       ? CALL_MUTEX | timed
         : !__builtin_strcmp(object, "rwlock")    ? CALL_RWLOCK | timed
         : !__builtin_strcmp(object, "join")      ? CALL_JOIN | timed
         : !__builtin_strcmp(object, "condition") ? CALL_CONDITION
                                                  : CALL_PLAIN;
}

#define MEANS(field, meaning) ((int)(field) == LIBC_MEANS_##meaning)
#define VALUE_IF(test, value) __builtin_choose_expr(test, value, 0)
/* Two descriptors take one half each. The values that are not chosen may name `ret` and `error`. */
#define OBJECT_OF(event, ...) \
  OBJECT_FROM(first_of_##event, second_of_##event, ##__VA_ARGS__, 0, 0, )
#define OBJECT_FROM(...) OBJECT_AMONG(__VA_ARGS__)
#define OBJECT_AMONG(first, second, a, b, ...)                             \
  ((uintptr_t)VALUE_IF(MEANS(first, ADDRESS) || MEANS(first, THREAD), a) | \
   (uint32_t)VALUE_IF(MEANS(first, FD) || MEANS(first, PID), a) |          \
   (uint64_t)(uint32_t)VALUE_IF(MEANS(first, FD) && MEANS(second, FD), b) << 32)

/* Has the unwinder call `routine` as cancellation or an exception passes the function that says
 * this. A cleanup attribute would do the same, but would load libgcc_s into every traced program.
 */
#if defined(__GCC_HAVE_DWARF2_CFI_ASM) && !defined(__arm__)
#define HAS_PERSONALITIES 1
#define WHEN_UNWOUND(routine) __asm__ volatile(".cfi_personality 0x1b, " #routine)
#else
#define HAS_PERSONALITIES 0
#define WHEN_UNWOUND(routine) (void)0
#endif

/* Makes `call`, records it, and returns what it did. `result` and `error_of` give the fields `ret`
 * and `error`. */
#define RETURN_TIMED(...) RETURN_TIMED_FOR(NULL, , false, __VA_ARGS__)

/* The same in full. The statement `first` runs only while the event is on, and may return; `skip`
 * is asked after the call, and leaves the event out. */
#define RETURN_TIMED_FOR(caller, first, skip, event, call, result, error_of, ...)             \
  do {                                                                                        \
    if (!EVENT_IS_ON(event))                                                                  \
      return call;                                                                            \
    first;                                                                                    \
    __typeof__(call) ret;                                                                     \
    int error;                                                                                \
    struct call_ticket ticket =                                                               \
        call_begin(site_of_event_##event, kind_of_##event(), OBJECT_OF(event, ##__VA_ARGS__), \
                   (const void *)(caller) ?: CALLER);                                         \
    WHEN_UNWOUND(call_was_unwound);                                                           \
    ret = call;                                                                               \
    call_end(ticket);                                                                         \
    error = error_of;                                                                         \
    if (skip)                                                                                 \
      return ret;                                                                             \
    uint64_t duration = ctftrace_hook_elapsed(ticket.began);                                  \
    WRITE_EVENT(caller, event, ##__VA_ARGS__, result, error, duration);                       \
    return ret;                                                                               \
  } while (0)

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
/* A row, and another for the time64 symbol that is named after it. */
#define TIMED_ROW(event, ...) \
  ROW(event, int, event, __VA_ARGS__) TIME64(ROW(event, int, __##event##64, __VA_ARGS__))

/* Whether is_readable() and its like can find out, under the program's seccomp filters. */
static inline bool can_probe(void) {
  return ctftrace_hook_may_call(SYS_rt_sigprocmask);
}

/* A string argument of a call that has returned; empty if it cannot be read. An error proves
 * nothing either way, since the kernel may refuse a call before it looks. */
static inline const char *string_after(int error, const char *string) {
  return string && (!error || is_readable_string(string)) ? string : "";
}
#define PATH string_after(error, path)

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
