/* Checks a description, and answers the simple questions about it. */
#include <string.h>

#include "common/format/classes.h"
#include "libctftrace/ctf/description.h"
#include "libctftrace/ctf/field.h"

_Static_assert((int)CTFTRACE_CLASS_ASYNC_END == CLASS_LAST_KIND, "each kind has a name");
_Static_assert(CTFTRACE_LEVEL_error == LEVEL_ERROR && CTFTRACE_LEVEL_warning == LEVEL_WARNING &&
                   CTFTRACE_LEVEL_info == LEVEL_INFO && CTFTRACE_LEVEL_debug == LEVEL_DEBUG,
               "a head holds CTF's number");

static bool is_power_of_two(unsigned number) {
  return number && !(number & (number - 1));
}

static bool number_valid(uint32_t format) {
  unsigned bits = CTFTRACE_BITS_(format);
  if (format & CTFTRACE_F_BIG_ && format & CTFTRACE_F_LITTLE_)
    return false;
  if (format & CTFTRACE_F_FLOAT_)
    return (bits == 32 || bits == 64) &&
           !(format & (CTFTRACE_F_PACKED_ | CTFTRACE_F_ENUM_ | CTFTRACE_F_TEXT_));
  if (format & CTFTRACE_F_TEXT_)
    return (format & ~(CTFTRACE_F_OPTIONAL_ | CTFTRACE_F_TEXT_)) == (8 | CTFTRACE_F_ARRAY_);
  if (format & CTFTRACE_F_PACKED_)
    return bits >= 1 && bits <= 64;
  return bits >= 8 && bits <= 64 && is_power_of_two(bits);
}

static bool format_valid(uint32_t format, uint32_t count) {
  if (format >= CTFTRACE_F_BAD_NUMBER_ || !is_power_of_two(CTFTRACE_ALIGN_(format) + 1) ||
      count > CTFTRACE_MAX_LENGTH)
    return false;
  if (format & CTFTRACE_F_ARRAY_ && (!count || format & CTFTRACE_F_SEQUENCE_))
    return false;
  if (!(format & CTFTRACE_F_NOT_NUMBER_))
    return number_valid(format);
  return is_power_of_two(format & (CTFTRACE_F_STRING_ | CTFTRACE_F_STRUCT_)) &&
         !(format & (CTFTRACE_F_FLOAT_ | CTFTRACE_F_PACKED_ | CTFTRACE_F_ENUM_));
}

static bool name_valid(struct bounds name) {
  static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  int size = bounds_size(name);
  return size && size <= FIELD_MAX_NAME && strspn(name.at, allowed) == (size_t)size;
}

static bool labels_valid(struct bounds labels, uint32_t format) {
  if (!bounds_size(labels))
    return false;
  for (struct label label; label_next(&labels, &label);)
    if (!label_fits(format, label.low, label.high))
      return false;
  return !bounds_size(labels);
}

static bool fields_valid(struct bounds fields, unsigned depth) {
  unsigned count = 0;
  for (struct field field; field_next(&fields, &field);) {
    if (++count > CTFTRACE_MAX_FIELDS || !format_valid(field.format, field.count) ||
        !name_valid(field.name) || fields_have(fields, field.name.at, bounds_size(field.name)))
      return false;
    if (field.format & CTFTRACE_F_ENUM_ && !labels_valid(field.body, field.format))
      return false;
    if (field.format & CTFTRACE_F_STRUCT_ &&
        (depth == DESCRIPTION_MAX_DEPTH || !bounds_size(field.body) ||
         !fields_valid(field.body, depth + 1)))
      return false;
  }
  return !bounds_size(fields);
}

static bool attributes_valid(struct attributes attributes) {
  for (const char *at = attributes.query.at; at < attributes.query.end; at++)
    if (*at <= '"' || *at == '\\' || *at > '~')
      return false;
  return true;
}

bool description_valid(const char *description) {
  size_t length = strcspn(description, " ");
  return description[length] && event_name_valid(description, length, DESCRIPTION_MAX_NAME) &&
         attributes_valid(attributes_of(description)) && fields_valid(fields_of(description), 0);
}

void description_name(const char *description, char name[DESCRIPTION_MAX_NAME]) {
  format_into(name, DESCRIPTION_MAX_NAME, "%.*s", (int)strcspn(description, " "), description);
}

enum ctftrace_class_kind description_kind(const char *description) {
  return attributes_of(description).kind;
}

unsigned description_level(const char *description) {
  return attributes_of(description).level;
}

void description_attributes(const char *description, struct text *out) {
  struct attributes attributes = attributes_of(description);
  const char *kind = class_kind_name(attributes.kind);
  if (attributes.level)
    text_format(out, "\tloglevel = %u;\n", attributes.level);
  if (kind)
    text_format(out, "\tmodel.emf.uri = \"" CLASS_URI "%s%.*s\";\n", kind,
                bounds_size(attributes.query), attributes.query.at);
}

unsigned description_alignment(const char *description) {
  struct bounds fields = fields_of(description);
  unsigned mask = 0;
  for (struct field field; field_next(&fields, &field);)
    mask |= CTFTRACE_ALIGN_(field.format);
  return mask + 1;
}

struct naming {
  struct text path;
  field_visitor *visit;
  void *context;
};

static enum field_holds what_is_in(const struct field *field) {
  if (field->format & CTFTRACE_F_SEQUENCE_)
    return HOLDS_NUMBER;
  if (field->format & (CTFTRACE_F_STRUCT_ | CTFTRACE_F_BOOL_))
    return HOLDS_ANYTHING;
  if (field->format & CTFTRACE_F_ENUM_)
    return bounds_size(field->body) ? HOLDS_LABEL : HOLDS_UNSEEN_LABEL;
  return field->format & (CTFTRACE_F_STRING_ | CTFTRACE_F_TEXT_) ? HOLDS_TEXT : HOLDS_NUMBER;
}

static void name_fields(struct bounds fields, struct naming *naming) {
  size_t outer = naming->path.length;
  for (struct field field; field_next(&fields, &field); text_cut(&naming->path, outer)) {
    text_add_bytes(&naming->path, field.name.at, bounds_size(field.name));
    if (field.format & CTFTRACE_F_SEQUENCE_) {
      text_add(&naming->path, "_length");
    } else if (field.format & CTFTRACE_F_ARRAY_ && !field_is_chars(field.format)) {
      continue;
    } else if (field.format & CTFTRACE_F_STRUCT_) {
      text_add(&naming->path, bounds_size(field.body) ? "." : ".*");
      if (bounds_size(field.body)) {
        name_fields(field.body, naming);
        continue;
      }
    }
    if (!naming->path.failed)
      naming->visit(naming->path.bytes, what_is_in(&field), field.body, naming->context);
  }
}

void description_fields(const char *description, field_visitor *visit, void *context) {
  char path[2 * (FIELD_MAX_NAME + 1)];
  struct naming naming = {text_in(path, sizeof path), visit, context};
  name_fields(fields_of(description), &naming);
}

int description_part(const char *description) {
  switch (description_kind(description)) {
  case CTFTRACE_CLASS_BEGIN:
  case CTFTRACE_CLASS_NAMED_BEGIN:
    return CTFTRACE_BEGINS_RUN_;
  case CTFTRACE_CLASS_END:
    return CTFTRACE_ENDS_RUN_;
  case CTFTRACE_CLASS_ASYNC_BEGIN:
  case CTFTRACE_CLASS_ASYNC_END:
    return CTFTRACE_NAMES_RUN_;
  default:
    return CTFTRACE_NO_RUN_;
  }
}
