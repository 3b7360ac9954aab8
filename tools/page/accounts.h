/* A breakdown as the page has it: its subjects are rows or frames, and its owners those of
 * owners.h. web/breakdown.js sums it up for a selection. */
#pragma once

#include "tools/page/owners.h"
#include "tools/page/writer.h"

/* One of an entry's amounts, as a figure of the page. */
struct measure {
  const char *key; /* NULL ends a list. */
  enum breakdown_amount amount;
  /* How it counts where a range holds only a part of its call or run. */
  enum { COUNTS_WITHIN, COUNTS_AT_END, COUNTS_IF_TOUCHED, COUNTS_LONGEST } counts;
};

enum { SUBJECT_LEFT_OUT = -1 };

/* The owner of an account of the analysis. */
int64_t account_owner(const struct owners *owners, enum breakdown_id id,
                      const struct account *account);

void accounts_add(struct breakdown *accounts, int64_t subject, int64_t owner,
                  const struct entry *entry);
/* Also frees them. */
void put_accounts(struct page *page, const char *key, struct breakdown *accounts,
                  const struct measure *measures, int64_t begin_ns);
