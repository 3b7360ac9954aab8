/* Reads the event headers that ring/writer.c and the inline code write. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct event_header {
  uint32_t id;
  uint64_t time;
  size_t size; /* 0 where it does not lie within the bytes. */
};

/* `before` is the time of the event before it, or of its packet's start. */
struct event_header event_header_read(const unsigned char *at, size_t size, uint32_t stream_class,
                                      uint64_t before);
