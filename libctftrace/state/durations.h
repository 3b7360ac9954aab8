/* Turns ticks of the recording's clock into nanoseconds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether the process has timed any run. Until then, the scale need not be measured. */
extern bool durations_are_used;

/* Nanoseconds a tick, for ctftrace_scale_(). It serves the runs that end before `*until`. */
uint64_t duration_scale(uint64_t now, uint64_t *until);

/* Whether a run that began then can be timed. */
bool duration_is_known(uint64_t began);
/* 0 where it cannot. */
uint64_t duration_between(uint64_t began, uint64_t now);

/* The clock; 0 for a muted thread, which may be under strict seccomp, where reading it is fatal. */
uint64_t duration_now(void);
