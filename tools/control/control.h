/* What the commands that drive recordings call. Each function is in the file of its command's name.
 * It says what went wrong, and returns an enum exit_status or exits with one. */
#pragma once

#include "common/base/clock.h"
#include "libctftrace/session/settings.h"
#include "tools/pack/pack.h"

/* How far a recording's trace has come. */
struct written {
  char folder[2 * SETTINGS_MAX_PATH]; /* Empty until there is one. */
  struct clock_pair until;            /* It has the events of all threads up to here. */
  bool is_all;
};

/* Is told of that many times a second. It must not wait, except when the trace `is_all`. */
struct watcher {
  void (*take)(struct watcher *watcher, const struct written *written);
  char events[RULES_MAX_TEXT]; /* The rules to record with. */
  bool (*must_stop)(void);     /* Set by the recording: a signal asks it to give up that wait. */
  uint64_t events_seen; /* As the drain counts them; UINT64_MAX if nobody reads them any more. */
  bool was_cut_short;   /* A signal has ended its last wait. */
};

/* The flags are as they were typed; NULL where absent. */
struct record_options {
  struct settings settings;
  struct packing_flags packing;
  const char *send, *no_preload, *quiet, *print;
  bool has_events;         /* The user has given rules. */
  struct watcher *watcher; /* With one, the trace is kept only if the user has named a directory. */
};

/* Returns the status of the command that it runs, or dies of that one's signal. */
int record_command(struct record_options *options, char **command);

/* `output` is the trace directory. With `file`, a core dump or a copy of a buffer file is written
 * there. All three may be NULL; with neither of the first two, it takes all of the user's orphans.
 */
int recover_traces(const char *output, const char *file, bool is_core, const char *key_file);

int snapshot_process(const char *pid);

/* `words` hold the rules, and end in NULL. With `off` each rule is negated. */
int enable_events(const char *pid, char **words, const char *level, bool off);

/* 0 switches sampling off. */
int enable_cpu(const char *pid, uint32_t hz);

int ps_print(bool as_json);

/* `operand` is a program or a pid. `events` are rules, or NULL. */
int list_events(const char *operand, const char *events);
