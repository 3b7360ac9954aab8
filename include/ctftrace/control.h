/* Starting, stopping and steering a recording from inside the program. Include ctftrace.h.
 * Each function returns 0, or a negative errno; none changes errno itself. With
 * -DCTFTRACE_OPTIONAL, -ENOSYS says that the process has no runtime. */
#ifndef CTFTRACE_CONTROL_H
#define CTFTRACE_CONTROL_H

#include <errno.h>
#include <stddef.h>
#include <stdint.h>

#include "inline.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Counts since the recording started. Later versions only add members at the end. */
struct ctftrace_stats {
  uint64_t written;      /* Events that reached a ring. */
  uint64_t discarded;    /* Events that found no room. */
  uint64_t bytes;        /* Written to the trace so far. */
  uint64_t buffer_bytes; /* Shared memory in use. */
  uint64_t snapshots;
  uint64_t recording; /* 1 while the process records, else 0. */
};

#ifndef CTFTRACE_UNLINKED_

/* Starts recording into `directory`; NULL takes CTFTRACE_OUTPUT, or else a new folder here. The
 * other settings come from the environment. -EALREADY: the process records already. */
CTFTRACE_API int ctftrace_start(const char *directory);

/* The same, with settings that overrule the environment: a list that ends in NULL, such as
 * {"CTFTRACE_MODE=flight", "CTFTRACE_BUFFER=1M", NULL}. -EINVAL: one of them is wrong. */
CTFTRACE_API int ctftrace_start_with(const char *directory, const char *const *settings);

/* Writes what is left, finishes the trace and ends the consumer thread. */
CTFTRACE_API int ctftrace_stop(void);

/* Returns once every event that was written before the call is in the trace. */
CTFTRACE_API int ctftrace_flush(void);

/* Adds rules after those in force: "db:*", "-db:noisy". -EINVAL leaves the old rules. */
CTFTRACE_API int ctftrace_enable(const char *rules);

/* In flight mode, returns once a snapshot is on disk. Safe in a signal handler. */
CTFTRACE_API int ctftrace_snapshot(void);

CTFTRACE_API int ctftrace_stats_sized(struct ctftrace_stats *stats, size_t size);

#else

#ifdef CTFTRACE_DISABLE
#define CTFTRACE_ABSENT_ 0
#else
#define CTFTRACE_ABSENT_ (-ENOSYS)
#endif

CTFTRACE_INLINE_ int ctftrace_start_with(const char *directory, const char *const *settings) {
  CTFTRACE_FORWARD_(start_with(directory, settings), CTFTRACE_ABSENT_);
}
CTFTRACE_INLINE_ int ctftrace_start(const char *directory) {
  return ctftrace_start_with(directory, NULL);
}
CTFTRACE_INLINE_ int ctftrace_stop(void) {
  CTFTRACE_FORWARD_(stop(), CTFTRACE_ABSENT_);
}
CTFTRACE_INLINE_ int ctftrace_flush(void) {
  CTFTRACE_FORWARD_(flush(), CTFTRACE_ABSENT_);
}
CTFTRACE_INLINE_ int ctftrace_enable(const char *rules) {
  CTFTRACE_FORWARD_(enable(rules), CTFTRACE_ABSENT_);
}
CTFTRACE_INLINE_ int ctftrace_snapshot(void) {
  CTFTRACE_FORWARD_(snapshot(), CTFTRACE_ABSENT_);
}
CTFTRACE_INLINE_ int ctftrace_stats_sized(struct ctftrace_stats *stats, size_t size) {
  __builtin_memset(stats, 0, size);
  CTFTRACE_FORWARD_(stats_sized(stats, size), 0);
}

#endif

/* Fills `stats`, which is a `struct ctftrace_stats *`. */
#define ctftrace_stats(stats) ctftrace_stats_sized((stats), sizeof(struct ctftrace_stats))

#ifdef __cplusplus
}
#endif

#endif
