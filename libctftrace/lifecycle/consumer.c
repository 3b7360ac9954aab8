/* The consumer thread, and what stands in for it; see consumer.h. */
#include "libctftrace/lifecycle/consumer.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "common/base/log.h"
#include "common/base/sandbox.h"
#include "common/base/sanitizer.h"
#include "common/base/sys.h"
#include "libctftrace/drain/drain.h"
#include "libctftrace/lifecycle/session.h"
#include "libctftrace/session/requests.h"
#include "libctftrace/state/identity.h"
#include "libctftrace/state/process.h"

#ifndef SYS_close_range
#define SYS_close_range 436
#endif

enum { FEW_TASKS = 1024 };
enum order { ORDER_WORK, ORDER_PAUSE, ORDER_FINISH };

static struct {
  pthread_t thread;
  bool joinable;
  uint32_t tid;
  uint32_t running; /* While it is set, `drain` is the thread's; else the process lock's. */
  uint32_t order;   /* enum order */
  int result;
  struct drain drain;
  /* Other processes of the directory: looked for again while some are new, or alive. */
  uint32_t registrations_seen;
  bool sweep_due;
  uint64_t next_sweep_ns, next_trigger_ns;
} consumer;

static THREAD_LOCAL bool is_consumer;

/* The consumer has a table of descriptors of its own, so its lines wait for a thread of the host.
 */
static char mail[LOG_LINE_MAX];
static uint32_t has_mail;

static void carry_line(const char *line) {
  if (!is_consumer) {
    log_write(line);
  } else if (!LOAD_ACQUIRE(has_mail)) {
    copy_shared_text(mail, line, sizeof mail);
    STORE_RELEASE(has_mail, 1);
  }
}

static void deliver_mail(void) {
  if (LOAD(has_mail) == 1 && __atomic_compare_exchange_n(&has_mail, &(uint32_t){1}, 2, false,
                                                         __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
    log_write(mail);
    STORE_RELEASE(has_mail, 0);
  }
}

void consumer_prepare(bool forked) {
  if (process.external)
    return;
  consumer.drain = (struct drain){.buffer = &process.buffer,
                                  .output = process.recording->settings.output,
                                  .recording = process.recording,
                                  .keeps_files = true};
  drain_init(&consumer.drain);
  consumer.sweep_due = !forked;
  consumer.registrations_seen = LOAD(process.recording->registrations) + 1;
  consumer.next_sweep_ns = consumer.next_trigger_ns = 0;
}

void consumer_forget(void) {
  drain_free(&consumer.drain);
}

void consumer_after_fork(void) {
  consumer.running = has_mail = 0;
  consumer.joinable = false;
}

/* A child that execs or is killed leaves its buffer, and nobody else would finish it. */
static void sweep(bool at_end) {
  uint32_t registrations = LOAD(process.recording->registrations);
  uint64_t now = monotonic_ns();
  if ((!consumer.sweep_due && registrations == consumer.registrations_seen) ||
      (!at_end && now < consumer.next_sweep_ns))
    return;
  /* In a large tree, each process looking at all others would cost more than the tracing. */
  bool looks_after_others = process.recording->first_pid == process.pid || !at_end;
  consumer.registrations_seen = registrations;
  unsigned alive = consumer.next_sweep_ns && !looks_after_others
                       ? 0
                       : orphans_finish(consumer.drain.output, process.recording->directory_id,
                                        process.buffer.name);
  consumer.sweep_due = alive;
  consumer.next_sweep_ns = now + SECOND * (1 + alive / 8);
}

static int finish(void) {
  int error = drain_finish(&consumer.drain, DIED_UNSEEN);
  sweep(true);
  session_tidy(consumer.drain.output_fd < 0 ? AT_FDCWD : consumer.drain.output_fd);
  return error;
}

static bool close_listed(int dir, const char *name, void *context) {
  (void)context;
  int fd = 0;
  while (*name)
    fd = fd * 10 + *name++ - '0';
  if (fd != dir)
    sys_close(&fd);
  return true;
}

/* The host may close, reuse and count descriptors as it likes, if ours are in another table. */
static bool own_descriptors(void) {
  enum { CLOSE_UNSHARED = 2 };
  if (sys_call(SYS_close_range, 0, ~0U, CLOSE_UNSHARED) != 0) {
    if (sys_call(SYS_faccessat, AT_FDCWD, "/proc/thread-self/fd", R_OK) != 0 ||
        sys_call(SYS_unshare, CLONE_FILES) != 0)
      return false;
    sys_list(AT_FDCWD, "/proc/thread-self/fd", close_listed, NULL);
  }
  /* Nothing that writes to standard output by mistake can then hit a trace. */
  for (int i = 0; i < 3; i++)
    sys_open(AT_FDCWD, "/", O_PATH, 0);
  return true;
}

static void *consume(void *unused) {
  is_consumer = true;
  sandbox_spares_thread = true;
  mute();
  STORE(consumer.tid, sys_call(SYS_gettid));
  if (has_sanitizer())
    futex_wake(&consumer.tid);
  sys_call(SYS_prctl, PR_SET_NAME, "ctftrace");
  bool has_own_table = own_descriptors();
  struct drain *drain = &consumer.drain;
  struct bell *bell = &process.header->bell;
  if (has_own_table)
    drain_settle(drain);
  for (;;) {
    uint32_t ticket = bell_ticket(bell);
    if (LOAD_ACQUIRE(consumer.order) != ORDER_WORK)
      break;
    uint64_t idle_ns = drain_step(drain);
    sweep(false);
    if (!has_own_table)
      drain_park(drain);
    bell_sleep(bell, ticket, idle_ns);
  }
  consumer.result = LOAD(consumer.order) == ORDER_FINISH ? finish() : drain_flush(drain);
  drain_park(drain);
  STORE_RELEASE(consumer.running, 0);
  futex_wake(&consumer.running);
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
  if (!consumer.joinable)
    return;
  consumer.joinable = false;
  int cancel_state;
  uintptr_t busy = mute();
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  pthread_join(consumer.thread, NULL);
  pthread_setcancelstate(cancel_state, NULL);
  unmute(busy);
  /* The join returns a moment before the thread has left the process. */
  while (sys_call(SYS_tgkill, process.pid, LOAD(consumer.tid), 0) == 0)
    sys_call(SYS_sched_yield);
}

void consumer_start(void) {
  /* libc makes the calls for a new thread, and no filter can be asked about those. */
  if (LOAD(process.phase) != PHASE_RECORDING || process.external || sandbox_is_on())
    return;
  /* A sanitizer would count our thread, and then complain or die in a forked child. */
  if (has_sanitizer() && !BUILT_WITH_SANITIZER && (is_preloaded() || __tsan_acquire))
    return;
  /* Where tasks are scarce, ours would be one that the host cannot start. */
  if (sys_limit(RLIMIT_NPROC) < FEW_TASKS)
    return;
  int saved_errno = errno;
  control_lock();
  if (!LOAD_ACQUIRE(consumer.running) && LOAD(process.phase) == PHASE_RECORDING) {
    reap();
    log_carrier = carry_line;
    process_lock();
    STORE(consumer.order, ORDER_WORK);
    STORE(consumer.running, 1);
    process_unlock();
    /* It inherits a mask with every signal blocked. */
    uint64_t all = ~SIGNAL_BIT(33), mask = 0;
    sys_call(SYS_rt_sigprocmask, SIG_BLOCK, &all, &mask, sizeof mask);
    uintptr_t busy = mute();
    consumer.joinable = create_thread(stack_needed) == 0 || create_thread(0) == 0;
    unmute(busy);
    signals_restore(mask);
    if (!consumer.joinable)
      STORE_RELEASE(consumer.running, 0);
  }
  control_unlock();
  errno = saved_errno;
}

static bool give_order(enum order order) {
  if (!LOAD_ACQUIRE(consumer.running))
    return false;
  STORE_RELEASE(consumer.order, order);
  bell_ring(&process.header->bell);
  while (LOAD_ACQUIRE(consumer.running))
    futex_wait(&consumer.running, 1, SECOND);
  deliver_mail();
  return true;
}

bool consumer_pause(void) {
  if (!process_is_own() || (!LOAD(consumer.running) && !LOAD(consumer.joinable)))
    return false;
  int saved_errno = errno;
  control_lock();
  bool was_running = give_order(ORDER_PAUSE);
  reap();
  control_unlock();
  errno = saved_errno;
  return was_running;
}

int consumer_finish(void) {
  if (give_order(ORDER_FINISH))
    return consumer.result;
  process_lock();
  int error = finish();
  drain_park(&consumer.drain);
  process_unlock();
  return error;
}

/* Here the host's own table has to hold our descriptors, for a moment. */
static void drain_by_ourselves(void) {
  process_lock();
  if (!LOAD_ACQUIRE(consumer.running) && is_recording() && may_write_files()) {
    drain_step(&consumer.drain);
    drain_park(&consumer.drain);
  }
  process_unlock();
}

void drain_wake(void) {
  deliver_mail();
  if (process.external || LOAD(consumer.running))
    bell_ring(LOAD(process.bell));
  else
    drain_by_ourselves();
}

void drain_tend(void) {
  deliver_mail();
  if (!process.external && !LOAD(consumer.running))
    drain_by_ourselves();
}

static bool drain_lives(void) {
  return !process.external || launcher_lives(process.recording);
}

bool drain_can_help(void) {
  return drain_lives() && !LOAD(process.header->drain_error) && !LOAD(process.header->finished);
}

int drain_await(uint32_t *done, uint32_t ticket, uint64_t timeout_ns) {
  uint32_t epoch = LOAD(process.epoch);
  for (uint64_t began = monotonic_ns(), round = 0;; round++) {
    uint32_t seen = LOAD(*done);
    drain_wake();
    if (served(done, ticket))
      return LOAD(process.header->request_error);
    if (!drain_lives() || epoch != LOAD(process.epoch) ||
        (round && (LOAD(process.header->finished) || (!process.external && !is_recording()))))
      return -ESRCH;
    if (monotonic_ns() - began >= timeout_ns)
      return -ETIMEDOUT;
    futex_wait(done, seen, 50 * MILLISECOND);
  }
}

int drain_request_flush(void) {
  int error = drain_await(&process.header->flush_done, request_flush(process.header), UINT64_MAX);
  deliver_mail();
  return error;
}

int drain_request_snapshot(const char *cause, uint64_t timeout_ns) {
  uint32_t ticket = request_snapshot(process.header, cause);
  return drain_await(&process.header->snapshot_done, ticket, timeout_ns);
}

void drain_trigger_snapshot(const char *cause) {
  uint64_t due = LOAD(consumer.next_trigger_ns), now = monotonic_ns();
  if (now >= due && __atomic_compare_exchange_n(&consumer.next_trigger_ns, &due,
                                                now + process.header->settings.snapshot_interval_ns,
                                                false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    drain_request_snapshot(cause, 0);
}
