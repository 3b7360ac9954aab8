/* What a recording needs that cannot be set up inside an event: threads, handlers, the unwinder. */
#pragma once

void process_equip(void);

/* Counts a thread that is about to be created, or then was not. */
void threads_expect(int change);
/* In a counted thread: as it starts, and as it ends. */
void thread_arrived(void);
void thread_depart(void *unused);
