/* Makes and frees the signal stacks; see signal_stack.h. */
#include "libctftrace/state/signal_stack.h"

#include <sys/resource.h>

#include "common/base/sys.h"
#include "libctftrace/ring/layout.h"
#include "libctftrace/state/own.h"

/* The program's own SA_ONSTACK handlers run here too, in place of the thread's stack. */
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

void signal_stack_release(void) {
  stack_t current = {0};
  if (!own()->signal_stack || sys_call(SYS_sigaltstack, NULL, &current) != 0)
    return;
  if (current.ss_sp != own()->signal_stack ||
      sys_call(SYS_sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0) {
    pages_free_sparse(own()->signal_stack, own()->signal_stack_size);
    own()->signal_stack = NULL;
  }
}
