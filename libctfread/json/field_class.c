/* The field classes of CTF 2, as types. The JSON parser's own limit bounds the recursion. */
#include <string.h>

#include "libctfread/json/parser.h"

static const char alias_names; /* An owner in the table of names. */

static const struct ctfread_type *required_field_class(struct builder *b, json_object *object,
                                                       const char *key) {
  const struct ctfread_type *type = optional_field_class(b, object, key);
  if (!type)
    build_fail(b, "the property `%s` is missing", key);
  return type;
}

static void read_roles(struct builder *b, json_object *object, struct ctfread_type *type) {
  json_object *roles = optional_property(b, object, "roles", json_type_array);
  for (size_t i = 0; roles && i < json_object_array_length(roles); i++) {
    json_object *name = checked(b, json_object_array_get_idx(roles, i), "roles", json_type_string);
    int role = as_choice(b, json_object_get_string(name), "roles", ctf2_roles);
    bool suits = role == ROLE_UUID ? type->is_blob && type->length == 16
                                   : type->kind == TYPE_INTEGER && type->bits <= 64;
    if (!suits || role == ROLE_SEQUENCE_BITS)
      build_fail(b, "the role \"%s\" does not suit its field class", ctf2_roles[role]);
    type->roles |= ROLE_BIT(role);
  }
}

static void read_mappings(struct builder *b, json_object *object, struct ctfread_type *type) {
  struct mapping *mappings = NULL;
  size_t count = 0;
  struct json_object_iter each;
  json_object_object_foreachC(object, each) {
    const char *label = build_text(b, each.key);
    size_t range_count;
    unsigned unfit = 0;
    const struct range *ranges = as_ranges(b, each.val, label, &unfit, &range_count);
    if (unfit & (type->is_signed ? FITS_SIGNED : FITS_UNSIGNED))
      build_fail(b, "a range of `%s` does not fit the signedness of its integer", label);
    for (size_t i = 0; i < range_count; i++) {
      if (type->is_bit_map && ranges[i].high >= type->bits)
        build_fail(b, "the flag `%s` has a bit beyond the field's length", label);
      mappings = build_grow(b, mappings, count, sizeof *mappings);
      mappings[count++] = (struct mapping){label, ranges[i]};
    }
  }
  type->mappings = build_copy(b, mappings, count * sizeof *mappings);
  type->mapping_count = count;
  type->is_enum = count && !type->is_bit_map;
}

static void read_bit_array(struct builder *b, json_object *object, struct ctfread_type *type) {
  static const char *const byte_orders[] = {"little-endian", "big-endian", NULL};
  static const char *const bit_orders[] = {"first-to-last", "last-to-first", NULL};
  uint64_t bits = required_unsigned(b, object, "length");
  if (!bits || bits > MODEL_MAX_BITS)
    build_fail(b, "`length` must be from 1 to the limit of %d bits", MODEL_MAX_BITS);
  type->bits = bits;
  type->base = type->kind == TYPE_INTEGER ? 16 : 10;
  type->big_endian =
      as_choice(b, required_text(b, object, "byte-order"), "byte-order", byte_orders);
  const char *bit_order = text_or(b, object, "bit-order", bit_orders[type->big_endian]);
  type->reversed_bits = as_choice(b, bit_order, "bit-order", bit_orders) != type->big_endian;
  type->align = build_alignment(b, unsigned_or(b, object, "alignment", 1));
}

static void read_bit_map(struct builder *b, json_object *object, struct ctfread_type *type) {
  read_bit_array(b, object, type);
  type->is_bit_map = true;
  read_mappings(b, required_property(b, object, "flags", json_type_object), type);
  if (!type->mapping_count)
    build_fail(b, "`flags` is empty");
}

static void read_integer(struct builder *b, json_object *object, struct ctfread_type *type) {
  const char *name = required_text(b, object, "type");
  type->is_signed = !strstr(name, "unsigned");
  type->variable_length = strstr(name, "variable");
  if (type->variable_length) {
    type->bits = 64;
    type->align = 8;
  } else {
    read_bit_array(b, object, type);
  }
  uint64_t base = unsigned_or(b, object, "preferred-display-base", 10);
  if (base != 2 && base != 8 && base != 10 && base != 16)
    build_fail(b, "`preferred-display-base` must be 2, 8, 10 or 16");
  type->base = base;
  json_object *mappings = optional_property(b, object, "mappings", json_type_object);
  if (mappings)
    read_mappings(b, mappings, type);
  if (!type->is_signed)
    read_roles(b, object, type);
}

static void read_float(struct builder *b, json_object *object, struct ctfread_type *type) {
  read_bit_array(b, object, type);
  unsigned bits = type->bits, exponent = bits == 16 ? 5 : bits == 32 ? 8 : 11;
  if (bits != 16 && bits != 32 && bits != 64 && (bits < 128 || bits % 32))
    build_fail(b, "a floating point number has 16, 32, 64, or a multiple of 32 from 128 bits");
  if (bits >= 128) { /* IEEE 754 gives round(4 log2(bits)) - 13, and 2^(2n+1) bounds bits^8. */
    double squared = (double)bits * bits, eighth = squared * squared * squared * squared;
    int halves = 0;
    for (; eighth >= 2; halves++)
      eighth /= 2;
    exponent = (halves + 1) / 2 - 13;
  }
  type->mantissa_digits = bits - exponent;
}

static struct reference *read_location(struct builder *b, json_object *owner, const char *key) {
  json_object *object = required_property(b, owner, key, json_type_object);
  json_object *path = required_property(b, object, "path", json_type_array);
  check_keys(b, object, "origin path ", "");
  struct reference *reference = build_take(b, sizeof *reference);
  size_t length = json_object_array_length(path);
  const char **names = build_take(b, length * sizeof *names);
  for (size_t i = 0; i < length; i++) {
    json_object *step = json_object_array_get_idx(path, i);
    if (step)
      names[reference->count++] =
          build_text(b, json_object_get_string(checked(b, step, "path", json_type_string)));
    else if (reference->count)
      reference->count--;
    else
      reference->up++;
  }
  reference->absolute = has_property(object, "origin");
  if (reference->absolute)
    reference->scope = as_choice(b, required_text(b, object, "origin"), "origin", ctf2_scopes);
  if (!length || !json_object_array_get_idx(path, length - 1) ||
      (reference->absolute && reference->up))
    build_fail(b, "the `path` of `%s` must end in a name, and stay within its origin", key);
  reference->names = names;
  reference->text = names[reference->count - 1];
  reference->line = b->line;
  return reference;
}

static void read_string(struct builder *b, json_object *object, struct ctfread_type *type) {
  static const char *const names[] = {"utf-8",    "utf-16be", "utf-16le",
                                      "utf-32be", "utf-32le", NULL};
  type->align = 8;
  type->encoding =
      TEXT_UTF8 + as_choice(b, text_or(b, object, "encoding", "utf-8"), "encoding", names);
  if (type->encoding != TEXT_UTF8)
    type->converter = build_converter(b, type->encoding);
}

static void read_length(struct builder *b, json_object *object, struct ctfread_type *type) {
  if (strstr(required_text(b, object, "type"), "static")) {
    type->length = required_unsigned(b, object, "length");
  } else {
    type->length_kind = LENGTH_FIELD;
    type->reference = read_location(b, object, "length-field-location");
  }
}

static void read_bytes(struct builder *b, json_object *object, struct ctfread_type *type) {
  struct ctfread_type *byte = type_new(b, TYPE_INTEGER);
  byte->bits = byte->align = 8;
  byte->encoding = type->encoding ? TEXT_UTF8 : TEXT_NONE;
  type->element = type_finish(b, byte);
  read_length(b, object, type);
}

static void read_sized_string(struct builder *b, json_object *object, struct ctfread_type *type) {
  read_string(b, object, type);
  read_bytes(b, object, type);
}

static void read_blob(struct builder *b, json_object *object, struct ctfread_type *type) {
  type->is_blob = true;
  optional_property(b, object, "media-type", json_type_string);
  read_bytes(b, object, type);
  read_roles(b, object, type);
}

static void read_array(struct builder *b, json_object *object, struct ctfread_type *type) {
  type->align = build_alignment(b, unsigned_or(b, object, "minimum-alignment", 1));
  type->element = required_field_class(b, object, "element-field-class");
  read_length(b, object, type);
}

static struct member read_member(struct builder *b, json_object *object,
                                 const struct ctfread_type *owner) {
  bool is_option = owner->kind == TYPE_VARIANT;
  check_keys(b, object, "name field-class ", is_option ? "selector-field-ranges " : "");
  struct member member = {.type = required_field_class(b, object, "field-class")};
  member.name = member.written =
      build_text(b, is_option ? text_or(b, object, "name", "") : required_text(b, object, "name"));
  if (has_property(object, "name") && !build_name(b, owner, member.name, owner))
    build_fail(b, "there are two fields named `%s`", member.name);
  if (is_option)
    member.ranges =
        as_ranges(b, required_property(b, object, "selector-field-ranges", json_type_array),
                  "selector-field-ranges", &owner->reference->unfit, &member.range_count);
  return member;
}

static void read_members(struct builder *b, json_object *list, const char *key,
                         struct ctfread_type *type) {
  type->member_count = list ? json_object_array_length(list) : 0;
  struct member *members = build_take(b, type->member_count * sizeof *members);
  for (size_t i = 0; i < type->member_count; i++)
    members[i] =
        read_member(b, checked(b, json_object_array_get_idx(list, i), key, json_type_object), type);
  type->members = members;
}

static void read_struct(struct builder *b, json_object *object, struct ctfread_type *type) {
  type->align = build_alignment(b, unsigned_or(b, object, "minimum-alignment", 1));
  read_members(b, optional_property(b, object, "member-classes", json_type_array), "member-classes",
               type);
}

static void read_variant(struct builder *b, json_object *object, struct ctfread_type *type) {
  type->reference = read_location(b, object, "selector-field-location");
  read_members(b, required_property(b, object, "options", json_type_array), "options", type);
  if (!type->member_count)
    build_fail(b, "a variant has no options");
}

static void read_optional(struct builder *b, json_object *object, struct ctfread_type *type) {
  type->reference = read_location(b, object, "selector-field-location");
  type->element = required_field_class(b, object, "field-class");
  json_object *ranges = optional_property(b, object, "selector-field-ranges", json_type_array);
  if (ranges)
    type->ranges =
        as_ranges(b, ranges, "selector-field-ranges", &type->reference->unfit, &type->range_count);
}

#define BITS "length byte-order bit-order alignment "
#define INTEGER "preferred-display-base mappings "
#define ARRAY "element-field-class minimum-alignment "

static const struct field_class_reader {
  const char *name;
  enum type_kind kind;
  void (*read)(struct builder *b, json_object *object, struct ctfread_type *type);
  const char *keys;
} readers[] = {
    {"fixed-length-unsigned-integer", TYPE_INTEGER, read_integer, BITS INTEGER "roles "},
    {"fixed-length-signed-integer", TYPE_INTEGER, read_integer, BITS INTEGER},
    {"variable-length-unsigned-integer", TYPE_INTEGER, read_integer, INTEGER "roles "},
    {"variable-length-signed-integer", TYPE_INTEGER, read_integer, INTEGER},
    {"fixed-length-bit-array", TYPE_INTEGER, read_bit_array, BITS},
    {"fixed-length-bit-map", TYPE_INTEGER, read_bit_map, BITS "flags "},
    {"fixed-length-boolean", TYPE_BOOL, read_bit_array, BITS},
    {"fixed-length-floating-point-number", TYPE_FLOAT, read_float, BITS},
    {"null-terminated-string", TYPE_STRING, read_string, "encoding "},
    {"static-length-string", TYPE_ARRAY, read_sized_string, "encoding length "},
    {"dynamic-length-string", TYPE_ARRAY, read_sized_string, "encoding length-field-location "},
    {"static-length-blob", TYPE_ARRAY, read_blob, "media-type length roles "},
    {"dynamic-length-blob", TYPE_ARRAY, read_blob, "media-type length-field-location "},
    {"static-length-array", TYPE_ARRAY, read_array, ARRAY "length "},
    {"dynamic-length-array", TYPE_ARRAY, read_array, ARRAY "length-field-location "},
    {"structure", TYPE_STRUCT, read_struct, "member-classes minimum-alignment "},
    {"variant", TYPE_VARIANT, read_variant, "options selector-field-location "},
    {"optional", TYPE_OPTIONAL, read_optional,
     "field-class selector-field-location selector-field-ranges "},
};

static const struct ctfread_type *read_field_class(struct builder *b, json_object *object) {
  const char *name = required_text(b, object, "type");
  for (size_t i = 0; i < sizeof readers / sizeof *readers; i++)
    if (!strcmp(name, readers[i].name)) {
      struct ctfread_type *type = type_new(b, readers[i].kind);
      check_keys(b, object, "type ", readers[i].keys);
      readers[i].read(b, object, type);
      return type_finish(b, type);
    }
  build_fail(b, "\"%s\" is not a type of field class", name);
}

const struct ctfread_type *optional_field_class(struct builder *b, json_object *object,
                                                const char *key) {
  json_object *value;
  if (!json_object_object_get_ex(object, key, &value))
    return NULL;
  if (!json_object_is_type(value, json_type_string))
    return read_field_class(b, checked(b, value, key, json_type_object));
  const struct ctfread_type *type =
      names_find(&b->names, &alias_names, json_object_get_string(value));
  if (!type)
    build_fail(b, "the field class alias `%s` is not declared", json_object_get_string(value));
  return type;
}

void add_alias(struct builder *b, json_object *fragment) {
  const char *name = build_text(b, required_text(b, fragment, "name"));
  if (!build_name(b, &alias_names, name, required_field_class(b, fragment, "field-class")))
    build_fail(b, "the field class alias `%s` is declared twice", name);
}
