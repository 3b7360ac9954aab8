/* Makes, edits and compares shapes. lower.c makes those of the input. */
#include "tools/rewrite/shape.h"

#include <string.h>

#include "tools/util/message.h"

static struct shape *shape_new(struct pool *pool, enum type_kind kind, const char *name,
                               enum origin origin, int from) {
  struct shape *shape = must_have(pool_take(pool, sizeof *shape));
  *shape = (struct shape){.type = {.kind = kind, .align = 8, .base = 10},
                          .name = name,
                          .tsdl_name = name,
                          .origin = origin,
                          .from = from};
  return shape;
}

struct shape *shape_number(struct pool *pool, const char *name, unsigned bits, enum origin origin,
                           int from) {
  struct shape *shape = shape_new(pool, TYPE_INTEGER, name, origin, from);
  shape->type.bits = bits;
  return shape;
}

struct shape *shape_bytes(struct pool *pool, const char *name, unsigned count, enum origin origin,
                          int from) {
  struct shape *shape = shape_new(pool, TYPE_ARRAY, name, origin, from);
  shape->type.length = count;
  shape->type.is_blob = true;
  shape->first = shape_number(pool, "", 8, FROM_MEMBER, 0);
  return shape;
}

struct shape *shape_string(struct pool *pool, const char *name, enum given from) {
  return shape_new(pool, TYPE_STRING, name, FROM_GIVEN, from);
}

struct shape *shape_structure(struct pool *pool) {
  struct shape *shape = shape_new(pool, TYPE_STRUCT, "", FROM_MEMBER, 0);
  shape->type.align = 1;
  return shape;
}

void shape_insert(struct shape *structure, struct shape *member, const struct shape *before) {
  struct shape **place = &structure->first;
  while (*place && *place != before)
    place = &(*place)->next;
  member->next = *place;
  *place = member;
  if (structure->type.align < member->type.align)
    structure->type.align = member->type.align;
}

const struct shape *shape_member(const struct shape *structure, const char *name) {
  const struct shape *member = structure->first;
  while (member && strcmp(member->name, name) != 0)
    member = member->next;
  return member;
}

size_t shape_member_count(const struct shape *structure) {
  size_t count = 0;
  for (const struct shape *member = structure->first; member; member = member->next)
    count++;
  return count;
}

static bool ranges_equal(const struct range *a, size_t a_count, const struct range *b,
                         size_t b_count) {
  return a_count == b_count && (!a_count || memcmp(a, b, a_count * sizeof *a) == 0);
}

static bool numbers_equal(const struct ctfread_type *a, const struct ctfread_type *b) {
  if (a->bits != b->bits || a->base != b->base || a->is_signed != b->is_signed ||
      a->big_endian != b->big_endian || a->is_bit_map != b->is_bit_map ||
      a->mapping_count != b->mapping_count)
    return false;
  for (size_t i = 0; i < a->mapping_count; i++)
    if (strcmp(a->mappings[i].label, b->mappings[i].label) != 0 ||
        !ranges_equal(&a->mappings[i].range, 1, &b->mappings[i].range, 1))
      return false;
  return true;
}

static bool locations_equal(const struct location *a, const struct location *b) {
  if (a->length != b->length || (a->length && a->scope != b->scope))
    return false;
  for (size_t i = 0; i < a->length; i++)
    if (strcmp(a->path[i], b->path[i]) != 0)
      return false;
  return true;
}

static bool types_equal(const struct ctfread_type *a, const struct ctfread_type *b) {
  return a->kind == b->kind && a->align == b->align && a->encoding == b->encoding &&
         a->is_blob == b->is_blob && a->length_kind == b->length_kind && a->length == b->length &&
         numbers_equal(a, b) &&
         ranges_equal(a->ranges, a->range_count, b->ranges, b->range_count) &&
         locations_equal(&a->location, &b->location);
}

bool shape_equal(const struct shape *a, const struct shape *b) {
  for (; a && b; a = a->next, b = b->next) {
    if (a->origin != b->origin || a->from != b->from || strcmp(a->name, b->name) != 0 ||
        !types_equal(&a->type, &b->type) || !shape_equal(a->first, b->first))
      return false;
    if (a->option && !ranges_equal(a->option->ranges, a->option->range_count, b->option->ranges,
                                   b->option->range_count))
      return false;
  }
  return a == b;
}

const char *version_name(enum ctf_version version) {
  return version == CTF_1_6 ? "CTF 1.6" : version == CTF_1_8 ? "CTF 1.8" : "CTF 2";
}
