/* The public ways into a decoded value. */
#include "libctfread/decode/number.h"
#include "libctfread/decode/plan.h"

struct ctfread_value ctfread_element(const struct ctfread_value *array, size_t index) {
  if (array->kind != CTFREAD_ARRAY || index >= array->count)
    return (struct ctfread_value){.type = array->type, .kind = CTFREAD_NULL};
  if (!(array->reserved & ARRAY_PACKED))
    return array->members[array->reserved & ARRAY_REPEATED ? 0 : index];
  const struct ctfread_type *element = array->type->element;
  uint64_t at = (array->reserved & ARRAY_FIRST_BIT) + index * number_stride(element);
  return number_at(element, array->bytes, at);
}

const char *ctfread_member_name(const struct ctfread_value *value, size_t index) {
  return index < value->type->member_count ? value->type->members[index].name : NULL;
}

/* A name may itself hold dots in CTF 2, so each member is tried as a prefix. */
static const struct ctfread_value *within(const struct ctfread_value *member, const char *name,
                                          const char *path) {
  size_t length = strlen(name);
  if (strncmp(path, name, length) != 0)
    return NULL;
  if (!path[length])
    return member;
  return path[length] == '.' ? ctfread_member(member, path + length + 1) : NULL;
}

const struct ctfread_value *ctfread_member(const struct ctfread_value *value, const char *path) {
  const struct ctfread_value *found = NULL;
  if (value && value->kind == CTFREAD_VARIANT) {
    found = within(value->members, value->type->members[value->count].name, path);
    return found ? found : ctfread_member(value->members, path);
  }
  for (size_t i = 0; value && value->kind == CTFREAD_STRUCT && i < value->count && !found; i++)
    found = within(&value->members[i], value->type->members[i].name, path);
  return found;
}

static bool maps(const struct ctfread_type *type, const struct mapping *mapping, uint64_t value) {
  struct range range = mapping->range;
  if (!type->is_bit_map)
    return range_holds(range, value);
  return range.low < 64 && (value & low_bits(range.high + 1)) >> range.low;
}

const char *ctfread_label(const struct ctfread_value *value, size_t nth) {
  if (value->kind != CTFREAD_UNSIGNED && value->kind != CTFREAD_SIGNED)
    return NULL;
  const struct ctfread_type *type = value->type;
  const char *last = NULL;
  for (const struct mapping *each = type->mappings;
       each && each < type->mappings + type->mapping_count; each++) {
    if (each->label == last || !maps(type, each, value->u))
      continue;
    last = each->label;
    if (nth-- == 0)
      return last;
  }
  return NULL;
}
