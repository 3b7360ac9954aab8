/* Hands out the cells of the table of descriptors in a circle; see lifetimes.h. */
#include "libctftrace/state/lifetimes.h"

#include <string.h>

#include "common/base/sys.h"
#include "libctftrace/state/threads.h"

enum { ROUNDS = 4 }; /* Other threads move the hand too, so one round may miss a cell. */

/* How far back a thread's flight ring reached when it last closed a descriptor. */
static struct horizon {
  uint64_t time;
  uint32_t tid;
} horizons[251];

static struct descriptor_cell *mapped; /* Those after the header's. It never moves. */
static size_t mapped_size;
static uint32_t capacity = HEADER_CELLS, used, hand;
static bool is_mapped, is_stuck;

static struct descriptor_cell *cell_at(uint32_t index) {
  return index < HEADER_CELLS ? &process.header->cells[index] : &mapped[index - HEADER_CELLS];
}

static uint32_t own_tid(void) {
  const struct thread *thread = own()->thread;
  return thread && thread->epoch == LOAD(process.epoch) ? thread->tid : UINT32_MAX;
}

static bool map_cells(void) {
  size_t size = process.buffer.geometry.cells_size;
  void *cells =
      buffer_map_table(&process.buffer, TABLE_OF_CELLS, size <= mapped_size ? mapped : NULL);
  if (cells) {
    mapped = cells;
    mapped_size = size;
  }
  return cells;
}

/* Doubles the table, unless another thread has since it was seen to have `seen` cells. */
static void grow(uint32_t seen) {
  process_lock();
  size_t have = (capacity - HEADER_CELLS) * sizeof *mapped;
  size_t size = smaller(larger(2 * have, page_size()), process.buffer.geometry.cells_size);
  if (capacity == seen && is_recording()) {
    bool grew = size > have && (is_mapped || (is_mapped = map_cells())) &&
                buffer_reserve(process.header, process.buffer.budget, (char *)mapped + have,
                               size - have, NEED_GROWTH);
    STORE(is_stuck, !grew);
    if (grew) {
      STORE_RELEASE(process.header->cell_count, size / sizeof *mapped);
      STORE_RELEASE(capacity, HEADER_CELLS + size / sizeof *mapped);
      STORE(hand, seen);
    }
  }
  process_unlock();
}

/* Whether the table should grow rather than lose this name. The events of a descriptor take over
 * half as much as its cell, so with twice the memory of the rings a name outlasts them. */
static bool is_worth_keeping(const struct descriptor_cell *cell, uint32_t count) {
  const struct buffer_header *header = process.header;
  uint64_t size = (uint64_t)count * sizeof *cell;
  if (!LOAD(header->uses_descriptors) || 3 * size > 2 * LOAD(header->reserved))
    return false;
  return process.flight || ((LOAD(header->has_left_out) || process_settings()->max_size) &&
                            LOAD(cell->until) > LOAD(header->cells_read));
}

static bool claim(struct descriptor_cell *cell, uint32_t state) {
  return __atomic_compare_exchange_n(&cell->state, &state, cell_next_state(state, CELL_BUSY), false,
                                     __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
}

static void publish(struct descriptor_cell *cell, enum cell_use use) {
  STORE_RELEASE(cell->state, cell_next_state(LOAD(cell->state), use));
}

/* Frees the cells that hold the rest of a name. */
static void free_rest(uint32_t next) {
  for (uint32_t count = LOAD_ACQUIRE(capacity); next && next <= count;) {
    struct descriptor_cell *cell = cell_at(next - 1);
    next = __atomic_exchange_n(&cell->next, 0, __ATOMIC_RELAXED);
    publish(cell, CELL_FREE);
    ADD(used, -1);
  }
}

static struct horizon *horizon_of(uint32_t tid) {
  return &horizons[tid % (sizeof horizons / sizeof *horizons)];
}

static void note_horizon(uint32_t tid) {
  const struct ring_writer *writer =
      process.flight && tid != UINT32_MAX ? own()->thread->lanes[0].routes[0].writer : NULL;
  if (!writer)
    return;
  uint64_t oldest = LOAD(writer->ring->oldest);
  const struct ring_packet *packet = &writer->ring->packets[oldest % writer->geometry.packet_slots];
  STORE(horizon_of(tid)->time, oldest && oldest < writer->packets ? packet->time_begin : 0);
  STORE(horizon_of(tid)->tid, tid);
}

/* A quiet thread's ring reaches further back than a busy one's, so the hand passes over the cells
 * that their closer's ring still covers. Where that is all of them, one round takes them anyway. */
static bool is_spared(const struct descriptor_cell *cell, uint32_t count) {
  static uint32_t in_a_row;
  const struct horizon *horizon = horizon_of(LOAD(cell->closed_by));
  if (LOAD(horizon->tid) == LOAD(cell->closed_by) && LOAD(cell->until) >= LOAD(horizon->time))
    return (ADD(in_a_row, 1) - 1) % (2 * count) < count;
  STORE(in_a_row, 0);
  return false;
}

static uint32_t take_cell(void) {
  for (uint32_t tries = 0, count; tries < ROUNDS * (count = LOAD_ACQUIRE(capacity)); tries++) {
    uint32_t index = (ADD(hand, 1) - 1) % count;
    struct descriptor_cell *cell = cell_at(index);
    uint32_t state = LOAD_ACQUIRE(cell->state);
    bool is_closed = cell_use(state) == CELL_CLOSED;
    if (!LOAD(is_stuck) &&
        (LOAD(used) > count / 4 * 3 || (is_closed && is_worth_keeping(cell, count)))) {
      grow(count);
    } else if (LOAD(used) >= count) {
      break;
    } else if ((is_closed ? !is_spared(cell, count) : cell_use(state) == CELL_FREE) &&
               claim(cell, state)) {
      free_rest(__atomic_exchange_n(&cell->next, 0, __ATOMIC_RELAXED));
      ADD(used, 1);
      return index + 1;
    }
  }
  return 0;
}

uint32_t lifetime_begin(int fd, enum descriptor_kind kind, const char *name, uint64_t since) {
  uint32_t handle = is_recording() ? take_cell() : 0;
  if (!handle)
    return 0;
  struct descriptor_cell *first = cell_at(handle - 1), *cell = first;
  for (size_t left = strlen(name) + 1;; cell = cell_at(cell->next - 1)) {
    size_t size = smaller(left, sizeof cell->name);
    memcpy(cell->name, name, size);
    name += size;
    if (!(left -= size))
      break;
    if (!(cell->next = take_cell())) {
      free_rest(handle);
      return 0;
    }
  }
  first->fd = fd;
  first->kind = kind;
  first->since = since;
  publish(first, CELL_OPEN);
  return handle;
}

static bool end_now(struct descriptor_cell *cell, uint32_t state) {
  if (!claim(cell, state))
    return false;
  STORE(cell->closed_by, own_tid());
  STORE(cell->until, process_ticks());
  publish(cell, CELL_CLOSED);
  return true;
}

uint64_t lifetime_end(uint32_t handle) {
  if (!handle || handle > LOAD_ACQUIRE(capacity))
    return 0;
  struct descriptor_cell *cell = cell_at(handle - 1);
  uint32_t state = LOAD_ACQUIRE(cell->state);
  if (cell_use(state) != CELL_OPEN || !end_now(cell, state))
    return 0;
  ADD(used, -1);
  note_horizon(own_tid());
  return (uint64_t)cell_next_state(cell_next_state(state, CELL_BUSY), CELL_CLOSED) << 32 | handle;
}

void lifetime_extend(uint64_t ended) {
  if (ended && (uint32_t)ended <= LOAD_ACQUIRE(capacity))
    end_now(cell_at((uint32_t)ended - 1), ended >> 32);
}

void lifetimes_leave(void) {
  STORE(capacity, HEADER_CELLS);
  if (is_mapped)
    pages_replace(mapped, mapped_size);
  STORE(used, 0);
  STORE(hand, 0);
  STORE(is_stuck, false);
  is_mapped = false;
}
