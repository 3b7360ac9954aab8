/* Writes metadata as CTF 2: a sequence of JSON fragments, one on each line. */
#include <inttypes.h>

#include "tools/rewrite/schema.h"

#define FRAGMENT "\x1e{\"type\": "

static const char *const role_names[ROLE_COUNT] = {
    [ROLE_MAGIC] = "packet-magic-number",
    [ROLE_UUID] = "metadata-stream-uuid",
    [ROLE_STREAM_CLASS] = "data-stream-class-id",
    [ROLE_STREAM_INSTANCE] = "data-stream-id",
    [ROLE_PACKET_SIZE] = "packet-total-length",
    [ROLE_CONTENT_SIZE] = "packet-content-length",
    [ROLE_TIME] = "default-clock-timestamp",
    [ROLE_END_TIME] = "packet-end-default-clock-timestamp",
    [ROLE_DISCARDED] = "discarded-event-record-counter-snapshot",
    [ROLE_SEQUENCE] = "packet-sequence-number",
    [ROLE_EVENT_CLASS] = "event-record-class-id",
};

static void print_class(struct output *out, const struct shape *shape);

static void print_text(struct output *out, const char *text) {
  out_json(out, text, strlen(text));
}

static void print_property(struct output *out, const char *key, const char *text) {
  out_format(out, ", \"%s\": ", key);
  print_text(out, text);
}

static void print_range(struct output *out, struct range range, bool is_signed) {
  if (is_signed)
    out_format(out, "[%" PRId64 ", %" PRId64 "]", (int64_t)range.low, (int64_t)range.high);
  else
    out_format(out, "[%" PRIu64 ", %" PRIu64 "]", range.low, range.high);
}

static void print_selector_ranges(struct output *out, const struct shape *user,
                                  const struct range *ranges, size_t count) {
  for (size_t i = 0; i < count; i++) {
    out_text(out, i ? ", " : ", \"selector-field-ranges\": [");
    print_range(out, ranges[i], user->type.location.target->is_signed);
  }
  out_text(out, count ? "]" : "");
}

/* A label is a key, so all of its ranges stand where it first comes. */
static void print_mappings(struct output *out, const struct ctfread_type *type) {
  const struct mapping *all = type->mappings, *end = all + type->mapping_count;
  out_format(out, ", \"%s\": {", type->is_bit_map ? "flags" : "mappings");
  for (const struct mapping *each = all; each < end; each++) {
    const struct mapping *same = all;
    while (strcmp(same->label, each->label) != 0)
      same++;
    if (same < each)
      continue;
    out_text(out, each > all ? ", " : "");
    print_text(out, each->label);
    for (; same < end; same++)
      if (strcmp(same->label, each->label) == 0) {
        out_text(out, same == each ? ": [" : ", ");
        print_range(out, same->range, type->is_signed);
      }
    out_char(out, ']');
  }
  out_char(out, '}');
}

static void print_number(struct output *out, const struct ctfread_type *type) {
  const char *kind = type->kind == TYPE_FLOAT  ? "floating-point-number"
                     : type->kind == TYPE_BOOL ? "boolean"
                     : type->is_bit_map        ? "bit-map"
                     : type->is_signed         ? "signed-integer"
                                               : "unsigned-integer";
  out_format(
      out, "\"fixed-length-%s\", \"length\": %u, \"alignment\": %u, \"byte-order\": \"%s-endian\"",
      kind, type->bits, type->align, type->big_endian ? "big" : "little");
  if (type->kind == TYPE_INTEGER && !type->is_bit_map && type->base && type->base != 10)
    out_format(out, ", \"preferred-display-base\": %u", type->base);
  if (type->mapping_count)
    print_mappings(out, type);
}

static void print_location(struct output *out, const char *key, const struct location *location) {
  static const char *const origins[CTFREAD_SCOPES] = {
      [CTFREAD_PACKET_HEADER] = "packet-header",
      [CTFREAD_PACKET_CONTEXT] = "packet-context",
      [CTFREAD_EVENT_HEADER] = "event-record-header",
      [CTFREAD_STREAM_CONTEXT] = "event-record-common-context",
      [CTFREAD_EVENT_CONTEXT] = "event-record-specific-context",
      [CTFREAD_PAYLOAD] = "event-record-payload"};
  out_format(out, ", \"%s-field-location\": {\"origin\": \"%s\", \"path\": [", key,
             origins[location->scope]);
  for (size_t i = 0; i < location->length; i++) {
    out_text(out, i ? ", " : "");
    print_text(out, location->path[i]);
  }
  out_text(out, "]}");
}

static void print_array(struct output *out, const struct shape *shape) {
  const struct ctfread_type *type = &shape->type;
  bool is_fixed = type->length_kind == LENGTH_FIXED;
  out_format(out, "\"%s-length-%s\"", is_fixed ? "static" : "dynamic",
             type->encoding  ? "string"
             : type->is_blob ? "blob"
                             : "array");
  if (is_fixed)
    out_format(out, ", \"length\": %" PRIu64, type->length);
  else
    print_location(out, "length", &type->location);
  if (!shape_is_bytes(shape)) {
    out_text(out, ", \"element-field-class\": ");
    print_class(out, shape->first);
  }
}

/* The members of a structure, or the options of a variant. */
static void print_parts(struct output *out, const struct shape *shape) {
  for (const struct shape *part = shape->first; part; part = part->next) {
    out_text(out, part == shape->first ? "{\"field-class\": " : ", {\"field-class\": ");
    print_class(out, part);
    if (part->name[0] || !part->option)
      print_property(out, "name", part->name);
    if (part->option)
      print_selector_ranges(out, shape, part->option->ranges, part->option->range_count);
    out_char(out, '}');
  }
  out_char(out, ']');
}

static void print_class(struct output *out, const struct shape *shape) {
  const struct ctfread_type *type = &shape->type;
  out_text(out, "{\"type\": ");
  if (type->kind == TYPE_STRUCT) {
    out_format(out, "\"structure\", \"minimum-alignment\": %u, \"member-classes\": [", type->align);
    print_parts(out, shape);
  } else if (type->kind == TYPE_VARIANT) {
    out_text(out, "\"variant\", \"options\": [");
    print_parts(out, shape);
    print_location(out, "selector", &type->location);
  } else if (type->kind == TYPE_OPTIONAL) {
    out_text(out, "\"optional\", \"field-class\": ");
    print_class(out, shape->first);
    print_location(out, "selector", &type->location);
    print_selector_ranges(out, shape, type->ranges, type->range_count);
  } else if (type->kind == TYPE_ARRAY) {
    print_array(out, shape);
  } else if (type->kind == TYPE_STRING) {
    out_text(out, "\"null-terminated-string\"");
  } else {
    print_number(out, type);
  }
  if (shape->origin == FROM_GIVEN && shape->from < ROLE_COUNT)
    out_format(out, ", \"roles\": [\"%s\"]", role_names[shape->from]);
  out_char(out, '}');
}

static void print_scope(struct output *out, const char *key, const struct shape *shape) {
  if (shape->first) {
    out_format(out, ", \"%s-field-class\": ", key);
    print_class(out, shape);
  }
}

static void print_trace(struct output *out, const struct schema *schema) {
  out_text(out, FRAGMENT "\"preamble\", \"version\": 2, \"uuid\": [");
  for (size_t i = 0; i < sizeof schema->uuid; i++)
    out_format(out, i ? ", %u" : "%u", schema->uuid[i]);
  out_text(out, "]}\n" FRAGMENT "\"trace-class\", \"uid\": \"");
  out_uuid(out, schema->uuid);
  out_text(out, "\", \"environment\": {");
  for (const struct env_entry *entry = schema->env; entry; entry = entry->next) {
    print_text(out, entry->name);
    out_text(out, ": ");
    if (entry->value.kind == CTFREAD_STRING)
      print_text(out, entry->value.text);
    else if (entry->value.kind == CTFREAD_SIGNED)
      out_signed(out, entry->value.i);
    else
      out_unsigned(out, entry->value.u);
    out_text(out, entry->next ? ", " : "");
  }
  out_char(out, '}');
  print_scope(out, "packet-header", schema->packet_header);
  out_text(out, "}\n");
}

static void print_clock(struct output *out, const struct clock_class *clock) {
  out_format(out,
             FRAGMENT "\"clock-class\", \"frequency\": %" PRIu64 ", \"precision\": %" PRIu64
                      ", \"offset-from-origin\": {\"seconds\": %" PRId64 ", \"cycles\": %" PRId64
                      "}",
             clock->frequency, clock->precision, clock->offset_seconds, clock->offset_cycles);
  print_property(out, "id", clock->name);
  print_property(out, "name", clock->name);
  if (clock->description)
    print_property(out, "description", clock->description);
  if (clock->absolute)
    print_property(out, "origin", "unix-epoch");
  if (clock->has_uuid) {
    out_text(out, ", \"uid\": \"");
    out_uuid(out, clock->uuid);
    out_char(out, '"');
  }
  out_text(out, "}\n");
}

static void print_header_member(struct output *out, unsigned bits, enum role role) {
  out_format(out, "{\"name\": \"%s\", \"field-class\": ", role == ROLE_TIME ? "timestamp" : "id");
  print_class(out, &(struct shape){.type = {.bits = bits, .align = bits % 8 ? 1 : 8},
                                   .origin = FROM_GIVEN,
                                   .from = role});
  out_char(out, '}');
}

static void print_event_header(struct output *out, const struct out_stream_class *stream) {
  enum header_type type = stream->header;
  static const char structure[] = "{\"type\": \"structure\", \"member-classes\": [";
  struct header_bits bits = header_bits(type);
  unsigned escape = (1u << bits.id) - 1;
  out_format(out, ", \"event-record-header-field-class\": %s", structure);
  print_header_member(out, type == HEADER_ID_ONLY ? 32 : bits.id, ROLE_EVENT_CLASS);
  if (type != HEADER_ID_ONLY) {
    out_format(
        out,
        ", {\"name\": \"v\", \"field-class\": {\"type\": \"variant\", \"selector-field-location\": "
        "{\"origin\": \"event-record-header\", \"path\": [\"id\"]}, \"options\": ["
        "{\"name\": \"compact\", \"selector-field-ranges\": [[0, %u]], \"field-class\": %s",
        escape - 1, structure);
    print_header_member(out, bits.time, ROLE_TIME);
    out_format(
        out,
        "]}}, {\"name\": \"extended\", \"selector-field-ranges\": [[%u, %u]], \"field-class\": %s",
        escape, escape, structure);
    print_header_member(out, 32, ROLE_EVENT_CLASS);
    out_text(out, ", ");
    print_header_member(out, 64, ROLE_TIME);
    out_text(out, "]}}]}}");
  }
  out_text(out, stream->header_fields->first ? ", " : "");
  print_parts(out, stream->header_fields);
  out_text(out, ", \"minimum-alignment\": 8}");
}

/* CTF 2 has no place for these, so they go where babeltrace2 looks for them. */
static void print_attributes(struct output *out, const struct ctfread_class *source) {
  static const char *const levels[] = {
      "emergency",    "alert",      "critical",       "error",         "warning",
      "notice",       "info",       "debug:system",   "debug:program", "debug:process",
      "debug:module", "debug:unit", "debug:function", "debug:line",    "debug"};
  bool has_level =
      source->has_log_level && (uint64_t)source->log_level < sizeof levels / sizeof *levels;
  if (!has_level && !source->emf_uri)
    return;
  out_text(out, ", \"attributes\": {\"babeltrace.org,2020\": {");
  if (has_level)
    out_format(out, "\"log-level\": \"%s\"%s", levels[source->log_level],
               source->emf_uri ? ", " : "");
  if (source->emf_uri) {
    out_text(out, "\"emf-uri\": ");
    print_text(out, source->emf_uri);
  }
  out_text(out, "}}");
}

static void print_stream(struct output *out, const struct out_stream_class *stream) {
  out_format(out, FRAGMENT "\"data-stream-class\", \"id\": %u", stream->id);
  if (stream->clock)
    print_property(out, "default-clock-class-id", stream->clock->name);
  print_scope(out, "packet-context", stream->packet_context);
  print_event_header(out, stream);
  print_scope(out, "event-record-common-context", stream->event_context);
  out_text(out, "}\n");
  for (const struct out_class *event = stream->classes; event; event = event->next) {
    out_format(out, FRAGMENT "\"event-record-class\", \"id\": %u, \"data-stream-class-id\": %u",
               event->id, stream->id);
    print_property(out, "name", event->source->name);
    print_attributes(out, event->source);
    print_scope(out, "specific-context", event->context);
    print_scope(out, "payload", event->payload);
    out_text(out, "}\n");
  }
}

void schema_as_json(const struct schema *schema, struct output *out) {
  print_trace(out, schema);
  for (const struct clock_class *clock = schema->clocks; clock; clock = clock->next)
    print_clock(out, clock);
  for (const struct out_stream_class *stream = schema->streams; stream; stream = stream->next)
    print_stream(out, stream);
}
