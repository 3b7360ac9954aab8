/* A sender keeps the packets that it cannot deliver in a trace of its own, under new numbers. Where
 * both traces are read together, those packets fill holes in the delivered one. */
#include <stdlib.h>

#include "common/format/environment.h"
#include "common/format/rewritten.h"
#include "libctfread/stream/cursor.h"
#include "libctfread/stream/processes.h"

struct bounds {
  uint64_t begin, end;
};

/* Those in other traces that belong in one stream, in order. */
struct kept_packets {
  struct bounds *items;
  size_t count, capacity;
};

/* The kept trace has one hole too, in LOSS_FILE: it stands for all that were delivered. */
static bool is_tally(const struct stream_file *file) {
  return file->first.value[ROLE_STREAM_INSTANCE] == LOSS_STREAM_INSTANCE;
}

static bool fills_holes_of(const struct stream_file *file, const struct stream_file *holed) {
  const struct model *model = file->trace->model;
  if (!file->has_first || file->is_copy ||
      !memcmp(model->uuid, holed->trace->model->uuid, sizeof model->uuid))
    return false;
  if (is_tally(holed))
    return file->first.stream->id != STATE_STREAM;
  uint64_t differing =
      file->first.value[ROLE_STREAM_INSTANCE] ^ holed->first.value[ROLE_STREAM_INSTANCE];
  return file->first.stream->id == holed->first.stream->id &&
         !(differing & low_bits(KEPT_SPLIT_SHIFT));
}

static void add_packets(struct ctfread *reader, struct kept_packets *kept,
                        const struct stream_file *file) {
  struct window window = {.reader = reader};
  struct head head = {0};
  window_switch(&window, file);
  for (uint64_t at = 0; at < file->size && head_read(&head, &window, at, 0, 0) == HEAD_GOOD;
       at += head.packet.size) {
    if (!packet_origin(&head.packet, ORIGIN_COUNT))
      continue;
    if (kept->count == kept->capacity) {
      struct bounds *more = reader_take(reader, (2 * kept->count + 16) * sizeof *more);
      if (!more)
        break;
      if (kept->count)
        memcpy(more, kept->items, kept->count * sizeof *more);
      *kept = (struct kept_packets){more, kept->count, 2 * kept->count + 16};
    }
    kept->items[kept->count++] = (struct bounds){head.packet.begin_cycles, head.packet.end_cycles};
  }
  head_free(&head);
  window_free(&window);
}

static int by_time(const void *left, const void *right) {
  const struct bounds *a = left, *b = right;
  return (a->begin > b->begin) - (a->begin < b->begin) ?: (a->end > b->end) - (a->end < b->end);
}

static void sort_distinct(struct kept_packets *kept) {
  if (!kept->count)
    return;
  qsort(kept->items, kept->count, sizeof *kept->items, by_time);
  size_t distinct = 1;
  for (size_t i = 1; i < kept->count; i++)
    if (by_time(&kept->items[distinct - 1], &kept->items[i]))
      kept->items[distinct++] = kept->items[i];
  kept->count = distinct;
}

static struct kept_packets *find_kept(struct ctfread *reader, const struct stream_file *holed) {
  struct kept_packets *kept = reader_take(reader, sizeof *kept);
  for (size_t i = 0; kept && i < reader->traces.count; i++) {
    const struct ctfread_trace *trace = reader->traces.items[i];
    if (trace == holed->trace || trace->recording != holed->trace->recording ||
        env_number(trace, ENV_SNAPSHOT, 0) != env_number(holed->trace, ENV_SNAPSHOT, 0))
      continue;
    for (size_t j = 0; j < trace->files.count; j++)
      if (fills_holes_of(trace->files.items[j], holed))
        add_packets(reader, kept, trace->files.items[j]);
  }
  if (kept)
    sort_distinct(kept);
  return kept;
}

/* How many begin before `cycles`, or else end by then. */
static size_t count_until(const struct kept_packets *kept, uint64_t cycles, bool by_end) {
  size_t low = 0;
  for (size_t high = kept->count; low < high;) {
    size_t middle = low + (high - low) / 2;
    if (by_end ? kept->items[middle].end <= cycles : kept->items[middle].begin < cycles)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

uint64_t not_kept(struct cursor *cursor, uint64_t absent, uint64_t after_cycles) {
  const struct stream_file *file = cursor_file(cursor);
  if (!absent || !cursor->keeps_ledger || !file->trace->recording || !file->has_first)
    return absent;
  if (!cursor->kept && !(cursor->kept = find_kept(cursor->reader, file)))
    return absent;
  size_t before = count_until(cursor->kept, after_cycles, true);
  size_t until = count_until(cursor->kept, cursor->head.packet.begin_cycles, false);
  size_t between = until > before ? until - before : 0;
  between += between && !after_cycles; /* A stream starts with an empty packet. */
  if (is_tally(file))
    between = cursor->kept->count;
  return absent > between ? absent - between : 0;
}
