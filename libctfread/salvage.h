/* Works out what must change in a trace's files for any reader to take them. It changes nothing. */
#pragma once

#include "ctfread.h"

/* Bytes of a file that are to stay. The first `head_size` of them are to become `head`. */
struct piece {
  uint64_t offset, size;
  uint8_t *head;
  size_t head_size;
};

/* A file is to become its pieces, one after another. */
struct salvage {
  const char *path;
  uint64_t size;
  struct piece *pieces;
  size_t count;
  char *fault; /* Damage that no cutting mends, or NULL. The pieces are then not to be used. */
};

/* Calls `take` for each file of the reader's traces that is not sound. Of a stream it reads the
 * packets' heads, and the events only of packets that end the file or come before a gap. */
void salvage_traces(struct ctfread *reader, void (*take)(const struct salvage *, void *argument),
                    void *argument);
