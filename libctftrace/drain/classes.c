/* The journal's log of classes, and this driver's index of it. */
#include "libctftrace/drain/classes.h"

#include <errno.h>
#include <string.h>

#include "common/base/sys.h"
#include "libctftrace/ctf/description.h"
#include "libctftrace/ring/catalog.h"

enum { ID_LIMIT = 1 << 22 };

static bool map_log(struct drain *drain, uint64_t size) {
  return size <= drain->journal_size - JOURNAL_MAPPED &&
         area_grow(&drain->class_log, size, &(uint32_t){0});
}

static uint32_t *index_entry(struct drain *drain, unsigned channel, uint32_t id) {
  struct text *index = &drain->class_index[channel];
  while (index->length / sizeof(uint32_t) <= id && !index->failed)
    text_add_bytes(index, &(uint32_t){0}, sizeof(uint32_t));
  return index->failed ? NULL : (uint32_t *)index->bytes + id;
}

/* Other drivers may have added to the log. */
static bool update_index(struct drain *drain) {
  uint64_t end = drain->journal->classes_size;
  if (!map_log(drain, end))
    return false;
  while (drain->classes_indexed + sizeof(struct stored_class) < end) {
    const struct stored_class *class = (void *)(drain->class_log.bytes + drain->classes_indexed);
    if (class->size <= sizeof *class || class->size % 8 ||
        class->size > end - drain->classes_indexed || ((const char *)class)[class->size - 1] ||
        class->id >= ID_LIMIT || class->channel >= CHANNEL_COUNT ||
        !description_valid(class->description))
      return false;
    uint32_t *entry = index_entry(drain, class->channel, class->id);
    if (!entry)
      return false;
    *entry = drain->classes_indexed + 1;
    drain->classes_indexed += class->size;
  }
  return true;
}

uint32_t class_id_limit(struct drain *drain, unsigned channel) {
  update_index(drain);
  return drain->class_index[channel].length / sizeof(uint32_t);
}

const struct stored_class *class_with_id(struct drain *drain, unsigned channel, uint32_t id) {
  uint32_t entry = id < class_id_limit(drain, channel) ? *index_entry(drain, channel, id) : 0;
  return entry ? (const void *)(drain->class_log.bytes + entry - 1) : NULL;
}

static int store(struct drain *drain, const struct class_record *record, const char *description,
                 size_t length) {
  struct journal *journal = drain->journal;
  uint64_t size = round_up(sizeof(struct stored_class) + length + 1, 8), at = journal->classes_size;
  uint64_t needed = round_up(at + size, 4096), have = smaller(journal->classes_reserved, needed);
  if (!map_log(drain, needed) ||
      (have < needed && !pages_populate(drain->class_log.bytes + have, needed - have)))
    return -ENOMEM;
  journal->classes_reserved = needed;
  struct stored_class *class = memset(drain->class_log.bytes + at, 0, size);
  *class = (struct stored_class){size,
                                 record->id,
                                 record->channel,
                                 !!record->has_missing,
                                 record->places & PLACES_ALL,
                                 !!record->is_held};
  memcpy(class->description, description, length);
  /* The copy is checked, as the process could change the original meanwhile. */
  if (!description_valid(class->description))
    return -EBADMSG;
  STORE_RELEASE(journal->classes_size, at + size);
  return 0;
}

int classes_import(struct drain *drain, struct member *member) {
  struct buffer *buffer = member->buffer;
  uint64_t *read = member->marks ? &member->marks->catalog_read : &buffer->header->catalog_read;
  uint64_t end = catalog_end(buffer), offset = *read;
  if (!update_index(drain))
    return -ENOMEM;
  for (struct record record; catalog_next(buffer, end, &offset, &record); *read = offset) {
    struct class_record class;
    const char *description = record_class(buffer, end, &record, &class);
    if (!description || class.id >= ID_LIMIT)
      continue;
    const struct stored_class *known = class_with_id(drain, class.channel, class.id);
    size_t length =
        strnlen(description, (const char *)buffer->catalog_read.bytes + end - description);
    int error = known ? 0 : store(drain, &class, description, length);
    if (error == -ENOMEM)
      return error;
    if (error ||
        (known && (strcmp(known->description, description) != 0 ||
                   known->has_missing != !!class.has_missing || known->is_held != !!class.is_held ||
                   known->places != (class.places & PLACES_ALL)))) {
      member->is_foreign = member->is_damaged = true;
      return 0;
    }
  }
  return 0;
}

void classes_free(struct drain *drain) {
  pages_free(drain->class_log.bytes, drain->class_log.size);
  for (int channel = 0; channel < CHANNEL_COUNT; channel++)
    text_free(&drain->class_index[channel]);
}
