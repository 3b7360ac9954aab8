/* Turns a look at the open calls into events of the state stream; see calls.h. */
#include "libctftrace/drain/calls.h"

#include <string.h>

#include "common/base/sys.h"
#include "libctftrace/drain/classes.h"
#include "libctftrace/drain/clock.h"
#include "libctftrace/drain/members.h"
#include "libctftrace/ring/reader.h"

/* An event's index in the ring is its look's number, and below that its place in the look. So a
 * reader knows the last look again, in however many snapshots it stands. */
enum { PLACE_BITS = 16, LAST_LOOK = INT32_MAX };

bool class_name_of(struct drain *drain, uint32_t reference, char name[DESCRIPTION_MAX_NAME]) {
  const struct stored_class *class =
      class_with_id(drain, reference % CHANNEL_COUNT, reference / CHANNEL_COUNT);
  if (class)
    description_name(class->description, name);
  return class;
}

/* A process that ends in good order, and in no call, has said all in its own events. */
static bool has_news(const struct member *member, uint32_t calls) {
  const struct buffer_header *header = member->buffer->header;
  if (!member->has_ended)
    return activity_count(header);
  return calls || header->looks || header->end_signal || header->has_exit_code ||
         (LOAD(header->ending) == ENDING_NONE && header->process.is_preloaded);
}

/* The drain may see a death only after the parent has. The calls must come before that,
 * and after the look before. */
static uint64_t last_sign_of_life(struct member *member, const struct look *look) {
  uint64_t last = larger(buffer_last_time(member->buffer),
                         member->buffer->header->look_time + look->frequency / 1000000);
  for (uint32_t i = 0; i < look->count; i++)
    last = larger(last, look->waits[i].call.began);
  return larger(last, member->buffer->header->process.start_time);
}

/* The trace has no other sign of a run whose begin is held, so it stands among the calls. Copies
 * those of one thread unless `waits` is NULL, and returns their number. */
static uint32_t read_held_runs(const struct activity *activity, struct wait *waits) {
  uint32_t count = 0;
  for (int i = 0; i < WATCHED_SCOPES; i++) {
    struct watched_scope run;
    if (!scope_read(&activity->scopes[i], &run) || !(run.class & SCOPE_IS_HELD))
      continue;
    if (waits) {
      waits[count] = (struct wait){{.began = run.began, .class = run.class & ~SCOPE_IS_HELD},
                                   .tid = LOAD_ACQUIRE(activity->tid)};
      for (size_t at = 0; at < sizeof activity->name; at++)
        waits[count].name[at] = LOAD(activity->name[at]);
    }
    count++;
  }
  return count;
}

bool calls_observe(struct drain *drain, struct member *member) {
  struct buffer_header *header = member->buffer->header;
  if (member->look && member->look->number == LAST_LOOK)
    return true;
  member_forget_look(member);
  uint32_t threads = activity_count(header), busy = 0;
  for (uint32_t i = 0; i < threads; i++)
    busy += LOAD(buffer_activities(header)[i].depth) ||
            read_held_runs(&buffer_activities(header)[i], NULL);
  if (!has_news(member, busy))
    return true;
  size_t size =
      sizeof(struct look) + (size_t)threads * (CALL_DEPTH + WATCHED_SCOPES) * sizeof(struct wait);
  struct look *look = member->look = pages_alloc(size);
  if (!look)
    return false;
  /* The clock comes first: a call that is seen then ends, and has its event, after this time. */
  uint64_t now = drain_now(drain);
  *look = (struct look){
      size, member->has_ended ? LAST_LOOK : ++header->looks, drain_frequency(drain), now,
      now,  waits_read(header, threads, look->waits)};
  for (uint32_t i = 0; i < threads; i++)
    look->count += read_held_runs(&buffer_activities(header)[i], look->waits + look->count);
  if (member->has_ended || drain->is_late || LOAD(header->ending)) {
    look->calls_time = last_sign_of_life(member, look);
    look->status_time = larger(look->calls_time, member->has_ended ? header->end_time : now);
  }
  if (!member->has_ended)
    header->look_time = look->status_time;
  return !classes_import(drain, member);
}

#define PUT(type, value) text_add_bytes(text, &(type){value}, sizeof(type))

static void begin_event(struct piece *piece, struct text *text, uint8_t id, uint64_t time) {
  piece->events = 1;
  piece->time_begin = piece->time_end = time;
  PUT(uint8_t, id);
  PUT(uint64_t, time);
}

/* The fields of both are as metadata_state_stream() declares them. */
static void put_call(struct drain *drain, const struct look *look, const struct wait *wait,
                     struct piece *piece, struct text *text) {
  char name[DESCRIPTION_MAX_NAME];
  const struct open_call *call = &wait->call;
  if (call->began > look->calls_time || !class_name_of(drain, call->class, name))
    return;
  piece->tid = wait->tid;
  memcpy(piece->thread_name, wait->name, sizeof wait->name);
  begin_event(piece, text, STATE_IN_CALL, look->calls_time);
  text_add_bytes(text, name, strlen(name) + 1);
  PUT(uint64_t, call->began);
  PUT(uint64_t, ticks_to_ns(look->calls_time - call->began, look->frequency));
  PUT(uint64_t, call->object);
  PUT(uint64_t, call->caller);
  PUT(uint32_t, call->stack);
  PUT(uint32_t, wait->holder);
  PUT(uint8_t, wait->is_certain);
  PUT(uint32_t, wait->deadlock);
}

static void put_status(const struct member *member, struct piece *piece, struct text *text) {
  const struct look *look = member->look;
  const struct buffer_header *header = member->buffer->header;
  bool has_ended = look->number == LAST_LOOK && !header->is_left_running;
  begin_event(piece, text, STATE_STATUS, look->status_time);
  PUT(uint8_t, !has_ended                            ? STATUS_RUNNING
               : LOAD(header->ending) == ENDING_EXEC ? STATUS_REPLACED
               : header->end_signal                  ? STATUS_KILLED
               : header->has_exit_code               ? STATUS_EXITED
                                                     : STATUS_GONE);
  PUT(uint8_t, !has_ended ? 0 : header->end_signal ?: header->exit_code);
  PUT(uint32_t, LOAD(header->threads_unseen));
}

void calls_next(struct drain *drain, const struct member *member, uint64_t *next,
                struct piece *piece, struct text *text) {
  const struct look *look = member->look;
  uint64_t first = look ? look->number << PLACE_BITS : 0;
  *next = larger(*next, first);
  for (; look && !piece->events && *next - first <= look->count; ++*next) {
    piece->events_before = *next;
    if (*next - first < look->count)
      put_call(drain, look, &look->waits[*next - first], piece, text);
    else
      put_status(member, piece, text);
  }
}
