/* The top-level blocks: trace, env, clock, stream, event and callsite. Attributes that they do not
 * know are passed over, since later versions may add some. */
#include <inttypes.h>

#include "libctfread/tsdl/parser.h"

struct trace_block {
  bool has_major, has_minor, has_order;
  uint64_t major, minor;
};

static void take_trace_order(struct parser *p, const struct attribute *attribute) {
  enum byte_order order = value_byte_order(p, attribute);
  if (order == ORDER_NATIVE)
    refuse_value(p, attribute, "le, be or network in a trace");
  p->model->big_endian = order == ORDER_BIG;
}

static void take_trace(struct parser *p, const struct attribute *attribute, void *target) {
  struct trace_block *block = target;
  if (key_is(attribute, "major")) {
    block->has_major = true;
    block->major = value_unsigned(p, attribute);
  } else if (key_is(attribute, "minor")) {
    block->has_minor = true;
    block->minor = value_unsigned(p, attribute);
  } else if (key_is(attribute, "byte_order")) {
    block->has_order = true;
    take_trace_order(p, attribute);
  } else if (key_is(attribute, "uuid")) {
    p->model->has_uuid = true;
    value_uuid(p, attribute, p->model->uuid);
  } else if (key_is(attribute, "packet.header")) {
    p->model->packet_header = value_type(p, attribute);
  }
}

static void parse_trace(struct parser *p) {
  if (p->has_trace)
    build_fail(p->builder, "there is a second `trace` block");
  p->has_trace = true;
  p->trace_line = p->builder->line;
  struct trace_block block = {0};
  parse_attributes(p, take_trace, &block);
  if (p->proposal)
    return;
  if (!block.has_order)
    build_fail(p->builder, "the trace has no `byte_order`");
  if (!block.has_major || !block.has_minor)
    build_flaw(p->builder, "the trace needs `major` and `minor`");
  if (block.major != 1 || block.minor != 8)
    build_flaw(p->builder, "the trace's version is %" PRIu64 ".%" PRIu64 ", not 1.8", block.major,
               block.minor);
}

static void take_env(struct parser *p, const struct attribute *attribute, void *target) {
  (void)target;
  struct ctfread_value value = {.kind = CTFREAD_STRING, .text = attribute->text};
  if (attribute->kind == VALUE_TYPE)
    refuse_value(p, attribute, "a string or a number");
  if (attribute->kind == VALUE_NUMBER && attribute->negative)
    value = (struct ctfread_value){.kind = CTFREAD_SIGNED, .i = value_signed(p, attribute)};
  else if (attribute->kind == VALUE_NUMBER)
    value = (struct ctfread_value){.kind = CTFREAD_UNSIGNED, .u = attribute->magnitude};
  build_env(p->builder, attribute->key, value);
}

static void parse_env(struct parser *p) {
  parse_attributes(p, take_env, NULL);
}

struct clock_block {
  struct clock_class clock;
  uint64_t large_offset; /* Cycles, where a fast clock needs all 64 bits for them. */
};

static void take_clock(struct parser *p, const struct attribute *attribute, void *target) {
  struct clock_block *block = target;
  struct clock_class *clock = &block->clock;
  if (key_is(attribute, "name")) {
    clock->name = value_name(p, attribute);
  } else if (key_is(attribute, "description")) {
    clock->description = value_string(p, attribute);
  } else if (key_is(attribute, "uuid")) {
    clock->has_uuid = true;
    value_uuid(p, attribute, clock->uuid);
  } else if (key_is(attribute, "freq")) {
    clock->frequency = value_unsigned(p, attribute);
  } else if (key_is(attribute, "precision")) {
    clock->precision = value_unsigned(p, attribute);
  } else if (key_is(attribute, "offset_s")) {
    /* Just below 2^64 is a time before 1970, in the one spelling that babeltrace 1.5 reads. */
    bool wrapped = !attribute->negative && attribute->magnitude >> 32 == UINT32_MAX;
    clock->offset_seconds = wrapped ? (int64_t)attribute->magnitude : value_signed(p, attribute);
  } else if (key_is(attribute, "offset")) {
    if (attribute->magnitude > INT64_MAX && !attribute->negative)
      block->large_offset = attribute->magnitude;
    else
      clock->offset_cycles = value_signed(p, attribute);
  } else if (key_is(attribute, "absolute")) {
    clock->absolute = value_bool(p, attribute);
  }
}

static void parse_clock(struct parser *p) {
  struct clock_block block = {.clock.frequency = 1000000000};
  parse_attributes(p, take_clock, &block);
  if (!block.clock.name)
    build_fail(p->builder, "a clock has no `name`");
  struct clock_class *clock = named_clock(p, block.clock.name);
  *clock = block.clock;
  build_add_clock(p->builder, clock);
  if (block.large_offset &&
      (__builtin_add_overflow(clock->offset_seconds, block.large_offset / clock->frequency,
                              &clock->offset_seconds) ||
       __builtin_add_overflow(0, block.large_offset % clock->frequency, &clock->offset_cycles)))
    build_fail(p->builder, "the offset of clock `%s` is too large", clock->name);
}

struct stream_block {
  struct stream_class stream;
  bool has_id;
};

static void take_stream(struct parser *p, const struct attribute *attribute, void *target) {
  struct stream_block *block = target;
  if (key_is(attribute, "id")) {
    block->has_id = true;
    block->stream.id = value_unsigned(p, attribute);
  } else if (key_is(attribute, "packet.context")) {
    block->stream.packet_context = value_type(p, attribute);
  } else if (key_is(attribute, "event.header")) {
    block->stream.event_header = value_type(p, attribute);
  } else if (key_is(attribute, "event.context")) {
    block->stream.event_context = value_type(p, attribute);
  } else if (p->proposal) {
    proposal_stream_part(p, attribute, &block->stream);
  }
}

static void parse_stream(struct parser *p) {
  struct stream_block block = {0};
  parse_attributes(p, take_stream, &block);
  if (!block.has_id)
    p->unnumbered_stream_line = p->builder->line;
  struct stream_class *stream = build_add_stream(p->builder, block.stream.id);
  block.stream.model = stream->model;
  block.stream.line = stream->line;
  *stream = block.stream;
  if (p->proposal)
    proposal_finish_stream(p, stream);
}

static void take_event(struct parser *p, const struct attribute *attribute, void *target) {
  struct declared_event *event = target;
  struct ctfread_class *event_class = event->event_class;
  if (key_is(attribute, "name")) {
    event_class->name = value_name(p, attribute);
  } else if (key_is(attribute, "id")) {
    event_class->id = value_unsigned(p, attribute);
  } else if (key_is(attribute, "stream_id") || (p->proposal && key_is(attribute, "stream"))) {
    event->has_stream = true;
    event->stream_id = value_unsigned(p, attribute);
  } else if (key_is(attribute, "loglevel")) {
    event_class->has_log_level = attribute->kind != VALUE_WORDS; /* Some give a level's name. */
    event_class->log_level = event_class->has_log_level ? value_signed(p, attribute) : 0;
  } else if (key_is(attribute, "model.emf.uri")) {
    event_class->emf_uri = value_string(p, attribute);
  } else if (key_is(attribute, "context")) {
    event_class->context = value_type(p, attribute);
  } else if (key_is(attribute, "fields")) {
    event_class->payload = value_type(p, attribute);
  } else if (p->proposal && key_is(attribute, "context_fields")) {
    event->context_fields = value_unsigned(p, attribute);
  }
}

static void parse_event(struct parser *p) {
  struct declared_event event = {.event_class = build_take(p->builder, sizeof *event.event_class)};
  event.event_class->line = p->builder->line;
  parse_attributes(p, take_event, &event);
  if (!event.event_class->name) {
    build_flaw(p->builder, "an event has no `name`");
    event.event_class->name = "";
  }
  if (p->proposal)
    proposal_finish_event(p, &event);
  p->events = build_grow(p->builder, p->events, p->event_count, sizeof *p->events);
  p->events[p->event_count++] = event;
}

static void take_nothing(struct parser *p, const struct attribute *attribute, void *target) {
  (void)p, (void)attribute, (void)target;
}

static void parse_callsite(struct parser *p) {
  parse_attributes(p, take_nothing, NULL);
}

void parse_top_level(struct parser *p) {
  static const struct {
    const char *keyword;
    void (*parse)(struct parser *p);
  } blocks[] = {{"event", parse_event}, {"stream", parse_stream}, {"trace", parse_trace},
                {"env", parse_env},     {"clock", parse_clock},   {"callsite", parse_callsite}};
  for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
    if (lexer_accept(&p->lexer, blocks[i].keyword)) {
      blocks[i].parse(p);
      lexer_expect(&p->lexer, ";");
      return;
    }
  parse_declaration(p);
}
