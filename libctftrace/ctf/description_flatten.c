/* Makes descriptions out of the declarations that the macros leave in a program. */
#include <ctftrace/detail/format.h>
#include <string.h>

#include "common/rules/rules_check.h"
#include "libctftrace/ctf/description.h"
#include "libctftrace/ctf/field.h"
#include "libctftrace/ctf/function_name.h"

static size_t fields_offset(size_t text_size) {
  return (text_size + 7) & ~(size_t)7;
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

/* Only a log line's format tells whether a pointer is text, and whether errno, its last field, is
 * there. Returns 0 for a field that is not. */
static uint32_t format_in_log(uint32_t format, const char *log_format, uint32_t argument,
                              bool is_last) {
  if (!is_last && !(format & CTFTRACE_F_STRING_))
    return format;
  bool is_shown =
      ctftrace_use_of_(log_format, is_last ? 0 : argument, CTFTRACE_BITS_(format) > 8).how !=
      CTFTRACE_USE_ADDRESS_;
  return is_last    ? (is_shown ? format : 0)
         : is_shown ? CTFTRACE_F_STRING_
                    : 8 * sizeof(void *) | CTFTRACE_F_HEX_;
}

/* An outline has a `depth_left` of -1, and the declaration may then lie at any address. */
static bool add_fields(struct text *out, const char *text, size_t text_size, int depth_left,
                       const char *log_format) {
  const char *names = strchrnul(text, ' ');
  const char *entry = text + fields_offset(text_size);
  for (uint32_t number = 1; *names; number++) {
    struct ctftrace_field field;
    memcpy(&field, entry + (number - 1) * sizeof field, sizeof field);
    struct bounds name = take_name(&names);
    if (log_format && !(field.format = format_in_log(field.format, log_format, number, !*names)))
      break;
    size_t begin = field_begin(out);
    if (depth_left >= 0 && field.format & CTFTRACE_F_ENUM_)
      add_labels(out, field.named, field.format);
    if (depth_left >= 0 && field.format & CTFTRACE_F_STRUCT_ &&
        (!depth_left ||
         !add_fields(out, field.named, strlen(field.named) + 1, depth_left - 1, NULL)))
      return false;
    field_end(out, begin, field_add_builtin(out, field.format), field.count, name);
  }
  return !out->failed;
}

static bool is_function(const struct ctftrace_head *head, const char *title) {
  return (head->kind == CTFTRACE_CLASS_BEGIN || head->kind == CTFTRACE_CLASS_END) &&
         (skip_prefix(&title, FUNCTION_PROVIDER "_begin") ||
          skip_prefix(&title, FUNCTION_PROVIDER "_end")) &&
         (!*title || *title == ' ');
}

/* "http:_request" becomes "http:request ". */
static bool add_title(struct text *out, const struct ctftrace_head *head, const char *title,
                      bool is_outline) {
  size_t begin = out->length, provider = strcspn(title, ": ");
  if (title[provider] != ':' || title[provider + 1] != '_')
    return false;
  const char *name = title + provider + 2;
  bool is_any_function = is_outline && is_function(head, title);
  text_add_bytes(out, title, provider + 1);
  if (is_any_function) {
    text_add(out, "*_");
  } else if (!is_outline && head->function && is_function(head, title)) {
    function_name_add(out, head->function,
                      DESCRIPTION_MAX_NAME - sizeof FUNCTION_PROVIDER "_begin");
    text_add(out, "_");
  }
  text_format(out, "%.*s ", (int)strcspn(name, " "), name);
  return !out->failed &&
         (is_any_function ||
          event_name_valid(out->bytes + begin, out->length - begin - 1, DESCRIPTION_MAX_NAME));
}

/* The string after the one at `at`, or the empty one at `last`. */
static const char *next_string(const char *at, const char *last) {
  at += strlen(at);
  return at + (at < last);
}

static bool add_event(struct text *out, const struct ctftrace_head *head, const char *text,
                      bool is_outline) {
  const char *last = text + head->text_size - 1, *file = next_string(text, last);
  if (!add_title(out, head, text, is_outline))
    return false;
  const char *format = head->kind == CTFTRACE_CLASS_LOG ? next_string(file, last) : NULL;
  attributes_add(out, head->kind, head->level, file, head->line, format);
  return add_fields(out, text, head->text_size, is_outline ? -1 : DESCRIPTION_MAX_DEPTH, format);
}

static bool is_known(const struct ctftrace_head *head) {
  return !memcmp(head->magic, CTFTRACE_MAGIC_, sizeof head->magic) && head->size >= sizeof *head &&
         head->size % 8 == 0 && head->text_size;
}

bool description_flatten(const void *declaration, struct text *out) {
  const struct ctftrace_head *head = declaration;
  const char *text = declaration;
  size_t begin = out->length;
  if (skip_prefix(&text, DESCRIPTION_MAGIC))
    text_add(out, text);
  else if (!is_known(head) || !add_event(out, head, text + head->size, false))
    return false;
  return !out->failed && description_valid(out->bytes + begin);
}

/* Whether the text and all of its fields lie inside the `size` bytes after the head. */
static bool is_whole(const struct ctftrace_head *head, const char *text, size_t size) {
  if (head->text_size > size || text[head->text_size - 1])
    return false;
  size_t count = 0;
  for (const char *at = text; *at; at++)
    count += *at == ' ';
  return count <= CTFTRACE_MAX_FIELDS &&
         fields_offset(head->text_size) + count * sizeof(struct ctftrace_field) <= size;
}

/* A module's memory has the sanitizer's red zones in it, and its memmem() would report them. */
__attribute__((no_sanitize("address", "thread"))) static const char *find_head(const char *at,
                                                                               const char *end) {
  static const struct ctftrace_head wanted = {CTFTRACE_STATE_NEW, .magic = CTFTRACE_MAGIC_};
  static const struct ctftrace_head any_size = {.size = 0xff};
  ctftrace_8_bytes_ start, ignored;
  memcpy(&start, &wanted, sizeof start);
  memcpy(&ignored, &any_size, sizeof ignored);
  for (at += -(uintptr_t)at % 8; end - at >= (ptrdiff_t)sizeof wanted; at += 8)
    if ((*(const ctftrace_8_bytes_ *)at & ~ignored) == start)
      return at;
  return NULL;
}

void description_scan(const void *bytes, size_t size,
                      void (*visit)(const char *outline, void *context), void *context) {
  const char *end = (const char *)bytes + size;
  struct text outline = {0};
  for (const char *at = bytes; (at = find_head(at, end)); at += 8) {
    struct ctftrace_head head;
    memcpy(&head, at, sizeof head);
    text_cut(&outline, 0);
    if (is_known(&head) && head.size <= end - at &&
        is_whole(&head, at + head.size, end - at - head.size) &&
        add_event(&outline, &head, at + head.size, true))
      visit(outline.bytes, context);
  }
  text_free(&outline);
}
