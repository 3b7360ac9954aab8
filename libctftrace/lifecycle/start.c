/* The start of the library, of a recording, of a thread and of a forked child. */
#include "libctftrace/lifecycle/start.h"

#include <errno.h>

#include "common/base/sanitizer.h"
#include "common/base/sys.h"
#include "libctftrace/event/rule_names.h"
#include "libctftrace/event/wake.h"
#include "libctftrace/lifecycle/consumer.h"
#include "libctftrace/lifecycle/finish.h"
#include "libctftrace/lifecycle/signals.h"
#include "libctftrace/lifecycle/stand_ins.h"
#include "libctftrace/sampler/sampler.h"
#include "libctftrace/stacks/stacks.h"
#include "libctftrace/state/host.h"
#include "libctftrace/state/membership.h"
#include "libctftrace/state/signal_stack.h"
#include "libctftrace/state/spawn.h"
#include "libctftrace/state/threads.h"

/* The consumer must not be the last thread: exit() would run with its descriptors and not the
 * host's. So it runs only while a counted thread does, and the last of those ends it. */
void threads_expect(int change) {
  if (ADD(counted_threads, change) == 0)
    consumer_pause();
}

void thread_arrived(void) {
  own()->is_counted = true;
  thread_watch_for_exit();
  if (signals_handle_faults())
    signal_stack_provide();
  sampler_thread_starts();
}

static void thread_adopt(void) {
  if (!own()->is_counted)
    threads_expect(1);
  thread_arrived();
}

void thread_depart(void *unused) {
  (void)unused;
  sampler_thread_ends();
  thread_note_exit();
  /* First, or a last sample would give the thread a signal stack again. */
  bool was_counted = __atomic_exchange_n(&own()->is_counted, false, __ATOMIC_SEQ_CST);
  signal_stack_release();
  if (was_counted)
    threads_expect(-1);
}

static bool is_loading;

static void watch_threads(void) {
  if (!is_preloaded())
    stand_ins_install(thread_adopt, LOAD(is_loading));
}

/* LeakSanitizer complains, in the child, of each thread that the parent had. */
static void before_fork(void) {
  own()->paused_for_fork = has_sanitizer() && !__tsan_acquire && consumer_pause();
}

static void after_fork_in_parent(void) {
  if (own()->paused_for_fork)
    consumer_start();
}

int __register_atfork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void),
                      void *library);

/* exit() takes a library's handlers away, and may still run code that forks. Where nothing else
 * would tell that child, they belong to no library. */
static void watch_forks(void) {
  if (kernel_never_wipes())
    __register_atfork(before_fork, after_fork_in_parent, process_after_fork, NULL);
  else
    pthread_atfork(before_fork, after_fork_in_parent, process_after_fork);
}

void process_equip(void) {
  static bool registered;
  if (!is_recording())
    return;
  int saved_errno = errno;
  uint64_t mask = signals_block();
  bool was_muted = mute();
  const struct settings *settings = process_settings();
  if (session_announce())
    rule_names_check_settings();
  if (!__atomic_exchange_n(&registered, true, __ATOMIC_RELAXED)) {
    watch_forks();
    finish_at_exit();
  }
  bool wants_stacks =
      settings->stacks[0] || settings->profile || (settings->heap_distance && is_preloaded());
  if (wants_stacks || (settings->flight && settings->snapshot_on_crash))
    stacks_prepare(wants_stacks);
  signals_install();
  unmute(was_muted);
  thread_adopt();
  signals_restore(mask);
  if (kernel_never_wipes()) {
    process_lock();
    watch_threads();
    process_unlock();
  }
  sampler_start(watch_threads);
  consumer_start();
  errno = saved_errno;
}

__attribute__((constructor(101))) static void at_load(void) {
  int saved_errno = errno;
  threads_init(thread_depart);
  thread_adopt();
  consumer_init();
  standby_find();
  is_under_valgrind(); /* Before the program can change its environment. */
  process_check();
  STORE(is_loading, true);
  process_equip();
  STORE(is_loading, false);
  errno = saved_errno;
}
