/* The page's flame graphs: the frames, and for each weight whose it is and when. */
#include <stdlib.h>

#include "tools/analysis/times.h"
#include "tools/page/accounts.h"
#include "tools/page/frames.h"
#include "tools/page/parts.h"
#include "tools/util/message.h"
#include "tools/util/order.h"

/* Where each weight is broken down. The heap's peak is not. */
static const struct source {
  enum breakdown_id id;
  enum breakdown_amount amount;
} sources[WEIGHTS] = {
    [WEIGHT_ALLOCATIONS] = {BREAKDOWN_HEAP, AMOUNT_COUNT},
    [WEIGHT_BYTES] = {BREAKDOWN_HEAP, AMOUNT_BYTES},
    [WEIGHT_PEAK] = {BREAKDOWNS, AMOUNT_BYTES},
    [WEIGHT_LEAKED] = {BREAKDOWN_LEAKS, AMOUNT_BYTES},
    [WEIGHT_WAIT] = {BREAKDOWN_WAITS, AMOUNT_TIME},
    [WEIGHT_IDLE] = {BREAKDOWN_WAITS, AMOUNT_TIME},
    [WEIGHT_TIME] = {BREAKDOWN_PATHS, AMOUNT_SELF},
    [WEIGHT_CPU] = {BREAKDOWN_TIME, AMOUNT_TIME},
    [WEIGHT_WALL] = {BREAKDOWN_TIME, AMOUNT_TIME},
};

struct flames {
  const struct owners *owners;
  struct analysis *analysis;
  struct dict nodes;
  struct map leaves;
  uint32_t *numbers;
  size_t count;

  /* Of the weight at hand. */
  enum weight weight;
  struct breakdown accounts;
  uint64_t *entered; /* By the number of a node. */
};

static void enter(struct flames *flames, uint32_t number, int64_t owner, struct entry entry,
                  uint64_t amount) {
  if (!amount)
    return;
  memset(entry.amounts, 0, sizeof entry.amounts);
  entry.amounts[sources[flames->weight].amount] = amount;
  accounts_add(&flames->accounts, number, owner, &entry);
  flames->entered[number] += amount;
}

/* What an account adds to the weight, of the `sum` of its entries. */
static uint64_t weight_of(enum weight weight, const void *subject, uint64_t sum) {
  const struct waiter *waiter = subject;
  const struct time_use *use = subject;
  switch (weight) {
  case WEIGHT_WAIT:
  case WEIGHT_IDLE:
    return waiter->lock->idle == (weight == WEIGHT_IDLE) ? sum : 0;
  case WEIGHT_CPU:
    return use->call ? 0 : sum;
  case WEIGHT_WALL:
    return use->call ? use->waiting_ns : sum;
  default:
    return sum;
  }
}

static void enter_account(struct flames *flames, const struct account *account) {
  struct source source = sources[flames->weight];
  const struct flame_node *node = flame_leaf(&flames->leaves, account->subject);
  uint64_t sum = account_sum(account).amounts[source.amount], so_far = 0, entered = 0;
  uint64_t weight = node && sum ? weight_of(flames->weight, account->subject, sum) : 0;
  int64_t owner = account_owner(flames->owners, source.id, account);
  for (size_t i = 0; weight && i < account->count; i++) {
    so_far += account->entries[i].amounts[source.amount];
    uint64_t due = weight == sum ? so_far : (uint64_t)((long double)so_far / sum * weight);
    enter(flames, flames->numbers[dict_index(node)], owner, account->entries[i], due - entered);
    entered = due;
  }
}

/* The time in which a thread neither ran nor was in a call may be anywhere in its life. */
static void enter_rests(struct flames *flames) {
  const struct analysis *analysis = flames->analysis;
  DICT_EACH(const struct thread, thread, analysis->threads) {
    const struct flame_node *node = flame_leaf(&flames->leaves, thread);
    if (node)
      enter(flames, flames->numbers[dict_index(node)], thread_owner(flames->owners, thread),
            (struct entry){later_of(thread->time->first_ns, analysis->begin_ns),
                           earlier_of(thread->time->last_ns, analysis->end_ns), .is_several = true},
            thread->time->rest_ns);
  }
}

/* Such as lost samples, of which neither the thread nor the time is known. */
static void enter_remainders(struct flames *flames) {
  uint64_t *due = must_have(calloc(flames->count, sizeof *due));
  struct entry whenever = {flames->analysis->begin_ns, flames->analysis->end_ns,
                           .is_several = true};
  DICT_EACH(const struct flame_node, node, flames->nodes)
    due[flames->numbers[dict_index(node)]] += node->self[flames->weight];
  for (size_t number = 0; number < flames->count; number++)
    if (due[number] > flames->entered[number])
      enter(flames, number, OWNER_ANYONE, whenever, due[number] - flames->entered[number]);
  free(due);
}

static void put_weight(struct page *page, struct flames *flames, enum weight weight) {
  struct source source = sources[weight];
  flames->weight = weight;
  flames->accounts = (struct breakdown){0};
  flames->entered = must_have(calloc(flames->count, sizeof *flames->entered));
  if (source.id != BREAKDOWNS)
    DICT_EACH(const struct account, account, flames->analysis->breakdowns[source.id].accounts)
      enter_account(flames, account);
  if (weight == WEIGHT_WALL)
    enter_rests(flames);
  enter_remainders(flames);
  bool is_at_one_time = weight <= WEIGHT_LEAKED || weight == WEIGHT_CPU;
  const struct measure measures[] = {
      {"weight", source.amount, is_at_one_time ? COUNTS_AT_END : COUNTS_WITHIN}, {0}};
  if (flames->accounts.entries)
    put_accounts(page, weight_names[weight], &flames->accounts, measures,
                 flames->analysis->begin_ns);
  free(flames->entered);
}

void put_flames(struct page *page, const struct owners *owners) {
  struct flames flames = {owners, .analysis = owners->timeline->analysis};
  flame_build_with_leaves(&flames.nodes, flames.analysis, &flames.leaves);
  flames.numbers = put_frames(page, &flames.nodes, &flames.count);
  json_object(&page->json, "weights");
  for (size_t weight = 0; weight < WEIGHTS; weight++)
    put_weight(page, &flames, weight);
  json_end_object(&page->json);
  free(flames.numbers);
  map_free(&flames.leaves);
  dict_free(&flames.nodes);
}
