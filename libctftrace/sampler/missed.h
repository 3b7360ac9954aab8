/* Counts the CPU time for which there is no sample. Some is known to be missed. The rest shows as
 * the process's CPU clock gets ahead of the samples, whatever the cause. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* For each signal from a timer; and then for one that gives no sample. */
void missed_account(uint64_t cpu_ns);
void missed_add(uint64_t cpu_ns);
/* What has been missed since the last call. */
uint64_t missed_take(void);

/* These need the process lock. */

/* From now on the samples are to keep up with the clock. */
void missed_begin(void);
/* Returns whether they are further behind than chance explains. That time counts as missed once
 * it has been so for a second, since a sample can be late. */
bool missed_look(uint64_t period_ns);
/* Counts it at once, as no more samples may come. */
void missed_settle(uint64_t period_ns);
