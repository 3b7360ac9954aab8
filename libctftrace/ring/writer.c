/* The writing side of a ring, and the reason for each of its barriers.
 *
 * The writer publishes four things, and reader.c holds the other half of each:
 *
 *   commit   Released after an event's bytes. Without that, the drain copies half an event.
 *   turn     Released after a packet's fields, when it opens and when it closes. The reader loads
 *            it again after `commit`, which may by then belong to the next packet.
 *   rebases  Released, then a fence, before `base` is overwritten. Without that, a slow reader
 *            adds the ticks of an old commit word to a new base.
 *   oldest   Raised, then a fence, before a block or a packet's fields are used again. A snapshot
 *            copies, fences, and loads it. Without that, it keeps bytes that changed under it.
 *
 * The drain releases `tail` after it has read a packet, and the writer acquires it before reuse.
 * tests/model/ring.pml checks all five under weak ordering. `trim` is a plain lock. */
#include "libctftrace/ring/writer.h"

#include <string.h>

#include "common/base/sys.h"

enum {
  WINDOW = 1 << 27, /* The range of the shortest timestamp. */
  PAGE = 4096,
  ESSENTIAL = 16384, /* Of a ring's data. */
};

static size_t writer_size(const struct geometry *geometry) {
  return sizeof(struct ring_writer) + (geometry->block_count + 1) * sizeof(uint64_t);
}

static uint64_t slots_in(size_t bytes) {
  return (bytes - sizeof(struct ring)) / sizeof(struct ring_packet);
}

struct ring_writer *ring_writer_create(struct buffer *buffer, unsigned channel,
                                       uint32_t packet_limit) {
  struct geometry geometry = buffer->geometry;
  uint32_t index = LOAD(buffer->header->ring_count);
  /* An earlier try may have mapped this ring, and then found no memory for it. */
  struct area *mapping =
      index < buffer->rings_mapped ? &buffer->rings[index] : buffer_map_ring(buffer);
  if (!mapping)
    return NULL;
  /* A ring that was mapped short has shorter blocks. */
  size_t mapped = mapping->size - geometry.data_offset;
  geometry.block_size =
      smaller(geometry.block_size, larger(mapped / geometry.block_count / 8 * 8, 512));
  geometry.block_count = smaller(geometry.block_count, mapped / geometry.block_size);
  uint32_t capacity = geometry.block_size * geometry.block_count,
           reserved = smaller(PAGE, capacity);
  unsigned char *data = mapping->bytes + geometry.data_offset;
  struct ring_writer *writer = pages_alloc(writer_size(&geometry));
  if (!writer ||
      !buffer_reserve(buffer->header, buffer->budget, mapping->bytes, PAGE, NEED_ESSENTIAL) ||
      !buffer_reserve(buffer->header, buffer->budget, data, reserved, NEED_ESSENTIAL)) {
    pages_free(writer, writer_size(&geometry));
    return NULL;
  }
  *writer = (struct ring_writer){
      .ring = (struct ring *)mapping->bytes,
      .header = buffer->header,
      .budget = buffer->budget,
      .geometry = geometry,
      .mapping = *mapping,
      .data = data,
      .capacity = capacity,
      .reserved = reserved,
      .slots_reserved = slots_in(PAGE),
      .packet_limit = packet_limit ? packet_limit : BLOCK_MAX,
      .flight = buffer->header->flight,
      .aligned = channel & CHANNEL_ALIGNED,
  };
  *writer->ring = (struct ring){.channel = channel,
                                .extent = reserved,
                                .reserved = reserved,
                                .capacity = capacity,
                                .block_size = geometry.block_size};
  STORE_RELEASE(buffer->header->ring_count, index + 1);
  return writer;
}

void ring_writer_retire(struct ring_writer *writer) {
  pages_replace(writer->mapping.bytes, writer->mapping.size);
}

void ring_writer_free(struct ring_writer *writer) {
  pages_free(writer->mapping.bytes, writer->mapping.size);
  pages_free(writer, writer_size(&writer->geometry));
}

/* Keeps the drain from taking memory away. After it has, the ring starts again with none. */
static bool hold_memory(struct ring_writer *writer) {
  uint32_t seen = LOAD(writer->ring->trim);
  if (seen == TRIM_DRAIN || !__atomic_compare_exchange_n(&writer->ring->trim, &seen, TRIM_WRITER,
                                                         false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
    return false;
  if (seen == TRIM_DONE)
    writer->reserved = writer->block_end = writer->packet_end = 0;
  return true;
}

static bool release_memory(struct ring_writer *writer, bool result) {
  STORE_RELEASE(writer->ring->trim, TRIM_NONE);
  return result;
}

/* Memory is reserved from the start of the data, and doubles up to a block at a time. */
static bool reserve_to(struct ring_writer *writer, uint64_t end) {
  struct ring *ring = writer->ring;
  uint32_t have = writer->reserved;
  if (end <= have)
    return true;
  uint64_t step = smaller(have, writer->geometry.block_size - have % writer->geometry.block_size);
  end = smaller(round_up(larger(end, have + step), PAGE), writer->capacity);
  if (!buffer_reserve(writer->header, writer->budget, writer->data + have, end - have,
                      end <= ESSENTIAL ? NEED_ESSENTIAL : NEED_GROWTH))
    return false;
  writer->reserved = end;
  STORE(ring->reserved, LOAD(ring->reserved) + (end - have));
  STORE(ring->extent, larger(LOAD(ring->extent), end));
  return true;
}

/* The first page has the fields of enough packets for most threads. */
static bool reserve_slots(struct ring_writer *writer) {
  size_t rest = writer->geometry.data_offset - PAGE;
  if (writer->slots_reserved == slots_in(PAGE) && rest &&
      !buffer_reserve(writer->header, writer->budget, writer->mapping.bytes + PAGE, rest,
                      NEED_ESSENTIAL))
    return false;
  writer->slots_reserved = UINT64_MAX;
  return true;
}

void ring_reserve_all(struct ring_writer *writer) {
  if (!hold_memory(writer))
    return;
  reserve_slots(writer);
  while (writer->reserved < writer->capacity && reserve_to(writer, writer->reserved + 1))
    continue;
  release_memory(writer, true);
}

/* The inline code adds a header to `room`, and stores 8 bytes for it. */
static void set_room(struct ring_writer *writer) {
  uint32_t begin = writer->open.packet - writer->data;
  writer->open.room = smaller(writer->packet_end, writer->reserved) - begin - 8;
}

bool ring_extend(struct ring_writer *writer, size_t size) {
  if (!writer->open.commit)
    return false;
  uint64_t end = writer->open.packet - writer->data + word_bytes(LOAD(writer->ring->commit)) +
                 size + EVENT_OVERHEAD + 8;
  if (end > writer->packet_end || !hold_memory(writer))
    return false;
  bool fits = end <= writer->packet_end && reserve_to(writer, end);
  if (fits)
    set_room(writer);
  return release_memory(writer, fits);
}

static struct ring_packet *current_packet(const struct ring_writer *writer) {
  return &writer->ring->packets[writer->packets % writer->geometry.packet_slots];
}

static void close_packet(struct ring_writer *writer, uint32_t size, uint32_t events,
                         uint64_t time) {
  struct ring_packet *packet = current_packet(writer);
  STORE(packet->size, size);
  STORE(packet->events, events);
  STORE(packet->time_end, time);
  uint64_t discarded = LOAD(writer->ring->discarded);
  STORE(packet->dropped_within, discarded != packet->discarded);
  STORE(packet->discarded, discarded);
  writer->next = round_up(writer->open.packet - writer->data + size, 8);
  writer->events += events;
  writer->last_time = time;
  writer->open = (struct open_packet){0};
  STORE_RELEASE(writer->ring->turn, 2 * ++writer->packets);
}

static uint64_t base_of(const struct ring *ring, uint64_t word) {
  return LOAD(ring->base[!!(word & WORD_BASE_BIT)]);
}

void ring_close_packet(struct ring_writer *writer) {
  if (!writer->open.commit)
    return;
  uint64_t word = LOAD(writer->ring->commit);
  close_packet(writer, word_bytes(word), word_events(word),
               base_of(writer->ring, word) + (word >> CTFTRACE_WORD_TICKS_SHIFT));
}

void ring_close_with_event(struct ring_writer *writer) {
  close_packet(writer, writer->event_end, 1, writer->event_time);
}

static bool snapshot_needs_the_rest(struct ring_writer *writer) {
  const struct buffer_header *header = writer->header;
  uint32_t copied = LOAD(header->snapshot_copied);
  if (copied == LOAD(header->snapshot_requested) || copied != writer->snapshot_seen)
    writer->blocks_since_snapshot = 0;
  writer->snapshot_seen = copied;
  return writer->blocks_since_snapshot > writer->reserved / writer->geometry.block_size / 2;
}

/* Finds `count` blocks in a row, among the first `blocks`, whose packets are the oldest. Packets
 * before `*done` count as gone, so the lowest free blocks win: memory then follows what the ring
 * holds, and not its size. Raises `*done` past the packets in the blocks that it returns. */
static uint32_t oldest_blocks(const struct ring_writer *writer, uint32_t count, uint32_t blocks,
                              uint64_t *done) {
  uint64_t best = UINT64_MAX;
  uint32_t first = 0;
  for (uint32_t start = 0; start + count <= blocks && best > *done; start++) {
    uint64_t newest = *done;
    for (uint32_t block = start; block < start + count && newest < best; block++)
      newest = larger(newest, writer->used_until[block]);
    if (newest < best) {
      best = newest;
      first = start;
    }
  }
  *done = best;
  return first;
}

/* Finds where a packet of at least `size` bytes can begin, and sets `next` and `block_end`. Only in
 * flight mode may it overwrite packets from `tail` on. */
static bool find_space(struct ring_writer *writer, size_t size, uint64_t tail, uint64_t *oldest) {
  uint32_t block_size = writer->geometry.block_size, count = (size + block_size - 1) / block_size;
  if (writer->next + size <= writer->block_end && reserve_to(writer, writer->next + size))
    return true;
  if (writer->flight && !writer->impatient && snapshot_needs_the_rest(writer))
    return false;
  uint64_t gone = writer->flight ? *oldest : tail, done = gone;
  uint32_t first = oldest_blocks(writer, count, writer->capacity / block_size, &done);
  if (done == UINT64_MAX || (!writer->flight && done > tail))
    return false;
  if (!reserve_to(writer, first * block_size + size)) {
    if (!writer->flight || size > writer->reserved)
      return false;
    done = gone; /* Memory is short, so the ring makes do with what it has. */
    first = oldest_blocks(writer, count, (writer->reserved - size) / block_size + count, &done);
  }
  for (uint32_t block = first; block < first + count; block++)
    *oldest = larger(*oldest, writer->used_until[block]);
  writer->blocks_since_snapshot += count;
  writer->next = first * block_size;
  writer->block_end = writer->next + count * block_size;
  return true;
}

static bool open_packet(struct ring_writer *writer, size_t size, bool large, uint64_t now,
                        const struct packet_owner *owner) {
  struct ring *ring = writer->ring;
  uint64_t number = writer->packets, slots = writer->geometry.packet_slots;
  uint64_t tail = LOAD_ACQUIRE(ring->tail);
  uint64_t oldest = larger(LOAD(ring->oldest), number < slots ? 0 : number + 1 - slots);
  size += EVENT_OVERHEAD + 8;
  if ((!writer->flight && number - tail >= slots) ||
      (number >= writer->slots_reserved && !reserve_slots(writer)) ||
      !find_space(writer, size, tail, &oldest))
    return false;
  STORE(ring->oldest, oldest);
  __atomic_thread_fence(__ATOMIC_RELEASE);

  uint32_t begin = writer->next, block_size = writer->geometry.block_size;
  /* Later events of a packet stay in its first block, and within the commit word's range. */
  writer->packet_end = smaller(round_up(begin + 1, block_size), begin + writer->packet_limit);
  for (uint32_t block = begin / block_size; block <= (begin + size - 1) / block_size; block++)
    writer->used_until[block] = number + 1;
  writer->large = large;
  writer->tid = owner->tid;

  now = larger(now, writer->last_time);
  struct ring_packet *packet = current_packet(writer);
  *packet = (struct ring_packet){.discarded = LOAD(ring->discarded),
                                 .time_begin = now,
                                 .events_before = writer->events,
                                 .begin = begin,
                                 .tid = owner->tid,
                                 .cpu = owner->cpu,
                                 .large = large};
  memcpy(packet->thread_name, owner->name, sizeof packet->thread_name);
  STORE(ring->base[0], now);
  STORE_RELEASE(ring->commit, 0);
  STORE_RELEASE(ring->turn, 2 * number + 1);

  writer->open = (struct open_packet){&ring->commit, writer->data + begin, .base = now};
  writer->packet_end = larger(writer->packet_end, begin + 8);
  set_room(writer);
  return true;
}

bool ring_open_packet(struct ring_writer *writer, size_t size, bool large, uint64_t now,
                      const struct packet_owner *owner) {
  return hold_memory(writer) &&
         release_memory(writer, open_packet(writer, size, large, now, owner));
}

void ring_rename(struct ring_writer *writer, const char name[16]) {
  for (int i = 0; writer->open.commit && i < 16; i++)
    STORE(current_packet(writer)->thread_name[i], name[i]);
}

void ring_export(const struct ring_writer *writer, struct ctftrace_thread *to) {
  to->commit = writer->open.commit;
  to->packet = writer->open.packet;
  to->room = writer->open.room;
  to->header_size = ring_header_size(writer);
  to->id_span = ring_id_limit(writer) + 1;
  to->base = ring_base(writer);
  to->window = WINDOW;
}

bool ring_needs_drain(const struct ring_writer *writer) {
  uint64_t tail = LOAD(writer->ring->tail), slots = writer->geometry.packet_slots;
  if (writer->flight || writer->packets <= tail)
    return false;
  /* The small packets of short threads are left to gather. */
  uint32_t begin = LOAD(writer->ring->packets[tail % slots].begin);
  uint32_t block_size = writer->geometry.block_size;
  return writer->packets - tail >= smaller(slots / 4, 32) || !writer->open.commit ||
         begin / block_size != (writer->open.packet - writer->data) / block_size;
}

void ring_wait(struct ring_writer *writer, uint32_t seen, uint64_t timeout_ns) {
  /* The kernel compares `progress` after this store; ring_wake() orders its side. */
  __atomic_store_n(&writer->ring->waiting, 1, __ATOMIC_SEQ_CST);
  futex_wait(&writer->ring->progress, seen, timeout_ns);
}

/* The short event header, in the first bytes of the result as memory holds it. */
static uint64_t short_header(const struct ring_writer *writer, uint32_t id, uint64_t time) {
  unsigned id_bits = writer->large ? 16 : 5;
  if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
    return id | time << id_bits;
  return (uint64_t)id << (64 - id_bits) |
         time << (64 - 8 * ring_header_size(writer) + id_bits) >> id_bits;
}

static unsigned char *write_extended_header(const struct ring_writer *writer, unsigned char *at,
                                            uint32_t id, uint64_t time) {
  uint64_t escape = short_header(writer, ring_id_limit(writer), 0);
  memcpy(at, &escape, 2);
  at = mempcpy(at + (writer->large ? 2 : 1), &id, sizeof id);
  return mempcpy(at, &time, sizeof time);
}

unsigned char *ring_begin(struct ring_writer *writer, uint32_t id, uint64_t now) {
  struct ring *ring = writer->ring;
  uint64_t word = LOAD(ring->commit), base = base_of(ring, word);
  uint64_t last = base + (word >> CTFTRACE_WORD_TICKS_SHIFT);
  now = larger(now, last);
  if (now - base >= WINDOW) {
    word ^= WORD_BASE_BIT;
    base = now;
    STORE_RELEASE(ring->rebases, LOAD(ring->rebases) + 1);
    __atomic_thread_fence(__ATOMIC_RELEASE);
    STORE(ring->base[!!(word & WORD_BASE_BIT)], base);
  }
  writer->event_time = now;
  writer->event_word = word;
  writer->event_base = base;

  unsigned char *at = writer->open.packet + word_bytes(word);
  while (writer->aligned && (uintptr_t)at % 8)
    *at++ = 0;
  if (id >= ring_id_limit(writer) || now - last >= (writer->large ? 1ULL << 32 : WINDOW))
    return write_extended_header(writer, at, id, now);
  uint64_t header = short_header(writer, id, now);
  memcpy(at, &header, sizeof header);
  return at + ring_header_size(writer);
}

bool ring_commit(struct ring_writer *writer, const unsigned char *end) {
  uint64_t word = writer->event_word;
  writer->event_end = end - writer->open.packet;
  if (writer->event_end > writer->open.room)
    return false;
  word = (word & WORD_BASE_BIT) | (word_events(word) + 1ULL) << CTFTRACE_WORD_EVENTS_SHIFT |
         writer->event_end | (writer->event_time - writer->event_base) << CTFTRACE_WORD_TICKS_SHIFT;
  STORE_RELEASE(writer->ring->commit, word);
  writer->open.base = writer->event_base;
  return true;
}
