/* The reading side of a ring. writer.c says what each barrier here pairs with. */
#include "libctftrace/ring/reader.h"

#include <string.h>
#include <sys/mman.h>

#include "common/base/sys.h"

/* A snapshot races with the writer on purpose, and finds out afterwards whether it won. */
#ifdef __SANITIZE_THREAD__
void AnnotateIgnoreReadsBegin(const char *file, int line);
void AnnotateIgnoreReadsEnd(const char *file, int line);
#else
#define AnnotateIgnoreReadsBegin(file, line) ((void)0)
#define AnnotateIgnoreReadsEnd(file, line) ((void)0)
#endif

static void copy_racing(void *to, const void *from, size_t size) {
  AnnotateIgnoreReadsBegin(__FILE__, __LINE__);
  memcpy(to, from, size);
  AnnotateIgnoreReadsEnd(__FILE__, __LINE__);
}

uint64_t ring_packet_count(const struct ring *ring) {
  uint64_t turn = LOAD_ACQUIRE(ring->turn);
  return turn / 2 + turn % 2;
}

/* Returns false where the writer moved on meanwhile. */
static bool read_commit(const struct ring *ring, uint64_t turn, struct ring_packet *packet) {
  uint64_t rebases = LOAD_ACQUIRE(ring->rebases), word = LOAD_ACQUIRE(ring->commit);
  packet->size = word_bytes(word);
  packet->events = word_events(word);
  packet->time_end =
      LOAD(ring->base[!!(word & WORD_BASE_BIT)]) + (word >> CTFTRACE_WORD_TICKS_SHIFT);
  __atomic_thread_fence(__ATOMIC_ACQUIRE);
  return LOAD(ring->rebases) == rebases && LOAD(ring->turn) == turn;
}

enum packet_state ring_look(const struct buffer *buffer, uint32_t index, uint64_t number,
                            struct ring_packet *packet) {
  const struct ring *ring = buffer_ring(buffer, index);
  const struct geometry *geometry = &buffer->geometry;
  uint64_t turn;
  do {
    turn = LOAD_ACQUIRE(ring->turn);
    if (number >= turn / 2 + turn % 2)
      return PACKET_ABSENT;
    copy_racing(packet, &ring->packets[number % geometry->packet_slots], sizeof *packet);
  } while (number == turn / 2 && !read_commit(ring, turn, packet));

  uint64_t limit = smaller(LOAD(ring->extent), buffer->rings[index].size - geometry->data_offset);
  if ((uint64_t)packet->begin + packet->size > limit || packet->time_end < packet->time_begin ||
      packet->large > 1 || packet->events > packet->size)
    return PACKET_DAMAGED;
  packet->thread_name[sizeof packet->thread_name - 1] = 0;
  return number == turn / 2 ? PACKET_OPEN : PACKET_CLOSED;
}

const unsigned char *ring_data(const struct buffer *buffer, uint32_t index,
                               const struct ring_packet *packet) {
  return buffer->rings[index].bytes + buffer->geometry.data_offset + packet->begin;
}

bool ring_copy(const struct buffer *buffer, uint32_t index, uint64_t number,
               const struct ring_packet *packet, unsigned char *to) {
  copy_racing(to, ring_data(buffer, index, packet), packet->size);
  __atomic_thread_fence(__ATOMIC_ACQUIRE);
  return LOAD(buffer_ring(buffer, index)->oldest) <= number;
}

void ring_wake(struct ring *ring) {
  ADD(ring->progress, 1);
  if (__atomic_exchange_n(&ring->waiting, 0, __ATOMIC_SEQ_CST))
    futex_wake(&ring->progress);
}

void ring_release(struct ring *ring, uint64_t tail) {
  STORE_RELEASE(ring->tail, tail);
  ring_wake(ring);
}

static void give_back(unsigned char *from, const unsigned char *to) {
  if (from < to)
    sys_call(SYS_madvise, from, to - from, MADV_REMOVE);
}

/* Under TRIM_DRAIN the writer opens no packet. It may still fill the open one, to its block's end.
 */
static uint32_t trim(const struct buffer *buffer, uint32_t index) {
  struct ring *ring = buffer_ring(buffer, index);
  uint64_t turn = LOAD_ACQUIRE(ring->turn), block = larger(LOAD(ring->block_size), 1);
  uint64_t extent =
      smaller(LOAD(ring->extent), buffer->rings[index].size - buffer->geometry.data_offset);
  uint64_t from = 0, to = 0, offset = buffer->geometry.data_offset, page = page_size();
  if (LOAD(ring->tail) != turn / 2)
    return 0;
  if (turn % 2) {
    from = smaller(LOAD(ring->packets[turn / 2 % buffer->geometry.packet_slots].begin), extent);
    to = smaller(round_up(from + 1, block), extent);
  }
  STORE(ring->oldest, turn / 2);
  unsigned char *bytes = buffer->rings[index].bytes;
  give_back(bytes + round_up(offset, page), bytes + (offset + from) / page * page);
  give_back(bytes + round_up(offset + to, page), bytes + round_up(offset + extent, page));
  uint32_t had = LOAD(ring->reserved), kept = smaller(round_up(to - from, page) + page, had);
  STORE(ring->reserved, kept);
  return had - kept;
}

uint32_t ring_trim(const struct buffer *buffer, uint32_t index) {
  enum { NOT_WORTH_IT = 65536 };
  struct ring *ring = buffer_ring(buffer, index);
  uint64_t commit = LOAD(ring->commit) ^ LOAD(ring->turn);
  bool is_idle = commit == ring->seen_commit;
  ring->seen_commit = commit;
  /* A drain that was killed may have left it taken. */
  if (LOAD(ring->trim) != TRIM_DRAIN &&
      (!is_idle || LOAD(ring->reserved) <= NOT_WORTH_IT ||
       LOAD(ring->tail) != LOAD(ring->turn) / 2 ||
       !__atomic_compare_exchange_n(&ring->trim, &(uint32_t){TRIM_NONE}, TRIM_DRAIN, false,
                                    __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)))
    return 0;
  uint32_t freed = trim(buffer, index);
  STORE_RELEASE(ring->trim, TRIM_DONE);
  ring_wake(ring);
  return freed;
}

static uint64_t bytes_held(const struct buffer *buffer, uint32_t index, uint64_t count) {
  const struct ring *ring = buffer_ring(buffer, index);
  uint64_t held = 0, first = larger(LOAD(ring->tail), LOAD(ring->oldest));
  for (uint64_t n = first; n < count && n - first < buffer->geometry.packet_slots; n++) {
    struct ring_packet packet;
    enum packet_state state = ring_look(buffer, index, n, &packet);
    if (state == PACKET_OPEN || state == PACKET_CLOSED)
      held += packet.size;
  }
  return held;
}

struct buffer_totals buffer_totals(struct buffer *buffer) {
  struct buffer_totals totals = {.discarded = LOAD(buffer->header->discarded)};
  for (uint32_t i = 0, rings = buffer_ring_count(buffer); i < rings; i++) {
    const struct ring *ring = buffer_ring(buffer, i);
    uint64_t count = ring_packet_count(ring);
    struct ring_packet last = {0};
    if (count && ring_look(buffer, i, count - 1, &last) != PACKET_DAMAGED)
      totals.written += last.events_before + last.events;
    totals.discarded += LOAD(ring->discarded);
    totals.held += bytes_held(buffer, i, count);
    totals.capacity += LOAD(ring->capacity);
    totals.waited_ns += LOAD(ring->waited_ns);
  }
  return totals;
}

uint64_t buffer_last_time(struct buffer *buffer) {
  uint64_t last = 0;
  for (uint32_t i = 0, rings = buffer_ring_count(buffer); i < rings; i++) {
    struct ring_packet packet = {0};
    uint64_t count = ring_packet_count(buffer_ring(buffer, i));
    if (count && ring_look(buffer, i, count - 1, &packet) != PACKET_DAMAGED)
      last = larger(last, packet.time_end);
  }
  return last;
}
