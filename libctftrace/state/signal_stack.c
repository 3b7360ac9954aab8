/* Makes and frees the signal stacks; see signal_stack.h. */
#include "libctftrace/state/signal_stack.h"

#include <sys/resource.h>

#include "common/base/sys.h"
#include "libctftrace/ring/layout.h"

/* Where the program has none, its SA_ONSTACK handlers run here, in place of the thread's stack. */
bool signal_stack_describe(stack_t *stack) {
  if (!own()->signal_stack) {
    /* Under a limit, address space that we take is address space that the host lacks. */
    own()->signal_stack_size = round_up(smaller(sys_limit(RLIMIT_AS) / 8192 + 1, 1 << 20), 65536);
    if (!(own()->signal_stack = pages_alloc_sparse(own()->signal_stack_size)))
      return false;
  }
  *stack = (stack_t){.ss_sp = own()->signal_stack, .ss_size = own()->signal_stack_size};
  return true;
}

void signal_stack_provide(void) {
  stack_t stack = {0};
  if (!own()->signal_stack && sys_call(SYS_sigaltstack, NULL, &stack) == 0 &&
      stack.ss_flags & SS_DISABLE && signal_stack_describe(&stack))
    sys_call(SYS_sigaltstack, &stack, NULL);
}

bool signal_stack_claim(bool may_hold) {
  stack_t current = {0}, ours;
  if (sys_call(SYS_sigaltstack, NULL, &current) != 0)
    return !own()->is_barred;
  if (signal_stack_has((uintptr_t)current.ss_sp))
    return true;
  bool is_programs = is_programs_stack(&current);
  /* Only a counted thread frees ours as it ends. The flags are SS_ONSTACK and SS_AUTODISARM. */
  bool is_claimed = own()->is_counted && (!is_programs || (may_hold && !current.ss_flags)) &&
                    signal_stack_describe(&ours) && sys_call(SYS_sigaltstack, &ours, NULL) == 0;
  own()->held_stack = current.ss_sp;
  own()->held_stack_size = is_claimed && is_programs ? current.ss_size : 0;
  return is_claimed || !is_programs;
}

void signal_stack_give_back(void) {
  stack_t held = {.ss_sp = own()->held_stack, .ss_size = own()->held_stack_size};
  if (held.ss_size && sys_call(SYS_sigaltstack, &held, NULL) == 0)
    own()->held_stack_size = 0;
}

bool signal_stack_is_programs(void) {
  stack_t current = {0};
  return sys_call(SYS_sigaltstack, NULL, &current) != 0 || is_programs_stack(&current);
}

void signal_stack_hide(stack_t *stack) {
  if (!signal_stack_has((uintptr_t)stack->ss_sp))
    return;
  bool is_on =
      stack->ss_flags & SS_ONSTACK || held_stack_has((uintptr_t)__builtin_frame_address(0));
  *stack = own()->held_stack_size ? (stack_t){.ss_sp = own()->held_stack,
                                              .ss_flags = is_on ? SS_ONSTACK : 0,
                                              .ss_size = own()->held_stack_size}
                                  : (stack_t){.ss_flags = SS_DISABLE};
}

void signal_stack_release(void) {
  signal_stack_give_back();
  stack_t current = {0};
  if (!own()->signal_stack || sys_call(SYS_sigaltstack, NULL, &current) != 0)
    return;
  if (current.ss_sp != own()->signal_stack ||
      sys_call(SYS_sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0) {
    pages_free_sparse(own()->signal_stack, own()->signal_stack_size);
    own()->signal_stack = NULL;
  }
}
