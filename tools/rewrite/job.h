/* One conversion, as copy.c and merge.c see it. */
#pragma once

#include "tools/rewrite/stream.h"

struct job {
  /* As in struct convert_input. */
  struct ctfread *reader;
  const struct ctfread_item *(*next)(void *argument);
  void *argument;
  bool starts_late;
  const char *processes;

  struct target target;
  const char *input;  /* The real path of the folder that is read. */
  const char *output; /* The folder to fill. */
};

/* The next item that bears on the output, or NULL. It exits where the job is not to go on. */
const struct ctfread_item *job_next(struct job *job);

/* Whether the trace is one process's, and -p does not leave that out. */
bool job_wants(const struct job *job, const struct ctfread_trace *trace);

/* Writes the metadata and what else ends a trace, and clears the environment. An unfinished one
 * gets a mark, so that it does not come to pass for whole. */
void finish_trace(struct schema *schema, const char *folder, bool is_unfinished);

static inline bool item_is_event(const struct ctfread_item *item) {
  return item->kind == CTFREAD_EVENT || item->kind == CTFREAD_STATE;
}

/* Whether it is of a packet that says what the reader puts into a process's environment. */
static inline bool item_describes_process(const struct ctfread_item *item) {
  return item_origin(item)[ORIGIN_RING] == RING_OF_LIFE &&
         (item->kind == CTFREAD_PACKET || item->kind == CTFREAD_STATE);
}

/* copy.c: each trace, file and packet of the input becomes one of the output. */
void copy_traces(struct job *job);

/* merge.c: all of them become one trace. */
void merge_traces(struct job *job);
