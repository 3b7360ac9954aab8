/* Has this process's buffer drained: by `ctftrace record`, the first process's consumer thread or
 * the standby, or, where there is none of those, by whichever thread needs it done. */
#pragma once

#include "libctftrace/drain/context.h"
#include "libctftrace/state/process.h"

struct own_drain {
  struct drain drain; /* Open where it has a journal. */
  uint32_t running;   /* While it is set, `drain` is the consumer's; else the process lock's. */
  bool has_thread;    /* One that has yet to be joined. */
  bool may_attend;    /* This is the first process, and the standby has not taken over. */
  bool is_last;       /* It has done the work of its exit itself, and goes on doing so. */
  bool is_stuck;      /* Its last try at the work failed. */
  bool has_swept;
  uint32_t user; /* At the start. */
  void *hold;    /* From standby_hold_off(). */
  uint64_t unattended_since_ns;
};
extern struct own_drain own_drain;

/* Under the process lock. */
void draining_after_fork(void);
void draining_end(void);

/* These are for the consumer, or else under the process lock. */

/* Opens the drain where that is needed, and takes its lock. */
int own_drain_lock(uint64_t timeout_ns);
/* Whether there is one that could still reach the buffers. */
bool own_drain_has_standby(void);
/* Whether the standby could do what this thread may no longer: after a change of user or root. */
bool own_drain_should_hand_over(void);
/* Lets the standby take over, if there is one. */
void own_drain_hand_over(void);

/* The rest is safe in a signal handler. */

/* Whether some drain is there, or is about to be. */
bool is_drained_by_others(void);
/* There is work. */
void drain_wake(void);
/* The drain has not answered for a while, and may be stopped. */
void drain_stand_in(void);
/* Now and then from a writer: passes on the drain's messages, and stands in for its timer. */
void drain_tend(void);
void drain_tell(void);
bool drain_can_help(void);

/* -ESRCH: the drain is gone. */
int drain_request_flush(uint64_t timeout_ns);
int drain_request_snapshot(const char *cause, uint64_t timeout_ns);
/* Asks for one without waiting, unless the last was asked for too recently. */
void drain_trigger_snapshot(const char *cause);
