/* One conversion, as copy.c and merge.c see it. */
#pragma once

#include "tools/rewrite/stream.h"

struct job {
  /* As in struct convert_input. */
  struct ctfread *reader;
  const struct ctfread_item *(*next)(void *argument);
  void *argument;
  bool starts_late;

  struct target target;
  const char *input;  /* The real path of the folder that is read. */
  const char *output; /* The folder to fill. */

  /* By ctfread_item.class_index. */
  struct out_class **classes;
  size_t class_count;
};

/* The next item that bears on the output, or NULL. It exits where the job is not to go on. */
const struct ctfread_item *job_next(struct job *job);

/* Adds an event to the stream's open packet. */
void job_add_event(struct job *job, struct out_stream *stream, const struct ctfread_item *event,
                   uint64_t time);

void write_metadata(const struct schema *schema, const char *folder);

static inline bool item_is_event(const struct ctfread_item *item) {
  return item->kind == CTFREAD_EVENT || item->kind == CTFREAD_STATE;
}

/* copy.c: each trace, file and packet of the input becomes one of the output. */
void copy_traces(struct job *job);

/* merge.c: all of them become one trace. */
void merge_traces(struct job *job);
