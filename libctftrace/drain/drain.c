/* The drain's steps over all members, and its end. */
#include "libctftrace/drain/drain.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "common/base/sys.h"
#include "libctftrace/drain/classes.h"
#include "libctftrace/drain/clock.h"
#include "libctftrace/drain/describe.h"
#include "libctftrace/drain/folder.h"
#include "libctftrace/drain/members.h"
#include "libctftrace/drain/merge.h"
#include "libctftrace/drain/prune.h"
#include "libctftrace/drain/snapshot.h"
#include "libctftrace/drain/stream.h"
#include "libctftrace/drain/visit.h"
#include "libctftrace/drain/write.h"
#include "libctftrace/ring/file_lock.h"
#include "libctftrace/session/requests.h"

static int open_journal(struct drain *drain) {
  const struct recording *recording = drain->recording;
  if (drain->journal_fd >= 0 || !recording->path[0] || drain->is_removed)
    return 0;
  if (recording->config->has_lock_files &&
      (drain->work_fd = recording_lock_file(recording, LOCK_WORK)) < 0)
    return drain->work_fd;
  if ((drain->journal_fd = recording_file(recording->path, JOURNAL_FILE)) >= 0)
    return 0;
  sys_close(&drain->work_fd);
  return drain->journal_fd;
}

static int lock_work(const struct drain *drain, int type) {
  return lock_byte(drain->work_fd >= 0 ? drain->work_fd : drain->journal_fd, F_OFD_SETLK, type,
                   LOCK_WORK);
}

static int map_journal(struct drain *drain) {
  int fd = drain->journal_fd, kind = fd < 0            ? MAP_PRIVATE | MAP_ANONYMOUS
                                     : drain->is_aside ? MAP_PRIVATE
                                                       : MAP_SHARED;
  int64_t size = fd < 0 ? 1 << 29 : sys_file_size(fd);
  if (size < 2 * JOURNAL_MAPPED)
    return -EBADMSG;
  drain->journal_size = size;
  unsigned char *bytes =
      sys_map(NULL, JOURNAL_MAPPED + page_size(), PROT_READ | PROT_WRITE, kind, fd, 0);
  if (!bytes)
    return -ENOMEM;
  drain->journal = (struct journal *)bytes;
  drain->class_log = (struct area){bytes + JOURNAL_MAPPED, page_size()};
  /* A child would keep our locks alive. */
  pages_keep_from_children(bytes, JOURNAL_MAPPED + page_size());
  if (fd < 0)
    drain->journal->config = *drain->recording->config;
  return 0;
}

int drain_open(struct drain *drain) {
  drain->journal_fd = drain->output_fd = drain->folder_fd = drain->unfinished_fd = -1;
  drain->work_fd = -1;
  memset(drain->stream_fds, -1, sizeof drain->stream_fds);
  drain->files_kept =
      smaller(sys_limit(RLIMIT_NOFILE) / 8, drain->is_guest ? FILES_KEPT / 4 : FILES_KEPT);
  drain->page = drain->recording->page;
  const struct trace_clock *clock = &drain->page->clock;
  drain->clock =
      (struct trace_clock){.origin = clock->origin, .counts_cycles = clock->counts_cycles};
  memcpy(drain->clock.uuid, clock->uuid, sizeof clock->uuid);
  drain->settings = drain->recording->config->settings;
  if (drain->recording->config->sends)
    drain->settings.max_size = 0;
  sys_random(&drain->identity, sizeof drain->identity);
  int error = open_journal(drain);
  if (error || (error = map_journal(drain)))
    drain_close(drain);
  return error;
}

void drain_settle(struct drain *drain) {
  open_journal(drain);
  output_open(drain);
}

void drain_park(struct drain *drain) {
  folder_close(drain);
  sys_close(&drain->output_fd);
  sys_close(&drain->journal_fd);
  sys_close(&drain->work_fd);
}

void drain_close(struct drain *drain) {
  drain_park(drain);
  members_free(drain);
  classes_free(drain);
  text_free(&drain->out);
  text_free(&drain->notes);
  pages_free(drain->journal, JOURNAL_MAPPED);
  drain->journal = NULL;
}

void drain_attend(struct drain *drain) {
  pthread_mutexattr_t kind;
  pthread_mutex_t *mutex = &drain->journal->config.attendant.mutex;
  pthread_mutexattr_init(&kind);
  pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
  /* Whoever held it before has let go of LOCK_ATTENDANT, or died. */
  STORE(drain->journal->config.attendant.word, 0);
  pthread_mutex_init(mutex, &kind);
  drain->is_attendant = pthread_mutex_trylock(mutex) == 0;
}

void drain_attend_no_more(struct drain *drain) {
  if (drain->is_attendant)
    pthread_mutex_unlock(&drain->journal->config.attendant.mutex);
  drain->is_attendant = false;
}

int drain_lock(struct drain *drain, uint64_t timeout_ns) {
  struct journal *journal = drain->journal;
  int error = open_journal(drain);
  for (uint64_t began = monotonic_ns(), pause = 20000; !error && drain->journal_fd >= 0;
       pause = smaller(2 * pause, 5 * MILLISECOND)) {
    error = lock_work(drain, F_WRLCK);
    if (error != -EAGAIN || monotonic_ns() - began >= timeout_ns)
      break;
    sleep_ns(pause);
    error = 0;
  }
  if (!error && !drain->is_removed && LOAD(journal->is_removed)) {
    lock_work(drain, F_UNLCK);
    error = -ESRCH;
  }
  if (error)
    return error;
  if (!journal->generations) {
    trace_restart(drain);
    journal->next_flush_ns = monotonic_ns() + SECOND;
    journal->unpruned = drain->settings.max_size;
  }
  if (journal->driver != drain->identity) {
    folder_close(drain);
    drain->published_seen = 0;
  }
  journal->driver = drain->identity;
  journal->needs_mending |= journal->at_work;
  STORE_RELEASE(journal->at_work, 1);
  return 0;
}

void drain_unlock(struct drain *drain) {
  STORE_RELEASE(drain->journal->at_work, 0);
  if (drain->journal_fd >= 0)
    lock_work(drain, F_UNLCK);
}

static void await_workers(struct drain *drain) {
  while (LOAD_ACQUIRE(drain->jobs))
    sleep_ns(MILLISECOND / 10);
}

void drain_restart(struct drain *drain) {
  await_workers(drain);
  trace_restart(drain);
  drain->journal->trace.is_complete = false;
  drain->journal->next_flush_ns = 0;
}

static bool state_is_too_large(const struct drain *drain) {
  const struct trace *trace = &drain->journal->trace;
  return drain->settings.max_size && !drain->settings.flight && trace->is_tree &&
         trace->state_bytes > larger(2 * rotation_size(drain), 2 * trace->first_state_bytes);
}

/* Readies the files for a step: after a kill, after someone has removed the folder, and when notes
 * of processes long gone take much of the size cap. */
static int tend_files(struct drain *drain, bool is_round) {
  struct journal *journal = drain->journal;
  struct trace *trace = &journal->trace;
  if (drain->settings.flight || drain_sends(drain) || !trace->is_made)
    return 0;
  int error = folder_open(drain);
  bool is_gone = error ? error == -ENOENT && drain->output_fd >= 0
                       : is_round && sys_is_deleted(drain->folder_fd);
  if (is_gone && (!trace->is_complete || drain->output) && !output_is_deleted(drain)) {
    drain_restart(drain);
    return 0;
  }
  if (is_gone)
    return -ENOENT;
  if (!error && journal->needs_mending && !(error = streams_mend(drain)))
    journal->needs_mending = false;
  if (!error && is_round && state_is_too_large(drain)) {
    await_workers(drain);
    streams_renew_state(drain);
    drain->is_renewing = true;
  }
  return error;
}

static void take_wanted(struct drain *drain, uint64_t wanted[WANTED_BITS / 64]) {
  for (int i = 0; i < WANTED_BITS / 64; i++)
    wanted[i] = LOAD(drain->page->wanted[i])
                    ? __atomic_exchange_n(&drain->page->wanted[i], 0, __ATOMIC_ACQUIRE)
                    : 0;
}

/* Buffers whose events could not be written, or wait for a snapshot, keep a quarter of the budget
 * at most. The oldest go first. */
static void limit_ended(struct drain *drain) {
  enum { MOST_ENDED = 1024 };
  const struct trace *trace = &drain->journal->trace;
  uint64_t most = larger(LOAD(drain->page->budgets[BACKING_FILE].limit) / 4, 1 << 20), memory = 0,
           count = 0;
  bool is_deleted = LOAD(drain->error) && output_is_deleted(drain);
  most = smaller(most, larger(16 * drain->settings.buffer, 64 << 20));
  for (size_t i = member_count(drain); i--;) {
    struct member *member = member_at(drain, i);
    bool is_single =
        !drain->settings.flight && !trace->is_tree && trace->single_serial == member->serial;
    if (!member->has_ended || member->is_gone || LOAD(member->pins) || is_single)
      continue;
    memory += member->memory;
    bool is_stuck = drain->settings.flight || LOAD(drain->error);
    if (member->is_whole || is_deleted ||
        (is_stuck && ++count > 1 && (memory > most || count > MOST_ENDED)))
      member_retire(drain, member, !drain->settings.flight && !member->is_whole);
  }
}

/* Other programs fill shared memory too, so the recording's half is of what there is now. */
static void review_budget(struct drain *drain) {
  struct budget *budget = &drain->page->budgets[BACKING_FILE];
  const struct config *config = &drain->journal->config;
  if (config->in_shared_memory && drain->journal_fd >= 0)
    STORE(budget->limit,
          smaller(config->budget, sys_space(drain->journal_fd).free / 2 + LOAD(budget->used) / 2));
}

static int end_round(struct drain *drain) {
  struct journal *journal = drain->journal;
  int error = batches_write(drain, true);
  if (error)
    STORE(drain->error, error);
  visits_conclude(drain);
  if (drain->is_renewing)
    journal->trace.first_state_bytes = journal->trace.state_bytes;
  drain->is_renewing = false;
  if (drain->settings.flight || LOAD(drain->error))
    return error;
  error = feed_write(&(struct feed){.drain = drain, .open_too = true}, false);
  return error || !(journal->trace.is_made || (drain->is_finishing && journal->stem[0]))
             ? error
             : describe(drain, true);
}

/* Tells the writers not to wait in vain, and has someone say once why. */
static void announce_error(struct drain *drain) {
  int error = LOAD(drain->error);
  if (drain_hands_over(drain, error))
    return;
  if (error && !drain->journal->has_failed) {
    drain->journal->has_failed = true;
    STORE(drain->page->error_to_tell, error);
  }
  STORE(drain->page->drain_error, drain->settings.flight ? 0 : error);
}

uint64_t drain_step(struct drain *drain, bool is_round) {
  struct journal *journal = drain->journal;
  uint64_t now = monotonic_ns(), wanted[WANTED_BITS / 64];
  is_round |= journal->next_flush_ns - now > SECOND || LOAD(drain->is_crowded);
  is_round |= !LOAD(drain->error) && state_is_too_large(drain);
  is_round |= LOAD(drain->page->wants_round) &&
              __atomic_exchange_n(&drain->page->wants_round, 0, __ATOMIC_ACQUIRE);
  take_wanted(drain, wanted);
  bool has_news =
      LOAD(drain->page->published) != drain->published_seen || (drain->own && !member_count(drain));
  if (is_round || drain->settings.flight)
    STORE(drain->error, 0);
  if (is_round) {
    if (LOAD(drain->is_crowded))
      await_workers(drain);
    STORE(drain->is_crowded, false);
    journal->next_flush_ns = now + SECOND;
    clock_upkeep(drain);
    review_budget(drain);
  }
  bool must_wait = has_news && !is_round && now < drain->next_listing_ns;
  if (has_news && !must_wait)
    members_find(drain);
  int error = LOAD(drain->error) ? 0 : tend_files(drain, is_round);
  if (error)
    STORE(drain->error, error);

  bool is_any_dying = false;
  for (size_t i = 0; i < member_count(drain); i++) {
    struct member *member = member_at(drain, i);
    member->is_wanted |= wanted[member->serial % WANTED_BITS / 64] >> member->serial % 64 & 1;
    if (!member->is_gone && (is_round || member->is_wanted || member->is_dying) &&
        (error = member_visit(drain, member, is_round)))
      STORE(drain->error, error);
    is_any_dying |= member->is_dying;
  }
  if (is_round && (error = end_round(drain)))
    STORE(drain->error, error);
  bool was_due = journal->cause[0] && drain->settings.flight;
  if (was_due && (error = snapshot_write(drain)))
    STORE(drain->error, error);
  announce_error(drain);
  if (!drain_hands_over(drain, LOAD(drain->error)))
    limit_ended(drain);
  members_compact(drain);
  prune_if_due(drain);

  now = monotonic_ns();
  uint64_t idle_ns = journal->next_flush_ns - smaller(now, journal->next_flush_ns);
  if (was_due || LOAD(drain->is_crowded))
    return 0;
  if (must_wait)
    idle_ns = smaller(idle_ns, drain->next_listing_ns - smaller(now, drain->next_listing_ns));
  return smaller(idle_ns, LOAD(drain->page->silent) ? 2 * MILLISECOND
                          : is_any_dying            ? 20 * MILLISECOND
                                                    : SECOND);
}

/* The first process leaves the recording as it exits, while its other threads may still write. */
bool drain_shut(struct drain *drain) {
  if (!recording_is_empty(drain->recording, drain->journal_fd))
    return false;
  if (LOAD(drain->page->published) != drain->published_seen)
    members_find(drain);
  for (size_t i = 0; i < member_count(drain); i++) {
    struct member *member = member_at(drain, i);
    bool lives = false;
    if (member->has_ended || member->is_gone || member_map(drain, member, &lives))
      continue;
    lives &= member->buffer != drain->own && !LOAD(member->buffer->header->is_done);
    member_rest(drain, member);
    if (lives)
      return false;
  }
  return recording_close(drain->recording, drain->journal_fd);
}

void drain_seal(struct drain *drain) {
  if (!drain->settings.flight && !LOAD(drain->error) && drain->journal->stem[0] &&
      !describe(drain, true) && !drain->has_lost_member)
    folder_complete(drain);
}

static void write_last_snapshot(struct drain *drain) {
  uint64_t latest = 0, last_exit = 0;
  for (size_t i = 0; i < member_count(drain); i++) {
    struct member *member = member_at(drain, i);
    if (member_map(drain, member, NULL))
      continue;
    const struct buffer_header *header = member->buffer->header;
    if (member_wants_last_snapshot(drain, member, last_exit) && header->end_time >= latest) {
      latest = header->end_time;
      drain->journal->cause[0] = 0;
      snapshot_request(drain, header->ending_cause, member->serial);
    }
    if (LOAD(header->ending) == ENDING_EXIT)
      last_exit = larger(last_exit, header->end_time);
    member_rest(drain, member);
  }
  if (drain->journal->cause[0])
    STORE(drain->error, snapshot_write(drain));
}

static void leave_for_recovery(struct drain *drain) {
  struct drain_totals *totals = &drain->journal->totals;
  uint64_t owed = 0;
  totals->unwritten = totals->unfinished = 0;
  for (size_t i = 0; i < member_count(drain); i++) {
    struct member *member = member_at(drain, i);
    if (member->is_gone || member_map(drain, member, NULL))
      continue;
    member_count_once(drain, member);
    totals->unfinished++;
    if (!drain->settings.flight)
      owed += member_owes(drain, member, &totals->unwritten);
    member_rest(drain, member);
  }
  if (!drain->settings.flight && !drain->journal->needs_mending) {
    drain->journal->needs_mending = true;
    write_last_word(drain, owed);
  }
}

int drain_finish(struct drain *drain, const char *interruption) {
  struct journal *journal = drain->journal;
  STORE(drain->page->closed, 1);
  drain->is_finishing = true;
  drain->interruption = interruption;
  drain->can_hand_over = false;
  await_workers(drain);
  /* A process that was killed may have published a buffer without saying so. */
  members_find(drain);
  do
    drain_step(drain, true);
  while ((LOAD(drain->is_crowded) || !journal->next_flush_ns) && !LOAD(drain->error));
  if (drain->settings.flight && !LOAD(drain->error))
    write_last_snapshot(drain);
  else if (!LOAD(drain->error) && !drain->has_lost_member)
    STORE(drain->error, folder_complete(drain));
  announce_error(drain);
  journal->ended = true;
  int error = LOAD(drain->error);
  /* Whoever deleted the trace has no use for the rest of it. */
  if (error && !output_is_deleted(drain) && !(error == -ENOENT && journal->trace.is_complete)) {
    leave_for_recovery(drain);
    return error;
  }
  for (size_t i = 0; i < member_count(drain); i++)
    member_retire(drain, member_at(drain, i), false);
  members_compact(drain);
  STORE(journal->is_removed, drain->is_removed = true);
  drain->published_seen = 0;
  recording_remove(drain->recording->path);
  wakeup_post(&drain->page->wakeup);
  return error;
}
