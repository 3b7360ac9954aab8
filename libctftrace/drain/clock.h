/* Keeps the trace's clock right. */
#pragma once

#include "libctftrace/drain/context.h"

uint64_t drain_frequency(struct drain *drain);
/* The moment that ties the clock to the time of day. A snapshot's is near its events. */
struct clock_pair drain_anchor(const struct drain *drain);
/* Now, or on another boot the latest reading. */
uint64_t drain_now(struct drain *drain);
/* Takes a reading, and keeps the corrections that readers apply to long traces. */
void clock_upkeep(struct drain *drain);
