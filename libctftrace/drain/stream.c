/* Picks a stream for each packet, and appends so that a kill at any moment can be mended. */
#include "libctftrace/drain/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "common/base/sys.h"
#include "libctftrace/drain/disk.h"
#include "libctftrace/drain/folder.h"
#include "libctftrace/drain/prune.h"

/* Stock readers open every stream at once. With the merged ones, these stay well below 1,024. */
enum { DIRECT_LIMIT = 384, CLASS_LIMIT = 192, STATE_LIMIT = 32 };
enum { GATHER_SIZE = 16384, WRITE_SIZE = 262144, DISK_BLOCK = 4096 };

/* Babeltrace 2 sorts the packets of a stream's parts by the nanosecond in which they begin, and
 * swaps those that tie. So many ticks are at least one. */
enum { BEGIN_STEP = 8 };

static void lock(struct drain *drain) {
  while (__atomic_exchange_n(&drain->lock, 1, __ATOMIC_ACQUIRE))
    sys_call(SYS_sched_yield);
}

static void unlock(struct drain *drain) {
  STORE_RELEASE(drain->lock, 0);
}

static uint32_t stream_count(const struct drain *drain) {
  return smaller(drain->journal->trace.stream_count, STREAM_LIMIT);
}

static void save(struct saved_stream *stream, const struct stream_state *state) {
  uint32_t other = !(stream->current & 1);
  stream->copy[other] = *state;
  STORE_RELEASE(stream->current, other);
}

static uint64_t owner_of(const struct piece *piece) {
  return (uint64_t)piece->process << 32 | piece->ring;
}

static uint32_t take_number(struct drain *drain, uint32_t class) {
  struct trace *trace = &drain->journal->trace;
  return class == STATE_STREAM ? trace->state_files++ : trace->event_files++;
}

static int add_stream(struct drain *drain, uint32_t class, bool is_merged) {
  struct trace *trace = &drain->journal->trace;
  uint32_t index = stream_count(drain);
  struct saved_stream *stream = &drain->journal->streams[index];
  if (index == STREAM_LIMIT)
    return -EMFILE;
  if (index >= trace->streams_reserved && !pages_populate(stream, STREAMS_AT_ONCE * sizeof *stream))
    return -ENOMEM;
  trace->streams_reserved = larger(trace->streams_reserved, round_up(index + 1, STREAMS_AT_ONCE));
  uint32_t number = take_number(drain, class);
  *stream = (struct saved_stream){
      .copy[0] = {.class = class, .number = number, .part = trace->links, .is_merged = is_merged}};
  STORE_RELEASE(trace->stream_count, index + 1);
  return (int)index;
}

/* The ring's own stream; else the free one that ends latest, which leaves the others for earlier
 * events; else a new one; else the stream of some other ring. */
static int choose(struct drain *drain, const struct stream_wish *wish) {
  const struct piece *piece = wish->first;
  const struct saved_stream *streams = drain->journal->streams;
  int best[2] = {-1, -1}; /* Without an owner, and with one. */
  uint32_t direct = 0, of_class = 0, class = piece->events ? piece->stream_class : STATE_STREAM;
  for (uint32_t i = 0, count = stream_count(drain); i <= count; i++) {
    uint32_t index = i ? i - 1 : wish->last;
    if (index >= count || (!i && (!piece->process || streams[index].owner != owner_of(piece))))
      continue;
    const struct stream_state *state = stream_state(&streams[index]);
    direct += i && !state->is_merged;
    of_class += i && !state->is_merged && state->class == class;
    bool fits = piece->events ? state->class == class && state->next_begin <= piece->time_begin &&
                                    state->is_merged == wish->is_merged
                              : !i || state->class == class;
    if (!fits || streams[index].use != STREAM_FREE)
      continue;
    if (!i)
      return (int)index;
    int *rival = &best[streams[index].owner != 0];
    if (*rival < 0 || (piece->events && stream_state(&streams[*rival])->time < state->time))
      *rival = (int)index;
  }
  if (best[0] >= 0)
    return best[0];
  if (wish->is_merged || !piece->events ||
      (direct < DIRECT_LIMIT && of_class < (class == STATE_STREAM ? STATE_LIMIT : CLASS_LIMIT)))
    return add_stream(drain, class, wish->is_merged);
  return best[1] >= 0 ? best[1] : -EBUSY;
}

void stream_file_name(const struct stream_state *state, char name[48]) {
  struct text text = text_in(name, 48);
  if (state->class != STATE_STREAM)
    text_format(&text, STREAM_FILE_PREFIX "%u", state->number);
  else if (state->number)
    text_format(&text, STATE_FILE "_%u", state->number);
  else
    text_add(&text, STATE_FILE);
  if (state->part)
    text_format(&text, ".%u", state->part);
}

static int open_file(const struct drain *drain, const struct stream_state *state) {
  char name[48];
  stream_file_name(state, name);
  return state->file_size ? sys_open(drain->folder_fd, name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK, 0)
                          : sys_create(drain->folder_fd, name, O_WRONLY | O_TRUNC);
}

static void cut_back(const struct drain *drain, const struct stream_state *state, int *fd) {
  char name[48];
  stream_file_name(state, name);
  if (!state->file_size) {
    sys_close(fd);
    sys_call(SYS_unlinkat, drain->folder_fd, name, 0);
  } else if (sys_file_size(*fd) > (int64_t)state->file_size) {
    sys_truncate(*fd, state->file_size);
  }
}

/* Goes on in a file that readers take for a stream of its own. */
static void renumber(struct drain *drain, struct stream_state *state) {
  lock(drain);
  *state = (struct stream_state){.commits = state->commits,
                                 .class = state->class,
                                 .number = take_number(drain, state->class),
                                 .is_merged = state->is_merged};
  unlock(drain);
}

/* Merged packets may begin in the same nanosecond, so such a stream cannot have parts. */
static void end_file(struct drain *drain, struct stream_state *state) {
  state->part++;
  state->file_size = 0;
  if (state->is_merged)
    renumber(drain, state);
}

static void next_part(struct append *append) {
  sys_close(&append->fd);
  end_file(append->drain, &append->state);
  save(&append->drain->journal->streams[append->index], &append->state);
}

/* A file that the size cap has deleted, or that someone has cut, is followed by a new part. */
static int open_stream(struct append *append) {
  struct drain *drain = append->drain;
  struct stream_state *state = &append->state;
  bool is_capped = drain->settings.max_size && !drain->journal->trace.snapshot;
  if (is_capped && state->file_size && !append->is_last_word &&
      ((state->class != STATE_STREAM && state->file_size >= rotation_size(drain)) ||
       (append->fd >= 0 && sys_is_deleted(append->fd))))
    next_part(append);
  if (append->fd >= 0)
    return 0;
  append->fd = open_file(drain, state);
  if (state->file_size &&
      (append->fd == -ENOENT ||
       (append->fd >= 0 && sys_file_size(append->fd) < (int64_t)state->file_size))) {
    next_part(append);
    append->fd = open_file(drain, state);
  }
  return append->fd < 0 ? append->fd : 0;
}

static int *kept_fd(struct drain *drain, uint32_t index) {
  return index < drain->files_kept ? &drain->stream_fds[index] : NULL;
}

int append_begin(struct append *append, struct stream_wish wish) {
  struct drain *drain = append->drain;
  lock(drain);
  int index = append->is_last_word && wish.last < stream_count(drain) ? (int)wish.last
                                                                      : choose(drain, &wish);
  struct saved_stream *stream = &drain->journal->streams[index < 0 ? 0 : index];
  if (index >= 0) {
    STORE(stream->use, STREAM_WRITING);
    if (wish.first->events)
      stream->owner = wish.may_own ? owner_of(wish.first) : 0;
  }
  unlock(drain);
  if (index < 0)
    return index;
  append->index = index;
  append->state = *stream_state(stream);
  append->size = 0;
  append->is_merged = wish.is_merged;
  append->fd = kept_fd(drain, index) ? *kept_fd(drain, index) : -1;
  text_cut(append->out, 0);
  int error = drain_sends(drain) ? 0 : open_stream(append);
  return error ? append_end(append, error) : 0;
}

/* The file system is asked again after a few megabytes, as others write to it too. */
static int write_if_room(struct append *append, struct iovec parts[2], uint64_t size) {
  enum { BETWEEN_LOOKS = 4 << 20, FOR_METADATA = 32768 };
  struct drain *drain = append->drain;
  uint64_t at = append->state.file_size;
  uint64_t needed = round_up(at + size, DISK_BLOCK) - round_up(at, DISK_BLOCK);
  lock(drain);
  if (drain->disk_allowance < needed) {
    uint64_t allowance = disk_allowance(append->fd);
    drain->disk_allowance =
        smaller(allowance - smaller(allowance, FOR_METADATA + drain->disk_promised),
                larger(needed, BETWEEN_LOOKS));
  }
  bool fits = drain->disk_allowance >= needed;
  uint64_t taken = fits ? needed : 0;
  drain->disk_allowance -= taken;
  drain->disk_promised += taken;
  unlock(drain);
  ADD(drain->journal->unpruned, taken);
  int error = fits || append->is_last_word ? sys_write_at(append->fd, parts, 2, at) : -ENOSPC;
  lock(drain);
  drain->disk_promised -= taken;
  unlock(drain);
  return error;
}

/* Writes what has been gathered, and then these events. */
static int write_out(struct append *append, const void *events, size_t size) {
  struct drain *drain = append->drain;
  struct text *out = append->out;
  struct iovec parts[2] = {{out->bytes, out->length}, {(void *)events, size}};
  uint64_t total = out->length + size;
  int error = out->failed ? -ENOMEM : 0;
  if (!error && total && drain_sends(drain)) {
    char name[48];
    struct sink_trace trace = sink_trace_of(drain);
    stream_file_name(&append->state, name);
    error = drain->sink->send(drain->sink, &trace, name, out->bytes, total);
  } else if (!error && total) {
    error = write_if_room(append, parts, total);
  }
  append->state.file_size += total;
  append->size += total;
  if (out->failed)
    text_free(out);
  text_cut(out, 0);
  return error;
}

static int add_packet(struct append *append, const struct piece *piece) {
  struct drain *drain = append->drain;
  struct stream_state *state = &append->state;
  state->sequence += piece->packets_lost; /* Readers report the gap in the numbers. */
  uint64_t begin = larger(piece->time_begin,
                          piece->events || append->is_merged ? state->time : state->next_begin);
  struct packet_head head = {
      .magic = CTF_MAGIC,
      .stream_id = state->class,
      .stream_instance_id = 2ULL * state->number + (state->class == STATE_STREAM),
      .ring_events_before = piece->events_before,
      .ring_discarded = piece->discarded,
      .ring_waited_ns = piece->waited_ns,
      .process = piece->process,
      .ring = piece->ring,
      .event_count = piece->events,
      .pid = piece->pid,
      .timestamp_begin = begin,
      .timestamp_end = larger(piece->time_end, begin),
      .content_size = 8 * (sizeof head + piece->size),
      .packet_size = 8 * (sizeof head + piece->size),
      .packet_seq_num = state->sequence++,
      .events_discarded = state->discarded += piece->lost,
      .cpu_id = piece->cpu,
      .tid = piece->tid,
  };
  memcpy(head.uuid, drain->journal->trace.packet_uuid, sizeof head.uuid);
  memcpy(head.thread_name, piece->thread_name, sizeof head.thread_name);
  state->time = head.timestamp_end;
  state->next_begin = larger(state->time, begin + BEGIN_STEP);
  if (drain->sink && drain->sink->pack_packet) {
    int error = drain->sink->pack_packet(drain->sink, &head, drain->settings.context, piece->bytes,
                                         piece->size, append->out);
    if (error)
      return error;
  } else {
    text_add_bytes(append->out, &head, sizeof head);
    if (piece->size > GATHER_SIZE && !drain_sends(drain))
      return write_out(append, piece->bytes, piece->size);
    text_add_bytes(append->out, piece->bytes, piece->size);
  }
  return drain_sends(drain) || append->out->length > WRITE_SIZE ? write_out(append, NULL, 0) : 0;
}

/* Trace Compass shows a loss after the events of the packet that counts it. So a loss that is known
 * to precede the events gets a packet of its own, if the stream has the time free. */
static int add_loss_and_events(struct append *append, const struct piece *piece) {
  uint64_t from = larger(piece->lost_after + 1, append->state.next_begin);
  if (!piece->lost || !piece->lost_after || from + BEGIN_STEP > piece->time_begin)
    return add_packet(append, piece);
  struct piece loss = *piece, events = *piece;
  loss.size = loss.events = 0;
  loss.time_begin = from;
  loss.time_end = piece->time_begin - 1;
  events.lost = events.packets_lost = 0;
  return add_packet(append, &loss) ?: add_packet(append, &events);
}

int append_piece(struct append *append, const struct piece *piece) {
  /* Readers count losses from one packet to the next, so they need one to start from. */
  uint64_t time = piece->time_begin - smaller(piece->time_begin, BEGIN_STEP);
  struct piece empty = {.time_begin = time,
                        .time_end = time,
                        .process = piece->process,
                        .pid = piece->pid,
                        .ring = piece->ring,
                        .tid = piece->tid,
                        .cpu = piece->cpu};
  memcpy(empty.thread_name, piece->thread_name, sizeof empty.thread_name);
  int error = append->state.sequence ? 0 : add_packet(append, &empty);
  return error ? error : add_loss_and_events(append, piece);
}

int append_end(struct append *append, int error) {
  struct drain *drain = append->drain;
  struct journal *journal = drain->journal;
  struct saved_stream *stream = &journal->streams[append->index];
  if (!error)
    error = write_out(append, NULL, 0);
  if (error && append->fd >= 0)
    cut_back(drain, stream_state(stream), &append->fd);
  if (!error && !append->is_last_word) {
    append->state.commits++;
    save(stream, &append->state);
    ADD(journal->totals.bytes, append->size);
    ADD(journal->trace.bytes, append->size);
    ADD(journal->trace.state_bytes, append->state.class == STATE_STREAM ? append->size : 0);
  }
  if (kept_fd(drain, append->index))
    *kept_fd(drain, append->index) = append->fd;
  else
    sys_close(&append->fd);
  lock(drain);
  STORE(stream->use, append->is_last_word && !error ? STREAM_WRITING : STREAM_FREE);
  unlock(drain);
  return error;
}

void streams_disown(struct drain *drain, uint32_t serial) {
  lock(drain);
  for (uint32_t i = 0; i < stream_count(drain); i++)
    if (drain->journal->streams[i].owner >> 32 == serial)
      drain->journal->streams[i].owner = 0;
  unlock(drain);
}

int streams_mend(struct drain *drain) {
  for (uint32_t i = 0; i < stream_count(drain); i++) {
    struct saved_stream *stream = &drain->journal->streams[i];
    if (stream->use != STREAM_WRITING)
      continue;
    int error = folder_open(drain);
    int fd = error                             ? error
             : stream_state(stream)->file_size ? open_file(drain, stream_state(stream))
                                               : -ENOENT;
    if (fd < 0 && fd != -ENOENT)
      return fd;
    if (!error)
      cut_back(drain, stream_state(stream), &fd);
    sys_close(&fd);
    stream->use = STREAM_RETIRED;
  }
  return 0;
}

void streams_renew_state(struct drain *drain) {
  struct trace *trace = &drain->journal->trace;
  trace->notes_generation = ++drain->journal->generations;
  trace->state_bytes = trace->first_state_bytes = 0;
  for (uint32_t i = 0; i < stream_count(drain); i++) {
    struct saved_stream *stream = &drain->journal->streams[i];
    struct stream_state state = *stream_state(stream);
    char name[48], retired[64];
    if (state.class == STATE_STREAM) {
      /* The cap now takes it for a file of events, as new as any that needs it. */
      stream_file_name(&state, name);
      format_into(retired, sizeof retired, STREAM_FILE_PREFIX "%s", name);
      sys_call(SYS_utimensat, drain->folder_fd, name, NULL, AT_SYMLINK_NOFOLLOW);
      sys_rename(drain->folder_fd, name, retired, false);
      renumber(drain, &state);
    } else if (state.file_size) {
      end_file(drain, &state);
    }
    save(stream, &state);
  }
  folder_close(drain);
}
