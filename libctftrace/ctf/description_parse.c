/* Parses the fields of an event that is declared at run time. The syntax is that of TRACE_EVENT. */
#include <string.h>

#include "common/format/classes.h"
#include "libctftrace/ctf/description.h"
#include "libctftrace/ctf/field.h"

enum { MAX_NESTING = 4 * DESCRIPTION_MAX_DEPTH }; /* Of kinds inside kinds. */

struct parser {
  const char *at;
  struct text *out;
  const char *reason, *where; /* Of the first mistake. */
  unsigned depth, nesting;
};

struct kind {
  uint32_t format, count;
};

static struct kind parse_kind(struct parser *parser);
static uint32_t parse_fields(struct parser *parser);

static void skip_space(struct parser *parser) {
  parser->at += strspn(parser->at, " \t\r\n");
}

/* After a mistake the rest of the text is empty, so every loop ends. */
static void fail_at(struct parser *parser, const char *where, const char *reason) {
  if (!parser->reason) {
    parser->reason = reason;
    parser->where = where;
  }
  parser->at = "";
}

static bool take(struct parser *parser, char mark) {
  skip_space(parser);
  bool there = *parser->at == mark;
  parser->at += there;
  skip_space(parser);
  return there;
}

static void expect(struct parser *parser, char mark) {
  if (!take(parser, mark))
    fail_at(parser, parser->at,
            mark == '('   ? "a `(` is missing; a field is (kind, name)"
            : mark == ')' ? "a `)` is missing"
                          : "a `,` is missing; a field is (kind, name)");
}

static struct bounds take_word(struct parser *parser) {
  struct bounds word = {parser->at, parser->at + strcspn(parser->at, "(), \t\r\n\"")};
  parser->at = word.end;
  return word;
}

static bool is(struct bounds word, const char *text) {
  return bounds_equal(word, text, strlen(text));
}

/* Decimal or hexadecimal; a negative number is in two's complement. */
static uint64_t take_number(struct parser *parser) {
  static const char digits[] = "0123456789abcdef";
  const char *start = parser->at;
  bool negative = take(parser, '-');
  struct bounds word = take_word(parser);
  unsigned base =
      bounds_size(word) > 2 && word.at[0] == '0' && (word.at[1] | 0x20) == 'x' ? 16 : 10;
  uint64_t value = 0;
  bool good = bounds_size(word);
  for (const char *at = word.at + (base == 16 ? 2 : 0); good && at < word.end; at++) {
    const char *digit = memchr(digits, *at >= 'A' ? *at | 0x20 : *at, base);
    good = digit && !__builtin_mul_overflow(value, base, &value) &&
           !__builtin_add_overflow(value, digit - digits, &value);
  }
  if (!good || (negative && value > (uint64_t)INT64_MAX + 1))
    fail_at(parser, start, "not a number of at most 64 bits");
  return negative ? -value : value;
}

static uint64_t take_argument(struct parser *parser) {
  expect(parser, ',');
  return take_number(parser);
}

static void parse_labels(struct parser *parser, uint32_t format) {
  uint64_t high = -1;
  expect(parser, ',');
  do {
    expect(parser, '(');
    const char *source = parser->at, *end = label_source_end(source);
    while (end && *source == '"' && end[strspn(end, " ")] == '"')
      end = label_source_end(end + strspn(end, " "));
    if (!end || end == source) {
      fail_at(parser, source, "a label is a name, or a text in quotes");
      return;
    }
    parser->at = end;
    uint64_t low = take(parser, ',') ? take_number(parser) : high + 1;
    high = take(parser, ',') ? take_number(parser) : low;
    if (!label_fits(format, low, high))
      fail_at(parser, source, "the value does not fit its kind, or the range runs backwards");
    label_add(parser->out, source, low, high);
    expect(parser, ')');
  } while (take(parser, ','));
}

static uint32_t parse_structure(struct parser *parser) {
  if (++parser->depth > DESCRIPTION_MAX_DEPTH)
    fail_at(parser, parser->at, "structures nest at most 8 deep");
  uint32_t members = parse_fields(parser);
  parser->depth--;
  return CTFTRACE_FORMAT_STRUCT_(members);
}

/* The kinds that are made from another. Returns false where `word` names none. */
static bool change_kind(struct parser *parser, struct bounds word, struct kind *kind) {
  uint32_t format = kind->format;
  uint64_t n =
      is(word, "aligned") || is(word, "bitfield") || is(word, "array") ? take_argument(parser) : 0;
  if (is(word, "hex"))
    format = CTFTRACE_FORMAT_BASE_(format, CTFTRACE_F_HEX_);
  else if (is(word, "octal"))
    format = CTFTRACE_FORMAT_BASE_(format, CTFTRACE_F_OCTAL_);
  else if (is(word, "binary"))
    format = CTFTRACE_FORMAT_BASE_(format, CTFTRACE_F_BINARY_);
  else if (is(word, "big_endian"))
    format = CTFTRACE_FORMAT_ORDER_(format, CTFTRACE_F_BIG_);
  else if (is(word, "little_endian"))
    format = CTFTRACE_FORMAT_ORDER_(format, CTFTRACE_F_LITTLE_);
  else if (is(word, "aligned"))
    format = CTFTRACE_FORMAT_ALIGNED_(format, n);
  else if (is(word, "bitfield"))
    format = CTFTRACE_FORMAT_BITFIELD_(format, n);
  else if (is(word, "array"))
    format = CTFTRACE_FORMAT_ARRAY_(format, n), kind->count = n;
  else if (is(word, "sequence"))
    format = CTFTRACE_FORMAT_SEQUENCE_(format);
  else if (is(word, "optional"))
    format |= CTFTRACE_F_OPTIONAL_;
  else if (is(word, "enumeration"))
    format = CTFTRACE_FORMAT_ENUM_(format), parse_labels(parser, format);
  else
    return false;
  kind->format = format;
  return true;
}

/* What stands between the parentheses after `word`. */
static bool parse_arguments(struct parser *parser, struct bounds word, struct kind *kind) {
  if (is(word, "structure")) {
    kind->format = parse_structure(parser);
  } else if (is(word, "ubits") || is(word, "ibits")) {
    uint64_t n = take_number(parser);
    kind->format = CTFTRACE_FORMAT_BITS_(n) | (*word.at == 'i' ? CTFTRACE_F_SIGNED_ : 0);
  } else if (is(word, "chars") || is(word, "bounded_string")) {
    uint64_t n = take_number(parser);
    kind->format = *word.at == 'c' ? CTFTRACE_FORMAT_CHARS_(n) : CTFTRACE_FORMAT_BOUNDED_(n);
    kind->count = n;
  } else {
    *kind = parse_kind(parser);
    return change_kind(parser, word, kind);
  }
  return true;
}

static struct kind parse_kind(struct parser *parser) {
  struct bounds word = take_word(parser);
  struct kind kind = {0};
  bool known;
  if (++parser->nesting > MAX_NESTING)
    fail_at(parser, word.at, "kinds nest too deep");
  if (take(parser, '(')) {
    if ((known = parse_arguments(parser, word, &kind)))
      expect(parser, ')');
  } else if ((known = kind_by_name(word, &kind.format))) {
    kind.format = field_add_builtin(parser->out, kind.format);
  }
  parser->nesting--;
  if (is(word, "level"))
    fail_at(parser, word.at, "(level, NAME) stands before the fields");
  if (!known)
    fail_at(parser, word.at, "not a field kind; ctftrace.h lists them");
  if (kind.format & CTFTRACE_F_LONG_DOUBLE_)
    fail_at(parser, word.at, "no value can hold a long_double; use f64");
  if (kind.format & CTFTRACE_F_BAD_NUMBER_)
    fail_at(parser, word.at, "bad width, length or alignment");
  if (kind.format & CTFTRACE_F_BAD_MIX_)
    fail_at(parser, word.at, "these kinds do not combine");
  return kind;
}

/* Returns what the field adds to its structure's format. Its siblings start at `first`. */
static uint32_t parse_field(struct parser *parser, size_t first) {
  struct text *out = parser->out;
  size_t begin = field_begin(out);
  expect(parser, '(');
  struct kind kind = parse_kind(parser);
  expect(parser, ',');
  struct bounds name = take_word(parser);
  if (!bounds_size(name) || bounds_size(name) > FIELD_MAX_NAME)
    fail_at(parser, name.at, "a field needs a name of 1 to 255 bytes");
  if (!out->failed && fields_have((struct bounds){out->bytes + first, out->bytes + begin}, name.at,
                                  bounds_size(name)))
    fail_at(parser, name.at, "another field has this name");
  if (parser->depth && kind.format & CTFTRACE_F_OPTIONAL_)
    fail_at(parser, name.at, "only an event's own fields can be optional");
  expect(parser, ')');
  field_end(out, begin, kind.format, kind.count, name);
  return CTFTRACE_FORMAT_MEMBER_(kind.format);
}

static uint32_t parse_fields(struct parser *parser) {
  size_t first = parser->out->length;
  uint32_t members = 0;
  unsigned count = 0;
  do {
    if (++count > CTFTRACE_MAX_FIELDS)
      fail_at(parser, parser->at, "more than 32 fields; group some in a structure");
    members |= parse_field(parser, first);
  } while (take(parser, ',') && *parser->at && *parser->at != ')');
  return members;
}

/* The list may start with (level, NAME). */
static void parse_level(struct parser *parser) {
  const char *start = parser->at;
  if (!take(parser, '(') || !is(take_word(parser), "level")) {
    parser->at = start;
    return;
  }
  expect(parser, ',');
  struct bounds name = take_word(parser);
  unsigned level = level_by_name(name.at, bounds_size(name));
  if (!level)
    fail_at(parser, name.at, "not a level; try " LEVEL_NAMES);
  expect(parser, ')');
  if (*parser->at)
    expect(parser, ',');
  attributes_add(parser->out, CTFTRACE_CLASS_UNDECLARED, level, NULL, 0, NULL);
}

size_t description_parse(const char *name, const char *fields, struct text *out,
                         const char **reason, const char **where) {
  struct parser parser = {.at = fields, .out = out};
  if (!event_name_valid(name, strlen(name), DESCRIPTION_MAX_NAME))
    fail_at(&parser, fields, "its name is not provider:name, in letters, digits and `_.-`");
  text_add(out, DESCRIPTION_MAGIC);
  size_t begin = out->length;
  text_format(out, "%s ", name);
  skip_space(&parser);
  parse_level(&parser);
  if (*parser.at)
    parse_fields(&parser);
  if (*parser.at)
    expect(&parser, ',');
  if (out->failed)
    fail_at(&parser, fields, "out of memory");
  if (!parser.reason && (*parser.at || !description_valid(out->bytes + begin)))
    fail_at(&parser, fields, "not a list of fields that CTF can name and tell apart");
  *reason = parser.reason;
  *where = parser.where;
  return parser.reason ? 0 : begin;
}
