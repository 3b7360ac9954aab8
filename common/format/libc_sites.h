/* Turns rows of common/format/libc_events.h into sites, and into the code that writes them. */
#pragma once

#include <ctftrace.h>

#include "common/format/libc_events.h"

/* The code that called the wrapper. Helpers that are not ALWAYS_INLINE take it as an argument. */
#define CALLER __builtin_return_address(0)

#define USE_PLAIN_EVENT(provider, name, action, object, ...) \
  USE_CLASS(event_##name, "libc_" #provider ":_" #name, __VA_ARGS__)
#define USE_VARIANT(provider, name, variant, ...) \
  USE_CLASS(event_##name##_##variant, "libc_" #provider ":_" #name, __VA_ARGS__)
#define USE_CLASS(id, title, ...) \
  USE_ROWS(id, title, CTFTRACE_ROWS_(, CTFTRACE_GIVEN, __VA_ARGS__, ()))
#define USE_ROWS(id, title, ...)                                                   \
  CTFTRACE_SITE_HERE_(site_of_##id, CTFTRACE_AS_(INSTANT, 0), title, __VA_ARGS__); \
  static inline __attribute__((always_inline, unused)) void write_##id(            \
      CTFTRACE_ALL_(CTFTRACE_PARAMETER_, __VA_ARGS__) const void *caller) {        \
    CTFTRACE_SERIALIZE_(site_of_##id, caller ? caller : CALLER, __VA_ARGS__)       \
  }

/* Two steps, so that a wrapper can ask before its call and write after it. A `caller` of NULL
 * stands for CALLER, which is then read only off the fast path. */
#define EVENT_IS_ON(event) ctftrace_on_(site_of_event_##event)
#define WRITE_EVENT(caller, event, ...) write_event_##event(__VA_ARGS__, caller)

/* Writes an event that needs no clock before the call. */
#define RECORD_FOR(caller, event, ...)         \
  do {                                         \
    if (EVENT_IS_ON(event))                    \
      WRITE_EVENT(caller, event, __VA_ARGS__); \
  } while (0)
#define RECORD(event, ...) RECORD_FOR(NULL, event, __VA_ARGS__)
