/* The part of a stream file that is in memory. Files are read and not mapped: memory then stays
 * bounded, and a file that shrinks cannot kill the reader. */
#pragma once

#include "libctfread/stream/reader.h"

struct window {
  struct ctfread *reader;
  const struct stream_file *file;
  bool is_open;
  int fd;
  uint8_t *data;
  size_t capacity, length;
  uint64_t offset; /* Of `data` in the file. */
};

/* Turns to another file, or to none. */
void window_switch(struct window *window, const struct stream_file *file);
void window_free(struct window *window);

/* Makes `size` bytes at `offset` present, which the file's size must cover. If it has to read, it
 * reads up to `ahead` bytes. Returns them, or NULL with errno set. */
const uint8_t *window_load(struct window *window, uint64_t offset, size_t size, size_t ahead);
