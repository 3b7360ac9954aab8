/* What the preload library asks of the runtime; see hooks.h. */
#include "libctftrace/lifecycle/hooks.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "common/base/log.h"
#include "common/base/sandbox.h"
#include "common/base/sys.h"
#include "common/elf/peek.h"
#include "libctftrace/event/event.h"
#include "libctftrace/event/registry.h"
#include "libctftrace/event/space.h"
#include "libctftrace/event/wake.h"
#include "libctftrace/lifecycle/consumer.h"
#include "libctftrace/lifecycle/finish.h"
#include "libctftrace/lifecycle/start.h"
#include "libctftrace/session/bad_ends.h"
#include "libctftrace/session/requests.h"
#include "libctftrace/state/attach.h"
#include "libctftrace/state/draining.h"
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

/* A vfork child's filter is not its parent's, so it is not kept; it is taken to forbid anything. */
void ctftrace_hook_vfork(void) {
  process_check();
  own()->child_has_filter = own()->child_has_filter && !process_is_own();
  struct thread *thread = thread_is_muted() ? NULL : thread_get();
  if (thread) {
    thread->borrowed = true;
    STORE(thread->wiped->inline_activity, NULL);
    STORE(thread->wiped->id_limit, 0);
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
  if (own()->thread)
    own()->thread->shared = true;
}

void ctftrace_hook_exit(void) {
  process_finish(ENDING_EXIT, "exit");
}

void ctftrace_hook_expect_child(void) {
  if (session_child_variable())
    recording_expect(process.recording.page);
}

/* Other threads write until the kernel ends them, and go on if the exec fails. So the buffer stays
 * open, and is finished as after any death. */
void ctftrace_hook_starting(int pid, const char *path) {
  if (session_child_variable() && process.recording.config->external)
    bad_ends_expect(&process.recording.page->bad_ends, pid ?: sys_call(SYS_getpid), path);
}

void ctftrace_hook_reaped(int pid, int status) {
  if (process.recording.path[0])
    bad_ends_note(&process.recording.page->bad_ends, pid, status);
}

void ctftrace_hook_exec(void) {
  if (!process_is_own() || LOAD(process.phase) != PHASE_RECORDING)
    return;
  int saved_errno = errno;
  event_write_held();
  sampler_flush();
  thread_refresh_name();
  ctftrace_hook_settle();
  announce_ending(ENDING_EXEC, "exec");
  mark_wanted(process.recording.page, process.header->serial);
  errno = saved_errno;
}

void ctftrace_hook_exec_failed(bool was_followed) {
  if (was_followed && session_child_variable())
    recording_expect_no_more(process.recording.page);
  if (process_is_own() && LOAD(process.phase) == PHASE_RECORDING)
    STORE(process.header->ending, ENDING_NONE);
}

bool ctftrace_hook_thread_leaves(void) {
  /* A task that borrows or shares a thread's TLS is a process of its own, or unknown to us. */
  if (!process_is_own() || tls_is_shared)
    return sys_call(SYS_gettid) == sys_call(SYS_getpid);
  if (LOAD(counted_threads) <= own()->is_counted)
    return true;
  thread_depart(NULL);
  return false;
}

const char *ctftrace_hook_exec_origin(char origin[ORIGIN_SIZE]) {
  return process_is_own() ? session_exec_origin(origin) : NULL;
}

const char *ctftrace_hook_child_variable(void) {
  process_check();
  return session_child_variable();
}

bool ctftrace_hook_child_can_record(void) {
  long error = ctftrace_hook_child_variable()
                   ? sys_call(SYS_faccessat, AT_FDCWD, process.recording.path, W_OK | X_OK)
                   : 0;
  if (error != -EACCES && error != -ENOENT)
    return true;
  return !process.external &&
         !sys_call(SYS_faccessat, AT_FDCWD, process_settings()->output, W_OK | X_OK);
}

void ctftrace_hook_untraced(const char *program, const char *why) {
  if (process.recording.page)
    recording_note_untraced(process.recording.page, program, why);
}

void ctftrace_hook_step_aside(void) {
  own()->stepped_aside = consumer_pause();
}

void ctftrace_hook_step_back(void) {
  if (is_recording())
    clock_join(&process.recording.page->clock);
  if (own()->stepped_aside)
    consumer_start();
  own()->stepped_aside = false;
}

void ctftrace_hook_settle(void) {
  if (process_is_own() && is_recording() && !process.external &&
      !process.recording.config->has_standby && !thread_is_muted())
    drain_request_flush(UINT64_MAX);
}

void ctftrace_hook_confine_thread(void) {
  ctftrace_hook_settle();
  if (is_recording() && !process.external && own_drain_has_standby())
    consumer_pause();
}

bool ctftrace_hook_is_runtime(const void *address) {
  extern const char first[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));
  extern const char end[] __asm__("_etext") __attribute__((visibility("hidden")));
  return (uintptr_t)address >= (uintptr_t)first && (uintptr_t)address < (uintptr_t)end;
}

bool ctftrace_hook_may_call(long number) {
  if (CTFTRACE_UNLIKELY_(own()->child_has_filter) && (own()->child_has_filter = !process_is_own()))
    return false;
  return !sandbox_is_on() || sandbox_allows(number, (long[6]){0});
}

/* Takes now what the filter may forbid asking for later. */
static void stock_up(void) {
  struct thread *thread = thread_get();
  if (!thread)
    return;
  process_lock();
  STORE(process.header->keeps_memory, 1);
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
  recording_note_untraced(process.recording.page, program_name(), why);
  if (!process.external)
    log_line("%s", why);
  consumer_pause();
  mute();
}

void ctftrace_hook_seccomp(const struct sock_fprog *filter, bool all_threads) {
  process_check();
  if (thread_is_muted() || (own()->child_has_filter = !process_is_own()))
    return;
  unsigned length = 0;
  struct sock_filter *code = filter ? copy_filter(filter, &length) : NULL;
  if (filter && !code)
    return;
  sampler_confine(code, length);
  if (is_recording()) {
    stock_up();
    ctftrace_hook_confine_thread();
    /* The consumer could not even sleep, or end, under a filter that forbids those calls. */
    if (all_threads)
      consumer_pause();
    if (!filter)
      enter_strict_mode();
  }
  /* Outside the lock, whose release restores the signal mask: the filter may forbid that. */
  sandbox_add(code, length, all_threads);
  if (is_recording())
    buffer_note_if_silent();
}

bool ctftrace_hook_under_valgrind(void) {
  return is_under_valgrind();
}

bool ctftrace_hook_all_locks(void) {
  return is_recording() && process_settings()->all_locks;
}
