/* One visit to a member's buffer; see visit.h. */
#include "libctftrace/drain/visit.h"

#include <errno.h>
#include <string.h>
#include <sys/wait.h>

#include "common/base/sys.h"
#include "common/base/values.h"
#include "common/format/environment.h"
#include "libctftrace/drain/clock.h"
#include "libctftrace/drain/describe.h"
#include "libctftrace/drain/hangs.h"
#include "libctftrace/drain/members.h"
#include "libctftrace/drain/snapshot.h"
#include "libctftrace/drain/stream.h"
#include "libctftrace/drain/usage.h"
#include "libctftrace/drain/write.h"
#include "libctftrace/ring/reader.h"
#include "libctftrace/session/requests.h"

static bool is_first_process(const struct drain *drain, const struct member *member) {
  return member->pid == LOAD(drain->page->first_pid);
}

/* A program that is only linked says nothing before _exit or exec, so its silent children are
 * taken to have ended well. Their events wait for the next snapshot. */
static bool ending_causes_snapshot(const struct drain *drain, const struct member *member) {
  const struct buffer_header *header = member->buffer->header;
  bool is_first = is_first_process(drain, member);
  switch (LOAD(header->ending)) {
  case ENDING_NONE:
    return is_first || header->process.is_preloaded;
  case ENDING_EXIT:
    return is_first && drain->settings.snapshot_on_exit;
  default:
    return LOAD(header->ending) == ENDING_CRASH;
  }
}

/* A silent child may be a daemon that was killed, and then no snapshot would follow. It is taken
 * for one unless an older process exited after its last event. */
bool member_wants_last_snapshot(const struct drain *drain, const struct member *member,
                                uint64_t older_exit) {
  const struct buffer_header *header = member->buffer->header;
  if (!member_matters(member))
    return false;
  if (drain->settings.snapshot_on_exit || ending_causes_snapshot(drain, member))
    return true;
  return LOAD(header->ending) == ENDING_NONE &&
         (header->is_left_running || buffer_last_time(member->buffer) >= older_exit);
}

static void explain_death(struct buffer_header *header, int status, char cause[CAUSE_SIZE]) {
  char name[16];
  if (status >= 0 && WIFEXITED(status)) {
    header->has_exit_code = true;
    header->exit_code = WEXITSTATUS(status);
    format_into(cause, CAUSE_SIZE, "exit status %u", WEXITSTATUS(status));
  } else if (status >= 0) {
    signal_name(header->end_signal = WTERMSIG(status), name);
    format_into(cause, CAUSE_SIZE, CAUSE_KILLED "%s", name);
  }
}

static void note_end(struct drain *drain, struct member *member, bool lives) {
  struct buffer_header *header = member->buffer->header;
  struct trace *trace = &drain->journal->trace;
  STORE(member->has_ended, true);
  streams_disown(drain, member->serial);
  if (LOAD(header->has_ended))
    return;
  char cause[CAUSE_SIZE] = DIED_UNSEEN;
  bool is_interrupted = lives && !LOAD(header->is_done);
  if (is_interrupted) {
    struct rules_change *change = pages_alloc(sizeof *change);
    if (change)
      rules_append(header, "-*", change);
    pages_free(change, sizeof *change);
    drain->journal->totals.left_running++;
  }
  if (LOAD_ACQUIRE(header->ending) == ENDING_NONE) {
    if (is_interrupted)
      format_into(cause, sizeof cause, "%s", drain->interruption);
    else if (drain->status_of)
      explain_death(header, drain->status_of(drain, member->pid), cause);
    header->is_left_running = is_interrupted;
    copy_shared_text(header->ending_cause, cause, sizeof cause);
    if (!drain->settings.flight && trace->single_serial == member->serial &&
        strcmp(cause, DIED_UNSEEN) != 0) {
      memcpy(trace->cause, cause, sizeof cause);
      trace->is_outdated = true;
    }
  }
  /* Its other threads write on after it has announced its end. */
  uint64_t last = LOAD(header->ending) == ENDING_NONE ? drain_now(drain) : header->end_time;
  last = larger(last, buffer_last_time(member->buffer));
  header->end_time = smaller(last, larger(drain_now(drain), header->end_time));
  if (drain->settings.flight && member_matters(member) && ending_causes_snapshot(drain, member))
    snapshot_request(drain, header->ending_cause, member->serial);
  STORE_RELEASE(header->has_ended, 1);
}

void member_count_once(struct drain *drain, struct member *member) {
  struct drain_totals *totals = &drain->journal->totals;
  struct buffer_header *header = member->buffer->header;
  if (header->is_counted)
    return;
  header->is_counted = true;
  struct buffer_totals rings = buffer_totals(member->buffer);
  totals->processes += rings.written || rings.discarded;
  totals->declared += header->slot_count > 1;
  totals->events += rings.written + header->notes.copy[LOAD(header->notes.state) & 1].events_total;
  totals->discarded += rings.discarded;
  totals->waited_ns += rings.waited_ns;
  if (member->is_damaged)
    STORE(drain->page->damaged_pid, member->pid);
  if (drain->on_end)
    drain->on_end(drain, member->buffer);
}

void member_retire(struct drain *drain, struct member *member, bool is_lost) {
  if (member->is_gone || member_map(drain, member, NULL))
    return;
  uint64_t waiting = 0;
  member_count_once(drain, member);
  if (is_lost)
    drain->journal->lost += member_owes(drain, member, &waiting);
  drain->journal->totals.events -= waiting;
  drain->journal->totals.discarded += waiting;
  if (member_matters(member))
    drain->journal->trace.can_continue = false;
  member_release(drain, member, 0);
  member_rest(drain, member);
}

/* Idle rings give their memory back. */
static void trim(struct drain *drain, struct member *member) {
  struct buffer *buffer = member->buffer;
  for (uint32_t i = 0; i < member->ring_count && !LOAD(buffer->header->keeps_memory); i++) {
    uint64_t freed = ring_trim(buffer, i);
    if (freed) {
      ADD(buffer->header->reserved, -freed);
      ADD(drain->page->budgets[buffer->backing].used, -freed);
    }
  }
}

static void conclude(struct drain *drain, struct member *member) {
  struct buffer_header *header = member->buffer->header;
  const struct trace *trace = &drain->journal->trace;
  int error = LOAD(drain->error);
  bool is_due = drain->settings.flight && drain->journal->cause[0];
  member->is_whole = member->has_ended &&
                     (!member_matters(member) || (!drain->settings.flight && !member->is_behind));
  member->memory = LOAD(header->reserved);
  /* Should a second process come, the first needs its events in the state stream after all. */
  if (member->is_whole && (trace->is_tree || trace->single_serial != member->serial)) {
    member_retire(drain, member, false);
    return;
  }
  if ((is_due || (member->is_behind && !error)) && member->flush_ticket != LOAD(header->flush_done))
    member->is_wanted |= is_due;
  else if (!drain_hands_over(drain, error))
    member_answer(member, &header->flush_done, member->flush_ticket, member->is_behind ? error : 0);
  member_rest(drain, member);
}

void visits_conclude(struct drain *drain) {
  for (struct member **link = &drain->waiting, *member; (member = *link);)
    if (member->batched && !member->is_behind) {
      link = &member->next;
    } else {
      *link = member->next;
      conclude(drain, member);
    }
}

static void serve_snapshot_request(struct drain *drain, struct member *member) {
  struct buffer_header *header = member->buffer->header;
  uint32_t ticket = LOAD_ACQUIRE(header->snapshot_requested);
  if (ticket != LOAD(header->snapshot_done) && drain->settings.flight)
    snapshot_request(drain, header->cause, member->serial);
  else
    member_answer(member, &header->snapshot_done, ticket, -ENOTSUP);
}

int member_visit(struct drain *drain, struct member *member, bool is_round) {
  bool was_wanted = member->is_wanted || member->is_dying, lives = true;
  member->is_wanted = member->is_dying = member->is_behind = false;
  bool reads_usage = is_round && usage_is_due(drain, member);
  /* In flight mode a round only looks for deaths and hangs, and reads the usage. */
  if (drain->settings.flight && !was_wanted && !reads_usage && !drain->interruption &&
      !member->buffer &&
      (member->has_ended ||
       (!member->may_deadlock && !hangs_need_rounds(drain) && member_lives(drain, member))))
    return 0;
  bool asks_for_life =
      !member->has_ended && (is_round || !member->buffer || LOAD(member->buffer->header->ending));
  int error = member_map(drain, member, asks_for_life ? &lives : NULL);
  if (error == -EACCES && !drain->can_hand_over) {
    recording_note_untraced(drain->page, "a child", "it has more rights than the drain");
    member->is_gone = true;
  }
  if (error)
    return member->is_gone || error == -EAGAIN ? 0 : error;
  struct buffer_header *header = member->buffer->header;
  member->flush_ticket = LOAD_ACQUIRE(header->flush_requested);
  /* For a core dump. */
  header->latest = drain->journal->latest;
  header->frequency = drain->journal->frequency;
  bool matters = member_matters(member);
  if (matters && (!drain->settings.flight || !drain->journal->stem[0]))
    trace_admit(drain, member);
  serve_snapshot_request(drain, member);
  if (!member->has_ended &&
      (!lives || LOAD_ACQUIRE(header->is_done) || LOAD(header->has_ended) || drain->interruption))
    note_end(drain, member, lives);
  if (reads_usage && !member->has_ended)
    usage_read(drain, member);
  if (drain->settings.flight && !member->has_ended && !drain->is_late)
    hangs_look_for(drain, member);
  /* It is watched closely for a second: its last threads, or a fresh child, may hold its lock. */
  member->is_dying = !member->has_ended && LOAD_ACQUIRE(header->ending) &&
                     (!is_round || drain_now(drain) < header->end_time + drain->journal->frequency);

  bool open_too = is_round || member->has_ended || member->flush_ticket != LOAD(header->flush_done);
  if (!drain->settings.flight && member_matters(member)) {
    trace_admit(drain, member);
    member->is_behind = LOAD(drain->error);
    if (!member->is_behind && (open_too || !member->is_dying))
      error = member_write(drain, member, (struct write_order){open_too, is_round, NULL, 0});
    if (error == -EBUSY) {
      STORE(drain->is_crowded, true);
      error = 0;
    }
    if (is_round && !member->is_behind)
      trim(drain, member);
    if (!error && !member->is_behind && member->flush_ticket != LOAD(header->flush_done))
      error = describe(drain, true);
    member->is_behind |= error || !open_too;
  }
  if (error)
    STORE(drain->error, error);
  member->next = drain->waiting;
  drain->waiting = member;
  visits_conclude(drain);
  return error;
}
