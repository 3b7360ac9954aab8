/* The processes of a trace that holds several. To the caller each is a trace of its own, with no
 * files: a part of the whole. */
#pragma once

#include "libctfread/stream/reader.h"

/* One process image of a recording. Its parts, in however many snapshots, share this. */
struct image {
  const struct env_entry *env;
  struct ctfread_trace *first_part;
  bool is_described;
  unsigned met_at; /* The reader's `looks` then. */
};

/* Makes the parts of a trace that `convert --merge` wrote. */
void split_merged(struct ctfread *reader, struct ctfread_trace *trace);

/* The part of a merged trace that `index`, which may be NULL, names; or else the whole. */
struct ctfread_trace *merged_part(struct ctfread_trace *trace, const struct ctfread_value *index);

/* The part that stands for a process of a recording. If no trace has described that process, it is
 * the whole; or with CTFREAD_ADDS_TRACES a new part that has only its `pid`, which may be NULL. */
struct ctfread_trace *recorded_part(struct ctfread *reader, struct ctfread_trace *trace,
                                    uint64_t number, const struct ctfread_value *pid);

/* A snapshot that shares its descriptions with the one before still gets a part for the process
 * that caused it, so that its cause is listed. */
void add_snapshot_part(struct ctfread *reader, struct ctfread_trace *trace);

/* Takes the fields of a PROCESS_EVENT or PROCESS_END_EVENT into a process's environment. */
void describe_process(struct ctfread *reader, struct ctfread_trace *trace, uint64_t number,
                      const struct ctfread_item *event);

/* Takes the fields of an event of the PRIVATE_STREAM back into the environment. */
void restore_private(struct ctfread *reader, struct ctfread_trace *trace,
                     const struct ctfread_item *event);

/* Makes the traces of one `process_id` give the same ctfread_trace_process(). */
void join_by_process_id(struct ctfread *reader, struct ctfread_trace *trace);

static inline uint64_t env_number(const struct ctfread_trace *trace, const char *name,
                                  uint64_t otherwise) {
  const struct ctfread_value *value = ctfread_trace_env(trace, name);
  return value && value->kind != CTFREAD_STRING ? value->u : otherwise;
}
