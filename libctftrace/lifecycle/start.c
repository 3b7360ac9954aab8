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
#include "libctftrace/stacks/stacks.h"
#include "libctftrace/state/host.h"
#include "libctftrace/state/membership.h"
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
  signal_stack_provide();
}

static void thread_adopt(void) {
  if (!own()->is_counted)
    threads_expect(1);
  thread_arrived();
}

void thread_depart(void *unused) {
  (void)unused;
  thread_note_exit();
  signal_stack_release();
  if (own()->is_counted) {
    own()->is_counted = false;
    threads_expect(-1);
  }
}

/* LeakSanitizer complains, in the child, of each thread that the parent had. */
static void before_fork(void) {
  own()->paused_for_fork = has_sanitizer() && !__tsan_acquire && consumer_pause();
}

static void after_fork_in_parent(void) {
  if (own()->paused_for_fork)
    consumer_start();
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
    pthread_atfork(before_fork, after_fork_in_parent, process_after_fork);
    finish_at_exit();
  }
  if (settings->stacks[0] || (settings->flight && settings->snapshot_on_crash))
    stacks_prepare(settings->stacks[0]);
  signals_install();
  unmute(was_muted);
  thread_adopt();
  signals_restore(mask);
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
  process_equip();
  errno = saved_errno;
}
