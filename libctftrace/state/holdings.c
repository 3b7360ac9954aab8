/* Keeps the holdings, and a private index of them; see holdings.h. All changes take the process
 * lock: they come once in many allocations, or with a system call. */
#include "libctftrace/state/holdings.h"

#include <string.h>

#include "common/base/ranges.h"
#include "common/base/sys.h"
#include "libctftrace/state/notes.h"
#include "libctftrace/state/process.h"

struct heap_mode ctftrace_hook_heap;

/* Entry n is about holding n. A link is an entry's index plus 1, or 0. */
struct entry {
  struct address_range range; /* Only a mapping's. */
  uint64_t id;
  const void *block; /* Only a sample's. */
  uint32_t next;     /* In its bucket, or among the unused. */
};

/* Never unmapped, as sample_find() reads it without the lock. */
static struct index {
  uint32_t buckets[1 << SAMPLE_BUCKET_BITS];
  struct entry entries[];
} * known;
static size_t index_size;
static uint32_t bucket_changes; /* Odd during one. */

static struct holding *holdings;
static struct address_range *mappings;
static size_t reserved;
static uint32_t first_unused;
static uint64_t last_id;

static bool make_room(uint32_t count) {
  size_t size = process.buffer.geometry.cells_size;
  if ((count + 1) * sizeof *holdings > size)
    return false;
  if (!known) {
    index_size = sizeof *known + size / sizeof *holdings * sizeof *known->entries;
    STORE_RELEASE(known, pages_alloc_sparse(index_size));
  }
  if (!known || sizeof *known + (count + 1) * sizeof *known->entries > index_size ||
      (!holdings && !(holdings = buffer_map_table(&process.buffer, TABLE_OF_HOLDINGS, NULL))))
    return false;
  if (count * sizeof *holdings < reserved)
    return true;
  if (!buffer_reserve(process.header, process.buffer.budget, (char *)holdings + reserved,
                      page_size(), NEED_GROWTH))
    return false;
  reserved += page_size();
  return true;
}

static struct holding *holding_of(const struct entry *entry) {
  return &holdings[entry - known->entries];
}

static uint32_t link_to(const struct entry *entry) {
  return entry - known->entries + 1;
}

static void set_state(struct holding *holding, unsigned use) {
  STORE_RELEASE(holding->state, (holding->state / HOLDING_USES + 1) * HOLDING_USES + use);
  /* Pairs with the fence in the drain's copy: the fields change only after the state has. */
  __atomic_thread_fence(__ATOMIC_RELEASE);
}

/* Returns NULL, and counts that, where there is no room. */
static struct entry *hold(enum holding_kind kind, struct holding what, uint64_t id) {
  struct buffer_header *header = process.header;
  uint32_t count = header->holding_count;
  if (!first_unused && !make_room(count)) {
    STORE(header->holdings_lost[kind], smaller(header->holdings_lost[kind] + 1ULL, UINT32_MAX));
    return NULL;
  }
  struct entry *entry = &known->entries[first_unused ? first_unused - 1 : count];
  struct holding *holding = holding_of(entry);
  STORE(entry->id, id);
  STORE(holding->address, what.address);
  STORE(holding->size, what.size);
  STORE(holding->since, what.since);
  STORE(holding->stack, what.stack);
  set_state(holding, kind);
  if (first_unused)
    first_unused = entry->next;
  else
    STORE_RELEASE(header->holding_count, count + 1);
  return entry;
}

static void let_go(struct entry *entry) {
  set_state(holding_of(entry), HOLDING_UNUSED);
  STORE(entry->next, first_unused);
  first_unused = link_to(entry);
}

/* Samples */

static void mark_bucket(uint32_t bucket) {
  uint32_t *word = &ctftrace_hook_heap.has_samples[bucket / 32], bit = 1U << bucket % 32;
  STORE(*word, known->buckets[bucket] ? *word | bit : *word & ~bit);
}

uint64_t sample_add(const void *block, size_t size, uint32_t stack) {
  process_lock();
  struct holding what = {(uintptr_t)block, size, is_recording() ? process_ticks() : 0, stack, 0};
  struct entry *entry = is_recording() ? hold(HOLDING_SAMPLE, what, ++last_id) : NULL;
  uint64_t id = entry ? entry->id : 0;
  if (entry) {
    uint32_t bucket = sample_bucket(block);
    STORE(entry->block, block);
    STORE(entry->next, known->buckets[bucket]);
    STORE_RELEASE(known->buckets[bucket], link_to(entry));
    mark_bucket(bucket);
  }
  process_unlock();
  return id;
}

/* Gives up as soon as a removal may have led it astray. */
static uint64_t search(const void *block, uint32_t changes) {
  const struct index *index = LOAD_ACQUIRE(known);
  uint32_t link = index ? LOAD_ACQUIRE(index->buckets[sample_bucket(block)]) : 0;
  for (; link && LOAD(bucket_changes) == changes; link = LOAD(index->entries[link - 1].next))
    if (LOAD(index->entries[link - 1].block) == block)
      return LOAD(index->entries[link - 1].id);
  return 0;
}

uint64_t sample_find(const void *block) {
  uint32_t changes = LOAD_ACQUIRE(bucket_changes);
  uint64_t id = search(block, changes);
  __atomic_thread_fence(__ATOMIC_ACQUIRE); /* Pairs with the first ADD in sample_remove(). */
  if (changes % 2 || LOAD(bucket_changes) != changes) {
    process_lock();
    id = search(block, bucket_changes);
    process_unlock();
  }
  return id;
}

bool sample_remove(const void *block, uint64_t id) {
  process_lock();
  uint32_t bucket = sample_bucket(block), *link = &known->buckets[bucket];
  while (*link && known->entries[*link - 1].id != id)
    link = &known->entries[*link - 1].next;
  struct entry *entry = *link ? &known->entries[*link - 1] : NULL;
  if (entry) {
    ADD(bucket_changes, 1);
    STORE(*link, entry->next);
    let_go(entry);
    mark_bucket(bucket);
    ADD(bucket_changes, 1);
  }
  process_unlock();
  return entry;
}

/* Mappings */

static void hold_mapping(uint64_t start, uint64_t end, struct mapping_origin origin, uint64_t id) {
  struct holding what = {start, end - start, origin.since, origin.stack, 0};
  struct entry *entry = start < end ? hold(HOLDING_MAPPING, what, id) : NULL;
  if (entry) {
    entry->range = (struct address_range){start, end, NULL, NULL};
    range_set_add(&mappings, &entry->range);
  }
}

static struct mapping_origin origin_of(const struct entry *entry) {
  const struct holding *holding = entry ? holding_of(entry) : &(struct holding){0};
  return (struct mapping_origin){holding->since, holding->stack, last_id};
}

struct mapping_origin mapping_origin_at(uint64_t address) {
  process_lock();
  struct mapping_origin origin =
      origin_of((struct entry *)range_set_first(mappings, address, address + 1));
  process_unlock();
  return origin;
}

void mappings_cut(uint64_t start, uint64_t end, uint64_t newest) {
  if (!LOAD(process.header->holding_count))
    return;
  process_lock();
  uint64_t from = start;
  for (struct entry *entry; (entry = (struct entry *)range_set_first(mappings, from, end));) {
    struct entry old = *entry;
    struct mapping_origin origin = origin_of(entry);
    from = old.range.end;
    if (old.id > newest)
      continue;
    range_set_remove(&mappings, &entry->range);
    let_go(entry);
    hold_mapping(old.range.start, start, origin, old.id);
    hold_mapping(end, old.range.end, origin, old.id);
  }
  process_unlock();
}

void mapping_add(uint64_t start, uint64_t end, struct mapping_origin origin) {
  process_lock();
  mappings_cut(start, end, UINT64_MAX);
  if (is_recording())
    hold_mapping(start, end, origin, ++last_id);
  process_unlock();
}

void holdings_begin(void) {
  uint32_t distance = process_settings()->heap_distance;
  STORE(ctftrace_hook_heap.is_whole, !distance || !note_heap_sampling(distance));
}

void holdings_leave(void) {
  own()->heap.countdown = 0; /* Or all children of one parent would sample the same block. */
  if (!holdings)
    return;
  memset(ctftrace_hook_heap.has_samples, 0, sizeof ctftrace_hook_heap.has_samples);
  pages_replace(known, index_size);
  pages_free(holdings, process.buffer.geometry.cells_size);
  holdings = NULL;
  mappings = NULL;
  reserved = first_unused = 0;
  STORE(bucket_changes, (bucket_changes | 1) + 1);
}
