/* A longjmp out of a signal handler, cancellation and an exception each leave a call without its
 * return. It has no event, but the thread must not seem to wait on in that call. */
#include <unwind.h>

#include "preload/interpose/wrap.h"

#if HAS_PERSONALITIES
__attribute__((used, visibility("hidden"))) _Unwind_Reason_Code
call_was_unwound(int version, _Unwind_Action actions);
_Unwind_Reason_Code call_was_unwound(int version, _Unwind_Action actions) {
  (void)version;
  if (actions & _UA_CLEANUP_PHASE)
    ctftrace_hook_jump();
  return _URC_CONTINUE_UNWIND;
}
#endif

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
