/* Memory, faults, types and classes for the front ends. */
#include "libctfread/model/builder.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MAX_STEPS = 50 * 1000 * 1000 };

/* Owners in the table of names. */
static const char clock_names, stream_ids, env_names;

static void describe(const struct builder *builder, char *text, const char *format, va_list list) {
  int used = builder->line ? snprintf(text, FAULT_SIZE, "line %u: ", builder->line) : 0;
  vsnprintf(text + used, FAULT_SIZE - used, format, list);
}

void build_fail(struct builder *builder, const char *format, ...) {
  va_list list;
  va_start(list, format);
  describe(builder, builder->fault, format, list);
  va_end(list);
  longjmp(builder->escape, 1);
}

void build_flaw(struct builder *builder, const char *format, ...) {
  if (builder->model->flaw)
    return;
  char *text = build_take(builder, FAULT_SIZE);
  va_list list;
  va_start(list, format);
  describe(builder, text, format, list);
  va_end(list);
  builder->model->flaw = text;
}

static void *take_from(struct builder *builder, struct pool *pool, size_t size) {
  if (size > MODEL_MAX_MEMORY - builder->model->pool.total - builder->scratch.total ||
      builder->model->pool.total + builder->scratch.total > MODEL_MAX_MEMORY)
    build_fail(builder, "the metadata needs more than the limit of %d MiB of memory",
               MODEL_MAX_MEMORY >> 20);
  void *memory = pool_take(pool, size);
  if (!memory)
    build_fail(builder, "out of memory");
  return memory;
}

void *build_take(struct builder *builder, size_t size) {
  return take_from(builder, &builder->model->pool, size);
}

void *build_scratch(struct builder *builder, size_t size) {
  return take_from(builder, &builder->scratch, size);
}

void *build_copy(struct builder *builder, const void *from, size_t size) {
  void *copy = build_take(builder, size);
  return size ? memcpy(copy, from, size) : copy;
}

const char *build_text(struct builder *builder, const char *text) {
  return build_copy(builder, text, strlen(text) + 1);
}

void *build_grow(struct builder *builder, void *array, size_t count, size_t item_size) {
  enum { FIRST = 4 };
  if (!array)
    return build_scratch(builder, FIRST * item_size);
  if (count < FIRST || (count & (count - 1)))
    return array;
  return memcpy(build_scratch(builder, 2 * count * item_size), array, count * item_size);
}

void build_spend(struct builder *builder, uint64_t steps) {
  builder->steps += steps;
  if (builder->steps > MAX_STEPS)
    build_fail(builder, "the types take more than the limit of %d steps to work out", MAX_STEPS);
}

bool build_name(struct builder *builder, const void *owner, const char *name, const void *value) {
  if (names_find(&builder->names, owner, name))
    return false;
  if (!names_put(&builder->names, owner, name, value))
    build_fail(builder, "out of memory");
  return true;
}

struct ctfread_type *type_new(struct builder *builder, enum type_kind kind) {
  struct ctfread_type *type = build_take(builder, sizeof *type);
  type->kind = kind;
  type->align = 1;
  type->base = 10;
  type->identity = type;
  return type;
}

struct ctfread_type *type_copy(struct builder *builder, const struct ctfread_type *type) {
  return build_copy(builder, type, sizeof *type);
}

static uint64_t at_most(uint64_t value, uint64_t limit) {
  return value < limit ? value : limit;
}

/* Sizes stop growing here, far beyond any packet, so that sums cannot overflow. */
#define ENORMOUS (UINT64_C(1) << 60)

static void add_part(struct builder *builder, struct ctfread_type *type,
                     const struct ctfread_type *part) {
  if (part->depth >= type->depth)
    type->depth = part->depth + 1;
  type->weight += part->weight;
  type->has_reference |= part->has_reference;
  type->inner_roles |= part->inner_roles;
  if ((type->kind == TYPE_STRUCT || type->kind == TYPE_ARRAY) && part->align > type->align)
    type->align = part->align;
  if (type->depth > MODEL_MAX_DEPTH)
    build_fail(builder, "types nest deeper than the limit of %d", MODEL_MAX_DEPTH);
  if (type->weight > MODEL_MAX_FIELDS)
    build_fail(builder, "a type has more than the limit of %d fields", MODEL_MAX_FIELDS);
}

static void measure_members(struct builder *builder, struct ctfread_type *type) {
  bool is_struct = type->kind == TYPE_STRUCT;
  type->min_bits = is_struct ? 0 : ENORMOUS;
  for (size_t i = 0; i < type->member_count; i++) {
    const struct ctfread_type *part = type->members[i].type;
    add_part(builder, type, part);
    if (is_struct) {
      type->slots += 1 + part->slots;
      type->min_bits = at_most(type->min_bits + part->min_bits, ENORMOUS);
    } else {
      type->slots = type->slots > part->slots ? type->slots : 1 + part->slots;
      type->min_bits = at_most(type->min_bits, part->min_bits);
    }
  }
}

static void measure_array(struct builder *builder, struct ctfread_type *type) {
  add_part(builder, type, type->element);
  if (type->length_kind == LENGTH_INLINE) {
    add_part(builder, type, type->length_type);
    type->min_bits = type->length_type->min_bits;
    type->slots = 1;
  } else if (type->length_kind == LENGTH_FIXED) {
    if (__builtin_mul_overflow(type->length, type->element->min_bits, &type->min_bits))
      type->min_bits = ENORMOUS;
    type->min_bits = at_most(type->min_bits, ENORMOUS);
  }
}

struct ctfread_type *type_finish(struct builder *builder, struct ctfread_type *type) {
  type->depth = type->weight = 1;
  type->slots = 0;
  type->min_bits = 0;
  type->has_reference = type->reference;
  type->inner_roles = type->roles;
  switch (type->kind) {
  case TYPE_INTEGER:
  case TYPE_BOOL:
  case TYPE_FLOAT:
    type->min_bits = type->variable_length ? 8 : type->bits;
    break;
  case TYPE_STRING:
    type->min_bits = 8;
    break;
  case TYPE_STRUCT:
  case TYPE_VARIANT:
    measure_members(builder, type);
    break;
  case TYPE_OPTIONAL:
    add_part(builder, type, type->element);
    type->slots = type->element->slots;
    break;
  case TYPE_ARRAY:
    measure_array(builder, type);
    break;
  }
  return type;
}

uint32_t build_alignment(struct builder *builder, uint64_t bits) {
  if (!bits || (bits & (bits - 1)))
    build_fail(builder, "the alignment %" PRIu64 " is not a power of two", bits);
  if (bits > MODEL_MAX_ALIGN)
    build_fail(builder, "the alignment %" PRIu64 " is over the limit of 2^30 bits", bits);
  return bits;
}

void build_env(struct builder *builder, const char *name, struct ctfread_value value) {
  struct env_entry *entry = build_take(builder, sizeof *entry);
  entry->name = build_text(builder, name);
  if (!build_name(builder, &env_names, entry->name, entry)) {
    build_flaw(builder, "the environment has `%s` twice", name);
    return;
  }
  if (value.kind == CTFREAD_STRING) {
    value.text = build_text(builder, value.text);
    value.count = strlen(value.text);
  }
  static const struct ctfread_type integer = {.kind = TYPE_INTEGER, .bits = 64, .base = 10},
                                   string = {.kind = TYPE_STRING, .encoding = TEXT_UTF8};
  value.type = value.kind == CTFREAD_STRING ? &string : &integer;
  entry->value = value;
  *builder->env_end = entry;
  builder->env_end = &entry->next;
}

void build_add_clock(struct builder *builder, struct clock_class *clock) {
  if (!clock->frequency)
    build_fail(builder, "clock `%s` has a frequency of 0", clock->name);
  if (!build_name(builder, &clock_names, clock->name, clock))
    build_fail(builder, "clock `%s` is declared twice", clock->name);
  *builder->clocks_end = clock;
  builder->clocks_end = &clock->next;
}

struct clock_class *build_find_clock(struct builder *builder, const char *name) {
  return names_find(&builder->names, &clock_names, name);
}

enum { ID_TEXT_SIZE = 24 };

static char *id_text(char *text, uint64_t id) {
  snprintf(text, ID_TEXT_SIZE, "%" PRIu64, id);
  return text;
}

struct stream_class *build_add_stream(struct builder *builder, uint64_t id) {
  struct stream_class *stream = build_take(builder, sizeof *stream);
  if (!build_name(builder, &stream_ids, id_text(build_scratch(builder, ID_TEXT_SIZE), id), stream))
    build_fail(builder, "stream %" PRIu64 " is declared twice", id);
  stream->id = id;
  stream->model = builder->model;
  stream->line = builder->line;
  *builder->streams_end = stream;
  builder->streams_end = &stream->next;
  builder->model->stream_count++;
  return stream;
}

struct stream_class *build_find_stream(struct builder *builder, uint64_t id) {
  char text[ID_TEXT_SIZE];
  return names_find(&builder->names, &stream_ids, id_text(text, id));
}

void build_add_class(struct stream_class *stream, struct ctfread_class *event_class) {
  event_class->stream = stream;
  event_class->next = stream->declared;
  stream->declared = event_class;
  stream->class_count++;
}

iconv_t build_converter(struct builder *builder, enum text_encoding encoding) {
  static const char *const names[] = {"UTF-16BE", "UTF-16LE", "UTF-32BE", "UTF-32LE"};
  const char *name = names[encoding - TEXT_UTF16BE];
  iconv_t converter = builder->model->converters[encoding] ?: iconv_open("UTF-8", name);
  if ((intptr_t)converter == -1)
    build_fail(builder, "iconv cannot convert from %s (%m); install libc's gconv modules", name);
  return builder->model->converters[encoding] = converter;
}
