/* Sets the action of the sample signal, past libc; see action.h. */
#include "libctftrace/sampler/action.h"

#include "common/base/sys.h"

#ifdef __x86_64__
/* Unwinders know a signal frame by these very bytes, and look at the byte before them first. */
__attribute__((visibility("hidden"))) void return_from_sample(void);
__asm__(".pushsection .text\n nop\n .globl return_from_sample\n .hidden return_from_sample\n"
        "return_from_sample: movq $15, %rax; syscall\n .popsection");
#define RESTORER_FLAG 0x04000000
#else
#define return_from_sample NULL /* The kernel has its own, in the vDSO. */
#define RESTORER_FLAG 0
#endif

static struct kernel_action displaced;

bool action_exchange(int signal, const struct kernel_action *action, struct kernel_action *old) {
  return sys_call(SYS_rt_sigaction, signal, action, old, sizeof action->mask) == 0;
}

/* A host's handler that ran inside ours would be on a stack that its collector or its coroutines
 * do not know. */
bool action_install(void (*handler)(int, siginfo_t *, void *)) {
  struct kernel_action old = {0},
                       ours = {handler, SA_SIGINFO | SA_RESTART | SA_ONSTACK | RESTORER_FLAG,
                               return_from_sample, ~SIGNAL_BIT(SIGSYS)};
  if (!action_exchange(SAMPLE_SIGNAL, &ours, &old))
    return false;
  if (old.handler != handler)
    displaced = old;
  return true;
}

struct kernel_action *action_displaced(void) {
  return &displaced;
}

void action_pass_on(siginfo_t *info) {
  if (displaced.handler == SIG_IGN || !action_exchange(SAMPLE_SIGNAL, &displaced, NULL))
    return;
  long pid = sys_call(SYS_getpid), tid = sys_call(SYS_gettid);
  if (sys_call(SYS_rt_tgsigqueueinfo, pid, tid, SAMPLE_SIGNAL, info) != 0)
    sys_call(SYS_tgkill, pid, tid, SAMPLE_SIGNAL);
}

void action_unblock(void) {
  uint64_t set = SIGNAL_BIT(SAMPLE_SIGNAL);
  sys_call(SYS_rt_sigprocmask, SIG_UNBLOCK, &set, NULL, sizeof set);
}
