/* Lines on standard error, and memory whose lack ends the command. */
#ifndef TOOLS_CLI_MESSAGE_H
#define TOOLS_CLI_MESSAGE_H

#include <stddef.h>

/* "ctftrace: TEXT". Control characters are escaped, so any name or path may be passed. */
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* "ctftrace: warning: TEXT" */
void warning(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Complains, and exits with an enum exit_status. */
_Noreturn void die(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Returns `memory`, or dies if it is NULL: must_have(calloc(n, size)). */
void *must_have(void *memory) __attribute__((returns_nonnull));

/* Makes `index` valid in a growing array of `*count` items; new items are zeroed. */
void *grow_to_hold(void *array, size_t *count, size_t index, size_t item_size);

#endif
