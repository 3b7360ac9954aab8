/* Moves packets from the rings to the streams, serves requests, and ends the trace. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "common/base/log.h"
#include "common/base/sys.h"
#include "libctftrace/drain/drain.h"
#include "libctftrace/drain/inside.h"
#include "libctftrace/ring/reader.h"
#include "libctftrace/session/requests.h"

static size_t fds_size(const struct drain *drain) {
  return (drain->buffer->geometry.ring_limit + 1) * sizeof(int);
}

void drain_init(struct drain *drain) {
  drain->header = drain->buffer->header;
  drain->clock = drain->header->clock;
  drain->flight = drain->header->settings.flight;
  drain->max_size = drain_sends(drain) ? 0 : drain->header->settings.max_size;
  drain->unpruned = drain->max_size;
  drain->output_fd = drain->shared_fd = drain->folder.fd = drain->folder.unfinished_fd = -1;
  drain->stream_fds = drain->keeps_files ? pages_alloc(fds_size(drain)) : NULL;
  drain->next_flush_ns = monotonic_ns() + SECOND;
}

void drain_settle(struct drain *drain) {
  output_open(drain);
  if (drain->shared_fd < 0)
    drain->shared_fd = sys_open(AT_FDCWD, SHARED_MEMORY_DIR, O_PATH | O_DIRECTORY, 0);
}

void drain_park(struct drain *drain) {
  for (uint32_t i = 0; drain->stream_fds && i <= LOAD(drain->buffer->rings_mapped); i++) {
    sys_close(&(int){drain->stream_fds[i] - 1});
    drain->stream_fds[i] = 0;
  }
  folder_close(&drain->folder);
  sys_close(&drain->output_fd);
  sys_close(&drain->shared_fd);
}

void drain_free(struct drain *drain) {
  pages_free(drain->stream_fds, fds_size(drain));
  text_free(&drain->scratch);
  text_free(&drain->packed);
  drain->stream_fds = NULL;
}

/* Appends the part of a packet that the stream lacks. */
static int write_rest(struct drain *drain, struct stream *stream, struct ring_packet packet) {
  struct stream_cursor *cursor = &stream->cursor;
  uint32_t from = round_up(cursor->offset, stream->channel & CHANNEL_ALIGNED ? 8 : 1);
  uint32_t size = packet.size, events = packet.events;
  if (size <= from || events <= cursor->events)
    return 0;
  const unsigned char *bytes = ring_data(drain->buffer, stream->index, &packet) + from;
  packet.size -= from;
  int error = stream_append(drain, stream, &packet, bytes);
  if (!error) {
    cursor->events_total += events - cursor->events;
    cursor->offset = size;
    cursor->events = events;
  }
  return error;
}

/* Writes the packets that were there at the start: a busy writer cannot hold the drain. */
static int write_ring(struct drain *drain, struct stream *stream, bool open_too) {
  struct ring *ring = buffer_ring(drain->buffer, stream->index);
  struct stream_cursor *cursor = &stream->cursor;
  uint64_t discarded = LOAD(ring->discarded), count = ring_packet_count(ring);
  if (cursor->packet > count || count - cursor->packet > drain->buffer->geometry.packet_slots) {
    drain->damaged = true;
    return 0;
  }
  while (cursor->packet < count) {
    struct ring_packet packet;
    enum packet_state state = ring_look(drain->buffer, stream->index, cursor->packet, &packet);
    if (state == PACKET_ABSENT || (state == PACKET_OPEN && !open_too))
      break;
    int error = state == PACKET_DAMAGED ? 0 : write_rest(drain, stream, packet);
    if (error)
      return error;
    if (state == PACKET_OPEN) {
      stream_save(stream);
      break;
    }
    /* Readers report the gap in the numbers as a lost packet. */
    cursor->sequence += state == PACKET_DAMAGED;
    drain->damaged |= state == PACKET_DAMAGED;
    cursor->packet++;
    cursor->offset = cursor->events = 0;
    stream_save(stream);
    ring_release(ring, cursor->packet);
    prune_if_due(drain);
  }
  if (!open_too || discarded <= cursor->discarded)
    return 0;
  int error = stream_append_count(drain, stream, discarded);
  stream_save(stream);
  return error;
}

static int write_stream(struct drain *drain, uint32_t index, bool open_too) {
  struct stream stream = stream_load(drain, index);
  int error =
      index == STATE_INDEX ? state_write(drain, &stream) : write_ring(drain, &stream, open_too);
  stream_leave(drain, &stream);
  return error;
}

/* Says once why the trace cannot be written, and tells writers not to wait for it. */
static int note_result(struct drain *drain, int error) {
  if (error && error != -EAGAIN && !drain->complained) {
    drain->complained = true;
    log_line("cannot write to %.*s: %s; events wait in memory for `ctftrace recover`, and those "
             "that find no room are counted",
             300, drain->output, error_text(error));
  }
  if (error != -EAGAIN)
    STORE(drain->header->drain_error, error);
  return drain->error = error;
}

/* A child that only goes on to exec has nothing worth a folder. */
static bool has_events(struct drain *drain) {
  return drain->header->folder_made || buffer_ring_count(drain->buffer) ||
         LOAD(drain->header->discarded);
}

static int write_streams(struct drain *drain, bool open_too) {
  if (drain->flight || !has_events(drain))
    return 0;
  int failure = 0;
  for (uint32_t i = 0, count = buffer_ring_count(drain->buffer); i < count; i++) {
    int error = write_stream(drain, i, open_too);
    failure = failure ? failure : error;
  }
  int error = write_stream(drain, STATE_INDEX, open_too);
  failure = failure ? failure : error;
  if (!failure && open_too && drain->folder.frequency && !(failure = folder_open(drain)))
    failure = describe(drain, &drain->folder, true);
  prune_if_due(drain);
  return note_result(drain, failure);
}

int drain_flush(struct drain *drain) {
  clock_upkeep(drain);
  drain->next_flush_ns = monotonic_ns() + SECOND;
  return write_streams(drain, true);
}

static void answer(struct drain *drain, uint32_t *done, uint32_t ticket, int error) {
  STORE(drain->header->request_error, error);
  STORE_RELEASE(*done, ticket);
  futex_wake(done);
}

static void serve_snapshot(struct drain *drain) {
  struct buffer_header *header = drain->header;
  uint32_t ticket = LOAD_ACQUIRE(header->snapshot_requested);
  if (ticket == header->snapshot_done)
    return;
  char cause[CAUSE_SIZE];
  copy_shared_text(cause, header->cause, sizeof cause);
  drain->snapshot_ticket = ticket;
  answer(drain, &header->snapshot_done, ticket,
         drain->flight ? drain_snapshot(drain, cause) : -ENOTSUP);
}

uint64_t drain_step(struct drain *drain) {
  struct buffer_header *header = drain->header;
  serve_snapshot(drain);
  uint32_t ticket = LOAD_ACQUIRE(header->flush_requested);
  if (ticket != header->flush_done)
    answer(drain, &header->flush_done, ticket, drain_flush(drain));
  else if (monotonic_ns() >= drain->next_flush_ns)
    drain_flush(drain);
  else if (!drain->error || drain->error == -EAGAIN)
    write_streams(drain, false);
  if (LOAD(header->silent) || drain->error == -EAGAIN)
    return 2 * MILLISECOND;
  return drain->next_flush_ns - smaller(monotonic_ns(), drain->next_flush_ns);
}

/* Events that are in the ring and not in its stream, and losses that the stream does not show. */
static uint64_t events_owed(struct drain *drain, const struct stream *stream, uint64_t *unwritten) {
  if (stream->index == STATE_INDEX)
    return LOAD(drain->header->discarded) -
           smaller(stream->cursor.discarded, LOAD(drain->header->discarded));
  const struct ring *ring = buffer_ring(drain->buffer, stream->index);
  uint64_t count = ring_packet_count(ring), discarded = LOAD(ring->discarded), waiting = 0;
  struct ring_packet last;
  if (count && ring_look(drain->buffer, stream->index, count - 1, &last) != PACKET_DAMAGED)
    waiting = last.events_before + last.events -
              smaller(stream->cursor.events_total, last.events_before + last.events);
  *unwritten += waiting;
  return waiting + discarded - smaller(stream->cursor.discarded, discarded);
}

/* The disk is full, but an empty packet usually fits in the last block of some file. It counts
 * all that the trace lacks, and lies past the saved cursor: a recovery cuts it off again. */
static void count_unwritten(struct drain *drain) {
  uint32_t rings = buffer_ring_count(drain->buffer);
  uint64_t owed = 0;
  drain->unwritten = 0;
  for (uint32_t i = 0; i <= rings; i++) {
    struct stream stream = stream_load(drain, i < rings ? i : STATE_INDEX);
    owed += events_owed(drain, &stream, &drain->unwritten);
  }
  drain->max_size = 0;
  drain->folder.frozen = true;
  for (uint32_t i = 0; owed && drain->folder.frequency && i <= rings; i++) {
    struct stream stream = stream_load(drain, i < rings ? i : STATE_INDEX);
    stream.saved = NULL;
    if (stream.cursor.begun && !stream_append_count(drain, &stream, stream.cursor.discarded + owed))
      owed = 0;
    stream_leave(drain, &stream);
  }
}

static int mend_streams(struct drain *drain) {
  if (!drain->header->folder_made)
    return 0;
  int error = folder_open(drain);
  for (uint32_t i = 0, rings = buffer_ring_count(drain->buffer); !error && i <= rings; i++) {
    struct stream stream = stream_load(drain, i < rings ? i : STATE_INDEX);
    error = stream_mend(drain, &stream);
    stream_leave(drain, &stream);
  }
  return error;
}

static int finish_streams(struct drain *drain, const char *death) {
  if (LOAD(drain->header->ending) == ENDING_NONE && strcmp(death, DIED_UNSEEN) != 0) {
    format_into(drain->folder.cause, sizeof drain->folder.cause, "%s", death);
    drain->folder.outdated = true;
  }
  int error = drain->recording ? 0 : note_result(drain, mend_streams(drain));
  if (!error)
    error = drain_flush(drain);
  if (!error && (has_events(drain) || !drain->header->process.forked) &&
      !(error = folder_open(drain)))
    error = describe(drain, &drain->folder, true);
  if (note_result(drain, error)) {
    if (error != -EAGAIN)
      count_unwritten(drain);
    return error;
  }
  if (drain_sends(drain) && drain->folder.name[0])
    return drain->sink->send(drain->sink, drain->folder.uuid, drain->folder.name, NULL, NULL, 0);
  if (drain->folder.fd >= 0) {
    sys_call(SYS_unlinkat, drain->folder.fd, NEW_METADATA_FILE, 0);
    sys_call(SYS_unlinkat, drain->folder.fd, UNFINISHED_FILE, 0);
  }
  return 0;
}

static int finish_flight(struct drain *drain, const char *death) {
  struct buffer_header *header = drain->header;
  uint32_t ending = LOAD_ACQUIRE(header->ending);
  char cause[CAUSE_SIZE];
  bool wanted = ending != ENDING_EXIT || header->settings.snapshot_on_exit;
  serve_snapshot(drain);
  copy_shared_text(cause, ending == ENDING_NONE ? death : header->ending_cause, sizeof cause);
  return wanted && (has_events(drain) || !header->process.forked) ? drain_snapshot(drain, cause)
                                                                  : 0;
}

int drain_finish(struct drain *drain, const char *death) {
  struct buffer_header *header = drain->header;
  int error = header->finished ? 0
              : drain->flight  ? finish_flight(drain, death)
                               : finish_streams(drain, death);
  prune_if_due(drain);
  if (drain->damaged)
    log_line(
        "the buffer of process %u was overwritten in part; what was still sound is in the trace",
        header->process.pid);
  if (!error) {
    STORE_RELEASE(header->finished, 1);
    buffer_remove(drain->buffer, drain->shared_fd);
    futex_wake(&header->finished);
  }
  return error;
}
