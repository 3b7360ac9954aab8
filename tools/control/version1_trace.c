/* Finds where the files of version 1 end, and has the current drain write the rest. */
#include "tools/control/version1_trace.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <ctfread.h>

#include "common/base/sys.h"
#include "common/elf/dynamic.h"
#include "libctftrace/drain/folder.h"
#include "libctftrace/ring/reader.h"
#include "libctftrace/session/requests.h"
#include "tools/pack/key.h"
#include "tools/util/message.h"

struct job {
  const struct v1_buffer *old;
  const char *key_file;
  int output, folder;        /* `folder`: the trace or the last snapshot; -1 where there is none. */
  char path[PATH_MAX + 256]; /* Of that. */
  struct v1_cursor *written; /* As v1_translate() takes them. */
};

/* A drain that was killed may have written past its cursor. */
static int cut_file(const struct job *job, uint32_t index) {
  const struct v1_cursor *cursor = &job->written[index];
  char name[48];
  int length =
      index == job->old->header.ring_count
          ? sprintf(name, STATE_FILE)
          : sprintf(name, STREAM_FILE_PREFIX "%u%s", index, cursor->switched ? "_large" : "");
  if (cursor->part)
    sprintf(name + length, ".%u", cursor->part);
  int fd = sys_open(job->folder, name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK, 0), error = 0;
  if (fd < 0)
    return fd == -ENOENT ? 0 : fd;
  if (!cursor->file_size)
    error = (int)sys_call(SYS_unlinkat, job->folder, name, 0);
  else if (sys_file_size(fd) > (int64_t)cursor->file_size)
    error = sys_truncate(fd, cursor->file_size);
  close(fd);
  return error;
}

static int follow_trace(struct job *job) {
  uint32_t rings = job->old->header.ring_count;
  int error = 0;
  for (uint32_t i = 0; i < rings; i++) {
    struct v1_ring ring = v1_ring_at(job->old, i);
    job->written[i] = v1_cursor_of(&ring.cursor);
  }
  if (job->folder >= 0)
    job->written[rings] = v1_cursor_of(&job->old->header.state);
  for (uint32_t i = 0; job->folder >= 0 && i <= rings && !error; i++)
    error = cut_file(job, i);
  return error;
}

/* Of the events in an item's packet, before any packing. */
static uint64_t plain_bytes(const struct ctfread_item *item) {
  const struct ctfread_value *context = item->scope[CTFREAD_PACKET_CONTEXT];
  const struct ctfread_value *plain = ctfread_member(context, codec_field_names[CODEC_PLAIN_SIZE]),
                             *content = ctfread_member(context, "content_size");
  if (plain || !content)
    return plain ? plain->u / 8 : 0;
  uint64_t size = content->u / 8 - V1_PACKET_HEAD_SIZE;
  for (int i = 0; i < CODEC_FIELDS; i++) {
    const struct ctfread_value *field = ctfread_member(context, codec_field_names[i]);
    if (field)
      size -= field->kind == CTFREAD_UNSIGNED ? ctfread_type_bits(field->type) / 8 : field->count;
  }
  return size;
}

/* Readers cannot tell a repeat across versions, so the new snapshot starts where the last ends. A
 * packet's number in a snapshot is its number in the ring, from the first of its header type. */
static void follow_snapshot(struct job *job) {
  struct ctfread *reader = open_reader(job->path, job->key_file, CTFREAD_BY_STREAM);
  uint32_t rings = job->old->header.ring_count;
  uint64_t *first_large = must_have(calloc(rings + 1, sizeof *first_large));
  for (uint32_t i = 0; i < rings; i++)
    first_large[i] = v1_ring_at(job->old, i).first_large;
  for (const struct ctfread_item *item; (item = ctfread_next(reader));) {
    const char *name = item->file ? base_name(item->file) : "";
    uint32_t index =
        skip_prefix(&name, STREAM_FILE_PREFIX) ? smaller(strtoul(name, NULL, 10), rings) : rings;
    struct v1_cursor *cursor = &job->written[index];
    if (item->kind == CTFREAD_DISCARDED)
      cursor->discarded += item->count;
    if (item->kind != CTFREAD_EVENT || index == rings)
      continue;
    bool large = ctfread_class_stream_id(item->event_class) % 2;
    /* An empty packet comes first. */
    uint64_t packet = ctfread_packet_number(item) - 1 + (large ? first_large[index] : 0);
    if (!cursor->begun || packet > cursor->packet)
      *cursor = (struct v1_cursor){.packet = packet,
                                   .offset = plain_bytes(item),
                                   .discarded = cursor->discarded,
                                   .begun = 1};
    if (packet == cursor->packet) {
      cursor->events++;
      cursor->time = item->cycles;
    }
  }
  free(first_large);
  ctfread_close(reader);
}

/* Metadata from a recording's first second has a rough frequency. The rest takes the same, if it is
 * about as early, as events would otherwise change places where the two traces meet. */
static void match_frequency(const struct job *job, struct buffer *buffer) {
  struct trace_clock *clock = &buffer->header->clock;
  struct ctfread *reader = open_reader(job->path, job->key_file, 0);
  const struct ctfread_item *item = NULL;
  int64_t last_ns;
  if (ctfread_span(reader, NULL, &last_ns)) {
    ctfread_seek(reader, last_ns, last_ns);
    while ((item = ctfread_next(reader)) && item->kind != CTFREAD_EVENT)
      continue;
  }
  uint64_t ns = item ? item->time_ns - clock->origin.wall_ns : 0, end = 0;
  uint64_t frequency = ns && ns < SECOND ? (item->cycles - clock->origin.ticks) * SECOND / ns : 0;
  for (uint32_t i = 0; i < buffer_ring_count(buffer); i++) {
    struct ring_packet packet;
    if (ring_look(buffer, i, ring_packet_count(buffer_ring(buffer, i)) - 1, &packet) ==
        PACKET_CLOSED)
      end = larger(end, packet.time_end);
  }
  if (end - clock->origin.ticks < 2 * frequency)
    clock->frequency = frequency;
  ctfread_close(reader);
}

static bool take_name(int dir, const char *name, void *folder) {
  (void)dir;
  snprintf(folder, FOLDER_SIZE, "%s", name);
  return false;
}

static int mark_finished(const struct v1_buffer *old) {
  uint32_t one = 1, at = offsetof(struct v1_header, finished);
  if (!old->whole)
    return sys_write_at(old->fd, &(struct iovec){&one, sizeof one}, 1, at);
  memcpy(old->whole + at, &one, sizeof one);
  return 0;
}

/* The trace is hidden until the buffer is marked, so a second try never repeats an event. */
static struct orphan write_stream(const struct job *job, struct buffer *buffer,
                                  struct orphan_order order, const char *hidden) {
  char path[PATH_MAX + 256], name[FOLDER_SIZE] = "";
  snprintf(path, sizeof path, "%s/%s", order.output, hidden);
  order.output = path;
  int error = sys_make_directory(job->output, hidden);
  if (error && error != -EEXIST)
    return (struct orphan){.error = error};
  int fd = sys_open(job->output, hidden, O_PATH | O_DIRECTORY | O_NOFOLLOW, 0);
  if (fd < 0)
    return (struct orphan){.error = fd};
  if (!sys_list(fd, ".", take_name, name) && *name)
    folder_remove(fd, name);
  close(fd);
  struct orphan orphan = buffer_finish_alone(buffer, order, NULL);
  if (!orphan.error)
    orphan.error = mark_finished(job->old);
  return orphan;
}

static int reveal(const struct job *job, const char *hidden, char folder[FOLDER_SIZE]) {
  char name[FOLDER_SIZE] = "", from[2 * FOLDER_SIZE];
  sys_list(job->output, hidden, take_name, name);
  snprintf(from, sizeof from, "%s/%s", hidden, name);
  int error = *name ? -EEXIST : 0;
  for (unsigned number = 1; error == -EEXIST; number++) {
    format_into(folder, FOLDER_SIZE, number > 1 ? "%s.%u" : "%s", name, number);
    error = sys_rename(job->output, from, folder, false);
  }
  unlinkat(job->output, hidden, AT_REMOVEDIR);
  return error;
}

static struct orphan write_rest(struct job *job, struct orphan_order order, const char *hidden) {
  const struct v1_header *header = &job->old->header;
  struct orphan orphan = {0};
  struct buffer buffer;
  if (header->flight && header->ending == V1_ENDING_EXIT && !header->snapshot_on_exit &&
      header->snapshot_requested == header->snapshot_done)
    return orphan;
  if (!header->flight && (orphan.error = follow_trace(job)))
    return orphan;
  if (header->flight && job->folder >= 0)
    follow_snapshot(job);
  bool has_more = v1_translate(job->old, job->written, true, &buffer);
  if (job->folder >= 0)
    match_frequency(job, &buffer);
  if (header->flight)
    orphan = buffer_finish_alone(&buffer, order, NULL);
  else if (has_more || job->folder < 0)
    orphan = write_stream(job, &buffer, order, hidden);
  buffer_close(&buffer);
  return orphan;
}

/* A folder without metadata has no packets either. */
static void open_folder(struct job *job, const char *output) {
  const struct v1_header *header = &job->old->header;
  char name[sizeof header->folder];
  copy_shared_text(name, header->folder, sizeof name);
  job->folder = -1;
  if ((header->folder_made || header->snapshots) && *name && *name != '.' && !strchr(name, '/'))
    job->folder = sys_open(job->output, name, O_PATH | O_DIRECTORY | O_NOFOLLOW, 0);
  snprintf(job->path, sizeof job->path, "%s/%s", output, name);
  if (job->folder < 0)
    return;
  unlinkat(job->folder, NEW_METADATA_FILE, 0);
  if (sys_call(SYS_faccessat, job->folder, METADATA_FILE, F_OK) == -ENOENT) {
    unlinkat(job->folder, UNFINISHED_FILE, 0);
    unlinkat(job->output, name, AT_REMOVEDIR);
    sys_close(&job->folder);
  }
}

struct orphan version1_finish(const struct v1_buffer *old, struct orphan_order order,
                              const char *key_file) {
  struct job job = {.old = old, .key_file = key_file};
  job.output = sys_open(AT_FDCWD, order.output, O_PATH | O_DIRECTORY, 0);
  if (job.output < 0)
    return (struct orphan){.error = job.output};
  char hidden[48];
  unsigned long long id;
  memcpy(&id, old->header.process_id, sizeof id);
  snprintf(hidden, sizeof hidden, NEW_SNAPSHOT_PREFIX "%016llx", id); /* A half-written one. */
  folder_remove(job.output, hidden);
  snprintf(hidden, sizeof hidden, ".recovering-%016llx", id);
  open_folder(&job, order.output);
  job.written = must_have(calloc(old->header.ring_count + 1, sizeof *job.written));
  struct orphan orphan =
      old->header.finished ? (struct orphan){0} : write_rest(&job, order, hidden);
  if (!orphan.error)
    orphan.error = reveal(&job, hidden, orphan.folder);
  orphan.is_finished = !orphan.error;
  if (orphan.is_finished && job.folder >= 0)
    unlinkat(job.folder, UNFINISHED_FILE, 0);
  free(job.written);
  sys_close(&job.folder);
  sys_close(&job.output);
  return orphan;
}
