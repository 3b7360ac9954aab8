/* The library's way of writing an event. */
#pragma once

#include <ctftrace/inline.h>

/* `time` is a reading of the clock just taken, or 0. Returns the event's time, or 0. */
uint64_t event_write(ctftrace_site *site, const void *payload, size_t size, uint32_t missing,
                     const void *caller, uint64_t time);
