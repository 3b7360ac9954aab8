/* Pairs the begins and ends of scopes; see pairs.h. */
#include "tools/input/pairs.h"

#include "common/format/ids.h"

enum { LOOKS_MAX = 1024 }; /* Among the halves of one hash. */

static int integer_member(const struct ctfread_class *event_class, enum ctfread_scope scope,
                          const char *name) {
  int member = ctfread_class_member(event_class, scope, name);
  if (member < 0)
    return -1;
  enum ctfread_kind kind =
      ctfread_type_kind(ctfread_type_member(ctfread_class_type(event_class, scope), member, NULL));
  return kind == CTFREAD_UNSIGNED || kind == CTFREAD_SIGNED ? member : -1;
}

struct run_class run_class_of(const struct ctfread_class *event_class) {
  const char *name = ctfread_class_name(event_class);
  enum ctfread_class_kind kind = ctfread_class_kind(event_class);
  bool is_async = kind == CTFREAD_ASYNC_BEGIN || kind == CTFREAD_ASYNC_END;
  const char *id = is_async ? ASYNC_ID_FIELD : RUN_FIELD;
  struct run_class class = {
      .side = scope_side(name, kind),
      .is_async = is_async,
      .name_length = scope_name_length(name, kind),
      .duration = is_async ? -1 : integer_member(event_class, CTFREAD_PAYLOAD, "duration"),
      .id = kind ? integer_member(event_class, CTFREAD_EVENT_CONTEXT, id) : -1,
      .held = integer_member(event_class, CTFREAD_EVENT_CONTEXT, HELD_FIELD),
      .held_by = integer_member(event_class, CTFREAD_EVENT_CONTEXT, HELD_BY_FIELD),
  };
  for (size_t i = 0; i < class.name_length; i++)
    class.name_hash = hash_more(class.name_hash, (unsigned char)name[i]);
  return class;
}

/* A span of over some decades counts as none. */
static int64_t time_before(const struct ctfread_item *event, enum ctfread_scope scope, int member) {
  const struct ctfread_value *span = member < 0 ? NULL : &event->scope[scope]->members[member];
  bool is_known = span && span->kind != CTFREAD_NULL && !(span->u >> 60);
  return (int64_t)((uint64_t)event->time_ns - (is_known ? span->u : 0));
}

int64_t run_event_ns(const struct run_class *class, const struct ctfread_item *event) {
  return time_before(event, CTFREAD_EVENT_CONTEXT, class->held);
}

int64_t run_event_tid(const struct run_class *class, const struct ctfread_item *event) {
  return class->held_by < 0 ? ctfread_tid(event)
                            : event->scope[CTFREAD_EVENT_CONTEXT]->members[class->held_by].i;
}

static inline __attribute__((always_inline)) uint64_t hash_of(const struct run_class *class,
                                                              const struct ctfread_item *event) {
  if (class->is_async)
    return hash_more(class->name_hash, run_id(class, event));
  uint64_t process = ctfread_trace_process(event->trace) + 1;
  if (class->id >= 0)
    return hash_more(process, run_id(class, event));
  int64_t tid = run_event_tid(class, event);
  return hash_more(hash_more(class->name_hash, process),
                   tid < 0 ? ~event->stream_index : (size_t)tid);
}

void pairs_start(struct pairs *pairs) {
  *pairs = (struct pairs){0};
  TAILQ_INIT(&pairs->all);
}

void pairs_free(struct pairs *pairs) {
  map_free(&pairs->latest);
}

void pairs_add(struct pairs *pairs, struct half *half, const struct run_class *class,
               const struct ctfread_item *event) {
  *half = (struct half){.time_ns = event->time_ns};
  TAILQ_INSERT_TAIL(&pairs->all, half, by_age);
  pairs->count++;
  pairs->unindexed = pairs->unindexed ?: half;
  if (!class->side)
    return;
  half->time_ns = run_event_ns(class, event);
  half->hash = hash_of(class, event);
  half->process = ctfread_trace_process(event->trace);
  half->is_end = class->side == SIDE_END;
}

static void index_all(struct pairs *pairs) {
  for (struct half *half; (half = pairs->unindexed); pairs->unindexed = TAILQ_NEXT(half, by_age)) {
    if (!(half->is_indexed = half->hash))
      continue;
    struct map_entry *entry = map_put(&pairs->latest, half->hash);
    if ((half->earlier = entry->pointer))
      half->earlier->later = half;
    entry->pointer = half;
  }
}

void pairs_remove(struct pairs *pairs, struct half *half) {
  if (half == pairs->unindexed)
    pairs->unindexed = TAILQ_NEXT(half, by_age);
  TAILQ_REMOVE(&pairs->all, half, by_age);
  pairs->count--;
  if (!half->is_indexed)
    return;
  if (half->earlier)
    half->earlier->later = half->later;
  if (half->later)
    half->later->earlier = half->earlier;
  else if (half->earlier)
    map_find(&pairs->latest, half->hash)->pointer = half->earlier;
  else
    map_remove(&pairs->latest, map_find(&pairs->latest, half->hash));
}

static uint64_t distance(int64_t a, int64_t b) {
  return a > b ? (uint64_t)a - (uint64_t)b : (uint64_t)b - (uint64_t)a;
}

static struct half *nearest_begin(struct half *half, int64_t start_ns) {
  for (int i = 0; half && half->earlier && i < LOOKS_MAX; i++) {
    if (half->time_ns <= start_ns ||
        distance(half->earlier->time_ns, start_ns) > distance(half->time_ns, start_ns))
      break;
    half = half->earlier;
  }
  return half;
}

/* Processes that count their own ids may use one at once, so a process's own begin goes first. */
static struct half *async_begin(struct half *half, size_t process) {
  struct half *found = NULL;
  for (int i = 0; half && i < LOOKS_MAX; half = half->earlier, i++)
    if (!half->is_end && half->process == process)
      return half;
    else if (!half->is_end && !found)
      found = half;
  return found;
}

const struct half *pairs_rival(const struct half *begin) {
  const struct half *half = begin->is_end ? NULL : async_begin(begin->earlier, begin->process);
  return half && half->process == begin->process ? half : NULL;
}

static struct half *first_end_since(struct half *half, int64_t start_ns) {
  struct half *found = NULL;
  for (int i = 0; half && i < LOOKS_MAX; half = half->earlier, i++)
    if (half->is_end && half->time_ns >= start_ns)
      found = half;
  return found;
}

struct half *pairs_find(struct pairs *pairs, const struct run_class *class,
                        const struct ctfread_item *event) {
  if (class->side == SIDE_BEGIN && (!class->is_async || class->held < 0))
    return NULL;
  uint64_t hash = hash_of(class, event);
  /* Most ends belong to the newest begin, which then never enters the map. */
  struct half *newest = TAILQ_LAST(&pairs->all, halves);
  if (newest && newest->hash == hash && class->id >= 0 && !class->is_async)
    return newest;
  index_all(pairs);
  struct half *latest = map_pointer(&pairs->latest, hash);
  if (class->side == SIDE_BEGIN)
    return first_end_since(latest, run_event_ns(class, event));
  if (class->is_async)
    return async_begin(latest, ctfread_trace_process(event->trace));
  return class->id >= 0
             ? latest
             : nearest_begin(latest, time_before(event, CTFREAD_PAYLOAD, class->duration));
}
