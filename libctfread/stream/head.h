/* The head of a packet: its header and its context. */
#pragma once

#include "libctfread/stream/window.h"

enum head_status {
  HEAD_GOOD,    /* The packet itself may still run past the end of the file. */
  HEAD_CUT_OFF, /* The file ends within the head. */
  HEAD_FOREIGN, /* The magic number is wrong. */
  HEAD_OTHER_UUID,
  HEAD_BAD,
  HEAD_UNREADABLE, /* See errno. */
};

struct head {
  struct packet packet;
  const char *fault; /* Unless it is good. */
  uint8_t *bytes;    /* Its own copy, since its values outlast the window's content. */
  size_t capacity;
  struct roles_seen seen;
  struct frame_store header, context;
};

/* `clock` is the stream's clock so far, and `ahead` as for window_load(). */
enum head_status head_read(struct head *head, struct window *window, uint64_t offset,
                           uint64_t clock, size_t ahead);
void head_free(struct head *head);

/* One of the ORIGIN_FIELDS; 0 where the stream has none. */
static inline uint64_t packet_origin(const struct packet *packet, int field) {
  struct member_place place = packet->stream->origin[field];
  const struct ctfread_value *scope =
      place.scope == CTFREAD_PACKET_HEADER ? packet->header : packet->context;
  return packet->stream->has_origin ? scope->members[place.member].u : 0;
}

/* Whether packets can be recognized in the middle of a file. */
bool has_magic(const struct model *model);

/* Reads the first good head that starts in [from, to), by its magic number. */
bool head_find(struct head *head, struct window *window, uint64_t from, uint64_t to);
/* Where the first good head after `offset` starts, or else the file's size. */
uint64_t head_next(struct window *window, uint64_t offset);
