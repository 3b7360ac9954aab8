/* A decoded value as text for people, and as JSON. */
#include "tools/output/value.h"

#include <float.h>
#include <math.h>

static void out_hex_bytes(struct output *out, const struct ctfread_value *value) {
  out_text(out, "0x");
  for (uint32_t i = 0; i < value->count; i++) {
    out_char(out, "0123456789abcdef"[value->bytes[i] >> 4]);
    out_char(out, "0123456789abcdef"[value->bytes[i] & 15]);
  }
}

static void out_real(struct output *out, const struct ctfread_value *value) {
  if (ctfread_type_precision(value->type) == FLT_MANT_DIG && ctfread_type_bits(value->type) == 32)
    out_float(out, (float)value->f);
  else
    out_double(out, value->f);
}

static void out_in_base(struct output *out, const struct ctfread_value *value) {
  unsigned base = ctfread_type_base(value->type), width = ctfread_type_bits(value->type);
  uint64_t bits = width ? value->u & UINT64_MAX >> (64 - width) : value->u;
  if (base == 16) {
    out_hex(out, bits);
  } else if (base == 8) {
    out_format(out, "%#llo", (unsigned long long)bits);
  } else if (base == 2) {
    out_text(out, "0b");
    for (int bit = width ? (int)width : 64 - __builtin_clzll(bits | 1); bit--;)
      out_char(out, (char)('0' + (bits >> bit & 1)));
  } else {
    out_json_value(out, value);
  }
}

static void out_labelled(struct output *out, const struct ctfread_value *value) {
  size_t count = 0;
  for (const char *label; (label = ctfread_label(value, count)); count++) {
    if (count)
      out_char(out, '|');
    out_safe_text(out, label);
  }
  if (count)
    out_char(out, '(');
  out_in_base(out, value);
  if (count)
    out_char(out, ')');
}

unsigned plain_base(const struct ctfread_type *type) {
  bool plain = ctfread_type_kind(type) != CTFREAD_NULL && !ctfread_type_label(type, 0, NULL);
  return plain ? ctfread_type_base(type) : 0;
}

static void out_list(struct output *out, const struct ctfread_value *value, bool json) {
  unsigned base = json ? 0 : plain_base(ctfread_type_element(value->type));
  out_char(out, '[');
  for (uint32_t i = 0; i < value->count; i++) {
    if (i)
      out_text(out, json ? "," : ", ");
    if (value->kind == CTFREAD_BLOB) {
      (json ? out_unsigned : out_hex)(out, value->bytes[i]);
      continue;
    }
    struct ctfread_value element = ctfread_element(value, i);
    json ? out_json_value(out, &element) : out_text_in_base(out, &element, base);
  }
  out_char(out, ']');
}

/* A structure, or the one option of a variant. */
static void out_members(struct output *out, const struct ctfread_value *value, bool json) {
  bool is_variant = value->kind == CTFREAD_VARIANT;
  out_char(out, '{');
  for (uint32_t i = 0; i < (is_variant ? 1 : value->count); i++) {
    const char *name = ctfread_member_name(value, is_variant ? value->count : i);
    if (i)
      out_char(out, json ? ',' : ' ');
    (json ? out_json : out_safe)(out, name, strlen(name));
    if (json || *name)
      out_char(out, json ? ':' : '=');
    (json ? out_json_value : out_text_value)(out, &value->members[i]);
  }
  out_char(out, '}');
}

/* The kinds that both forms write alike. */
static void out_other(struct output *out, const struct ctfread_value *value, bool json) {
  if (value->kind == CTFREAD_STRUCT || value->kind == CTFREAD_VARIANT)
    out_members(out, value, json);
  else if (value->kind == CTFREAD_ARRAY || value->kind == CTFREAD_BLOB)
    out_list(out, value, json);
  else if (value->kind == CTFREAD_BOOL)
    out_text(out, value->u ? "true" : "false");
  else
    out_text(out, "null");
}

void out_text_value(struct output *out, const struct ctfread_value *value) {
  if (value->kind == CTFREAD_UNSIGNED || value->kind == CTFREAD_SIGNED)
    out_labelled(out, value);
  else if (value->kind == CTFREAD_STRING)
    out_quoted(out, value->text, value->count);
  else if (value->kind == CTFREAD_FLOAT)
    out_real(out, value);
  else if (value->kind == CTFREAD_WIDE)
    out_hex_bytes(out, value);
  else
    out_other(out, value, false);
}

void out_json_value(struct output *out, const struct ctfread_value *value) {
  if (value->kind == CTFREAD_UNSIGNED) {
    out_unsigned(out, value->u);
  } else if (value->kind == CTFREAD_SIGNED) {
    out_signed(out, value->i);
  } else if (value->kind == CTFREAD_STRING) {
    out_json(out, value->text, value->count);
  } else if (value->kind == CTFREAD_FLOAT && isfinite(value->f)) {
    out_real(out, value);
  } else if (value->kind == CTFREAD_FLOAT) {
    out_json_double(out, value->f);
  } else if (value->kind == CTFREAD_WIDE) {
    out_char(out, '"');
    out_hex_bytes(out, value);
    out_char(out, '"');
  } else {
    out_other(out, value, true);
  }
}
