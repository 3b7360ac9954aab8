/* An event class as one self-contained text, and what the runtime and the drain ask of it.
 * Nothing here allocates with malloc, locks, or needs more than 2 KiB of stack. */
#ifndef LIBCTFTRACE_CTF_DESCRIPTION_H
#define LIBCTFTRACE_CTF_DESCRIPTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "libctftrace/base/rules.h"
#include "libctftrace/base/text.h"

enum { DESCRIPTION_MAX_NAME = 256 }; /* "provider:name" and its NUL. */

/* Appends the description of the declaration that a new site points at: a text with no NUL inside
 * and no pointers, equal for equal classes. Returns false where it is not valid. */
bool description_flatten(const void *declaration, struct text *out);

/* Whether a text from a buffer file, which may be damaged, is safe to pass to the rest. */
bool description_valid(const char *description);

void description_name(const char *description, char name[DESCRIPTION_MAX_NAME]);

/* The payload's alignment in bytes: 1, 2, 4 or 8. */
unsigned description_alignment(const char *description);

/* Appends the payload's type in CTF 1.8: `struct { ... } align(N)`. */
void description_metadata(const char *description, struct text *out);

/* Calls `visit` with the name of each field that a condition can test: "size", "peer.port". */
void description_fields(const char *description, void (*visit)(const char *name, void *context),
                        void *context);

/* Where a field is, worked out once so that reading it is cheap. */
struct field_place {
  /* A whole, native-order integer at a fixed place has `size` 1, 2, 4 or 8; other fields 0. */
  uint8_t size;
  bool is_signed;
  uint8_t index; /* Of the top-level field, which is its bit in `missing`. */
  uint32_t offset;
};

bool description_find(const char *description, const char *name, struct field_place *place);
struct rule_value description_read(const char *description, const struct field_place *place,
                                   const unsigned char *payload, size_t size);

#endif
