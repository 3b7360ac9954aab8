/* Keeps accounts, and joins their entries; see breakdown.h. */
#include "tools/analysis/breakdown.h"

#include <stdlib.h>

#include "tools/util/message.h"
#include "tools/util/order.h"

static struct account *account_of(struct breakdown *breakdown, const void *subject,
                                  const void *owner) {
  uint64_t hash = ((uintptr_t)subject + 31 * (uint64_t)(uintptr_t)owner) * 0x9e3779b97f4a7c15;
  struct account **recent = &breakdown->recent[hash >> 56];
  if (!*recent || (*recent)->subject != subject || (*recent)->owner != owner) {
    const void *key[] = {subject, owner};
    *recent = dict_get(&breakdown->accounts, key, sizeof key, sizeof **recent, NULL);
    (*recent)->subject = subject;
    (*recent)->owner = owner;
  }
  return *recent;
}

static bool has_same_times(const struct entry *a, const struct entry *b) {
  return a->from_ns == b->from_ns && a->to_ns == b->to_ns;
}

static uint64_t length_of_both(const struct entry *a, const struct entry *b) {
  return time_between(earlier_of(a->from_ns, b->from_ns), later_of(a->to_ns, b->to_ns));
}

static inline __attribute__((always_inline)) void join(struct entry *sum,
                                                       const struct entry *entry) {
  /* One call may be entered in parts: its time, and then its bytes. */
  sum->is_several |= entry->is_several || !has_same_times(sum, entry) ||
                     (sum->amounts[AMOUNT_TIME] && entry->amounts[AMOUNT_TIME]);
  sum->from_ns = earlier_of(sum->from_ns, entry->from_ns);
  sum->to_ns = later_of(sum->to_ns, entry->to_ns);
#pragma GCC unroll 8
  for (int i = 0; i < AMOUNT_LONGEST; i++)
    sum->amounts[i] += entry->amounts[i];
  if (entry->amounts[AMOUNT_LONGEST] > sum->amounts[AMOUNT_LONGEST])
    sum->amounts[AMOUNT_LONGEST] = entry->amounts[AMOUNT_LONGEST];
}

static inline __attribute__((always_inline)) bool
may_join(const struct breakdown *breakdown, const struct entry *a, const struct entry *b) {
  if (has_same_times(a, b))
    return true;
#pragma GCC unroll 8
  for (int i = 0; i < AMOUNT_LONGEST; i++)
    if (a->amounts[i] + b->amounts[i] > breakdown->most[i])
      return false;
  return length_of_both(a, b) <= breakdown->most_ns;
}

struct entry account_sum(const struct account *account) {
  struct entry sum = account->entries[0];
  for (size_t i = 1; i < account->count; i++)
    join(&sum, &account->entries[i]);
  return sum;
}

static uint64_t share_of(double sum, double grain) {
  return sum * grain < (double)INT64_MAX ? (uint64_t)(sum * grain) : UINT64_MAX;
}

static void set_limits(struct breakdown *breakdown) {
  double sums[AMOUNTS] = {0}, lengths = 0;
  DICT_EACH(const struct account, account, breakdown->accounts) {
    struct entry sum = account_sum(account);
    lengths += (double)length_of_both(&sum, &sum);
    for (int i = 0; i < AMOUNTS; i++)
      sums[i] += (double)sum.amounts[i];
  }
  breakdown->most_ns = share_of(lengths, breakdown->grain);
  for (int i = 0; i < AMOUNTS; i++)
    breakdown->most[i] = share_of(sums[i], breakdown->grain);
}

static void resize(struct account *account, size_t capacity) {
  account->entries = must_have(reallocarray(account->entries, capacity, sizeof *account->entries));
  account->capacity = capacity;
}

static void join_neighbours(struct breakdown *breakdown, struct account *account) {
  struct entry *last = account->entries;
  for (size_t i = 1; i < account->count; i++)
    if (may_join(breakdown, last, &account->entries[i]))
      join(last, &account->entries[i]);
    else
      *++last = account->entries[i];
  breakdown->entries -= account->count;
  breakdown->entries += account->count = last + 1 - account->entries;
  if (account->capacity > 2 * account->count)
    resize(account, account->count);
}

static size_t spare_entries(const struct breakdown *breakdown) {
  return breakdown->entries - breakdown->accounts.count;
}

/* The sums have grown since the last time, so the same grain may do. */
static void thin_out(struct breakdown *breakdown) {
  breakdown->grain = breakdown->grain ?: 0.25 / BREAKDOWN_ENTRIES;
  for (bool is_first = true; spare_entries(breakdown) > BREAKDOWN_ENTRIES; is_first = false) {
    breakdown->grain *= is_first ? 1 : 1.5;
    set_limits(breakdown);
    DICT_EACH(struct account, account, breakdown->accounts)
      join_neighbours(breakdown, account);
  }
}

void breakdown_add(struct breakdown *breakdown, const void *subject, const void *owner,
                   const struct entry *entry) {
  struct account *account = account_of(breakdown, subject, owner);
  if (account->count && may_join(breakdown, &account->entries[account->count - 1], entry)) {
    join(&account->entries[account->count - 1], entry);
    return;
  }
  if (account->count == account->capacity)
    resize(account, 2 * account->count ?: 1);
  account->entries[account->count++] = *entry;
  breakdown->entries++;
  /* Thinning visits every account, so it waits longer where there are many. */
  if (spare_entries(breakdown) > (size_t)2 * BREAKDOWN_ENTRIES + breakdown->accounts.count / 4)
    thin_out(breakdown);
}

static int by_start(const void *left, const void *right) {
  const struct entry *a = left, *b = right;
  return ORDER(a->from_ns, b->from_ns);
}

void breakdown_settle(struct breakdown *breakdown) {
  DICT_EACH(struct account, account, breakdown->accounts)
    qsort(account->entries, account->count, sizeof *account->entries, by_start);
  thin_out(breakdown);
}

void breakdown_free(struct breakdown *breakdown) {
  DICT_EACH(struct account, account, breakdown->accounts)
    free(account->entries);
  dict_free(&breakdown->accounts);
}
