/* Decodes and checks the head of a packet, and searches a file for one. */
#include "libctfread/stream/head.h"

#include <stdlib.h>

enum { FIRST_TRY = 128, SEARCH_STEP = 16 << 10 };

static enum head_status refuse(struct head *head, enum head_status status, const char *fault) {
  head->fault = fault;
  return status;
}

static bool has_seen(const struct decoder *d, enum role role) {
  return d->seen.roles & ROLE_BIT(role);
}

static enum head_status decode_scope(struct head *head, struct window *window, struct decoder *d,
                                     const struct plan *plan, unsigned frame) {
  struct frame_store *store = frame == FRAME_PACKET_HEADER ? &head->header : &head->context;
  if (!store_reserve(window->reader, store, plan->slots))
    return refuse(head, HEAD_BAD, "out of memory");
  pool_reset(&store->pool);
  d->pool = &store->pool;
  d->frames[frame] = store->values;
  enum decode_status status = decode(d, plan, frame);
  if (has_seen(d, ROLE_MAGIC) && d->seen.value[ROLE_MAGIC] != CTF_MAGIC)
    return refuse(head, HEAD_FOREIGN, "the packet has a wrong magic number");
  if (status == DECODE_OVERRUN)
    d->end = d->limit;
  if (status == DECODE_SHORT || status == DECODE_OVERRUN)
    return refuse(head, HEAD_CUT_OFF, "the file ends within a packet's header or context");
  return status ? refuse(head, HEAD_BAD, d->fault) : HEAD_GOOD;
}

static enum head_status decode_head(struct head *head, struct window *window, struct decoder *d) {
  const struct ctfread_trace *trace = window->file->trace;
  const struct model *model = trace->model;
  enum head_status status = decode_scope(head, window, d, model->header_plan, FRAME_PACKET_HEADER);
  if (status)
    return status;
  if (has_seen(d, ROLE_UUID) && model->has_uuid &&
      memcmp(d->seen.uuid, trace->has_other_uuid ? trace->other_uuid : model->uuid, 16) != 0)
    return refuse(head, HEAD_OTHER_UUID, "the packet has the UUID of another trace");
  const struct stream_class *stream = model->stream_count == 1 && !has_seen(d, ROLE_STREAM_CLASS)
                                          ? model->streams
                                          : model_stream(model, d->seen.value[ROLE_STREAM_CLASS]);
  if (!stream)
    return refuse(head, HEAD_BAD, "the packet is of a stream that the metadata does not declare");
  head->packet.stream = stream;
  return decode_scope(head, window, d, stream->context_plan, FRAME_PACKET_CONTEXT);
}

static enum head_status set_sizes(struct head *head, uint64_t left) {
  struct packet *packet = &head->packet;
  uint64_t unit = packet->stream->model->version == CTF_1_6 ? 8 : 1;
  uint64_t whole = packet->value[ROLE_PACKET_SIZE], content = packet->value[ROLE_CONTENT_SIZE];
  if (whole >> 59 || content >> 59)
    return refuse(head, HEAD_BAD, "the packet's size is impossibly large");
  whole *= unit;
  content *= unit;
  if (!packet_has(packet, ROLE_PACKET_SIZE))
    whole = packet_has(packet, ROLE_CONTENT_SIZE) ? (content + 7) / 8 * 8 : 8 * left;
  if (!packet_has(packet, ROLE_CONTENT_SIZE))
    content = whole;
  if (whole % 8)
    return refuse(head, HEAD_BAD, "the packet's size is not a whole number of bytes");
  if (content > whole)
    return refuse(head, HEAD_BAD, "the packet's content size is larger than its size");
  if (content < packet->events_at || !whole)
    return refuse(head, HEAD_BAD, "the packet's size does not even cover its header and context");
  packet->size = whole / 8;
  packet->content_bits = content;
  return HEAD_GOOD;
}

static void describe(struct head *head, const struct decoder *d, uint64_t offset) {
  struct packet *packet = &head->packet;
  packet->roles = d->seen.roles;
  memcpy(packet->value, d->seen.value, sizeof packet->value);
  memcpy(packet->bits, d->seen.bits, sizeof packet->bits);
  packet->offset = offset;
  packet->events_at = d->at;
  packet->begin_cycles = packet->end_cycles = d->clock;
  if (packet_has(packet, ROLE_END_TIME))
    packet->end_cycles = clock_updated(d->clock, packet->value[ROLE_END_TIME],
                                       low_bits(packet->bits[ROLE_END_TIME]));
  uint64_t counted = packet->value[ROLE_SEQUENCE_BITS];
  if (counted && counted < packet->bits[ROLE_SEQUENCE])
    packet->bits[ROLE_SEQUENCE] = counted;
  packet->header = packet->stream->model->packet_header ? head->header.values : NULL;
  packet->context = packet->stream->packet_context ? head->context.values : NULL;
}

static bool copy_bytes(struct head *head, const uint8_t *bytes, size_t size) {
  if (!head->bytes || size > head->capacity) {
    free(head->bytes);
    head->bytes = calloc(size + LOAD_SLACK, 1);
    head->capacity = size;
  }
  return head->bytes && memcpy(head->bytes, bytes, size);
}

enum head_status head_read(struct head *head, struct window *window, uint64_t offset,
                           uint64_t clock, size_t ahead) {
  uint64_t left = window->file->size - offset;
  for (size_t tried = FIRST_TRY; tried <= DECODE_MAX_MEMORY; tried *= 2) {
    size_t size = tried < left ? tried : left;
    const uint8_t *bytes = window_load(window, offset, size, ahead);
    if (!bytes || !copy_bytes(head, bytes, size))
      return refuse(head, HEAD_UNREADABLE, "the file cannot be read");
    struct decoder d = {.origin = (uintptr_t)head->bytes,
                        .limit = 8 * (uint64_t)size,
                        .end = 8 * left,
                        .clock = clock};
    enum head_status status = decode_head(head, window, &d);
    head->seen = d.seen;
    if (status == HEAD_CUT_OFF && d.limit < d.end)
      continue;
    if (status)
      return status;
    describe(head, &d, offset);
    return set_sizes(head, left);
  }
  return refuse(head, HEAD_BAD, "the packet's header and context are over the limit of 256 MiB");
}

void head_free(struct head *head) {
  free(head->bytes);
  head->bytes = NULL;
  store_free(&head->header);
  store_free(&head->context);
}

bool has_magic(const struct model *model) {
  const struct ctfread_type *header = model->packet_header;
  return header && header->member_count && (header->members[0].type->roles & ROLE_BIT(ROLE_MAGIC));
}

bool head_find(struct head *head, struct window *window, uint64_t from, uint64_t to) {
  const struct model *model = window->file->trace->model;
  if (!has_magic(model))
    return false;
  bool big_endian = model->packet_header->members[0].type->big_endian;
  uint32_t magic = big_endian ? htobe32(CTF_MAGIC) : htole32(CTF_MAGIC);
  while (from < to && from + sizeof magic <= window->file->size) {
    const uint8_t *bytes = window_load(window, from, sizeof magic, SEARCH_STEP);
    if (!bytes)
      return false;
    size_t size = window->offset + window->length - from;
    const uint8_t *found = memmem(bytes, size, &magic, sizeof magic);
    from += found ? (size_t)(found - bytes) : size - sizeof magic;
    if (found && from < to && head_read(head, window, from, 0, SEARCH_STEP) == HEAD_GOOD)
      return true;
    from++;
  }
  return false;
}

uint64_t head_next(struct window *window, uint64_t offset) {
  struct head head = {0};
  uint64_t size = window->file->size;
  uint64_t found = head_find(&head, window, offset + 1, size) ? head.packet.offset : size;
  head_free(&head);
  return found;
}
