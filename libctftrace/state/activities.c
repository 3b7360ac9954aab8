/* The owner's side of the table of activities; see activities.h. */
#include "libctftrace/state/activities.h"

#include <pthread.h>

#include "common/base/sys.h"
#include "libctftrace/ring/waits.h"
#include "libctftrace/state/process.h"

static uint32_t given;

/* By the low bits of a tid: the latest activity that had such a one, plus 1. */
enum { HINTS = 512 };
static uint16_t hints[HINTS];

/* The first few share the header's last page. */
static bool reserve(uint32_t count) {
  struct buffer *buffer = &process.buffer;
  uint64_t have = larger(buffer->activities_reserved, round_up(ACTIVITIES_OFFSET, page_size()));
  uint64_t need = round_up(ACTIVITIES_OFFSET + count * sizeof(struct activity), page_size());
  if (need > have && !buffer_reserve(buffer->header, buffer->budget, (char *)buffer->header + have,
                                     need - have, NEED_ESSENTIAL))
    return false;
  buffer->activities_reserved = larger(have, need);
  return true;
}

void activity_rename(struct activity *activity, const char name[16]) {
  for (size_t i = 0; i < sizeof activity->name; i++)
    STORE(activity->name[i], name[i]);
}

void activity_leave_calls(struct activity *activity) {
  for (int i = 0; i < CALL_DEPTH; i++)
    STORE(activity->calls[i].began, 0);
  STORE_RELEASE(activity->depth, 0);
}

void activity_clear(struct activity *activity) {
  activity_leave_calls(activity);
  STORE(activity->pthread, 0);
  for (int i = 0; i < WATCHED_SCOPES; i++)
    STORE(activity->scopes[i].began, 0);
}

struct activity *activity_take(uint32_t *index, uint32_t tid, const char name[16]) {
  struct buffer_header *header = process.header;
  if (!*index && given < ACTIVITY_LIMIT)
    *index = ++given;
  if (!*index || !reserve(*index)) {
    ADD(header->threads_unseen, 1);
    return NULL;
  }
  struct activity *activity = &buffer_activities(header)[*index - 1];
  activity_clear(activity);
  STORE_RELEASE(activity->tid, tid);
  activity_rename(activity, name);
  STORE_RELEASE(activity->pthread, (uintptr_t)pthread_self());
  STORE(hints[tid % HINTS], *index);
  STORE_RELEASE(header->activity_count, larger(header->activity_count, *index));
  return activity;
}

void activities_after_fork(void) {
  given = 0;
}

struct activity *activity_with_tid(uint32_t tid) {
  struct activity *activities = buffer_activities(process.header);
  uint32_t count = activity_count(process.header), hint = LOAD(hints[tid % HINTS]);
  for (uint32_t i = 0; hint && i < count; i++) {
    struct activity *activity = &activities[(hint - 1 + i) % count];
    if (LOAD(activity->tid) == tid && LOAD(activity->pthread))
      return activity;
  }
  return NULL;
}

struct activity *activity_with_pthread(uint64_t pthread) {
  struct activity *activities = buffer_activities(process.header);
  for (uint32_t i = 0, count = activity_count(process.header); pthread && i < count; i++)
    if (LOAD(activities[i].pthread) == pthread)
      return &activities[i];
  return NULL;
}
