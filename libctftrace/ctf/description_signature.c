/* Writes a description's fields as they would be declared, for `ctftrace list`. */
#include "common/format/classes.h"
#include "libctftrace/ctf/description.h"
#include "libctftrace/ctf/field.h"

enum { ORDER = CTFTRACE_F_BIG_ | CTFTRACE_F_LITTLE_ | CTFTRACE_F_CONVERT_ };

static void add_kind(struct text *out, uint32_t format, uint32_t count);

/* `name(KIND)`, or `name(KIND, number)` where there is a number. */
static void add_around(struct text *out, const char *name, uint32_t format, uint32_t count,
                       unsigned number) {
  text_format(out, "%s(", name);
  add_kind(out, format, count);
  if (number)
    text_format(out, ", %u", number);
  text_add(out, ")");
}

static void add_number(struct text *out, uint32_t format) {
  static const char *const bases[] = {"", "hex", "octal", "binary"};
  unsigned bits = CTFTRACE_BITS_(format);
  if (format & CTFTRACE_F_ENUM_)
    add_around(out, "enumeration", format & ~CTFTRACE_F_ENUM_, 0, 0);
  else if (format & CTFTRACE_F_CONVERT_)
    add_around(out, format & CTFTRACE_F_BIG_ ? "big_endian" : "little_endian", format & ~ORDER, 0,
               0);
  else if (format & CTFTRACE_F_BASE_)
    add_around(out, bases[(format & CTFTRACE_F_BASE_) / CTFTRACE_F_HEX_],
               format & ~CTFTRACE_F_BASE_, 0, 0);
  else if (format & CTFTRACE_F_UNIT_)
    add_around(out, "bitfield", (format & CTFTRACE_F_SIGNED_) | 8 * (CTFTRACE_ALIGN_(format) + 1),
               0, bits);
  else
    text_format(out, "%cbits(%u)", format & CTFTRACE_F_SIGNED_ ? 'i' : 'u', bits);
}

static void add_kind(struct text *out, uint32_t format, uint32_t count) {
  if (format & CTFTRACE_F_BOOL_)
    format &= ~CTFTRACE_F_ENUM_;
  const char *name = kind_by_format(format);
  if (format & CTFTRACE_F_OPTIONAL_)
    add_around(out, "optional", format & ~CTFTRACE_F_OPTIONAL_, count, 0);
  else if (count && !(format & CTFTRACE_F_ARRAY_))
    text_format(out, "bounded_string(%u)", count);
  else if (name)
    text_add(out, name);
  else if (field_is_chars(format))
    text_format(out, "chars(%u)", count);
  else if (format & CTFTRACE_F_ARRAY_)
    add_around(out, "array", format & ~CTFTRACE_F_ARRAY_, 0, count);
  else if (format & CTFTRACE_F_SEQUENCE_)
    add_around(out, "sequence", format & ~CTFTRACE_F_SEQUENCE_, 0, 0);
  else if (format & CTFTRACE_F_NOT_NUMBER_)
    text_add(out, format & CTFTRACE_F_LONG_DOUBLE_ ? "long_double" : "structure");
  else if (!(format & CTFTRACE_F_UNIT_) && format & (CTFTRACE_F_ALIGN_ | CTFTRACE_F_SINGLE_))
    add_around(out, "aligned", format & ~(CTFTRACE_F_ALIGN_ | CTFTRACE_F_SINGLE_), 0,
               CTFTRACE_ALIGN_(format) + 1);
  else
    add_number(out, format);
}

void description_signature(const char *description, struct text *out) {
  struct bounds fields = fields_of(description);
  text_add(out, "");
  for (struct field field; field_next(&fields, &field);) {
    text_add(out, "(");
    add_kind(out, field.format, field.count);
    text_format(out, ", %.*s)%s", bounds_size(field.name), field.name.at,
                bounds_size(fields) ? ", " : "");
  }
}

void description_remarks(const char *description, struct text *out) {
  struct attributes attributes = attributes_of(description);
  const char *kind =
      attributes.kind == CTFTRACE_CLASS_INSTANT ? NULL : class_kind_name(attributes.kind);
  const char *level = attributes.level ? level_name(attributes.level) : NULL;
  if (kind || level)
    text_format(out, "%s[%s%s%s]", bounds_size(fields_of(description)) ? " " : "", kind ?: "",
                kind && level ? ", " : "", level ?: "");
}
