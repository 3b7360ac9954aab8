/* What the metadata says of clocks that this machine does not have. */
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "libctftrace/ctf/metadata.h"
#include "tests/support/unit.h"

static long long number_after(const struct text *text, const char *key) {
  const char *at = strstr(text->bytes, key);
  ck_assert_ptr_nonnull(at);
  at += strlen(key);
  ck_assert(*at != '-'); /* Babeltrace 1.5 would refuse the trace. */
  return (long long)strtoull(at, NULL, 10);
}

START_TEST(the_offset_leads_from_the_counter_to_the_wall_clock) {
  static const struct {
    uint64_t counter_ms, wall_ms;
    long long seconds, cycles;
  } cases[] = {
      {10250, 1800000000000, 1799999989, 750000},
      {5000, 5000, 0, 0},
      /* The counter started before 1970, as on a board that does not know the date. */
      {12250, 10000, -3, 750000},
      {12000, 10000, -2, 0},
      {1800013500001, 1800000000000, -13501, 999000},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    struct text text = {0};
    metadata_clock(&text, &(struct metadata_clock){.uuid = (const uint8_t[16]){0},
                                                   .frequency = 1000000,
                                                   .ticks = cases[i].counter_ms * 1000,
                                                   .wall_ns = cases[i].wall_ms * MILLISECOND});
    ck_assert_int_eq(number_after(&text, "offset_s = "), cases[i].seconds);
    ck_assert_int_eq(number_after(&text, "offset = "), cases[i].cycles);
    text_free(&text);
  }
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, the_offset_leads_from_the_counter_to_the_wall_clock);
}
