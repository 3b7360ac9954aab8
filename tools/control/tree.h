/* Drains the buffers of a tree of processes, as they come and go. */
#pragma once

#include "common/rules/rules_check.h"
#include "libctftrace/drain/drain.h"
#include "tools/control/child.h"

struct watched_rules {
  const char *source;
  struct rules rules;
  struct rules_check check;
};

struct tree_totals {
  uint64_t processes, events, discarded, bytes, snapshots;
  uint64_t unwritten, unfinished; /* Events and processes that still need `recover`. */
  uint64_t left_running;
  uint64_t declared; /* Processes that hit any event, on or off. */
};

struct tree {
  struct recording *recording;
  struct settings settings; /* Ours: the processes can write to the recording's. */
  uint64_t directory_id, token;
  char page_path[SETTINGS_MAX_PATH + 64];
  struct sink *sink;
  const struct child *child;

  struct member *members;
  uint32_t registrations_seen;
  uint64_t next_look_ns;
  bool complained;
  bool must_retry; /* Some buffer could not be opened, and is tried again. */
  struct tree_totals totals;

  struct watched_rules watches[4];
  size_t watch_count;
};

/* Has each event that turns up held against these rules. */
void tree_watch_rules(struct tree *tree, const char *source, const char *rules);
void tree_note_event(const char *description, void *tree);

void tree_open(struct tree *tree, const struct settings *settings, uint64_t directory_id);
/* Returns the nanoseconds until it should be called again. */
uint64_t tree_step(struct tree *tree, bool something_ended);
/* Finishes every trace, and switches off the events of processes that still run. */
void tree_finish(struct tree *tree);
void tree_close(struct tree *tree);
