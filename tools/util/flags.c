/* Parses a command line by a table of flags, and prints --help from the same table. */
#include "tools/util/flags.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/rules/rules.h"
#include "tools/util/message.h"

struct line {
  const struct usage *usage;
  const char *command;
  char **next; /* The argument after the one at hand; NULL stands at the end. */
};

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

static _Noreturn void print_help(const struct usage *usage) {
  enum { HELP_COLUMN = 26 };
  printf("usage: ctftrace %s\n\n%s", usage->synopsis, usage->description);
  for (const struct flag *flag = usage->flags; flag && flag->name; flag++) {
    if (flag == usage->flags)
      putchar('\n');
    int width = flag->letter ? printf("  -%c, ", flag->letter) : printf("      ");
    width += printf("--%s%s%s", flag->name, needs_argument(flag) ? " " : "",
                    flag->argument ? flag->argument : "");
    printf("%*s%s\n", width + 2 < HELP_COLUMN ? HELP_COLUMN - width : 2, "", flag->help);
  }
  if (usage->examples) {
    puts("\nExamples:");
    print_indented(usage->examples);
  }
  exit(EXIT_GOOD);
}

static _Noreturn void refuse_flag(const struct line *line, const char *typed) {
  const struct flag *nearest = NULL;
  char name[64];
  snprintf(name, sizeof name, "%.*s", (int)strcspn(typed + strspn(typed, "-"), "="),
           typed + strspn(typed, "-"));
  unsigned best = strlen(name) > 3 ? 3 : 1;
  for (const struct flag *flag = line->usage->flags; flag && flag->name; flag++) {
    unsigned distance = name_distance(name, flag->name);
    if (distance < best) {
      best = distance;
      nearest = flag;
    }
  }
  if (nearest)
    die(EXIT_USAGE, "%s: no such flag; did you mean --%s?", typed, nearest->name);
  die(EXIT_USAGE, "%s: no such flag; try `ctftrace %s --help`", typed, line->command);
}

/* `*attached` gets the argument if it is part of the same word. */
static const struct flag *find_flag(const struct line *line, const char *typed,
                                    const char **attached) {
  size_t length = strcspn(typed + 2, "=");
  for (const struct flag *flag = line->usage->flags; flag && flag->name; flag++) {
    if (typed[1] == '-' && strlen(flag->name) == length &&
        !strncmp(flag->name, typed + 2, length)) {
      *attached = typed[2 + length] ? typed + 3 + length : NULL;
      return flag;
    }
    if (typed[1] == flag->letter && (flag->argument || !typed[2])) {
      *attached = typed[2] ? typed + 2 + (typed[2] == '=') : NULL;
      return flag;
    }
  }
  refuse_flag(line, typed);
}

/* Joined values last until the command ends. */
static const char *joined(const char *first, const char *second) {
  static struct kept {
    struct kept *next;
    char text[];
  } * all;
  size_t size = strlen(first) + strlen(second) + 2;
  struct kept *kept = must_have(malloc(sizeof *kept + size));
  kept->next = all;
  all = kept;
  snprintf(kept->text, size, "%s,%s", first, second);
  return kept->text;
}

static void take_flag(struct line *line, const char *typed) {
  if (!strcmp(typed, "--help") || !strcmp(typed, "-h"))
    print_help(line->usage);
  const char *value;
  const struct flag *flag = find_flag(line, typed, &value);
  if (value && !flag->argument)
    die(EXIT_USAGE, "--%s takes no value", flag->name);
  if (!value && needs_argument(flag) && !(value = *line->next++))
    die(EXIT_USAGE, "%s needs a value: %s %s", typed, typed, flag->argument);
  if (value && flag->repeats && *flag->value && **flag->value)
    value = joined(*flag->value, value);
  *flag->value = value ? value : "";
}

int parse_flags(const struct usage *usage, int argc, char **argv) {
  struct line line = {usage, argv[0], argv + 1};
  int count = 0;
  for (bool flags_ended = false; line.next < argv + argc;) {
    char *word = *line.next++;
    if (!flags_ended && !strcmp(word, "--")) {
      flags_ended = true;
    } else if (!flags_ended && word[0] == '-' && word[1]) {
      take_flag(&line, word);
    } else {
      argv[count++] = word;
      flags_ended |= usage->operand_ends_flags;
    }
  }
  argv[count] = NULL;
  if (count < usage->min_operands)
    die(EXIT_USAGE, "an argument is missing; usage: ctftrace %s", usage->synopsis);
  if (usage->max_operands >= 0 && count > usage->max_operands)
    die(EXIT_USAGE, "%s: one argument too many; usage: ctftrace %s", argv[usage->max_operands],
        usage->synopsis);
  return count;
}

int parse_choice(const char *flag, const char *value, const char *const *choices) {
  char list[256] = "";
  for (int i = 0; choices[i]; i++) {
    if (!strcasecmp(value, choices[i]))
      return i;
    size_t used = strlen(list);
    snprintf(list + used, sizeof list - used, "%s%s",
             !i               ? ""
             : choices[i + 1] ? ", "
                              : " or ",
             choices[i]);
  }
  die(EXIT_USAGE, "%s %s: no such choice; use %s", flag, value, list);
}
