/* The metadata of a trace, in CTF 1.8. */
#pragma once

#include <stdint.h>

#include "common/base/text.h"
#include "common/format/ids.h"

static inline uint32_t stream_class_id(unsigned channel, bool large) {
  return channel * 2 + large;
}

/* Fresh random bytes, as a UUID. */
void uuid_make(uint8_t uuid[16]);
void uuid_to_text(const uint8_t uuid[16], char text[37]);

struct metadata_clock {
  const uint8_t *uuid; /* 16 bytes, equal for equal clocks. */
  uint64_t frequency;
  uint64_t ticks, wall_ns; /* One moment. */
  bool counts_cycles;
};

struct metadata_form {
  bool is_tree;      /* Events describe its processes, and stock readers show each packet's pid. */
  bool shares_files; /* With an earlier snapshot, whose UUID its packets therefore have. */
};

/* Sixteen bytes in hexadecimal. */
void add_id(struct text *out, const uint8_t id[16]);

/* In this order: the start, entries of the environment, the clock, the packet context, then
 * streams and events. */
void metadata_start(struct text *out, const uint8_t uuid[16], struct metadata_form form);
void metadata_id_entry(struct text *out, const char *name, const uint8_t id[16]);
void metadata_text_entry(struct text *out, const char *name, const char *value);
void metadata_number_entry(struct text *out, const char *name, uint64_t value);
void metadata_clock(struct text *out, const struct metadata_clock *clock);

/* A field that ends the packet context: a little-endian integer, or an array of bytes. */
struct packet_field {
  const char *name;
  uint8_t size; /* In bytes. */
  bool is_bytes;
};
/* `extra` may be NULL, and ends at a field with no name. */
void metadata_packet_context(struct text *out, struct metadata_form form,
                             const struct packet_field *extra);

/* `context` is a set of enum context_field. */
size_t context_size(unsigned context);
void metadata_stream(struct text *out, uint32_t stream, bool large, bool aligned, unsigned context);
void metadata_event(struct text *out, uint32_t stream, uint32_t id, const char *description,
                    bool has_missing, unsigned places, bool is_held);
enum { HELD_SIZE = 12 }; /* What that adds to the context. */
void metadata_state_stream(struct text *out, struct metadata_form form);

/* Declares the stream's PACKED_EVENT, whose payload is a packet's events once they are packed. */
void metadata_packed_event(struct text *out, uint32_t stream);

/* Adds such an event as far as its `size` bytes of data: at most PACKED_EVENT_START_MAX bytes. */
enum { PACKED_EVENT_START_MAX = 64 };
void packed_event_start(struct text *out, uint32_t stream, unsigned context, uint64_t time,
                        uint32_t size);

/* What a folder is, by the first METADATA_START_SIZE bytes of its metadata. */
enum { METADATA_START_SIZE = 32768 };
enum metadata_kind { METADATA_FOREIGN, METADATA_TRACE, METADATA_SNAPSHOT };
enum metadata_kind metadata_kind(const char *start, size_t size);

struct __attribute__((packed)) metadata_packet_head {
  uint32_t magic;
  uint8_t uuid[16];
  uint32_t checksum, content_size, packet_size; /* The sizes are in bits, with this head. */
  uint8_t compression, encryption, checksum_scheme, major, minor;
};

/* Wraps the text in metadata packets. */
void metadata_packetize(struct text *out, const uint8_t uuid[16], const struct text *tsdl);
