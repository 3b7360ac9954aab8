/* ctftrace enable and disable: change the rules of a running process. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "libctftrace/ctf/known.h"
#include "libctftrace/session/requests.h"
#include "tools/commands/command.h"
#include "tools/control/catalog_of.h"
#include "tools/control/list_files.h"
#include "tools/control/target.h"
#include "tools/util/flags.h"
#include "tools/util/message.h"

static bool may_scan(pid_t pid) {
  char path[40];
  snprintf(path, sizeof path, "/proc/%d/exe", pid);
  return access(path, R_OK) == 0;
}

static void check_names(struct target *target, const struct rules *rules, const char *command) {
  static struct rules_check check;
  check.rules = rules;
  if (!rules_need_checking(rules))
    return;
  for (size_t i = 0; i < target->count; i++) {
    pid_t pid = target->is_launcher ? (pid_t)target->buffers[i].header->process.pid : target->pid;
    if (may_scan(pid))
      scan_process(pid, known_event, &check);
    catalog_of_buffer(&target->buffers[i], known_event, &check);
  }
  if (!rules_check_report(&check, command))
    die(EXIT_USAGE, "the rules in force stay as they were");
}

/* `disable PID a,b` is `enable PID -a,-b`. */
static void negate(const char *rules, struct text *out) {
  struct span list = span_of(rules);
  for (struct span rule; span_next_item(&list, &rule);) {
    int sign = *rule.at == '-' || *rule.at == '+';
    text_format(out, "%s-%.*s", out->length ? "," : "", (int)rule.length - sign, rule.at + sign);
  }
}

static int change_rules(const struct usage *usage, bool off, int argc, char **argv) {
  static struct rules rules;
  static struct rules_change change;
  struct text joined = {0}, negated = {0};
  struct rules_error error;
  int count = parse_flags(usage, argc, argv);
  for (int i = 1; i < count; i++) {
    struct span part = span_trim(span_of(argv[i]));
    text_format(&joined, "%s%.*s", i > 1 ? "," : "", (int)part.length, part.at);
  }
  const char *text = must_have(joined.bytes);
  if (!rules_parse(&rules, text, &error))
    die(EXIT_USAGE, "%s: column %u: %s", text, error.column, error.reason);
  if (!rules.count)
    die(EXIT_USAGE, "no rule given; try 'app:*'");

  struct target target;
  target_require(&target, argv[0]);
  check_names(&target, &rules, off ? "disable" : "enable");
  if (off)
    negate(text, &negated);
  for (size_t i = 0; i < target.count; i++)
    if (rules_append(target.buffers[i].header, off ? negated.bytes : text, &change))
      die(EXIT_FAILED, "the rules in force would pass 64 rules or 2047 bytes, so they stay as they "
                       "were; start again with '*' or '-*'");
  target_close(&target);
  text_free(&joined);
  text_free(&negated);
  return EXIT_GOOD;
}

static const struct flag no_flags[] = {{0}};

static int run_enable(int argc, char **argv) {
  static const struct usage usage = {
      .synopsis = "enable PID RULES",
      .description = "Adds rules after those in force in a running process, and returns when they\n"
                     "hold. The pid of a `ctftrace record` stands for all that it traces.\n",
      .examples = "ctftrace enable 4242 'db:*'\n"
                  "ctftrace enable 4242 'libc_mem:malloc[size > 4096]'\n",
      .flags = no_flags,
      .min_operands = 2,
      .max_operands = -1,
      .operand_ends_flags = true,
  };
  return change_rules(&usage, false, argc, argv);
}

static int run_disable(int argc, char **argv) {
  static const struct usage usage = {
      .synopsis = "disable PID RULES",
      .description = "Switches events off in a running process, and returns when they are off.\n"
                     "With a condition, only the events that meet it are left out.\n",
      .examples = "ctftrace disable 4242 db:noisy\n"
                  "ctftrace disable 4242 '*'\n",
      .flags = no_flags,
      .min_operands = 2,
      .max_operands = -1,
      .operand_ends_flags = true,
  };
  return change_rules(&usage, true, argc, argv);
}

const struct command command_enable = {"enable", "Switch events on in a running process",
                                       run_enable};
const struct command command_disable = {"disable", "Switch events off in a running process",
                                        run_disable};
