/* A command's flags and operands, and its --help, from one table. */
#pragma once

#include <stdbool.h>

#include "common/base/values.h"

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): a row reads as its help does. */
struct flag {
  const char *name;     /* "format", for --format; NULL ends a table. */
  char letter;          /* 'e', for -e; or 0. */
  const char *argument; /* Its name in the help; NULL for a switch; "[=X]" if it is optional. */
  const char *help;     /* In lower case, with no full stop. Choices read "a, b (a remark) or c". */
  /* Gets the argument, or "" where there is none. It stays as it is if the flag is absent. */
  const char **value;
  bool repeats; /* Several uses are joined with commas. Otherwise the last one wins. */
};

/* A heading in the help. Flags that are in no group come first. */
struct flag_group {
  const char *title; /* NULL ends a table. */
  const char *names; /* "begin|end" */
};

struct usage {
  const char *synopsis;    /* "print [FLAGS] DIR" */
  const char *description; /* Lines that each end in a newline, as in `examples`. */
  const char *examples;
  const struct flag *flags;        /* May be NULL. */
  const struct flag_group *groups; /* May be NULL. */
  int min_operands, max_operands;  /* A maximum of -1 is none. */
  bool operand_ends_flags; /* For a command line to run, or for rules that start with `-`. */
};

/* Fills in the flags' values, moves the operands to argv[0], argv[1]... with a NULL after them, and
 * returns their number. Exits after --help, and with EXIT_USAGE after a wrong call. */
int parse_flags(const struct usage *usage, int argc, char **argv);

/* The index of `value` in `choices`, which ends in NULL; or exits with EXIT_USAGE and lists them.
 * `flag` is for that message: "--format". */
int parse_choice(const char *flag, const char *value, const char *const *choices);

/* A whole number, such as 12, 1_000 or 1e6. */
bool parse_count(struct span text, uint64_t *count);

#define LEVEL_FLAG(typed) \
  { "level", 0, "LEVEL", "the least severe level: error, warning, info or debug", &(typed), false }
/* The name of the level that was typed for it, or NULL if none was. Exits after a wrong one. */
const char *parse_level(const char *typed);

/* The name that a mistyped one is closest to. Set `typed`, and pass each name to suggest(). */
struct suggestion {
  const char *typed, *name; /* `name` stays NULL if none is close. */
  unsigned distance;
};
void suggest(struct suggestion *suggestion, const char *name);
