/* Bounds a breakdown, and writes it; see accounts.h. */
#include "tools/page/accounts.h"

#include <math.h>
#include <stdlib.h>

#include "tools/util/message.h"

enum { ACCOUNTS_MAX = 40000 }; /* Lighter ones keep their subject, but lose their owner. */

int64_t account_owner(const struct owners *owners, enum breakdown_id id,
                      const struct account *account) {
  return id == BREAKDOWN_LEAKS ? process_owner(owners, account->owner)
                               : thread_owner(owners, account->owner);
}

void accounts_add(struct breakdown *accounts, int64_t subject, int64_t owner,
                  const struct entry *entry) {
  breakdown_add(accounts, (const void *)(intptr_t)subject, (const void *)(intptr_t)owner, entry);
}

/* Each account's largest share of any measure. */
static double *shares_of(const struct dict *accounts, const struct measure *measures) {
  double sums[AMOUNTS] = {0}, *shares = must_have(calloc(accounts->count + 1, sizeof *shares));
  DICT_EACH(const struct account, account, *accounts) {
    struct entry sum = account_sum(account);
    for (int i = 0; i < AMOUNTS; i++)
      sums[i] += (double)sum.amounts[i];
  }
  DICT_EACH(const struct account, account, *accounts) {
    struct entry sum = account_sum(account);
    double *share = &shares[dict_index(account)];
    for (const struct measure *measure = measures; measure->key; measure++)
      *share = fmax(*share, (double)sum.amounts[measure->amount] / (sums[measure->amount] ?: 1));
  }
  return shares;
}

static void disown_lightest(struct breakdown *accounts, const struct measure *measures) {
  double *shares = shares_of(&accounts->accounts, measures);
  uint32_t *numbers = number_largest(shares, accounts->accounts.count, ACCOUNTS_MAX);
  struct breakdown fewer = {0};
  DICT_EACH(const struct account, account, accounts->accounts)
    for (size_t i = 0; i < account->count; i++)
      accounts_add(&fewer, (intptr_t)account->subject,
                   numbers[dict_index(account)] ? (intptr_t)account->owner : OWNER_ANYONE,
                   &account->entries[i]);
  breakdown_free(accounts);
  *accounts = fewer;
  free(numbers);
  free(shares);
}

/* [subject, owner], and then for each entry its start after that of the one before, its length, and
 * its measures. The length of a joined entry is written as -1 - length. */
static void put_account(struct json *json, const struct account *account,
                        const struct measure *measures, int64_t before_ns) {
  json_array(json, NULL);
  json_signed(json, NULL, (intptr_t)account->subject);
  json_signed(json, NULL, (intptr_t)account->owner);
  for (const struct entry *entry = account->entries; entry < account->entries + account->count;
       entry++) {
    int64_t length = entry->to_ns - entry->from_ns;
    json_signed(json, NULL, entry->from_ns - before_ns);
    json_signed(json, NULL, entry->is_several ? -1 - length : length);
    for (const struct measure *measure = measures; measure->key; measure++)
      json_unsigned(json, NULL, entry->amounts[measure->amount]);
    before_ns = entry->from_ns;
  }
  json_end_array(json);
}

void put_accounts(struct page *page, const char *key, struct breakdown *accounts,
                  const struct measure *measures, int64_t begin_ns) {
  static const char *const ways[] = {"within", "atEnd", "ifTouched", "longest"};
  struct json *json = &page->json;
  if (accounts->accounts.count > ACCOUNTS_MAX)
    disown_lightest(accounts, measures);
  breakdown_settle(accounts);
  json_object(json, key);
  json_object(json, "measures");
  for (const struct measure *measure = measures; measure->key; measure++)
    json_text(json, measure->key, ways[measure->counts]);
  json_end_object(json);
  json_array(json, "accounts");
  DICT_EACH(const struct account, account, accounts->accounts)
    put_account(json, account, measures, begin_ns);
  end_list(page);
  json_end_object(json);
  breakdown_free(accounts);
}
