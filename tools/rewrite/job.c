/* What copying and merging share. */
#include "tools/rewrite/job.h"

#include "tools/rewrite/staging.h"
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
