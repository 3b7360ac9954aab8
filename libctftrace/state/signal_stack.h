/* A signal stack for a thread that has none: for the crash handler, so that it runs after a stack
 * overflow too, and for samples. */
#pragma once

#include <signal.h>
#include <stdbool.h>

void signal_stack_provide(void);
/* Only makes the stack, for the caller to put in force. Where it cannot, `stack` stays as it is. */
bool signal_stack_describe(stack_t *stack);
void signal_stack_release(void);
