/* A decoded value as text for people, and as JSON. */
#pragma once

#include "ctfread.h"
#include "tools/util/output.h"

/* 7, 0x1f, "text", listen(1), [1, 2], {addr=1 port=2}, null */
void out_text_value(struct output *out, const struct ctfread_value *value);

/* The base of a type's integers if they have no labels, or else 0. */
unsigned plain_base(const struct ctfread_type *type);

/* out_text_value(), but faster for a caller that keeps the plain_base() of the value's type. */
static inline void out_text_in_base(struct output *out, const struct ctfread_value *value,
                                    unsigned base) {
  if (value->kind == CTFREAD_UNSIGNED && (base == 10 || base == 16))
    base == 10 ? out_unsigned(out, value->u) : out_hex(out, value->u);
  else if (value->kind == CTFREAD_SIGNED && base == 10)
    out_signed(out, value->i);
  else
    out_text_value(out, value);
}

/* An enumeration is its number, a variant an object with one key, and a blob an array. */
void out_json_value(struct output *out, const struct ctfread_value *value);
