/* Compiles the types of a model into plans. */
#include "libctfread/decode/plan.h"

#include <assert.h>
#include <string.h>

#include "libctfread/decode/number.h"
#include "libctfread/model/builder.h"

/* A structure whose members have their slots. */
struct placed {
  const struct ctfread_type *type;
  uint32_t frame, first_slot;
};

struct compiler {
  struct builder *builder;
  struct step *steps; /* Scratch, shared by all plans. */
  uint32_t count, capacity;
  uint32_t frame, arrays;
  enum ctfread_scope scope;
  struct placed roots[CTFREAD_SCOPES], around[MODEL_MAX_DEPTH];
  size_t depth;
  const struct ctfread_type *last_number; /* The field before, if it surely is a number. */
};

/* The pointer lasts until the next step is added. */
static struct step *add_step(struct compiler *c, enum step_code code,
                             const struct ctfread_type *type, uint32_t slot) {
  if (c->count == c->capacity)
    c->steps = build_grow(c->builder, c->steps, c->capacity++, sizeof *c->steps);
  struct step *step = &c->steps[c->count++];
  *step = (struct step){.code = code, .slot = slot, .value.type = type};
  step->padding = type ? type->align - 1 : 0;
  c->last_number = NULL;
  return step;
}

static const struct operand *operand_of(struct compiler *c, const struct location *location) {
  const struct placed *from =
      location->scope == c->scope ? &c->around[location->shared] : &c->roots[location->scope];
  assert(from->type); /* A location only leads to a structure that comes before. */
  struct operand *operand = build_take(c->builder, sizeof *operand);
  build_spend(c->builder, from->type->member_count);
  operand->frame = from->frame;
  operand->slot = from->first_slot + type_member(from->type, location->path[location->shared]);
  operand->rest = location->path + location->shared + 1;
  operand->rest_count = location->length - location->shared - 1;
  return operand;
}

static bool fits_one_load(const struct ctfread_type *type) {
  bool is_double = type->kind == TYPE_FLOAT && type->bits == 64 && type->mantissa_digits == 53;
  return (type->kind == TYPE_INTEGER || is_double) && !type->variable_length &&
         !type->reversed_bits && !type->unit_bits && type->bits <= (type->align >= 8 ? 64 : 57);
}

static void compile_number(struct compiler *c, const struct ctfread_type *type, uint32_t slot) {
  if (c->last_number && c->last_number->big_endian != type->big_endian && type->align < 8)
    add_step(c, STEP_BYTE_EDGE, type, slot);
  enum step_code code = !fits_one_load(type) ? STEP_NUMBER
                        : type->big_endian   ? STEP_BIG
                                             : STEP_LITTLE;
  struct step *step = add_step(c, code, type, slot);
  step->value.kind = number_kind(type);
  step->bits = type->bits;
  if (code != STEP_NUMBER) {
    step->mask = low_bits(type->bits);
    step->sign = type->is_signed ? UINT64_C(1) << (type->bits - 1) : 0;
  }
}

static void compile(struct compiler *c, const struct ctfread_type *type, uint32_t slot,
                    uint32_t inner);

static void compile_struct(struct compiler *c, const struct ctfread_type *type, uint32_t slot,
                           uint32_t inner) {
  struct step *step = add_step(c, STEP_STRUCT, type, slot);
  step->value.kind = CTFREAD_STRUCT;
  step->value.count = type->member_count;
  step->inner = inner;
  c->around[c->depth++] = (struct placed){type, c->frame, inner};
  uint32_t next = inner + type->member_count;
  for (size_t i = 0; i < type->member_count; i++) {
    compile(c, type->members[i].type, inner + i, next);
    next += type->members[i].type->slots;
  }
  c->depth--;
}

static void compile_variant(struct compiler *c, const struct ctfread_type *type, uint32_t slot,
                            uint32_t inner) {
  size_t range_count = 0;
  for (size_t i = 0; i < type->member_count; i++)
    range_count += type->members[i].range_count;
  struct branch *branch = build_take(c->builder, range_count * sizeof *branch);
  uint32_t *jumps = build_scratch(c->builder, type->member_count * sizeof *jumps);
  struct step *step = add_step(c, STEP_VARIANT, type, slot);
  step->value.kind = CTFREAD_VARIANT;
  step->operand = operand_of(c, &type->location);
  step->branches = branch;
  step->bits = range_count;
  step->inner = inner;
  for (size_t i = 0; i < type->member_count; i++) {
    const struct member *option = &type->members[i];
    for (size_t j = 0; j < option->range_count; j++)
      *branch++ = (struct branch){option->ranges[j], i, c->count};
    compile(c, option->type, inner, inner + 1);
    jumps[i] = c->count;
    add_step(c, STEP_JUMP, NULL, 0);
  }
  for (size_t i = 0; i < type->member_count; i++)
    c->steps[jumps[i]].after = c->count;
}

static void compile_optional(struct compiler *c, const struct ctfread_type *type, uint32_t slot,
                             uint32_t inner) {
  uint32_t at = c->count;
  add_step(c, STEP_OPTIONAL, type, slot)->operand = operand_of(c, &type->location);
  compile(c, type->element, slot, inner);
  c->steps[at].after = c->count;
  c->last_number = NULL;
}

static enum step_code array_code(const struct ctfread_type *type) {
  const struct ctfread_type *element = type->element;
  if (type->is_blob || type->encoding)
    return STEP_BYTES;
  bool is_number =
      element->kind == TYPE_INTEGER || element->kind == TYPE_BOOL || element->kind == TYPE_FLOAT;
  return is_number && element->bits <= 64 && !element->variable_length && !element->roles
             ? STEP_PACKED
             : STEP_ARRAY;
}

static const struct operand *length_operand(struct compiler *c, const struct ctfread_type *type,
                                            uint32_t inner) {
  if (type->length_kind == LENGTH_FIXED)
    return NULL;
  if (type->length_kind == LENGTH_FIELD)
    return operand_of(c, &type->location);
  compile_number(c, type->length_type, inner);
  return build_copy(c->builder, &(struct operand){.frame = c->frame, .slot = inner},
                    sizeof(struct operand));
}

static void compile_array(struct compiler *c, const struct ctfread_type *type, uint32_t slot,
                          uint32_t inner) {
  const struct operand *length = length_operand(c, type, inner);
  uint32_t at = c->count;
  struct step *step = add_step(c, array_code(type), type, slot);
  step->operand = length;
  step->value.kind = type->is_blob ? CTFREAD_BLOB : type->encoding ? CTFREAD_STRING : CTFREAD_ARRAY;
  if (type->length_kind == LENGTH_INLINE)
    step->padding = type->element->align - 1;
  if (step->code != STEP_ARRAY)
    return;
  uint32_t outer = c->frame;
  step->frame = c->frame = FRAME_ELEMENT + c->arrays++;
  compile(c, type->element, 0, 1);
  add_step(c, STEP_END, NULL, 0);
  c->steps[at].after = c->count;
  c->frame = outer;
  c->arrays--;
}

/* The value goes to `slot`, and what it holds to the slots from `inner` on. */
static void compile(struct compiler *c, const struct ctfread_type *type, uint32_t slot,
                    uint32_t inner) {
  build_spend(c->builder, 1);
  switch (type->kind) {
  case TYPE_INTEGER:
  case TYPE_BOOL:
  case TYPE_FLOAT:
    compile_number(c, type, slot);
    break;
  case TYPE_STRING:
    add_step(c, STEP_STRING, type, slot)->value.kind = CTFREAD_STRING;
    break;
  case TYPE_STRUCT:
    compile_struct(c, type, slot, inner);
    break;
  case TYPE_VARIANT:
    compile_variant(c, type, slot, inner);
    break;
  case TYPE_OPTIONAL:
    compile_optional(c, type, slot, inner);
    break;
  case TYPE_ARRAY:
    compile_array(c, type, slot, inner);
    break;
  }
  if (type->roles)
    add_step(c, STEP_ROLES, type, slot);
  if (type->bits && !type->variable_length)
    c->last_number = type;
}

/* One plan for `count` scopes in a row, with slots from `slot` on. */
static const struct plan *compile_plan(struct compiler *c, uint32_t frame, uint32_t slot,
                                       enum ctfread_scope first,
                                       const struct ctfread_type *const *types, int count) {
  int32_t root[CTFREAD_SCOPES];
  memset(root, -1, sizeof root);
  c->count = 0;
  c->frame = frame;
  for (int i = 0; i < count; i++) {
    if (!types[i])
      continue;
    c->scope = first + i;
    root[c->scope] = (int32_t)slot;
    c->roots[c->scope] = (struct placed){types[i], frame, slot + 1};
    compile(c, types[i], slot, slot + 1);
    slot += 1 + types[i]->slots;
  }
  add_step(c, STEP_END, NULL, 0);
  struct plan *plan = build_take(c->builder, sizeof *plan + c->count * sizeof *c->steps);
  plan->slots = slot;
  memcpy(plan->root, root, sizeof root);
  memcpy(plan->steps, c->steps, c->count * sizeof *c->steps);
  return plan;
}

static void compile_stream(struct compiler *c, struct stream_class *stream) {
  struct model *model = c->builder->model;
  c->builder->line = stream->line;
  stream->context_plan =
      compile_plan(c, FRAME_PACKET_CONTEXT, 0, CTFREAD_PACKET_CONTEXT, &stream->packet_context, 1);
  stream->header_plan =
      compile_plan(c, FRAME_EVENT_HEADER, 0, CTFREAD_EVENT_HEADER, &stream->event_header, 1);
  for (size_t i = 0; i < stream->class_count; i++) {
    struct ctfread_class *each = stream->classes[i];
    const struct ctfread_type *types[] = {stream->event_context, each->context, each->payload};
    c->builder->line = each->line;
    each->plan = compile_plan(c, FRAME_EVENT, 0, CTFREAD_STREAM_CONTEXT, types, 3);
    if (each->plan->slots > model->event_slots)
      model->event_slots = each->plan->slots;
  }
  stream->short_header = find_short_header(c->builder, stream);
  if (stream->extended_header)
    stream->extended_plan = compile_plan(c, FRAME_EVENT_HEADER, stream->header_plan->slots,
                                         CTFREAD_EVENT_HEADER, &stream->extended_header, 1);
}

void compile_plans(struct builder *builder) {
  struct model *model = builder->model;
  struct compiler compiler = {.builder = builder};
  model->header_plan = compile_plan(&compiler, FRAME_PACKET_HEADER, 0, CTFREAD_PACKET_HEADER,
                                    &model->packet_header, 1);
  for (struct stream_class *stream = model->streams; stream; stream = stream->next)
    compile_stream(&compiler, stream);
}
