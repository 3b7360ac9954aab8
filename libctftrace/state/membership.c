/* Finds or makes the recording that this process belongs to. */
#include "libctftrace/state/membership.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/base/log.h"
#include "common/base/sys.h"
#include "common/format/environment.h"
#include "libctftrace/drain/standby.h"
#include "libctftrace/session/output.h"
#include "libctftrace/session/requests.h"
#include "libctftrace/session/settings.h"
#include "libctftrace/state/attach.h"
#include "libctftrace/state/draining.h"
#include "libctftrace/state/host.h"
#include "libctftrace/state/process.h"
#include "libctftrace/state/spawn.h"

#define ASSIGNMENT RECORDING_VARIABLE "="

extern void *__libc_stack_end;

static char variable[sizeof ASSIGNMENT + SETTINGS_MAX_PATH + RECORDING_PATH_SIZE + ORIGIN_SIZE + 8];
static uint32_t variable_is_for; /* A serial. */
static char deferred_rules[RULES_MAX_TEXT];
static size_t deferred_length;
static struct config config; /* Of a recording that is being made. */
static uint32_t founder;     /* The pid that made the recording, in it and its forks. */
static bool chose_directory, from_environment;

/* A set-uid program must not write where its caller says. */
static const char *const *trusted_environment(void) {
  return getauxval(AT_SECURE) ? NULL : program_environment();
}

/* It names this image, so a forked child writes it anew. */
static const char *current_variable(void) {
  if (LOAD_ACQUIRE(variable_is_for) == process.serial)
    return variable;
  process_lock();
  if (variable_is_for != process.serial) {
    struct text text = text_in(variable, sizeof variable);
    text_format(&text, ASSIGNMENT "0.%u.0@", process.serial);
    recording_variable(&process.recording, &text);
    STORE_RELEASE(variable_is_for, process.serial);
  }
  process_unlock();
  return variable;
}

const char *session_exec_origin(char *origin) {
  format_into(origin, ORIGIN_SIZE, "%u.%u.%u", process.parent, process.serial, process.pid);
  return origin;
}

/* Returns the rest of the value. The command of `ctftrace record` gets no origin. */
static const char *take_origin(const char *value) {
  uint32_t numbers[3] = {0};
  const char *at = value;
  for (int i = 0; at && i < 3; i++) {
    for (; *at >= '0' && *at <= '9'; at++)
      numbers[i] = 10 * numbers[i] + (*at - '0');
    if (*at++ != (i < 2 ? '.' : ORIGIN_END))
      return value;
  }
  bool is_exec = numbers[2] == process.pid;
  process.parent = numbers[!is_exec];
  process.previous = is_exec ? numbers[1] : 0;
  return at;
}

static int begin(void) {
  static struct rules_change change;
  int error = buffer_begin(process.recording.page->events, false);
  if (!error && deferred_length)
    rules_append(process.header, deferred_rules, &change);
  deferred_length = 0;
  STORE(variable_is_for, 0);
  return error;
}

/* The standby comes first, so that there is no moment at which a kill would leave files behind. */
static int make_recording(void) {
  struct recording *recording = &process.recording;
  int obstacle = recording_place(recording, &config);
  int standby = recording->path[0] ? standby_spawn(recording->path, config.settings.output) : -1;
  config.has_standby = standby >= 0;
  int error = recording_create(recording, &config, NULL);
  if (error && recording->path[0]) {
    obstacle = obstacle ? obstacle : error;
    recording->path[0] = 0;
    error = recording_create(recording, &config, NULL);
  }
  own_drain.hold = !error && recording->config->has_standby ? standby_hold_off(recording) : NULL;
  own_drain.may_attend = !error && (own_drain.hold || !recording->config->has_standby);
  own_drain.user = sys_user();
  if (!error) {
    founder = recording->page->first_pid = process.pid;
    error = begin();
  }
  sys_close(&standby);
  if (!error && obstacle)
    log_line("cannot use " SHARED_MEMORY_DIR ": %s; the buffers are in %s", error_text(obstacle),
             process.buffer.backing == BACKING_SYSV ? "System V shared memory"
                                                    : "private memory, and die with the process");
  return error;
}

static int found_recording(void) {
  struct settings *settings = &config.settings;
  chose_directory = !settings->output[0];
  process.parent = process.previous = 0;
  int error = output_prepare(settings, program_name());
  if (error) {
    log_line("cannot record into %.*s: %s; the program runs untraced", 300, settings->output,
             error_text(error));
    return error;
  }
  const char *given = variable_value(trusted_environment(), OUTPUT_VARIABLE);
  format_into(config.given_output, sizeof config.given_output, "%s", given ? given : "");
  config.directory_id = directory_id(settings->output);
  if ((error = make_recording())) {
    draining_end();
    recording_forget(&process.recording);
  }
  return error;
}

/* Returns false where the process should make a recording of its own instead. */
static bool join_recording(const char *path, const char *output, bool is_external) {
  struct recording *recording = &process.recording;
  if (recording_open(recording, path, ACCESS_JOIN)) {
    recording_forget(recording);
    /* Out of reach, or over. `ctftrace record` hears of the former from the parent. */
    return is_external && !*output;
  }
  struct page *page = recording->page;
  recording_expect_no_more(page);
  if (*output && strcmp(output, recording->config->given_output) != 0) {
    recording_forget(recording);
    return false;
  }
  uint32_t first = 0;
  __atomic_compare_exchange_n(&page->first_pid, &first, process.pid, false, __ATOMIC_RELAXED,
                              __ATOMIC_RELAXED);
  bool is_first = !first || first == process.pid;
  /* With no standby, the first process goes on draining after an exec. */
  own_drain.may_attend =
      is_first && !recording->config->has_standby && !recording->config->external;
  if ((!recording->config->settings.follow && !is_first) || begin())
    recording_forget(recording);
  return true;
}

static bool ends_with(struct span text, const char *end) {
  size_t length = strlen(end);
  return text.length >= length && !memcmp(text.at + text.length - length, end, length);
}

void session_begin_if_asked(void) {
  const char *const *environment = trusted_environment();
  struct span directory = {"", 0};
  const char *path = recording_variable_parse(
      take_origin(variable_value(environment, RECORDING_VARIABLE)), &directory);
  const char *output = variable_value(environment, OUTPUT_VARIABLE);
  if (!output || !span_trim(span_of(output)).length)
    output = "";
  from_environment = true;
  if (!environment || (path && join_recording(path, output, !directory.length)) ||
      (!*output && !is_preloaded()))
    return;
  settings_init(&config.settings);
  settings_read(&config.settings, environment);
  /* It comes too late for its parents' recording, and may have another current directory. */
  if (directory.length && *output != '/' && ends_with(directory, output))
    format_into(config.settings.output, sizeof config.settings.output, "%.*s",
                (int)directory.length, directory.at);
  found_recording();
}

int session_begin(const char *directory, const char *const *overrides) {
  struct settings *settings = &config.settings;
  /* Whoever runs the program has already chosen where its events go. */
  bool joins = from_environment;
  from_environment = false;
  if (is_recording())
    return joins ? 0 : -EALREADY;
  process_lock();
  bool was_muted = mute();
  settings_init(settings);
  settings_read(settings, trusted_environment());
  int error = settings_read(settings, overrides) ? 0 : -EINVAL;
  if (!error && directory &&
      !format_into(settings->output, sizeof settings->output, "%s", directory))
    error = -ENAMETOOLONG;
  if (!error)
    error = process.header ? found_recording() : -ENOMEM;
  unmute(was_muted);
  process_unlock();
  return error;
}

void session_end(void) {
  recording_forget(&process.recording);
  from_environment = false;
}

/* Not putenv(): shells define their own, which is not ready before their main. */
static void environment_put(char *entry) {
  size_t count = 0, name = strcspn(entry, "=") + 1;
  for (; environ && environ[count]; count++)
    if (!strncmp(environ[count], entry, name)) {
      environ[count] = entry;
      return;
    }
  /* Some programs look for the auxiliary vector behind the list that main receives. */
  size_t tail = 1;
  if (environ && (uintptr_t)environ - (uintptr_t)__libc_stack_end < 1 << 24)
    for (tail = 3; environ[count + tail - 2];)
      tail += 2;
  process_lock();
  char **list = arena_alloc(&process.arena, (count + 1 + tail) * sizeof *list);
  process_unlock();
  if (!list)
    return;
  if (environ) {
    memcpy(list, environ, count * sizeof *list);
    memcpy(list + count + 1, environ + count, tail * sizeof *list);
  }
  list[count] = entry;
  environ = list;
}

bool session_announce(void) {
  if (founder != process.pid)
    return false;
  char terminal[64];
  if (chose_directory && sys_call(SYS_ioctl, 2, TCGETS, terminal) == 0)
    log_line("recording into %s", config.settings.output);
  static char copy[sizeof variable]; /* The program may write over its environment. */
  if (is_preloaded() && process.recording.path[0])
    environment_put(memcpy(copy, current_variable(), strlen(current_variable()) + 1));
  return true;
}

int session_defer_rules(const char *rules) {
  if (deferred_length + 1 + strlen(rules) >= sizeof deferred_rules)
    return -E2BIG;
  format_into(deferred_rules + deferred_length, sizeof deferred_rules - deferred_length, "%s%s",
              deferred_length ? "," : "", rules);
  deferred_length = strlen(deferred_rules);
  return 0;
}

const char *session_child_variable(void) {
  return process.recording.path[0] && process_settings()->follow ? current_variable() : NULL;
}
