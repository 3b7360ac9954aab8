/* Who drains this process's buffer: `ctftrace record`, the consumer thread, or, where there is
 * neither, whichever thread needs it done. */
#pragma once

#include "libctftrace/drain/drain.h"
#include "libctftrace/state/process.h"

struct own_drain {
  struct drain drain;
  uint32_t running; /* While it is set, `drain` is the consumer's; else the process lock's. */
  bool has_thread;  /* One that has yet to be joined. */
  /* Other processes of the directory: looked for again while some are new, or alive. */
  uint32_t registrations_seen;
  bool sweep_due;
  uint64_t next_sweep_ns, next_trigger_ns;
};
extern struct own_drain own_drain;
extern THREAD_LOCAL bool is_consumer;

/* Under the process lock. */
void draining_begin(bool forked);
void draining_after_fork(void);

void orphans_sweep(bool at_end);
void log_pending_line(void);

/* The rest is safe in a signal handler. */

/* There is work. */
void drain_wake(void);
/* Now and then from a writer: passes on the consumer's messages, and stands in for its timer. */
void drain_tend(void);
bool drain_can_help(void);

/* Waits until the counter `done` has reached `ticket`. -ESRCH: the drain is gone. */
int drain_await(uint32_t *done, uint32_t ticket, uint64_t timeout_ns);
int drain_request_flush(void);
int drain_request_snapshot(const char *cause, uint64_t timeout_ns);
/* Asks for one without waiting, unless the last was asked for too recently. */
void drain_trigger_snapshot(const char *cause);
