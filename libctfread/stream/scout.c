/* Reads the events that describe processes ahead of all others, so that each process has its
 * environment from the start, whatever part of the trace is then read and in whatever order. */
#include "libctfread/stream/cursor.h"
#include "libctfread/stream/discover.h"
#include "libctfread/stream/processes.h"

/* Damage in a stream is told when its turn comes, but the private file has no turn. */
static void scout_file(struct ctfread *reader, struct stream_file *file,
                       struct frame_store *event) {
  const struct stream stream = {.files = {(void *[]){file}, 1, 1}};
  struct cursor cursor;
  cursor_start(&cursor, reader, &stream, event);
  cursor.next_offset = file->scouted;
  cursor.is_scout = true;
  while (cursor_advance(&cursor)) {
    const struct ctfread_item *item = &cursor.item;
    if (item->kind == CTFREAD_DAMAGE && file->is_private)
      reader_notice(reader, CTFREAD_DAMAGE, file->trace, "%s", item->message);
    if (item->kind != CTFREAD_EVENT || !cursor_complete(&cursor))
      continue;
    if (file->is_private)
      restore_private(reader, file->trace, item);
    else
      describe_process(reader, file->trace, cursor.origin[ORIGIN_PROCESS], item);
  }
  file->scouted = cursor.next_offset;
  cursor_rest(&cursor);
}

void scout(struct ctfread *reader) {
  struct frame_store event = {0};
  for (size_t i = 0; i < reader->traces.count; i++) {
    struct ctfread_trace *trace = reader->traces.items[i];
    if (!trace->model || trace->whole)
      continue;
    for (size_t j = 0; j < trace->files.count; j++) {
      struct stream_file *file = trace->files.items[j];
      bool describes = file->has_first && !file->is_link && !file->is_copy &&
                       trace->model->is_tree && file->first.stream->id == STATE_STREAM;
      if ((describes || file->is_private) && file->scouted < file->size &&
          store_reserve(reader, &event, reader->event.capacity))
        scout_file(reader, file, &event);
    }
    if (trace->model->is_tree)
      add_snapshot_part(reader, trace);
  }
  store_free(&event);
}
