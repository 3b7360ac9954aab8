/* Requests to a buffer; see requests.h. */
#include "libctftrace/session/requests.h"

#include <errno.h>
#include <string.h>

#include "common/base/sys.h"
#include "common/base/values.h"
#include "common/format/classes.h"
#include "libctftrace/ring/buffer.h"

void wakeup_post(struct wakeup *wakeup) {
  ADD(wakeup->posted, 1);
  if (__atomic_exchange_n(&wakeup->sleeping, 0, __ATOMIC_SEQ_CST))
    futex_wake(&wakeup->posted);
}

uint32_t wakeup_ticket(const struct wakeup *wakeup) {
  return LOAD_ACQUIRE(wakeup->posted);
}

void wakeup_wait(struct wakeup *wakeup, uint32_t ticket, uint64_t timeout_ns) {
  __atomic_store_n(&wakeup->sleeping, 1, __ATOMIC_SEQ_CST);
  futex_wait(&wakeup->posted, ticket, timeout_ns);
  STORE(wakeup->sleeping, 0);
}

void copy_shared_text(char *to, const char *from, size_t size) {
  for (size_t i = 0; i < size; i++) {
    char byte = (char)(i + 1 < size ? LOAD(from[i]) : 0);
    STORE(to[i], byte);
    if (!byte)
      return;
  }
}

uint32_t request_snapshot(struct buffer_header *header, const char *cause) {
  copy_shared_text(header->cause, cause, sizeof header->cause);
  return ADD(header->snapshot_requested, 1);
}

uint32_t request_flush(struct buffer_header *header) {
  return ADD(header->flush_requested, 1);
}

/* A text is overwritten only after the generation has moved past it. */
uint32_t rules_in_force(const struct buffer_header *header, char text[RULES_MAX_TEXT]) {
  uint32_t generation;
  do {
    generation = LOAD_ACQUIRE(header->rules_generation);
    copy_shared_text(text, header->rules[generation & 1], RULES_MAX_TEXT);
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
  } while (LOAD(header->rules_generation) != generation);
  return generation;
}

void slots_make_stale(struct buffer_header *header) {
  /* Pairs with the fence in site_resolve(): it sees our change, or we overwrite its verdict. */
  FULL_FENCE();
  uint32_t count = smaller(LOAD(header->slot_count), SLOT_LIMIT);
  for (uint32_t i = 0; i < count; i++)
    STORE(buffer_slots(header)[i].state, CTFTRACE_STATE_STALE);
}

static struct span pattern_of(struct span rule) {
  rule.length -= *rule.at == '-' || *rule.at == '+';
  rule.at += *rule.at == '-' || *rule.at == '+';
  const char *bracket = memchr(rule.at, '[', rule.length);
  return span_trim((struct span){rule.at, bracket ? (size_t)(bracket - rule.at) : rule.length});
}

static bool same(struct span a, struct span b) {
  return a.length == b.length && !memcmp(a.at, b.at, a.length);
}

/* Whether the later rule leaves the earlier one nothing to decide. */
static bool overrules(struct span later, struct span earlier) {
  if (*later.at == '-' && memchr(later.at, '[', later.length))
    return same(later, earlier);
  struct span wide = pattern_of(later), narrow = pattern_of(earlier);
  bool is_prefix = wide.length && wide.at[wide.length - 1] == '*' &&
                   narrow.length >= wide.length - 1 && !memcmp(wide.at, narrow.at, wide.length - 1);
  return is_prefix || same(wide, narrow);
}

static bool is_level(struct span rule) {
  const char *at = rule.at;
  return skip_prefix(&at, RULES_LEVEL) && at[strspn(at, " \t")] == '=';
}

/* Rules that no longer matter are dropped, so that the list stays short through any number of
 * changes. So are levels, which the caller puts back. */
static void join_rules(struct text *out, const char *old, const char *more) {
  struct span list = span_of(old);
  for (struct span rule; span_next_item(&list, &rule);) {
    struct span added = span_of(more), later;
    bool kept = !is_level(rule);
    while (kept && span_next_item(&added, &later))
      kept = !overrules(later, rule);
    if (kept)
      text_format(out, ",%.*s", (int)rule.length, rule.at);
  }
  list = span_of(more);
  for (struct span rule; span_next_item(&list, &rule);)
    if (!is_level(rule))
      text_format(out, ",%.*s", (int)rule.length, rule.at);
}

static void drop_dead_start(struct text *text) {
  struct span list = span_of(text->bytes), first, second;
  if (!text->failed && span_next_item(&list, &first) && span_next_item(&list, &second) &&
      span_is(second, "*|-*")) {
    size_t length = text->bytes + text->length - second.at;
    memmove(text->bytes, second.at, length);
    text_cut(text, length);
  }
}

/* The lock holds the time at which it was taken, so one whose holder was killed runs out. */
static void lock_rules(struct buffer_header *header) {
  for (;;) {
    uint64_t held = LOAD(header->rules_locked_ns), now = monotonic_ns();
    if ((!held || now - held > 5 * SECOND) &&
        __atomic_compare_exchange_n(&header->rules_locked_ns, &held, now, false, __ATOMIC_ACQUIRE,
                                    __ATOMIC_RELAXED))
      return;
    sys_call(SYS_sched_yield);
  }
}

int rules_append(struct buffer_header *header, const char *more, struct rules_change *change) {
  struct rules_error error;
  struct text text = text_in(change->text, sizeof change->text);
  lock_rules(header);
  uint32_t generation = rules_in_force(header, change->old);
  /* The list always begins with `*` or `-*`, so what it starts from never depends on which rule
   * comes to stand first. */
  bool from_all = rules_parse(&change->parsed, change->old, &error) && change->parsed.count &&
                  !change->parsed.rule[0].column;
  text_add(&text, from_all ? "*" : "-*");
  unsigned level = change->parsed.level;
  if (rules_parse(&change->parsed, more, &error) && change->parsed.level)
    level = change->parsed.level;
  join_rules(&text, change->old, more);
  drop_dead_start(&text);
  if (level && level < LEVEL_DEBUG)
    text_format(&text, "," RULES_LEVEL "=%s", level_name(level));
  bool fits = rules_parse(&change->parsed, text.bytes, &error);
  if (fits) {
    __atomic_thread_fence(__ATOMIC_RELEASE);
    copy_shared_text(header->rules[(generation + 1) & 1], text.bytes, RULES_MAX_TEXT);
    STORE_RELEASE(header->rules_generation, generation + 1);
    slots_make_stale(header);
  }
  STORE_RELEASE(header->rules_locked_ns, 0);
  return fits ? 0 : -E2BIG;
}
