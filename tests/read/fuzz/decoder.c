/* Fuzzes all of reading. An input is metadata, four @ signs, and a stream. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libctfread/salvage.h"
#include "tests/read/fuzz/fuzz.h"

static char folder[] = "trace-XXXXXX", metadata_path[64], stream_path[64];
static volatile uint64_t sink;

static void remove_trace(void) {
  unlink(metadata_path);
  unlink(stream_path);
  rmdir(folder);
}

static void make_folder(void) {
  if (!mkdtemp(folder))
    abort();
  snprintf(metadata_path, sizeof metadata_path, "%s/metadata", folder);
  snprintf(stream_path, sizeof stream_path, "%s/stream", folder);
  atexit(remove_trace);
}

static void save(const char *path, const uint8_t *data, size_t size) {
  unlink(path); /* Some file systems flush a file that is truncated and written again. */
  FILE *file = fopen(path, "w");
  if (!file || fwrite(data, 1, size, file) != size || fclose(file))
    abort();
}

/* Reads all that a value points to. An empty element may repeat without end, hence the budget. */
static void touch(const struct ctfread_value *value, unsigned *budget) {
  sink += ctfread_label(value, 1) != NULL;
  if (value->kind == CTFREAD_VARIANT)
    touch(value->members, budget);
  for (uint32_t i = 0; i<value->count && * budget; i++, *budget -= *budget> 0) {
    if (value->kind == CTFREAD_STRUCT) {
      touch(&value->members[i], budget);
    } else if (value->kind == CTFREAD_ARRAY) {
      struct ctfread_value element = ctfread_element(value, i);
      touch(&element, budget);
    } else if (value->kind >= CTFREAD_STRING && value->kind <= CTFREAD_WIDE) {
      sink += value->bytes[i];
    }
  }
}

static uint64_t count_events(struct ctfread *reader, bool passes) {
  uint64_t count = 0;
  unsigned budget = 20000;
  for (const struct ctfread_item *item; (item = ctfread_next(reader));) {
    if (item->kind != CTFREAD_EVENT)
      continue;
    for (int scope = 0; scope < CTFREAD_SCOPES; scope++)
      if (item->scope[scope])
        touch(item->scope[scope], &budget);
    sink += ctfread_pid(item) ^ ctfread_tid(item) ^ (ctfread_field(item, "v.n") != NULL);
    count += 1 + (passes ? ctfread_skip_valid(item) : 0);
  }
  return count;
}

static void check_pieces(const struct salvage *salvage, void *argument) {
  (void)argument;
  uint64_t end = 0;
  for (const struct piece *piece = salvage->pieces;
       piece && piece < salvage->pieces + salvage->count; piece++) {
    if (piece->offset < end || piece->head_size > piece->size)
      abort();
    end = piece->offset + piece->size;
  }
  if (end > salvage->size)
    abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const uint8_t *mark = memmem(data, size, "@@@@", 4);
  if (!mark)
    return 0;
  if (!*metadata_path)
    make_folder();
  save(metadata_path, data, mark - data);
  save(stream_path, mark + 4, data + size - mark - 4);
  struct ctfread_options options = {.size = sizeof options,
                                    .flags = CTFREAD_STRICT | CTFREAD_WITH_PACKETS};
  struct ctfread *reader = ctfread_open(folder, &options);
  uint64_t count = count_events(reader, false);
  ctfread_seek(reader, INT64_MIN, INT64_MAX);
  if (count_events(reader, true) != count) /* The quick way of `check` must agree. */
    abort();
  int64_t first, last;
  if (ctfread_span(reader, &first, &last)) {
    ctfread_seek(reader, first / 2 + last / 2, last);
    count_events(reader, false);
  }
  salvage_traces(reader, check_pieces, NULL);
  ctfread_close(reader);
  return 0;
}
