/* Inside the analysis: an event with its fields located, as a handler gets it. */
#pragma once

#include "common/format/ids.h"
#include "common/format/libc.h"
#include "tools/analysis/observer.h"
#include "tools/input/calls.h"
#include "tools/util/order.h"
#include "tools/util/trace_values.h"

/* clang-format off */
#define FIELDS(X)                                                                                  \
  X(ptr) X(size) X(nmemb) X(in_ptr) X(ret) X(error) X(duration) X(fd) X(path) X(new_path)          \
  X(dirfd) X(flags) X(cmd) X(first) X(last) X(read_fd) X(write_fd) X(in_fd) X(out_fd) X(peer_fd)   \
  X(address) X(bytes) X(lock) X(pid) X(status) X(command) X(signal) X(function) X(value)         \
  X(name) X(id) X(type) X(arg) X(request) X(in_size) X(origin) X(for_heap) X(cpu_ns) \
  X(level) X(option) X(holder) X(handle) X(node) X(service) X(inode) X(peer_inode) X(chosen) \
  X(other_bytes) X(reads) X(count) X(new_dirfd) X(source)
/* clang-format on */

#define FIELD_NAME(name) F_##name,
enum field { FIELDS(FIELD_NAME) FIELD_COUNT };

struct event;
typedef void event_handler(struct analysis *analysis, struct event *event);

/* What is worked out once for each class of events. */
struct class_info {
  int16_t members[FIELD_COUNT]; /* -1 where the class has no such field. */
  int opened_at;                /* In the event's context; or -1. */
  event_handler *handler;       /* May be NULL. */
  const char *detail;           /* For the handler: a kind of lock, say. */
  void *subject;                /* Its scope or counter. */
  enum category category;
  bool known, is_state, is_libc, is_call;
  bool keeps_state;            /* Other events need it, even where the user has not picked it. */
  event_handler *late_handler; /* After the window; may be NULL. */
  const char *name;            /* Without a provider of libc. */
  struct tally *tally;
  struct run_class run;
  struct call_class call; /* For libc_func. */
};

/* A stream holds one thread at a time. */
struct stream {
  struct image *image;
  struct thread *thread;
  uint64_t last_allocated;
  int64_t buffer_moved_ns; /* The latest stdio_write: its end and its duration. */
  uint64_t buffer_time_ns;
  int64_t earlier_ns;       /* The time of its event before the one at hand. */
  int64_t file_call_ns;     /* When its latest call on a file returned. */
  struct mapping *unmapped; /* What its latest munmap took away, which may yet fail. */
  size_t unmapped_count, unmapped_capacity;
  int64_t unmapped_ns;

  struct thread *last_thread; /* Of the last packet that had an event. */
  bool is_at_packet_start;

  /* Kept by coverage.c. */
  int64_t scopes_from_ns, packet_end_ns, packet_number;
  bool has_packets;
};

struct event {
  const struct ctfread_item *item;
  const struct class_info *info;
  const struct ctfread_value *fields;
  struct stream *stream;
  struct image *image;
  int64_t time_ns;
  bool counts;         /* If not, it only keeps descriptors, blocks and scopes up to date. */
  uint64_t counted_ns; /* The part of a call that counts, even if the call itself does not. */
  const char *subject; /* Set by the handler: the file or the lock. */
};

/* NULL where the event has no such field. */
static inline const struct ctfread_value *value_of(const struct event *event, enum field field) {
  int member = event->info->members[field];
  return member < 0 ? NULL : &event->fields[member];
}

/* 0 where the event has no such integer. */
static inline uint64_t number(const struct event *event, enum field field) {
  const struct ctfread_value *value = value_of(event, field);
  return is_integer(value) ? value->u : 0;
}

static inline int64_t integer(const struct event *event, enum field field) {
  return (int64_t)number(event, field);
}

static inline bool succeeded(const struct event *event) {
  return !number(event, F_error) && integer(event, F_ret) >= 0;
}

/* NULL where the event has no such string, or an empty one. */
static inline const struct ctfread_value *text_of(const struct event *event, enum field field) {
  const struct ctfread_value *value = value_of(event, field);
  return is_string(value) && value->count ? value : NULL;
}

/* Never below 0 nor above some decades, so that sums of times cannot overflow. */
static inline uint64_t duration_of(const struct event *event) {
  uint64_t duration = number(event, F_duration);
  return duration >> 60 ? 0 : duration;
}

static inline int64_t start_of(const struct event *event) {
  return (int64_t)((uint64_t)event->time_ns - duration_of(event));
}

/* The nearest time in the window. */
static inline int64_t within_window(const struct analysis *analysis, int64_t time_ns) {
  const struct analysis_options *window = &analysis->options;
  return time_ns < window->begin_ns ? window->begin_ns
         : time_ns > window->end_ns ? window->end_ns
                                    : time_ns;
}

/* Enters amounts in a breakdown, if there are any: ENTER(..., [AMOUNT_COUNT] = 1). */
#define ENTER(analysis, id, subject, owner, from_ns, to_ns, ...)         \
  (__builtin_expect(!(analysis)->breakdowns, 1)                          \
       ? (void)0                                                         \
       : breakdown_add(&(analysis)->breakdowns[id], subject, owner,      \
                       &(struct entry){within_window(analysis, from_ns), \
                                       within_window(analysis, to_ns),   \
                                       {__VA_ARGS__},                    \
                                       false}))

/* The same for the thread and the time of an event. */
#define ENTER_EVENT(analysis, id, subject, event, ...)                            \
  ENTER(analysis, id, subject, thread_of(analysis, event),                        \
        within_window(analysis, (event)->time_ns) - (int64_t)(event)->counted_ns, \
        (event)->time_ns, __VA_ARGS__)

/* `kept` is NULL, or has a text for each observer. */
static inline void show_step(const struct analysis *analysis, struct step *step,
                             char *const *kept) {
  for (size_t i = 0; i < analysis->observer_count; i++) {
    step->kept = kept ? kept[i] : NULL;
    analysis->observers[i]->step(analysis->observers[i], step);
  }
}
