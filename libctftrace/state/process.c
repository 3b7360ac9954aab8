/* The life of a process's buffer: at start, after fork, and at the end. */
#include "libctftrace/state/process.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "common/base/log.h"
#include "common/base/sanitizer.h"
#include "common/base/sys.h"
#include "libctftrace/event/registry.h"
#include "libctftrace/lifecycle/consumer.h"
#include "libctftrace/lifecycle/session.h"
#include "libctftrace/lifecycle/signals.h"
#include "libctftrace/session/requests.h"
#include "libctftrace/stacks/modules.h"
#include "libctftrace/stacks/stacks.h"
#include "libctftrace/state/identity.h"
#include "libctftrace/state/threads.h"

struct process process;

static void replace_with_plain_memory(void *at, size_t size) {
  sys_map(at, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED,
          -1, 0);
}

bool process_is_own(void) {
  long pid = sys_call(SYS_getpid);
  return LOAD(fork_wiped->ready) && (pid < 0 || (uint32_t)pid == process.pid);
}

void phase_set(enum phase phase) {
  STORE_RELEASE(process.phase, phase);
  slots_make_stale(process.header);
}

static bool needs_modules(const struct settings *settings) {
  return is_preloaded() || settings->flight || settings->stacks[0] ||
         settings->context & CONTEXT_CALLER;
}

static void fill_header(const char *rules, bool forked) {
  struct buffer_header *header = process.header;
  const struct recording *recording = process.recording;
  header->external = recording->external;
  header->token = recording->token;
  session_name_page(header->recording_name, sizeof header->recording_name);
  header->clock = (struct trace_clock){.origin = recording->clock.origin,
                                       .frequency = LOAD(recording->clock.frequency),
                                       .counts_cycles = recording->clock.counts_cycles};
  memcpy(header->clock.uuid, recording->clock.uuid, sizeof header->clock.uuid);
  header->settings = recording->settings;
  header->slot_count = registry_slot_count();
  copy_shared_text(header->rules[0], rules, sizeof header->rules[0]);
  identity_fill(&header->process, forked);
}

static void report_no_buffer(int error) {
  char why[96];
  format_into(why, sizeof why, "no shared memory for its events (%s)", error_text(error));
  recording_note_untraced(process.recording, program_name(), why);
  if (!process.recording->external)
    log_line("process %u is not traced: %s", process.pid, why);
}

int buffer_begin(const char *rules, bool forked) {
  struct recording *recording = process.recording;
  const struct settings *settings = &recording->settings;
  if (recording->external && !launcher_lives(recording)) {
    recording_note_untraced(recording, program_name(), "it started after `ctftrace record` ended");
    return -ESRCH;
  }
  int error = buffer_create(&process.buffer, process.header, settings, recording->directory_id,
                            !recording->external || session_page_is_there(), !recording->external);
  if (!error && !buffer_reserve_slots(&process.buffer, registry_slot_count())) {
    buffer_remove(&process.buffer, -1);
    buffer_unmap(&process.buffer, true);
    replace_with_plain_memory(process.header, HEAD_SIZE);
    error = -ENOSPC;
  }
  if (error) {
    report_no_buffer(error);
    return error;
  }
  if (process.buffer.backing != BACKING_FILE && !forked && !recording->external)
    log_line("cannot use " SHARED_MEMORY_DIR ": %s; the buffers are in %s",
             error_text(process.buffer.file_error),
             process.buffer.backing == BACKING_SYSV ? "System V shared memory"
                                                    : "private memory, and die with the process");
  clock_join(&recording->clock);
  log_keep_to_stderr();
  fill_header(rules, forked);
  process.counts_cycles = recording->clock.counts_cycles;
  process.flight = settings->flight;
  process.external = recording->external;
  process.context = settings->context;
  process.header_choice = settings->header;
  process.wait_ns = settings->wait_ns;
  process.is_watched = is_under_valgrind();
  process.all_by_call = !process.counts_cycles || settings->context || process.is_watched;
  STORE(process.bell, process.external ? &recording->bell : &process.header->bell);
  buffer_publish(&process.buffer);
  consumer_prepare(forked);
  ADD(process.epoch, 1);
  modules_reset();
  stacks_reset();
  phase_set(PHASE_RECORDING);

  if (needs_modules(settings))
    modules_note_all();
  ADD(recording->registrations, 1);
  if (process.external)
    bell_ring(process.bell);
  return 0;
}

void buffer_end(void) {
  stats_keep();
  STORE_RELEASE(process.phase, PHASE_IDLE);
  ADD(process.epoch, 1);
  threads_retire_rings();
  consumer_forget();
  buffer_unmap(&process.buffer, false);
  replace_with_plain_memory(process.header, HEAD_SIZE);
}

/* The parent's threads are gone, and its buffer is not ours to write. */
static void begin_in_child(void) {
  static char rules[RULES_MAX_TEXT];
  bool was_writing = threads_after_fork();
  if (process.phase == PHASE_IDLE)
    return;
  rules_in_force(process.header, rules);
  process.phase = PHASE_IDLE;
  process.epoch++;
  /* Where fork came in the middle of a change, an address may be stale: then it is left mapped. */
  for (uint32_t i = 0; was_writing && i < process.buffer.rings_mapped; i++)
    replace_with_plain_memory(process.buffer.rings[i].bytes, process.buffer.rings[i].size);
  if (!process.buffer.remapping)
    buffer_unmap(&process.buffer, !was_writing);
  if (!process.recording->settings.follow || buffer_begin(rules, true))
    replace_with_plain_memory(process.header, HEAD_SIZE);
}

void process_wake(void) {
  if (sanitizer_is_starting())
    return;
  int saved_errno = errno;
  process_lock();
  if (!fork_wiped->ready) {
    uintptr_t busy = ctftrace_thread.busy;
    bool forked = process.pid;
    process.pid = sys_call(SYS_getpid);
    if (forked) {
      consumer_after_fork();
      begin_in_child();
    } else if ((process.header = pages_alloc(HEAD_SIZE))) {
      mute();
      session_begin_if_asked();
      unmute(busy);
    }
    STORE_RELEASE(fork_wiped->ready, 1);
  }
  process_unlock();
  errno = saved_errno;
}

void process_after_fork(void) {
  if (!process.header)
    return;
  fork_wipe();
  process_wake();
}

/* LeakSanitizer complains, in the child, of each thread that the parent had. */
static THREAD_LOCAL bool paused_for_fork;

static void before_fork(void) {
  paused_for_fork = has_sanitizer() && !__tsan_acquire && consumer_pause();
}

static void after_fork_in_parent(void) {
  if (paused_for_fork)
    consumer_start();
}

static void after_fork_with_handlers(void) {
  process_after_fork();
  /* A new thread allocates, and a later handler may have yet to unlock the allocator.
   * ThreadSanitizer takes it for one of the parent's, and dies. */
  if (!is_preloaded() && !__tsan_acquire)
    consumer_start();
}

/* A handler that is registered during exit() runs next, so the destructor below gets this to run
 * after all other destructors. Whichever registration runs last ends the trace. */
static unsigned exit_calls_due;
int __cxa_atexit(void (*function)(void *), void *argument, void *module);

static void at_exit(void *unused) {
  (void)unused;
  if (ADD(exit_calls_due, -1) == 0)
    process_finish(ENDING_EXIT, "exit");
}

static void register_exit_call(void) {
  ADD(exit_calls_due, 1);
  if (__cxa_atexit(at_exit, NULL, NULL) != 0)
    at_exit(NULL);
}

void process_equip(void) {
  static bool registered;
  if (!is_recording())
    return;
  int saved_errno = errno;
  uint64_t mask = signals_block();
  uintptr_t busy = mute();
  const struct settings *settings = &process.recording->settings;
  if (!__atomic_exchange_n(&registered, true, __ATOMIC_RELAXED)) {
    /* An allocator registers its own fork handlers at its first use. They must run before ours,
     * which allocates. */
    void *volatile first_use = is_preloaded() ? NULL : malloc(1);
    free(first_use);
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_with_handlers);
    ADD(exit_calls_due, 1); /* For the destructor. */
    register_exit_call();
  }
  if (settings->stacks[0] || (settings->flight && settings->snapshot_on_crash))
    stacks_prepare(settings->stacks[0]);
  signals_install(settings);
  unmute(busy);
  thread_adopt();
  signals_restore(mask);
  consumer_start();
  errno = saved_errno;
}

__attribute__((constructor(101))) static void at_load(void) {
  int saved_errno = errno;
  threads_init();
  consumer_init();
  is_under_valgrind(); /* Before the program can change its environment. */
  process_check();
  if (is_recording()) {
    session_announce();
    process_equip();
  }
  errno = saved_errno;
}

__attribute__((destructor(101))) static void at_unload(void) {
  if (!LOAD(exit_calls_due))
    return;
  int saved_errno = errno;
  uintptr_t busy = mute();
  register_exit_call();
  unmute(busy);
  at_exit(NULL);
  errno = saved_errno;
}

void announce_ending(enum ending ending, const char *cause) {
  copy_shared_text(process.header->ending_cause, cause, CAUSE_SIZE);
  STORE_RELEASE(process.header->ending, ending);
}

/* Under `ctftrace record` the buffer outlives the process, and the launcher does the rest. */
static int finish_outside(enum ending ending, const char *cause) {
  if (ending == ENDING_NONE)
    return drain_request_flush();
  announce_ending(ending, cause);
  if (ending != ENDING_CRASH)
    return 0;
  phase_set(PHASE_IDLE);
  return drain_await(&process.header->finished, 1, 10 * SECOND);
}

static int finish_inside(enum ending ending, const char *cause) {
  announce_ending(ending == ENDING_NONE ? ENDING_EXIT : ending, cause);
  phase_set(PHASE_IDLE);
  int error = consumer_finish();
  /* ThreadSanitizer reports a thread that has ended and was never joined. */
  if (ending == ENDING_NONE || (ending == ENDING_EXIT && __tsan_acquire))
    consumer_pause();
  if (ending == ENDING_NONE) {
    uintptr_t busy = mute();
    signals_remove();
    unmute(busy);
    process_lock();
    buffer_end();
    process_unlock();
    session_end();
  } else if (ending == ENDING_EXIT && !process.flight) {
    STORE(process.late_thread, error ? NULL : &ctftrace_thread);
    phase_set(error ? PHASE_RECORDING : PHASE_LATE);
  }
  return error;
}

int process_finish(enum ending ending, const char *cause) {
  if (!process_is_own())
    return 0;
  int saved_errno = errno, error = 0;
  control_lock();
  if (LOAD(process.phase) == PHASE_RECORDING) {
    thread_refresh_name();
    error = process.external ? finish_outside(ending, cause) : finish_inside(ending, cause);
  }
  control_unlock();
  errno = saved_errno;
  return error;
}
