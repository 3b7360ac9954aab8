/* Sizes, times and signals as people type them. Nothing here allocates or reads the locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A piece of a longer text. */
struct span {
  const char *at;
  size_t length;
};

struct span span_of(const char *string);
/* The length of the blank at `at`, or 0. No-break spaces and byte order marks are blanks. */
size_t blank_length(const char *at);
/* Without the blanks, and then the pair of quotes, around it. */
struct span span_trim(struct span span);
/* Whether it is one of the words in "on|yes|1", in any case. */
bool span_is(struct span span, const char *words);
/* Takes the next item off a list, at a comma outside brackets and quotes. Skips empty items. */
bool span_next_item(struct span *list, struct span *item);

/* A number that is whole, or else `whole` is false and only `real` holds. */
struct number {
  bool whole;
  uint64_t integer;
  double real;
};

/* Reads 12, 0x1f, 1_000, 2.5 or 1e6 at `*at`, and moves past it. */
bool read_number(const char **at, struct number *number);
bool number_scale(struct number *number, uint64_t unit);

/* The bytes in a unit such as K, MiB or mb, the nanoseconds in one such as ms; else 0. */
uint64_t size_unit(struct span unit);
uint64_t time_unit(struct span unit);

bool parse_size(struct span text, uint64_t *bytes);
/* A unit is needed, except after 0. */
bool parse_time(struct span text, uint64_t *nanoseconds);
/* usr2, SIGUSR2, 12 or RTMIN+1; else 0. */
int parse_signal(struct span text);
/* "SIGUSR2", or "signal 40". */
void signal_name(int signal, char name[16]);
