/* Copies the rings from under their writers, and writes the copies as a trace of their own. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "common/base/log.h"
#include "common/base/sys.h"
#include "libctftrace/ctf/metadata.h"
#include "libctftrace/drain/drain.h"
#include "libctftrace/drain/inside.h"
#include "libctftrace/ring/reader.h"

/* One ring's newest packets. `begin` in each is an offset in `data`. */
struct ring_copy {
  struct ring_packet *packets; /* The newest first. */
  unsigned char *data;
  size_t size; /* Of the pages that hold both. */
  uint64_t newest, count, discarded;
};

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
  const struct geometry *geometry = &buffer->geometry;
  const struct ring *ring = buffer_ring(buffer, index);
  size_t table = geometry->packet_slots * sizeof *copy->packets;
  size_t room = smaller((size_t)geometry->block_size * geometry->block_count, most);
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

static int write_copy(struct drain *drain, struct folder *folder, uint32_t index,
                      const struct ring_copy *copy) {
  const struct ring *ring = buffer_ring(drain->buffer, index);
  struct stream stream = {
      .folder = folder, .index = index, .channel = ring->channel % CHANNEL_COUNT, .fd = -1};
  int error = 0;
  for (uint64_t left = copy->count; left && !error; left--) {
    const struct ring_packet *packet = &copy->packets[left - 1];
    /* A packet has the same number in every snapshot, which is how readers know it again. */
    uint64_t first = packet->large ? LOAD(ring->first_large) : 0;
    if (!stream.cursor.begun)
      stream.cursor.sequence = copy->newest - (left - 1) - first;
    error = stream_append(drain, &stream, packet, copy->data + packet->begin);
    drain->snapshot_events += packet->events;
  }
  if (!error && copy->discarded > stream.cursor.discarded)
    error = stream_append_count(drain, &stream, copy->discarded);
  stream_leave(drain, &stream);
  return error;
}

static int write_copies(struct drain *drain, struct folder *folder, const struct ring_copy *copies,
                        uint32_t count) {
  struct stream state = {.folder = folder, .index = STATE_INDEX, .fd = -1};
  /* A receiver needs the metadata first. On disk it comes last, as it makes the folder a trace. */
  int error = drain_sends(drain) ? describe(drain, folder, true) : 0;
  for (uint32_t i = 0; i < count && !error; i++)
    error = write_copy(drain, folder, i, &copies[i]);
  if (!error)
    error = state_write(drain, &state);
  stream_leave(drain, &state);
  return error || drain_sends(drain) ? error : describe(drain, folder, true);
}

/* Takes the first number from `folder->snapshot` on whose name is free. */
static void choose_name(struct drain *drain, struct folder *folder) {
  for (;; folder->snapshot++) {
    struct text name = text_in(folder->name, sizeof folder->name);
    folder_stem(drain, &name);
    text_format(&name, SNAPSHOT_INFIX "%u", folder->snapshot);
    if (drain_sends(drain) || sys_call(SYS_faccessat, drain->output_fd, folder->name, F_OK) != 0)
      return;
  }
}

static int store(struct drain *drain, struct folder *folder, const struct ring_copy *copies,
                 uint32_t count) {
  int error = output_open(drain);
  if (error)
    return error;
  choose_name(drain, folder);
  if (drain_sends(drain)) {
    error = write_copies(drain, folder, copies, count);
    return error ? error
                 : drain->sink->send(drain->sink, folder->uuid, folder->name, NULL, NULL, 0);
  }
  char hidden[48];
  uint64_t id;
  memcpy(&id, drain->header->process.id, sizeof id);
  format_into(hidden, sizeof hidden, NEW_SNAPSHOT_PREFIX "%016llx", (unsigned long long)id);
  folder_remove(drain->output_fd, hidden);
  error = sys_make_directory(drain->output_fd, hidden);
  if (error)
    return error;
  folder->fd = sys_open(drain->output_fd, hidden, O_PATH | O_DIRECTORY | O_NOFOLLOW, 0);
  error = folder->fd < 0 ? folder->fd : write_copies(drain, folder, copies, count);
  while (!error && (error = sys_rename(drain->output_fd, hidden, folder->name, false)) == -EEXIST) {
    folder->snapshot++;
    choose_name(drain, folder);
    error = 0;
  }
  if (error)
    folder_remove(drain->output_fd, hidden);
  folder_close(folder);
  return error;
}

/* Under a size cap, each ring's share of one snapshot: small rings leave theirs to the others. */
static uint64_t share_of_cap(const struct drain *drain, uint32_t count) {
  uint64_t left = drain->max_size / 4 * 3, share = left / larger(count, 1);
  uint32_t large_rings = count;
  for (uint32_t i = 0; i < count; i++) {
    uint64_t size = LOAD(buffer_ring(drain->buffer, i)->reserved);
    left -= size < share ? size : 0;
    large_rings -= size < share;
  }
  uint64_t packet = drain->header->settings.packet_limit;
  return drain->max_size ? larger(left / larger(large_rings, 1), 2 * packet) : UINT64_MAX;
}

int drain_snapshot(struct drain *drain, const char *cause) {
  struct buffer_header *header = drain->header;
  uint32_t count = buffer_ring_count(drain->buffer);
  uint64_t share = share_of_cap(drain, count);
  struct ring_copy *copies = pages_alloc((count + 1) * sizeof *copies);
  int error = copies ? 0 : -ENOMEM;
  for (uint32_t i = 0; i < count && !error; i++)
    error = copy_ring(drain->buffer, i, &copies[i], share) ? 0 : -ENOMEM;
  STORE(header->snapshot_copied, drain->snapshot_ticket);
  for (uint32_t i = 0; i < count; i++)
    ring_wake(buffer_ring(drain->buffer, i));

  struct folder folder = {
      .fd = -1, .unfinished_fd = -1, .snapshot = larger(header->last_snapshot + 1, 1)};
  format_into(folder.cause, sizeof folder.cause, "%s", cause);
  uuid_make(folder.uuid);
  clock_upkeep(drain);
  drain->snapshot_events = 0;
  if (!error)
    error = store(drain, &folder, copies, count);
  for (uint32_t i = 0; copies && i < count; i++)
    pages_free(copies[i].packets, copies[i].size);
  pages_free(copies, (count + 1) * sizeof *copies);

  if (!error) {
    header->last_snapshot = folder.snapshot;
    memcpy(header->folder, folder.name, sizeof header->folder);
    ADD(header->snapshots, 1);
    prune_if_due(drain);
  } else if (!drain->complained) {
    log_line("cannot write a snapshot to %.*s: %s", 300, drain->output, error_text(error));
  }
  drain->complained = error;
  return error;
}
