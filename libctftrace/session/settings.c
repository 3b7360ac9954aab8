/* The table of settings, and the parser of each. */
#include "libctftrace/session/settings.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "common/base/log.h"
#include "common/base/sys.h"
#include "common/format/classes.h"
#include "common/format/heap_sampling.h"

static bool refuse(struct text *why, const char *reason) {
  text_add(why, reason);
  return false;
}

/* Stores the index of the group of words that holds the value. */
static bool choose(struct span value, const char *const *groups, uint8_t *choice) {
  for (uint8_t i = 0; groups[i]; i++)
    if (span_is(value, groups[i])) {
      *choice = i;
      return true;
    }
  return false;
}
#define GROUPS(...) ((const char *const[]){__VA_ARGS__, NULL})

static bool store_rules(char *field, struct span value, bool takes_level, struct text *why) {
  /* Static, as the first event may come on a small stack. */
  static struct rules parsed;
  static char text[RULES_MAX_TEXT + 1];
  struct rules_error error;
  format_into(text, sizeof text, "%.*s", (int)value.length, value.at);
  if (!rules_parse(&parsed, text, &error)) {
    text_format(why, "column %u: %s", error.column, error.reason);
    return false;
  }
  if (parsed.level && !takes_level)
    return refuse(why, "these rules take no level; put it in CTFTRACE_LEVEL");
  memcpy(field, text, value.length + 1);
  return true;
}

static bool set_output(struct settings *settings, struct span value, struct text *why) {
  /* Service files and quotes keep the shell from expanding a tilde. */
  const char *home = variable_value((const char *const *)environ, "HOME");
  bool tilde = home && value.length >= 2 && !memcmp(value.at, "~/", 2);
  if (value.length + (tilde ? strlen(home) : 0) >= sizeof settings->output)
    return refuse(why, "the path is longer than 2047 bytes");
  return format_into(settings->output, sizeof settings->output, "%s%.*s", tilde ? home : "",
                     (int)value.length - tilde, value.at + tilde);
}

/* The rules in force are the events and the level, as one list. */
static bool fit_together(size_t events_length, unsigned level, struct text *why) {
  return !level || level == LEVEL_DEBUG ||
         events_length + sizeof "," RULES_LEVEL "=" + strlen(level_name(level)) <= RULES_MAX_TEXT ||
         refuse(why, "the rules and the level are longer than 2047 bytes; join some rules with *");
}

static bool set_events(struct settings *settings, struct span value, struct text *why) {
  return fit_together(value.length, settings->level, why) &&
         store_rules(settings->events, span_is(value, "none") ? span_of("-*") : value, true, why);
}

static bool set_level(struct settings *settings, struct span value, struct text *why) {
  uint8_t index;
  if (!choose(value, GROUPS("error", "warning|warn", "info", "debug"), &index))
    return refuse(why, "not a level; try " LEVEL_NAMES);
  unsigned level = (uint8_t[]){LEVEL_ERROR, LEVEL_WARNING, LEVEL_INFO, LEVEL_DEBUG}[index];
  if (!fit_together(strlen(settings->events), level, why))
    return false;
  settings->level = level;
  return true;
}

static bool set_mode(struct settings *settings, struct span value, struct text *why) {
  return choose(value, GROUPS("stream", "flight"), &settings->flight) ||
         refuse(why, "not a mode; try stream or flight");
}

static bool set_buffer(struct settings *settings, struct span value, struct text *why) {
  uint64_t size;
  if (!parse_size(value, &size))
    return refuse(why, "not a size; try 4M");
  if (size < BUFFER_MIN || size > BUFFER_MAX)
    return refuse(why, "a ring is between 4K and 1G; try 4M");
  settings->buffer = size;
  return true;
}

static bool set_wait(struct settings *settings, struct span value, struct text *why) {
  bool is_auto = span_is(value, "auto");
  if (is_auto || span_is(value, "forever|infinite|infinity|inf"))
    settings->wait_ns = is_auto ? SECOND : WAIT_FOREVER;
  else if (!parse_time(value, &settings->wait_ns))
    return refuse(why, "not a time; try 0, 100ms, 1s, forever or auto");
  settings->rations_waits = is_auto;
  return true;
}

static bool is_fault(int signal) {
  return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE ||
         signal == SIGABRT;
}

static bool set_snapshot_on(struct settings *settings, struct span value, struct text *why) {
  static char rules[RULES_MAX_TEXT + 1];
  struct text triggers = text_in(rules, sizeof rules);
  const char *first = value.at;
  uint64_t signals = 0;
  bool crash = false, exit = false, deadlock = false;
  for (struct span item; span_next_item(&value, &item);) {
    int signal = parse_signal(item);
    if (span_is(item, "crash") || is_fault(signal)) {
      crash = true;
    } else if (span_is(item, "exit")) {
      exit = true;
    } else if (span_is(item, CAUSE_DEADLOCK)) {
      deadlock = true;
    } else if (signal == SIGKILL || signal == SIGSTOP) {
      return refuse(why, "no program can catch SIGKILL or SIGSTOP; after SIGKILL, `ctftrace "
                         "recover` writes the snapshot");
    } else if (signal) {
      signals |= SIGNAL_BIT(signal);
    } else if (memchr(item.at, ':', item.length) || memchr(item.at, '*', item.length)) {
      /* Each rule stays in its column, so that messages can point at it. */
      while (triggers.length < (size_t)(item.at - first) && !triggers.failed)
        text_add(&triggers, ",");
      text_add_bytes(&triggers, item.at, item.length);
    } else if (!span_is(item, "none")) {
      text_format(why,
                  "%.*s is no signal, crash, exit, deadlock or event; try USR2,crash,app:error",
                  (int)item.length, item.at);
      return false;
    }
  }
  if (!store_rules(settings->triggers, span_of(rules), false, why))
    return false;
  settings->snapshot_signals = signals;
  settings->snapshot_on_crash = crash;
  settings->snapshot_on_exit = exit;
  settings->snapshot_on_deadlock = deadlock;
  return true;
}

static bool set_snapshot_interval(struct settings *settings, struct span value, struct text *why) {
  return parse_time(value, &settings->snapshot_interval_ns) ||
         refuse(why, "not a time; try 0, 500ms or 10s");
}

/* Rings and stacks belong to an event class, so they cannot depend on one event's values. */
static bool store_class_rules(char *field, struct span value, struct text *why) {
  if (memchr(value.at, '[', value.length))
    return refuse(why, "these rules take no conditions; put those in CTFTRACE_EVENTS");
  return store_rules(field, span_is(value, "none|off|no|false|0") ? span_of("") : value, false,
                     why);
}

static bool set_keep(struct settings *settings, struct span value, struct text *why) {
  return store_class_rules(settings->keep, value, why);
}

static bool set_stacks(struct settings *settings, struct span value, struct text *why) {
  bool usual = span_is(value, "default|on|yes|true|1");
  return store_class_rules(settings->stacks, usual ? span_of(USUAL_STACKS) : value, why);
}

static bool set_context(struct settings *settings, struct span value, struct text *why) {
  uint8_t context = 0, bit;
  for (struct span item; span_next_item(&value, &item);) {
    if (choose(
            item,
            GROUPS("pid|vpid", "tid|vtid", "cpu|cpu_id", "caller|ip", "payload_size|payload-size"),
            &bit)) {
      context |= 1 << bit;
    } else if (!span_is(item, "none")) {
      text_format(why, "%.*s is not one of pid, tid, cpu, caller, payload_size", (int)item.length,
                  item.at);
      return false;
    }
  }
  settings->context = context;
  return true;
}

static bool set_clock(struct settings *settings, struct span value, struct text *why) {
  return choose(value, GROUPS("auto", "tsc|cycles", "monotonic"), &settings->clock) ||
         refuse(why, "not a clock; try auto, tsc or monotonic");
}

static bool set_header(struct settings *settings, struct span value, struct text *why) {
  return choose(value, GROUPS("auto", "compact|1", "large|2"), &settings->header) ||
         refuse(why, "not a header type; try auto, compact or large");
}

static bool set_max_size(struct settings *settings, struct span value, struct text *why) {
  uint64_t size = 0;
  if (!span_is(value, "none|unlimited") && !parse_size(value, &size))
    return refuse(why, "not a size; try 500M");
  if (size && size < 65536)
    return refuse(why, "the cap is at least 64K; try 500M");
  settings->max_size = size;
  return true;
}

static bool set_switch(uint8_t *field, struct span value, struct text *why) {
  return choose(value, GROUPS("off|no|false|0", "on|yes|true|1"), field) ||
         refuse(why, "not a switch; try on or off");
}

static bool set_follow(struct settings *settings, struct span value, struct text *why) {
  return set_switch(&settings->follow, value, why);
}

static bool set_locks(struct settings *settings, struct span value, struct text *why) {
  return choose(value, GROUPS("blocked", "all"), &settings->all_locks) ||
         refuse(why, "try blocked or all");
}

bool parse_cpu_hz(struct span value, uint32_t *hz, struct text *why) {
  struct number number = {.whole = true};
  const char *at = value.at, *end = value.at + value.length;
  if (span_is(value, "on|yes|true|default|1"))
    number.integer = USUAL_CPU_HZ;
  else if (!span_is(value, "off|no|false|none") &&
           (!read_number(&at, &number) || at > end || !number.whole ||
            number.integer > MOST_CPU_HZ ||
            (at < end && !span_is(span_trim((struct span){at, (size_t)(end - at)}), "hz"))))
    return refuse(why, "not a rate; try on, off, or 2 to 1000 samples a second");
  *hz = (uint32_t)number.integer;
  return true;
}

static bool set_cpu(struct settings *settings, struct span value, struct text *why) {
  return parse_cpu_hz(value, &settings->cpu_hz, why);
}

static bool set_heap(struct settings *settings, struct span value, struct text *why) {
  const char *colon = memchr(value.at, ':', value.length), *end = value.at + value.length;
  struct span mode = colon ? span_trim((struct span){value.at, (size_t)(colon - value.at)}) : value;
  uint64_t distance = span_is(value, "all") ? 0 : USUAL_HEAP_DISTANCE;
  if (distance && !span_is(mode, "sampled"))
    return refuse(why, "try all, sampled or sampled:64K");
  if (colon &&
      (!parse_size(span_trim((struct span){colon + 1, (size_t)(end - colon - 1)}), &distance) ||
       !distance || distance > HEAP_DISTANCE_MOST))
    return refuse(why, "the distance between samples is a size from 1 to 128M; try sampled:64K");
  settings->heap_distance = (uint32_t)distance;
  return true;
}

static bool set_profile(struct settings *settings, struct span value, struct text *why) {
  return set_switch(&settings->profile, value, why);
}

const struct setting setting_table[] = {
    {VARIABLE_PREFIX "OUTPUT", "output", 'o', "DIR", NULL, "", "the folder for the trace",
     set_output},
    {VARIABLE_PREFIX "EVENTS", "events", 'e', "RULES", NULL, "*",
     "only the events that these rules pick", set_events},
    {VARIABLE_PREFIX "LEVEL", "level", 0, "LEVEL", NULL, "debug",
     "the least severe level: " LEVEL_NAMES, set_level},
    {VARIABLE_PREFIX "MODE", "flight", 0, NULL, "flight", "stream",
     "keep only the newest events, and write them on a snapshot", set_mode},
    {VARIABLE_PREFIX "BUFFER", "buffer", 0, "SIZE", NULL, "4M", "the size of one thread's ring",
     set_buffer},
    {VARIABLE_PREFIX "WAIT", "wait", 0, "TIME", NULL, "auto",
     "how long a thread with a full ring waits before it drops events: a time, 0 or forever",
     set_wait},
    {VARIABLE_PREFIX "SNAPSHOT_ON", "snapshot-on", 0, "LIST", NULL, "USR2,crash,exit,deadlock",
     "what causes a snapshot: signals, crash, exit, deadlock and rules", set_snapshot_on},
    {VARIABLE_PREFIX "SNAPSHOT_INTERVAL", "snapshot-interval", 0, "TIME", NULL, "1s",
     "the least time between snapshots that events cause", set_snapshot_interval},
    {VARIABLE_PREFIX "KEEP", "keep", 0, "RULES", NULL, "none",
     "give these events a ring of their own, where others cannot evict them", set_keep},
    {VARIABLE_PREFIX "CONTEXT", "context", 0, "LIST", NULL, "none",
     "add fields to every event, out of pid, tid, cpu, caller and payload_size", set_context},
    {VARIABLE_PREFIX "STACKS", "stacks", 0, "RULES", "default", "none",
     "add call stacks to allocations, opens and lock waits, or to the events of RULES", set_stacks},
    {VARIABLE_PREFIX "CLOCK", "clock", 0, "NAME", NULL, "auto", "the clock: tsc or monotonic",
     set_clock},
    {VARIABLE_PREFIX "HEADER", "header", 0, "TYPE", NULL, "auto", "event headers: compact or large",
     set_header},
    {VARIABLE_PREFIX "MAX_SIZE", "max-size", 0, "SIZE", NULL, "none",
     "cap the disk use; the oldest files go first", set_max_size},
    {VARIABLE_PREFIX "FOLLOW", "no-follow", 0, NULL, "off", "on", "leave child processes untraced",
     set_follow},
    {VARIABLE_PREFIX "LOCKS", "locks", 0, "WHICH", NULL, "blocked",
     "which lock calls: blocked or all", set_locks},
    {VARIABLE_PREFIX "CPU", "cpu", 0, "HZ", "on", "off",
     "sample the stacks of running threads, 250 or HZ times a second", set_cpu},
    {VARIABLE_PREFIX "HEAP", "heap", 0, "HOW", NULL, "all",
     "which allocations: all or sampled; samples have stacks, and are one in 512K bytes or as "
     "sampled:64K says",
     set_heap},
    {VARIABLE_PREFIX "PROFILE", "profile", 0, NULL, "on", "off",
     "turn on --cpu, --heap sampled and stacks on waits; cheap enough to leave on", set_profile},
};
const unsigned setting_count = sizeof setting_table / sizeof *setting_table;

static bool is_given(const struct settings *settings, const char *flag) {
  for (unsigned i = 0; i < setting_count; i++)
    if (!strcmp(setting_table[i].flag, flag))
      return settings->given >> i & 1;
  return false;
}

/* CTFTRACE_PROFILE changes only defaults, so the order of the settings does not matter. */
static void apply_profile(struct settings *settings) {
  if (!is_given(settings, "cpu"))
    settings->cpu_hz = settings->profile ? USUAL_CPU_HZ : 0;
  if (!is_given(settings, "heap"))
    settings->heap_distance = settings->profile ? USUAL_HEAP_DISTANCE : 0;
}

void settings_init(struct settings *settings) {
  memset(settings, 0, offsetof(struct settings, output));
  struct text why = {0};
  for (unsigned i = 0; i < setting_count; i++)
    setting_table[i].parse(settings, span_of(setting_table[i].initial), &why);
}

bool settings_set(struct settings *settings, const struct setting *setting, const char *source,
                  const char *value) {
  char reason[200];
  struct text why = text_in(reason, sizeof reason);
  struct span trimmed = span_trim(span_of(value));
  if (setting->parse(settings, trimmed.length ? trimmed : span_of(setting->initial), &why)) {
    uint32_t bit = 1u << (setting - setting_table);
    settings->given = trimmed.length ? settings->given | bit : settings->given & ~bit;
    apply_profile(settings);
    return true;
  }
  log_line("%s=%.*s%s: %s", source, 200, value, strlen(value) > 200 ? "..." : "", reason);
  return false;
}

static bool read_variable(struct settings *settings, const char *entry) {
  char name[64];
  int length = (int)strcspn(entry, "=");
  format_into(name, sizeof name, "%.*s", length, entry);
  const char *value = entry + length + !!entry[length];
  const struct setting *nearest = setting_table;
  for (const struct setting *setting = nearest; setting < setting_table + setting_count; setting++)
    if (!strcmp(name, setting->variable))
      return settings_set(settings, setting, name, value);
  if (!strcmp(name, RECORDING_VARIABLE) || !span_trim(span_of(value)).length)
    return true;
  for (const struct setting *setting = nearest; setting < setting_table + setting_count; setting++)
    if (name_distance(name, setting->variable) < name_distance(name, nearest->variable))
      nearest = setting;
  log_line("%s: no such setting; the nearest is %s", name, nearest->variable);
  return false;
}

bool settings_read(struct settings *settings, const char *const *list) {
  bool good = true;
  for (; list && *list; list++)
    if (!strncmp(*list, VARIABLE_PREFIX, sizeof VARIABLE_PREFIX - 1))
      good &= read_variable(settings, *list);
  return good;
}

const char *variable_value(const char *const *list, const char *name) {
  size_t length = strlen(name);
  for (; list && *list; list++)
    if (!strncmp(*list, name, length) && (*list)[length] == '=')
      return *list + length + 1;
  return NULL;
}
