/* ctftrace enable and disable: change the rules of a running process. */
#include <string.h>

#include "tools/commands/command.h"
#include "tools/control/control.h"
#include "tools/util/flags.h"
#include "tools/util/message.h"

/* Leaves the pid in `pid`, and returns the rules. No rule starts with two dashes, so flags may also
 * follow the pid. */
static char **parse(struct usage usage, int argc, char **argv, const char **pid) {
  char *command = argv[0];
  usage.min_operands = 1;
  usage.max_operands = -1;
  usage.operand_ends_flags = true;
  argc = parse_flags(&usage, argc, argv);
  *pid = argv[0];
  if (!argv[1] || strncmp(argv[1], "--", 2) != 0)
    return argv + 1;
  usage.min_operands = 0;
  argv[0] = command;
  parse_flags(&usage, argc, argv);
  return argv;
}

static uint32_t parse_rate(const char *typed) {
  char reason[200];
  struct text why = text_in(reason, sizeof reason);
  uint32_t hz = 0;
  if (!parse_cpu_hz(span_trim(span_of(*typed ? typed : "on")), &hz, &why))
    die(EXIT_USAGE, "--cpu=%s: %s", typed, reason);
  return hz;
}

static int run_enable(int argc, char **argv) {
  const char *level = NULL, *cpu = NULL, *pid;
  const struct flag flags[] = {LEVEL_FLAG(level),
                               {"cpu", 0, "[=HZ]",
                                "sample the stacks of running threads, 250 or HZ times a second",
                                &cpu, false},
                               {0}};
  const struct usage usage = {
      .synopsis = "enable [--level LEVEL] [--cpu[=HZ]] PID [RULES]",
      .description = "Adds rules after those in force in a running process, and returns when they\n"
                     "hold. The pid of a `ctftrace record` stands for all that it traces.\n",
      .examples = "ctftrace enable 4242 'db:*'\n"
                  "ctftrace enable 4242 'libc_mem:malloc[size > 4096]'\n"
                  "ctftrace enable --level debug 4242\n"
                  "ctftrace enable --cpu 4242\n",
      .flags = flags,
  };
  char **rules = parse(usage, argc, argv, &pid);
  uint32_t hz = cpu ? parse_rate(cpu) : 0;
  int status = *rules || level || !cpu ? enable_events(pid, rules, parse_level(level), false) : 0;
  return cpu && !status ? enable_cpu(pid, hz) : status;
}

static int run_disable(int argc, char **argv) {
  const char *cpu = NULL, *pid;
  const struct flag flags[] = {{"cpu", 0, NULL, "stop taking CPU samples", &cpu, false}, {0}};
  const struct usage usage = {
      .synopsis = "disable [--cpu] PID [RULES]",
      .description = "Switches events off in a running process, and returns when they are off.\n"
                     "With a condition, only the events that meet it are left out.\n",
      .examples = "ctftrace disable 4242 db:noisy\n"
                  "ctftrace disable 4242 '*'\n"
                  "ctftrace disable --cpu 4242\n",
      .flags = flags,
  };
  char **rules = parse(usage, argc, argv, &pid);
  int status = *rules || !cpu ? enable_events(pid, rules, NULL, true) : 0;
  return cpu && !status ? enable_cpu(pid, 0) : status;
}

const struct command command_enable = {"enable", "Switch events on in a running process",
                                       run_enable};
const struct command command_disable = {"disable", "Switch events off in a running process",
                                        run_disable};
