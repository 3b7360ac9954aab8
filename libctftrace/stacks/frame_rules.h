/* Reads a step straight from an object's .eh_frame. It serves where libunwind is not loaded:
 * samples may be switched on inside malloc or a signal handler, where nothing can be. */
#pragma once

#include "common/elf/objects.h"
#include "libctftrace/stacks/step.h"

/* The start of .eh_frame_hdr as every linker writes it; sorted pairs of offsets follow. */
struct table_header {
  uint8_t version, pointer_encoding, count_encoding, pair_encoding;
  int32_t eh_frame;
  uint32_t count;
};
enum { FOUR_BYTES = 0x03, SIZE_BITS = 0x07, OFFSET_FROM_HEADER = 0x3b, PAIR_SIZE = 8 };

static inline bool table_is_usual(const struct table_header *header) {
  return header->version == 1 && (header->pointer_encoding & SIZE_BITS) == FOUR_BYTES &&
         header->count_encoding == FOUR_BYTES && header->pair_encoding == OFFSET_FROM_HEADER;
}

/* Fills in all but the step's kind; false where the tables do not describe `at`. The outermost
 * frame has no `address`. Needs the process lock. */
bool frame_rules_read(const struct object *object, uintptr_t at, struct step *step);
