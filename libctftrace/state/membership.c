/* Finds or makes the recording that this process belongs to. */
#include "libctftrace/state/membership.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/log.h"
#include "common/base/sys.h"
#include "libctftrace/session/requests.h"
#include "libctftrace/state/attach.h"
#include "libctftrace/state/host.h"
#include "libctftrace/state/process.h"

#define ASSIGNMENT RECORDING_VARIABLE "="

static char variable[sizeof ASSIGNMENT + SETTINGS_MAX_PATH] = ASSIGNMENT;
static char *const page_path = variable + sizeof ASSIGNMENT - 1;
extern void *__libc_stack_end;

static char deferred_rules[RULES_MAX_TEXT];
static struct settings settings;
static uint32_t founder; /* The pid that made the recording, in it and its forks. */
static bool chose_directory, from_environment;

/* A set-uid program must not write where its caller says. */
static const char *const *trusted_environment(void) {
  return getauxval(AT_SECURE) ? NULL : program_environment();
}

static int begin(void) {
  static struct rules_change change;
  process.page_path = page_path;
  int error = buffer_begin(process.recording->settings.events, false);
  if (!error && deferred_rules[0])
    rules_append(process.header, deferred_rules, &change);
  deferred_rules[0] = 0;
  return error;
}

static int make_recording(uint64_t directory) {
  uint64_t unique;
  sys_random(&unique, sizeof unique);
  format_into(page_path, SETTINGS_MAX_PATH, "%s/" RECORDING_FILE_PREFIX "%016llx", settings.output,
              (unsigned long long)unique);
  if (is_preloaded() && !recording_create(&process.recording, page_path, &settings, directory))
    return 0;
  *page_path = 0;
  return recording_create(&process.recording, NULL, &settings, directory);
}

static int found_recording(void) {
  chose_directory = !settings.output[0];
  int error = output_prepare(&settings, program_name());
  if (error) {
    log_line("cannot record into %.*s: %s; the program runs untraced", 300, settings.output,
             error_text(error));
    return error;
  }
  if ((error = make_recording(directory_id(settings.output))))
    return error;
  const char *given = variable_value(trusted_environment(), OUTPUT_VARIABLE);
  format_into(process.recording->given_output, SETTINGS_MAX_PATH, "%s", given ? given : "");
  founder = process.recording->first_pid = process.pid;
  if ((error = begin()))
    session_tidy(AT_FDCWD);
  return error;
}

/* Returns false where the process should make a recording of its own instead. */
static bool join_recording(const char *path, const char *output) {
  struct recording *recording;
  int error = recording_open(&recording, path);
  if (error) {
    /* Out of reach, as after a change of user. The launcher hears of it from the parent. */
    return !*output && (error != -ENOENT || strstr(path, PAGE_INFIX));
  }
  if (*output && strcmp(output, recording->given_output) != 0) {
    recording_close(recording);
    return false;
  }
  uint32_t first = 0;
  __atomic_compare_exchange_n(&recording->first_pid, &first, process.pid, false, __ATOMIC_RELAXED,
                              __ATOMIC_RELAXED);
  format_into(page_path, SETTINGS_MAX_PATH, "%s", path);
  process.recording = recording;
  if (recording->settings.follow || !first || first == process.pid)
    begin();
  return true;
}

void session_begin_if_asked(void) {
  const char *const *environment = trusted_environment();
  const char *page = variable_value(environment, RECORDING_VARIABLE);
  const char *output = variable_value(environment, OUTPUT_VARIABLE);
  if (!output || !span_trim(span_of(output)).length)
    output = "";
  from_environment = true;
  if (!environment || (page && *page && join_recording(page, output)) ||
      (!*output && !is_preloaded()))
    return;
  settings_init(&settings);
  settings_read(&settings, environment);
  const char *slash = page ? strrchr(page, '/') : NULL;
  if (!*output && slash) /* The first process has gone, and taken its file along. */
    format_into(settings.output, sizeof settings.output, "%.*s", (int)(slash - page), page);
  found_recording();
}

int session_begin(const char *directory, const char *const *overrides) {
  /* Whoever runs the program has already chosen where its events go. */
  bool joins = from_environment;
  from_environment = false;
  if (is_recording())
    return joins ? 0 : -EALREADY;
  process_lock();
  uintptr_t busy = mute();
  settings_init(&settings);
  settings_read(&settings, trusted_environment());
  int error = settings_read(&settings, overrides) ? 0 : -EINVAL;
  if (!error && directory && !format_into(settings.output, sizeof settings.output, "%s", directory))
    error = -ENAMETOOLONG;
  if (!error)
    error = process.header ? found_recording() : -ENOMEM;
  unmute(busy);
  process_unlock();
  return error;
}

void session_end(void) {
  /* Another thread may still be about to read it. */
  sys_map(process.recording, sizeof *process.recording, PROT_READ | PROT_WRITE,
          MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  from_environment = false;
  *page_path = 0;
}

void session_tidy(int output_fd) {
  if (*page_path && founder == process.pid && !LOAD(process.recording->followed) &&
      LOAD(process.recording->registrations) <= 1)
    sys_call(SYS_unlinkat, output_fd, output_fd < 0 ? page_path : strrchr(page_path, '/') + 1, 0);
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
    log_line("recording into %s", settings.output);
  static char copy[sizeof variable]; /* The program may write over its environment. */
  if (*page_path)
    environment_put(memcpy(copy, variable, strlen(variable) + 1));
  return true;
}

int session_defer_rules(const char *rules) {
  size_t length = strlen(deferred_rules);
  if (length + 1 + strlen(rules) >= sizeof deferred_rules)
    return -E2BIG;
  format_into(deferred_rules + length, sizeof deferred_rules - length, "%s%s", length ? "," : "",
              rules);
  return 0;
}

const char *session_child_variable(void) {
  if (!*page_path || !process.recording)
    return NULL;
  STORE(process.recording->followed, 1);
  return process.recording->settings.follow ? variable : NULL;
}
