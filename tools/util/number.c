/* Numbers and times as text, without printf, which would take most of the time of `print`. */
#include <endian.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "tools/util/output.h"

enum { NUMBER_ROOM = 48, BILLION = 1000000000 };
#define ZEROS UINT64_C(0x3030303030303030)

/* The eight digits of a number below 10^8, one a byte with the first lowest. Each step splits all
 * the parts of the word at once: into fours, pairs, and single digits. */
static inline uint64_t eight_digits(uint32_t value) {
  uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
  uint64_t hundreds = (fours * 10486 >> 20) & 0x7f0000007f;
  uint64_t pairs = hundreds | (fours - 100 * hundreds) << 16;
  uint64_t tens = (pairs * 103 >> 10) & 0x000f000f000f000f;
  return tens | (pairs - 10 * tens) << 8;
}

static inline void put_word(char *at, uint64_t word) {
  word = htole64(word);
  memcpy(at, &word, sizeof word);
}

static char *put_unsigned(char *at, uint64_t value) {
  if (value >= 100000000) {
    at = put_unsigned(at, value / 100000000);
    put_word(at, eight_digits(value % 100000000) | ZEROS);
    return at + 8;
  }
  uint64_t digits = eight_digits(value);
  unsigned zeros = __builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
  put_word(at, digits >> 8 * zeros | ZEROS);
  return at + 8 - zeros;
}

void out_unsigned(struct output *out, uint64_t value) {
  out->at = put_unsigned(out_room(out, NUMBER_ROOM), value);
}

void out_signed(struct output *out, int64_t value) {
  char *at = out_room(out, NUMBER_ROOM);
  *at = '-';
  out->at = put_unsigned(at + (value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value);
}

static inline uint64_t eight_hex_digits(uint32_t value) {
  uint64_t spread = (value | (uint64_t)value << 16) & 0x0000ffff0000ffff;
  spread = (spread | spread << 8) & 0x00ff00ff00ff00ff;
  spread = __builtin_bswap64((spread | spread << 4) & 0x0f0f0f0f0f0f0f0f);
  uint64_t letters = (spread + 0x0606060606060606) >> 4 & 0x0101010101010101;
  return spread + ZEROS + letters * ('a' - '0' - 10);
}

void out_hex(struct output *out, uint64_t value) {
  char *at = mempcpy(out_room(out, NUMBER_ROOM), "0x", 2);
  unsigned zeros = __builtin_clzll(value | 1) / 4;
  value <<= 4 * zeros;
  put_word(at, eight_hex_digits(value >> 32));
  put_word(at + 8, eight_hex_digits(value));
  out->at = at + 16 - zeros;
}

static const double powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                       1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* `digits` divided by 10^decimals, without the zeros at its end. */
static char *put_decimal(char *at, uint64_t digits, int decimals) {
  char text[NUMBER_ROOM];
  int length = (int)(put_unsigned(text, digits) - text);
  for (; decimals > 0 && text[length - 1] == '0'; decimals--)
    length--;
  int whole = length > decimals ? length - decimals : 0;
  at = whole ? mempcpy(at, text, whole) : mempcpy(at, "0", 1);
  if (!decimals)
    return at;
  *at++ = '.';
  for (int i = length; i < decimals; i++)
    *at++ = '0';
  return mempcpy(at, text + whole, length - whole);
}

/* value * 10^decimals, rounded exactly: fma() gives what the product lost. */
static uint64_t scaled(double value, int decimals) {
  double product = value * powers_of_ten[decimals];
  uint64_t whole = (uint64_t)product;
  double rest = product - (double)whole + fma(value, powers_of_ten[decimals], -product);
  return whole + (int64_t)(rest + (rest < 0 ? -0.5 : 0.5));
}

/* From 10^-4 up to 10^fewest. Both sides of the division are exact, so it is what a parser does. */
static char *put_moderate(char *at, double value, bool single, int fewest, int most) {
  int exponent = value >= 1 ? 0 : value >= 0.1 ? -1 : value >= 0.01 ? -2 : value >= 0.001 ? -3 : -4;
  while (exponent >= 0 && value >= powers_of_ten[exponent + 1])
    exponent++;
  for (int count = fewest;; count++) {
    int decimals = count - 1 - exponent;
    uint64_t digits = scaled(value, decimals);
    double back = (double)digits / powers_of_ten[decimals];
    if (count == most || (digits >> 53 == 0 && (single ? (float)back : back) == value))
      return put_decimal(at, digits, decimals);
  }
}

static void out_real(struct output *out, double value, bool single) {
  int fewest = single ? 6 : 15, most = single ? 9 : 17;
  char *at = out_room(out, NUMBER_ROOM);
  if (signbit(value) && !isnan(value))
    *at++ = '-';
  value = fabs(value);
  if (value < 1e15 && value == (double)(int64_t)value) {
    out->at = put_unsigned(at, (int64_t)value);
  } else if (value >= 1e-4 && value < powers_of_ten[fewest]) {
    out->at = put_moderate(at, value, single, fewest, most);
  } else {
    do
      out->at = at + snprintf(at, NUMBER_ROOM - 1, "%.*g", fewest, value);
    while (fewest++ < most && (single ? strtof(at, NULL) : strtod(at, NULL)) != value);
  }
}

void out_double(struct output *out, double value) {
  out_real(out, value, false);
}

void out_float(struct output *out, float value) {
  out_real(out, value, true);
}

bool is_whole(long double value) {
  long double size = value < 0 ? -value : value;
  return size <= UINT64_MAX && size == (uint64_t)size;
}

void out_json_double(struct output *out, double value) {
  if (isfinite(value))
    out_double(out, value);
  else
    out_text(out, isnan(value) ? "\"NaN\"" : value > 0 ? "\"Infinity\"" : "\"-Infinity\"");
}

/* Events come many to a second, so its text is kept. */
struct second {
  int64_t first_ns;
  char text[24]; /* Empty at first. */
};

static void set_second(struct second *second, int64_t ns, bool local) {
  int64_t rest = ns % BILLION < 0 ? ns % BILLION + BILLION : ns % BILLION;
  time_t whole = ns / BILLION - (ns % BILLION < 0);
  struct tm parts;
  second->first_ns = (int64_t)((uint64_t)ns - rest);
  if (local)
    strftime(second->text, sizeof second->text, "%F %T.", localtime_r(&whole, &parts));
  else
    strftime(second->text, sizeof second->text, "%FT%T.", gmtime_r(&whole, &parts));
}

static inline void put_time(struct output *out, struct second *second, int64_t ns, bool local) {
  if ((uint64_t)ns - second->first_ns >= BILLION || !second->text[0])
    set_second(second, ns, local);
  uint32_t rest = (uint64_t)ns - second->first_ns;
  char *at = memcpy(out_room(out, NUMBER_ROOM), second->text, sizeof second->text);
  at[20] = (char)('0' + rest / 100000000);
  put_word(at + 21, eight_digits(rest % 100000000) | ZEROS);
  at[29] = 'Z';
  out->at = at + 29 + !local;
}

void out_time(struct output *out, int64_t ns) {
  static __thread struct second second;
  put_time(out, &second, ns, false);
}

void out_local_time(struct output *out, int64_t ns) {
  static __thread struct second second;
  put_time(out, &second, ns, true);
}
