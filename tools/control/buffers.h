/* Goes over the buffers in shared memory that this user may open. */
#pragma once

#include "libctftrace/session/recording.h"

struct found_buffer {
  struct buffer buffer;
  const struct recording *recording; /* NULL for one that is in none. */
  const char *name;                  /* Below SHARED_MEMORY_DIR, or that of a segment. */
  bool lives;
};

/* Returns true to keep the buffer open, which is then the visitor's to close. */
typedef bool buffer_visitor(struct found_buffer *found, void *context);

/* Those that record into a directory; with `directory_id` 0, all. `output` may be NULL. */
void buffers_visit(uint64_t directory_id, const char *output, buffer_visitor *visit, void *context);
/* Only those that are in no recording. */
void segments_visit(uint64_t directory_id, buffer_visitor *visit, void *context);
/* The buffers of one recording. Returns why it cannot be opened, or 0. */
int recording_visit(const char *path, buffer_visitor *visit, void *context);
