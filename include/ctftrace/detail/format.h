/* Reads the format of a log line as glibc's printf does. The program learns from it what it may do
 * with a pointer, the library what the fields then are, and the reader how to show them. All three
 * must agree, so this is part of the contract. */
#ifndef CTFTRACE_FORMAT_H
#define CTFTRACE_FORMAT_H

#include <stdint.h>

#include "../inline.h"

#ifdef __cplusplus
#define CTFTRACE_CONSTANT_ \
  CTFTRACE_PRIVATE_ constexpr __attribute__((unused, no_instrument_function))
#else
#define CTFTRACE_CONSTANT_ static inline __attribute__((unused, no_instrument_function))
#endif

#define CTFTRACE_MOST_ARGUMENTS_ 31

/* One `%...`. Arguments count from 1, and 0 is none. */
struct ctftrace_conversion {
  const char *flags, *flags_end, *end;
  int32_t width, precision; /* -1 where the format has no such number. */
  uint32_t argument, width_argument, precision_argument;
  uint32_t taken; /* How many arguments have been taken in their order, up to here. */
  char size;      /* 'H' for hh, 'h', 'l' for all longer ones, or 0. */
  char letter;    /* 0 where the format ends too soon. */
};

CTFTRACE_CONSTANT_ int ctftrace_is_one_of_(char byte, const char *bytes) {
  while (*bytes && *bytes != byte)
    bytes++;
  return *bytes;
}

CTFTRACE_CONSTANT_ int32_t ctftrace_take_number_(const char **at) {
  int32_t number = -1;
  for (; **at >= '0' && **at <= '9'; ++*at)
    number = number >= INT32_MAX / 10 ? INT32_MAX : (number < 0 ? 0 : 10 * number) + (**at - '0');
  return number;
}

/* The `2$` of `%2$s`, or 0. */
CTFTRACE_CONSTANT_ uint32_t ctftrace_take_position_(const char **at) {
  const char *end = *at;
  const int32_t number = ctftrace_take_number_(&end);
  if (number <= 0 || *end != '$')
    return 0;
  *at = end + 1;
  return (uint32_t)number;
}

/* The argument of a `*`, or 0. */
CTFTRACE_CONSTANT_ uint32_t ctftrace_take_star_(const char **at, uint32_t *taken) {
  if (**at != '*')
    return 0;
  ++*at;
  const uint32_t position = ctftrace_take_position_(at);
  return position ? position : ++*taken;
}

/* Reads the conversion at the `%` at `at`. `taken` is that of the one before it, or 0. */
CTFTRACE_CONSTANT_ struct ctftrace_conversion ctftrace_conversion_at_(const char *at,
                                                                      uint32_t taken) {
  struct ctftrace_conversion found = {at, at, at, -1, -1, 0, 0, 0, 0, 0, 0};
  at++;
  const uint32_t position = ctftrace_take_position_(&at);
  for (found.flags = at; ctftrace_is_one_of_(*at, "-+ #0'I");)
    at++;
  found.flags_end = at;
  found.width_argument = ctftrace_take_star_(&at, &taken);
  found.width = found.width_argument ? -1 : ctftrace_take_number_(&at);
  if (*at == '.') {
    at++;
    found.precision_argument = ctftrace_take_star_(&at, &taken);
    if (!found.precision_argument && (found.precision = ctftrace_take_number_(&at)) < 0)
      found.precision = 0;
  }
  for (; ctftrace_is_one_of_(*at, "hlLqjzZt"); at++)
    found.size = *at != 'h' ? 'l' : found.size ? 'H' : 'h';
  found.letter = *at;
  if (*at == 'C' || *at == 'S') {
    found.size = 'l';
    found.letter = *at == 'C' ? 'c' : 's';
  }
  if (ctftrace_is_one_of_(found.letter, "diouxXbBeEfFgGaAcspn"))
    found.argument = position ? position : ++taken;
  found.taken = taken;
  found.end = *at ? at + 1 : at;
  return found;
}

/* How much of the text at a pointer the format shows. All zeros is "not worked out yet". */
#define CTFTRACE_USE_ADDRESS_ 1U /* None: the pointer is never followed. */
#define CTFTRACE_USE_WHOLE_ 2U
#define CTFTRACE_USE_BOUNDED_ 3U /* Plus the bytes that a number in the format allows. */
struct ctftrace_use {
  uint32_t how;
  uint32_t stars; /* A bit for each argument that may allow more. */
};

/* Argument 0 stands for errno, which is shown whole or not at all. */
CTFTRACE_CONSTANT_ struct ctftrace_use ctftrace_use_of_(const char *format, uint32_t argument,
                                                        int is_wide) {
  struct ctftrace_use use = {CTFTRACE_USE_ADDRESS_, 0};
  for (uint32_t taken = 0; *format && use.how != CTFTRACE_USE_WHOLE_;) {
    if (*format != '%') {
      format++;
      continue;
    }
    const struct ctftrace_conversion each = ctftrace_conversion_at_(format, taken);
    format = each.end;
    taken = each.taken;
    if (each.argument != argument || each.letter != (argument ? 's' : 'm') ||
        (argument && (each.size == 'l') != !!is_wide))
      continue;
    const uint32_t how =
        CTFTRACE_USE_BOUNDED_ + (uint32_t)(each.precision < 0 ? 0 : each.precision);
    if (!argument || (each.precision < 0 && !each.precision_argument))
      use.how = CTFTRACE_USE_WHOLE_;
    else if (how > use.how)
      use.how = how;
    if (each.precision_argument && each.precision_argument <= CTFTRACE_MOST_ARGUMENTS_)
      use.stars |= 1U << each.precision_argument;
  }
  return use;
}

/* Writes a character as UTF-8, or U+FFFD for a number that is none. Returns its size. */
CTFTRACE_CONSTANT_ unsigned ctftrace_encode_utf8_(unsigned char *to, uint32_t code) {
  if (code > 0x10ffff || (code & ~0x7ffU) == 0xd800)
    code = 0xfffd;
  const unsigned more = code < 0x80 ? 0U : code < 0x800 ? 1U : code < 0x10000 ? 2U : 3U;
  to[0] = (unsigned char)(more ? 0xff80U >> more | code >> 6 * more : code);
  for (unsigned i = 1; i <= more; i++)
    to[i] = (unsigned char)(0x80 | (code >> 6 * (more - i) & 0x3f));
  return more + 1;
}

#endif
