/* The last step of every front end: resolves locations, checks roles, and sorts the classes. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/format/environment.h"
#include "libctfread/model/builder.h"

static const unsigned roles_of_scope[CTFREAD_SCOPES] = {
    [CTFREAD_PACKET_HEADER] = ROLE_BIT(ROLE_MAGIC) | ROLE_BIT(ROLE_UUID) |
                              ROLE_BIT(ROLE_STREAM_CLASS) | ROLE_BIT(ROLE_STREAM_INSTANCE),
    [CTFREAD_PACKET_CONTEXT] = ROLE_BIT(ROLE_PACKET_SIZE) | ROLE_BIT(ROLE_CONTENT_SIZE) |
                               ROLE_BIT(ROLE_TIME) | ROLE_BIT(ROLE_END_TIME) |
                               ROLE_BIT(ROLE_DISCARDED) | ROLE_BIT(ROLE_SEQUENCE) |
                               ROLE_BIT(ROLE_SEQUENCE_BITS) | ROLE_BIT(ROLE_STREAM_INSTANCE),
    [CTFREAD_EVENT_HEADER] = ROLE_BIT(ROLE_TIME) | ROLE_BIT(ROLE_EVENT_CLASS),
};

static const char *const scope_names[CTFREAD_SCOPES] = {"packet header", "packet context",
                                                        "event header",  "stream's event context",
                                                        "event context", "event payload"};

static bool has_role(const struct ctfread_type *type, enum role role) {
  return type && (type->inner_roles & ROLE_BIT(role));
}

/* Finishes the type at `*type`, and notes it for the scopes after it. */
static void finish_scope(struct builder *builder, const struct ctfread_type **scopes,
                         enum ctfread_scope scope, const struct ctfread_type **type,
                         unsigned line) {
  builder->line = line;
  scopes[scope] = *type;
  if (*type && (*type)->kind != TYPE_STRUCT)
    build_fail(builder, "the %s is not a structure", scope_names[scope]);
  if (*type && ((*type)->inner_roles & ~roles_of_scope[scope]))
    build_fail(builder, "a field of the %s has a role that belongs elsewhere", scope_names[scope]);
  *type = scopes[scope] = resolve_scope(builder, scopes, scope);
  builder->line = line;
}

static void check_packet_header(struct builder *builder) {
  const struct model *model = builder->model;
  const struct ctfread_type *header = model->packet_header;
  if (has_role(header, ROLE_MAGIC)) {
    const struct ctfread_type *first = header->members[0].type;
    if (!(first->roles & ROLE_BIT(ROLE_MAGIC)))
      build_flaw(builder, "the magic number is not the packet header's first field");
    for (size_t i = 0; i < header->member_count; i++) {
      const struct ctfread_type *type = header->members[i].type;
      if ((type->roles & ROLE_BIT(ROLE_MAGIC)) && type->bits != 32)
        build_fail(builder, "the packet header's magic number does not have 32 bits");
    }
  }
  if (has_role(header, ROLE_UUID) && !model->has_uuid && model->version == CTF_2)
    build_flaw(builder, "packets have a metadata stream UUID, but the preamble has none");
  if (model->stream_count > 1 && !has_role(header, ROLE_STREAM_CLASS))
    build_flaw(builder, "there are several stream classes, but no stream id in the packet header");
}

static int compare_ids(const void *a, const void *b) {
  uint64_t first = **(const uint64_t *const *)a, second = **(const uint64_t *const *)b;
  return (first > second) - (first < second);
}

static void sort_classes(struct builder *builder, struct stream_class *stream) {
  stream->classes = build_take(builder, stream->class_count * sizeof(void *));
  size_t count = 0;
  for (struct ctfread_class *each = stream->declared; each; each = each->next)
    stream->classes[count++] = each;
  qsort(stream->classes, count, sizeof(void *), compare_ids);
  for (size_t i = 1; i < count; i++) {
    const struct ctfread_class *a = stream->classes[i - 1], *b = stream->classes[i];
    builder->line = a->line > b->line ? a->line : b->line;
    if (a->id == b->id)
      build_fail(builder, "events `%s` and `%s` both have the id %" PRIu64 " in stream %" PRIu64,
                 a->name, b->name, a->id, stream->id);
  }
}

static int integer_member(const struct ctfread_type *type, const char *name) {
  int index = type_member(type, name);
  if (index < 0)
    return -1;
  const struct ctfread_type *member = type->members[index].type;
  return member->kind == TYPE_INTEGER && member->bits <= 64 ? index : -1;
}

/* The id within the process's namespace is the one that its own logs show, so it comes first. */
static struct member_place find_place(const struct stream_class *stream, const char *inner,
                                      const char *outer) {
  const char *names[] = {inner, outer};
  for (int i = 0; i < 2; i++) {
    int member = integer_member(stream->event_context, names[i]);
    if (member >= 0)
      return (struct member_place){CTFREAD_STREAM_CONTEXT, member};
    member = integer_member(stream->packet_context, names[i]);
    if (member >= 0)
      return (struct member_place){CTFREAD_PACKET_CONTEXT, member};
  }
  return (struct member_place){.member = -1};
}

static bool find_origin(const struct model *model, struct stream_class *stream) {
  bool in_context = integer_member(model->packet_header, origin_names[ORIGIN_BEFORE]) < 0;
  for (int i = 0; i < ORIGIN_FIELDS; i++) {
    stream->origin[i] = (struct member_place){
        in_context ? CTFREAD_PACKET_CONTEXT : CTFREAD_PACKET_HEADER,
        integer_member(in_context ? stream->packet_context : model->packet_header,
                       origin_names[i])};
    if (stream->origin[i].member < 0)
      return false;
  }
  return true;
}

static void find_declared(struct builder *builder, struct ctfread_class *event_class) {
  const struct ctfread_type *payload = event_class->payload;
  uint32_t declared[64];
  size_t count = 0;
  for (size_t i = 0; payload && i < payload->member_count && count < 64; i++) {
    build_spend(builder, payload->member_count);
    if (!member_is_added(payload, i))
      declared[count++] = i;
  }
  event_class->declared = build_copy(builder, declared, count * sizeof *declared);
  event_class->declared_count = count;
}

static void finish_stream(struct builder *builder, const struct ctfread_type **scopes,
                          struct stream_class *stream) {
  finish_scope(builder, scopes, CTFREAD_PACKET_CONTEXT, &stream->packet_context, stream->line);
  finish_scope(builder, scopes, CTFREAD_EVENT_HEADER, &stream->event_header, stream->line);
  finish_scope(builder, scopes, CTFREAD_STREAM_CONTEXT, &stream->event_context, stream->line);
  bool timed = has_role(stream->packet_context, ROLE_TIME) ||
               has_role(stream->packet_context, ROLE_END_TIME) ||
               has_role(stream->event_header, ROLE_TIME);
  if (timed && !stream->clock)
    build_fail(builder, "stream %" PRIu64 " has timestamps but no default clock", stream->id);
  stream->pid = find_place(stream, "vpid", "pid");
  stream->tid = find_place(stream, "vtid", "tid");
  sort_classes(builder, stream);
  bool ours = builder->model->ours;
  stream->has_origin = ours && !is_private_stream(stream) && find_origin(builder->model, stream);
  builder->model->has_origin |= stream->has_origin;
  for (size_t i = 0; i < stream->class_count; i++) {
    struct ctfread_class *each = stream->classes[i];
    builder->model->is_tree |=
        stream->has_origin && stream->id == STATE_STREAM && !strcmp(each->name, PROCESS_EVENT);
    finish_scope(builder, scopes, CTFREAD_EVENT_CONTEXT, &each->context, each->line);
    finish_scope(builder, scopes, CTFREAD_PAYLOAD, &each->payload, each->line);
    build_declared(builder, each);
    each->stack_member = ours ? integer_member(each->context, "stack") : -1;
    each->missing_member = integer_member(each->context, MISSING_FIELD);
    if (each->missing_member >= 0)
      find_declared(builder, each);
  }
}

void build_finish(struct builder *builder) {
  struct model *model = builder->model;
  const struct ctfread_type *scopes[CTFREAD_SCOPES] = {0};
  model->ours = model_tracer_is(model, TRACER_NAME);
  finish_scope(builder, scopes, CTFREAD_PACKET_HEADER, &model->packet_header, builder->line);
  check_packet_header(builder);
  model->streams_by_id = build_take(builder, model->stream_count * sizeof(void *));
  size_t count = 0;
  for (struct stream_class *stream = model->streams; stream; stream = stream->next) {
    model->streams_by_id[count++] = stream;
    finish_stream(builder, scopes, stream);
  }
  qsort(model->streams_by_id, count, sizeof(void *), compare_ids);
}
