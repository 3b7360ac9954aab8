/* The encoder. It goes by shapes and not by the kinds of values, since a missing field is of the
 * kind CTFREAD_NULL while its content is still there to be copied. */
#include "tools/rewrite/encode.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "tools/util/message.h"

static void grow(struct bits *bits, size_t needed) {
  size_t capacity = needed + needed / 2 + 4096;
  bits->bytes = must_have(realloc(bits->bytes, capacity));
  memset(bits->bytes + bits->capacity, 0, capacity - bits->capacity);
  bits->capacity = capacity;
}

/* With slack for a whole word at any bit. */
static inline void reserve(struct bits *bits, size_t more) {
  size_t needed = bits->at / 8 + more + 16;
  if (__builtin_expect(needed > bits->capacity, 0))
    grow(bits, needed);
}

void bits_clear(struct bits *bits) {
  reserve(bits, 0);
  memset(bits->bytes, 0, bits_size(bits));
  bits->at = 0;
}

void bits_align(struct bits *bits, uint64_t alignment) {
  bits->at = (bits->at + alignment - 1) & -alignment;
  reserve(bits, 0);
}

void bits_put(struct bits *bits, uint64_t value, unsigned count, bool big_endian) {
  reserve(bits, 0);
  uint8_t *at = bits->bytes + bits->at / 8;
  unsigned used = bits->at % 8;
  uint64_t word;
  value <<= 64 - count;
  if (big_endian) {
    word = htobe64(value >> used | (uint64_t)at[0] << 56);
    at[8] = value << (8 - used);
  } else {
    value >>= 64 - count;
    word = htole64(value << used | at[0]);
    at[8] = value >> 56 >> (8 - used);
  }
  memcpy(at, &word, sizeof word);
  bits->at += count;
}

void bits_put_bytes(struct bits *bits, const void *bytes, size_t size) {
  bits_align(bits, 8);
  reserve(bits, size);
  if (bytes && size)
    memcpy(bits->bytes + bits->at / 8, bytes, size);
  bits->at += 8 * (uint64_t)size;
}

static void encode(struct encoder *encoder, const struct shape *shape,
                   const struct ctfread_value *value);

static void put_wide(struct bits *out, const struct ctfread_type *type,
                     const struct ctfread_value *value) {
  size_t size = (type->bits + 7) / 8;
  for (size_t i = 0; i < size; i++) {
    size_t index = type->big_endian ? i : size - 1 - i;
    bits_put(out, value->bytes[index], index ? 8 : type->bits - 8 * (size - 1), type->big_endian);
  }
}

static void put_float(struct bits *out, const struct ctfread_type *type, double value) {
  union {
    float narrow;
    double wide;
    uint32_t narrow_bits;
    uint64_t wide_bits;
  } number = {.wide = value};
  if (type->bits == 32)
    number.narrow = (float)value;
  bits_put(out, type->bits == 32 ? number.narrow_bits : number.wide_bits, type->bits,
           type->big_endian);
}

static uint64_t located_length(const struct encoder *encoder, const struct location *location) {
  bool is_near = location->scope == encoder->scope;
  const struct ctfread_value *value =
      is_near ? encoder->structures[location->shared] : encoder->scopes[location->scope];
  for (size_t i = is_near ? location->shared : 0;; i++) {
    while (value->type->kind == TYPE_VARIANT)
      value = value->members;
    int member = i < location->length ? type_member(value->type, location->path[i]) : -1;
    if (member < 0)
      return value->u;
    value = &value->members[member];
  }
}

/* A text's `count` ends at its first NUL, so its length has to be looked up. */
static uint64_t length_of(const struct encoder *encoder, const struct ctfread_value *array) {
  const struct ctfread_type *type = array->type;
  if (type->length_kind == LENGTH_FIXED)
    return type->length;
  bool is_certain = type->length_kind == LENGTH_FIELD && !type->encoding;
  return is_certain || !type->location.length ? array->count
                                              : located_length(encoder, &type->location);
}

static void encode_array(struct encoder *encoder, const struct shape *shape,
                         const struct ctfread_value *value) {
  uint64_t length =
      shape->type.length_kind == LENGTH_FIXED ? shape->type.length : length_of(encoder, value);
  if (length > UINT32_MAX ||
      (shape->type.encoding ? value->count > length : value->count != length)) {
    encoder->fault = "a sequence is not as long as the field that its comment names says";
    return;
  }
  if (shape->type.length_kind == LENGTH_INLINE)
    bits_put(encoder->out, length, 32, false);
  if (shape_is_bytes(shape)) {
    bits_put_bytes(encoder->out, value->bytes, value->count);
    bits_put_bytes(encoder->out, NULL, length - value->count);
    return;
  }
  struct ctfread_value array = *value;
  array.kind = CTFREAD_ARRAY;
  for (uint64_t i = 0; i < length; i++) {
    uint64_t before = encoder->out->at;
    struct ctfread_value element = ctfread_element(&array, i);
    encode(encoder, shape->first, &element);
    if (encoder->out->at == before && !shape->type.element->min_bits &&
        !shape->type.element->has_reference)
      return; /* There may be billions of such empty elements. */
  }
}

static void encode_member(struct encoder *encoder, const struct shape *member,
                          const struct ctfread_value *structure) {
  switch (member->origin) {
  case FROM_MEMBER:
    if (structure)
      encode(encoder, member, &structure->members[member->from]);
    else if (!encode_zeros(encoder->out, member))
      encoder->fault = "a field of the packet header has no valid form that is all zeros";
    break;
  case FROM_LENGTH:
    bits_align(encoder->out, member->type.align);
    bits_put(encoder->out, structure->members[member->from].count, member->type.bits, false);
    break;
  case FROM_GIVEN:
    encoder->given_at[member->from] = bits_size(encoder->out);
    encode(encoder, member, &encoder->given[member->from]);
    break;
  case FROM_CODEC:
    bits_put_bytes(encoder->out, NULL, member->first ? member->type.length : member->type.bits / 8);
  }
}

static void encode(struct encoder *encoder, const struct shape *shape,
                   const struct ctfread_value *value) {
  const struct ctfread_type *type = &shape->type;
  const struct shape *part = shape->first;
  bits_align(encoder->out, type->align);
  switch (type->kind) {
  case TYPE_INTEGER:
    if (type->bits > 64)
      put_wide(encoder->out, type, value);
    else
      bits_put(encoder->out, value->u, type->bits, type->big_endian);
    break;
  case TYPE_BOOL:
    for (unsigned done = 0; done < type->bits; done += 64)
      bits_put(encoder->out, done ? 0 : value->u, type->bits - done < 64 ? type->bits - done : 64,
               type->big_endian);
    break;
  case TYPE_FLOAT:
    put_float(encoder->out, type, value->f);
    break;
  case TYPE_STRING:
    bits_put_bytes(encoder->out, value->text, value->count);
    bits_put_bytes(encoder->out, NULL, 1);
    break;
  case TYPE_STRUCT:
    encoder->structures[encoder->depth++] = value;
    for (; part; part = part->next)
      encode_member(encoder, part, value);
    encoder->depth--;
    break;
  case TYPE_VARIANT:
    while (part && part->from != (int)value->count)
      part = part->next;
    if (part)
      encode(encoder, part, value->members);
    break;
  case TYPE_OPTIONAL: /* One that is present has the type of what it holds. */
    if (value->type->kind != TYPE_OPTIONAL)
      encode(encoder, part, value);
    break;
  case TYPE_ARRAY:
    encode_array(encoder, shape, value);
  }
}

void encode_scope(struct encoder *encoder, const struct shape *shape, enum ctfread_scope scope) {
  encoder->scope = scope;
  if (shape->first)
    encode(encoder, shape, encoder->scopes[scope]);
}

static bool selects_zero(const struct range *ranges, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (range_holds(ranges[i], 0))
      return true;
  return false;
}

bool encode_zeros(struct bits *out, const struct shape *shape) {
  const struct ctfread_type *type = &shape->type;
  const struct shape *part = shape->first;
  bool done = !type->location.length || type->location.scope >= CTFREAD_EVENT_HEADER;
  bits_align(out, type->align);
  switch (type->kind) {
  case TYPE_STRUCT:
    for (; part && done; part = part->next)
      done = encode_zeros(out, part);
    return done;
  case TYPE_VARIANT:
    while (part && !selects_zero(part->option->ranges, part->option->range_count))
      part = part->next;
    return done && part && encode_zeros(out, part);
  case TYPE_OPTIONAL:
    return done && (!selects_zero(type->ranges, type->range_count) || encode_zeros(out, part));
  case TYPE_ARRAY:
    for (uint64_t i = 0;
         type->length_kind == LENGTH_FIXED && type->min_bits && i < type->length && done; i++)
      done = encode_zeros(out, part);
    return done;
  default:
    out->at += type->kind == TYPE_STRING ? 8 : type->bits;
    reserve(out, 0);
    return true;
  }
}
