/* The text of a description, for the files that make and read one. Numbers are fixed-width hex.
 *
 *   description = NAME " " [attributes] field...
 *   attributes  = "=" KIND(2) LEVEL(2) QUERY " "                 QUERY is that of the class's URI
 *   field       = FORMAT(8) COUNT(8) SIZE(8) body NAME " "       SIZE is that of the body
 *   body        = field... in a structure; label... in an enumeration
 *   label       = LOW(16) HIGH(16) SIZE(8) TEXT
 *
 * Formats are those of ctftrace/declaration.h. */
#pragma once

#include <ctftrace/detail/kinds.h>
#include <ctftrace/detail/text.h>

#include "common/base/text.h"

/* In place of a ctftrace_head, it starts a declaration that holds a finished description. */
#define DESCRIPTION_MAGIC "\4described"

enum { FIELD_MAX_NAME = 255 };

struct bounds {
  const char *at, *end;
};

struct field {
  const char *start;
  uint32_t format, count;
  struct bounds body, name;
};

struct label {
  uint64_t low, high;
  struct bounds text;
};

static inline int bounds_size(struct bounds text) {
  return (int)(text.end - text.at);
}

static inline bool bounds_equal(struct bounds text, const char *other, size_t length) {
  return (size_t)bounds_size(text) == length && !__builtin_memcmp(text.at, other, length);
}

static inline bool field_is_chars(uint32_t format) {
  return (format & (CTFTRACE_F_NOT_NUMBER_ | CTFTRACE_F_TEXT_)) == CTFTRACE_F_TEXT_;
}

/* Reading. Each takes one item off a list, and returns false at its end or where it is damaged. */

struct bounds fields_of(const char *description);
bool field_next(struct bounds *fields, struct field *field);
bool label_next(struct bounds *labels, struct label *label);

bool fields_have(struct bounds fields, const char *name, size_t length);
bool label_fits(uint32_t format, uint64_t low, uint64_t high);
bool event_name_valid(const char *name, size_t length, size_t limit); /* Counting a NUL. */

/* What a description has of attributes; all zeros and an empty query where it has none. */
struct attributes {
  unsigned kind, level;
  struct bounds query;
};
struct attributes attributes_of(const char *description);
/* Follows the name and its space. `file` and `format` are NULL but for a log line. */
void attributes_add(struct text *out, unsigned kind, unsigned level, const char *file,
                    unsigned line, const char *format);

/* Writing: field_begin(), the body, field_end(). */

size_t field_begin(struct text *out);
/* A byte that no CTF name may hold is written as `_XX`. */
void field_end(struct text *out, size_t begin, uint32_t format, uint32_t count, struct bounds name);

/* Adds a label from its source text, which starts with a name or with a string literal. */
void label_add(struct text *out, const char *source, uint64_t low, uint64_t high);
const char *label_source_end(const char *source); /* NULL where a quote is left open. */

/* Adds the body of a bool or of a long double, and returns the format that then describes it. */
uint32_t field_add_builtin(struct text *out, uint32_t format);

/* The kinds without arguments, by name and by format. */
bool kind_by_name(struct bounds name, uint32_t *format);
const char *kind_by_format(uint32_t format);
