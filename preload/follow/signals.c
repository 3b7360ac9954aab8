/* Every way to set a signal's handler or stack. No events: the flight recorder's own handlers must
 * stay in place, and the program must see only what it put there. */
#include "preload/interpose/wrap.h"

/* Returns whether the runtime took the call; `old` is then the handler before. */
static bool take_handler(int signal, sighandler_t handler, int flags, sighandler_t *old) {
  struct sigaction action = {.sa_handler = handler, .sa_flags = flags}, before;
  if (thread_is_muted() || handler == SIG_ERR || !ctftrace_hook_sigaction(signal, &action, &before))
    return false;
  *old = before.sa_handler;
  return true;
}

/* Returns whether the runtime has the signal, and if so the program's action for it. */
static bool is_taken(int signal, struct sigaction *action) {
  return !thread_is_muted() && ctftrace_hook_sigaction(signal, NULL, action);
}

#define SIGACTION(symbol)                                                                     \
  WRAPPER(int, symbol, (int signal, const struct sigaction *action, struct sigaction *old)) { \
    if (!thread_is_muted() && ctftrace_hook_sigaction(signal, action, old))                   \
      return 0;                                                                               \
    return ctftrace_hook_relayed_sigaction(NEXT(symbol), signal, action, old);                \
  }

SIGACTION(sigaction)
SIGACTION(__sigaction)

#define SIGNAL(symbol, flags)                                               \
  WRAPPER(sighandler_t, symbol, (int number, sighandler_t handler)) {       \
    sighandler_t old;                                                       \
    return take_handler(number, handler, flags, &old)                       \
               ? old                                                        \
               : ctftrace_hook_behind_relay(NEXT(symbol)(number, handler)); \
  }

SIGNAL(signal, SA_RESTART)
SIGNAL(bsd_signal, SA_RESTART)
SIGNAL(ssignal, SA_RESTART)
SIGNAL(sysv_signal, SA_RESETHAND | SA_NODEFER)
SIGNAL(__sysv_signal, SA_RESETHAND | SA_NODEFER)

WRAPPER(int, sigignore, (int signal)) {
  sighandler_t old;
  return take_handler(signal, SIG_IGN, 0, &old) ? 0 : NEXT(sigignore)(signal);
}

WRAPPER(sighandler_t, sigset, (int signal, sighandler_t handler)) {
  struct sigaction action;
  if (!is_taken(signal, &action))
    return ctftrace_hook_behind_relay(NEXT(sigset)(signal, handler));
  sighandler_t old = action.sa_handler;
  if (handler != SIG_HOLD)
    take_handler(signal, handler, 0, &old);
  sigset_t only, before;
  sigemptyset(&only);
  sigaddset(&only, signal);
  sigprocmask(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &only, &before);
  return sigismember(&before, signal) ? SIG_HOLD : old;
}

WRAPPER(int, siginterrupt, (int signal, int interrupts)) {
  struct sigaction action;
  if (!is_taken(signal, &action))
    return NEXT(siginterrupt)(signal, interrupts);
  action.sa_flags = interrupts ? action.sa_flags & ~SA_RESTART : action.sa_flags | SA_RESTART;
  ctftrace_hook_sigaction(signal, &action, NULL);
  return 0;
}

WRAPPER(int, sigaltstack, (const stack_t *stack, stack_t *old)) {
  return ctftrace_hook_sigaltstack(NEXT(sigaltstack), stack, old);
}
