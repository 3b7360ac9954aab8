/* A signal stack for a thread that has none: for the crash handler, so that it runs after a stack
 * overflow too, and for samples. For samples it also takes the place of one that the program has
 * registered. That one is then held: the program still sees it, and the kernel does not. */
#pragma once

#include <signal.h>
#include <stdbool.h>

#include "libctftrace/state/own.h"

void signal_stack_provide(void);
/* Only makes the stack, for the caller to put in force. Where it cannot, `stack` stays as it is. */
bool signal_stack_describe(stack_t *stack);
void signal_stack_release(void);

/* Puts ours in force, and holds the program's if it `may_hold`. False where the program's stays in
 * force. This and the next need signals blocked. */
bool signal_stack_claim(bool may_hold);
void signal_stack_give_back(void);
/* Whether the kernel has one of the program's. */
bool signal_stack_is_programs(void);
/* Turns the kernel's answer into what the program would get untraced. */
void signal_stack_hide(stack_t *stack);

static inline bool signal_stack_has(uintptr_t address) {
  return own()->signal_stack && address - (uintptr_t)own()->signal_stack < own()->signal_stack_size;
}

static inline bool held_stack_has(uintptr_t address) {
  return address - (uintptr_t)own()->held_stack < own()->held_stack_size;
}

/* Of an answer of the kernel's. */
static inline bool is_programs_stack(const stack_t *stack) {
  return !(stack->ss_flags & SS_DISABLE) && !signal_stack_has((uintptr_t)stack->ss_sp);
}
