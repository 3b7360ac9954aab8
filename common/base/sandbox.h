/* The host's seccomp filters, run here first, so that no call of ours can get it killed. */
#pragma once

#include <linux/filter.h>
#include <stdbool.h>

extern unsigned sandbox_filter_count;

/* Where set, it says whether the caller is a thread of ours that is older than the filters. Those
 * spare it for as long as none is for all threads. */
extern bool (*sandbox_spares_thread)(void);

static inline bool sandbox_is_on(void) {
  return __atomic_load_n(&sandbox_filter_count, __ATOMIC_ACQUIRE) != 0;
}

/* Adds a filter, whose code must stay in place. NULL forbids every call. */
void sandbox_add(const struct sock_filter *code, unsigned length, bool all_threads);

/* Whether one filter, added or not, lets a call with zeros for arguments through. */
bool sandbox_filter_allows(const struct sock_filter *code, unsigned length, long number);

/* Whether the call would go through. */
bool sandbox_allows(long number, const long arguments[6]);
