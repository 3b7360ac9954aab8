/* Makes descriptions out of the declarations that the macros leave in a program. */
#include <string.h>

#include "libctftrace/ctf/description.h"
#include "libctftrace/ctf/field.h"

enum { MAGIC_SIZE = sizeof CTFTRACE_MAGIC_ - 1 };

static size_t fields_offset(size_t text_length) {
  return (text_length + 8) & ~(size_t)7;
}

/* A label that implicit numbering has carried past its kind can never be shown, and is left out. */
static void add_labels(struct text *out, const struct ctftrace_label *label, uint32_t format) {
  for (uint64_t next = 0; label->text; label++) {
    uint64_t low = label->values ? label->low : next, high = label->values ? label->high : next;
    if (label_fits(format, low, high))
      label_add(out, label->text, low, high);
    next = high + 1;
  }
}

/* Takes the next of the names, each of which follows a space. */
static struct bounds take_name(const char **names) {
  static const size_t prefix = sizeof CTFTRACE_NAME_PREFIX_ - 1;
  struct bounds name = {*names + 1, strchrnul(*names + 1, ' ')};
  *names = name.end;
  if (!strncmp(name.at, CTFTRACE_NAME_PREFIX_, prefix))
    name.at += prefix;
  return name;
}

/* An outline has a `depth_left` of -1, and the declaration may then lie at any address. */
static bool add_fields(struct text *out, const char *declaration, int depth_left) {
  const char *names = strchrnul(declaration, ' ');
  const char *entry = declaration + fields_offset(strlen(declaration));
  for (struct ctftrace_field field; *names; entry += sizeof field) {
    memcpy(&field, entry, sizeof field);
    size_t begin = field_begin(out);
    if (depth_left >= 0 && field.format & CTFTRACE_F_ENUM_)
      add_labels(out, field.named, field.format);
    if (depth_left >= 0 && field.format & CTFTRACE_F_STRUCT_ &&
        (!depth_left || !add_fields(out, field.named, depth_left - 1)))
      return false;
    field_end(out, begin, field_add_builtin(out, field.format), field.count, take_name(&names));
  }
  return !out->failed;
}

/* "http:_request" becomes "http:request ". */
static bool add_title(struct text *out, const char *title) {
  size_t begin = out->length, provider = strcspn(title, ": ");
  if (title[provider] != ':' || title[provider + 1] != '_')
    return false;
  const char *name = title + provider + 2;
  text_format(out, "%.*s:%.*s ", (int)provider, title, (int)strcspn(name, " "), name);
  return !out->failed &&
         event_name_valid(out->bytes + begin, out->length - begin - 1, DESCRIPTION_MAX_NAME);
}

bool description_flatten(const void *declaration, struct text *out) {
  const char *text = declaration;
  size_t begin = out->length;
  if (!strncmp(text, DESCRIPTION_MAGIC, sizeof DESCRIPTION_MAGIC - 1))
    text_add(out, text + sizeof DESCRIPTION_MAGIC - 1);
  else if (strncmp(text, CTFTRACE_MAGIC_, MAGIC_SIZE) != 0 || !add_title(out, text + MAGIC_SIZE) ||
           !add_fields(out, text, DESCRIPTION_MAX_DEPTH))
    return false;
  return !out->failed && description_valid(out->bytes + begin);
}

/* Whether the text and all of its fields lie inside `size` bytes. */
static bool is_whole(const char *declaration, size_t size) {
  enum { LONGEST = MAGIC_SIZE + DESCRIPTION_MAX_NAME + CTFTRACE_MAX_FIELDS * (FIELD_MAX_NAME + 8) };
  size_t length = strnlen(declaration, size < LONGEST ? size : LONGEST), count = 0;
  for (size_t i = 0; i < length; i++)
    count += declaration[i] == ' ';
  return length < LONGEST && count <= CTFTRACE_MAX_FIELDS &&
         fields_offset(length) + count * sizeof(struct ctftrace_field) <= size;
}

/* A module's memory has the sanitizer's red zones in it, and its memmem() would report them. */
__attribute__((no_sanitize("address", "thread"))) static const char *find_magic(const char *at,
                                                                                const char *end) {
  ctftrace_8_bytes_ start;
  memcpy(&start, CTFTRACE_MAGIC_, sizeof start);
  for (at += -(uintptr_t)at % 8; end - at >= MAGIC_SIZE; at += 8)
    if (*(const ctftrace_8_bytes_ *)at == start && at[8] == CTFTRACE_MAGIC_[8] &&
        at[9] == CTFTRACE_MAGIC_[9])
      return at;
  return NULL;
}

void description_scan(const void *bytes, size_t size,
                      void (*visit)(const char *outline, void *context), void *context) {
  const char *end = (const char *)bytes + size;
  struct text outline = {0};
  for (const char *at = bytes; (at = find_magic(at, end)); at += 8) {
    text_cut(&outline, 0);
    if (is_whole(at, end - at) && add_title(&outline, at + MAGIC_SIZE) &&
        add_fields(&outline, at, -1))
      visit(outline.bytes, context);
  }
  text_free(&outline);
}
