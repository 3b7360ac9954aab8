/* The events of the test programs. Each thread numbers its own from 0. */
#ifndef TESTS_TRACER_EVENTS_H
#define TESTS_TRACER_EVENTS_H

#include <stdio.h>
#include <stdlib.h>

#include <ctftrace.h>

TRACE_EVENT(test, number, (u32, thread), (u64, n));
TRACE_EVENT(test, text, (i32, code), (string, text));
TRACE_EVENT(test, rare, (u64, n));
TRACE_EVENT(test, clock, (u64, wall_ns));

#define CHECK(condition)                                                      \
  do {                                                                        \
    if (!(condition)) {                                                       \
      fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
      _Exit(99);                                                              \
    }                                                                         \
  } while (0)

#endif
