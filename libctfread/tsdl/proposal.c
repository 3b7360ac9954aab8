/* What only CTF 1.6 has: a fixed packet header, event headers that the proposal defines, and the
 * notes in comments with which `ctftrace convert` keeps what the proposal has no place for. */
#include <string.h>

#include "libctfread/tsdl/parser.h"

static const struct ctfread_type *struct_of(struct parser *p, const struct member *members,
                                            size_t count, uint32_t align) {
  struct ctfread_type *type = type_new(p->builder, TYPE_STRUCT);
  type->align = align;
  type->members = build_copy(p->builder, members, count * sizeof *members);
  type->member_count = count;
  return type_finish(p->builder, type);
}

static struct member field(const char *name, const struct ctfread_type *type) {
  return (struct member){.name = name, .written = name, .type = type};
}

static const struct ctfread_type *pair(struct parser *p, const char *first, uint32_t first_bits,
                                       const char *second, uint32_t second_bits) {
  struct member members[] = {field(first, plain_integer(p, first_bits)),
                             field(second, plain_integer(p, second_bits))};
  return struct_of(p, members, 2, 8);
}

static const struct ctfread_type *packet_header(struct parser *p) {
  struct ctfread_type *uuid = type_new(p->builder, TYPE_ARRAY);
  uuid->element = plain_integer(p, 8);
  uuid->length = 16;
  struct member members[] = {field("magic", plain_integer(p, 32)),
                             field("uuid", type_finish(p->builder, uuid)),
                             field("stream_id", plain_integer(p, 32))};
  return struct_of(p, members, 3, 8);
}

static const char *const header_names[] = {"event_header_1", "event_header_1_ext", "event_header_2",
                                           "event_header_2_ext"};

/* The four headers, byte-packed, in a scope outside the metadata's own. */
void proposal_begin(struct parser *p) {
  const struct ctfread_type *headers[] = {
      pair(p, "id", 5, "timestamp", 27), pair(p, "id", 32, "timestamp", 64),
      pair(p, "timestamp", 32, "id", 16), pair(p, "timestamp", 64, "id", 32)};
  for (size_t i = 0; i < 4; i++)
    define_name(p, NAMES_ALIAS, header_names[i], headers[i]);
  p->model->packet_header = packet_header(p);
  enter_scope(p, NULL);
}

/* Metadata may declare a header's structure itself, to give it its machine's alignment. */
static const struct ctfread_type *declared_header(struct parser *p,
                                                  const struct ctfread_type *type) {
  for (size_t i = 0; i < 4; i++) {
    const struct ctfread_type *own = find_name(p, NAMES_STRUCT, header_names[i]);
    if (own && type == find_name(p, NAMES_ALIAS, header_names[i]))
      return own;
  }
  return type;
}

static const struct ctfread_type *without_bitmap(struct parser *p,
                                                 const struct ctfread_type *type) {
  int bitmap = type_member(type, MISSING_FIELD);
  return bitmap < 0 ? type : struct_of(p, type->members, bitmap, type->align);
}

void proposal_stream_part(struct parser *p, const struct attribute *attribute,
                          struct stream_class *stream) {
  if (key_is(attribute, "packet.context_type")) {
    stream->packet_context = value_type(p, attribute);
  } else if (key_is(attribute, "event.context_type")) {
    stream->event_context = value_type(p, attribute);
  } else if (key_is(attribute, "event.header_type")) {
    stream->event_header = declared_header(p, value_type(p, attribute));
  } else if (key_is(attribute, "event.header_type_ext")) {
    stream->extended_header = without_bitmap(p, declared_header(p, value_type(p, attribute)));
  } else if (key_is(attribute, "clock")) {
    const char *name = value_name(p, attribute);
    stream->timeless = attribute->kind == VALUE_WORDS && !strcmp(name, "none");
    stream->clock = stream->timeless ? NULL : named_clock(p, name);
  }
}

void proposal_finish_stream(struct parser *p, struct stream_class *stream) {
  if (type_member(stream->packet_context, "content_size") < 0 ||
      type_member(stream->packet_context, "packet_size") < 0)
    build_flaw(p->builder, "a packet context needs `content_size` and `packet_size`");
  if (stream->extended_header && stream->extended_header->has_reference)
    build_fail(p->builder, "an extended event header cannot depend on another field");
}

void proposal_finish_event(struct parser *p, const struct declared_event *event) {
  struct ctfread_class *event_class = event->event_class;
  const struct ctfread_type *all = event_class->payload;
  size_t split = event->context_fields;
  if (!split)
    return;
  if (!all || split > all->member_count)
    build_fail(p->builder, "`context_fields` is more than the event's fields");
  event_class->context = struct_of(p, all->members, split, all->align);
  event_class->payload = struct_of(p, all->members + split, all->member_count - split, 1);
}
