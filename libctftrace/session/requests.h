/* What a process, or the `ctftrace` command, asks of a buffer: new rules, a flush, a snapshot. */
#pragma once

#include <linux/futex.h>

#include "libctftrace/session/shared.h"

void wakeup_post(struct wakeup *wakeup);
/* A drain takes a ticket, works, and sleeps unless one was posted since. */
uint32_t wakeup_ticket(const struct wakeup *wakeup);
void wakeup_wait(struct wakeup *wakeup, uint32_t ticket, uint64_t timeout_ns);

/* Tells the drain which buffer has work. Then post the wakeup. */
static inline void mark_wanted(struct page *page, uint32_t serial) {
  __atomic_fetch_or(&page->wanted[serial % WANTED_BITS / 64], 1ULL << serial % 64,
                    __ATOMIC_RELEASE);
}

/* The kernel clears the owner of a robust mutex when that thread dies, however it does. */
static inline bool is_attended(const struct config *config) {
  return LOAD(config->attendant.word) & FUTEX_TID_MASK;
}

/* Whether a request counter has been answered up to `ticket`. */
static inline bool served(const uint32_t *done, uint32_t ticket) {
  return (int32_t)(__atomic_load_n(done, __ATOMIC_ACQUIRE) - ticket) >= 0;
}

/* Copies text that another process may be changing; the copy always ends in a NUL. */
void copy_shared_text(char *to, const char *from, size_t size);

/* Both return the ticket that `snapshot_done` or `flush_done` will reach. Then mark it as wanted.
 */
uint32_t request_snapshot(struct buffer_header *header, const char *cause);
uint32_t request_flush(struct buffer_header *header);

/* Copies the rules in force, and returns their generation. */
uint32_t rules_in_force(const struct buffer_header *header, char text[RULES_MAX_TEXT]);

/* Room to work out a change of rules in. */
struct rules_change {
  char old[RULES_MAX_TEXT], text[RULES_MAX_TEXT + 1];
  struct rules parsed;
};

/* Puts `more`, which must parse, after the rules in force. It holds for every event that starts
 * after the return. -E2BIG: the whole is past the limits, and the old rules stay. */
int rules_append(struct buffer_header *header, const char *more, struct rules_change *change);

/* Sends each site to site_resolve() at its next hit. */
void slots_make_stale(struct buffer_header *header);
