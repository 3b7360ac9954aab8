/* Finds the field that each sequence, variant and optional depends on. One alias can mean another
 * field at each use, so the types that hold a reference are copied for each. */
#include <string.h>

#include "libctfread/model/builder.h"

/* A type that encloses the one at hand, and which of its members does. */
struct level {
  const struct ctfread_type *type;
  size_t member;
};

struct resolver {
  struct builder *builder;
  const struct ctfread_type *const *scopes;
  enum ctfread_scope scope;
  bool tsdl;
  struct level levels[MODEL_MAX_DEPTH];
  size_t depth;

  /* The search in progress. */
  const struct reference *reference;
  const char *path[MODEL_MAX_DEPTH];
  struct location found;
};

static _Noreturn void refuse(struct resolver *r, const char *cause) {
  build_fail(r->builder, "`%s` %s", r->reference->text, cause);
}

/* TSDL lets a reference leave out the underscore that escapes a name. */
static int find_member(struct resolver *r, const struct ctfread_type *type, const char *name) {
  build_spend(r->builder, type->member_count);
  for (size_t i = 0; i < type->member_count; i++)
    if (!strcmp(type->members[i].written, name))
      return (int)i;
  return type_member(type, name);
}

static void accept_target(struct resolver *r, const struct ctfread_type *type, size_t length) {
  const struct ctfread_type *other = r->found.target;
  if (type->kind != TYPE_INTEGER && type->kind != TYPE_BOOL)
    refuse(r, "is not an integer");
  if (type->bits > 64)
    refuse(r, "is wider than the limit of 64 bits for a length or a selector");
  if (other && (other->kind != type->kind || other->is_signed != type->is_signed))
    refuse(r, "names fields of different kinds");
  r->found.target = type;
  r->found.length = length;
  r->found.path = build_copy(r->builder, r->path, length * sizeof *r->path);
}

/* Follows the names from `next` on, within a field that is decoded whole by then. */
static void descend(struct resolver *r, const struct ctfread_type *type, size_t next,
                    size_t length) {
  const struct reference *reference = r->reference;
  build_spend(r->builder, 1);
  if (type->kind == TYPE_OPTIONAL) {
    descend(r, type->element, next, length);
  } else if (type->kind == TYPE_VARIANT && !r->tsdl) {
    for (size_t i = 0; i < type->member_count; i++)
      descend(r, type->members[i].type, next, length);
  } else if (next == reference->count) {
    accept_target(r, type, length);
  } else {
    int index = find_member(r, type, reference->names[next]);
    if (index < 0)
      refuse(r, "names no field that comes before its use");
    if (type->kind == TYPE_STRUCT)
      r->path[length++] = type->members[index].name;
    descend(r, type->members[index].type, next + 1, length);
  }
}

/* Follows the names from the structure at `start`, through the types that enclose the user. */
static void follow_from(struct resolver *r, size_t start) {
  const struct reference *reference = r->reference;
  size_t next = 0, length = 0;
  r->found.scope = r->scope;
  for (size_t i = 0; i < r->depth && next < reference->count; i++) {
    const struct level *level = &r->levels[i];
    const struct member *members = level->type->members;
    if (level->type->kind != TYPE_STRUCT) {
      bool names_option = r->tsdl && i > start && level->type->kind == TYPE_VARIANT &&
                          find_member(r, level->type, reference->names[next]) == (int)level->member;
      next += names_option;
      continue;
    }
    size_t index =
        i < start ? level->member : (size_t)find_member(r, level->type, reference->names[next++]);
    if (index > level->member)
      break;
    r->path[length++] = members[index].name;
    if (index < level->member) {
      r->found.shared = length - 1;
      descend(r, members[index].type, next, length);
      return;
    }
  }
}

static void follow_in_scope(struct resolver *r, enum ctfread_scope scope) {
  if (scope == r->scope) {
    follow_from(r, 0);
  } else if (scope < r->scope && r->scopes[scope]) {
    r->found.scope = scope;
    descend(r, r->scopes[scope], 0, 0);
  }
}

static bool declares_before(struct resolver *r, const struct level *level, const char *name) {
  return level->type->kind == TYPE_STRUCT &&
         (size_t)find_member(r, level->type, name) < level->member;
}

/* First the structure around the declaration, then those around the use, then earlier scopes. */
static void follow_tsdl(struct resolver *r) {
  const char *first = r->reference->names[0];
  for (int lexical = 1; lexical >= 0; lexical--)
    for (size_t i = r->depth; i-- > 0;)
      if ((!lexical || r->levels[i].type->identity == r->reference->owner) &&
          declares_before(r, &r->levels[i], first)) {
        follow_from(r, i);
        return;
      }
  for (int scope = (int)r->scope - 1; scope >= 0; scope--)
    if (r->scopes[scope] && find_member(r, r->scopes[scope], first) >= 0) {
      follow_in_scope(r, scope);
      return;
    }
}

static void follow_outwards(struct resolver *r) {
  size_t up = r->reference->up;
  for (size_t i = r->depth; i-- > 0;)
    if (r->levels[i].type->kind == TYPE_STRUCT && up-- == 0) {
      follow_from(r, i);
      return;
    }
}

static struct location locate(struct resolver *r, struct reference *reference) {
  reference->used = true;
  r->reference = reference;
  r->builder->line = reference->line;
  r->found = (struct location){0};
  if (reference->absolute)
    follow_in_scope(r, reference->scope);
  else if (r->tsdl)
    follow_tsdl(r);
  else
    follow_outwards(r);
  if (!r->found.target)
    refuse(r, "names no field that comes before its use");
  return r->found;
}

static size_t collect_ranges(const struct ctfread_type *tag, const char *label,
                             struct range *ranges) {
  size_t count = 0;
  for (size_t i = 0; i < tag->mapping_count; i++)
    if (!strcmp(tag->mappings[i].label, label)) {
      if (ranges)
        ranges[count] = tag->mappings[i].range;
      count++;
    }
  return count;
}

void match_options(struct builder *builder, struct member *options, size_t count,
                   const struct ctfread_type *tag) {
  if (!tag->is_enum)
    build_fail(builder, "the tag of a variant must be an enumeration");
  build_spend(builder, count * tag->mapping_count);
  size_t matched = 0;
  for (struct member *option = options; option < options + count; option++) {
    const char *label = collect_ranges(tag, option->written, NULL) ? option->written : option->name;
    struct range *ranges = build_take(builder, collect_ranges(tag, label, NULL) * sizeof *ranges);
    option->range_count = collect_ranges(tag, label, ranges);
    option->ranges = ranges;
    matched += option->range_count;
  }
  if (!matched)
    build_fail(builder, "no label of the variant's tag names one of its options");
}

static bool ranges_meet(const struct member *a, const struct member *b) {
  for (size_t i = 0; i < a->range_count; i++)
    for (size_t j = 0; j < b->range_count; j++)
      if (range_holds(a->ranges[i], b->ranges[j].low) ||
          range_holds(b->ranges[j], a->ranges[i].low))
        return true;
  return false;
}

static void check_options_apart(struct resolver *r, const struct ctfread_type *variant) {
  for (size_t i = 0; i < variant->member_count; i++)
    for (size_t j = 0; j < i; j++) {
      const struct member *a = &variant->members[i], *b = &variant->members[j];
      build_spend(r->builder, 1 + a->range_count * b->range_count);
      if (ranges_meet(a, b))
        build_flaw(r->builder, "one value of `%s` selects two options", r->reference->text);
    }
}

static void check_target(struct resolver *r, struct ctfread_type *type, struct member *members) {
  const struct ctfread_type *target = type->location.target;
  if (r->reference->unfit & (target->is_signed ? FITS_SIGNED : FITS_UNSIGNED))
    refuse(r, "has a signedness that the selector ranges do not fit");
  if (type->kind == TYPE_OPTIONAL) {
    if ((target->kind == TYPE_BOOL) != !type->range_count)
      refuse(r, "needs ranges if it is an integer, and none if it is a boolean");
    return;
  }
  if (target->kind != TYPE_INTEGER)
    refuse(r, "is not an integer");
  if (type->kind == TYPE_ARRAY) {
    if (target->is_signed)
      build_flaw(r->builder, "the length `%s` is not unsigned", r->reference->text);
    return;
  }
  if (r->tsdl)
    match_options(r->builder, members, type->member_count, target);
  check_options_apart(r, type);
}

static const struct ctfread_type *resolve(struct resolver *r, const struct ctfread_type *type) {
  if (!type->has_reference)
    return type;
  struct ctfread_type *copy = type_copy(r->builder, type);
  struct member *members =
      build_copy(r->builder, type->members, type->member_count * sizeof *members);
  copy->members = members;
  if (type->reference) {
    copy->location = locate(r, type->reference);
    check_target(r, copy, members);
  }
  struct level *level = &r->levels[r->depth++];
  *level = (struct level){copy, 0};
  if (type->element)
    copy->element = resolve(r, type->element);
  for (; level->member < type->member_count; level->member++)
    members[level->member].type = resolve(r, members[level->member].type);
  r->depth--;
  return copy;
}

const struct ctfread_type *resolve_scope(struct builder *builder,
                                         const struct ctfread_type *const scopes[CTFREAD_SCOPES],
                                         enum ctfread_scope scope) {
  if (!scopes[scope] || !scopes[scope]->has_reference)
    return scopes[scope];
  struct resolver resolver = {.builder = builder,
                              .scopes = scopes,
                              .scope = scope,
                              .tsdl = builder->model->version != CTF_2};
  return resolve(&resolver, scopes[scope]);
}
