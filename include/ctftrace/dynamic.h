/* Events that are declared at run time, through plain functions that any language can call.
 * Include ctftrace.h. Errors are a negative errno; errno itself does not change.
 *
 *   struct ctftrace_event *request;
 *   ctftrace_declare(&request, "http:request", "(u32, id), (string, path)");
 *
 *   struct ctftrace_value values[] = {{.u = 7}, {.pointer = "/", .size = 1}};
 *   ctftrace_write(request, values, 2); */
#ifndef CTFTRACE_DYNAMIC_H
#define CTFTRACE_DYNAMIC_H

#include "inline.h"

#ifdef __cplusplus
extern "C" {
#endif

struct ctftrace_event;

/* Values are passed as one flat list, in the order of the fields:
 *
 *   an integer or a bool       `u` or `i`
 *   f32, f64                   `f`
 *   a string, chars, bytes     `pointer` and `size`; no NUL is needed
 *   a structure, an array      the values of its members or elements
 *   a sequence                 the count in `u`, then the values of its elements
 *
 * A top-level field that is missing is a single value whose `size` is CTFTRACE_MISSING. */
struct ctftrace_value {
  union {
    uint64_t u;
    int64_t i;
    double f;
    const void *pointer;
  };
  uint64_t size;
};

#define CTFTRACE_MISSING UINT64_MAX

#ifndef CTFTRACE_UNLINKED_

/* `fields` is written as in TRACE_EVENT, with named types spelt out in place:
 * `enumeration(u8, (closed), (open))` and `structure((be32, addr), (be16, port))`.
 * -EINVAL comes with a line on standard error that says what is wrong. */
CTFTRACE_API int ctftrace_declare(struct ctftrace_event **event, const char *name,
                                  const char *fields);

/* Frees an event that no thread will use again. NULL is allowed. */
CTFTRACE_API void ctftrace_undeclare(struct ctftrace_event *event);

/* 1 while the event is on, else 0. */
CTFTRACE_API int ctftrace_event_enabled(struct ctftrace_event *event);

/* Returns 0, also where the event is off or was counted as lost. -EINVAL: the values do not match
 * the fields. Safe in a signal handler. */
CTFTRACE_API int ctftrace_write(struct ctftrace_event *event, const struct ctftrace_value *values,
                                size_t count);

#else

CTFTRACE_INLINE_ int ctftrace_declare(struct ctftrace_event **event, const char *name,
                                      const char *fields) {
  *event = NULL;
  CTFTRACE_FORWARD_(declare(event, name, fields), 0);
}
CTFTRACE_INLINE_ void ctftrace_undeclare(struct ctftrace_event *event) {
  const struct ctftrace_library *library = ctftrace_library_();
  if (library)
    library->undeclare(event);
}
CTFTRACE_INLINE_ int ctftrace_event_enabled(struct ctftrace_event *event) {
  CTFTRACE_FORWARD_(event_enabled(event), 0);
}
CTFTRACE_INLINE_ int ctftrace_write(struct ctftrace_event *event,
                                    const struct ctftrace_value *values, size_t count) {
  CTFTRACE_FORWARD_(write(event, values, count), 0);
}

#endif

#ifdef __cplusplus
}
#endif

#endif
