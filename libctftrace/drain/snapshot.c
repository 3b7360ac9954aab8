/* Copies the rings from under their writers, and writes the copies. */
#include "libctftrace/drain/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "common/base/sys.h"
#include "libctftrace/drain/calls.h"
#include "libctftrace/drain/classes.h"
#include "libctftrace/drain/clock.h"
#include "libctftrace/drain/describe.h"
#include "libctftrace/drain/disk.h"
#include "libctftrace/drain/folder.h"
#include "libctftrace/drain/members.h"
#include "libctftrace/drain/merge.h"
#include "libctftrace/drain/prune.h"
#include "libctftrace/drain/reuse.h"
#include "libctftrace/drain/usage.h"
#include "libctftrace/drain/write.h"
#include "libctftrace/ring/reader.h"
#include "libctftrace/session/requests.h"

/* What a snapshot has of one member. */
struct member_copy {
  struct ring_copy *rings;
  uint32_t count, ticket;
  bool is_taken, matters;
};

void snapshot_request(struct drain *drain, const char *cause, uint32_t process) {
  struct journal *journal = drain->journal;
  if (!journal->cause[0]) {
    journal->cause_process = process;
    copy_shared_text(journal->cause, *cause ? cause : "unknown", sizeof journal->cause);
  }
}

/* The newest packet comes first, as it matters most and is overwritten last. */
static void copy_packets(const struct buffer *buffer, uint32_t index, struct ring_copy *copy,
                         size_t room) {
  const struct ring *ring = buffer_ring(buffer, index);
  uint64_t end = ring_packet_count(ring);
  size_t used = 0;
  copy->newest = end - 1;
  for (copy->count = 0; copy->count < smaller(end, buffer->geometry.packet_slots); copy->count++) {
    uint64_t number = copy->newest - copy->count;
    struct ring_packet *packet = &copy->packets[copy->count];
    enum packet_state state = ring_look(buffer, index, number, packet);
    if (state == PACKET_ABSENT || state == PACKET_DAMAGED || packet->size > room - used ||
        !ring_copy(buffer, index, number, packet, copy->data + used))
      break;
    packet->begin = used;
    used += packet->size;
  }
}

static bool copy_ring(const struct buffer *buffer, uint32_t index, struct ring_copy *copy,
                      uint64_t most) {
  const struct ring *ring = buffer_ring(buffer, index);
  size_t table = buffer->geometry.packet_slots * sizeof *copy->packets;
  /* The ring may grow by a block while it is copied. */
  size_t room =
      smaller(smaller((uint64_t)LOAD(ring->extent) + BLOCK_MAX, buffer->rings[index].size), most);
  copy->size = table + room;
  if (!(copy->packets = pages_alloc(copy->size)))
    return false;
  copy->data = (unsigned char *)copy->packets + table;
  copy->discarded = LOAD(ring->discarded);
  /* A writer that laps the copy leaves nothing. */
  for (int attempt = 0; attempt < 8 && !copy->count; attempt++)
    copy_packets(buffer, index, copy, room);
  return true;
}

/* Whether the ring still holds all that the last snapshot has of it. */
static bool holds_last_snapshot(const struct drain *drain, const struct ring *ring,
                                const struct ring_copy *copy) {
  const struct cursor *cursor = &ring->cursor.copy[LOAD(ring->cursor.state) & 1];
  return cursor->generation != drain->journal->trace.generation ||
         copy->newest + 1 - copy->count <= cursor->first_packet;
}

static int copy_member(struct drain *drain, struct member *member, struct member_copy *copy,
                       uint64_t share) {
  int error = member->is_gone ? -ENOENT : member_map(drain, member, NULL);
  if (error)
    return member->is_gone || error == -EAGAIN ? 0 : error;
  struct buffer *buffer = member->buffer;
  if (drain->is_aside && !(member->marks = pages_alloc(sizeof *member->marks)))
    return -ENOMEM;
  member->has_ended |= drain->is_aside && LOAD_ACQUIRE(buffer->header->has_ended);
  copy->ticket = LOAD_ACQUIRE(buffer->header->snapshot_requested);
  copy->matters = member_matters(member);
  copy->count = buffer_ring_count(buffer);
  copy->rings = pages_alloc((copy->count + 1) * sizeof *copy->rings);
  copy->is_taken = true;
  /* A call that ends from here on is in the look or in the copy, or in both. */
  error = copy->rings && calls_observe(drain, member) ? 0 : -ENOMEM;
  for (uint32_t i = 0; i < copy->count && !error; i++)
    if (!copy_ring(buffer, i, &copy->rings[i], share))
      error = -ENOMEM;
    else if (!holds_last_snapshot(drain, buffer_ring(buffer, i), &copy->rings[i]))
      drain->journal->trace.can_continue = false;
  if (!error && !holdings_copy(drain, member))
    error = -ENOMEM;
  if (__atomic_exchange_n(&buffer->header->snapshot_copied, copy->ticket, __ATOMIC_RELAXED) !=
      copy->ticket)
    for (uint32_t i = 0; i < copy->count; i++)
      ring_wake(buffer_ring(buffer, i));
  if (!error)
    error = classes_import(drain, member);
  member_rest(drain, member);
  return error;
}

/* Under a size cap, each ring's share of one snapshot: small rings leave theirs to the others. */
static uint64_t share_of_cap(struct drain *drain) {
  uint64_t left = drain->settings.max_size / 4 * 3, rings = 0, share = 0;
  for (int pass = 0; drain->settings.max_size && pass < 2; pass++) {
    share = left / larger(rings, 1);
    for (size_t i = 0; i < member_count(drain); i++) {
      struct member *member = member_at(drain, i);
      if (member->is_gone || member_map(drain, member, NULL))
        continue;
      for (uint32_t ring = 0, count = buffer_ring_count(member->buffer); ring < count; ring++) {
        uint64_t size = LOAD(buffer_ring(member->buffer, ring)->extent);
        left -= pass && size < share ? smaller(size, left) : 0;
        rings += pass ? -(size < share && rings) : 1;
      }
      member_rest(drain, member);
    }
  }
  return drain->settings.max_size
             ? larger(left / larger(rings, 1), 2ULL * drain->settings.packet_limit)
             : UINT64_MAX;
}

static int copy_all(struct drain *drain, struct member_copy *copies, size_t count) {
  uint64_t share = share_of_cap(drain);
  int error = 0;
  /* The process that asked comes first, as its thread may be waiting for that. */
  for (int asked = 1; asked >= 0; asked--)
    for (size_t i = 0; i < count && !error; i++)
      if ((member_at(drain, i)->serial == drain->journal->cause_process) == asked)
        error = copy_member(drain, member_at(drain, i), &copies[i], share);
  return error;
}

static int begin_folder(struct drain *drain, const struct member_copy *copies, size_t count) {
  struct journal *journal = drain->journal;
  struct trace *trace = &journal->trace;
  char hidden[48], last[FOLDER_SIZE];
  bool continues = trace->can_continue && reuse_is_worthwhile(drain);
  copy_shared_text(last, trace->name, sizeof last);
  trace->can_continue = false;
  int error = output_open(drain);
  if (!error && !drain_sends(drain)) {
    folder_hidden_name(drain, hidden);
    folder_remove(drain->output_fd, hidden);
    error =
        disk_allowance(drain->output_fd) ? sys_make_directory(drain->output_fd, hidden) : -ENOSPC;
  }
  int fd = error || drain_sends(drain)
               ? -1
               : sys_open(drain->output_fd, hidden, O_PATH | O_DIRECTORY | O_NOFOLLOW, 0);
  if (error || (fd < 0 && !drain_sends(drain)))
    return error ? error : fd;
  if (!continues || !reuse_files(drain, last, fd)) {
    trace_restart(drain);
    trace->single_serial = trace->is_tree = 0;
  }
  drain->folder_fd = fd;
  trace->is_made = true;
  trace->snapshot_process = journal->cause_process;
  memcpy(trace->cause, journal->cause, sizeof trace->cause);
  for (size_t i = 0; i < count; i++)
    if (copies[i].matters && !(trace->is_tree && trace->single_serial) &&
        !member_map(drain, member_at(drain, i), NULL)) {
      trace_admit(drain, member_at(drain, i));
      member_rest(drain, member_at(drain, i));
    }
  trace->snapshot = folder_choose_name(drain, SNAPSHOT_INFIX, journal->last_snapshot + 1);
  return 0;
}

static int write_all(struct drain *drain, const struct member_copy *copies, size_t count) {
  int error = 0;
  for (size_t i = 0, rested = 0; i < count && !error; i++) {
    struct member *member = member_at(drain, i);
    if (copies[i].matters && !(error = member_map(drain, member, NULL))) {
      usage_read_for_snapshot(drain, member);
      error = member_write(drain, member,
                           (struct write_order){true, true, copies[i].rings, copies[i].count});
    }
    for (; rested <= i && !LOAD(member_at(drain, rested)->pins); rested++)
      member_rest(drain, member_at(drain, rested));
  }
  int last = batches_write(drain, true);
  return error ? error : last;
}

/* A ring that changed its header type in a batch has a rest for another round. */
static int write_rounds(struct drain *drain, const struct member_copy *copies, size_t count) {
  int error;
  do {
    drain->is_crowded = false;
    error = write_all(drain, copies, count);
  } while (!error && drain->is_crowded);
  return error ? error : describe(drain, true);
}

static int end_folder(struct drain *drain, int error) {
  struct trace *trace = &drain->journal->trace;
  char hidden[48];
  if (drain_sends(drain))
    return error ? error : folder_complete(drain);
  folder_hidden_name(drain, hidden);
  while (!error && (error = sys_rename(drain->output_fd, hidden, trace->name, false)) == -EEXIST) {
    trace->snapshot = folder_choose_name(drain, SNAPSHOT_INFIX, trace->snapshot + 1);
    trace->is_outdated = true;
    error = describe(drain, true);
  }
  if (error && drain->output_fd >= 0)
    folder_remove(drain->output_fd, hidden);
  folder_close(drain);
  return error;
}

static void free_copy(const struct member_copy *copy) {
  for (uint32_t i = 0; copy->rings && i < copy->count; i++)
    pages_free(copy->rings[i].packets, copy->rings[i].size);
  pages_free(copy->rings, (copy->count + 1) * sizeof *copy->rings);
}

static void answer(struct drain *drain, struct member *member, const struct member_copy *copy,
                   int error) {
  member->is_whole = member->has_ended && copy->is_taken && !error;
  if (member->is_gone || (!error && !copy->ticket) || member_map(drain, member, NULL))
    return;
  struct buffer_header *header = member->buffer->header;
  uint32_t ticket = error ? LOAD(header->snapshot_requested) : copy->ticket;
  if (ticket != LOAD(header->snapshot_done))
    copy_shared_text(header->snapshot, drain->journal->trace.name, sizeof header->snapshot);
  STORE(header->snapshot_copied, ticket);
  member_answer(member, &header->snapshot_done, ticket, error);
  member_rest(drain, member);
}

int snapshot_write(struct drain *drain) {
  struct journal *journal = drain->journal;
  members_find(drain);
  size_t count = member_count(drain), size = (count + 1) * sizeof(struct member_copy);
  struct member_copy *copies = pages_alloc(size);
  if (!copies)
    return -ENOMEM;
  drain->copy_began = drain_now(drain);
  int error = copy_all(drain, copies, count);
  clock_upkeep(drain);
  if (!error && !(error = begin_folder(drain, copies, count)))
    error = write_rounds(drain, copies, count);
  if (!(error = end_folder(drain, error))) {
    journal->last_snapshot = journal->trace.snapshot;
    journal->trace.can_continue = true;
    ADD(drain->page->snapshots, 1);
    prune_if_due(drain);
  }
  /* Another driver will try again. */
  bool is_settled = !drain_hands_over(drain, error);
  if (is_settled)
    journal->cause[0] = 0;
  for (size_t i = 0; i < count; i++) {
    if (is_settled)
      answer(drain, member_at(drain, i), &copies[i], error);
    free_copy(&copies[i]);
    member_forget_look(member_at(drain, i));
  }
  pages_free(copies, size);
  return error;
}

int snapshot_write_aside(struct drain *drain, const char *cause, uint32_t process) {
  struct journal *journal = drain->journal;
  trace_restart(drain);
  journal->unpruned = drain->settings.max_size;
  journal->cause[0] = 0;
  snapshot_request(drain, cause, process);
  return snapshot_write(drain);
}
