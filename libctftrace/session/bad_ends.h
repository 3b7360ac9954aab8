/* Notes the processes that a signal ends, and the programs that the dynamic linker cannot start.
 * Neither can say so itself, so whoever waits for one does. */
#pragma once

#include <string.h>
#include <sys/wait.h>

#include "common/base/text.h"
#include "libctftrace/session/shared.h"

/* `pid` is about to run a program that will join the recording. With a NULL `path` it has joined,
 * or its exec has failed. */
static inline void bad_ends_expect(struct bad_ends *ends, uint32_t pid, const char *path) {
  struct program_start *start = &ends->starting[pid % STARTS_KEPT];
  if (path) {
    const char *slash = strrchr(path, '/');
    STORE(start->pid, 0);
    format_into(start->name, sizeof start->name, "%s", slash ? slash + 1 : path);
    STORE_RELEASE(start->pid, pid);
  } else if (LOAD(start->pid) == pid) {
    STORE(start->pid, 0);
  }
}

/* Takes a wait status. `pid` is 0 where libc has kept it to itself. */
static inline void bad_ends_note(struct bad_ends *ends, uint32_t pid, int status) {
  enum { LINKER_FAILED = 127 };
  const struct program_start *start = &ends->starting[pid % STARTS_KEPT];
  if (WIFSIGNALED(status)) {
    uint32_t index = ADD(ends->killed_count, 1) - 1;
    if (index < BAD_ENDS_KEPT)
      ends->killed[index] = (struct killed_process){pid, status};
  } else if (status == W_EXITCODE(LINKER_FAILED, 0) && pid && LOAD_ACQUIRE(start->pid) == pid) {
    uint32_t index = ADD(ends->unstarted_count, 1) - 1;
    if (index < BAD_ENDS_KEPT)
      ends->unstarted[index] = *start;
  }
}
