/* TSDL knows special fields by their names. This gives them the roles that the model knows them by,
 * and settles what a type could not know when it was declared: its byte order and its clock. */
#include <string.h>

#include "libctfread/tsdl/parser.h"

static const struct special_name {
  const char *name;
  enum ctfread_scope scope;
  enum role role;
  bool only_proposal;
} special_names[] = {
    {"magic", CTFREAD_PACKET_HEADER, ROLE_MAGIC, false},
    {"uuid", CTFREAD_PACKET_HEADER, ROLE_UUID, false},
    {"stream_id", CTFREAD_PACKET_HEADER, ROLE_STREAM_CLASS, false},
    {"stream_instance_id", CTFREAD_PACKET_HEADER, ROLE_STREAM_INSTANCE, false},
    {"stream_instance_id", CTFREAD_PACKET_CONTEXT, ROLE_STREAM_INSTANCE, true},
    {"packet_size", CTFREAD_PACKET_CONTEXT, ROLE_PACKET_SIZE, false},
    {"content_size", CTFREAD_PACKET_CONTEXT, ROLE_CONTENT_SIZE, false},
    {"timestamp_begin", CTFREAD_PACKET_CONTEXT, ROLE_TIME, false},
    {"timestamp_end", CTFREAD_PACKET_CONTEXT, ROLE_END_TIME, false},
    {"events_discarded", CTFREAD_PACKET_CONTEXT, ROLE_DISCARDED, false},
    {"packet_seq_num", CTFREAD_PACKET_CONTEXT, ROLE_SEQUENCE, false},
    {"stream_packet_count", CTFREAD_PACKET_CONTEXT, ROLE_SEQUENCE, true},
    {"stream_packet_count_bits", CTFREAD_PACKET_CONTEXT, ROLE_SEQUENCE_BITS, true},
    {"id", CTFREAD_EVENT_HEADER, ROLE_EVENT_CLASS, false},
    {"timestamp", CTFREAD_EVENT_HEADER, ROLE_TIME, false},
};

struct assigner {
  struct parser *p;
  enum ctfread_scope scope;
  const struct clock_class *clock; /* That of the stream's timestamps so far. */
  bool timed, timeless;
};

static void settle_order(struct parser *p, const struct ctfread_type *type) {
  if (!type)
    return;
  build_spend(p->builder, 1);
  if (type->native_order) {
    struct ctfread_type *own = (struct ctfread_type *)type; /* Every use needs the same change. */
    own->big_endian = p->model->big_endian;
    own->native_order = false;
  }
  settle_order(p, type->element);
  settle_order(p, type->length_type);
  for (size_t i = 0; i < type->member_count; i++)
    settle_order(p, type->members[i].type);
}

static int role_of(const struct assigner *a, const struct member *member) {
  for (size_t i = 0; i < sizeof special_names / sizeof *special_names; i++) {
    const struct special_name *special = &special_names[i];
    if (special->scope == a->scope && (a->p->proposal || !special->only_proposal) &&
        !strcmp(special->name, member->name))
      return (int)special->role;
  }
  return a->scope == CTFREAD_EVENT_HEADER && member->type->clock ? ROLE_TIME : -1;
}

static bool suits(const struct ctfread_type *type, enum role role) {
  if (role == ROLE_UUID)
    return type->kind == TYPE_ARRAY && type->length_kind == LENGTH_FIXED && type->length == 16 &&
           type->element->kind == TYPE_INTEGER && type->element->bits == 8;
  return type->kind == TYPE_INTEGER && type->bits <= 64;
}

static void note_clock(struct assigner *a, const struct ctfread_type *type) {
  a->timed = true;
  if (type->clock && a->clock && type->clock != a->clock)
    build_flaw(a->p->builder, "one stream's timestamps are mapped to clocks `%s` and `%s`",
               a->clock->name, type->clock->name);
  if (!a->clock)
    a->clock = type->clock;
}

static const struct ctfread_type *with_role(struct assigner *a, const struct member *member,
                                            enum role role) {
  struct builder *builder = a->p->builder;
  if (!suits(member->type, role))
    build_fail(builder, "`%s` must be %s", member->name,
               role == ROLE_UUID ? "an array of 16 bytes" : "an integer of at most 64 bits");
  if (member->type->is_signed)
    build_flaw(builder, "`%s` must be unsigned", member->name);
  if (role == ROLE_TIME || role == ROLE_END_TIME) {
    if (a->timeless)
      return member->type;
    note_clock(a, member->type);
  }
  struct ctfread_type *type = type_copy(builder, member->type);
  type->roles = ROLE_BIT(role);
  type->encoding = TEXT_NONE;
  return type_finish(builder, type);
}

/* Only an event header has special fields below its top level. */
static const struct ctfread_type *with_roles(struct assigner *a, const struct ctfread_type *type) {
  if (!type || !type->member_count)
    return type;
  struct builder *builder = a->p->builder;
  struct ctfread_type *copy = type_copy(builder, type);
  struct member *members = build_copy(builder, type->members, type->member_count * sizeof *members);
  copy->members = members;
  for (struct member *member = members; member < members + type->member_count; member++) {
    int role = role_of(a, member);
    if (a->scope == CTFREAD_EVENT_HEADER && member->type->member_count)
      member->type = with_roles(a, member->type);
    else if (role >= 0)
      member->type = with_role(a, member, role);
  }
  return type_finish(builder, copy);
}

static void assign_scope(struct assigner *a, enum ctfread_scope scope,
                         const struct ctfread_type **type) {
  a->scope = scope;
  settle_order(a->p, *type);
  *type = with_roles(a, *type);
}

/* Timestamps that name no clock count by the trace's only one, or else in nanoseconds. */
static const struct clock_class *default_clock(struct parser *p) {
  if (p->model->clocks && !p->model->clocks->next)
    return p->model->clocks;
  struct clock_class *clock = named_clock(p, "default");
  if (!build_find_clock(p->builder, clock->name))
    build_add_clock(p->builder, clock);
  return clock;
}

static void assign_stream(struct parser *p, struct stream_class *stream) {
  struct assigner a = {.p = p, .clock = stream->clock, .timeless = stream->timeless};
  p->builder->line = stream->line;
  assign_scope(&a, CTFREAD_PACKET_CONTEXT, &stream->packet_context);
  assign_scope(&a, CTFREAD_EVENT_HEADER, &stream->event_header);
  assign_scope(&a, CTFREAD_EVENT_HEADER, &stream->extended_header);
  settle_order(p, stream->event_context);
  for (const struct ctfread_class *each = stream->declared; each; each = each->next) {
    settle_order(p, each->context);
    settle_order(p, each->payload);
  }
  stream->clock = a.clock || !a.timed ? a.clock : default_clock(p);
}

void assign_roles(struct parser *p) {
  for (struct stream_class *stream = p->model->streams; stream; stream = stream->next)
    assign_stream(p, stream);
  p->builder->line = p->trace_line;
  assign_scope(&(struct assigner){.p = p}, CTFREAD_PACKET_HEADER, &p->model->packet_header);
}
