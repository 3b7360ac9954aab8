/* A timer on each thread's CPU clock, which signals that thread alone. The kernel looks at such
 * timers once a tick. All but the first function need the process lock. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

bool timers_sent(const siginfo_t *info);

/* Of all timers, also those to come. Returns the period in force, which is a tick at least. */
uint64_t timers_set_period(uint64_t period_ns);

/* Gives the running thread a timer, or takes it away. */
bool timers_add_own(void);
void timers_remove_own(void);
/* Does both for the threads that came or went unseen. It needs a descriptor for a moment, unless
 * the kernel's count of threads is as expected and the caller does not `insist`. */
void timers_find_threads(bool insist);

/* A barred thread gets no timer until it adds or removes its own: the kernel may have a signal
 * stack of the program's for it. Threads can be barred before sampling starts. */
void timers_bar_own(void);
bool timers_have_barred(void);
void timers_bar_all(void);
/* For a thread of ours, which the last may have caught. */
void timers_lift_own_bar(void);

/* The bars stay. */
void timers_remove_all(void);
/* A forked child has none of its parent's. */
void timers_forget(void);

/* How many have been started in this process so far. */
uint64_t timers_started(void);
