/* Hands out the buffer's activities (ring/activity.h), one to each record of a thread. */
#pragma once

#include <stdbool.h>

#include "libctftrace/ring/layout.h"

/* A thread's part of the memory that fork wipes, so that no child writes into its parent's buffer.
 */
struct thread_wiped {
  struct ctftrace_writer writer;
  struct activity *activity;
  struct activity *inline_activity; /* The same, while wrappers may begin calls by themselves. */
};

CTFTRACE_INLINE_ struct thread_wiped *own_wiped(void) {
  return (struct thread_wiped *)ctftrace_thread.writer;
}

/* Under the process lock. `*index` is the record's own, plus 1, or 0 the first time. NULL where
 * there is no room. */
struct activity *activity_take(uint32_t *index, uint32_t tid, const char name[16]);
void activities_after_fork(void);

void activity_rename(struct activity *activity, const char name[16]);
void activity_leave_calls(struct activity *activity);
/* Its thread has ended. */
void activity_clear(struct activity *activity);

/* NULL where that thread has none. */
struct activity *activity_with_tid(uint32_t tid);
struct activity *activity_with_pthread(uint64_t pthread);
