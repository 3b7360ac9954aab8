/* Parses a command line by a table of flags, and prints --help from the same table. */
#include "tools/util/flags.h"

#include <assert.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/base/values.h"
#include "common/rules/rules.h"
#include "tools/util/message.h"

enum { MAX_FLAGS = 64, OPERAND = 1, FIRST_LONG = 256 }; /* The last two are codes of getopt. */

static bool needs_argument(const struct flag *flag) {
  return flag->argument && flag->argument[0] != '[';
}

static void print_indented(const char *lines) {
  while (*lines) {
    int length = (int)strcspn(lines, "\n");
    printf("%s%.*s\n", *lines == ' ' || !length ? "" : "  ", length, lines);
    lines += length + (lines[length] == '\n');
  }
}

/* Words that would pass the last column go on further lines. */
static void print_flag(const struct flag *flag) {
  enum { HELP_COLUMN = 26, COLUMNS = 80 };
  int width = flag->letter ? printf("  -%c, ", flag->letter) : printf("      ");
  width += printf("--%s%s%s ", flag->name, needs_argument(flag) ? " " : "",
                  flag->argument ? flag->argument : "");
  for (const char *word = flag->help; *word; word += strspn(word, " ")) {
    int length = (int)strcspn(word, *word == '(' ? ")" : " ");
    length += (int)strcspn(word + length, " ");
    if (width + 1 + length > COLUMNS) {
      putchar('\n');
      width = 0;
    }
    width += printf("%*s%.*s", width < HELP_COLUMN ? HELP_COLUMN - width : 1, "", length, word);
    word += length;
  }
  putchar('\n');
}

/* NULL for a flag that is in none. */
static const struct flag_group *group_of(const struct usage *usage, const struct flag *flag) {
  for (const struct flag_group *group = usage->groups; group && group->title; group++)
    if (span_is(span_of(flag->name), group->names))
      return group;
  return NULL;
}

static void print_group(const struct usage *usage, const struct flag_group *group) {
  bool has_title = false;
  for (const struct flag *flag = usage->flags; flag && flag->name; flag++) {
    if (group_of(usage, flag) != group)
      continue;
    if (!has_title)
      printf("\n%s:\n", group ? group->title : "Flags");
    has_title = true;
    print_flag(flag);
  }
}

static _Noreturn void print_help(const struct usage *usage) {
  printf("usage: ctftrace %s\n\n%s", usage->synopsis, usage->description);
  print_group(usage, NULL);
  for (const struct flag_group *group = usage->groups; group && group->title; group++)
    print_group(usage, group);
  if (usage->examples) {
    puts("\nExamples:");
    print_indented(usage->examples);
  }
  exit(EXIT_GOOD);
}

void suggest(struct suggestion *suggestion, const char *name) {
  unsigned distance = name_distance(suggestion->typed, name);
  if (distance < (suggestion->name ? suggestion->distance : strlen(suggestion->typed) > 3 ? 3 : 1))
    *suggestion = (struct suggestion){suggestion->typed, name, distance};
}

static _Noreturn void refuse_flag(const struct flag *flags, const char *command,
                                  const char *typed) {
  char name[64];
  const char *start = typed + strspn(typed, "-");
  snprintf(name, sizeof name, "%.*s", (int)strcspn(start, "="), start);
  struct suggestion nearest = {.typed = name};
  for (const struct flag *flag = flags; flag && flag->name; flag++)
    suggest(&nearest, flag->name);
  if (nearest.name)
    die(EXIT_USAGE, "%s: no such flag; did you mean --%s?", typed, nearest.name);
  die(EXIT_USAGE, "%s: no such flag; try `ctftrace %s --help`", typed, command);
}

/* The flag for a code of getopt_long(), or NULL. That function also takes the start of a name, and
 * letters in a row. We do not, as a new flag could then change what an old script means. */
static const struct flag *find_flag(const struct flag *flags, int code, const char *typed) {
  for (const struct flag *flag = flags; flag && flag->name; flag++)
    if (code == FIRST_LONG + (flag - flags))
      return strcspn(typed + 2, "=") == strlen(flag->name) ? flag : NULL;
    else if (flag->letter && code == flag->letter)
      return flag->argument || !typed[2] ? flag : NULL;
  return NULL;
}

static void set_flag(const struct flag *flag, const char *typed, const char *value) {
  if (value && !flag->argument)
    die(EXIT_USAGE, "--%s takes no value", flag->name);
  if (!value && needs_argument(flag))
    die(EXIT_USAGE, "%s needs a value: %s %s", typed, typed, flag->argument);
  if (value == typed + 2 && *value == '=') /* -e=RULES */
    value++;
  if (value && flag->repeats && *flag->value && **flag->value) {
    struct text joined = {0}; /* It lasts until the command ends. */
    text_format(&joined, "%s,%s", *flag->value, value);
    value = must_have(joined.failed ? NULL : joined.bytes);
  }
  *flag->value = value ? value : "";
}

int parse_flags(const struct usage *usage, int argc, char **argv) {
  struct option options[MAX_FLAGS + 1] = {0};
  /* `+` stops at an operand, and `-` returns it in its turn. `:` leaves the messages to us. */
  char letters[3 * MAX_FLAGS + 3] = {usage->operand_ends_flags ? '+' : '-', ':'};
  for (int i = 0; usage->flags && usage->flags[i].name; i++) {
    const struct flag *flag = &usage->flags[i];
    bool needs = needs_argument(flag);
    assert(i < MAX_FLAGS);
    options[i] = (struct option){flag->name, needs ? required_argument : optional_argument, NULL,
                                 FIRST_LONG + i};
    if (flag->letter)
      sprintf(letters + strlen(letters), "%c%s", flag->letter, needs ? ":" : "::");
  }
  const char *command = argv[0], *typed;
  const struct flag *last_taker = NULL; /* The flag whose value is the last word. */
  int count = 0, code;
  optind = 1;
  while (typed = argv[optind], (code = getopt_long(argc, argv, letters, options, NULL)) != -1) {
    const struct flag *flag = find_flag(usage->flags, code == ':' ? optopt : code, typed);
    if (code == OPERAND)
      argv[count++] = optarg;
    else if (!strcmp(typed, "--help") || !strcmp(typed, "-h"))
      print_help(usage);
    else if (flag)
      set_flag(flag, typed, code == ':' ? NULL : optarg);
    else if (starts_with(typed, "--") && strchr(typed, '\n') && !usage->operand_ends_flags)
      argv[count++] = argv[optind - 1]; /* SQL that starts with a comment. */
    else
      refuse_flag(usage->flags, command, typed);
    last_taker = code != OPERAND && optarg == argv[argc - 1] ? flag : NULL;
  }
  while (optind < argc)
    argv[count++] = argv[optind++];
  argv[count] = NULL;
  if (count < usage->min_operands && last_taker)
    die(EXIT_USAGE,
        "an argument is missing, as --%s took the last word for its %s; usage: ctftrace %s",
        last_taker->name, last_taker->argument, usage->synopsis);
  if (count < usage->min_operands)
    die(EXIT_USAGE, "an argument is missing; usage: ctftrace %s", usage->synopsis);
  if (usage->max_operands >= 0 && count > usage->max_operands)
    die(EXIT_USAGE, "%s: one argument too many; usage: ctftrace %s", argv[usage->max_operands],
        usage->synopsis);
  return count;
}

int parse_choice(const char *flag, const char *value, const char *const *choices) {
  for (int i = 0; choices[i]; i++)
    if (span_is(span_trim(span_of(value)), choices[i]))
      return i;
  struct text list = {0};
  for (int i = 0; choices[i]; i++)
    text_format(&list, "%s%s", !i ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
  die(EXIT_USAGE, "%s %s: no such choice; use %s", flag, value, list.bytes);
}

bool parse_count(struct span text, uint64_t *count) {
  struct number number;
  const char *at = text.at;
  if (!read_number(&at, &number) || !number.whole || at != text.at + text.length)
    return false;
  *count = number.integer;
  return true;
}

const char *parse_level(const char *typed) {
  static const char *const names[] = {"error", "warning", "info", "debug", NULL};
  return typed ? names[parse_choice("--level", typed, names)] : NULL;
}
