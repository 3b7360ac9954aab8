/* Switches sampling, and takes the samples; see sampler.h. */
#include "libctftrace/sampler/sampler.h"

#include <errno.h>
#include <unistd.h>

#include <ctftrace.h>

#include "common/base/log.h"
#include "common/base/sys.h"
#include "common/elf/peek.h"
#include "libctftrace/event/wake.h"
#include "libctftrace/sampler/action.h"
#include "libctftrace/sampler/missed.h"
#include "libctftrace/sampler/obstacles.h"
#include "libctftrace/sampler/relay.h"
#include "libctftrace/sampler/timers.h"
#include "libctftrace/sampler/work_stacks.h"
#include "libctftrace/stacks/bounds.h"
#include "libctftrace/stacks/machine.h"
#include "libctftrace/stacks/modules.h"
#include "libctftrace/stacks/steps.h"
#include "libctftrace/state/host.h"
#include "libctftrace/state/notes.h"
#include "libctftrace/state/signal_stack.h"
#include "libctftrace/state/threads.h"

TRACE_EVENT(ctftrace, sample, (u64, cpu_ns));
TRACE_EVENT(ctftrace, samples_lost, (u64, count), (u64, cpu_ns));

#define IDLE_PERIOD (100 * MILLISECOND)
#define TEND_PERIOD (100 * MILLISECOND)

/* Changed under the process lock. */
static struct {
  bool is_armed;
  bool has_barred;    /* Some thread has gone without a timer because of its signal stack. */
  bool has_noted;     /* A rate, in this trace. */
  uint8_t obstacle;   /* enum cpu_obstacle; once there is one, it stays. */
  uint16_t asked;     /* The last of the header's `cpu_asked` that has been served. */
  uint32_t hz;        /* What the user wants. */
  uint64_t period_ns; /* 0 while no samples are wanted. */
  uint64_t tended_ns;
  void (*when_armed)(void);
} sampler;

struct sample {
  ucontext_t *context;
  uint64_t cpu_ns;
};

bool sampler_is_armed(void) {
  return LOAD(sampler.is_armed);
}

static bool is_armed_here(void) {
  return sampler_is_armed() && (process_check(), process_is_own());
}

enum topic { TOPIC_OBSTACLE = 1, TOPIC_BARRED = 2 };

/* Of all processes in the recording. */
static bool is_first_to_tell(enum topic topic) {
  return is_recording() &&
         !(__atomic_fetch_or(&process.recording.page->has_told_of_cpu, topic, __ATOMIC_RELAXED) &
           topic);
}

static void write_missed(void) {
  uint64_t period_ns = LOAD(sampler.period_ns);
  uint64_t cpu_ns = period_ns && !thread_is_muted() ? missed_take() : 0;
  if (!cpu_ns)
    return;
  TRACE(ctftrace, samples_lost, (cpu_ns + period_ns - 1) / period_ns, cpu_ns);
  if (LOAD(sampler.has_barred) && is_first_to_tell(TOPIC_BARRED))
    log_line("%.*s[%u]: no CPU samples of some threads: a sample could overwrite a signal stack "
             "of the program's; their time is counted as lost",
             NAME_SIZE, program_name(), process.pid);
}

static void on_signal(int signal, siginfo_t *info, void *context);

static void set_rate(uint32_t hz) {
  uint64_t period_ns = sampler.is_armed ? timers_set_period(hz ? SECOND / hz : IDLE_PERIOD) : 0;
  period_ns = hz ? period_ns : 0;
  if (period_ns == sampler.period_ns)
    return;
  missed_begin();
  STORE(sampler.period_ns, period_ns);
  sampler.has_noted = true;
  note_sampling(period_ns ? (SECOND + period_ns / 2) / period_ns : 0);
}

static void disarm(enum cpu_obstacle obstacle) {
  sampler.obstacle = sampler.obstacle ?: obstacle;
  timers_remove_all();
  STORE(sampler.is_armed, false);
  set_rate(0);
}

static void tell_of_obstacle(void) {
  if (sampler.hz && sampler.obstacle && is_first_to_tell(TOPIC_OBSTACLE))
    log_line("%.*s[%u]: no CPU samples: %s", NAME_SIZE, program_name(), process.pid,
             cpu_obstacle_text(sampler.obstacle));
}

static void bar_thread(void) {
  timers_bar_own();
  STORE(sampler.has_barred, true);
}

/* The kernel writes a sample's frame to whichever signal stack it has. So a thread gets its timer
 * only where that is not the program's. Returns false for lack of timers. */
static bool equip_thread(void) {
  if (!signal_stack_claim(HAS_RELAYS)) {
    bar_thread();
    return true;
  }
  if (own()->held_stack_size)
    relays_start();
  return timers_add_own();
}

/* Leaves word for whichever thread will come to hand out timers. */
static void note_signal_stack(void) {
  if (signal_stack_is_programs())
    timers_bar_own();
  else
    timers_remove_own();
}

void sampler_doubt_threads(void) {
  timers_bar_all();
  note_signal_stack();
}

/* A forked child has all but the timers already. One that ran no fork handlers may have reset the
 * signal's action before it came here. */
static void arm(bool is_forked) {
  if (!is_forked && !sampler.obstacle)
    sampler.obstacle = obstacle_find();
  if (sampler.obstacle)
    return;
  if ((!is_forked && !work_stacks_prepare()) || !action_install(on_signal)) {
    sampler.obstacle = OBSTACLE_RESOURCES;
    return;
  }
  STORE(sampler.is_armed, true);
  if (!is_forked) {
    modules_note_all();
    steps_prepare_in_place();
    sampler.when_armed();
  }
  set_rate(sampler.hz);
  if (!equip_thread()) {
    disarm(OBSTACLE_RESOURCES);
  } else if (!is_forked) {
    timers_find_threads(true);
    STORE(sampler.has_barred, timers_have_barred());
  }
}

static void switch_to(uint32_t hz) {
  sampler.hz = hz;
  if (sampler.is_armed)
    set_rate(hz);
  else if (hz)
    arm(false);
}

static void serve_request(void) {
  if (LOAD(process.header->cpu_asked) == LOAD(sampler.asked) || !process_is_own())
    return;
  sampler_flush();
  process_lock();
  uint16_t asked = LOAD(process.header->cpu_asked);
  if (is_recording() && asked != sampler.asked) {
    STORE(sampler.asked, asked);
    if (asked & CPU_ASKED_OF_ALL)
      STORE(process.recording.page->cpu_asked, asked);
    /* Readers take the first rate to hold from the start. */
    if (!sampler.has_noted)
      note_sampling(0);
    sampler.has_noted = true;
    switch_to(asked & CPU_ASKED_HZ);
    STORE(process.header->cpu_obstacle, sampler.obstacle);
    STORE_RELEASE(process.header->cpu_served, asked);
  }
  process_unlock();
}

/* CPU time that no sample stands for has two causes that can be mended: glibc has replaced the
 * handler, or a thread has started unseen. */
static void tend(void) {
  serve_request();
  uint64_t last = LOAD(sampler.tended_ns), now = LOAD(sampler.period_ns) ? monotonic_ns() : last;
  if (now - last >= TEND_PERIOD && process_is_own() &&
      __atomic_compare_exchange_n(&sampler.tended_ns, &last, now, false, __ATOMIC_RELAXED,
                                  __ATOMIC_RELAXED)) {
    process_lock();
    bool is_missing = sampler.period_ns && missed_look(sampler.period_ns);
    if (sampler.period_ns && (is_missing || own()->is_consumer)) {
      action_install(on_signal);
      if (own()->is_consumer && timers_have_barred())
        timers_lift_own_bar();
      timers_find_threads(is_missing);
    }
    process_unlock();
    write_missed();
  }
}

/* The thread has had no signal stack of ours yet, or the program has replaced that unseen. The
 * return from a handler sets the thread's signal stack to what its context has. */
static void mend_signal_stack(stack_t *in_context) {
  own()->held_stack_size = 0;
  if (is_programs_stack(in_context)) {
    process_lock();
    bar_thread();
    process_unlock();
  } else if (own()->is_counted) {
    signal_stack_describe(in_context);
  }
}

static void take_sample(void) {
  const struct sample *sample = own()->sample;
  ucontext_t *context = sample->context;
  if (!signal_stack_has((uintptr_t)context->uc_stack.ss_sp))
    mend_signal_stack(&context->uc_stack);
  tend();
  if (!sample->cpu_ns || !LOAD(sampler.period_ns))
    return;
  struct thread *thread = thread_get();
  if (thread) {
    /* The walk then need not test each page of that stack. */
    own_stack_has(FRAME_OF(context->uc_mcontext).sp);
    void *fault = thread->interrupted;
    thread->interrupted = context;
    TRACE(ctftrace, sample, sample->cpu_ns);
    thread->interrupted = fault;
  } else {
    missed_add(sample->cpu_ns);
  }
  write_missed();
}

/* This much runs on whatever stack the kernel has picked, and so must need very little. */
static void on_signal(int signal, siginfo_t *info, void *context) {
  (void)signal;
  if (!timers_sent(info)) {
    process_lock();
    action_pass_on(info);
    process_unlock();
    return;
  }
  if (LOAD(process.phase) != PHASE_RECORDING)
    return;
  int saved_errno = errno;
  struct sample sample = {context, LOAD(sampler.period_ns) * (1 + (uint64_t)info->si_overrun)};
  missed_account(sample.cpu_ns);
  own()->sample = &sample;
  if (!own()->is_consumer && (thread_is_muted() || !work_stacks_run(take_sample)))
    missed_add(sample.cpu_ns);
  own()->sample = NULL;
  errno = saved_errno;
}

static void after_fork(void) {
  bool was_armed = sampler.is_armed;
  sampler.is_armed = false;
  sampler.asked = sampler.period_ns = 0;
  sampler.has_barred = sampler.has_noted = false;
  timers_forget();
  if (!was_armed)
    return;
  work_stacks_after_fork();
  missed_take();
  if (is_recording())
    arm(true);
}

void sampler_start(void (*when_armed)(void)) {
  static const struct sampler_calls calls = {serve_request, tend, after_fork};
  process_lock();
  sampler.when_armed = when_armed;
  sampler.has_noted = false;
  STORE(sampler.asked, 0);
  STORE_RELEASE(process.sampler, &calls);
  uint16_t asked = is_recording() ? LOAD(process.recording.page->cpu_asked) : 0;
  if (is_recording())
    switch_to(asked ? asked & CPU_ASKED_HZ : process_settings()->cpu_hz);
  process_unlock();
  tell_of_obstacle();
  if (sampler_is_armed())
    action_unblock();
}

void sampler_stop(void) {
  process_lock();
  disarm(OBSTACLE_NONE);
  process_unlock();
}

void sampler_flush(void) {
  if (!LOAD(sampler.period_ns) || !is_armed_here())
    return;
  process_lock();
  if (sampler.period_ns && is_recording())
    missed_settle(sampler.period_ns);
  process_unlock();
  write_missed();
}

static void while_armed(void (*change)(void)) {
  if (!is_armed_here())
    return;
  process_lock();
  if (sampler.is_armed)
    change();
  process_unlock();
}

static void add_timer(void) {
  equip_thread();
}

void sampler_thread_starts(void) {
  while_armed(add_timer);
}

static void reinstall(void) {
  action_install(on_signal);
}

void ctftrace_hook_cancelled(void) {
  while_armed(reinstall);
}

/* It is about to get a held stack back. One that was cancelled has needed glibc's handler. */
static void remove_timer(void) {
  if (own()->held_stack_size || own()->is_barred)
    timers_bar_own();
  else
    timers_remove_own();
  reinstall();
}

void sampler_thread_ends(void) {
  while_armed(remove_timer);
}

static void give_up(enum cpu_obstacle obstacle) {
  sampler_flush();
  process_lock();
  disarm(obstacle);
  process_unlock();
  tell_of_obstacle();
}

void sampler_confine(const struct sock_filter *code, unsigned length) {
  if (!obstacle_in_filter(code, length))
    return;
  bool was_armed = sampler_is_armed();
  give_up(OBSTACLE_SECCOMP);
  /* The filter may be for all threads, and one of them may have yet to return from the handler. */
  for (int i = 0; was_armed && i < 1000 && (!i || work_stacks_are_busy()); i++)
    sleep_ns(MILLISECOND);
}

static int call_sigaltstack(sigaltstack_function *real, const stack_t *stack, stack_t *old) {
  int result = real(stack, old);
  if (!result && old)
    signal_stack_hide(old);
  return result;
}

/* The kernel has the program's stack for the length of the call, and so gives the true answer. */
int ctftrace_hook_sigaltstack(sigaltstack_function *real, const stack_t *stack, stack_t *old) {
  if (stack && ctftrace_hook_is_relayed()) {
    errno = EPERM;
    return -1;
  }
  /* A sanitizer comes here before the runtime has started. */
  if (!stack || (process.pid && (process_check(), !process_is_own())))
    return call_sigaltstack(real, stack, old);
  process_lock();
  timers_bar_own();
  process_unlock(); /* A sample that is pending arrives here. */
  process_lock();
  signal_stack_give_back();
  int result = call_sigaltstack(real, stack, old), error = errno;
  if (sampler.is_armed && (own()->is_counted || signal_stack_is_programs()))
    equip_thread();
  else
    note_signal_stack();
  process_unlock();
  errno = error;
  return result;
}

/* Returns false where the host has a handler of its own for the signal, which it then gets. */
static bool take_action(const struct kernel_action *action, struct kernel_action *old) {
  if (action && action->handler != SIG_DFL && action->handler != SIG_IGN) {
    give_up(OBSTACLE_SIGNAL);
    return false;
  }
  process_lock();
  struct kernel_action before = *action_displaced();
  if (action)
    *action_displaced() = *action;
  process_unlock();
  if (old)
    *old = before;
  return true;
}

static long raw_call(long number, long a, long b, long c, long d) {
  /* Volatile rules out a tail call: the wrapper of syscall() knows the runtime by its caller. */
  volatile long ret = syscall(number, a, b, c, d);
  return ret;
}

static int raw_sigaltstack(const stack_t *stack, stack_t *old) {
  return (int)raw_call(SYS_sigaltstack, (long)stack, (long)old, 0, 0);
}

static long raw_sigaction(int signal, const struct kernel_action *action, struct kernel_action *old,
                          long mask_size) {
  struct kernel_action relayed;
  if (is_armed_here() && (!action || is_readable(action, sizeof *action))) {
    if (signal == SAMPLE_SIGNAL && (!old || is_readable(old, sizeof *old)) &&
        take_action(action, old))
      return 0;
    if (action) {
      relayed = *action;
      relayed.handler = relay_for(action->handler, action->flags);
      action = &relayed;
    }
  }
  long ret = raw_call(SYS_rt_sigaction, signal, (long)action, (long)old, mask_size);
  if (!ret && old)
    old->handler = ctftrace_hook_behind_relay(old->handler);
  return ret;
}

long ctftrace_hook_signal_call(long number, const long arguments[4]) {
  const long *a = arguments;
  if (number == SYS_sigaltstack)
    return ctftrace_hook_sigaltstack(raw_sigaltstack, (void *)a[0], (void *)a[1]);
  if (number == SYS_rt_sigaction)
    return raw_sigaction((int)a[0], (void *)a[1], (void *)a[2], a[3]);
  bool is_armed = is_armed_here();
  long ret = raw_call(number, a[0], a[1], a[2], a[3]);
  if (is_armed && sampler_is_armed())
    action_unblock();
  return ret;
}
