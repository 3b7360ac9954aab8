/* Runs the command with the terminal, signals and exit status that it would have without us. */
#pragma once

#include <sys/types.h>

#include "libctftrace/session/shared.h"

struct child {
  bool adopts; /* Else, as under gVisor, child_poll() cannot tell when the others have ended. */
  pid_t pid;
  int status;
  bool ended, failed_to_start;
  bool interrupted; /* We were asked to stop. */
  uint64_t ended_ns;
  struct page *page;
};

enum child_state {
  CHILD_RUNNING,
  CHILD_LEFT_OTHERS, /* It has ended, and daemons have not. */
  CHILD_ALL_ENDED,
  CHILD_GIVEN_UP,
};

/* `preload` may be NULL. `recording` is the value of RECORDING_VARIABLE. Any signal that we get
 * posts the page's wakeup. */
void child_start(struct child *child, const char *path, char **argv, const char *preload,
                 const char *recording, struct page *page);
enum child_state child_poll(struct child *child);

/* Whether a signal has asked us to stop, and is not the command's to handle any more. */
bool stop_is_requested(void);

/* Returns the command's exit status, or dies of its signal. */
int child_exit_alike(const struct child *child);
