/* Finds out who holds the lock that a thread is about to wait for. */
#pragma once

#include "libctftrace/ring/activity.h"

/* Call it once the wait is noted. If the holder waits too, it goes on to that one's lock, and so
 * on. The thread that closes a cycle thus leaves a certain holder at each wait in it. */
void holders_note(struct activity *own);
