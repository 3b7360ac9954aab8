/* Gives the process a buffer, and takes it away. All of it is under the process lock. */
#pragma once

#include <stdbool.h>

#include <ctftrace/control.h>

/* Makes a buffer for `process.recording`, and lets events in. */
int buffer_begin(const char *rules, bool forked);
void buffer_end(void);
/* In a forked child: leaves the parent's buffer, and begins one of its own. */
void buffer_renew_in_child(void);

/* Under a filter that forbids waking the drain, has the drain look often. */
void buffer_note_if_silent(void);

/* The counts of the buffer, or of the last one. */
struct ctftrace_stats buffer_stats(void);
