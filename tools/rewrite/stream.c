/* Writes packets and event headers. All of the converter's own fields are little-endian. */
#include "tools/rewrite/stream.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/format/environment.h"
#include "common/format/ids.h"
#include "tools/util/files.h"
#include "tools/util/message.h"
#include "tools/util/trace_values.h"

static const struct ctfread_value *const no_scopes[CTFREAD_SCOPES];

static bool is_proposal(const struct out_stream *stream) {
  return stream->schema->target->version == CTF_1_6;
}

static void give(struct encoder *encoder, int what, uint64_t number) {
  encoder->given[what].u = number;
}

static void check_fault(const struct encoder *encoder, const struct ctfread_item *item) {
  if (encoder->fault)
    die(EXIT_FAILED, "%s: %s", item->file, encoder->fault);
}

static void start_packet(struct out_stream *stream, struct encoder *encoder, uint64_t begin,
                         uint64_t end) {
  struct schema *schema = stream->schema;
  stream_end_packet(stream);
  encoder->out = &stream->packet;
  give(encoder, ROLE_MAGIC, CTF_MAGIC);
  give(encoder, ROLE_STREAM_CLASS, stream->stream_class->id);
  give(encoder, ROLE_STREAM_INSTANCE, stream->instance);
  give(encoder, ROLE_SEQUENCE_BITS, 64);
  encoder->given[ROLE_UUID] =
      (struct ctfread_value){.bytes = schema->uuid, .count = sizeof schema->uuid};
  bits_clear(&stream->packet);
  encode_scope(encoder, schema->packet_header, CTFREAD_PACKET_HEADER);
  encode_scope(encoder, stream->stream_class->packet_context, CTFREAD_PACKET_CONTEXT);
  memcpy(stream->patch_at, encoder->given_at, sizeof stream->patch_at);
  stream->events_at = bits_size(&stream->packet);
  /* Stock readers stop at packets that overlap. */
  stream->time = stream->begin = begin > stream->end ? begin : stream->end;
  stream->end = end > stream->begin ? end : stream->begin;
  stream->has_begun = stream->is_open = stream->stream_class->has_packets = true;
  stream->events = 0;
  if (!schema->first_clock) {
    schema->first_clock = stream->stream_class->clock;
    schema->first_time = begin;
  }
}

void stream_start_packet(struct out_stream *stream, const struct ctfread_item *item, uint64_t begin,
                         uint64_t end) {
  const struct packet *packet = item_packet(item);
  const struct ctfread_value *scopes[CTFREAD_SCOPES] = {packet->header, packet->context};
  struct encoder encoder = {.scopes = scopes};
  for (int i = 0; i < ORIGIN_FIELDS; i++)
    give(&encoder, GIVEN_ORIGIN + i, item_origin(item)[i]);
  if (stream->schema->target->is_merged) {
    const struct ctfread_value *pid = ctfread_trace_env(item->trace, ENV_PID),
                               *name = ctfread_trace_env(item->trace, ENV_PROGRAM);
    give(&encoder, GIVEN_PROCESS, stream->process);
    give(&encoder, GIVEN_SOURCE_STREAM,
         packet->stream->has_origin ? item_origin(item)[ORIGIN_RING] : item->stream_index);
    give(&encoder, GIVEN_PID, pid ? pid->u : 0);
    if (is_string(name))
      encoder.given[GIVEN_PROCESS_NAME] = *name;
  }
  start_packet(stream, &encoder, begin, end);
  check_fault(&encoder, item);
  stream->first_index = item_origin(item)[ORIGIN_BEFORE];
}

/* Where the input's producer has fields of its own in the packet header, they are zeros. */
void stream_start_own_packet(struct out_stream *stream, uint64_t time) {
  struct encoder encoder = {.scopes = no_scopes};
  start_packet(stream, &encoder, time, time);
  if (encoder.fault)
    die(EXIT_FAILED, "%s: %s", stream->path, encoder.fault);
}

/* Section 6.1. The extended header follows a whole short one. */
static void put_proposal_header(struct bits *out, enum header_type type, uint32_t short_id,
                                uint32_t id, uint64_t time) {
  struct header_bits bits = header_bits(type);
  bool is_extended = short_id == (1u << bits.id) - 1;
  for (int extended = 0; extended <= is_extended; extended++) {
    if (type == HEADER_TYPE_2)
      bits_put(out, time, extended ? 64 : bits.time, false);
    bits_put(out, extended ? id : short_id, extended ? 32 : bits.id, false);
    if (type == HEADER_TYPE_1)
      bits_put(out, time, extended ? 64 : bits.time, false);
  }
}

/* Returns whether it took the extended form. */
static bool put_header(const struct out_stream *stream, struct bits *out, uint32_t id,
                       uint64_t time, bool must_extend) {
  enum header_type type = stream->stream_class->header;
  struct header_bits bits = header_bits(type);
  uint32_t escape = (1u << bits.id) - 1;
  bool is_extended =
      must_extend || id >= escape || time < stream->time || (time - stream->time) >> bits.time;
  bits_align(out, stream->stream_class->header_align);
  if (type == HEADER_ID_ONLY) {
    bits_put(out, id, 32, false);
  } else if (is_proposal(stream)) {
    put_proposal_header(out, type, is_extended ? escape : id, id, time);
  } else if (is_extended) {
    bits_put(out, escape, bits.id, false);
    bits_align(out, 8);
    bits_put(out, id, 32, false);
    bits_put(out, time, 64, false);
  } else {
    bits_put(out, id | time << bits.id, bits.id + bits.time, false);
  }
  return is_extended;
}

static bool is_missing(const struct ctfread_value *field) {
  return field->kind == CTFREAD_NULL && field->type->kind != TYPE_OPTIONAL;
}

static bool lacks_fields(const struct ctfread_item *event) {
  const struct ctfread_class *source = event->event_class;
  if (source->missing_member < 0 && source->stream->model->version != CTF_1_6)
    return false;
  const struct ctfread_value *payload = event->scope[CTFREAD_PAYLOAD];
  for (size_t i = 0; payload && i < payload->count; i++)
    if (is_missing(&payload->members[i]))
      return true;
  return false;
}

static void put_bitmap(struct bits *out, const struct out_class *event_class,
                       const struct ctfread_item *event) {
  for (const struct shape *field = event_class->context->first; field; field = field->next)
    bits_put(out, 0, 1, false);
  for (const struct shape *field = event_class->payload->first; field; field = field->next)
    bits_put(out, is_missing(&event->scope[CTFREAD_PAYLOAD]->members[field->from]), 1, false);
}

/* The `missing_fields` of a class that schema_with_missing() made. */
static uint32_t missing_bits(const struct ctfread_item *event) {
  const struct ctfread_value *payload = event->scope[CTFREAD_PAYLOAD];
  uint32_t bits = 0, declared = 0;
  for (size_t i = 0; i < payload->count; i++) {
    if (member_is_added(payload->type, i))
      continue;
    bool missing = is_missing(&payload->members[i]);
    if (missing && declared >= 32)
      die(EXIT_FAILED,
          "%s: %s: field `%s` is missing, which only CTF 1.6 can say of a field past the 32nd; try "
          "--to ctf-1.6",
          event->file, event->name, ctfread_member_name(payload, i));
    bits |= missing ? 1u << declared : 0;
    declared++;
  }
  return bits;
}

void stream_add_own_event(struct out_stream *stream, struct encoder *encoder) {
  const struct out_class *event_class = stream->stream_class->classes;
  encoder->out = &stream->packet;
  encoder->scopes = no_scopes;
  put_header(stream, encoder->out, event_class->id, stream->time, false);
  encode_scope(encoder, event_class->payload, CTFREAD_PAYLOAD);
  stream->events++;
}

void stream_add_event(struct out_stream *stream, const struct ctfread_item *event, uint64_t time) {
  struct out_class *event_class = schema_class(stream->schema, stream->stream_class, event);
  struct encoder encoder; /* Large, and most of it is written before it is read. */
  encoder.out = &stream->packet;
  encoder.scopes = event->scope;
  encoder.fault = NULL;
  encoder.depth = 0;
  /* Some tracers stamp a packet after its first event, or before its last. */
  if (!stream->events && (time < stream->begin || stream->takes_first_time))
    stream->time = stream->begin = time;
  const struct out_class *written = event_class;
  bool lacks = lacks_fields(event);
  if (lacks && !is_proposal(stream) && event->event_class->missing_member < 0) {
    written = schema_with_missing(stream->schema, stream->stream_class, event_class);
    give(&encoder, GIVEN_MISSING, missing_bits(event));
  }
  if (put_header(stream, encoder.out, written->id, time, lacks && is_proposal(stream)) &&
      is_proposal(stream))
    put_bitmap(encoder.out, written, event);
  encode_scope(&encoder, stream->stream_class->header_fields, CTFREAD_EVENT_HEADER);
  encode_scope(&encoder, stream->stream_class->event_context, CTFREAD_STREAM_CONTEXT);
  encode_scope(&encoder, written->context, CTFREAD_EVENT_CONTEXT);
  encode_scope(&encoder, written->payload, CTFREAD_PAYLOAD);
  check_fault(&encoder, event);
  if (!stream->events++)
    stream->first_index = event_index(event);
  stream->time = time;
  stream->end = time > stream->end ? time : stream->end;
}

/* Replaces the events with the packed data, inside one event where stock readers may see it. */
static struct packed pack_events(struct out_stream *stream) {
  const struct target *target = stream->schema->target;
  struct bits *plain = &stream->packet, wrapped = {0};
  struct packed packed = pack_begin(target->packer, plain->bytes + stream->events_at,
                                    plain->at - 8 * (uint64_t)stream->events_at);
  if (!packer_hides_events(target->packer) || !stream->events)
    return packed;
  bits_put_bytes(&wrapped, plain->bytes, stream->events_at);
  const struct out_class *wrapper = stream->stream_class->packed;
  if (wrapper) {
    put_header(stream, &wrapped, wrapper->id, stream->begin, true);
    if (!encode_zeros(&wrapped, stream->stream_class->header_fields) ||
        !encode_zeros(&wrapped, stream->stream_class->event_context))
      die(EXIT_FAILED, "the events' context has no valid form that is all zeros, so they cannot be "
                       "compressed or encrypted; --checksum works");
    bits_align(&wrapped, 8);
    bits_put(&wrapped, packed.size, 32, false);
  }
  bits_put_bytes(&wrapped, packed.data, packed.size);
  free(plain->bytes);
  *plain = wrapped;
  return packed;
}

static void patch(struct out_stream *stream, int given, uint64_t value) {
  unsigned size = given < GIVEN_ORIGIN ? 8 : origin_bits(given - GIVEN_ORIGIN) / 8;
  for (unsigned i = 0; stream->patch_at[given] && i < size; i++)
    stream->packet.bytes[stream->patch_at[given] + i] = value >> 8 * i;
}

static void append_to_file(const char *path, const void *bytes, size_t size) {
  int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  if (fd < 0 || !write_all(fd, bytes, size) || close(fd) != 0)
    die(EXIT_FAILED, "%s: cannot write it: %m", path);
}

void stream_end_packet(struct out_stream *stream) {
  if (!stream->is_open)
    return;
  const struct target *target = stream->schema->target;
  struct packed packed = target->packer ? pack_events(stream) : (struct packed){0};
  struct bits *packet = &stream->packet;
  size_t content_size = bits_size(packet),
         size = is_proposal(stream) ? padded_to_page(content_size) : content_size;
  patch(stream, ROLE_SEQUENCE, stream->sequence++);
  patch(stream, ROLE_DISCARDED, stream->discarded);
  patch(stream, GIVEN_ORIGIN + ORIGIN_BEFORE, stream->first_index);
  patch(stream, GIVEN_ORIGIN + ORIGIN_COUNT, stream->events);
  patch(stream, ROLE_TIME, stream->begin);
  patch(stream, ROLE_END_TIME, stream->end);
  patch(stream, ROLE_CONTENT_SIZE, is_proposal(stream) ? content_size : packet->at);
  patch(stream, ROLE_PACKET_SIZE, is_proposal(stream) ? size : 8 * (uint64_t)size);
  bits_put_bytes(packet, NULL, size - content_size);
  if (target->packer &&
      !pack_seal(target->packer, &packed, packet->bytes,
                 stream->events_at - packer_tail(target->packer)->total, content_size))
    die(EXIT_FAILED, "%s: OpenSSL refuses to encrypt or digest a packet of %zu bytes", stream->path,
        content_size);
  append_to_file(stream->path, packet->bytes, size);
  stream->is_open = false;
}

void stream_rest(struct out_stream *stream) {
  stream_end_packet(stream);
  free(stream->packet.bytes);
  stream->packet = (struct bits){0};
}

void stream_close(struct out_stream *stream) {
  stream_rest(stream);
  free(stream->path);
  *stream = (struct out_stream){0};
}
