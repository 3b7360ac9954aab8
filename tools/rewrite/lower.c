/* Fits the input's types to the target format. A layout may change, but never a value, a name or a
 * kind: where those cannot be kept, the field is refused. */
#include <float.h>
#include <stdio.h>
#include <string.h>

#include "tools/rewrite/shape.h"
#include "tools/rewrite/tsdl_names.h"
#include "tools/util/message.h"

struct walk {
  struct lowering *lowering;
  struct pool *pool;
  enum ctfread_scope scope;
  bool to_tsdl;
  const struct ctfread_type *structures[MODEL_MAX_DEPTH]; /* Around the field at hand. */
  const char *names[MODEL_MAX_DEPTH];                     /* Of their members that hold it. */
  size_t depth;
};

static struct shape *lower(struct walk *walk, const struct ctfread_type *type, bool is_member);

/* `holder` is the --to of a format that can hold the field, or NULL. */
static void refuse(struct walk *walk, const char *what, const char *holder) {
  char *text = walk->lowering->refusal, path[256] = "";
  if (text[0])
    return;
  for (size_t i = 0; i < walk->depth; i++)
    snprintf(path + strlen(path), sizeof path - strlen(path), "%s%s", i ? "." : "", walk->names[i]);
  if (holder)
    snprintf(text, sizeof walk->lowering->refusal,
             "field `%s` %s, which %s cannot hold; try --to %s", path, what,
             version_name(walk->lowering->target), holder);
  else
    snprintf(text, sizeof walk->lowering->refusal,
             "field `%s` %s, which the conversion cannot keep", path, what);
}

static bool is_omitted(const struct walk *walk, enum ctfread_scope scope,
                       const struct member *member) {
  return walk->lowering->omits && walk->lowering->omits(walk->lowering, scope, member);
}

/* References */

static bool is_shadowed(const struct walk *walk, const struct location *location) {
  for (size_t i = location->shared + 1; i < walk->depth; i++)
    if (type_member(walk->structures[i], location->path[location->shared]) >= 0)
      return true;
  return false;
}

static bool passes_only_structures(const struct ctfread_type *type, const struct location *location,
                                   size_t start) {
  for (size_t i = start; i < location->length; i++) {
    int member = type->kind == TYPE_STRUCT ? type_member(type, location->path[i]) : -1;
    if (member < 0)
      return false;
    type = type->members[member].type;
  }
  return type->kind == TYPE_INTEGER;
}

/* Relative where that is unambiguous, since every reader takes those. */
static const char *tsdl_reference(struct walk *walk, const struct location *location) {
  static const char *const roots[CTFREAD_SCOPES] = {
      [CTFREAD_PACKET_HEADER] = "trace.packet.header",
      [CTFREAD_PACKET_CONTEXT] = "stream.packet.context",
      [CTFREAD_EVENT_HEADER] = "stream.event.header",
      [CTFREAD_STREAM_CONTEXT] = "stream.event.context",
      [CTFREAD_EVENT_CONTEXT] = "event.context",
      [CTFREAD_PAYLOAD] = "event.fields"};
  bool is_near = location->scope == walk->scope;
  const struct ctfread_type *start =
      is_near ? walk->structures[location->shared] : walk->lowering->scopes[location->scope];
  if (!passes_only_structures(start, location, is_near ? location->shared : 0))
    refuse(walk, "depends on a field inside a variant", "ctf-2");
  bool is_relative = is_near && !is_shadowed(walk, location);
  const char *text = is_relative ? "" : roots[location->scope];
  for (size_t i = is_relative ? location->shared : 0; i < location->length; i++)
    text =
        joined(walk->pool, text, *text ? "." : "", tsdl_field_name(walk->pool, location->path[i]));
  return text;
}

static void lower_location(struct walk *walk, struct shape *shape) {
  const struct location *location = &shape->type.location;
  const struct ctfread_type *root = walk->lowering->scopes[location->scope];
  int top = type_member(root, location->path[0]);
  if (top < 0 || is_omitted(walk, location->scope, &root->members[top]))
    refuse(walk, "depends on a field of the input's own headers", NULL);
  else if (walk->to_tsdl)
    shape->reference = tsdl_reference(walk, location);
}

/* Numbers and strings */

static void lower_number(struct walk *walk, struct ctfread_type *type) {
  if (walk->to_tsdl && type->kind == TYPE_BOOL)
    refuse(walk, "is a boolean", "ctf-2");
  if (walk->to_tsdl && type->is_bit_map)
    refuse(walk, "is a bit map", "ctf-2");
  if (type->kind == TYPE_FLOAT) {
    unsigned exponent = type->bits - type->mantissa_digits;
    if (exponent > 64 - DBL_MANT_DIG || type->mantissa_digits > DBL_MANT_DIG)
      refuse(walk, "has more digits than a double", NULL);
    type->bits = exponent <= 32 - FLT_MANT_DIG && type->mantissa_digits <= FLT_MANT_DIG ? 32 : 64;
    type->mantissa_digits = type->bits == 32 ? FLT_MANT_DIG : DBL_MANT_DIG;
  }
  if (type->unit_bits)
    type->align = 1;
  /* The proposal allows byte-packing, and that leaves nothing about its layouts open to doubt. */
  if (walk->lowering->all_bytes || (walk->lowering->target == CTF_1_6 && type->align > 8))
    type->align = 8;
  if (!walk->to_tsdl || type->bits != 8 || type->mapping_count)
    type->encoding = TEXT_NONE;
}

/* Structures and variants */

static const char *free_length_name(struct walk *walk, const struct ctfread_type *structure,
                                    const char *name) {
  name = joined(walk->pool, name, "_length", "");
  while (type_member(structure, name) >= 0)
    name = joined(walk->pool, name, "_", "");
  return name;
}

/* Gives a CTF 1.6 sequence the length field that later versions need. */
static struct shape *length_field(struct walk *walk, const struct ctfread_type *structure,
                                  struct shape *sequence) {
  struct shape *length = shape_number(walk->pool, free_length_name(walk, structure, sequence->name),
                                      32, FROM_LENGTH, sequence->from);
  sequence->reference = length->tsdl_name = tsdl_field_name(walk->pool, length->name);
  const char **path = must_have(pool_take(walk->pool, walk->depth * sizeof *path));
  memcpy(path, walk->names, walk->depth * sizeof *path);
  path[walk->depth - 1] = length->name;
  sequence->type.location =
      (struct location){.scope = walk->scope, .path = path, .length = walk->depth};
  sequence->type.length_kind = LENGTH_FIELD;
  length->next = sequence;
  return length;
}

static void lower_structure(struct walk *walk, struct shape *shape,
                            const struct ctfread_type *type) {
  struct shape **end = &shape->first;
  size_t level = walk->depth++;
  walk->structures[level] = type;
  if (walk->lowering->target == CTF_1_6)
    shape->type.align = 1;
  for (size_t i = 0; i < type->member_count; i++) {
    const struct member *member = &type->members[i];
    if (level == 0 && is_omitted(walk, walk->scope, member))
      continue;
    walk->names[level] = member->name;
    if (walk->to_tsdl && !is_word(member->name))
      refuse(walk, "has more than letters, digits and underscores in its name", "ctf-2");
    struct shape *field = *end = lower(walk, member->type, true);
    field->name = member->name;
    field->tsdl_name = tsdl_field_name(walk->pool, member->name);
    field->from = (int)i;
    if (field->type.kind == TYPE_ARRAY && field->type.length_kind == LENGTH_INLINE &&
        walk->lowering->target != CTF_1_6)
      *end = length_field(walk, type, field);
    for (; *end; end = &(*end)->next)
      shape->type.align =
          shape->type.align > (*end)->type.align ? shape->type.align : (*end)->type.align;
  }
  walk->depth--;
}

/* Whether the values that have this label are just those that select the option. */
static bool label_selects(const struct ctfread_type *tag, const char *label,
                          const struct member *option) {
  size_t matched = 0;
  for (size_t i = 0; i < tag->mapping_count; i++) {
    if (strcmp(tag->mappings[i].label, label) != 0)
      continue;
    size_t at = 0;
    while (at < option->range_count &&
           memcmp(&option->ranges[at], &tag->mappings[i].range, sizeof(struct range)) != 0)
      at++;
    if (at == option->range_count)
      return false;
    matched++;
  }
  return matched == option->range_count;
}

/* In TSDL an option is chosen by the label that is spelled as it is. */
static const char *tsdl_option_name(struct walk *walk, const struct ctfread_type *tag,
                                    const struct member *option) {
  const char *plain = tsdl_field_name(walk->pool, option->name),
             *escaped = joined(walk->pool, "_", option->name, "");
  if (is_word(option->name) && label_selects(tag, plain, option))
    return plain;
  if (!is_word(option->name) || !label_selects(tag, escaped, option))
    refuse(walk, "is a variant whose options are not named by the labels of its tag", "ctf-2");
  return escaped;
}

static void lower_variant(struct walk *walk, struct shape *shape, const struct ctfread_type *type) {
  if (walk->lowering->target == CTF_1_6)
    refuse(walk, "is a variant", "ctf-1.8 or ctf-2");
  struct shape **end = &shape->first;
  for (size_t i = 0; i < type->member_count; i++) {
    const struct member *option = &type->members[i];
    if (!option->range_count) /* Nothing selects it, and CTF 2 forbids that. */
      continue;
    struct shape *field = *end = lower(walk, option->type, false);
    field->name = option->name;
    field->tsdl_name = walk->to_tsdl ? tsdl_option_name(walk, type->location.target, option) : NULL;
    field->option = option;
    field->from = (int)i;
    end = &field->next;
  }
}

/* Arrays */

static void lower_array(struct walk *walk, struct shape *shape, const struct ctfread_type *source,
                        bool is_member) {
  struct ctfread_type *type = &shape->type;
  if (shape_is_bytes(shape)) {
    shape->first = shape_number(walk->pool, "", 8, FROM_MEMBER, 0);
    shape->first->type.encoding = type->encoding;
    shape->first->type.base = type->is_blob ? 16 : 10;
  } else {
    shape->first = lower(walk, source->element, false);
    shape->first->type.encoding =
        shape->first->type.kind == TYPE_INTEGER ? TEXT_NONE : shape->first->type.encoding;
  }
  type->align = shape->first->type.align;
  if (type->length_kind == LENGTH_FIXED)
    return;
  if (walk->lowering->target == CTF_1_6) {
    type->length_kind = LENGTH_INLINE;
    type->align = 8;
  } else if (type->location.length) {
    type->length_kind = LENGTH_FIELD;
  } else if (!is_member) {
    refuse(walk, "has elements that each carry their own length", "ctf-1.6");
  }
}

static struct shape *lower(struct walk *walk, const struct ctfread_type *type, bool is_member) {
  struct shape *shape = shape_structure(walk->pool);
  if (type->kind == TYPE_STRING || (type->kind == TYPE_ARRAY && type->encoding > TEXT_UTF8)) {
    /* The reader gives all text as UTF-8, which may not fit the length that it had. */
    shape->type = (struct ctfread_type){.kind = TYPE_STRING, .align = 8};
    return shape;
  }
  shape->type = *type;
  shape->type.clock = NULL;
  if (type->location.length)
    lower_location(walk, shape);
  if (type->kind == TYPE_STRUCT) {
    lower_structure(walk, shape, type);
  } else if (type->kind == TYPE_VARIANT) {
    lower_variant(walk, shape, type);
  } else if (type->kind == TYPE_ARRAY) {
    lower_array(walk, shape, type, is_member);
  } else if (type->kind == TYPE_OPTIONAL) {
    if (walk->to_tsdl)
      refuse(walk, "is an optional field", "ctf-2");
    shape->first = lower(walk, type->element, false);
  } else {
    lower_number(walk, &shape->type);
  }
  return shape;
}

struct shape *shape_of_scope(struct lowering *lowering, enum ctfread_scope scope) {
  struct walk walk = {.lowering = lowering,
                      .pool = lowering->pool,
                      .scope = scope,
                      .to_tsdl = lowering->target != CTF_2};
  struct shape *shape =
      lowering->scopes[scope] ? lower(&walk, lowering->scopes[scope], false) : NULL;
  return shape && shape->first ? shape : shape_structure(lowering->pool);
}
