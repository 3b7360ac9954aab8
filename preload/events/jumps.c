/* A longjmp out of a signal handler leaves a call without its return. It has no event, but the
 * thread must not seem to wait on in that call. */
#include "preload/interpose/wrap.h"

#define JUMP(symbol)                                \
  WRAPPER(void, symbol, (void *place, int value)) { \
    ctftrace_hook_jump();                           \
    NEXT(symbol)(place, value);                     \
  }

JUMP(longjmp)
JUMP(_longjmp)
JUMP(siglongjmp)

WRAPPER(void, __longjmp_chk, (void *place, int value)) {
  ctftrace_hook_jump();
  (ctftrace_hook_is_relayed() ? NEXT(siglongjmp) : NEXT(__longjmp_chk))(place, value);
}
