/* The buffer's log of event classes and notes: the owner appends, the drain reads. */
#pragma once

#include <sys/uio.h>

#include "libctftrace/ring/buffer.h"

/* For one thread at a time. Returns the record's offset, or -1 where there is no room. */
int64_t catalog_add(struct buffer *buffer, enum record_kind kind, const struct iovec *parts,
                    int count);
bool catalog_reserve(struct buffer *buffer, size_t more, enum need need);

/* `bytes` holds until the next catalog_end(). */
struct record {
  enum record_kind kind;
  const unsigned char *bytes;
  uint32_t size;
};

/* Maps the records so far, and returns where they end. */
uint64_t catalog_end(struct buffer *buffer);
/* Reads the record at `*offset` and moves on; false at `end`, or where it is damaged. */
bool catalog_next(const struct buffer *buffer, uint64_t end, uint64_t *offset,
                  struct record *record);
/* The text of a description record; NULL if it is none. */
const char *record_text(const struct record *record);

/* Reads the class that a record stands for; returns its description, or NULL if it is none. */
const char *record_class(const struct buffer *buffer, uint64_t end, const struct record *record,
                         struct class_record *class);
