/* Hands out the buffer's activities (ring/activity.h), one to each record of a thread. */
#pragma once

#include <stdbool.h>

#include "libctftrace/ring/layout.h"
#include "libctftrace/state/own.h"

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
