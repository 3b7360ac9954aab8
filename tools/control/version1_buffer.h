/* Reads a buffer of version 1, and translates it into a current one. */
#pragma once

#include "libctftrace/ring/buffer.h"
#include "tools/control/version1_layout.h"

struct v1_buffer {
  int fd;               /* Of a file, or -1. */
  int segment;          /* Otherwise its id, */
  unsigned char *whole; /* and its attachment. */
  uint64_t size;
  struct v1_header header;
};

/* Reads and checks the header, with the errors of buffer_open_file(). */
int v1_read_header(struct v1_buffer *old);
struct v1_ring v1_ring_at(const struct v1_buffer *old, uint32_t index);

/* Makes a buffer in private memory. `written` is NULL, or has a cursor for each ring and then one
 * for the notes: what lies before those is left out. Returns whether anything is left.
 * Without `with_events`, the buffer is only good for buffer_totals(). */
bool v1_translate(const struct v1_buffer *old, const struct v1_cursor *written, bool with_events,
                  struct buffer *buffer);
