/* Reads of memory that may not be there, with no fault and no descriptor. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* No machine has smaller pages, so one answer holds for a whole aligned block of this size. */
#define PEEK_BLOCK ((uintptr_t)4096)

static inline uintptr_t peek_block_of(uintptr_t address) {
  return address & ~(PEEK_BLOCK - 1);
}

/* A seccomp filter may leave no way to ask. */
enum peek_answer { PEEK_NO, PEEK_YES, PEEK_UNKNOWN };
enum peek_answer peek_readable(uintptr_t address);

/* These say no where the kernel cannot be asked. */
bool is_readable(const void *bytes, size_t size);
bool is_readable_string(const char *string);
bool is_readable_vector(char *const *strings); /* Ends in NULL, as argv does; or is NULL. */

/* Copies up to `size` bytes that another thread may be freeing or unmapping, and returns how many
 * there were. Where the kernel cannot be asked, it trusts the address. */
size_t peek(void *to, uintptr_t from, size_t size);
