/* The output's packet header, packet context and event header. They are the converter's own,
 * whatever the input had; only the input's fields that hold other data are kept, behind ours. */
#pragma once

#include "tools/pack/pack.h"
#include "tools/rewrite/shape.h"

/* What the user asked for. */
struct target {
  enum ctf_version version;
  bool is_merged;
  bool takes_apart; /* Each process becomes a trace of its own. */
  bool is_encrypted;
  struct packer *packer; /* NULL for plain packets. */
};

/* The proposal's header types 1 and 2; and, outside CTF 1.6, a bare id for events without time. */
enum header_type { HEADER_TYPE_1, HEADER_TYPE_2, HEADER_ID_ONLY };

struct header_bits {
  unsigned id, time;
};
static inline struct header_bits header_bits(enum header_type type) {
  return type == HEADER_TYPE_1 ? (struct header_bits){5, 27} : (struct header_bits){16, 32};
}

/* They fill the packet header up to 64 bytes. */
static inline unsigned origin_bits(enum origin_field field) {
  return field < ORIGIN_PROCESS ? 64 : field == ORIGIN_PROCESS ? 32 : 16;
}

/* It leaves out those fields of the input that ours replace. `stream` may be NULL. */
struct lowering lowering_for(const struct target *target, struct pool *pool,
                             const struct model *model, const struct stream_class *stream);

/* Puts our fields before those that `header` has, and returns it. */
struct shape *packet_header_for(const struct target *target, struct pool *pool,
                                struct shape *header, bool has_instances, bool has_origin);

/* Only a merge needs `trace`. */
struct shape *packet_context_for(const struct target *target, struct lowering *lowering,
                                 const struct stream_class *stream,
                                 const struct ctfread_trace *trace);

/* That of a stream which stands for none of the input. */
struct shape *own_packet_context(const struct target *target, struct pool *pool, bool has_clock,
                                 bool has_origin);

enum header_type header_for(const struct target *target, const struct stream_class *stream);

/* Once in a run: of a field of the input's headers that the two shapes lack. */
void warn_of_dropped_fields(const struct stream_class *stream, const struct shape *packet_header,
                            const struct shape *header_fields);
