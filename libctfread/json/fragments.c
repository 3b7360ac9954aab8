/* The front end for CTF 2: a sequence of JSON objects, each after a record separator. */
#include <inttypes.h>
#include <string.h>

#include "common/format/classes.h"
#include "libctfread/json/parser.h"

enum { SEPARATOR = 0x1e };

struct sequence {
  struct builder *b;
  json_tokener *tokener;
  json_object *fragment;
  size_t count;
  unsigned trace_line;
};

static void read_preamble(struct sequence *s, json_object *fragment) {
  struct builder *b = s->b;
  if (required_unsigned(b, fragment, "version") != 2)
    build_fail(b, "the preamble's `version` must be 2");
  json_object *uuid = optional_property(b, fragment, "uuid", json_type_array);
  if (!uuid)
    return;
  b->model->has_uuid = true;
  for (size_t i = 0; i < 16; i++) {
    uint64_t byte = json_object_array_length(uuid) == 16
                        ? as_unsigned(b, json_object_array_get_idx(uuid, i), "uuid")
                        : UINT64_MAX;
    if (byte > 255)
      build_fail(b, "`uuid` must be an array of 16 bytes");
    b->model->uuid[i] = byte;
  }
}

static void read_environment(struct builder *b, json_object *environment) {
  struct json_object_iter each;
  json_object_object_foreachC(environment, each) {
    struct ctfread_value value = {.kind = CTFREAD_STRING};
    if (json_object_is_type(each.val, json_type_string))
      value.text = json_object_get_string(each.val);
    else if (json_object_get_int64(checked(b, each.val, each.key, json_type_int)) < 0)
      value = (struct ctfread_value){.kind = CTFREAD_SIGNED, .i = json_object_get_int64(each.val)};
    else
      value =
          (struct ctfread_value){.kind = CTFREAD_UNSIGNED, .u = json_object_get_uint64(each.val)};
    build_env(b, each.key, value);
  }
}

static void read_trace(struct sequence *s, json_object *fragment) {
  struct builder *b = s->b;
  if (s->trace_line)
    build_fail(b, "there is a second trace class");
  if (b->model->stream_count)
    build_flaw(b, "the trace class comes after a data stream class");
  s->trace_line = b->line;
  json_object *environment = optional_property(b, fragment, "environment", json_type_object);
  if (environment)
    read_environment(b, environment);
  b->model->packet_header = optional_field_class(b, fragment, "packet-header-field-class");
}

static void read_origin(struct builder *b, json_object *fragment, struct clock_class *clock) {
  json_object *origin;
  if (!json_object_object_get_ex(fragment, "origin", &origin))
    return;
  if (json_object_is_type(origin, json_type_object)) {
    check_keys(b, origin, "namespace name uid ", "");
    optional_property(b, origin, "namespace", json_type_string);
    required_text(b, origin, "name");
    required_text(b, origin, "uid");
    return;
  }
  as_choice(b, required_text(b, fragment, "origin"), "origin",
            (const char *[]){"unix-epoch", NULL});
  clock->absolute = true;
}

static void read_offset(struct builder *b, json_object *offset, struct clock_class *clock) {
  check_keys(b, offset, "seconds cycles ", "");
  json_object *seconds = optional_property(b, offset, "seconds", json_type_int);
  uint64_t cycles = unsigned_or(b, offset, "cycles", 0);
  if (cycles > INT64_MAX || json_object_get_uint64(seconds) > INT64_MAX)
    build_fail(b, "the offset of clock `%s` is too large", clock->name);
  if (cycles >= clock->frequency)
    build_flaw(b, "the `cycles` of a clock's offset must be less than its frequency");
  clock->offset_seconds = json_object_get_int64(seconds);
  clock->offset_cycles = (int64_t)cycles;
}

/* A `uid` is any text, but those that came from CTF 1 are UUIDs. */
static bool uuid_from_text(const char *text, uint8_t uuid[16]) {
  for (int i = 0; i < 16; i++, text += 2) {
    text += *text == '-';
    if (strspn(text, "0123456789abcdefABCDEF") < 2)
      return false;
    uuid[i] = strtoul((char[]){text[0], text[1], 0}, NULL, 16);
  }
  return !*text;
}

static void read_clock(struct sequence *s, json_object *fragment) {
  struct builder *b = s->b;
  struct clock_class *clock = build_take(b, sizeof *clock);
  clock->name = build_text(b, required_text(b, fragment, "id"));
  clock->frequency = required_unsigned(b, fragment, "frequency");
  clock->precision = unsigned_or(b, fragment, "precision", 0);
  unsigned_or(b, fragment, "accuracy", 0);
  if (has_property(fragment, "description"))
    clock->description = build_text(b, required_text(b, fragment, "description"));
  clock->has_uuid = uuid_from_text(text_or(b, fragment, "uid", ""), clock->uuid);
  build_add_clock(b, clock);
  read_origin(b, fragment, clock);
  json_object *offset = optional_property(b, fragment, "offset-from-origin", json_type_object);
  if (offset)
    read_offset(b, offset, clock);
}

static void read_stream(struct sequence *s, json_object *fragment) {
  struct builder *b = s->b;
  struct stream_class *stream = build_add_stream(b, unsigned_or(b, fragment, "id", 0));
  const char *clock = text_or(b, fragment, "default-clock-class-id", NULL);
  stream->clock = clock ? build_find_clock(b, clock) : NULL;
  if (clock && !stream->clock)
    build_fail(b, "clock `%s` is not declared before its use", clock);
  stream->packet_context = optional_field_class(b, fragment, "packet-context-field-class");
  stream->event_header = optional_field_class(b, fragment, "event-record-header-field-class");
  stream->event_context =
      optional_field_class(b, fragment, "event-record-common-context-field-class");
}

/* Attributes are free in form, so one of another type is only ignored. */
static const char *class_attribute(json_object *fragment, const char *key) {
  json_object *all = json_object_object_get(fragment, "attributes");
  json_object *value = json_object_object_get(json_object_object_get(all, CLASS_ATTRIBUTES), key);
  return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

static void read_attributes(struct builder *b, json_object *fragment,
                            struct ctfread_class *event_class) {
  const char *uri = class_attribute(fragment, CLASS_URI_ATTRIBUTE);
  const char *level = class_attribute(fragment, CLASS_LEVEL_ATTRIBUTE);
  event_class->emf_uri = uri ? build_text(b, uri) : NULL;
  for (int i = 0; level && level_name(i); i++)
    if (!strcmp(level, level_name(i))) {
      event_class->has_log_level = true;
      event_class->log_level = i;
    }
}

static void read_event(struct sequence *s, json_object *fragment) {
  struct builder *b = s->b;
  struct ctfread_class *event_class = build_take(b, sizeof *event_class);
  event_class->line = b->line;
  event_class->id = unsigned_or(b, fragment, "id", 0);
  event_class->name = build_text(b, text_or(b, fragment, "name", ""));
  event_class->context = optional_field_class(b, fragment, "specific-context-field-class");
  event_class->payload = optional_field_class(b, fragment, "payload-field-class");
  read_attributes(b, fragment, event_class);
  uint64_t stream_id = unsigned_or(b, fragment, "data-stream-class-id", 0);
  struct stream_class *stream = build_find_stream(b, stream_id);
  if (!stream)
    build_fail(b, "data stream class %" PRIu64 " is not declared before its use", stream_id);
  build_add_class(stream, event_class);
}

static void read_alias(struct sequence *s, json_object *fragment) {
  add_alias(s->b, fragment);
}

#define NAMED "namespace name uid "

static const struct fragment_reader {
  const char *name;
  void (*read)(struct sequence *s, json_object *fragment);
  const char *keys;
} readers[] = {
    {"preamble", read_preamble, "version uuid "},
    {"field-class-alias", read_alias, "name field-class "},
    {"trace-class", read_trace, NAMED "environment packet-header-field-class "},
    {"clock-class", read_clock,
     NAMED "id frequency description origin offset-from-origin precision accuracy "},
    {"data-stream-class", read_stream,
     NAMED "id default-clock-class-id packet-context-field-class "
           "event-record-header-field-class event-record-common-context-field-class "},
    {"event-record-class", read_event,
     NAMED "id data-stream-class-id specific-context-field-class payload-field-class "},
};

static void read_fragment(struct sequence *s, json_object *fragment) {
  struct builder *b = s->b;
  const char *name = required_text(b, checked(b, fragment, "fragment", json_type_object), "type");
  if ((s->count++ == 0) != !strcmp(name, "preamble"))
    build_fail(b, "the first fragment, and no other, must be a preamble");
  for (const char *const *key = (const char *[]){"namespace", "name", "uid", NULL}; *key; key++)
    optional_property(b, fragment, *key, json_type_string);
  for (size_t i = 0; i < sizeof readers / sizeof *readers; i++)
    if (!strcmp(name, readers[i].name)) {
      check_keys(b, fragment, "type ", readers[i].keys);
      readers[i].read(s, fragment);
      return;
    }
  build_fail(b, "\"%s\" is not a type of fragment", name);
}

static unsigned count_lines(const char *text, size_t size) {
  unsigned lines = 0;
  for (size_t i = 0; i < size; i++)
    lines += text[i] == '\n';
  return lines;
}

static void parse_record(struct sequence *s, const char *text, size_t size) {
  size_t blanks = strspn(text, " \t\r\n");
  if (blanks >= size)
    return;
  s->b->line += count_lines(text, blanks);
  text += blanks;
  size -= blanks;
  json_tokener_reset(s->tokener);
  json_object_put(s->fragment);
  s->fragment = json_tokener_parse_ex(s->tokener, text, (int)size);
  enum json_tokener_error error = json_tokener_get_error(s->tokener);
  size_t used = json_tokener_get_parse_end(s->tokener);
  if (error == json_tokener_success && used + strspn(text + used, " \t\r\n") < size)
    error = json_tokener_error_parse_unexpected;
  if (error != json_tokener_success) {
    s->b->line += count_lines(text, used < size ? used : size);
    if (error == json_tokener_error_depth)
      build_fail(s->b, "types nest deeper than the limit of %d", MODEL_MAX_DEPTH);
    build_fail(s->b, "not JSON: %s",
               error == json_tokener_continue ? "the fragment is cut off"
                                              : json_tokener_error_desc(error));
  }
  read_fragment(s, s->fragment);
}

static void release(void *held) {
  struct sequence *s = held;
  json_object_put(s->fragment);
  json_tokener_free(s->tokener);
}

void parse_fragments(struct builder *builder, const char *text, size_t size) {
  struct sequence *s = build_scratch(builder, sizeof *s);
  s->b = builder;
  s->tokener = json_tokener_new_ex(3 * MODEL_MAX_DEPTH + 8); /* A member takes three levels. */
  if (!s->tokener)
    build_fail(builder, "out of memory");
  builder->held = s;
  builder->release = release;
  json_tokener_set_flags(s->tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
  unsigned line = 1;
  for (const char *at = text, *end = text + size; at < end;) {
    const char *separator = memchr(at, SEPARATOR, end - at);
    size_t length = (separator ? separator : end) - at;
    builder->line = line;
    parse_record(s, at, length);
    line += count_lines(at, length);
    at += length + 1;
  }
  if (!s->count)
    build_fail(builder, "the metadata has no preamble");
  builder->line = s->trace_line;
  build_finish(builder);
}
