/* Builds the output's classes from the input's; see schema.h. */
#include "tools/rewrite/schema.h"

#include <stdio.h>
#include <string.h>
#include <uuid/uuid.h>

#include "common/base/clock.h"
#include "common/format/ids.h"
#include "common/format/rewritten.h"
#include "libctfread/codec/unpack.h"
#include "libctfread/inside.h"
#include "tools/rewrite/tsdl_names.h"
#include "tools/util/message.h"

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

static struct out_stream_class *lower_stream(const struct schema *schema, struct lowering *lowering,
                                             const struct stream_class *source,
                                             const struct ctfread_trace *trace) {
  struct out_stream_class *stream = must_have(pool_take(lowering->pool, sizeof *stream));
  stream->is_state = source->model->ours && source->id == STATE_STREAM;
  stream->clock = clock_for(schema, source);
  stream->header = header_for(schema->target, source);
  stream->classes_end = &stream->classes;
  stream->packet_context = packet_context_for(schema->target, lowering, source, trace);
  stream->header_fields = shape_of_scope(lowering, CTFREAD_EVENT_HEADER);
  stream->header_align =
      stream->header_fields->type.align > 8 ? stream->header_fields->type.align : 8;
  /* They are the end of a structure, not one of their own. */
  stream->header_fields->type.align = 1;
  stream->event_context = shape_of_scope(lowering, CTFREAD_STREAM_CONTEXT);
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
  static const struct ctfread_class source = {.name = PACKED_EVENT};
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

static struct out_stream_class *append_stream(struct schema *schema,
                                              struct out_stream_class *stream) {
  struct out_stream_class **end = &schema->streams;
  while (*end)
    end = &(*end)->next;
  return *end = stream;
}

/* It keeps the input's id if it can, and only `state` gets the id by which readers know that. */
static struct out_stream_class *add_stream(struct schema *schema, struct out_stream_class *stream,
                                           const struct stream_class *source) {
  uint64_t id = source->id <= UINT32_MAX ? source->id : 0;
  while (stream_with_id(schema, id) || id == PRIVATE_STREAM ||
         (schema->target->is_merged && id == STATE_STREAM && !stream->is_state))
    id = (id + 1) & UINT32_MAX;
  stream->id = id;
  stream->source = source;
  warn_of_dropped_fields(source, schema->packet_header, stream->header_fields);
  return append_stream(schema, stream);
}

static bool wraps_packets(const struct schema *schema) {
  return packer_hides_events(schema->target->packer) && schema->target->version != CTF_1_6;
}

struct out_stream_class *schema_private_stream(struct schema *schema, struct shape *payload) {
  static const struct ctfread_class source = {.name = PROCESS_EVENT};
  const struct target *target = schema->target;
  struct out_stream_class *stream = stream_with_id(schema, PRIVATE_STREAM);
  if (stream)
    return stream;
  stream = must_have(pool_take(&schema->pool, sizeof *stream));
  struct out_class *event_class = must_have(pool_take(&schema->pool, sizeof *event_class));
  *stream = (struct out_stream_class){
      .id = PRIVATE_STREAM,
      .clock = schema->first_clock,
      .header = schema->first_clock || target->version == CTF_1_6 ? HEADER_TYPE_1 : HEADER_ID_ONLY,
      .header_fields = shape_structure(&schema->pool),
      .header_align = 8,
      .packet_context = own_packet_context(target, &schema->pool, schema->first_clock,
                                           shape_member(schema->packet_header, RING_FIELD)),
      .event_context = shape_structure(&schema->pool),
      .classes_end = &stream->classes};
  *event_class = (struct out_class){
      .source = &source, .context = shape_structure(&schema->pool), .payload = payload};
  add_class(stream, event_class, 0);
  if (wraps_packets(schema))
    add_packed_class(schema, stream);
  return append_stream(schema, stream);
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
  struct lowering lowering = lowering_for(schema->target, &scratch, source->model, source);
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
  return ctfread_class_level(a->source) == ctfread_class_level(b->source) &&
         !strcmp(a->source->emf_uri ?: "", b->source->emf_uri ?: "") &&
         shape_equal(a->context, b->context) && shape_equal(a->payload, b->payload);
}

static __attribute__((noinline)) struct out_class *match_class(struct schema *schema,
                                                               struct out_stream_class *stream,
                                                               const struct ctfread_item *event) {
  const struct ctfread_class *source = event->event_class;
  struct pool scratch = {0};
  struct lowering lowering =
      lowering_for(schema->target, &scratch, source->stream->model, source->stream);
  const struct out_class *wanted = lower_class(&lowering, source);
  if (lowering.refusal[0])
    refuse(event, source->name, &lowering);
  char id[16];
  snprintf(id, sizeof id, "%u ", stream->id);
  const char *key = joined(&scratch, id, source->name, "");
  struct out_class **latest = dict_get(&schema->by_name, key, strlen(key), sizeof(void *), NULL);
  struct out_class *found = *latest;
  while (found && !classes_match(found, wanted))
    found = found->namesake;
  pool_free(&scratch);
  if (!found) {
    lowering.pool = &schema->pool;
    found = add_class(stream, lower_class(&lowering, source), stream->next_id);
    found->namesake = *latest;
    *latest = found;
  }
  return map_put(&schema->by_source, (uintptr_t)source)->pointer = found;
}

struct out_class *schema_class(struct schema *schema, struct out_stream_class *stream,
                               const struct ctfread_item *event) {
  return map_pointer(&schema->by_source, (uintptr_t)event->event_class)
             ?: match_class(schema, stream, event);
}

const struct out_class *schema_with_missing(struct schema *schema, struct out_stream_class *stream,
                                            struct out_class *event_class) {
  if (!event_class->with_missing) {
    struct out_class *with_missing = must_have(pool_take(&schema->pool, sizeof *with_missing));
    *with_missing = (struct out_class){.source = event_class->source,
                                       .context = shape_structure(&schema->pool),
                                       .payload = event_class->payload};
    *with_missing->context = *event_class->context;
    shape_insert(with_missing->context,
                 shape_number(&schema->pool, MISSING_FIELD, 32, FROM_GIVEN, GIVEN_MISSING),
                 with_missing->context->first);
    event_class->with_missing = add_class(stream, with_missing, stream->next_id);
  }
  return event_class->with_missing;
}

/* Schemas */

static void start_schema(struct schema *schema, const struct target *target, const uint8_t *uuid) {
  *schema = (struct schema){.target = target};
  if (uuid)
    uuid_copy(schema->uuid, uuid);
  else
    uuid_generate_random(schema->uuid);
}

/* What the target cannot hold is left out here, and refused only if the input then uses it. */
static void declare_stream(struct schema *schema, const struct stream_class *source) {
  struct lowering lowering = lowering_for(schema->target, &schema->pool, source->model, source);
  struct out_stream_class *stream = lower_stream(schema, &lowering, source, NULL);
  if (lowering.refusal[0])
    return;
  add_stream(schema, stream, source);
  for (size_t i = 0; i < source->class_count; i++) {
    const struct ctfread_class *each = source->classes[i];
    if (context_is_coded(source->packet_context) && strcmp(each->name, PACKED_EVENT) == 0)
      continue;
    if (schema->target->takes_apart && stream->is_state && source->model->is_tree &&
        (!strcmp(each->name, PROCESS_EVENT) || !strcmp(each->name, PROCESS_END_EVENT)))
      continue;
    lowering.refusal[0] = 0;
    struct out_class *event_class = lower_class(&lowering, each);
    if (!lowering.refusal[0]) /* The upper half of the ids stays free for our own classes. */
      map_put(&schema->by_source, (uintptr_t)each)->pointer =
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
  struct lowering lowering = lowering_for(schema->target, &schema->pool, model, NULL);
  schema->packet_header =
      packet_header_for(target, &schema->pool, shape_of_scope(&lowering, CTFREAD_PACKET_HEADER),
                        roles & ROLE_BIT(ROLE_STREAM_INSTANCE), model->has_origin);
  if (lowering.refusal[0])
    die(EXIT_FAILED, "a packet header: %s", lowering.refusal);
  for (const struct clock_class *clock = model->clocks; clock; clock = clock->next)
    add_clock(schema, *clock);
  for (size_t i = 0; i < model->stream_count; i++)
    if (!is_private_stream(model->streams_by_id[i]))
      declare_stream(schema, model->streams_by_id[i]);
}

void schema_for_merge(struct schema *schema, const struct target *target, int64_t origin_seconds) {
  start_schema(schema, target, NULL);
  schema->packet_header =
      packet_header_for(target, &schema->pool, shape_structure(&schema->pool), true, false);
  add_clock(schema, (struct clock_class){.name = "merged",
                                         .absolute = true,
                                         .frequency = SECOND,
                                         .offset_seconds = origin_seconds});
}

void schema_free(struct schema *schema) {
  dict_free(&schema->by_name);
  map_free(&schema->by_source);
  pool_free(&schema->pool);
}
