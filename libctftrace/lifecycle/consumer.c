/* The consumer thread; see consumer.h. */
#include "libctftrace/lifecycle/consumer.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "common/base/sandbox.h"
#include "common/base/sanitizer.h"
#include "common/base/sys.h"
#include "libctftrace/drain/drain.h"
#include "libctftrace/drain/standby.h"
#include "libctftrace/sampler/sampler.h"
#include "libctftrace/session/requests.h"
#include "libctftrace/state/draining.h"
#include "libctftrace/state/host.h"

enum { FEW_TASKS = 1024 };
enum order { ORDER_WORK, ORDER_PAUSE, ORDER_FINISH };

static struct {
  pthread_t thread;
  uint32_t tid;
  uint32_t order; /* enum order */
  int (*last_job)(void);
  int result;
} consumer;

/* The host may close, reuse and count descriptors as it likes, if ours are in another table. */
static bool own_descriptors(void) {
  enum { CLOSE_UNSHARED = 2 };
  if (sys_call(SYS_close_range, 0, ~0U, CLOSE_UNSHARED) != 0) {
    if (sys_call(SYS_faccessat, AT_FDCWD, "/proc/thread-self/fd", R_OK) != 0 ||
        sys_call(SYS_unshare, CLONE_FILES) != 0)
      return false;
    sys_close_from(0);
  }
  /* Nothing that writes to standard output by mistake can then hit a trace. */
  for (int i = 0; i < 3; i++)
    sys_open(AT_FDCWD, "/", O_PATH, 0);
  return true;
}

/* A second process must not depend on this one: if a signal or a debugger stopped this one while it
 * held LOCK_WORK, nobody could drain. */
static bool is_for_standby(void) {
  const struct recording *recording = &process.recording;
  return recording->config->has_standby && LOAD(recording->page->published) > 1 &&
         standby_is_ready(recording);
}

/* Returns whether the standby is to go on from here. */
static bool work(bool has_own_table) {
  struct drain *drain = &own_drain.drain;
  struct wakeup *wakeup = &process.recording.page->wakeup;
  bool has_standby = process.recording.config->has_standby;
  for (;;) {
    uint32_t ticket = wakeup_ticket(wakeup), order = LOAD_ACQUIRE(consumer.order);
    if (order == ORDER_FINISH || (order == ORDER_PAUSE && has_standby))
      return order == ORDER_PAUSE;
    if (is_for_standby())
      return true;
    int error = own_drain_should_hand_over() ? -EACCES : own_drain_lock(0);
    uint64_t idle_ns = error == -EAGAIN ? MILLISECOND : SECOND / 10;
    if (!error) {
      if (!drain->is_attendant)
        drain_attend(drain);
      if (has_own_table)
        drain_settle(drain);
      drain->can_hand_over = has_standby;
      idle_ns = drain_step(drain, order == ORDER_PAUSE);
      drain_unlock(drain);
      if (drain_hands_over(drain, drain->error))
        return true;
    }
    if (order == ORDER_PAUSE || (error && error != -EAGAIN))
      return has_standby;
    if (!has_own_table)
      drain_park(drain);
    tend_sampler();
    wakeup_wait(wakeup, ticket, idle_ns);
  }
}

static bool is_consumer(void) {
  return own()->is_consumer;
}

static void *consume(void *unused) {
  own()->is_consumer = true;
  STORE(sandbox_spares_thread, is_consumer);
  mute();
  STORE(consumer.tid, sys_call(SYS_gettid));
  if (has_sanitizer())
    futex_wake(&consumer.tid);
  sys_call(SYS_prctl, PR_SET_NAME, "ctftrace");
  struct drain *drain = &own_drain.drain;
  bool hands_over = work(own_descriptors());
  /* From here on an order is too late, and whoever gives it does the job. */
  if (__atomic_exchange_n(&consumer.order, ORDER_PAUSE, __ATOMIC_ACQUIRE) == ORDER_FINISH) {
    consumer.result = consumer.last_job();
    consumer.last_job = NULL;
  }
  if (drain->journal) {
    drain_attend_no_more(drain);
    /* A host that has given up its rights is not to keep the journal. */
    (hands_over && !own_drain.is_last ? drain_close : drain_park)(drain);
  }
  if (hands_over)
    own_drain_hand_over();
  STORE_RELEASE(own_drain.running, 0);
  futex_wake(&own_drain.running);
  return unused;
}

/* libc takes the host's TLS out of a thread's stack. */
static size_t stack_needed = 512 * 1024;

static int add_tls(struct dl_phdr_info *object, size_t size, void *unused) {
  (void)size, (void)unused;
  for (unsigned i = 0; i < object->dlpi_phnum; i++)
    if (object->dlpi_phdr[i].p_type == PT_TLS)
      stack_needed += object->dlpi_phdr[i].p_memsz + object->dlpi_phdr[i].p_align;
  return 0;
}

void consumer_init(void) {
  dl_iterate_phdr(add_tls, NULL);
}

static int create_thread(size_t stack_size) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  if (stack_size)
    pthread_attr_setstacksize(&attributes, stack_size);
  STORE(consumer.tid, 0);
  int error = pthread_create(&consumer.thread, &attributes, consume, NULL);
  pthread_attr_destroy(&attributes);
  /* A sanitizer allocates as it sets a thread up. A child that the host cloned at that moment
   * would find the allocator locked for good. */
  if (!error && has_sanitizer())
    futex_wait(&consumer.tid, 0, SECOND);
  return error;
}

/* Under the control lock. */
static void reap(void) {
  if (!own_drain.has_thread)
    return;
  own_drain.has_thread = false;
  int cancel_state;
  bool was_muted = mute();
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  pthread_join(consumer.thread, NULL);
  pthread_setcancelstate(cancel_state, NULL);
  unmute(was_muted);
  /* The join returns a moment before the thread has left the process. */
  while (sys_call(SYS_tgkill, process.pid, LOAD(consumer.tid), 0) == 0)
    sys_call(SYS_sched_yield);
}

static bool may_have_thread(void) {
  /* libc makes the calls for a new thread, and no filter can be asked about those. */
  if (sandbox_is_on())
    return false;
  /* A sanitizer would count our thread, and then complain or die in a forked child. */
  if (has_sanitizer() && !BUILT_WITH_SANITIZER && (is_preloaded() || __tsan_acquire))
    return false;
  /* Where tasks are scarce, ours would be one that the host cannot start. */
  return sys_limit(RLIMIT_NPROC) >= FEW_TASKS;
}

void consumer_start(void) {
  if (!LOAD(own_drain.may_attend))
    return;
  int saved_errno = errno;
  control_lock();
  if (!LOAD_ACQUIRE(own_drain.running) && LOAD(process.phase) == PHASE_RECORDING &&
      own_drain.may_attend && may_have_thread()) {
    reap();
    process_lock();
    STORE(consumer.order, ORDER_WORK);
    STORE(own_drain.running, 1);
    process_unlock();
    /* It inherits a mask with every signal blocked. */
    uint64_t all = ~SIGNAL_BIT(33), mask = 0;
    sys_call(SYS_rt_sigprocmask, SIG_BLOCK, &all, &mask, sizeof mask);
    bool was_muted = mute();
    own_drain.has_thread = create_thread(stack_needed) == 0 || create_thread(0) == 0;
    unmute(was_muted);
    signals_restore(mask);
    if (!own_drain.has_thread)
      STORE_RELEASE(own_drain.running, 0);
  }
  if (!own_drain.has_thread)
    own_drain_hand_over();
  control_unlock();
  errno = saved_errno;
}

static bool give_order(enum order order) {
  if (!LOAD_ACQUIRE(own_drain.running))
    return false;
  STORE_RELEASE(consumer.order, order);
  wakeup_post(&process.recording.page->wakeup);
  while (LOAD_ACQUIRE(own_drain.running))
    futex_wait(&own_drain.running, 1, SECOND);
  return true;
}

bool consumer_pause(void) {
  if (!process_is_own() || (!LOAD(own_drain.running) && !LOAD(own_drain.has_thread)))
    return false;
  int saved_errno = errno;
  control_lock();
  bool was_running = give_order(ORDER_PAUSE);
  reap();
  control_unlock();
  errno = saved_errno;
  return was_running;
}

int consumer_finish(int (*job)(void)) {
  consumer.last_job = job;
  if (give_order(ORDER_FINISH) && !consumer.last_job)
    return consumer.result;
  process_lock();
  int error = job();
  if (own_drain.drain.journal)
    drain_park(&own_drain.drain);
  process_unlock();
  return error;
}
