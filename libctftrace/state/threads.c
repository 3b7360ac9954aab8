/* The pool of thread records. */
#include "libctftrace/state/threads.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>

#include "common/base/sys.h"
#include "libctftrace/state/durations.h"
#include "libctftrace/state/host.h"
#include "libctftrace/state/notes.h"

/* Under the process lock. Each list has its oldest first. */
static CDS_LIST_HEAD(running);
static CDS_LIST_HEAD(exiting);
static unsigned exiting_count;
static struct arena wiped_arena = {.wiped = true};

uint32_t counted_threads;
static pthread_key_t exit_key;
static bool has_exit_key;
static uint32_t renamings;

/* A thread writes events after its destructors too, so only the kernel knows when it is done. */
static bool is_dead(const struct thread *thread) {
  return sys_call(SYS_tgkill, process.pid, thread->tid, 0) == -ESRCH;
}

static struct thread *find_dead_thread(void) {
  /* In flight mode the last events of ended threads are worth keeping for a while. */
  unsigned spared = process.flight ? 8 : 0, looks = 0;
  struct thread *thread;
  cds_list_for_each_entry(thread, &exiting, link) {
    if (exiting_count <= spared || ++looks > 16)
      break;
    if (is_dead(thread)) {
      exiting_count--;
      return thread;
    }
  }
  /* One whose first event came after its destructors or was a sample, never said that it ends. */
  for (looks = 0; looks < 4 && !cds_list_empty(&running); looks++) {
    thread = cds_list_first_entry(&running, struct thread, link);
    if (is_dead(thread))
      return thread;
    cds_list_del(&thread->link);
    cds_list_add_tail(&thread->link, &running);
  }
  return NULL;
}

static void drop_activity(struct thread *thread) {
  STORE(thread->wiped->inline_activity, NULL);
  STORE(thread->wiped->activity, NULL);
  thread->lacks_activity = false;
}

struct activity *thread_take_activity(struct thread *thread) {
  if (thread->lacks_activity)
    return NULL;
  process_lock();
  if (!thread->wiped->activity && is_still_recording(thread->epoch)) {
    STORE(thread->wiped->activity,
          activity_take(&thread->activity_index, thread->tid, thread->name));
    thread->lacks_activity = !thread->wiped->activity;
  }
  process_unlock();
  return thread->wiped->activity;
}

/* Without the preload library no event says that a thread starts, so a reader has to be told when a
 * tid comes again. There is a bit for each one whose thread has ended, wiped in a forked child. */
enum { TID_LIMIT = 1 << 22 };
static uint8_t *ended_tids;

static void note_tid_ended(uint32_t tid) {
  if (!is_preloaded() && tid < TID_LIMIT &&
      (ended_tids || (ended_tids = pages_alloc_wiped(TID_LIMIT / 8))))
    ended_tids[tid / 8] |= 1 << tid % 8;
}

static bool tid_has_ended(uint32_t tid) {
  return ended_tids && tid < TID_LIMIT && ended_tids[tid / 8] >> tid % 8 & 1;
}

static struct thread *take_thread(void) {
  struct thread *thread = find_dead_thread();
  if (thread) {
    if (thread->wiped->activity)
      activity_clear(thread->wiped->activity);
    drop_activity(thread);
    cds_list_del(&thread->link);
  } else {
    /* Two lines apart, as the processor fetches them in pairs. */
    struct thread_wiped *wiped = arena_alloc(&wiped_arena, 128);
    if (!wiped || !(thread = arena_alloc(&process.arena, sizeof *thread)))
      return NULL;
    thread->wiped = wiped;
  }
  long tid = sys_call(SYS_gettid);
  thread->tid = tid < 0 ? process.pid : (uint32_t)tid;
  if (tid_has_ended(thread->tid))
    note_new_thread(thread->tid);
  thread->exiting = thread->borrowed = thread->shared = false;
  thread->spans.count = thread->wait_debt_ns = 0;
  STORE(thread->wiped->id_limit, 0);
  for (int i = 0; i < LANES; i++)
    thread->lanes[i].guard = 0;
  cds_list_add_tail(&thread->link, &running);
  return thread;
}

static void each_writer(struct thread *thread, void (*visit)(struct ring_writer *)) {
  for (struct lane *lane = thread->lanes; lane < thread->lanes + LANES; lane++)
    for (int channel = 0; channel < CHANNEL_COUNT; channel++)
      if (lane->routes[channel].writer)
        visit(lane->routes[channel].writer);
}

static bool is_writing(void) {
  return own()->open.guard;
}

void thread_watch_for_exit(void) {
  if (has_exit_key) {
    bool was_muted = mute();
    pthread_setspecific(exit_key, &exit_key);
    unmute(was_muted);
  }
}

struct thread *thread_renew(void) {
  bool is_new = !own()->thread;
  process_lock();
  /* The write that this handler interrupted still uses the old record, which is given up. */
  if (own()->thread && own()->thread->epoch != process.epoch && is_writing())
    own()->thread = NULL;
  struct thread *thread = !is_recording() ? NULL : own()->thread ? own()->thread : take_thread();
  if (thread && thread->epoch != process.epoch) {
    each_writer(thread, ring_writer_free);
    for (struct lane *lane = thread->lanes; lane < thread->lanes + LANES; lane++)
      memset(lane->routes, 0, sizeof lane->routes);
    drop_activity(thread);
    thread->epoch = process.epoch;
  }
  if (thread) {
    own_adopt(thread, thread->wiped);
    if (!own()->open.last_run)
      own()->open.last_run = take_run_ids();
    sys_call(SYS_prctl, PR_GET_NAME, thread->name);
    thread->name_read_ns = monotonic_ns();
  }
  process_unlock();
  /* A sample may interrupt malloc, which watching may call, or come after the destructors. */
  if (thread && is_new && !own()->sample) {
    /* Under preload, threads are counted as they are created. */
    if (!own()->is_counted && !is_preloaded()) {
      own()->is_counted = true;
      ADD(counted_threads, 1);
    }
    thread_watch_for_exit();
  }
  return thread;
}

uint64_t take_run_ids(void) {
  static uint64_t taken; /* A forked child goes on from its parent's. */
  return ADD(taken, 1ULL << 40) | 1;
}

/* No run begins after it, so the inline code leaves every end to the library. */
#define NO_ORIGIN UINT64_MAX

void thread_export(struct thread *thread) {
  struct ctftrace_thread *to = &own()->open;
  const struct ring_writer *writer = thread->lanes[0].routes[0].writer;
  const struct trace_clock *clock = &process.recording.page->clock;
  STORE(thread->wiped->id_limit, 0);
  if (!writer || !writer->open.commit || writer->tid != thread->tid || thread->borrowed ||
      process.all_by_call)
    return;
  /* The inline code stores the bare counter, which is not the clock once it has started again. */
  if (clock_offset(clock))
    return;
  ring_export(writer, to);
  to->origin = NO_ORIGIN;
  if (LOAD(durations_are_used)) {
    uint64_t until;
    to->origin = LOAD(clock->origin.ticks);
    to->ns_per_tick = duration_scale(larger(to->base, writer->event_time), &until);
    to->window = smaller(to->window, until - to->base);
  }
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  bool may_grow = !writer->large && process.header_choice == HEADER_AUTO;
  STORE(thread->wiped->id_limit, may_grow ? COMPACT_IDS : ring_id_limit(writer));
  /* Pairs with buffer_end(), which changes the epoch and then zeroes every limit. */
  FULL_FENCE();
  if (thread->epoch != LOAD(process.epoch))
    STORE(thread->wiped->id_limit, 0);
}

bool thread_is_exported(const struct thread *thread) {
  const struct ctftrace_thread *exported = &own()->open;
  const struct ring_writer *writer = thread->lanes[0].routes[0].writer;
  return LOAD(thread->wiped->id_limit) && exported->packet == writer->open.packet &&
         exported->room == writer->open.room && exported->base == ring_base(writer) &&
         exported->header_size == ring_header_size(writer) &&
         (exported->origin != NO_ORIGIN || !LOAD(durations_are_used)) &&
         larger(exported->base, writer->event_time) - exported->base < exported->window;
}

static void rename_in_packet(struct ring_writer *writer) {
  if (writer->tid == own()->thread->tid)
    ring_rename(writer, own()->thread->name);
}

void thread_refresh_name(void) {
  struct thread *thread = own()->thread;
  if (!thread || thread->epoch != LOAD(process.epoch) || thread->borrowed ||
      !LOAD(fork_wiped->ready))
    return;
  thread->names_seen = LOAD(renamings);
  thread->name_read_ns = monotonic_ns();
  sys_call(SYS_prctl, PR_GET_NAME, thread->name);
  each_writer(thread, rename_in_packet);
  struct activity *activity = LOAD(thread->wiped->activity);
  if (activity)
    activity_rename(activity, thread->name);
}

void thread_check_name(struct thread *thread) {
  if (thread->names_seen != LOAD(renamings) || monotonic_ns() - thread->name_read_ns > SECOND / 4)
    thread_refresh_name();
}

void threads_renamed(void) {
  ADD(renamings, 1);
  thread_refresh_name();
}

void thread_note_exit(void) {
  struct thread *thread = LOAD(fork_wiped->ready) ? own()->thread : NULL;
  if (thread && !thread->exiting) {
    thread_refresh_name();
    process_lock();
    if (thread->wiped->activity)
      activity_clear(thread->wiped->activity);
    note_tid_ended(thread->tid);
    thread->exiting = true;
    cds_list_del(&thread->link);
    cds_list_add_tail(&thread->link, &exiting);
    exiting_count++;
    process_unlock();
  }
}

void threads_init(void (*at_thread_exit)(void *)) {
  has_exit_key = pthread_key_create(&exit_key, at_thread_exit) == 0;
}

static void retire_rings(struct cds_list_head *list) {
  struct thread *thread;
  cds_list_for_each_entry(thread, list, link) {
    STORE(thread->wiped->id_limit, 0);
    STORE(thread->wiped->inline_activity, NULL);
    STORE(thread->wiped->activity, NULL);
    if (thread->epoch == process.epoch - 1)
      each_writer(thread, ring_writer_retire);
  }
}

void threads_retire_rings(void) {
  FULL_FENCE();
  retire_rings(&running);
  retire_rings(&exiting);
}

bool threads_after_fork(void) {
  if (own()->thread) /* Some kernels and emulators do not wipe it. */
    drop_activity(own()->thread);
  CDS_INIT_LIST_HEAD(&running);
  CDS_INIT_LIST_HEAD(&exiting);
  exiting_count = 0;
  counted_threads = own()->is_counted;
  own_adopt(NULL, NULL);
  activities_after_fork();
  return is_writing();
}
