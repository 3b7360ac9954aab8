/* The table of timers, by thread id; see timers.h. */
#include "libctftrace/sampler/timers.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>

#include "common/base/sys.h"
#include "common/base/table.h"
#include "common/base/values.h"
#include "libctftrace/sampler/action.h"
#include "libctftrace/state/own.h"
#include "libctftrace/state/process.h"

enum { BUCKETS = 512, NO_TIMER = -1, BARRED = -2 };

#define THREADS "/proc/self/task"

struct timer {
  uint32_t tid;
  int id;
  struct timer *next;
};

static struct {
  uint64_t period_ns, tick_ns, random, started;
  uint64_t threads, ids, most_ids, barred, prune_at;
  struct timer *spare, *buckets[BUCKETS];
} timers;

/* What the system calls take, whatever the size of libc's time_t. */
struct kernel_time {
  long seconds, nanoseconds;
};

static struct kernel_time kernel_time(uint64_t ns) {
  return (struct kernel_time){(long)(ns / SECOND), (long)(ns % SECOND)};
}

bool timers_sent(const siginfo_t *info) {
  return info->si_code == SI_TIMER && info->si_value.sival_ptr == &timers;
}

/* Each tick that finds the thread running is to give a sample with the same chance, however short
 * the thread's life. So the first expiry is just after the start of a tick, picked at random. */
static void start(const struct timer *timer) {
  timers.random = timers.random * 6364136223846793005ULL + 1442695040888963407ULL;
  uint64_t first = (timers.random >> 20) % timers.period_ns / timers.tick_ns * timers.tick_ns + 1;
  struct kernel_time times[] = {kernel_time(timers.period_ns), kernel_time(first)};
  if (timer->id >= 0)
    timers.started += sys_call(SYS_timer_settime, timer->id, 0, times, NULL) == 0;
}

uint64_t timers_set_period(uint64_t period_ns) {
  if (!timers.tick_ns) {
    struct kernel_time tick = {0};
    sys_call(SYS_clock_getres, CLOCK_MONOTONIC_COARSE, &tick);
    timers.tick_ns = larger(tick.nanoseconds, MILLISECOND);
    timers.random = hash_add(process.pid, monotonic_ns());
    /* Each timer holds one of the signals that a user may have queued. */
    timers.most_ids = sys_limit(RLIMIT_SIGPENDING) / 4;
  }
  timers.period_ns = larger(period_ns, timers.tick_ns);
  for (int i = 0; timers.threads && i < BUCKETS; i++)
    for (const struct timer *timer = timers.buckets[i]; timer; timer = timer->next)
      start(timer);
  return timers.period_ns;
}

static struct timer **link_to(uint32_t tid) {
  struct timer **link = &timers.buckets[tid % BUCKETS];
  while (*link && (*link)->tid != tid)
    link = &(*link)->next;
  return link;
}

static void remove_at(struct timer **link) {
  struct timer *timer = *link;
  if (!timer)
    return;
  if (timer->id >= 0)
    timers.ids -= sys_call(SYS_timer_delete, timer->id) == 0;
  timers.barred -= timer->id == BARRED;
  timers.threads--;
  *link = timer->next;
  timer->next = timers.spare;
  timers.spare = timer;
}

static struct timer *find_or_add(uint32_t tid) {
  struct timer **link = link_to(tid), *timer = timers.spare;
  if (*link)
    return *link;
  if (timer)
    timers.spare = timer->next;
  else if (!(timer = arena_alloc(&process.arena, sizeof *timer)))
    return NULL;
  *timer = (struct timer){tid, NO_TIMER, NULL};
  timers.threads++;
  return *link = timer;
}

static bool create(struct timer *timer) {
  enum { OF_THREAD = 4, TIME_RUN = 2 };
  clockid_t clock = (clockid_t)(~timer->tid << 3 | OF_THREAD | TIME_RUN);
  struct sigevent event = {.sigev_value.sival_ptr = &timers,
                           .sigev_signo = SAMPLE_SIGNAL,
                           .sigev_notify = SIGEV_THREAD_ID,
                           ._sigev_un._tid = (pid_t)timer->tid};
  int id = NO_TIMER;
  if (timers.ids >= timers.most_ids || sys_call(SYS_timer_create, clock, &event, &id) != 0)
    return false;
  timer->id = id;
  timers.ids++;
  start(timer);
  return true;
}

void timers_remove_own(void) {
  own()->is_barred = false;
  remove_at(link_to(sys_call(SYS_gettid)));
}

/* A timer under this id may be that of an earlier thread. */
bool timers_add_own(void) {
  long tid = sys_call(SYS_gettid);
  own()->is_barred = false;
  remove_at(link_to(tid));
  struct timer *timer = tid > 0 ? find_or_add(tid) : NULL;
  return timer && create(timer);
}

/* The handler needs libc's thread-local storage. Only a thread that libc has set up has a list of
 * robust mutexes. */
static bool is_from_libc(uint32_t tid) {
  void *list = NULL;
  size_t size;
  return sys_call(SYS_get_robust_list, tid, &list, &size) == 0 && list;
}

static bool meet_thread(int dir, const char *name, void *context) {
  (void)dir, (void)context;
  struct number tid;
  struct timer *timer = read_number(&name, &tid) ? find_or_add(tid.integer) : NULL;
  if (timer && timer->id == NO_TIMER && is_from_libc(timer->tid))
    create(timer);
  return true;
}

static void remove_where(bool (*applies)(const struct timer *timer)) {
  for (int i = 0; timers.threads && i < BUCKETS; i++)
    for (struct timer **link = &timers.buckets[i]; *link;)
      if (applies(*link))
        remove_at(link);
      else
        link = &(*link)->next;
}

static bool is_gone(const struct timer *timer) {
  return sys_call(SYS_tgkill, process.pid, timer->tid, 0) == -ESRCH;
}

void timers_find_threads(bool insist) {
  struct statx status = {0};
  if (sys_call(SYS_statx, AT_FDCWD, THREADS, 0, STATX_NLINK, &status) != 0 ||
      (status.stx_nlink == 2 + timers.threads && (!insist || timers.threads == 1)))
    return;
  sys_list(AT_FDCWD, THREADS, meet_thread, NULL);
  remove_where(is_gone);
}

static void bar(uint32_t tid) {
  remove_at(link_to(tid));
  struct timer *timer = find_or_add(tid);
  if (timer) {
    timer->id = BARRED;
    timers.barred++;
  }
}

/* A thread keeps its bar to its very end, so others have to clear it away. */
void timers_bar_own(void) {
  enum { SLACK = 64 };
  if (timers.barred >= timers.prune_at + SLACK) {
    remove_where(is_gone);
    timers.prune_at = timers.barred + timers.threads;
  }
  own()->is_barred = true;
  bar(sys_call(SYS_gettid));
}

static bool bar_thread(int dir, const char *name, void *context) {
  (void)dir, (void)context;
  struct number tid;
  if (read_number(&name, &tid))
    bar(tid.integer);
  return true;
}

void timers_bar_all(void) {
  sys_list(AT_FDCWD, THREADS, bar_thread, NULL);
}

void timers_lift_own_bar(void) {
  const struct timer *timer = *link_to(sys_call(SYS_gettid));
  if (timer && timer->id == BARRED)
    timers_add_own();
}

bool timers_have_barred(void) {
  return timers.barred;
}

static bool is_not_barred(const struct timer *timer) {
  return timer->id != BARRED;
}

void timers_remove_all(void) {
  remove_where(is_not_barred);
}

void timers_forget(void) {
  if (timers.threads || timers.tick_ns)
    memset(&timers, 0, sizeof timers);
  if (own()->is_barred)
    timers_bar_own();
}

uint64_t timers_started(void) {
  return timers.started;
}
