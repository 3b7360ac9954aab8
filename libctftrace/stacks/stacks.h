/* Call stacks: each distinct one is stored once, as a note, and events carry its number. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Loads the unwinder; where stacks were asked for, it says once why it cannot. Called, muted, only
 * where dlopen is safe: never with the process lock held, which a constructor in another thread may
 * be waiting for. */
void stacks_prepare(bool asked_for);

/* The number of the stack from the return address `caller` outwards, or 0. Safe in a signal
 * handler and inside malloc. Before stacks_prepare() the stack is `caller` alone. */
uint32_t stack_of_caller(const void *caller);

/* The same with no more than that many frames. It needs no stacks_prepare(). */
uint32_t short_stack_of_caller(const void *caller, unsigned max_frames);

/* The same for the code that a signal interrupted. */
uint32_t stack_of_context(void *ucontext);
