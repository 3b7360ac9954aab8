/* Stores stacks and modules in the catalog, as ready events of the state stream. */
#include "libctftrace/state/notes.h"

#include <string.h>

#include "common/elf/objects.h"
#include "libctftrace/ring/catalog.h"
#include "libctftrace/state/process.h"

/* Under the process lock, which also keeps the notes in time order. */
static unsigned char bytes[8 + 8 * STACK_MAX_FRAMES];

/* Notes stop at `sixteenths` of the catalog: without its class, an event is lost altogether. */
static bool add_note(uint8_t id, size_t size, const char *text, unsigned sixteenths) {
  static uint64_t last_time;
  static uint32_t epoch;
  if (!is_recording() ||
      LOAD(process.header->catalog_used) > process.buffer.geometry.catalog_size / 16 * sixteenths)
    return false;
  last_time = larger(process_ticks(), epoch == process.epoch ? last_time : 0);
  epoch = process.epoch;
  struct iovec parts[] = {
      {&id, 1}, {&last_time, 8}, {bytes, size}, {(char *)text, text ? strlen(text) + 1 : 0}};
  return catalog_add(&process.buffer, RECORD_NOTE, parts, 4) >= 0;
}

bool note_stack(uint32_t id, void *const *frames, size_t count) {
  process_lock();
  uint16_t length = smaller(count, STACK_MAX_FRAMES);
  unsigned char *at = mempcpy(mempcpy(bytes, &id, sizeof id), &length, sizeof length);
  for (unsigned i = 0; i < length; i++)
    at = mempcpy(at, &(uint64_t){(uintptr_t)frames[i]}, 8);
  bool added = add_note(STATE_STACK, at - bytes, NULL, count > 1 ? 11 : 12);
  process_unlock();
  return added;
}

bool note_new_thread(uint32_t tid) {
  process_lock();
  memcpy(bytes, &(uint64_t){tid}, 8);
  bool added = add_note(STATE_NEW_THREAD, 8, NULL, 8);
  process_unlock();
  return added;
}

/* A program may change its rules for ever, so the last note says that they are no longer known. */
void note_rules(const char *rules) {
  enum { MOST_BYTES = 1 << 20 };
  static uint32_t epoch, spent;
  process_lock();
  spent = epoch == process.epoch ? spent : 0;
  epoch = process.epoch;
  if (spent < MOST_BYTES) {
    spent += 24 + strlen(rules);
    if (spent >= MOST_BYTES || !add_note(STATE_RULES, 0, rules, 14)) {
      add_note(STATE_RULES, 0, "", 16);
      spent = MOST_BYTES;
    }
  }
  process_unlock();
}

static bool add_number(uint8_t id, uint32_t number) {
  process_lock();
  memcpy(bytes, &number, sizeof number);
  bool added = add_note(id, sizeof number, NULL, 14);
  process_unlock();
  return added;
}

void note_sampling(uint32_t hz) {
  add_number(STATE_SAMPLING, hz);
}

bool note_heap_sampling(uint32_t distance) {
  return add_number(STATE_HEAP_SAMPLING, distance);
}

bool note_module(uintptr_t start, uintptr_t end, uintptr_t bias, const unsigned char *build_id,
                 size_t build_id_size, const char *path) {
  process_lock();
  unsigned char *at = mempcpy(bytes, (uint64_t[]){start, end, bias}, 24);
  for (size_t i = 0; i < 2 * smaller(build_id_size, BUILD_ID_MAX); i++)
    *at++ = "0123456789abcdef"[build_id[i / 2] >> (i % 2 ? 0 : 4) & 15];
  *at++ = 0;
  bool added = add_note(STATE_MODULE, at - bytes, path, 13);
  process_unlock();
  return added;
}
