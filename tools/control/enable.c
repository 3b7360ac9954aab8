/* Adds rules to those in force in a running process. */
#include <stdio.h>
#include <unistd.h>

#include "libctftrace/ctf/known.h"
#include "libctftrace/session/requests.h"
#include "tools/control/control.h"
#include "tools/control/function_names.h"
#include "tools/control/scan.h"
#include "tools/control/tracees.h"
#include "tools/util/message.h"

static bool may_scan(pid_t pid) {
  char path[40];
  snprintf(path, sizeof path, "/proc/%d/exe", pid);
  return access(path, R_OK) == 0;
}

static void check_names(struct tracees *tracees, const struct rules *rules, const char *command) {
  static struct rules_check check;
  check.rules = rules;
  if (!rules_need_checking(rules))
    return;
  for (size_t i = 0; i < tracees->count; i++) {
    pid_t pid = tracees->is_record ? (pid_t)tracees->buffers[i].header->process.pid : tracees->pid;
    if (may_scan(pid))
      scan_process(pid, known_event, &check);
    if (may_scan(pid) && i == 0)
      check_function_names(rules, command, NULL, pid);
    registered_events(&tracees->buffers[i], known_event, &check);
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

int enable_events(const char *pid, char **words, const char *level, bool off) {
  static struct rules rules;
  static struct rules_change change;
  struct text joined = {0}, negated = {0};
  struct rules_error error;
  for (int i = 0; words[i]; i++) {
    struct span part = span_trim(span_of(words[i]));
    text_format(&joined, "%s%.*s", i ? "," : "", (int)part.length, part.at);
  }
  text_add(&joined, "");
  if (level)
    text_format(&joined, "%s" RULES_LEVEL "=%s", joined.length ? "," : "", level);
  const char *text = must_have(joined.bytes);
  if (!rules_parse(&rules, text, &error))
    die(EXIT_USAGE, "%s: column %u: %s", text, error.column, error.reason);
  if (!rules.count)
    die(EXIT_USAGE, "no rule given; try 'app:*'");
  if (off && rules.level)
    die(EXIT_USAGE, "disable takes no level; try `ctftrace enable --level warning %s`", pid);

  struct tracees tracees;
  tracees_require(&tracees, pid);
  check_names(&tracees, &rules, off ? "disable" : "enable");
  if (off)
    negate(text, &negated);
  for (size_t i = 0; i < tracees.count; i++)
    if (rules_append(tracees.buffers[i].header, off ? negated.bytes : text, &change))
      die(EXIT_FAILED, "the rules in force would pass 64 rules or 2047 bytes, so they stay as they "
                       "were; start again with '*' or '-*'");
  tracees_close(&tracees);
  text_free(&joined);
  text_free(&negated);
  return EXIT_GOOD;
}
