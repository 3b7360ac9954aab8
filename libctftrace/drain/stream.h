/* The pool of stream files. A stream takes packets from any process, in time order; so a trace
 * needs as many streams as threads write at once, and not as many as there have been. */
#pragma once

#include "libctftrace/drain/context.h"
#include "libctftrace/drain/piece.h"

/* Packets on their way into one stream. They count together, or not at all. */
struct append {
  struct drain *drain;
  struct text *out; /* The calling thread's scratch space. */
  uint32_t index;
  struct stream_state state;
  int fd;
  uint64_t size;     /* Of what has been added. */
  bool is_merged;    /* More events may follow at the time of any packet. */
  bool is_last_word; /* It may use the disk's reserve, and is to be cut off by the next drain. */
};

struct stream_wish {
  const struct piece *first;
  uint32_t last;  /* The stream that its ring used before. */
  bool may_own;   /* The ring is live, and would like to keep the stream. */
  bool is_merged; /* For a batch. */
};

/* -EBUSY: too many streams are in use at that time, so the piece has to be merged with others. */
int append_begin(struct append *append, struct stream_wish wish);
int append_piece(struct append *append, const struct piece *piece);
/* Commits, or after an error takes everything back. Returns the error. */
int append_end(struct append *append, int error);

static inline const struct stream_state *stream_state(const struct saved_stream *stream) {
  return &stream->copy[LOAD_ACQUIRE(stream->current) & 1];
}
void stream_file_name(const struct stream_state *state, char name[48]);

/* Frees the streams of a process that has ended. */
void streams_disown(struct drain *drain, uint32_t serial);
/* Cuts off what a killed drain left unfinished. */
int streams_mend(struct drain *drain);
/* Begins new state streams, and lets the size cap delete the old ones once it has deleted the
 * events that need them. */
void streams_renew_state(struct drain *drain);
