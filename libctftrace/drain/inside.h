/* What the files of the drain share. */
#pragma once

#include "libctftrace/drain/types.h"

static inline bool drain_sends(const struct drain *drain) {
  return drain->sink && drain->sink->send;
}

/* folder.c */
int output_open(struct drain *drain);
/* "PROG-PID" */
void folder_stem(const struct drain *drain, struct text *name);
/* Makes the process's folder, or opens the one that an earlier drain made. */
int folder_open(struct drain *drain);
void folder_close(struct folder *folder);
void folder_remove(int parent, const char *name);

/* describe.c: brings the folder's metadata up to date; with `exact`, its clock too. */
int describe(struct drain *drain, struct folder *folder, bool exact);
/* Keeps the estimate of the clock in the buffer, and the corrections for long traces on disk. */
void clock_upkeep(struct drain *drain);

/* stream.c */
enum { STATE_INDEX = RING_LIMIT };

struct stream {
  struct folder *folder;
  uint32_t index; /* The ring's, or STATE_INDEX. */
  unsigned channel;
  struct stream_cursor cursor;
  struct saved_cursor *saved; /* NULL in a snapshot. */
  int fd;
};

/* The stream of a ring, or the state stream, in the process's own folder. */
struct stream stream_load(struct drain *drain, uint32_t index);
void stream_save(struct stream *stream);
void stream_leave(struct drain *drain, struct stream *stream);
/* Appends one packet; `packet` gives its times, owner, size and the count of discarded events. */
int stream_append(struct drain *drain, struct stream *stream, const struct ring_packet *packet,
                  const void *events);
/* An empty packet that brings the count of discarded events up to `discarded`. */
int stream_append_count(struct drain *drain, struct stream *stream, uint64_t discarded);
/* Cuts off what a killed drain left past the cursor. */
int stream_mend(struct drain *drain, struct stream *stream);

/* state.c: appends the notes that the stream lacks, and the losses of threads without a ring. */
int state_write(struct drain *drain, struct stream *stream);

/* prune.c: counts bytes against the size cap, and deletes the oldest files when that is due. */
void prune_count(struct drain *drain, uint64_t bytes);
void prune_if_due(struct drain *drain);
/* A stream file grows to this size under a cap. */
static inline uint64_t rotation_size(const struct drain *drain) {
  return drain->max_size / 16;
}
