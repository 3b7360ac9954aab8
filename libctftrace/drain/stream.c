/* Appends packets to a stream's files, so that a kill at any moment can be mended. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/sys.h"
#include "libctftrace/ctf/metadata.h"
#include "libctftrace/drain/inside.h"
#include "libctftrace/ring/reader.h"

static int *kept_fd(struct drain *drain, uint32_t index) {
  return &drain->stream_fds[index == STATE_INDEX ? 0 : index + 1];
}

struct stream stream_load(struct drain *drain, uint32_t index) {
  struct ring *ring = index == STATE_INDEX ? NULL : buffer_ring(drain->buffer, index);
  struct stream stream = {.folder = &drain->folder,
                          .index = index,
                          .channel = ring ? ring->channel % CHANNEL_COUNT : 0,
                          .saved = ring ? &ring->cursor : &drain->header->state,
                          .fd = drain->stream_fds ? *kept_fd(drain, index) - 1 : -1};
  stream.cursor = stream.saved->copy[LOAD_ACQUIRE(stream.saved->current) & 1];
  return stream;
}

void stream_save(struct stream *stream) {
  if (!stream->saved)
    return;
  uint32_t other = !(stream->saved->current & 1);
  stream->saved->copy[other] = stream->cursor;
  STORE_RELEASE(stream->saved->current, other);
}

void stream_leave(struct drain *drain, struct stream *stream) {
  enum { MOST_KEPT = 16 }; /* The process's limit on descriptors binds the consumer's table too. */
  bool own = drain->stream_fds && stream->folder == &drain->folder;
  if (!own || !drain->keeps_files || (stream->index >= MOST_KEPT && stream->index != STATE_INDEX))
    sys_close(&stream->fd);
  if (own)
    *kept_fd(drain, stream->index) = stream->fd < 0 ? 0 : stream->fd + 1;
}

static void file_name(const struct stream *stream, char name[48]) {
  struct text text = text_in(name, 48);
  if (stream->index == STATE_INDEX)
    text_add(&text, STATE_FILE);
  else
    text_format(&text, STREAM_FILE_PREFIX "%u%s", stream->index,
                stream->cursor.switched ? "_large" : "");
  if (stream->cursor.part)
    text_format(&text, ".%u", stream->cursor.part);
}

static void next_part(struct stream *stream) {
  sys_close(&stream->fd);
  stream->cursor.part++;
  stream->cursor.file_size = 0;
  stream_save(stream);
}

static int open_file(struct stream *stream, bool create) {
  char name[48];
  file_name(stream, name);
  stream->fd = create ? sys_create(stream->folder->fd, name, O_WRONLY | O_TRUNC)
                      : sys_open(stream->folder->fd, name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK, 0);
  return stream->fd < 0 ? stream->fd : 0;
}

static int remove_file(struct stream *stream) {
  char name[48];
  file_name(stream, name);
  sys_close(&stream->fd);
  return (int)sys_call(SYS_unlinkat, stream->folder->fd, name, 0);
}

int stream_mend(struct drain *drain, struct stream *stream) {
  if (drain_sends(drain))
    return 0;
  int error = stream->fd < 0 ? open_file(stream, false) : 0;
  if (error && error != -ENOENT)
    return error;
  uint64_t size = error ? 0 : larger(sys_file_size(stream->fd), 0),
           wanted = stream->cursor.file_size;
  if (size < wanted) /* Deleted under the size cap, or cut by someone else. */
    next_part(stream);
  else if (!error && !wanted)
    return remove_file(stream);
  return size > wanted ? sys_truncate(stream->fd, wanted) : 0;
}

static bool was_deleted(int fd) {
  struct statx status = {0};
  return sys_call(SYS_statx, fd, "", AT_EMPTY_PATH, STATX_NLINK, &status) == 0 && !status.stx_nlink;
}

static int write_to_file(struct drain *drain, struct stream *stream, struct iovec *parts, int count,
                         uint64_t size) {
  struct stream_cursor *cursor = &stream->cursor;
  bool rotates = drain->max_size && stream->saved && stream->index != STATE_INDEX;
  if (rotates && cursor->file_size &&
      (cursor->file_size >= rotation_size(drain) || (stream->fd >= 0 && was_deleted(stream->fd))))
    next_part(stream);
  int error = stream->fd < 0 && cursor->file_size ? stream_mend(drain, stream) : 0;
  if (!error && stream->fd < 0)
    error = open_file(stream, true);
  if (error)
    return error;
  error = sys_write_at(stream->fd, parts, count, cursor->file_size);
  if (!error)
    cursor->file_size += size;
  else if (cursor->file_size)
    sys_truncate(stream->fd, cursor->file_size);
  else
    remove_file(stream);
  return error;
}

static int deliver(struct drain *drain, struct stream *stream, struct packet_head *head,
                   const void *events, size_t size) {
  struct sink *sink = drain->sink;
  struct iovec parts[2] = {{head, sizeof *head}, {(void *)events, size}};
  int error = 0, count = 2;
  if (sink && (sink->pack_packet || sink->send)) {
    text_cut(&drain->packed, 0);
    if (sink->pack_packet) {
      error = sink->pack_packet(sink, head, drain->header->settings.context, events, size,
                                &drain->packed);
    } else {
      text_add_bytes(&drain->packed, head, sizeof *head);
      text_add_bytes(&drain->packed, events, size);
    }
    if (error || drain->packed.failed)
      return error ? error : -ENOMEM;
    parts[0] = (struct iovec){drain->packed.bytes, drain->packed.length};
    count = 1;
  }
  uint64_t total = parts[0].iov_len + (count == 2 ? size : 0);
  if (sink && sink->send) {
    char name[48];
    file_name(stream, name);
    error = sink->send(sink, stream->folder->uuid, stream->folder->name, name, parts[0].iov_base,
                       total);
  } else {
    error = write_to_file(drain, stream, parts, count, total);
  }
  if (!error) {
    ADD(drain->header->bytes_written, total);
    prune_count(drain, total);
  }
  return error;
}

static int append(struct drain *drain, struct stream *stream, const struct ring_packet *packet,
                  const void *events) {
  struct stream_cursor *cursor = &stream->cursor;
  bool is_state = stream->index == STATE_INDEX;
  uint64_t discarded = larger(packet->discarded, cursor->discarded);
  struct packet_head head = {
      .magic = CTF_MAGIC,
      .stream_id = is_state ? STATE_STREAM : stream_class_id(stream->channel, cursor->large),
      .stream_instance_id = 2 * stream->index + !!cursor->large,
      .timestamp_begin = larger(packet->time_begin, cursor->time),
      .timestamp_end = larger(packet->time_end, cursor->time),
      .content_size = 8 * (sizeof head + packet->size),
      .packet_size = 8 * (sizeof head + packet->size),
      .packet_seq_num = cursor->sequence,
      .events_discarded = discarded - smaller(cursor->discard_base, discarded),
      .cpu_id = packet->cpu,
      .tid = packet->tid,
  };
  memcpy(head.uuid, stream->folder->uuid, sizeof head.uuid);
  memcpy(head.thread_name, packet->thread_name, sizeof head.thread_name);
  int error = deliver(drain, stream, &head, events, packet->size);
  if (!error) {
    cursor->sequence++;
    cursor->time = head.timestamp_end;
    cursor->discarded = discarded;
    cursor->begun = true;
  }
  return error;
}

int stream_append(struct drain *drain, struct stream *stream, const struct ring_packet *packet,
                  const void *events) {
  struct stream_cursor *cursor = &stream->cursor;
  int error = stream->folder->snapshot ? 0 : folder_open(drain);
  if (!error && !stream->folder->snapshot)
    error = describe(drain, stream->folder, false);
  if (error)
    return error;
  if (packet->large && !cursor->large) {
    /* The header type belongs to the stream class, so a new stream takes over. */
    sys_close(&stream->fd);
    if (cursor->begun)
      *cursor = (struct stream_cursor){.packet = cursor->packet,
                                       .time = cursor->time,
                                       .discarded = cursor->discarded,
                                       .discard_base = cursor->discarded,
                                       .events_total = cursor->events_total,
                                       .switched = true};
    cursor->large = true;
    stream_save(stream);
  }
  if (!cursor->begun) {
    /* Readers count losses from one packet to the next, so they need one to start from. */
    struct ring_packet empty = *packet;
    empty.size = 0;
    empty.discarded = 0;
    empty.time_end = empty.time_begin;
    if ((error = append(drain, stream, &empty, NULL)))
      return error;
    stream_save(stream);
  }
  return append(drain, stream, packet, events);
}

int stream_append_count(struct drain *drain, struct stream *stream, uint64_t discarded) {
  uint64_t time = larger(stream->cursor.time, drain->clock.origin.ticks);
  struct ring_packet packet = {.time_begin = time,
                               .time_end = time,
                               .discarded = discarded,
                               .tid = drain->header->process.pid,
                               .large = stream->index != STATE_INDEX &&
                                        drain->header->settings.header == HEADER_LARGE};
  return stream_append(drain, stream, &packet, NULL);
}
