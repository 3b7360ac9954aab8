/* Sizes and counts in messages for people. */
#pragma once

#include <stdint.h>
#include <stdio.h>

struct amount {
  char text[64];
};

static inline struct amount as_size(uint64_t bytes) {
  static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
  struct amount amount;
  double value = (double)bytes;
  int unit = 0;
  for (; value >= 1024 && unit < 4; unit++)
    value /= 1024;
  snprintf(amount.text, sizeof amount.text, "%.*f %s", unit ? 1 : 0, value, units[unit]);
  return amount;
}

/* "1 process", "2 processes" */
static inline struct amount as_count(uint64_t count, const char *noun, const char *plural_ending) {
  struct amount amount;
  snprintf(amount.text, sizeof amount.text, "%llu %s%s", (unsigned long long)count, noun,
           count == 1 ? "" : plural_ending);
  return amount;
}
