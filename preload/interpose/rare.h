/* Wrappers of calls that are seldom made. They are written as in wrap.h, with RARE for CALL and
 * USE_RARE_EVENTS for USE_EVENTS, and give the same events. But they share one serializer, and
 * their sites are zero until the first call, so that they add no relocation to a program's start.
 */
#pragma once

#include "preload/interpose/wrap.h"

#define RARE_FIELDS_MAX 12

struct rare_call {
  bool is_on;
  struct call_ticket ticket;
  uint64_t duration;
};

bool rare_is_on(ctftrace_site *site, const void *declaration);
void rare_begin(struct rare_call *call, ctftrace_site *site, const void *declaration,
                uint64_t object, const void *caller, uintptr_t frame);
/* Returns whether the event is to be written. */
bool rare_end(struct rare_call *call);
/* `shape` has a letter for each value: 4 or 8 for a number of that size, and s for a string. */
void rare_write(ctftrace_site *site, const void *caller, const char *shape, const uint64_t *values);

#define RARE_TYPE_i32 int32_t
#define RARE_TYPE_u32 uint32_t
#define RARE_TYPE_i64 int64_t
#define RARE_TYPE_u64 uint64_t
#define RARE_TYPE_string const char *
#define RARE_SHAPE_i32 "4"
#define RARE_SHAPE_u32 "4"
#define RARE_SHAPE_i64 "8"
#define RARE_SHAPE_u64 "8"
#define RARE_SHAPE_string "s"
#define RARE_WIDEN_i32
#define RARE_WIDEN_u32
#define RARE_WIDEN_i64
#define RARE_WIDEN_u64
#define RARE_WIDEN_string (uintptr_t)

#define RARE_PARAMETER(kind, name, meaning) , RARE_TYPE_##kind field_##name
#define RARE_SHAPE(kind, name, meaning) RARE_SHAPE_##kind
#define RARE_VALUE(kind, name, meaning) RARE_WIDEN_##kind field_##name,
#define RARE_EACH(f, ...) CTFTRACE_EACH_(, RARE_APPLY, f, __VA_ARGS__, ())
#define RARE_APPLY(empty, f, field) f field

/* Only the declaration of the usual site is used. */
#define USE_RARE_EVENTS(list) list(USE_RARE_EVENT, )
#define USE_RARE_EVENT(provider, name, action, object, ...)                                 \
  USE_WAIT(name, action, object, __VA_ARGS__, (, , NUMBER), )                               \
  USE_DECLARATION(usual_site_of_##name, "libc_" #provider ":_" #name,                       \
                  CTFTRACE_ROWS_(, CTFTRACE_GIVEN, __VA_ARGS__, ()));                       \
  static __attribute__((unused)) ctftrace_site rare_site_of_##name;                         \
  _Static_assert(CTFTRACE_COUNT_(, __VA_ARGS__, ()) <= RARE_FIELDS_MAX, "too many fields"); \
  static inline __attribute__((unused)) void write_rare_##name(                             \
      const void *caller RARE_EACH(RARE_PARAMETER, __VA_ARGS__)) {                          \
    rare_write(&rare_site_of_##name, caller, RARE_EACH(RARE_SHAPE, __VA_ARGS__),            \
               (const uint64_t[]){RARE_EACH(RARE_VALUE, __VA_ARGS__)});                     \
  }
#define USE_DECLARATION(site, title, ...) \
  CTFTRACE_SITE_HERE_(site, CTFTRACE_AS_(INSTANT, 0), title, __VA_ARGS__)
#define RARE_SITE(event) &rare_site_of_##event, &declared_usual_site_of_##event

/* Makes `call` and records it, in the variables `rare`, `ret` and `error`. */
#define MAKE_RARE_CALL(caller, event, call, result, error_of, ...)                                 \
  rare_begin(&rare, RARE_SITE(event), OBJECT_OF(event, ##__VA_ARGS__), caller, ctftrace_stack_()); \
  WHEN_UNWOUND(call_was_unwound);                                                                  \
  ret = call;                                                                                      \
  if (rare_end(&rare)) {                                                                           \
    error = error_of;                                                                              \
    write_rare_##event(caller, ##__VA_ARGS__, result, error, rare.duration);                       \
  }

#define RETURN_RARE(event, call, result, error_of, ...)                  \
  do {                                                                   \
    struct rare_call rare;                                               \
    __typeof__(call) ret;                                                \
    int error;                                                           \
    MAKE_RARE_CALL(CALLER, event, call, result, error_of, ##__VA_ARGS__) \
    return ret;                                                          \
  } while (0)

/* As ROW, CALL and MAKES. */
#define RARE_ROW(event, type, symbol, list, ...)                   \
  WRAPPER(type, symbol, (PARAMETERS list)) {                       \
    RETURN_RARE(event, NEXT(symbol)(ARGUMENTS list), __VA_ARGS__); \
  }
#define RARE(event, type, symbol, list, ...) \
  RARE_ROW(event, type, symbol, list, ret, ERRNO_IF(ret == -1), ##__VA_ARGS__)
#define RARE_MAKES(event, symbol, list, then, ...)                                            \
  WRAPPER(int, symbol, (PARAMETERS list)) {                                                   \
    RETURN_RARE(event, IF_MADE(NEXT(symbol)(ARGUMENTS list), then), ret, ERRNO_IF(ret == -1), \
                ##__VA_ARGS__);                                                               \
  }
/* For a function that fails with NULL. Its `ret` is 0 or -1. */
#define RARE_POINTER(event, symbol, list, ...) \
  RARE_ROW(event, void *, symbol, list, ret ? 0 : -1, ERRNO_IF(!ret), ##__VA_ARGS__)

/* RARE_ROW and RARE_MAKES for one version of a symbol; see VERSIONED. */
#define RARE_ROW_AT(version, event, type, symbol, list, ...)               \
  VERSIONED(type, symbol, version, (PARAMETERS list)) {                    \
    RETURN_RARE(event, NEXT_VERSION(symbol)(ARGUMENTS list), __VA_ARGS__); \
  }
#define RARE_MAKES_AT(version, symbol, list, then, ...)                           \
  VERSIONED(int, symbol, version, (PARAMETERS list)) {                            \
    RETURN_RARE(symbol, IF_MADE(NEXT_VERSION(symbol)(ARGUMENTS list), then), ret, \
                ERRNO_IF(ret == -1), ##__VA_ARGS__);                              \
  }
/* RARE_ROW for a symbol's old version and its newest. */
#define RARE_ROW_TWICE(old, newest, event, type, symbol, list, ...) \
  RARE_ROW_AT(old, event, type, symbol, list, __VA_ARGS__)          \
  NEWEST(type, symbol, newest, (PARAMETERS list)) {                 \
    RETURN_RARE(event, NEXT(symbol)(ARGUMENTS list), __VA_ARGS__);  \
  }
