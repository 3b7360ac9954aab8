/* Writes metadata as CTF 2: a sequence of JSON fragments, one on each line. */
#include <uuid/uuid.h>

#include "common/format/classes.h"
#include "tools/rewrite/schema.h"
#include "tools/util/json.h"

static void print_class(struct json *json, const char *key, const struct shape *shape);

static void start_fragment(struct json *json, const char *type) {
  out_char(json->out, '\x1e');
  json_object(json, NULL);
  json_text(json, "type", type);
}

static void print_uid(struct json *json, const uint8_t uuid[16]) {
  char text[UUID_STR_LEN];
  uuid_unparse_lower(uuid, text);
  json_text(json, "uid", text);
}

static void print_integer(struct json *json, const char *key, uint64_t value, bool is_signed) {
  if (is_signed)
    json_signed(json, key, (int64_t)value);
  else
    json_unsigned(json, key, value);
}

static void print_range(struct json *json, struct range range, bool is_signed) {
  json_array(json, NULL);
  print_integer(json, NULL, range.low, is_signed);
  print_integer(json, NULL, range.high, is_signed);
  json_end_array(json);
}

static void print_selector_ranges(struct json *json, const struct shape *user,
                                  const struct range *ranges, size_t count) {
  if (!count)
    return;
  json_array(json, "selector-field-ranges");
  for (size_t i = 0; i < count; i++)
    print_range(json, ranges[i], user->type.location.target->is_signed);
  json_end_array(json);
}

/* A label is a key, so all of its ranges stand where it first comes. */
static void print_mappings(struct json *json, const struct ctfread_type *type) {
  const struct mapping *all = type->mappings, *end = all + type->mapping_count;
  json_object(json, type->is_bit_map ? "flags" : "mappings");
  for (const struct mapping *each = all; each < end; each++) {
    const struct mapping *same = all;
    while (strcmp(same->label, each->label) != 0)
      same++;
    if (same < each)
      continue;
    json_array(json, each->label);
    for (; same < end; same++)
      if (strcmp(same->label, each->label) == 0)
        print_range(json, same->range, type->is_signed);
    json_end_array(json);
  }
  json_end_object(json);
}

static void print_number(struct json *json, const struct ctfread_type *type) {
  const char *kind = type->kind == TYPE_FLOAT  ? "floating-point-number"
                     : type->kind == TYPE_BOOL ? "boolean"
                     : type->is_bit_map        ? "bit-map"
                     : type->is_signed         ? "signed-integer"
                                               : "unsigned-integer";
  out_format(json_item(json, "type"), "\"fixed-length-%s\"", kind);
  json_unsigned(json, "length", type->bits);
  json_unsigned(json, "alignment", type->align);
  json_text(json, "byte-order", type->big_endian ? "big-endian" : "little-endian");
  if (type->kind == TYPE_INTEGER && !type->is_bit_map && type->base && type->base != 10)
    json_unsigned(json, "preferred-display-base", type->base);
  if (type->mapping_count)
    print_mappings(json, type);
}

static void print_location(struct json *json, const char *key, const struct location *location) {
  json_object(json, key);
  json_text(json, "origin", ctf2_scopes[location->scope]);
  json_array(json, "path");
  for (size_t i = 0; i < location->length; i++)
    json_text(json, NULL, location->path[i]);
  json_end_array(json);
  json_end_object(json);
}

static void print_array(struct json *json, const struct shape *shape) {
  const struct ctfread_type *type = &shape->type;
  bool is_fixed = type->length_kind == LENGTH_FIXED;
  out_format(json_item(json, "type"), "\"%s-length-%s\"", is_fixed ? "static" : "dynamic",
             type->encoding  ? "string"
             : type->is_blob ? "blob"
                             : "array");
  if (is_fixed)
    json_unsigned(json, "length", type->length);
  else
    print_location(json, "length-field-location", &type->location);
  if (!shape_is_bytes(shape))
    print_class(json, "element-field-class", shape->first);
}

/* The members of a structure, or the options of a variant. */
static void print_parts(struct json *json, const char *key, const struct shape *shape) {
  json_array(json, key);
  for (const struct shape *part = shape->first; part; part = part->next) {
    json_object(json, NULL);
    print_class(json, "field-class", part);
    if (part->name[0] || !part->option)
      json_text(json, "name", part->name);
    if (part->option)
      print_selector_ranges(json, shape, part->option->ranges, part->option->range_count);
    json_end_object(json);
  }
  json_end_array(json);
}

static void print_class(struct json *json, const char *key, const struct shape *shape) {
  const struct ctfread_type *type = &shape->type;
  json_object(json, key);
  if (type->kind == TYPE_STRUCT) {
    json_text(json, "type", "structure");
    json_unsigned(json, "minimum-alignment", type->align);
    print_parts(json, "member-classes", shape);
  } else if (type->kind == TYPE_VARIANT) {
    json_text(json, "type", "variant");
    print_parts(json, "options", shape);
    print_location(json, "selector-field-location", &type->location);
  } else if (type->kind == TYPE_OPTIONAL) {
    json_text(json, "type", "optional");
    print_class(json, "field-class", shape->first);
    print_location(json, "selector-field-location", &type->location);
    print_selector_ranges(json, shape, type->ranges, type->range_count);
  } else if (type->kind == TYPE_ARRAY) {
    print_array(json, shape);
  } else if (type->kind == TYPE_STRING) {
    json_text(json, "type", "null-terminated-string");
  } else {
    print_number(json, type);
  }
  if (shape->origin == FROM_GIVEN && shape->from < ROLE_COUNT) {
    json_array(json, "roles");
    json_text(json, NULL, ctf2_roles[shape->from]);
    json_end_array(json);
  }
  json_end_object(json);
}

static void print_scope(struct json *json, const char *key, const struct shape *shape) {
  if (shape->first)
    print_class(json, key, shape);
}

static void print_trace(struct json *json, const struct schema *schema) {
  start_fragment(json, "preamble");
  json_unsigned(json, "version", 2);
  json_array(json, "uuid");
  for (size_t i = 0; i < sizeof schema->uuid; i++)
    json_unsigned(json, NULL, schema->uuid[i]);
  json_end_array(json);
  json_end_line(json);

  start_fragment(json, "trace-class");
  print_uid(json, schema->uuid);
  json_object(json, "environment");
  for (const struct env_entry *entry = schema->env; entry; entry = entry->next)
    if (entry->value.kind == CTFREAD_STRING)
      json_text(json, entry->name, entry->value.text);
    else
      print_integer(json, entry->name, entry->value.u, entry->value.kind == CTFREAD_SIGNED);
  json_end_object(json);
  print_scope(json, "packet-header-field-class", schema->packet_header);
  json_end_line(json);
}

static void print_clock(struct json *json, const struct clock_class *clock) {
  start_fragment(json, "clock-class");
  json_unsigned(json, "frequency", clock->frequency);
  json_unsigned(json, "precision", clock->precision);
  json_object(json, "offset-from-origin");
  json_signed(json, "seconds", clock->offset_seconds);
  json_signed(json, "cycles", clock->offset_cycles);
  json_end_object(json);
  json_text(json, "id", clock->name);
  json_text(json, "name", clock->name);
  if (clock->description)
    json_text(json, "description", clock->description);
  if (clock->absolute)
    json_text(json, "origin", "unix-epoch");
  if (clock->has_uuid)
    print_uid(json, clock->uuid);
  json_end_line(json);
}

static struct shape header_number(enum role role, unsigned bits, struct shape *next) {
  return (struct shape){.type = {.bits = bits, .align = bits % 8 ? 1 : 8},
                        .name = role == ROLE_TIME ? "timestamp" : "id",
                        .origin = FROM_GIVEN,
                        .from = role,
                        .next = next};
}

static struct shape structure(const char *name, unsigned align, struct shape *first) {
  return (struct shape){
      .type = {.kind = TYPE_STRUCT, .align = align}, .name = name, .first = first};
}

/* An id; then, unless that is all, the variant `v` that it selects; then the input's own fields. */
static void print_event_header(struct json *json, const struct out_stream_class *stream) {
  struct header_bits bits = header_bits(stream->header);
  unsigned escape = (1u << bits.id) - 1;
  struct range ids[] = {{0, escape - 1}, {escape, escape}};
  struct shape short_time = header_number(ROLE_TIME, bits.time, NULL);
  struct shape long_time = header_number(ROLE_TIME, 64, NULL);
  struct shape long_id = header_number(ROLE_EVENT_CLASS, 32, &long_time);
  struct shape compact = structure("compact", 1, &short_time);
  struct shape extended = structure("extended", 1, &long_id);
  compact.option = &(struct member){.ranges = &ids[0], .range_count = 1};
  extended.option = &(struct member){.ranges = &ids[1], .range_count = 1};
  compact.next = &extended;
  struct shape v = {.name = "v", .first = &compact, .next = stream->header_fields->first};
  struct shape id = stream->header == HEADER_ID_ONLY ? header_number(ROLE_EVENT_CLASS, 32, v.next)
                                                     : header_number(ROLE_EVENT_CLASS, bits.id, &v);
  v.type.kind = TYPE_VARIANT;
  v.type.location = (struct location){
      .scope = CTFREAD_EVENT_HEADER, .path = &id.name, .length = 1, .target = &id.type};
  struct shape header = structure("", 8, &id);
  print_class(json, "event-record-header-field-class", &header);
}

/* CTF 2 has no place for these, so they go where babeltrace2 looks for them. */
static void print_attributes(struct json *json, const struct ctfread_class *source) {
  const char *level = level_name(ctfread_class_level(source));
  if (!level && !source->emf_uri)
    return;
  json_object(json, "attributes");
  json_object(json, CLASS_ATTRIBUTES);
  if (level)
    json_text(json, CLASS_LEVEL_ATTRIBUTE, level);
  if (source->emf_uri)
    json_text(json, CLASS_URI_ATTRIBUTE, source->emf_uri);
  json_end_object(json);
  json_end_object(json);
}

static void print_stream(struct json *json, const struct out_stream_class *stream) {
  start_fragment(json, "data-stream-class");
  json_unsigned(json, "id", stream->id);
  if (stream->clock)
    json_text(json, "default-clock-class-id", stream->clock->name);
  print_scope(json, "packet-context-field-class", stream->packet_context);
  print_event_header(json, stream);
  print_scope(json, "event-record-common-context-field-class", stream->event_context);
  json_end_line(json);
  for (const struct out_class *event = stream->classes; event; event = event->next) {
    start_fragment(json, "event-record-class");
    json_unsigned(json, "id", event->id);
    json_unsigned(json, "data-stream-class-id", stream->id);
    json_text(json, "name", event->source->name);
    print_attributes(json, event->source);
    print_scope(json, "specific-context-field-class", event->context);
    print_scope(json, "payload-field-class", event->payload);
    json_end_line(json);
  }
}

static bool has_packets(const struct schema *schema) {
  const struct out_stream_class *stream = schema->streams;
  while (stream && !stream->has_packets)
    stream = stream->next;
  return stream;
}

void schema_as_json(const struct schema *schema, struct output *out) {
  struct json json = {.out = out, .spaced = true};
  print_trace(&json, schema);
  for (const struct clock_class *clock = schema->clocks; clock; clock = clock->next)
    print_clock(&json, clock);
  bool is_empty = !has_packets(schema);
  /* Trace Compass takes only one stream class, so those that are not in use are left out. A trace
   * with no packets keeps them all. */
  for (const struct out_stream_class *stream = schema->streams; stream; stream = stream->next)
    if (stream->has_packets || is_empty)
      print_stream(&json, stream);
}
