/* The reader: opens traces, and merges their streams by time with a heap. */
#include <stdlib.h>

#include "common/format/rewritten.h"
#include "libctfread/codec/expand.h"
#include "libctfread/metadata/load.h"
#include "libctfread/stream/discover.h"
#include "libctfread/stream/processes.h"
#include "libctfread/stream/quick.h"

/* All windows together take about WINDOWS bytes. The largest still fits a processor's cache. */
enum { WINDOWS = 16 << 20, SMALLEST_WINDOW = 1 << 10, LARGEST_WINDOW = 64 << 10 };

static void size_windows(struct ctfread *reader) {
  size_t at_once = reader->flags & CTFREAD_BY_STREAM ? 1 : reader->streams.count + 1;
  size_t share = WINDOWS / at_once;
  reader->window_size = share > LARGEST_WINDOW    ? LARGEST_WINDOW
                        : share < SMALLEST_WINDOW ? SMALLEST_WINDOW
                                                  : share;
}

static void look_around(struct ctfread *reader) {
  reader->looks++;
  discover(reader);
  size_windows(reader);
  scout(reader);
  if (reader->heap_capacity > reader->streams.count)
    return;
  struct heap_entry *heap = reallocarray(reader->heap, reader->streams.count + 1, sizeof *heap);
  reader->out_of_memory |= !heap;
  if (heap) {
    reader->heap = heap;
    reader->heap_capacity = reader->streams.count + 1;
  }
}

/* It leaves out the traces that `before`, which may be NULL, has found to be of earlier runs. */
static struct ctfread *open_after(const struct ctfread *before, const char *path,
                                  const struct ctfread_options *options) {
  struct ctfread_options known = {0};
  if (options)
    memcpy(&known, options, options->size < sizeof known ? options->size : sizeof known);
  struct ctfread *reader = calloc(1, sizeof *reader);
  if (!reader)
    return NULL;
  reader->flags = known.flags;
  reader->begin_ns = INT64_MIN;
  reader->end_ns = INT64_MAX;
  reader->notices_end = &reader->notices;
  reader->path = folder_meant(reader, path);
  if (known.key && (reader->key = reader_take(reader, known.key_size))) {
    memcpy(reader->key, known.key, known.key_size);
    reader->key_size = known.key_size;
  }
  for (size_t i = 0; before && i < before->traces.count; i++) {
    const struct ctfread_trace *trace = before->traces.items[i];
    if (trace->is_earlier)
      leave_out(reader, trace->path);
  }
  look_around(reader);
  if (before)
    reader->earlier_runs = before->earlier_runs;
  else if (reader->flags & CTFREAD_NEWEST_RUN)
    find_earlier_runs(reader);
  if (!reader->out_of_memory)
    return reader;
  ctfread_close(reader);
  return NULL;
}

struct ctfread *ctfread_open(const char *path, const struct ctfread_options *options) {
  struct ctfread *whole = open_after(NULL, path, options);
  if (!whole || !whole->earlier_runs)
    return whole;
  struct ctfread *newest = open_after(whole, path, options);
  ctfread_close(whole);
  return newest;
}

size_t ctfread_earlier_runs(const struct ctfread *reader) {
  return reader->earlier_runs;
}

static void drop_cursors(struct ctfread *reader) {
  for (size_t i = 0; i < reader->streams.count; i++) {
    struct stream *stream = reader->streams.items[i];
    if (stream->cursor)
      cursor_rest(stream->cursor);
    free(stream->cursor);
    stream->cursor = NULL;
  }
  ledgers_clear(reader);
  reader->heap_count = reader->next_stream = 0;
  reader->top_given = false;
}

void ctfread_close(struct ctfread *reader) {
  if (!reader)
    return;
  drop_cursors(reader);
  for (size_t i = 0; i < reader->models.count; i++)
    model_free(reader->models.items[i]);
  for (size_t i = 0; i < reader->corrections.count; i++)
    free(((struct correction *)reader->corrections.items[i])->anchors);
  if (reader->key)
    explicit_bzero(reader->key, reader->key_size);
  expand_free(reader->expand_cache);
  store_free(&reader->event);
  names_free(&reader->names);
  pool_free(&reader->pool);
  free(reader->heap);
  free(reader);
}

/* A nanosecond can have several cycles. A ring's events keep their order, in whichever streams they
 * stand. */
static __attribute__((noinline)) bool wins_tie(const struct cursor *a, const struct cursor *b) {
  if (a->item.cycles != b->item.cycles)
    return a->item.cycles < b->item.cycles;
  if (a->rank != b->rank)
    return a->rank < b->rank;
  uint64_t first = a->origin[ORIGIN_BEFORE] + a->events_read,
           second = b->origin[ORIGIN_BEFORE] + b->events_read;
  return first != second ? first < second : a->item.stream_index < b->item.stream_index;
}

static inline bool precedes(struct heap_entry a, struct heap_entry b) {
  if (__builtin_expect(a.time_ns == b.time_ns, 0))
    return wins_tie(a.cursor, b.cursor);
  return a.time_ns < b.time_ns;
}

static inline void replace_top(struct ctfread *reader, struct heap_entry entry) {
  struct heap_entry *heap = reader->heap;
  size_t at = 0;
  for (size_t child = 1; child < reader->heap_count; child = 2 * at + 1) {
    child += child + 1 < reader->heap_count && precedes(heap[child + 1], heap[child]);
    if (precedes(entry, heap[child]))
      break;
    heap[at] = heap[child];
    at = child;
  }
  heap[at] = entry;
}

static void push(struct ctfread *reader, struct cursor *cursor) {
  struct heap_entry entry = {cursor->item.time_ns, cursor};
  size_t at = reader->heap_count++;
  cursor->is_in_heap = true;
  for (; at && precedes(entry, reader->heap[(at - 1) / 2]); at = (at - 1) / 2)
    reader->heap[at] = reader->heap[(at - 1) / 2];
  reader->heap[at] = entry;
}

static struct cursor *new_cursor(struct ctfread *reader, const struct stream *stream) {
  struct cursor *cursor = malloc(sizeof *cursor);
  reader->out_of_memory |= !cursor;
  if (!cursor)
    return NULL;
  const struct stream_file *file = stream->files.items[0];
  cursor_start(cursor, reader, stream, &reader->event);
  cursor->begin_ns = reader->begin_ns;
  cursor->end_ns = reader->end_ns;
  cursor->keeps_state = (reader->flags & CTFREAD_WITH_STATE) && file->has_first &&
                        file->trace->model->ours && file->first.stream->id == STATE_STREAM;
  cursor->keeps_ledger = !(reader->flags & CTFREAD_SEPARATE);
  cursor->seeking = reader->begin_ns != INT64_MIN && !cursor->keeps_state;
  return cursor;
}

/* Lets streams into the heap: all at once, or one when the last is done. */
static void admit_streams(struct ctfread *reader) {
  while (reader->next_stream < reader->streams.count && !reader->out_of_memory &&
         !(reader->heap_count && (reader->flags & CTFREAD_BY_STREAM))) {
    struct stream *stream = reader->streams.items[reader->next_stream++];
    if (!stream->cursor && !(stream->cursor = new_cursor(reader, stream)))
      return;
    if (stream->cursor->is_in_heap)
      continue;
    if (cursor_advance(stream->cursor))
      push(reader, stream->cursor);
    else
      cursor_rest(stream->cursor);
  }
}

static __attribute__((noinline)) void retire_top(struct ctfread *reader) {
  cursor_rest(reader->heap[0].cursor);
  reader->heap[0].cursor->is_in_heap = false;
  if (--reader->heap_count)
    replace_top(reader, reader->heap[reader->heap_count]);
}

static __attribute__((noinline)) const struct ctfread_item *at_the_end(struct ctfread *reader) {
  static const struct ctfread_item failure = {.kind = CTFREAD_DAMAGE, .message = "out of memory"};
  if (!reader->out_of_memory || reader->told_of_memory)
    return NULL;
  reader->told_of_memory = true;
  return &failure;
}

static __attribute__((noinline)) const struct ctfread_item *next_item(struct ctfread *reader,
                                                                      uint64_t last_cycles) {
  for (;;) {
    if (reader->top_given) {
      struct cursor *top = reader->heap[0].cursor;
      if (cursor_advance(top))
        replace_top(reader, (struct heap_entry){top->item.time_ns, top});
      else
        retire_top(reader);
    }
    if (!reader->heap_count || !reader->top_given)
      admit_streams(reader);
    reader->top_given = reader->heap_count;
    if (!reader->top_given)
      return at_the_end(reader);
    struct cursor *first = reader->heap[0].cursor;
    if (first->item.kind == CTFREAD_EVENT && first->item.cycles > last_cycles) {
      reader->top_given = false;
      return NULL;
    }
    if (cursor_complete(first))
      return &first->item;
  }
}

/* The top cursor has moved to an event, which may no longer be the earliest. */
static __attribute__((noinline)) const struct ctfread_item *next_in_order(struct ctfread *reader) {
  replace_top(reader, reader->heap[0]);
  struct cursor *top = reader->heap[0].cursor;
  return (top->item.kind == CTFREAD_EVENT && cursor_complete_quickly(top)) || cursor_complete(top)
             ? &top->item
             : next_item(reader, UINT64_MAX);
}

static inline bool top_is_alone_first(const struct ctfread *reader) {
  const struct heap_entry *heap = reader->heap;
  return reader->heap_count < 2 || (heap[0].time_ns < heap[1].time_ns &&
                                    (reader->heap_count < 3 || heap[0].time_ns < heap[2].time_ns));
}

const struct ctfread_item *ctfread_next(struct ctfread *reader) {
  if (RARELY(reader->notices) && !reader->is_surveying)
    return take_notice(reader);
  if (RARELY(!reader->top_given || !cursor_advance_quickly(reader->heap[0].cursor)))
    return next_item(reader, UINT64_MAX);
  struct cursor *top = reader->heap[0].cursor;
  reader->heap[0].time_ns = top->item.time_ns;
  return top_is_alone_first(reader) && cursor_complete_quickly(top) ? &top->item
                                                                    : next_in_order(reader);
}

const struct ctfread_item *ctfread_next_until(struct ctfread *reader, uint64_t cycles) {
  return reader->notices && !reader->is_surveying ? take_notice(reader) : next_item(reader, cycles);
}

void ctfread_seek(struct ctfread *reader, int64_t begin_ns, int64_t end_ns) {
  drop_cursors(reader);
  reader->begin_ns = begin_ns;
  reader->end_ns = end_ns;
  reader->is_surveying = false;
}

void ctfread_survey(struct ctfread *reader) {
  ctfread_seek(reader, INT64_MIN, INT64_MAX);
  reader->is_surveying = true;
}

bool ctfread_refresh(struct ctfread *reader) {
  if (reader->top_given)
    return true;
  look_around(reader);
  reader->next_stream = 0;
  for (size_t i = 0; i < reader->corrections.count; i++)
    correction_load(reader->corrections.items[i]);
  bool may_come = !reader->traces.count || reader->heap_count;
  for (size_t i = 0; i < reader->traces.count; i++) {
    const struct ctfread_trace *trace = reader->traces.items[i];
    may_come |= trace->live || !(ctfread_trace_flags(trace) & CTFREAD_OWN_TRACE);
  }
  return may_come && !reader->out_of_memory;
}

void ctfread_progress(const struct ctfread *reader, uint64_t *done, uint64_t *total) {
  *total = reader->total_bytes;
  *done = 0;
  for (size_t i = 0; i < reader->streams.count; i++) {
    const struct stream *stream = reader->streams.items[i];
    const struct cursor *cursor = stream->cursor;
    for (size_t file = 0; cursor && file < cursor->file_index; file++)
      *done += ((const struct stream_file *)stream->files.items[file])->size;
    if (cursor)
      *done += cursor->events_end && !cursor->plain
                   ? cursor->head.packet.offset + cursor->decoder.at / 8
                   : cursor->next_offset;
  }
}

uint64_t ctfread_waited_ns(const struct ctfread *reader) {
  uint64_t sum = reader->waited_ns;
  for (size_t i = 0; i < reader->traces.count; i++) {
    const struct ctfread_trace *trace = reader->traces.items[i];
    sum += trace->is_merged ? env_number(trace, ENV_WAITED, 0) : 0;
  }
  return sum;
}
