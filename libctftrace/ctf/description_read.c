/* Finds a field in a payload, for the conditions of rules; and the end of one. */
#include <string.h>

#include "libctftrace/ctf/description.h"
#include "libctftrace/ctf/field.h"

enum { MAX_GAPS = sizeof((struct field_place *)0)->gaps / sizeof(uint16_t), WALKED = MAX_GAPS + 1 };

/* A walk up to one field. With no payload, it works out the plan that saves later walks. */
struct walk {
  struct ctftrace_cursor cursor;
  const char *target;
  const unsigned char *payload;
  size_t size;
  struct field_place *plan;
};

enum outcome { GO_ON, FOUND, LOST };

static enum outcome walk_fields(struct walk *walk, struct bounds fields);

static uint64_t read_whole(const unsigned char *bytes, unsigned size, bool big) {
  uint64_t value = 0;
  for (unsigned i = 0; i < size; i++)
    value = value << 8 | bytes[big ? i : size - 1 - i];
  return value;
}

static enum outcome pass_string(struct walk *walk) {
  struct ctftrace_cursor *cursor = &walk->cursor;
  ctftrace_end_bits_(cursor);
  cursor->known = 8;
  if (walk->plan) {
    if (walk->plan->strings == MAX_GAPS || cursor->at > UINT16_MAX)
      return LOST;
    walk->plan->gaps[walk->plan->strings++] = cursor->at;
    cursor->at = 0;
    return GO_ON;
  }
  if (cursor->at >= walk->size)
    return LOST;
  cursor->at += strnlen((const char *)walk->payload + cursor->at, walk->size - cursor->at) + 1;
  return GO_ON;
}

static enum outcome pass_value(struct walk *walk, const struct field *field) {
  if (field->format & CTFTRACE_F_STRING_)
    return pass_string(walk);
  if (!(field->format & CTFTRACE_F_STRUCT_)) {
    ctftrace_put_number_(&walk->cursor, NULL, CTFTRACE_BITS_(field->format) / 8, field->format);
    return GO_ON;
  }
  ctftrace_enter_(&walk->cursor, field->format);
  enum outcome outcome = walk_fields(walk, field->body);
  if (outcome == GO_ON)
    ctftrace_leave_(&walk->cursor, field->format);
  return outcome;
}

static enum outcome pass_values(struct walk *walk, const struct field *field, uint64_t count) {
  enum outcome outcome = GO_ON;
  if (CTFTRACE_IS_PLAIN_(field->format))
    ctftrace_put_bytes_(&walk->cursor, NULL, count * CTFTRACE_BITS_(field->format) / 8);
  else
    while (count-- && outcome == GO_ON && walk->cursor.at <= walk->size)
      outcome = pass_value(walk, field);
  return walk->cursor.at <= walk->size ? outcome : LOST;
}

static enum outcome pass_sequence(struct walk *walk, const struct field *field) {
  uint32_t format = ctftrace_length_format_(&walk->cursor, field->format);
  unsigned size = CTFTRACE_BITS_(format) / 8;
  ctftrace_begin_sequence_(&walk->cursor, 0, 1, field->format);
  if (walk->plan || walk->cursor.at > walk->size)
    return LOST;
  uint64_t count = read_whole(walk->payload + walk->cursor.at - size, size, CTFTRACE_NATIVE_BIG_);
  enum outcome outcome = count <= INT32_MAX ? pass_values(walk, field, count) : LOST;
  ctftrace_end_sequence_(&walk->cursor, field->format);
  return outcome;
}

/* What a condition sees of a sequence is its length. */
static uint32_t tested_format(const struct ctftrace_cursor *cursor, uint32_t format) {
  return format & CTFTRACE_F_SEQUENCE_ ? ctftrace_length_format_(cursor, format) : format;
}

static enum outcome walk_fields(struct walk *walk, struct bounds fields) {
  enum outcome outcome = GO_ON;
  for (struct field field; outcome == GO_ON && field_next(&fields, &field);) {
    /* After a string, the padding before an aligned field has no fixed size. */
    if (walk->plan && walk->plan->strings && !walk->cursor.flat && CTFTRACE_ALIGN_(field.format))
      return LOST;
    if (field.start == walk->target) {
      ctftrace_place_(&walk->cursor, tested_format(&walk->cursor, field.format));
      return FOUND;
    }
    if (field.format & CTFTRACE_F_SEQUENCE_)
      outcome = pass_sequence(walk, &field);
    else
      outcome = pass_values(walk, &field, field.format & CTFTRACE_F_ARRAY_ ? field.count : 1);
  }
  return outcome;
}

static bool walk_to(struct walk *walk, const char *description, const struct field_place *place) {
  walk->target = description + place->field;
  ctftrace_rewind_(&walk->cursor, NULL, 0);
  return walk_fields(walk, fields_of(description)) == FOUND;
}

size_t description_payload_size(const char *description, const unsigned char *payload,
                                size_t most) {
  struct walk walk = {.payload = payload, .size = most};
  ctftrace_rewind_(&walk.cursor, NULL, 0);
  bool is_whole = walk_fields(&walk, fields_of(description)) == GO_ON && walk.cursor.at <= most;
  return is_whole ? walk.cursor.at : SIZE_MAX;
}

/* The rest of `name` after the field's own, or NULL if it starts with something else. */
static const char *after_name(const char *name, const struct field *field) {
  return strncmp(name, field->name.at, bounds_size(field->name)) ? NULL
                                                                 : name + bounds_size(field->name);
}

/* Finds "a.b.c" and the index of its "a". `outer` gains the structures that it lies in. */
static bool look_up(struct bounds fields, const char *name, struct field *field, uint8_t *index,
                    struct ctftrace_cursor *outer) {
  for (*index = 0; field_next(&fields, field); ++*index) {
    const char *rest = after_name(name, field);
    uint32_t kind = field->format & (CTFTRACE_F_ARRAY_ | CTFTRACE_F_STRUCT_);
    if (!rest)
      continue;
    if (field->format & CTFTRACE_F_SEQUENCE_) {
      if (!strcmp(rest, "_length") && !fields_have(fields, name, strlen(name)))
        return true;
    } else if (!*rest) {
      return !kind || field_is_chars(field->format);
    } else if (*rest == '.' && kind == CTFTRACE_F_STRUCT_) {
      ctftrace_enter_(outer, field->format);
      return look_up(field->body, rest + 1, field, &(uint8_t){0}, outer);
    }
  }
  return false;
}

static bool is_whole_integer(uint32_t format) {
  return !(format &
           (CTFTRACE_F_NOT_INTEGER_ | CTFTRACE_F_PACKED_ | CTFTRACE_F_ENUM_ | CTFTRACE_F_ARRAY_)) &&
         ctftrace_is_big_(format) == CTFTRACE_NATIVE_BIG_;
}

bool description_find(const char *description, const char *name, struct field_place *place) {
  struct walk walk = {.size = UINT32_MAX, .plan = place};
  struct field field;
  *place = (struct field_place){0};
  if (!look_up(fields_of(description), name, &field, &place->index, &walk.cursor))
    return false;
  place->field = field.start - description;
  place->format = tested_format(&walk.cursor, field.format);
  place->count = field.count;
  place->is_signed = place->format & CTFTRACE_F_SIGNED_;
  if (!walk_to(&walk, description, place))
    place->strings = WALKED;
  place->offset = walk.cursor.at;
  place->spare = walk.cursor.spare;
  if (!place->strings && is_whole_integer(place->format))
    place->size = CTFTRACE_BITS_(place->format) / 8;
  return true;
}

/* The value of `bits` bits that start `spare` bits before `at`. */
static uint64_t read_bits(const unsigned char *at, unsigned spare, unsigned bits, bool big) {
  unsigned more = (bits + 7 - spare) / 8, left = 8 * more + spare - bits;
  uint64_t first = spare ? at[-1] : 0, rest = read_whole(at, more, big), value;
  if (big)
    value = more ? first << (8 * more - left - 1) << 1 | rest >> left : first >> left;
  else
    value = first >> (8 - spare) | rest << spare;
  return value << (64 - bits) >> (64 - bits);
}

static void find_label(const char *description, const struct field_place *place,
                       struct rule_value *value) {
  struct bounds fields = {description + place->field, strchr(description + place->field, 0)};
  uint64_t number = value->u;
  struct field field;
  if (!field_next(&fields, &field))
    return;
  for (struct label label; label_next(&field.body, &label);)
    if (number - label.low <= label.high - label.low) {
      value->text = label.text.at;
      value->length = bounds_size(label.text);
      return;
    }
}

static struct rule_value number_value(uint32_t format, uint64_t bits) {
  unsigned unused = 64 - CTFTRACE_BITS_(format);
  if (format & CTFTRACE_F_FLOAT_) {
    union {
      uint32_t bits;
      float value;
    } narrow = {bits};
    return unused ? (struct rule_value){RULE_FLOAT, .f = narrow.value}
                  : (struct rule_value){RULE_FLOAT, .u = bits};
  }
  if (format & CTFTRACE_F_SIGNED_)
    return (struct rule_value){RULE_SIGNED, .i = (int64_t)(bits << unused) >> unused};
  return (struct rule_value){RULE_UNSIGNED, .u = bits};
}

bool field_is_text_in_place(const struct field_place *place) {
  return !place->strings && place->format & (CTFTRACE_F_STRING_ | CTFTRACE_F_TEXT_);
}

struct rule_value description_read(const char *description, const struct field_place *place,
                                   const unsigned char *payload, size_t size) {
  const struct rule_value absent = {.kind = RULE_ABSENT};
  size_t at = 0;
  unsigned spare = place->spare, bits = CTFTRACE_BITS_(place->format);
  if (place->strings == WALKED) {
    struct walk walk = {.payload = payload, .size = size};
    if (!walk_to(&walk, description, place))
      return absent;
    at = walk.cursor.at;
    spare = walk.cursor.spare;
  } else {
    for (unsigned i = 0; i < place->strings; i++) {
      if ((at += place->gaps[i]) >= size)
        return absent;
      at += strnlen((const char *)payload + at, size - at) + 1;
    }
    at += place->offset;
  }
  if (at > size)
    return absent;

  if (place->format & (CTFTRACE_F_STRING_ | CTFTRACE_F_TEXT_)) {
    const char *text = (const char *)payload + at;
    size_t most =
        field_is_chars(place->format) && place->count < size - at ? place->count : size - at;
    return (struct rule_value){RULE_TEXT, .text = text, .length = strnlen(text, most)};
  }
  if (8 * (size - at) + spare < bits)
    return absent;
  struct rule_value value = number_value(
      place->format, read_bits(payload + at, spare, bits, ctftrace_is_big_(place->format)));
  if (place->format & CTFTRACE_F_ENUM_)
    find_label(description, place, &value);
  return value;
}
