/* Spells a description in CTF 1.8. It moves the serializers' own cursor over the fields, so the two
 * cannot disagree on where a field lies. */

#include "libctftrace/ctf/description.h"
#include "libctftrace/ctf/field.h"

struct tsdl_writer {
  struct text *out;
  struct ctftrace_cursor cursor;
  unsigned known; /* The position is known modulo this many bits. The cursor forgets it sooner. */
  unsigned owed;  /* The alignment of the structures that start with the next field. */
};

static void add_struct(struct tsdl_writer *writer, struct bounds fields, unsigned alignment);

static void add_indent(struct tsdl_writer *writer, unsigned extra) {
  for (unsigned i = 0; i < writer->cursor.depth + extra; i++)
    text_add(writer->out, "\t");
}

/* Readers take one `_` off each name, so with that in front no name is a keyword. Appends more
 * until the name that starts at `begin` is none of the user's, with or without it. */
static void set_apart(struct text *out, struct bounds fields, size_t begin) {
  while (!out->failed && (fields_have(fields, out->bytes + begin, out->length - begin) ||
                          fields_have(fields, out->bytes + begin + 1, out->length - begin - 1)))
    text_add(out, "_");
}

static unsigned count_fields(struct bounds fields) {
  unsigned count = 0;
  for (struct field field; field_next(&fields, &field);)
    count++;
  return count;
}

/* Adds a field's name, or with a `suffix` that of a field of our own. */
static void add_name(struct text *out, struct bounds fields, const struct field *field,
                     const char *suffix) {
  struct bounds name = field->name, earlier = {fields.at, field->start};
  size_t begin = out->length;
  text_format(out, "_%.*s", bounds_size(name), name.at);
  /* babeltrace2 2.0 takes `a` after `_a` for a duplicate. Its index sets it apart. */
  bool clashes = !out->failed && fields_have(earlier, out->bytes + begin, out->length - begin);
  if (clashes)
    text_format(out, "_%u", count_fields(earlier));
  text_add(out, suffix);
  if (clashes || *suffix) {
    set_apart(out, fields, begin);
  } else if (!out->failed && (bounds_equal(name, "Bool", 4) || bounds_equal(name, "Complex", 7) ||
                              bounds_equal(name, "Imaginary", 9))) {
    text_cut(out, begin); /* These would become keywords. */
    text_add_bytes(out, name.at, bounds_size(name));
  }
}

static void add_order(struct text *out, uint32_t format) {
  if (format & (CTFTRACE_F_BIG_ | CTFTRACE_F_LITTLE_))
    text_format(out, "byte_order = %s; ", format & CTFTRACE_F_BIG_ ? "be" : "le");
}

static void add_integer(struct text *out, uint32_t format, unsigned alignment) {
  static const unsigned bases[] = {10, 16, 8, 2};
  text_format(out, "integer { size = %u; align = %u; signed = %s; ", CTFTRACE_BITS_(format),
              alignment, format & CTFTRACE_F_SIGNED_ ? "true" : "false");
  add_order(out, format);
  /* babeltrace2 2.0 prints 0 for every hexadecimal integer of 61 to 63 bits. */
  bool misprinted = (format & CTFTRACE_F_BASE_) == CTFTRACE_F_HEX_ && CTFTRACE_BITS_(format) > 60 &&
                    CTFTRACE_BITS_(format) < 64;
  if (format & CTFTRACE_F_BASE_ && !misprinted)
    text_format(out, "base = %u; ", bases[(format & CTFTRACE_F_BASE_) / CTFTRACE_F_HEX_]);
  text_add(out, format & CTFTRACE_F_TEXT_ ? "encoding = UTF8; }" : "}");
}

static void add_float(struct text *out, uint32_t format, unsigned alignment) {
  bool wide = CTFTRACE_BITS_(format) == 64;
  text_format(out, "floating_point { exp_dig = %d; mant_dig = %d; align = %u; ", wide ? 11 : 8,
              wide ? 53 : 24, alignment);
  add_order(out, format);
  text_add(out, "}");
}

static void add_label_text(struct text *out, struct bounds text) {
  text_add(out, "\"");
  for (const char *at = text.at; at < text.end; at++) {
    unsigned char byte = *at;
    if (byte < ' ' || byte == 0x7f)
      text_format(out, "\\%u%u%u", byte >> 6, byte >> 3 & 7, byte & 7);
    else
      text_format(out, "%s%c", byte == '"' || byte == '\\' ? "\\" : "", byte);
  }
  text_add(out, "\"");
}

static void add_label_value(struct text *out, uint32_t format, uint64_t value) {
  bool negative = format & CTFTRACE_F_SIGNED_ && (int64_t)value < 0;
  text_format(out, "%s%llu", negative ? "-" : "", (unsigned long long)(negative ? -value : value));
}

static void add_enum(struct text *out, const struct field *field, unsigned alignment) {
  struct bounds labels = field->body;
  text_add(out, "enum : ");
  add_integer(out, field->format, alignment);
  text_add(out, " { ");
  for (struct label label; label_next(&labels, &label);) {
    add_label_text(out, label.text);
    text_add(out, " = ");
    add_label_value(out, field->format, label.low);
    if (label.high != label.low) {
      text_add(out, " ... ");
      add_label_value(out, field->format, label.high);
    }
    text_add(out, bounds_size(labels) ? ", " : " }");
  }
}

/* Whether a packed field cannot state its own alignment: elements follow each other on the next
 * bit, and babeltrace 1.5 aborts on an aligned integer of 24, 40, 48 or 56 bits. */
static bool is_never_aligned(uint32_t format) {
  unsigned bits = CTFTRACE_BITS_(format);
  return format & CTFTRACE_F_PACKED_ && (format & (CTFTRACE_F_ARRAY_ | CTFTRACE_F_SEQUENCE_) ||
                                         (bits % 8 == 0 && bits & (bits - 1)));
}

/* Trace Compass dissolves each inner structure of fixed size, and forgets its alignment. So the
 * first member repeats that. This tells where it cannot, and padding has to do. */
static bool hides_alignment(const struct field *field) {
  struct field first = *field;
  while (first.format & CTFTRACE_F_STRUCT_) {
    struct bounds members = first.body;
    if (!field_next(&members, &first))
      return true;
  }
  return !(first.format & CTFTRACE_F_SEQUENCE_) &&
         (first.format & CTFTRACE_F_ARRAY_ || is_never_aligned(first.format));
}

static void note_alignment(struct tsdl_writer *writer, unsigned alignment) {
  writer->known = alignment > writer->known ? alignment : writer->known;
}

/* Fills up to a multiple of `alignment` bits. An empty structure does that where the number of bits
 * is not known, as after a string. */
static void add_padding(struct tsdl_writer *writer, struct bounds fields, unsigned alignment,
                        unsigned *paddings) {
  struct ctftrace_cursor *cursor = &writer->cursor;
  bool counted = writer->known >= alignment;
  unsigned bits = (cursor->spare - 8 * cursor->at) % alignment;
  note_alignment(writer, alignment);
  if (counted && !bits)
    return;
  add_indent(writer, 2);
  if (counted)
    add_integer(writer->out, bits | (cursor->big ? CTFTRACE_F_BIG_ : CTFTRACE_F_LITTLE_), 1);
  else
    text_format(writer->out, "struct { } align(%u)", alignment);
  size_t begin = writer->out->length + 1;
  text_add(writer->out, " _padding");
  if (++*paddings > 1)
    text_format(writer->out, "%u", *paddings);
  set_apart(writer->out, fields, begin);
  text_add(writer->out, ";\n");
}

static void add_length(struct tsdl_writer *writer, struct bounds fields,
                       const struct field *field) {
  uint32_t format = ctftrace_length_format_(&writer->cursor, field->format);
  add_indent(writer, 2);
  unsigned alignment = ctftrace_place_(&writer->cursor, format);
  note_alignment(writer, alignment);
  writer->owed = 0;
  add_integer(writer->out, format, alignment);
  text_add(writer->out, " ");
  add_name(writer->out, fields, field, "_length");
  text_add(writer->out, ";\n");
  ctftrace_put_bytes_(&writer->cursor, NULL, CTFTRACE_BITS_(format) / 8);
}

/* Passes over `count` numbers, of which the first has been placed. */
static void pass_numbers(struct ctftrace_cursor *cursor, uint32_t format, uint32_t count,
                         unsigned alignment) {
  unsigned bits = CTFTRACE_BITS_(format), stride = bits > alignment ? bits : alignment;
  if (format & CTFTRACE_F_PACKED_)
    ctftrace_put_bits_(cursor, 0, bits * count);
  else
    ctftrace_put_bytes_(cursor, NULL, ((size_t)stride * (count - 1) + bits) / 8);
}

static void add_type(struct tsdl_writer *writer, const struct field *field) {
  struct ctftrace_cursor *cursor = &writer->cursor;
  uint32_t format = field->format;
  unsigned alignment = ctftrace_place_(cursor, format);
  unsigned stated = writer->owed > alignment ? writer->owed : alignment;
  note_alignment(writer, alignment);
  writer->owed = 0;
  if (format & CTFTRACE_F_STRUCT_) {
    writer->owed = hides_alignment(field) ? 0 : stated;
    ctftrace_enter_(cursor, format);
    add_struct(writer, field->body, alignment);
    ctftrace_leave_(cursor, format);
    return;
  }
  if (format & CTFTRACE_F_STRING_) {
    text_add(writer->out, format & CTFTRACE_F_TEXT_ ? "string { encoding = ASCII; }" : "string");
    writer->known = cursor->known = 8;
    return;
  }
  if (is_never_aligned(format))
    stated = alignment = 1;
  if (format & CTFTRACE_F_FLOAT_)
    add_float(writer->out, format, stated);
  else if (format & CTFTRACE_F_ENUM_)
    add_enum(writer->out, field, stated);
  else
    add_integer(writer->out, format, stated);
  pass_numbers(cursor, format, format & CTFTRACE_F_ARRAY_ ? field->count : 1, alignment);
}

static void add_field(struct tsdl_writer *writer, struct bounds fields, const struct field *field) {
  if (field->format & CTFTRACE_F_SEQUENCE_)
    add_length(writer, fields, field);
  add_indent(writer, 2);
  add_type(writer, field);
  text_add(writer->out, " ");
  add_name(writer->out, fields, field, "");
  if (field->format & CTFTRACE_F_ARRAY_)
    text_format(writer->out, "[%u]", field->count);
  if (field->format & CTFTRACE_F_SEQUENCE_) {
    text_add(writer->out, "[");
    add_name(writer->out, fields, field, "_length");
    text_add(writer->out, "]");
    ctftrace_end_sequence_(&writer->cursor, field->format);
    writer->known = writer->cursor.known;
  }
  text_add(writer->out, ";\n");
}

static void add_struct(struct tsdl_writer *writer, struct bounds fields, unsigned alignment) {
  struct bounds rest = fields;
  unsigned paddings = 0;
  text_add(writer->out, "struct {\n");
  for (struct field field; field_next(&rest, &field);) {
    struct ctftrace_cursor ahead = writer->cursor;
    unsigned wanted = ctftrace_place_(&ahead, field.format);
    if (field.format & CTFTRACE_F_STRUCT_
            ? hides_alignment(&field) && writer->known >= wanted
            : is_never_aligned(field.format) && !(field.format & CTFTRACE_F_SEQUENCE_))
      add_padding(writer, fields, wanted, &paddings);
    add_field(writer, fields, &field);
  }
  add_padding(writer, fields, 8, &paddings);
  add_indent(writer, 1);
  text_format(writer->out, "} align(%u)", alignment);
}

void description_metadata(const char *description, struct text *out) {
  unsigned alignment = 8 * description_alignment(description);
  struct tsdl_writer writer = {.out = out, .known = alignment};
  ctftrace_rewind_(&writer.cursor, NULL, 0);
  add_struct(&writer, fields_of(description), alignment);
}
