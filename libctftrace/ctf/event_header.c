/* Reads event headers; metadata.c declares the same forms. */
#include "libctftrace/ctf/event_header.h"

#include <string.h>

#include "libctftrace/ctf/metadata.h"

static struct event_header with_short_time(uint32_t id, uint32_t low, unsigned bits,
                                           uint64_t before, size_t size) {
  return (struct event_header){id, before + ((low - before) & ((1ULL << bits) - 1)), size};
}

struct event_header event_header_read(const unsigned char *at, size_t size, uint32_t stream_class,
                                      uint64_t before) {
  unsigned char bytes[14] = {0};
  memcpy(bytes, at, size < sizeof bytes ? size : sizeof bytes);
  struct event_header header = {0};
  uint32_t word;
  size_t escape = 0; /* The size of an id that announces the extended form. */
  if (stream_class == STATE_STREAM) {
    header = (struct event_header){.id = bytes[0], .size = 9};
    memcpy(&header.time, bytes + 1, sizeof header.time);
  } else if (stream_class & stream_class_id(0, true)) {
    uint16_t id;
    memcpy(&id, bytes, sizeof id);
    memcpy(&word, bytes + 2, sizeof word);
    header = with_short_time(id, word, 32, before, 6);
    escape = id == UINT16_MAX ? 2 : 0;
  } else {
    memcpy(&word, bytes, sizeof word);
    header = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
                 ? with_short_time(word & 31, word >> 5, 27, before, 4)
                 : with_short_time(word >> 27, word, 27, before, 4);
    escape = header.id == 31;
  }
  if (escape) {
    memcpy(&header.id, bytes + escape, sizeof header.id);
    memcpy(&header.time, bytes + escape + sizeof header.id, sizeof header.time);
    header.size = escape + sizeof header.id + sizeof header.time;
  }
  return header.size <= size ? header : (struct event_header){0};
}
