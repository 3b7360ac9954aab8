/* Judges the events of a scope where a rule or a trigger is about its runs as a whole.
 *
 * A begin that its own fields do not decide is kept back, and written just before its end if the
 * run is picked. Whatever cannot be kept is written, with its end. */
#pragma once

#include "libctftrace/event/conditions.h"
#include "libctftrace/event/held.h"
#include "libctftrace/state/threads.h"

/* How the caller writes a begin that was kept. It may move the payload of the event at hand. */
struct late_writer {
  void (*write)(void *context, const struct held_run *begin);
  void *context;
};

/* For an event of a class with PLAN_RUN, which happened at `ticks`. */
enum verdict run_judge(struct thread *thread, struct lane *lane, struct event_class *class,
                       const struct event_values *event, const void *caller, uint64_t ticks,
                       struct late_writer late);

/* At the end of a process: whether it may keep async begins that other processes could end. */
bool runs_may_cross(void);
void runs_let_go(struct late_writer late);
