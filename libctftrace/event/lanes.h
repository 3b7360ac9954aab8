/* Gives each write a lane of its thread to itself, so that each ring has one writer. */
#pragma once

#include "libctftrace/state/threads.h"

/* Takes the first free lane for the write whose stack is `here`; NULL where handlers are nested too
 * deeply. */
struct lane *lane_enter(struct thread *thread, uintptr_t here);
void lane_leave(struct thread *thread, struct lane *lane);
