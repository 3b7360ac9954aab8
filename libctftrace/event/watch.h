/* Keeps the open scopes that a trigger asks about where the drain can see them. */
#pragma once

#include "libctftrace/event/class.h"
#include "libctftrace/state/threads.h"

/* For each event whose class has PLAN_OPENS or PLAN_CLOSES. */
void watch_scope(struct thread *thread, struct event_class *class);
