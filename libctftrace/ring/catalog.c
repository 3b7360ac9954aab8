/* The buffer's log of event classes and notes. */
#include "libctftrace/ring/catalog.h"

#include <string.h>

#include "common/base/sys.h"

bool catalog_reserve(struct buffer *buffer, size_t more, enum need need) {
  uint64_t end = LOAD(buffer->header->catalog_used) + more, have = buffer->catalog_reserved;
  if (end <= have)
    return true;
  end = round_up(larger(end, have + smaller(have, 65536)), page_size());
  if (end > buffer->geometry.catalog_size ||
      !area_grow(&buffer->catalog_write, end, &buffer->remapping) ||
      !buffer_reserve(buffer->header, buffer->budget, buffer->catalog_write.bytes + have,
                      end - have, need))
    return false;
  buffer->catalog_reserved = end;
  return true;
}

int64_t catalog_add(struct buffer *buffer, enum record_kind kind, const struct iovec *parts,
                    int count) {
  struct record_head head = {.kind = kind};
  for (int i = 0; i < count; i++)
    head.size += parts[i].iov_len;
  uint64_t offset = LOAD(buffer->header->catalog_used), size = round_up(sizeof head + head.size, 8);
  bool is_early = offset < 65536; /* The first notes are the loaded objects. */
  if (!catalog_reserve(buffer, size,
                       kind == RECORD_NOTE && !is_early ? NEED_GROWTH : NEED_ESSENTIAL))
    return -1;
  unsigned char *at = mempcpy(buffer->catalog_write.bytes + offset, &head, sizeof head);
  for (int i = 0; i < count; i++)
    if (parts[i].iov_len)
      at = mempcpy(at, parts[i].iov_base, parts[i].iov_len);
  /* Pairs with catalog_end(). */
  STORE_RELEASE(buffer->header->catalog_used, offset + size);
  return (int64_t)offset;
}

uint64_t catalog_end(struct buffer *buffer) {
  uint64_t end = smaller(LOAD_ACQUIRE(buffer->header->catalog_used), buffer->geometry.catalog_size);
  area_grow(&buffer->catalog_read, end, &buffer->remapping);
  return smaller(end, buffer->catalog_read.size);
}

bool catalog_next(const struct buffer *buffer, uint64_t end, uint64_t *offset,
                  struct record *record) {
  struct record_head head;
  if (*offset > end || end - *offset < sizeof head)
    return false;
  const unsigned char *at = buffer->catalog_read.bytes + *offset;
  memcpy(&head, at, sizeof head);
  if (head.size > end - *offset - sizeof head)
    return false;
  *record = (struct record){head.kind, at + sizeof head, head.size};
  *offset += round_up(sizeof head + head.size, 8);
  return true;
}

const char *record_text(const struct record *record) {
  bool whole =
      record->kind == RECORD_DESCRIPTION && record->size && !record->bytes[record->size - 1];
  return whole ? (const char *)record->bytes : NULL;
}

const char *record_class(const struct buffer *buffer, uint64_t end, const struct record *record,
                         struct class_record *class) {
  if (record->kind != RECORD_CLASS || record->size != sizeof *class)
    return NULL;
  memcpy(class, record->bytes, sizeof *class);
  uint64_t offset = class->description;
  struct record text;
  return class->channel < CHANNEL_COUNT && catalog_next(buffer, end, &offset, &text)
             ? record_text(&text)
             : NULL;
}
