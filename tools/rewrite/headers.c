/* Builds the output's headers, and sorts out which fields of the input's they replace. */
#include "tools/rewrite/headers.h"

#include <stdio.h>
#include <string.h>

#include "common/base/values.h"
#include "common/format/environment.h"
#include "common/format/ids.h"
#include "libctfread/codec/unpack.h"
#include "libctfread/inside.h"
#include "tools/util/message.h"
#include "tools/util/trace_values.h"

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

/* Whether it is, or holds, a field that TSDL would take for one of our own in a header. */
static bool has_header_name(const char *name, const struct ctfread_type *type) {
  bool found = span_is(span_of(name), "magic|uuid|stream_id|stream_instance_id|id|timestamp|v");
  for (size_t i = 0; !found && i < type->member_count; i++)
    found = has_header_name(type->members[i].name, type->members[i].type);
  return found;
}

/* Version 2's own header fields: the output has its own origin and UUID.
 */
static bool is_origin_name(const char *name) {
  for (int i = 0; i < ORIGIN_FIELDS; i++)
    if (strcmp(name, origin_names[i]) == 0)
      return true;
  return strcmp(name, "first_uuid") == 0;
}

static void add_origin(struct pool *pool, struct shape *structure, const struct shape *before) {
  for (int i = 0; i < ORIGIN_FIELDS; i++)
    shape_insert(structure,
                 shape_number(pool, origin_names[i], origin_bits(i), FROM_GIVEN, GIVEN_ORIGIN + i),
                 before);
}

static bool is_left_out(const struct lowering *lowering, enum ctfread_scope scope,
                        const struct member *member) {
  if (lowering->has_origin && scope <= CTFREAD_PACKET_CONTEXT &&
      (is_origin_name(member->name) || (lowering->drops_pid && !strcmp(member->name, ENV_PID))))
    return true;
  if (scope == CTFREAD_PACKET_HEADER || scope == CTFREAD_EVENT_HEADER)
    return member->type->inner_roles || has_header_name(member->name, member->type);
  if (scope == CTFREAD_EVENT_CONTEXT) /* The proposal has this in the extended header. */
    return lowering->target == CTF_1_6 && member->type->kind == TYPE_INTEGER &&
           strcmp(member->name, MISSING_FIELD) == 0;
  return scope == CTFREAD_PACKET_CONTEXT &&
         (member->type->roles ||
          (context_is_coded(lowering->scopes[scope]) && is_codec_field(member->name)));
}

/* The proposal's headers are fixed, and a merged trace has one packet header for all. */
struct lowering lowering_for(const struct target *target, struct pool *pool,
                             const struct model *model, const struct stream_class *stream) {
  struct lowering lowering = {.target = target->version,
                              .pool = pool,
                              .omits = is_left_out,
                              .has_origin = model->has_origin,
                              .drops_pid = target->takes_apart};
  bool keeps_headers = lowering.target != CTF_1_6 && model->version != CTF_1_6;
  if (keeps_headers && !target->is_merged)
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

void warn_of_dropped_fields(const struct stream_class *stream, const struct shape *packet_header,
                            const struct shape *header_fields) {
  static bool has_warned;
  const struct model *model = stream->model;
  const char *name = model->has_origin ? NULL : dropped_field(model->packet_header, packet_header);
  if (!name && model->version != CTF_1_6)
    name = dropped_field(stream->event_header, header_fields);
  if (name && !has_warned)
    warning("the header field `%s` has no place in the output's headers, and is left out", name);
  has_warned |= name != NULL;
}

static void add_counters(struct lowering *lowering, struct shape *context, unsigned roles) {
  const struct shape *first_of_input = context->first;
  for (size_t i = 0; i < sizeof counters / sizeof *counters; i++) {
    const char *name = lowering->target == CTF_1_6 ? counters[i].proposal_name : counters[i].name;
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

/* CTF 1.8 hides the origin from stock readers; see OWN_FIELDS. This takes them past it. */
static void align_context(const struct target *target, struct shape *context, bool has_origin) {
  context->type.align = context->first->type.align =
      has_origin && target->version == CTF_1_8 ? 512 : 8;
}

/* Each packet of a merged trace says whose it is. */
static void add_identity(struct pool *pool, struct shape *context,
                         const struct ctfread_trace *trace) {
  struct shape *index = (struct shape *)shape_member(context, PROCESS_INDEX_FIELD);
  if (index) /* It was merged before. */
    *index = (struct shape){.type = index->type,
                            .name = index->name,
                            .tsdl_name = index->tsdl_name,
                            .origin = FROM_GIVEN,
                            .from = GIVEN_PROCESS,
                            .next = index->next};
  else
    shape_insert(context, shape_number(pool, PROCESS_INDEX_FIELD, 32, FROM_GIVEN, GIVEN_PROCESS),
                 NULL);
  if (!shape_member(context, SOURCE_STREAM_FIELD))
    shape_insert(context,
                 shape_number(pool, SOURCE_STREAM_FIELD, 32, FROM_GIVEN, GIVEN_SOURCE_STREAM),
                 NULL);
  const struct ctfread_value *pid = ctfread_trace_env(trace, ENV_PID),
                             *name = ctfread_trace_env(trace, ENV_PROGRAM);
  /* A recording's processes share their classes, even one whose description is lost. */
  bool is_own = trace_model(trace)->has_origin;
  if ((is_own || (pid && pid->kind != CTFREAD_STRING)) && !shape_member(context, ENV_PID))
    shape_insert(context, shape_number(pool, ENV_PID, 32, FROM_GIVEN, GIVEN_PID), NULL);
  if ((is_own || is_string(name)) && !shape_member(context, ENV_PROGRAM))
    shape_insert(context, shape_string(pool, ENV_PROGRAM, GIVEN_PROCESS_NAME), NULL);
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

static unsigned roles_for(const struct target *target, const struct stream_class *stream) {
  unsigned optional =
      ROLE_BIT(ROLE_SEQUENCE) | ROLE_BIT(ROLE_DISCARDED) | ROLE_BIT(ROLE_STREAM_INSTANCE);
  const struct ctfread_type *header = stream->model->packet_header,
                            *context = stream->packet_context;
  unsigned roles =
      target->is_merged
          ? optional
          : optional & ((header ? header->inner_roles : 0) | (context ? context->inner_roles : 0));
  return roles | ROLE_BIT(ROLE_CONTENT_SIZE) | ROLE_BIT(ROLE_PACKET_SIZE) |
         (roles & ROLE_BIT(ROLE_SEQUENCE) ? ROLE_BIT(ROLE_SEQUENCE_BITS) : 0) |
         (stream->clock ? ROLE_BIT(ROLE_TIME) | ROLE_BIT(ROLE_END_TIME) : 0);
}

/* The input's type if it has one of the two, and else the one that suits its ids. */
enum header_type header_for(const struct target *target, const struct stream_class *stream) {
  if (!stream->clock && target->version != CTF_1_6)
    return HEADER_ID_ONLY;
  if (target->is_merged) /* Nobody knows yet how many classes there will be. */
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

struct shape *packet_context_for(const struct target *target, struct lowering *lowering,
                                 const struct stream_class *stream,
                                 const struct ctfread_trace *trace) {
  struct shape *context = shape_of_scope(lowering, CTFREAD_PACKET_CONTEXT);
  if (stream->has_origin && target->version == CTF_1_6 && !target->is_merged)
    add_origin(lowering->pool, context, context->first);
  add_counters(lowering, context, roles_for(target, stream));
  if (stream->has_origin)
    align_context(target, context, !target->is_merged);
  if (target->is_merged)
    add_identity(lowering->pool, context, trace);
  add_tail(packer_tail(target->packer), lowering, context);
  return context;
}

struct shape *own_packet_context(const struct target *target, struct pool *pool, bool has_clock,
                                 bool has_origin) {
  struct lowering lowering = {.target = target->version, .pool = pool};
  struct shape *context = shape_structure(pool);
  add_counters(&lowering, context,
               ROLE_BIT(ROLE_CONTENT_SIZE) | ROLE_BIT(ROLE_PACKET_SIZE) |
                   (has_clock ? ROLE_BIT(ROLE_TIME) | ROLE_BIT(ROLE_END_TIME) : 0));
  align_context(target, context, has_origin);
  add_tail(packer_tail(target->packer), &lowering, context);
  return context;
}

struct shape *packet_header_for(const struct target *target, struct pool *pool,
                                struct shape *header, bool has_instances, bool has_origin) {
  const struct shape *theirs = header->first;
  shape_insert(header, shape_number(pool, "magic", 32, FROM_GIVEN, ROLE_MAGIC), theirs);
  shape_insert(header, shape_bytes(pool, "uuid", 16, FROM_GIVEN, ROLE_UUID), theirs);
  shape_insert(header, shape_number(pool, "stream_id", 32, FROM_GIVEN, ROLE_STREAM_CLASS), theirs);
  if (has_instances && target->version != CTF_1_6)
    shape_insert(header,
                 shape_number(pool, "stream_instance_id", 64, FROM_GIVEN, ROLE_STREAM_INSTANCE),
                 theirs);
  if (has_origin && target->version != CTF_1_6)
    add_origin(pool, header, theirs);
  return header;
}
