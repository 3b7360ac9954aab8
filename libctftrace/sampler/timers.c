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
#include "libctftrace/state/process.h"

enum { BUCKETS = 512, NO_TIMER = -1 };

struct timer {
  uint32_t tid;
  int id;
  struct timer *next;
};

static struct {
  uint64_t period_ns, tick_ns, random, started;
  uint64_t threads, ids, most_ids;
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
  if (timer->id != NO_TIMER)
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
  if (timer->id != NO_TIMER)
    timers.ids -= sys_call(SYS_timer_delete, timer->id) == 0;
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
  remove_at(link_to(sys_call(SYS_gettid)));
}

/* A timer under this id may be that of an earlier thread. */
bool timers_add_own(void) {
  long tid = sys_call(SYS_gettid);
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

static void remove_where(bool (*applies)(uint32_t tid)) {
  for (int i = 0; timers.threads && i < BUCKETS; i++)
    for (struct timer **link = &timers.buckets[i]; *link;)
      if (!applies || applies((*link)->tid))
        remove_at(link);
      else
        link = &(*link)->next;
}

static bool is_gone(uint32_t tid) {
  return sys_call(SYS_tgkill, process.pid, tid, 0) == -ESRCH;
}

void timers_find_threads(bool insist) {
  const char *threads = "/proc/self/task";
  struct statx status = {0};
  if (sys_call(SYS_statx, AT_FDCWD, threads, 0, STATX_NLINK, &status) != 0 ||
      (status.stx_nlink == 2 + timers.threads && (!insist || timers.threads == 1)))
    return;
  sys_list(AT_FDCWD, threads, meet_thread, NULL);
  remove_where(is_gone);
}

void timers_remove_all(void) {
  remove_where(NULL);
}

void timers_forget(void) {
  memset(&timers, 0, sizeof timers);
}

uint64_t timers_started(void) {
  return timers.started;
}
