/* The flight recorder's signal handlers; see signals.h. */
#include "libctftrace/lifecycle/signals.h"

#include <errno.h>
#include <signal.h>

#include <ctftrace.h>

#include "common/base/sys.h"
#include "common/base/values.h"
#include "common/format/environment.h"
#include "libctftrace/event/wake.h"
#include "libctftrace/lifecycle/finish.h"
#include "libctftrace/sampler/relay.h"
#include "libctftrace/state/draining.h"
#include "libctftrace/state/threads.h"

TRACE_EVENT(ctftrace, crash, (i32, signal), (i32, code), (ptr, address));

#define FAULTS                                                                          \
  (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) | \
   SIGNAL_BIT(SIGABRT))
#define SNAPSHOT_PATIENCE (10 * SECOND)

static uint64_t handled; /* A SIGNAL_BIT for each. */
/* What the program has asked for. Changed under the process lock. */
static struct sigaction programs[65];

static bool is_function(const struct sigaction *action) {
  return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

static int real_sigaction(int signal, const struct sigaction *action, struct sigaction *old) {
  bool was_muted = mute();
  int result = ctftrace_hook_relayed_sigaction(sigaction, signal, action, old);
  unmute(was_muted);
  return result;
}

static void handle(int signal, siginfo_t *info, void *context);

/* Ours takes the program's mask and flags, so that its handler runs as it would alone. */
static void stand_in_for(int signal) {
  struct sigaction ours = programs[signal];
  if (!is_function(&ours)) {
    sigemptyset(&ours.sa_mask);
    ours.sa_flags = SA_RESTART | (SIGNAL_BIT(signal) & FAULTS ? SA_ONSTACK : 0);
  }
  ours.sa_sigaction = handle;
  ours.sa_flags = (int)(((unsigned)ours.sa_flags | SA_SIGINFO) & ~SA_RESETHAND);
  real_sigaction(signal, &ours, NULL);
}

static struct sigaction take_programs_action(int signal) {
  process_lock();
  struct sigaction action = programs[signal];
  if (is_function(&action) && action.sa_flags & SA_RESETHAND) {
    programs[signal].sa_handler = SIG_DFL;
    stand_in_for(signal);
  }
  process_unlock();
  return action;
}

/* The signal comes again once the handler has returned: the core dump shows the real place. */
static void die_of(int signal, siginfo_t *info) {
  real_sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
  long pid = sys_call(SYS_getpid), tid = sys_call(SYS_gettid);
  if (!info || sys_call(SYS_rt_tgsigqueueinfo, pid, tid, signal, info) != 0)
    sys_call(SYS_tgkill, pid, tid, signal);
}

static void write_crash_event(int signal, const siginfo_t *info, void *context) {
  struct thread *thread = thread_get();
  if (thread)
    thread->interrupted = context;
  TRACE(ctftrace, crash, signal, info ? info->si_code : 0,
        info && info->si_code > 0 ? info->si_addr : NULL);
  if (thread)
    thread->interrupted = NULL;
}

/* The program's handler may end the process or, as a garbage collector's does, mend the fault. So
 * the snapshot comes first, and ever more rarely while the program keeps surviving. */
static bool snapshot_is_due(void) {
  static uint64_t due_ns, pause_ns = SECOND;
  uint64_t now = monotonic_ns();
  if (now < LOAD(due_ns))
    return false;
  STORE(due_ns, now + LOAD(pause_ns));
  STORE(pause_ns, smaller(LOAD(pause_ns) * 4, 3600 * SECOND));
  return true;
}

static void on_fault(int signal, siginfo_t *info, void *context, const char *name, bool fatal) {
  char cause[32];
  format_into(cause, sizeof cause, CAUSE_CRASH "%s", name);
  /* A handler that has cleaned up raises the signal again; the first event has the true stack. */
  bool raised_again = fatal && own()->passed_on_ns &&
                      monotonic_ns() - own()->passed_on_ns < SECOND && info &&
                      info->si_code == SI_TKILL && signal != SIGABRT;
  if (!raised_again)
    write_crash_event(signal, info, context);
  if (fatal)
    process_finish(ENDING_CRASH, cause);
  else if (snapshot_is_due() || signal == SIGABRT)
    drain_request_snapshot(cause, SNAPSHOT_PATIENCE);
  own()->passed_on_ns = monotonic_ns();
}

static void handle(int signal, siginfo_t *info, void *context) {
  int saved_errno = errno;
  char name[16];
  signal_name(signal, name);
  struct sigaction action = take_programs_action(signal);
  bool is_fault = SIGNAL_BIT(signal) & FAULTS;
  /* Other signals ask for a snapshot and no more, but these two must still stop the program. */
  bool fatal = action.sa_handler == SIG_DFL
                   ? is_fault || signal == SIGTERM || signal == SIGINT
                   : action.sa_handler == SIG_IGN && is_fault && info && info->si_code > 0;
  process_check();
  if (!thread_is_muted() && is_recording() && process_is_own()) {
    if (fatal)
      STORE(process.header->end_signal, signal);
    if (is_fault && (fatal || is_function(&action)))
      on_fault(signal, info, context, name, fatal);
    else if (fatal)
      process_finish(ENDING_CRASH, name);
    else if (!is_fault)
      drain_request_snapshot(name, 0);
  }
  if (fatal)
    die_of(signal, info);
  errno = saved_errno;
  if (is_function(&action) && action.sa_flags & SA_SIGINFO)
    action.sa_sigaction(signal, info, context);
  else if (is_function(&action))
    action.sa_handler(signal);
}

void signals_install(void) {
  const struct settings *settings = process_settings();
  uint64_t wanted = settings->snapshot_signals | (settings->snapshot_on_crash ? FAULTS : 0);
  process_lock();
  for (int signal = 1; settings->flight && signal <= 64; signal++)
    if (wanted & ~handled & SIGNAL_BIT(signal) &&
        !real_sigaction(signal, NULL, &programs[signal])) {
      stand_in_for(signal);
      STORE(handled, handled | SIGNAL_BIT(signal));
    }
  process_unlock();
}

void signals_remove(void) {
  process_lock();
  for (int signal = 1; signal <= 64; signal++) {
    struct sigaction current;
    if (handled & SIGNAL_BIT(signal) && !real_sigaction(signal, NULL, &current) &&
        current.sa_sigaction == handle)
      real_sigaction(signal, &programs[signal], NULL);
  }
  STORE(handled, 0);
  process_unlock();
}

bool ctftrace_hook_sigaction(int signal, const struct sigaction *action, struct sigaction *old) {
  /* A vfork child has handlers of its own, but would change its parent's table. */
  if (signal < 1 || signal > 64 || !(LOAD(handled) & SIGNAL_BIT(signal)) || thread_is_muted())
    return false;
  process_check();
  struct sigaction wanted = action ? *action : programs[signal];
  int saved_errno = errno;
  process_lock();
  struct sigaction before = programs[signal];
  if (action && process_is_own()) {
    programs[signal] = wanted;
    stand_in_for(signal);
  } else if (action) {
    real_sigaction(signal, &wanted, NULL);
  }
  process_unlock();
  errno = saved_errno;
  if (old)
    *old = before;
  return true;
}

void ctftrace_hook_show_ignored(bool shown) {
  int saved_errno = errno;
  for (int signal = 1; LOAD(handled) && signal <= 64; signal++) {
    struct sigaction current;
    if (!(LOAD(handled) & SIGNAL_BIT(signal)) || programs[signal].sa_handler != SIG_IGN)
      continue;
    process_lock();
    if (programs[signal].sa_handler == SIG_IGN && !real_sigaction(signal, NULL, &current)) {
      if (!shown)
        stand_in_for(signal);
      else if (current.sa_sigaction == handle) /* A vfork child may have set its own. */
        real_sigaction(signal, &programs[signal], NULL);
    }
    process_unlock();
  }
  errno = saved_errno;
}

bool signals_handle_faults(void) {
  return LOAD(handled) & FAULTS;
}
