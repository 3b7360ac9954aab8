/* A hash table of sets, in which a thread owns a record once it has swapped its key for BUSY. */
#include "libctftrace/event/held.h"

#include "common/base/sys.h"

enum { SETS = 128, WAYS = 128 };
enum { FREE, BUSY, KEY_BIT }; /* Every key has that bit. */

/* The first ways are used first and lie together, so few open runs touch few pages. */
struct table {
  uint8_t used[SETS]; /* How many ways a set has ever needed. */
  uint64_t keys[WAYS][SETS];
  struct held_run runs[WAYS * SETS];
};

static struct table *table;

bool held_prepare(void) {
  struct table *fresh = LOAD_ACQUIRE(table) ? NULL : pages_alloc(sizeof *fresh);
  if (fresh && !__atomic_compare_exchange_n(&table, &(struct table *){NULL}, fresh, false,
                                            __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
    pages_free(fresh, sizeof *fresh);
  return LOAD_ACQUIRE(table);
}

static unsigned set_of(uint64_t key) {
  return (key >> 32) % SETS;
}

static uint64_t *key_at(size_t index) {
  return &table->keys[index / SETS][index % SETS];
}

/* Pairs with the release in held_put() and held_drop(). */
static struct held_run *own(size_t index, uint64_t seen) {
  return seen != BUSY && __atomic_compare_exchange_n(key_at(index), &seen, BUSY, false,
                                                     __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)
             ? &table->runs[index]
             : NULL;
}

static void note_use(uint8_t *used, uint8_t ways) {
  for (uint8_t seen = LOAD(*used); seen < ways;)
    if (__atomic_compare_exchange_n(used, &seen, ways, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
      break;
}

static uint64_t ticks_at(size_t index) {
  return LOAD(table->runs[index].ticks);
}

struct held_run *held_claim(uint64_t key, bool *is_old) {
  if (!held_prepare())
    return NULL;
  size_t set = set_of(key), oldest = set;
  *is_old = false;
  for (size_t index = set; index < WAYS * SETS; index += SETS)
    if (LOAD(*key_at(index)) == FREE && own(index, FREE)) {
      note_use(&table->used[set], index / SETS + 1);
      return &table->runs[index];
    }
  for (size_t index = set; index < WAYS * SETS; index += SETS)
    if (LOAD(*key_at(oldest)) == BUSY || ticks_at(index) < ticks_at(oldest))
      oldest = index;
  uint64_t seen = LOAD(*key_at(oldest));
  *is_old = seen != FREE;
  return own(oldest, seen);
}

struct held_run *held_take(uint64_t key) {
  if (!LOAD_ACQUIRE(table))
    return NULL;
  size_t set = set_of(key), end = (size_t)LOAD(table->used[set]) * SETS, latest = SIZE_MAX;
  key |= KEY_BIT;
  for (size_t index = set; index < end; index += SETS)
    if (LOAD(*key_at(index)) == key && (latest == SIZE_MAX || ticks_at(index) > ticks_at(latest)))
      latest = index;
  return latest == SIZE_MAX ? NULL : own(latest, key);
}

struct held_run *held_take_async(uint32_t *position, uint64_t *key) {
  while (LOAD_ACQUIRE(table) && *position < WAYS * SETS) {
    size_t index = (*position)++;
    *key = index / SETS < LOAD(table->used[index % SETS]) ? LOAD(*key_at(index)) : FREE;
    /* A record is taken only if it looks right, since an end that finds it busy misses it. */
    struct held_run *run = &table->runs[index];
    if (*key != FREE && LOAD(run->is_async) && LOAD(run->is_kept) && own(index, *key))
      return run;
  }
  return NULL;
}

/* A record that is busy may be about to hold any scope. */
bool held_has_scope(uint32_t scope, uint32_t epoch) {
  FULL_FENCE();
  for (size_t set = 0; LOAD_ACQUIRE(table) && set < SETS; set++)
    for (size_t way = 0; way <= LOAD(table->used[set]) && way < WAYS; way++) {
      uint64_t key = LOAD_ACQUIRE(table->keys[way][set]);
      const struct held_run *run = &table->runs[way * SETS + set];
      const struct event_class *class = key > BUSY && LOAD(run->is_kept) ? LOAD(run->class) : NULL;
      if (key == BUSY || (class && LOAD(run->epoch) == epoch && LOAD(class->scope) == scope))
        return true;
    }
  return false;
}

void held_put(struct held_run *run, uint64_t key) {
  STORE_RELEASE(*key_at(run - table->runs), key | KEY_BIT);
}

void held_drop(struct held_run *run) {
  STORE_RELEASE(*key_at(run - table->runs), FREE);
}
