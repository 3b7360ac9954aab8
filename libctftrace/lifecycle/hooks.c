/* What the preload library asks of the runtime; see hooks.h. */
#include "libctftrace/lifecycle/hooks.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <string.h>
#include <unistd.h>

#include "common/base/log.h"
#include "common/base/sandbox.h"
#include "common/base/sys.h"
#include "common/elf/peek.h"
#include "libctftrace/event/registry.h"
#include "libctftrace/event/space.h"
#include "libctftrace/event/wake.h"
#include "libctftrace/lifecycle/consumer.h"
#include "libctftrace/lifecycle/finish.h"
#include "libctftrace/lifecycle/start.h"
#include "libctftrace/session/requests.h"
#include "libctftrace/state/attach.h"
#include "libctftrace/state/draining.h"
#include "libctftrace/state/host.h"
#include "libctftrace/state/membership.h"

void ctftrace_hook_thread_expected(void) {
  process_check();
  threads_expect(1);
}

void ctftrace_hook_thread_failed(void) {
  threads_expect(-1);
}

void ctftrace_hook_thread_started(void) {
  thread_arrived();
}

void ctftrace_hook_thread_renamed(void) {
  threads_renamed();
}

void ctftrace_hook_forked(void) {
  process_after_fork();
}

void ctftrace_hook_fork_handled(void) {
  process_check();
  if (!thread_is_muted())
    consumer_start();
}

/* A vfork child's filter is not its parent's, so it is not kept; it is taken to forbid anything. */
static THREAD_LOCAL bool child_has_filter;

void ctftrace_hook_vfork(void) {
  process_check();
  child_has_filter = child_has_filter && !process_is_own();
  struct thread *thread = thread_is_muted() ? NULL : thread_get();
  if (thread) {
    thread->borrowed = true;
    STORE(thread->inline_writer->window, 0);
  }
}

void ctftrace_hook_share_thread(void) {
  ctftrace_hook_vfork();
  /* Under the locks, so that no other thread is between two takes of one. */
  control_lock();
  process_lock();
  tls_is_shared = true;
  process_unlock();
  control_unlock();
  if (this_thread)
    this_thread->shared = true;
}

void ctftrace_hook_exit(void) {
  process_finish(ENDING_EXIT, "exit");
}

static THREAD_LOCAL bool ended_for_exec;

/* Other threads write until the kernel ends them, and go on if the exec fails. So where there are
 * any, the buffer stays open, and the new program finishes it as it does any orphan. */
void ctftrace_hook_exec(bool is_followed) {
  ended_for_exec = process_is_own() && LOAD(process.phase) == PHASE_RECORDING;
  if (ended_for_exec && !process.external && is_followed && process.recording->settings.follow &&
      process.buffer.backing != BACKING_PRIVATE && LOAD(counted_threads) > is_counted) {
    ctftrace_hook_settle();
    announce_ending(ENDING_EXIT, "exec");
  } else {
    process_finish(ENDING_EXIT, "exec");
  }
}

/* A trace that is complete has no buffer any more, so the process begins another. */
void ctftrace_hook_exec_failed(void) {
  static char rules[RULES_MAX_TEXT];
  if (!ended_for_exec)
    return;
  ended_for_exec = false;
  control_lock();
  if (LOAD(process.header->finished) && !process.external) {
    process_lock();
    ctftrace_hook_settle();
    rules_in_force(process.header, rules);
    buffer_end();
    buffer_begin(rules, false);
    note_first_modules();
    process_unlock();
  } else {
    STORE(process.header->ending, ENDING_NONE);
    phase_set(PHASE_RECORDING);
  }
  control_unlock();
}

bool ctftrace_hook_thread_leaves(void) {
  /* A task that borrows or shares a thread's TLS is a process of its own, or unknown to us. */
  if (!process_is_own() || tls_is_shared)
    return sys_call(SYS_gettid) == sys_call(SYS_getpid);
  if (LOAD(counted_threads) <= is_counted)
    return true;
  thread_depart(NULL);
  return false;
}

const char *ctftrace_hook_child_variable(void) {
  process_check();
  return session_child_variable();
}

bool ctftrace_hook_child_can_record(void) {
  const char *variable = ctftrace_hook_child_variable();
  long error =
      variable ? sys_call(SYS_faccessat, AT_FDCWD, strchr(variable, '=') + 1, R_OK | W_OK) : 0;
  if (error != -EACCES && error != -ENOENT)
    return true;
  return !process.external &&
         !sys_call(SYS_faccessat, AT_FDCWD, process.recording->settings.output, W_OK | X_OK);
}

void ctftrace_hook_untraced(const char *program, const char *why) {
  if (process.recording)
    recording_note_untraced(process.recording, program, why);
}

static THREAD_LOCAL bool stepped_aside;

void ctftrace_hook_step_aside(void) {
  stepped_aside = consumer_pause();
}

void ctftrace_hook_step_back(void) {
  if (is_recording())
    clock_join(&process.recording->clock);
  if (stepped_aside)
    consumer_start();
  stepped_aside = false;
}

void ctftrace_hook_settle(void) {
  if (process_is_own() && is_recording() && !process.external && !thread_is_muted())
    drain_request_flush();
}

static bool allows(long number, long a, long b, long c) {
  return !sandbox_is_on() || sandbox_allows(number, (long[6]){a, b, c});
}

bool ctftrace_hook_may_call(long number) {
  if (CTFTRACE_UNLIKELY_(child_has_filter) && (child_has_filter = !process_is_own()))
    return false;
  return allows(number, 0, 0, 0);
}

/* Takes now what the filter may forbid asking for later. */
static void stock_up(void) {
  struct thread *thread = thread_get();
  if (!thread)
    return;
  process_lock();
  registry_stock();
  struct lane *lane = thread->lanes;
  if (route_open(thread, &lane->routes[0], 0))
    ring_reserve_all(lane->routes[0].writer);
  if (!lane->conditions)
    lane->conditions = conditions_create();
  process_unlock();
}

/* Returns NULL where the kernel will refuse it anyway. */
static struct sock_filter *copy_filter(const struct sock_fprog *filter, unsigned *length) {
  struct sock_fprog program;
  if (peek(&program, (uintptr_t)filter, sizeof program) != sizeof program || !program.len ||
      program.len > BPF_MAXINSNS)
    return NULL;
  size_t size = program.len * sizeof(struct sock_filter);
  process_lock();
  struct sock_filter *code = arena_alloc(&process.arena, size);
  process_unlock();
  *length = program.len;
  return code && peek(code, (uintptr_t)program.filter, size) == size ? code : NULL;
}

/* Strict mode allows four calls and no clock, so the thread's trace ends here. */
static void enter_strict_mode(void) {
  const char *why = "strict seccomp leaves no clock, so a thread's later events are not recorded";
  recording_note_untraced(process.recording, program_name(), why);
  if (!process.external)
    log_line("%s", why);
  consumer_pause();
  mute();
}

void ctftrace_hook_seccomp(const struct sock_fprog *filter, bool all_threads) {
  process_check();
  if (thread_is_muted() || (child_has_filter = !process_is_own()))
    return;
  unsigned length = 0;
  struct sock_filter *code = filter ? copy_filter(filter, &length) : NULL;
  if (filter && !code)
    return;
  if (is_recording()) {
    stock_up();
    ctftrace_hook_settle();
    /* The consumer could not even sleep, or end, under a filter that forbids those calls. */
    if (all_threads)
      consumer_pause();
    if (!filter)
      enter_strict_mode();
  }
  /* Outside the lock, whose release restores the signal mask: the filter may forbid that. */
  sandbox_add(code, length, all_threads);
  if (is_recording() && !allows(SYS_futex, (long)&process.wakeup->posted, FUTEX_WAKE, 1))
    STORE(process.header->silent, 1);
}

bool ctftrace_hook_under_valgrind(void) {
  return is_under_valgrind();
}

bool ctftrace_hook_all_locks(void) {
  return is_recording() && process.header->settings.all_locks;
}
