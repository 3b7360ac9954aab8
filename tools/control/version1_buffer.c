/* The one place that knows both the layout of version 1 and the current one. */
#include "tools/control/version1_buffer.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <uuid/uuid.h>

#include "libctftrace/session/requests.h"
#include "tools/util/message.h"

/* What is absent reads as zeros. A file is not mapped: touching a hole would take memory. */
static void get(const struct v1_buffer *old, uint64_t offset, void *to, size_t size) {
  ssize_t got = offset < old->size ? (ssize_t)smaller(size, old->size - offset) : 0;
  if (got && old->whole)
    memcpy(to, old->whole + offset, got);
  else if (got && (got = pread(old->fd, to, got, (off_t)offset)) < 0)
    die(EXIT_FAILED, "cannot read a buffer: %m");
  memset((char *)to + got, 0, size - got);
}

int v1_read_header(struct v1_buffer *old) {
  const struct v1_header *h = &old->header;
  get(old, 0, &old->header, sizeof old->header);
  if (h->magic != V1_BUFFER_MAGIC)
    return h->magic ? -EBADMSG : -EAGAIN;
  if (h->version != 1)
    return -EPROTONOSUPPORT;
  bool fits = h->catalog_used <= h->catalog_size && h->catalog_size <= 1U << 30 &&
              h->rings_offset == h->catalog_offset + h->catalog_size &&
              h->rings_offset < old->size && h->ring_count <= h->ring_limit &&
              h->ring_limit <= V1_RING_LIMIT && h->packet_slots && h->packet_slots <= 65536 &&
              h->ring_stride < 1U << 31 &&
              h->data_offset + (uint64_t)h->block_size * h->block_count <= h->ring_stride;
  return fits ? 0 : -EBADMSG;
}

static uint64_t ring_offset(const struct v1_buffer *old, uint32_t index) {
  return old->header.rings_offset + index * old->header.ring_stride;
}

struct v1_ring v1_ring_at(const struct v1_buffer *old, uint32_t index) {
  struct v1_ring ring;
  get(old, ring_offset(old, index), &ring, sizeof ring);
  return ring;
}

/* The open packet comes as if it were closed. */
static struct ring_packet packet_at(const struct v1_buffer *old, uint32_t index,
                                    const struct v1_ring *ring, uint64_t number) {
  struct v1_packet p;
  get(old, ring_offset(old, index) + sizeof *ring + number % old->header.packet_slots * sizeof p,
      &p, sizeof p);
  if (number == ring->turn / 2) {
    p.size = ring->commit & 0xfffff;
    p.events = ring->commit >> 20 & 0xffff;
    p.time_end = ring->base[ring->commit >> 36 & 1] + (ring->commit >> 37);
  }
  struct ring_packet packet = {.size = p.size,
                               .events = p.events,
                               .time_end = p.time_end,
                               .discarded = p.discarded,
                               .time_begin = p.time_begin,
                               .events_before = p.events_before,
                               .begin = p.begin,
                               .tid = p.tid,
                               .cpu = p.cpu,
                               .large = p.large};
  memcpy(packet.thread_name, p.thread_name, sizeof p.thread_name);
  return packet;
}

static void cut_start(struct ring_packet *packet, const struct v1_cursor *written, bool aligned) {
  uint32_t bytes = smaller(round_up(written->offset, aligned ? 8 : 1), packet->size);
  uint32_t events = smaller(written->events, packet->events);
  packet->begin += bytes;
  packet->size -= bytes;
  packet->events_before += events;
  packet->events -= events;
  if (events)
    packet->time_begin = smaller(written->time, packet->time_end);
}

/* Events and losses count from the cursor on, or readers would take the rest for a gap. */
static bool translate_ring(const struct v1_buffer *old, uint32_t index, struct v1_cursor written,
                           struct ring *ring, unsigned char *data) {
  struct v1_ring from = v1_ring_at(old, index);
  uint32_t slots = old->header.packet_slots;
  uint64_t end = from.turn / 2 + from.turn % 2, base = 0;
  uint64_t first = larger(written.packet, larger(from.oldest, end - smaller(end, slots)));
  ring->turn = 2 * end;
  ring->oldest = ring->tail = ring->cursor.copy[0].packet = first;
  if (!data)
    ring->tail = v1_cursor_of(&from.cursor).packet;
  ring->discarded = from.discarded - smaller(written.discarded, from.discarded);
  ring->channel = from.channel;
  ring->block_size = old->header.block_size;
  ring->capacity = old->header.block_size * old->header.block_count;
  ring->extent = ring->reserved = smaller(from.reserved, ring->capacity);
  bool has_more = ring->discarded;
  for (uint64_t n = first; n < end; n++) {
    struct ring_packet packet = packet_at(old, index, &from, n);
    if (n == written.packet) {
      cut_start(&packet, &written, from.channel & V1_CHANNEL_ALIGNED);
      base = packet.events_before;
    }
    packet.events_before -= base;
    packet.discarded -= smaller(written.discarded, packet.discarded);
    ring->packets[n % slots] = packet;
    has_more |= packet.events;
    if (data && (uint64_t)packet.begin + packet.size <= ring->extent)
      get(old, ring_offset(old, index) + old->header.data_offset + packet.begin,
          data + packet.begin, packet.size);
  }
  return has_more;
}

/* Records have the same form. Notes that are in the trace lose their kind, and are passed over. */
static bool translate_catalog(const struct v1_buffer *old, uint64_t written, unsigned char *to) {
  uint64_t end = old->header.catalog_used;
  bool has_more = false;
  get(old, old->header.catalog_offset, to, end);
  for (uint64_t at = 0; at + sizeof(struct record_head) <= end;) {
    struct record_head *record = (void *)(to + at);
    if (record->kind == RECORD_NOTE && at < written)
      record->kind = 0;
    has_more |= record->kind == RECORD_NOTE;
    at += round_up(sizeof *record + (uint64_t)record->size, 8);
  }
  return has_more;
}

#define COPY_TEXT(to, from) copy_shared_text(to, from, smaller(sizeof(to), sizeof(from)))

static struct clock_pair pair_of(struct v1_pair pair) {
  return (struct clock_pair){pair.ticks, pair.monotonic_ns, pair.wall_ns};
}

static void translate_header(const struct v1_header *from, struct buffer_header *to) {
  to->magic = BUFFER_MAGIC;
  to->version = FORMAT_VERSION;
  to->directory_id = from->directory_id;
  to->clock = (struct trace_clock){.origin = pair_of(from->origin),
                                   .frequency = from->fixed_frequency,
                                   .counts_cycles = from->counts_cycles};
  /* Version 1 keeps a seed, and its traces have the hash of that. */
  uuid_generate_sha1(to->clock.uuid, (const uuid_t){"ctftrace-uuid-1"},
                     (const char *)from->clock_uuid, sizeof from->clock_uuid);
  to->frequency = from->frequency;
  to->latest = pair_of(from->latest);
  to->packing = from->packing;
  to->flight = from->flight;
  to->context = from->context;
  to->header_choice = from->header_choice;
  to->catalog_used = from->catalog_used;
  to->discarded = from->discarded;
  to->reserved = from->reserved;
  to->ring_count = from->ring_count;
  for (int i = 0; i < 4; i++)
    to->class_records += to->id_limits[i] = from->class_count[i];
  to->ending = from->ending == V1_ENDING_CRASH  ? ENDING_CRASH
               : from->ending == V1_ENDING_EXIT ? ENDING_EXIT
                                                : ENDING_NONE;
  to->process = (struct process_info){.pid = from->pid,
                                      .ppid = from->ppid,
                                      .forked = from->forked,
                                      .start_time = from->origin.ticks};
  memcpy(to->process.id, from->process_id, sizeof from->process_id);
  COPY_TEXT(to->process.name, from->name);
  COPY_TEXT(to->process.hostname, from->hostname);
  COPY_TEXT(to->process.command, from->command);
  COPY_TEXT(to->process.cwd, from->cwd);
  COPY_TEXT(to->ending_cause, from->ending_cause);
  COPY_TEXT(to->rules[0], from->rules[from->rules_generation & 1]);
  COPY_TEXT(to->output, from->output);
}

static struct geometry plan(const struct v1_header *from) {
  struct geometry g = {.catalog_offset = HEAD_SIZE,
                       .catalog_size = round_up(from->catalog_used + 1, LAYOUT_ALIGN),
                       .ring_limit = larger(from->ring_count, 1),
                       .block_size = from->block_size,
                       .block_count = from->block_count,
                       .packet_slots = from->packet_slots};
  g.rings_offset = g.catalog_offset + g.catalog_size;
  g.data_offset = round_up(sizeof(struct ring) + g.packet_slots * sizeof(struct ring_packet), 4096);
  g.ring_stride = round_up(g.data_offset + (uint64_t)g.block_size * g.block_count, LAYOUT_ALIGN);
  return g;
}

bool v1_translate(const struct v1_buffer *old, const struct v1_cursor *written, bool with_events,
                  struct buffer *buffer) {
  struct geometry g = plan(&old->header);
  uint32_t rings = old->header.ring_count;
  uint64_t size = g.rings_offset + g.ring_limit * g.ring_stride + LAYOUT_ALIGN;
  int fd = memfd_create("ctftrace", MFD_CLOEXEC);
  unsigned char *bytes = fd < 0 || size > SIZE_MAX || ftruncate(fd, (off_t)size)
                             ? MAP_FAILED
                             : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (bytes == MAP_FAILED)
    die(EXIT_FAILED, "cannot copy the buffer of process %u in memory: %m", old->header.pid);
  struct buffer_header *header = (void *)bytes;
  struct v1_cursor notes = written ? written[rings] : (struct v1_cursor){0};
  translate_header(&old->header, header);
  header->geometry = g;
  header->discarded -= smaller(notes.discarded, header->discarded);
  bool has_more = header->discarded;
  has_more |= with_events && translate_catalog(old, notes.packet, bytes + g.catalog_offset);
  for (uint32_t i = 0; i < rings; i++) {
    unsigned char *at = bytes + g.rings_offset + i * g.ring_stride;
    struct ring *ring = (void *)at;
    has_more |= translate_ring(old, i, written ? written[i] : (struct v1_cursor){0}, ring,
                               with_events ? at + g.data_offset : NULL);
  }
  munmap(bytes, size);
  int error = buffer_open_file(buffer, fd);
  if (error)
    die(EXIT_FAILED, "cannot copy the buffer of process %u in memory: %s", old->header.pid,
        strerror(-error));
  close(fd);
  return has_more;
}
