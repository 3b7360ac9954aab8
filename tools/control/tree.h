/* The recording that `ctftrace record` makes and drains. */
#pragma once

#include "common/rules/rules_check.h"
#include "libctftrace/drain/drain.h"
#include "tools/control/child.h"

struct watched_rules {
  const char *source;
  struct rules rules;
  struct rules_check check;
};

struct tree {
  struct drain drain;
  struct recording recording;
  struct config config; /* As it was made. */
  const struct child *child;
  int standby;       /* The pipe that it waits on. */
  bool is_watched;   /* Each round must write all rings, so there are no workers. */
  bool is_temporary; /* The output directory goes when the recording ends. */

  struct watched_rules watches[4];
  size_t watch_count;
  struct ended_image *images;
  size_t image_count, image_capacity;
};

/* Has each event that turns up held against these rules. */
void tree_watch_rules(struct tree *tree, const char *source, const char *rules);
void tree_note_event(const char *description, void *tree);

/* Starts the standby, a copy of this process that takes over if it is killed, and then calls
 * `open_sink`, which may be NULL. Call it with `config` set, before there is any thread. */
void tree_start_standby(struct tree *tree, struct sink *(*open_sink)(void *context), void *context);
/* Makes the recording. */
void tree_open(struct tree *tree, struct sink *sink);
/* Returns the nanoseconds until it should be called again. */
uint64_t tree_step(struct tree *tree, bool is_round);
/* Whether no process records any more; then none can begin to. */
bool tree_is_deserted(struct tree *tree);
/* Finishes the trace, and switches off the events of processes that still run. */
void tree_finish(struct tree *tree);
/* The processes that had events. The drain's own total counts one again after each exec. */
uint64_t tree_count_processes(struct tree *tree);
/* The program that this pid ran last, once the recording has ended; NULL if that was not traced. */
const char *tree_program_of(const struct tree *tree, uint32_t pid);
void tree_close(struct tree *tree);
