/* The classes of one output trace. They are added as the input brings them, and the metadata is
 * written from them last. */
#pragma once

#include "tools/rewrite/headers.h"
#include "tools/util/dict.h"
#include "tools/util/output.h"

struct out_class {
  const struct ctfread_class *source; /* For its name and log level. */
  uint32_t id;
  struct shape *context, *payload;
  struct out_class *with_missing; /* For its events that lack fields, if they came as CTF 1.6. */
  struct out_class *namesake;     /* The one before it of the same name and stream. */
  struct out_class *next;
};

struct out_stream_class {
  const struct stream_class *source; /* The first that it stood for. */
  uint32_t id;
  bool is_state, has_packets;
  const struct clock_class *clock; /* One of the schema's, or NULL. */
  enum header_type header;
  struct shape *header_fields; /* The input's own, which end the event header. */
  uint32_t header_align;
  struct shape *packet_context, *event_context;
  struct out_class *classes, **classes_end;
  const struct out_class *packed; /* The wrapper of packed data, or NULL. */
  uint64_t next_id;
  struct out_stream_class *next;
};

struct schema {
  const struct target *target;
  uint8_t uuid[16];
  struct env_entry *env, *last_entry; /* See environment.h... */
  struct dict private;                /* ...which also owns this. */
  struct clock_class *clocks;
  struct shape *packet_header;
  struct out_stream_class *streams;
  struct map by_source; /* The out_class for each class of the input. */
  struct dict by_name;  /* The latest out_class of each name and stream. */
  /* Of the first packet that has a time. */
  const struct clock_class *first_clock;
  uint64_t first_time;
  struct pool pool;
};

/* For one trace of the input. It declares every class that the target can hold. Here and in the
 * next, the caller adds the environment. */
void schema_for_trace(struct schema *schema, const struct target *target,
                      const struct model *model);

/* For all traces as one. Times count nanoseconds from `origin_seconds`. */
void schema_for_merge(struct schema *schema, const struct target *target, int64_t origin_seconds);

void schema_free(struct schema *schema);

/* Finds or adds the PRIVATE_STREAM, whose first class has that payload. */
struct out_stream_class *schema_private_stream(struct schema *schema, struct shape *payload);

/* These look up what stands for a class of the item's trace, or add it. The first is slow, so keep
 * its answer. They exit with a message where the target cannot hold the class. */
struct out_stream_class *schema_stream(struct schema *schema, const struct ctfread_item *item);
struct out_class *schema_class(struct schema *schema, struct out_stream_class *stream,
                               const struct ctfread_item *event);

/* The same class with `missing_fields` in its context. */
const struct out_class *schema_with_missing(struct schema *schema, struct out_stream_class *stream,
                                            struct out_class *event_class);

/* For the writers of metadata and of packets. */

static inline size_t padded_to_page(size_t size) {
  return (size + 4095) / 4096 * 4096;
}
void schema_as_tsdl(const struct schema *schema, struct output *out);
void schema_as_json(const struct schema *schema, struct output *out);
