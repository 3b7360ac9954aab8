/* Lines on standard error, exit statuses, and memory whose lack ends the command. */
#pragma once

#include <stddef.h>

enum exit_status {
  EXIT_GOOD = 0,
  EXIT_FAILED = 1, /* A damaged or invalid trace, or a job that failed. */
  EXIT_USAGE = 2,  /* A wrong call. */
};

/* "ctftrace: TEXT". Control characters are escaped, so any name or path may be passed. */
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* "ctftrace: warning: TEXT" */
void warning(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Complains, and exits with an enum exit_status. */
_Noreturn void die(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Returns `memory`, or dies if it is NULL: must_have(calloc(n, size)). */
void *must_have(void *memory) __attribute__((returns_nonnull));

/* As printf() would write it, for the caller to free. */
char *formatted(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* Makes `index` valid in a growing array of `*count` items; new items are zeroed. */
void *grow_to_hold(void *array, size_t *count, size_t index, size_t item_size);

/* Item `index` of such an array, which grows if need be. The arguments are evaluated again. */
#define GROWN(array, count, index) \
  ((index) < (count)               \
       ? (array)                   \
       : ((array) = grow_to_hold(array, &(count), index, sizeof(typeof(*(array))))))[index]
