/* The public description of traces, items, classes and types. */
#include <limits.h>

#include "libctfread/codec/scheme.h"
#include "libctfread/inside.h"
#include "libctfread/stream/cursor.h"
#include "libctfread/stream/processes.h"

/* Traces */

size_t ctfread_trace_count(const struct ctfread *reader) {
  return reader->traces.count;
}

const struct ctfread_trace *ctfread_trace_at(const struct ctfread *reader, size_t index) {
  return index < reader->traces.count ? reader->traces.items[index] : NULL;
}

size_t ctfread_trace_index(const struct ctfread_trace *trace) {
  return trace->index;
}

const char *ctfread_trace_path(const struct ctfread_trace *trace) {
  return trace->path;
}

size_t ctfread_trace_process(const struct ctfread_trace *trace) {
  return trace->process;
}

const struct ctfread_value *ctfread_trace_env(const struct ctfread_trace *trace, const char *name) {
  if (!trace->image)
    return env_find(trace->env, name);
  return env_find(trace->image->env, name) ?: env_find(trace->whole->env, name);
}

const char *ctfread_trace_version(const struct ctfread_trace *trace) {
  static const char *const names[] = {[CTF_1_6] = "1.6", [CTF_1_8] = "1.8", [CTF_2] = "2"};
  return trace->model ? names[trace->model->version] : NULL;
}

unsigned ctfread_trace_flags(const struct ctfread_trace *trace) {
  const struct ctfread_trace *whole = trace->whole ?: trace;
  const struct model *model = trace->model;
  bool has_several = !trace->whole && (trace->is_merged || (model && model->is_tree));
  return (model && model->ours ? CTFREAD_OWN_TRACE : 0) |
         (whole->unfinished && !whole->live ? CTFREAD_ABANDONED | CTFREAD_NO_END : 0) |
         (whole->unfinished && whole->live ? CTFREAD_LIVE : 0) |
         (whole->cut_off ? CTFREAD_NO_END : 0) | (has_several ? CTFREAD_SEVERAL : 0) |
         (trace->whole ? CTFREAD_PART : 0);
}

/* A recording's part has the whole's entries, and then its own, which win over those. */
const struct ctfread_value *ctfread_trace_env_next(const struct ctfread_trace *trace,
                                                   const struct ctfread_value *previous,
                                                   const char **name) {
  const struct env_entry *own = trace->image ? trace->image->env : NULL;
  const struct env_entry *entry = trace->image ? trace->whole->env : trace->env;
  const struct env_entry *last =
      previous ? (const void *)((const char *)previous - offsetof(struct env_entry, value)) : NULL;
  if (last)
    entry = last->next;
  if (own && !(last && env_find(own, last->name) == previous)) {
    while (entry && env_find(own, entry->name))
      entry = entry->next;
    entry = entry ?: own;
  }
  if (entry && name)
    *name = entry->name;
  return entry ? &entry->value : NULL;
}

/* Items */

const struct ctfread_value *ctfread_field(const struct ctfread_item *event, const char *path) {
  static const enum ctfread_scope order[] = {CTFREAD_PAYLOAD, CTFREAD_EVENT_CONTEXT,
                                             CTFREAD_STREAM_CONTEXT, CTFREAD_PACKET_CONTEXT};
  const struct ctfread_value *field = NULL;
  for (size_t i = 0; !field && i < sizeof order / sizeof *order; i++)
    field = ctfread_member(event->scope[order[i]], path);
  return field;
}

static int64_t number_in(const struct ctfread_item *event, struct member_place place,
                         int64_t otherwise) {
  return place.member < 0 ? otherwise : event->scope[place.scope]->members[place.member].i;
}

int64_t ctfread_pid(const struct ctfread_item *event) {
  int64_t pid = event->trace ? event->trace->pid : -1;
  return event->event_class ? number_in(event, event->event_class->stream->pid, pid) : pid;
}

int64_t ctfread_tid(const struct ctfread_item *event) {
  return event->event_class ? number_in(event, event->event_class->stream->tid, -1) : -1;
}

int64_t ctfread_time_at(const struct ctfread_item *item, uint64_t cycles) {
  if (!item->has_time) /* It may be a notice, which lies in no cursor. */
    return INT64_MIN;
  struct time_scale line = ((const struct cursor *)item)->time_scale;
  return time_scale_ns(&line, cycles);
}

static bool has_packet(const struct ctfread_item *item) {
  return item->kind == CTFREAD_EVENT || item->kind == CTFREAD_STATE || item->kind == CTFREAD_PACKET;
}

uint64_t ctfread_packet_size(const struct ctfread_item *item) {
  return has_packet(item) ? item_packet(item)->size : 0;
}

int64_t ctfread_packet_number(const struct ctfread_item *item) {
  bool known = has_packet(item) && packet_has(item_packet(item), ROLE_SEQUENCE);
  return known ? (int64_t)item_packet(item)->value[ROLE_SEQUENCE] : -1;
}

int64_t ctfread_packet_ring(const struct ctfread_item *item) {
  bool known = (has_packet(item) || item->kind == CTFREAD_GAP || item->kind == CTFREAD_DISCARDED) &&
               item_packet(item)->stream->has_origin;
  return known ? (int64_t)item_origin(item)[ORIGIN_RING] : -1;
}

uint64_t ctfread_skip_valid(const struct ctfread_item *event) {
  struct cursor *cursor = (struct cursor *)event;
  bool may_skip =
      event->kind == CTFREAD_EVENT && cursor->begin_ns == INT64_MIN && cursor->end_ns == INT64_MAX;
  return may_skip ? cursor_skip_valid(cursor) : 0;
}

/* Classes */

size_t ctfread_class_count(const struct ctfread *reader) {
  return reader->classes.count;
}

const struct ctfread_class *ctfread_class_at(const struct ctfread *reader, size_t index) {
  return index < reader->classes.count ? reader->classes.items[index] : NULL;
}

const char *ctfread_class_name(const struct ctfread_class *event_class) {
  return event_class->name;
}

int ctfread_class_member(const struct ctfread_class *event_class, enum ctfread_scope scope,
                         const char *name) {
  return type_member(ctfread_class_type(event_class, scope), name);
}

const struct ctfread_trace *ctfread_class_trace(const struct ctfread_class *event_class) {
  return event_class->trace;
}

uint64_t ctfread_class_id(const struct ctfread_class *event_class) {
  return event_class->id;
}

uint64_t ctfread_class_stream_id(const struct ctfread_class *event_class) {
  return event_class->stream->id;
}

enum ctfread_class_kind ctfread_class_kind(const struct ctfread_class *event_class) {
  return event_class->kind;
}

int ctfread_class_level(const struct ctfread_class *event_class) {
  bool known = event_class->has_log_level && (uint64_t)event_class->log_level <= INT_MAX;
  return known ? (int)event_class->log_level : -1;
}

const char *ctfread_class_format(const struct ctfread_class *event_class) {
  return event_class->format;
}

const char *ctfread_class_file(const struct ctfread_class *event_class) {
  return event_class->file;
}

unsigned ctfread_class_line(const struct ctfread_class *event_class) {
  return event_class->file_line;
}

const struct ctfread_type *ctfread_class_type(const struct ctfread_class *event_class,
                                              enum ctfread_scope scope) {
  const struct stream_class *stream = event_class->stream;
  const struct ctfread_type *types[CTFREAD_SCOPES] = {
      stream->model->packet_header, stream->packet_context, stream->event_header,
      stream->event_context,        event_class->context,   event_class->payload};
  return (unsigned)scope < CTFREAD_SCOPES ? types[scope] : NULL;
}

enum ctfread_role ctfread_class_role(const struct ctfread_class *event_class,
                                     enum ctfread_scope scope, size_t index) {
  const struct stream_class *stream = event_class->stream;
  const struct ctfread_type *type = ctfread_class_type(event_class, scope);
  if (!type || index >= type->member_count)
    return CTFREAD_ROLE_DATA;
  const struct member *member = &type->members[index];
  if (stream->pid.scope == scope && stream->pid.member == (int)index)
    return CTFREAD_ROLE_PID;
  if (stream->tid.scope == scope && stream->tid.member == (int)index)
    return CTFREAD_ROLE_TID;
  if (scope == CTFREAD_EVENT_CONTEXT && event_class->stack_member == (int)index)
    return CTFREAD_ROLE_STACK;
  for (int i = 0; stream->has_origin && i < ORIGIN_FIELDS; i++)
    if (stream->origin[i].scope == scope && stream->origin[i].member == (int)index)
      return CTFREAD_ROLE_FRAMING;
  bool is_framing = scope == CTFREAD_PAYLOAD ? stream->model->ours && member_is_added(type, index)
                    : scope == CTFREAD_EVENT_CONTEXT ? event_class->missing_member == (int)index
                    : scope == CTFREAD_PACKET_CONTEXT
                        ? member->type->roles || is_codec_field(member->name)
                        : scope != CTFREAD_STREAM_CONTEXT && member->type->inner_roles;
  return is_framing ? CTFREAD_ROLE_FRAMING : CTFREAD_ROLE_DATA;
}

/* Types */

enum ctfread_kind ctfread_type_kind(const struct ctfread_type *type) {
  switch (type->kind) {
  case TYPE_STRING:
    return CTFREAD_STRING;
  case TYPE_STRUCT:
    return CTFREAD_STRUCT;
  case TYPE_VARIANT:
    return CTFREAD_VARIANT;
  case TYPE_OPTIONAL:
    return CTFREAD_NULL;
  case TYPE_ARRAY:
    return type->is_blob ? CTFREAD_BLOB : type->encoding ? CTFREAD_STRING : CTFREAD_ARRAY;
  default:
    return number_kind(type);
  }
}

unsigned ctfread_type_bits(const struct ctfread_type *type) {
  return type->variable_length ? 0 : type->bits;
}

unsigned ctfread_type_base(const struct ctfread_type *type) {
  return type->base ?: 10;
}

unsigned ctfread_type_precision(const struct ctfread_type *type) {
  return type->mantissa_digits;
}

const struct ctfread_type *ctfread_type_element(const struct ctfread_type *type) {
  return type->element;
}

const struct ctfread_type *ctfread_type_member(const struct ctfread_type *type, size_t index,
                                               const char **name) {
  if (!type || index >= type->member_count)
    return NULL;
  if (name)
    *name = type->members[index].name;
  return type->members[index].type;
}

const char *ctfread_type_label(const struct ctfread_type *type, size_t index, uint64_t range[2]) {
  if (index >= type->mapping_count)
    return NULL;
  if (range) {
    range[0] = type->mappings[index].range.low;
    range[1] = type->mappings[index].range.high;
  }
  return type->mappings[index].label;
}

bool ctfread_type_is_bit_map(const struct ctfread_type *type) {
  return type->is_bit_map;
}
