/* What copying and merging share. */
#include "tools/rewrite/job.h"

#include <stdlib.h>

#include "common/format/files.h"
#include "tools/rewrite/staging.h"
#include "tools/util/files.h"
#include "tools/util/message.h"

const struct ctfread_item *job_next(struct job *job) {
  const struct ctfread_item *item = job->next(job->argument);
  staging_check_signals();
  return item;
}

void job_add_event(struct job *job, struct out_stream *stream, const struct ctfread_item *event,
                   uint64_t time) {
  if (event->class_index >= job->class_count)
    job->classes = grow_to_hold(job->classes, &job->class_count, event->class_index,
                                sizeof(struct out_class *));
  struct out_class **known = &job->classes[event->class_index];
  if (!*known)
    *known = schema_class(stream->schema, stream->stream_class, event);
  stream_add_event(stream, *known, event, time);
}

void write_metadata(const struct schema *schema, const char *folder) {
  char *path = path_join(folder, METADATA_FILE);
  struct output text, file;
  out_open_memory(&text);
  if (schema->target->version == CTF_2)
    schema_as_json(schema, &text);
  else
    schema_as_tsdl(schema, &text);
  if (text.at - text.buffer > MODEL_MAX_TEXT)
    die(EXIT_FAILED, "the metadata would pass the limit of %d MiB; convert fewer traces at once",
        MODEL_MAX_TEXT >> 20);
  out_open(&file, path);
  out_bytes(&file, text.buffer, text.at - text.buffer);
  out_close(&file);
  out_close(&text);
  free(path);
}
