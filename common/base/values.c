/* Sizes, times and signals as people type them. */
#include "common/base/values.h"

#include <signal.h>
#include <string.h>

#include "common/base/text.h"

static int lower(int c) {
  return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

struct span span_of(const char *string) {
  return (struct span){string, strlen(string)};
}

size_t blank_length(const char *at) {
  static const char *const wide[] = {"\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x8b", "\xef\xbb\xbf"};
  if (*at == ' ' || (*at >= '\t' && *at <= '\r'))
    return 1;
  for (size_t i = 0; i < sizeof wide / sizeof *wide; i++)
    if (!strncmp(at, wide[i], strlen(wide[i])))
      return strlen(wide[i]);
  return 0;
}

static struct span without_blanks(struct span span) {
  const char *first = NULL, *end = span.at;
  for (const char *at = span.at; at < span.at + span.length;) {
    size_t blank = blank_length(at);
    if (!blank) {
      first = first ? first : at;
      end = at + 1;
    }
    at += blank ? blank : 1;
  }
  return first ? (struct span){first, end - first} : (struct span){span.at, 0};
}

struct span span_trim(struct span span) {
  span = without_blanks(span);
  if (span.length >= 2 && (span.at[0] == '"' || span.at[0] == '\'') &&
      span.at[0] == span.at[span.length - 1])
    return without_blanks((struct span){span.at + 1, span.length - 2});
  return span;
}

bool span_is(struct span span, const char *words) {
  for (;; words++) {
    size_t length = strcspn(words, "|"), same = 0;
    while (same < length && same < span.length && lower(span.at[same]) == lower(words[same]))
      same++;
    if (same == length && same == span.length)
      return true;
    words += length;
    if (!*words)
      return false;
  }
}

static size_t item_length(struct span list) {
  char quote = 0;
  int depth = 0;
  size_t at = 0;
  for (; at < list.length; at++) {
    char c = list.at[at];
    if (c == '\\' && at + 1 < list.length)
      at++;
    else if (quote)
      quote = (char)(c == quote ? 0 : quote);
    else if (depth && (c == '"' || c == '\''))
      quote = c;
    else if (c == '[' || c == ']')
      depth += c == '[' ? 1 : -1;
    else if ((c == ',' || c == '\n') && depth <= 0)
      break;
  }
  return at;
}

bool span_next_item(struct span *list, struct span *item) {
  while (list->length) {
    size_t length = item_length(*list), taken = length + (length < list->length);
    *item = without_blanks((struct span){list->at, length});
    *list = (struct span){list->at + taken, list->length - taken};
    if (item->length)
      return true;
  }
  return false;
}

static unsigned digit_value(char c) {
  int letter = lower(c);
  return c >= '0' && c <= '9' ? c - '0' : letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : 99;
}

/* Appends digits to the number, and returns how many. */
static int read_digits(const char **at, unsigned base, struct number *number) {
  int count = 0;
  for (;; ++*at, count++) {
    if (**at == '_' && count && digit_value((*at)[1]) < base)
      ++*at;
    unsigned digit = digit_value(**at);
    if (digit >= base)
      return count;
    number->real = number->real * base + digit;
    if (__builtin_mul_overflow(number->integer, base, &number->integer) ||
        __builtin_add_overflow(number->integer, digit, &number->integer))
      number->whole = false;
  }
}

bool read_number(const char **at, struct number *number) {
  *number = (struct number){.whole = true};
  if ((*at)[0] == '0' && lower((*at)[1]) == 'x') {
    *at += 2;
    return read_digits(at, 16, number) && number->whole;
  }
  int digits = read_digits(at, 10, number), exponent = 0;
  if (**at == '.' && digit_value((*at)[1]) < 10) {
    ++*at;
    exponent = -read_digits(at, 10, number);
  }
  if (!digits && !exponent)
    return false;
  if (lower(**at) == 'e') {
    const char *power_at = *at + 1 + ((*at)[1] == '-' || (*at)[1] == '+');
    struct number power = {.whole = true};
    if (read_digits(&power_at, 10, &power)) {
      if (power.real > 300)
        return false;
      exponent += (*at)[1] == '-' ? -(int)power.integer : (int)power.integer;
      *at = power_at;
    }
  }
  /* One division, so that 0.1 here is the 0.1 of the compiler. */
  double scale = 1;
  for (int i = 0; i < exponent || i < -exponent; i++)
    scale *= 10;
  number->real = exponent < 0 ? number->real / scale : number->real * scale;
  for (; exponent > 0 && number->whole; exponent--)
    number->whole = !__builtin_mul_overflow(number->integer, 10, &number->integer);
  number->whole = number->whole && !exponent;
  return true;
}

bool number_scale(struct number *number, uint64_t unit) {
  number->real *= (double)unit;
  if (number->whole)
    return !__builtin_mul_overflow(number->integer, unit, &number->integer);
  if (number->real >= 0x1p64)
    return false;
  number->integer = (uint64_t)(number->real + 0.5);
  number->whole = true;
  return true;
}

uint64_t size_unit(struct span unit) {
  static const char *const units[] = {"b|byte|bytes", "k|kb|ki|kib", "m|mb|mi|mib", "g|gb|gi|gib",
                                      "t|tb|ti|tib"};
  for (unsigned i = 0; i < sizeof units / sizeof *units; i++)
    if (span_is(unit, units[i]))
      return (uint64_t)1 << 10 * i;
  return 0;
}

uint64_t time_unit(struct span unit) {
  static const struct {
    const char *names;
    uint64_t nanoseconds;
  } units[] = {
      {"ns|nsec", 1},
      {"us|usec|\xc2\xb5s|\xce\xbcs", 1000},
      {"ms|msec", 1000000},
      {"s|sec|secs|second|seconds", 1000000000},
      {"min|mins|minute|minutes", 60000000000},
      {"h|hour|hours", 3600000000000},
  };
  for (size_t i = 0; i < sizeof units / sizeof *units; i++)
    if (span_is(unit, units[i].names))
      return units[i].nanoseconds;
  return 0;
}

static bool split_quantity(struct span text, struct number *number, struct span *unit) {
  text = span_trim(text);
  const char *at = text.at, *end = text.at + text.length;
  at += text.length && *at == '+';
  if (!text.length || !read_number(&at, number) || at > end)
    return false;
  *unit = without_blanks((struct span){at, end - at});
  return true;
}

bool parse_size(struct span text, uint64_t *bytes) {
  struct number number;
  struct span unit;
  if (!split_quantity(text, &number, &unit))
    return false;
  /* "4.096" is a typed thousand, or a slip: a fraction of a byte is never meant. */
  if (!unit.length && memchr(text.at, '.', text.length))
    return false;
  uint64_t scale = unit.length ? size_unit(unit) : 1;
  if (!scale || !number_scale(&number, scale))
    return false;
  *bytes = number.integer;
  return true;
}

bool parse_time(struct span text, uint64_t *nanoseconds) {
  struct number number;
  struct span unit;
  if (!split_quantity(text, &number, &unit))
    return false;
  uint64_t scale = unit.length ? time_unit(unit) : number.real == 0;
  if (!scale || !number_scale(&number, scale))
    return false;
  *nanoseconds = number.integer;
  return true;
}

#define NAMED(name) [SIG##name] = #name
static const char *const signal_names[] = {
    NAMED(HUP),  NAMED(INT),    NAMED(QUIT),  NAMED(ILL),  NAMED(TRAP), NAMED(ABRT),
    NAMED(BUS),  NAMED(FPE),    NAMED(KILL),  NAMED(USR1), NAMED(SEGV), NAMED(USR2),
    NAMED(PIPE), NAMED(ALRM),   NAMED(TERM),  NAMED(CHLD), NAMED(CONT), NAMED(STOP),
    NAMED(TSTP), NAMED(TTIN),   NAMED(TTOU),  NAMED(URG),  NAMED(XCPU), NAMED(XFSZ),
    NAMED(PROF), NAMED(VTALRM), NAMED(WINCH), NAMED(IO),   NAMED(PWR),  NAMED(SYS),
};
enum { NAMED_SIGNALS = sizeof signal_names / sizeof *signal_names };

static bool take_prefix(struct span *text, const char *prefix) {
  size_t length = strlen(prefix);
  if (text->length < length || !span_is((struct span){text->at, length}, prefix))
    return false;
  *text = (struct span){text->at + length, text->length - length};
  return true;
}

int parse_signal(struct span text) {
  take_prefix(&text, "sig");
  for (int signal = 1; signal < NAMED_SIGNALS; signal++)
    if (signal_names[signal] && span_is(text, signal_names[signal]))
      return signal;
  if (span_is(text, "rtmin|rtmax"))
    return span_is(text, "rtmin") ? SIGRTMIN : SIGRTMAX;
  bool up = take_prefix(&text, "rtmin+"), down = !up && take_prefix(&text, "rtmax-");
  const char *at = text.at;
  struct number number;
  if (!text.length || !read_number(&at, &number) || at != text.at + text.length || !number.whole ||
      number.integer > 64)
    return 0;
  int count = (int)number.integer, signal = up ? SIGRTMIN + count : down ? SIGRTMAX - count : count;
  return (signal >= SIGRTMIN && signal <= SIGRTMAX) || (!up && !down && signal < 32) ? signal : 0;
}

void signal_name(int signal, char name[16]) {
  if (signal > 0 && signal < NAMED_SIGNALS && signal_names[signal])
    format_into(name, 16, "SIG%s", signal_names[signal]);
  else
    format_into(name, 16, "signal %d", signal);
}
