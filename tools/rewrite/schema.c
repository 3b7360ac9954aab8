/* Builds the output's classes from the input's; see schema.h. */
#include "tools/rewrite/schema.h"

#include <stdio.h>
#include <string.h>

#include "common/base/values.h"
#include "libctfread/codec/unpack.h"
#include "tools/rewrite/spelling.h"
#include "tools/util/message.h"

enum { NANOSECONDS = 1000000000 };

/* The packet context's fields with a role, in the proposal's order. */
static const struct {
  enum role role;
  const char *name, *proposal_name;
} counters[] = {
    {ROLE_TIME, "timestamp_begin", "timestamp_begin"},
    {ROLE_END_TIME, "timestamp_end", "timestamp_end"},
    {ROLE_CONTENT_SIZE, "content_size", "content_size"},
    {ROLE_PACKET_SIZE, "packet_size", "packet_size"},
    {ROLE_SEQUENCE, "packet_seq_num", "stream_packet_count"},
    {ROLE_DISCARDED, "events_discarded", "events_discarded"},
    {ROLE_STREAM_INSTANCE, NULL, "stream_instance_id"},
    {ROLE_SEQUENCE_BITS, NULL, "stream_packet_count_bits"},
};

static const char *counter_name(const struct schema *schema, size_t index) {
  return schema->target->version == CTF_1_6 ? counters[index].proposal_name : counters[index].name;
}

static bool is_codec_field(const char *name) {
  for (int i = 0; i < CODEC_FIELDS; i++)
    if (strcmp(name, codec_field_names[i]) == 0)
      return true;
  return false;
}

/* Whether it is, or holds, a field that TSDL would take for one of our own in a header. */
static bool has_header_name(const char *name, const struct ctfread_type *type) {
  bool found = span_is(span_of(name), "magic|uuid|stream_id|stream_instance_id|id|timestamp|v");
  for (size_t i = 0; !found && i < type->member_count; i++)
    found = has_header_name(type->members[i].name, type->members[i].type);
  return found;
}

static bool is_left_out(const struct lowering *lowering, enum ctfread_scope scope,
                        const struct member *member) {
  if (scope == CTFREAD_PACKET_HEADER || scope == CTFREAD_EVENT_HEADER)
    return member->type->inner_roles || has_header_name(member->name, member->type);
  if (scope == CTFREAD_EVENT_CONTEXT) /* The proposal has this in the extended header. */
    return lowering->target == CTF_1_6 && member->type->kind == TYPE_INTEGER &&
           strcmp(member->name, "missing_fields") == 0;
  return scope == CTFREAD_PACKET_CONTEXT &&
         (member->type->roles ||
          (context_is_coded(lowering->scopes[scope]) && is_codec_field(member->name)));
}

/* The input's own fields in its headers go behind ours. The proposal's headers are fixed, and a
 * merged trace has one packet header for all. */
static struct lowering lowering_for(const struct schema *schema, struct pool *pool,
                                    const struct model *model, const struct stream_class *stream) {
  struct lowering lowering = {
      .target = schema->target->version, .pool = pool, .omits = is_left_out};
  bool keeps_headers = lowering.target != CTF_1_6 && model->version != CTF_1_6;
  if (keeps_headers && !schema->target->is_merged)
    lowering.scopes[CTFREAD_PACKET_HEADER] = model->packet_header;
  if (stream) {
    lowering.scopes[CTFREAD_PACKET_CONTEXT] = stream->packet_context;
    lowering.scopes[CTFREAD_EVENT_HEADER] = keeps_headers ? stream->event_header : NULL;
    lowering.scopes[CTFREAD_STREAM_CONTEXT] = stream->event_context;
  }
  return lowering;
}

/* The first field of a header that holds data and is not in `kept`, or NULL. An enumeration there
 * only chooses the header's form. */
static const char *dropped_field(const struct ctfread_type *header, const struct shape *kept) {
  for (size_t i = 0; header && i < header->member_count; i++) {
    const struct member *member = &header->members[i];
    const struct shape *ours = kept ? shape_member(kept, member->name) : NULL;
    if (member->type->roles || member->type->is_enum || (ours && ours->origin == FROM_MEMBER))
      continue;
    const char *name = member->type->kind == TYPE_STRUCT || member->type->kind == TYPE_VARIANT
                           ? dropped_field(member->type, NULL)
                           : member->name;
    if (name)
      return name;
  }
  return NULL;
}

static void warn_of_dropped_fields(const struct schema *schema,
                                   const struct out_stream_class *stream) {
  static bool has_warned;
  const struct model *model = stream->source->model;
  const char *name = dropped_field(model->packet_header, schema->packet_header);
  if (!name && model->version != CTF_1_6)
    name = dropped_field(stream->source->event_header, stream->header_fields);
  if (name && !has_warned)
    warning("the header field `%s` has no place in the output's headers, and is left out", name);
  has_warned |= name != NULL;
}

/* `event_name` is NULL where the field belongs to the whole stream. */
static _Noreturn void refuse(const struct ctfread_item *item, const char *event_name,
                             const struct lowering *lowering) {
  die(EXIT_FAILED, "%s: %s: %s%s", ctfread_trace_path(item->trace),
      event_name ? event_name : "a stream", lowering->refusal,
      event_name ? "; -e can leave the event out" : "");
}

/* Clocks */

static bool has_clock(const struct schema *schema, const char *name) {
  for (const struct clock_class *clock = schema->clocks; clock; clock = clock->next)
    if (strcmp(clock->name, name) == 0)
      return true;
  return strcmp(name, "none") == 0; /* In CTF 1.6 that says that there is none. */
}

/* Stock readers want an identifier for a name, and fewer cycles than make a second. */
static void add_clock(struct schema *schema, struct clock_class clock) {
  if (schema->target->version != CTF_2 && !is_identifier(clock.name))
    clock.name = "trace_clock";
  while (has_clock(schema, clock.name))
    clock.name = joined(&schema->pool, clock.name, "_", "");
  if (clock.frequency <= INT64_MAX) {
    int64_t frequency = (int64_t)clock.frequency, rest = clock.offset_cycles % frequency;
    uint64_t seconds = clock.offset_cycles / frequency - (rest < 0);
    clock.offset_seconds = (int64_t)(clock.offset_seconds + seconds);
    clock.offset_cycles = rest < 0 ? rest + frequency : rest;
  }
  clock.next = NULL;
  struct clock_class **end = &schema->clocks;
  while (*end)
    end = &(*end)->next;
  *end = memcpy(must_have(pool_take(&schema->pool, sizeof clock)), &clock, sizeof clock);
}

static const struct clock_class *clock_for(const struct schema *schema,
                                           const struct stream_class *stream) {
  const struct clock_class *ours = schema->clocks, *theirs = stream->model->clocks;
  for (; !schema->target->is_merged && theirs && theirs != stream->clock; theirs = theirs->next)
    ours = ours->next;
  return stream->clock ? ours : NULL;
}

/* Stream classes */

static void add_counters(const struct schema *schema, struct lowering *lowering,
                         struct shape *context, unsigned roles) {
  const struct shape *first_of_input = context->first;
  for (size_t i = 0; i < sizeof counters / sizeof *counters; i++) {
    const char *name = counter_name(schema, i);
    enum role role = counters[i].role;
    if (name && shape_member(context, name))
      snprintf(lowering->refusal, sizeof lowering->refusal,
               "field `%s` has a name that means something else in a packet", name);
    if (name && roles & ROLE_BIT(role))
      shape_insert(
          context,
          shape_number(lowering->pool, name, role == ROLE_SEQUENCE_BITS ? 8 : 64, FROM_GIVEN, role),
          first_of_input);
  }
}

/* Each packet of a merged trace says whose it is. */
static void add_identity(struct pool *pool, struct shape *context,
                         const struct ctfread_trace *trace) {
  struct shape *index = (struct shape *)shape_member(context, "process_index");
  if (index) /* It was merged before. */
    *index = (struct shape){.type = index->type,
                            .name = index->name,
                            .spelling = index->spelling,
                            .origin = FROM_GIVEN,
                            .from = GIVEN_PROCESS,
                            .next = index->next};
  else
    shape_insert(context, shape_number(pool, "process_index", 32, FROM_GIVEN, GIVEN_PROCESS), NULL);
  if (!shape_member(context, "source_stream"))
    shape_insert(context, shape_number(pool, "source_stream", 32, FROM_GIVEN, GIVEN_SOURCE_STREAM),
                 NULL);
  const struct ctfread_value *pid = ctfread_trace_env(trace, "vpid"),
                             *name = ctfread_trace_env(trace, "procname");
  if (pid && pid->kind != CTFREAD_STRING && !shape_member(context, "vpid"))
    shape_insert(context, shape_number(pool, "vpid", 32, FROM_GIVEN, GIVEN_PID), NULL);
  if (name && name->kind == CTFREAD_STRING && !shape_member(context, "procname"))
    shape_insert(context, shape_string(pool, "procname", GIVEN_PROCESS_NAME), NULL);
}

static void add_tail(const struct tail *tail, struct lowering *lowering, struct shape *context) {
  for (int i = 0; tail->total && i < CODEC_FIELDS; i++) {
    const char *name = codec_field_names[i];
    if (shape_member(context, name))
      snprintf(lowering->refusal, sizeof lowering->refusal,
               "field `%s` has a name that the codecs need", name);
    if (tail->size[i])
      shape_insert(context,
                   tail->is_bytes[i]
                       ? shape_bytes(lowering->pool, name, tail->size[i], FROM_CODEC, 0)
                       : shape_number(lowering->pool, name, 8 * tail->size[i], FROM_CODEC, 0),
                   NULL);
  }
}

static unsigned roles_for(const struct schema *schema, const struct stream_class *stream) {
  unsigned optional =
      ROLE_BIT(ROLE_SEQUENCE) | ROLE_BIT(ROLE_DISCARDED) | ROLE_BIT(ROLE_STREAM_INSTANCE);
  const struct ctfread_type *header = stream->model->packet_header,
                            *context = stream->packet_context;
  unsigned roles =
      schema->target->is_merged
          ? optional
          : optional & ((header ? header->inner_roles : 0) | (context ? context->inner_roles : 0));
  return roles | ROLE_BIT(ROLE_CONTENT_SIZE) | ROLE_BIT(ROLE_PACKET_SIZE) |
         (roles & ROLE_BIT(ROLE_SEQUENCE) ? ROLE_BIT(ROLE_SEQUENCE_BITS) : 0) |
         (stream->clock ? ROLE_BIT(ROLE_TIME) | ROLE_BIT(ROLE_END_TIME) : 0);
}

/* The input's type if it has one of the two, and else the one that suits its ids. */
static enum header_type header_for(const struct schema *schema, const struct stream_class *stream) {
  if (!stream->clock && schema->target->version != CTF_1_6)
    return HEADER_ID_ONLY;
  if (schema->target->is_merged) /* Nobody knows yet how many classes there will be. */
    return HEADER_TYPE_2;
  int id = type_member(stream->event_header, "id");
  unsigned bits = id < 0 ? 0 : stream->event_header->members[id].type->bits;
  bool is_escaped =
      stream->extended_header || (id >= 0 && stream->event_header->members[id].type->is_enum);
  if (is_escaped && (bits == 5 || bits == 16))
    return bits == 5 ? HEADER_TYPE_1 : HEADER_TYPE_2;
  return !stream->class_count || stream->classes[stream->class_count - 1]->id < 31 ? HEADER_TYPE_1
                                                                                   : HEADER_TYPE_2;
}

static struct out_stream_class *lower_stream(const struct schema *schema, struct lowering *lowering,
                                             const struct stream_class *source,
                                             const struct ctfread_trace *trace) {
  struct out_stream_class *stream = must_have(pool_take(lowering->pool, sizeof *stream));
  stream->is_state = source->model->ours && source->id == STATE_STREAM_CLASS;
  stream->clock = clock_for(schema, source);
  stream->header = header_for(schema, source);
  stream->classes_end = &stream->classes;
  stream->packet_context = shape_of_scope(lowering, CTFREAD_PACKET_CONTEXT);
  stream->header_fields = shape_of_scope(lowering, CTFREAD_EVENT_HEADER);
  stream->header_align =
      stream->header_fields->type.align > 8 ? stream->header_fields->type.align : 8;
  stream->header_fields->type.align =
      1; /* They are the end of a structure, not one of their own. */
  stream->event_context = shape_of_scope(lowering, CTFREAD_STREAM_CONTEXT);
  add_counters(schema, lowering, stream->packet_context, roles_for(schema, source));
  if (schema->target->is_merged)
    add_identity(lowering->pool, stream->packet_context, trace);
  add_tail(packer_tail(schema->target->packer), lowering, stream->packet_context);
  return stream;
}

static struct out_stream_class *stream_with_id(const struct schema *schema, uint64_t id) {
  struct out_stream_class *stream = schema->streams;
  while (stream && stream->id != id)
    stream = stream->next;
  return stream;
}

static struct out_class *add_class(struct out_stream_class *stream, struct out_class *event_class,
                                   uint64_t id) {
  if (id > UINT32_MAX)
    die(EXIT_FAILED, "event %s: there is no 32-bit id left for it", event_class->source->name);
  event_class->id = id;
  stream->next_id = id < stream->next_id ? stream->next_id : id + 1;
  *stream->classes_end = event_class;
  stream->classes_end = &event_class->next;
  return event_class;
}

static void add_packed_class(struct schema *schema, struct out_stream_class *stream) {
  static const struct ctfread_class source = {.name = PACKED_EVENT_NAME};
  static const char *const path[] = {"size"};
  struct out_class *packed = must_have(pool_take(&schema->pool, sizeof *packed));
  *packed = (struct out_class){.source = &source,
                               .context = shape_structure(&schema->pool),
                               .payload = shape_structure(&schema->pool)};
  struct shape *data = shape_bytes(&schema->pool, "data", 0, FROM_CODEC, 0);
  data->type.length_kind = LENGTH_FIELD;
  data->type.location = (struct location){.scope = CTFREAD_PAYLOAD, .path = path, .length = 1};
  data->reference = path[0];
  shape_insert(packed->payload, shape_number(&schema->pool, path[0], 32, FROM_CODEC, 0), NULL);
  shape_insert(packed->payload, data, NULL);
  stream->packed = add_class(stream, packed, stream->next_id);
}

/* It keeps the input's id if it can, and only `state` gets the id by which readers know that. */
static struct out_stream_class *add_stream(struct schema *schema, struct out_stream_class *stream,
                                           const struct stream_class *source) {
  uint64_t id = source->id <= UINT32_MAX ? source->id : 0;
  while (stream_with_id(schema, id) ||
         (schema->target->is_merged && id == STATE_STREAM_CLASS && !stream->is_state))
    id = (id + 1) & UINT32_MAX;
  stream->id = id;
  stream->source = source;
  warn_of_dropped_fields(schema, stream);
  struct out_stream_class **end = &schema->streams;
  while (*end)
    end = &(*end)->next;
  return *end = stream;
}

static bool wraps_packets(const struct schema *schema) {
  return packer_hides_events(schema->target->packer) && schema->target->version != CTF_1_6;
}

static bool streams_match(const struct out_stream_class *a, const struct out_stream_class *b) {
  return a->is_state == b->is_state && a->clock == b->clock &&
         shape_equal(a->packet_context, b->packet_context) &&
         shape_equal(a->header_fields, b->header_fields) &&
         shape_equal(a->event_context, b->event_context);
}

struct out_stream_class *schema_stream(struct schema *schema, const struct ctfread_item *item) {
  const struct stream_class *source = item_packet(item)->stream;
  struct out_stream_class *stream = schema->streams;
  while (stream && (schema->target->is_merged || stream->source != source))
    stream = stream->next;
  if (stream)
    return stream;
  struct pool scratch = {0};
  struct lowering lowering = lowering_for(schema, &scratch, source->model, source);
  const struct out_stream_class *wanted = lower_stream(schema, &lowering, source, item->trace);
  if (lowering.refusal[0])
    refuse(item, NULL, &lowering);
  for (stream = schema->streams; stream && !streams_match(stream, wanted);)
    stream = stream->next;
  pool_free(&scratch);
  if (stream)
    return stream;
  lowering.pool = &schema->pool;
  stream = add_stream(schema, lower_stream(schema, &lowering, source, item->trace), source);
  if (wraps_packets(schema))
    add_packed_class(schema, stream);
  return stream;
}

/* Event classes */

static struct out_class *lower_class(struct lowering *lowering,
                                     const struct ctfread_class *source) {
  struct out_class *event_class = must_have(pool_take(lowering->pool, sizeof *event_class));
  event_class->source = source;
  lowering->scopes[CTFREAD_EVENT_CONTEXT] = source->context;
  lowering->scopes[CTFREAD_PAYLOAD] = source->payload;
  /* In CTF 1.6 the context becomes the first fields, and both must keep their layout. */
  lowering->all_bytes = lowering->target == CTF_1_6 && source->context &&
                        source->context->member_count > (source->missing_member >= 0);
  event_class->context = shape_of_scope(lowering, CTFREAD_EVENT_CONTEXT);
  event_class->payload = shape_of_scope(lowering, CTFREAD_PAYLOAD);
  for (const struct shape *field = event_class->context->first;
       field && lowering->target == CTF_1_6; field = field->next)
    if (shape_member(event_class->payload, field->name))
      snprintf(lowering->refusal, sizeof lowering->refusal,
               "field `%s` is in both its context and its payload, which CTF 1.6 cannot hold",
               field->name);
  return event_class;
}

static bool classes_match(const struct out_class *a, const struct out_class *b) {
  return strcmp(a->source->name, b->source->name) == 0 &&
         a->source->log_level == b->source->log_level && shape_equal(a->context, b->context) &&
         shape_equal(a->payload, b->payload);
}

struct out_class *schema_class(struct schema *schema, struct out_stream_class *stream,
                               const struct ctfread_item *event) {
  const struct ctfread_class *source = event->event_class;
  struct out_class *found = schema->target->is_merged ? NULL : stream->classes;
  while (found && found->source != source)
    found = found->next;
  if (found)
    return found;
  struct pool scratch = {0};
  struct lowering lowering = lowering_for(schema, &scratch, source->stream->model, source->stream);
  const struct out_class *wanted = lower_class(&lowering, source);
  if (lowering.refusal[0])
    refuse(event, source->name, &lowering);
  for (found = stream->classes;
       found && (found == stream->packed || !classes_match(found, wanted));)
    found = found->next;
  pool_free(&scratch);
  lowering.pool = &schema->pool;
  return found ? found : add_class(stream, lower_class(&lowering, source), stream->next_id);
}

const struct out_class *schema_twin(struct schema *schema, struct out_stream_class *stream,
                                    struct out_class *event_class) {
  if (!event_class->twin) {
    struct out_class *twin = must_have(pool_take(&schema->pool, sizeof *twin));
    *twin = (struct out_class){.source = event_class->source,
                               .context = shape_structure(&schema->pool),
                               .payload = event_class->payload};
    *twin->context = *event_class->context;
    shape_insert(twin->context,
                 shape_number(&schema->pool, "missing_fields", 32, FROM_GIVEN, GIVEN_MISSING),
                 twin->context->first);
    event_class->twin = add_class(stream, twin, stream->next_id);
  }
  return event_class->twin;
}

/* Schemas */

static void start_schema(struct schema *schema, const struct target *target, const uint8_t *uuid) {
  *schema = (struct schema){.target = target};
  if (uuid) {
    memcpy(schema->uuid, uuid, sizeof schema->uuid);
  } else {
    random_fill(schema->uuid, sizeof schema->uuid);
    schema->uuid[6] = 0x40 | (schema->uuid[6] & 0x0f); /* RFC 4122: version 4, variant 1. */
    schema->uuid[8] = 0x80 | (schema->uuid[8] & 0x3f);
  }
}

static void set_packet_header(struct schema *schema, struct shape *header, bool has_instances) {
  struct pool *pool = &schema->pool;
  const struct shape *theirs = header->first;
  shape_insert(header, shape_number(pool, "magic", 32, FROM_GIVEN, ROLE_MAGIC), theirs);
  shape_insert(header, shape_bytes(pool, "uuid", sizeof schema->uuid, FROM_GIVEN, ROLE_UUID),
               theirs);
  shape_insert(header, shape_number(pool, "stream_id", 32, FROM_GIVEN, ROLE_STREAM_CLASS), theirs);
  if (has_instances && schema->target->version != CTF_1_6)
    shape_insert(header,
                 shape_number(pool, "stream_instance_id", 64, FROM_GIVEN, ROLE_STREAM_INSTANCE),
                 theirs);
  schema->packet_header = header;
}

/* What the target cannot hold is left out here, and refused only if the input then uses it. */
static void declare_stream(struct schema *schema, const struct stream_class *source) {
  struct lowering lowering = lowering_for(schema, &schema->pool, source->model, source);
  struct out_stream_class *stream = lower_stream(schema, &lowering, source, NULL);
  if (lowering.refusal[0])
    return;
  add_stream(schema, stream, source);
  for (size_t i = 0; i < source->class_count; i++) {
    const struct ctfread_class *each = source->classes[i];
    if (context_is_coded(source->packet_context) && strcmp(each->name, PACKED_EVENT_NAME) == 0)
      continue;
    lowering.refusal[0] = 0;
    struct out_class *event_class = lower_class(&lowering, each);
    if (!lowering.refusal[0]) /* The upper half of the ids stays free for our own classes. */
      add_class(stream, event_class, each->id <= INT32_MAX ? each->id : stream->next_id);
  }
  if (wraps_packets(schema))
    add_packed_class(schema, stream);
}

void schema_for_trace(struct schema *schema, const struct target *target,
                      const struct model *model) {
  unsigned roles = model->packet_header ? model->packet_header->inner_roles : 0;
  for (const struct stream_class *stream = model->streams; stream; stream = stream->next)
    roles |= stream->packet_context ? stream->packet_context->inner_roles : 0;
  start_schema(schema, target, model->has_uuid ? model->uuid : NULL);
  struct lowering lowering = lowering_for(schema, &schema->pool, model, NULL);
  set_packet_header(schema, shape_of_scope(&lowering, CTFREAD_PACKET_HEADER),
                    roles & ROLE_BIT(ROLE_STREAM_INSTANCE));
  if (lowering.refusal[0])
    die(EXIT_FAILED, "a packet header: %s", lowering.refusal);
  schema->env = model->env;
  for (const struct clock_class *clock = model->clocks; clock; clock = clock->next)
    add_clock(schema, *clock);
  for (size_t i = 0; i < model->stream_count; i++)
    declare_stream(schema, model->streams_by_id[i]);
}

void schema_for_merge(struct schema *schema, const struct target *target, int64_t origin_seconds) {
  start_schema(schema, target, NULL);
  set_packet_header(schema, shape_structure(&schema->pool), true);
  add_clock(schema, (struct clock_class){.name = "merged",
                                         .absolute = true,
                                         .frequency = NANOSECONDS,
                                         .offset_seconds = origin_seconds});
}
