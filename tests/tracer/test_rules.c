/* The rule language, and values as people type them. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "libctftrace/session/requests.h"
#include "libctftrace/session/settings.h"
#include "tests/support/unit.h"

static struct rules rules;

static struct rule_value read_field(void *event, unsigned node) {
  (void)event;
  const char *name = rules.strings + rules.node[node].field;
  if (!strcmp(name, "size"))
    return (struct rule_value){.kind = RULE_UNSIGNED, .u = 4096};
  if (!strcmp(name, "huge"))
    return (struct rule_value){.kind = RULE_UNSIGNED, .u = UINT64_MAX};
  if (!strcmp(name, "ret"))
    return (struct rule_value){.kind = RULE_SIGNED, .i = -1};
  if (!strcmp(name, "ratio"))
    return (struct rule_value){.kind = RULE_FLOAT, .f = 0.1F};
  if (!strcmp(name, "duration"))
    return (struct rule_value){.kind = RULE_UNSIGNED, .u = 1500000};
  if (!strcmp(name, "peer.state"))
    return (struct rule_value){.kind = RULE_UNSIGNED, .u = 1, .text = "listen", .length = 6};
  if (!strcmp(name, "path"))
    return (struct rule_value){.kind = RULE_TEXT, .text = "/api/é,\"]*tail", .length = 11};
  return (struct rule_value){.kind = RULE_ABSENT};
}

static bool accepts(const char *text, const char *event) {
  struct rules_error error = {0};
  ck_assert_msg(rules_parse(&rules, text, &error), "%s: %s", text, error.reason);
  return rules_accept(&rules, rules_choose(&rules, event, 0), read_field, NULL);
}

static bool holds(const char *condition) {
  char text[200];
  format_into(text, sizeof text, "a:b[%s]", condition);
  return accepts(text, "a:b");
}

START_TEST(true_conditions_hold) {
  const char *const conditions[] = {"size == 4096",
                                    "size=4K",
                                    "size >= 4 KiB",
                                    "size < 0x1001",
                                    "size > -1",
                                    "size & 0x1000",
                                    "size",
                                    "huge > 9223372036854775807",
                                    "ret < 0",
                                    "ret == -1",
                                    "ret < 18446744073709551615",
                                    "ratio == 0.1",
                                    "ratio < 1e-0",
                                    "duration == 1.5ms",
                                    "duration > 1 ms and duration < 2_000us",
                                    "peer.state == listen",
                                    "peer.state == 1",
                                    "path ~ \"/api/*\"",
                                    "path ~ '/api/?,*'",
                                    "path ~ \"*\\*\"",
                                    "path == \"/api/é,\\\"]*\"",
                                    "path ~ \u201c/api/*\u201d",
                                    "path !~ \"x*\"",
                                    "path > \"/a\"",
                                    "!(size < 1 || ret > 0)",
                                    "size > 1 || ret > 0 && ret > 1",
                                    "!absent"};
  for (size_t i = 0; i < sizeof conditions / sizeof *conditions; i++)
    ck_assert_msg(holds(conditions[i]), "%s", conditions[i]);
}
END_TEST

START_TEST(false_conditions_do_not) {
  const char *const conditions[] = {"size != 4096",
                                    "huge < 0",
                                    "ret > 0",
                                    "ret == 18446744073709551615",
                                    "absent != 1",
                                    "absent == 1",
                                    "path ~ \"/api\"",
                                    "path == 5",
                                    "size == \"4096\"",
                                    "size & 1",
                                    "(size > 1 || ret > 0) && ret > 1"};
  for (size_t i = 0; i < sizeof conditions / sizeof *conditions; i++)
    ck_assert_msg(!holds(conditions[i]), "%s", conditions[i]);
}
END_TEST

START_TEST(the_last_matching_rule_decides) {
  ck_assert(!accepts("*, a:b[size > 5000]", "a:b"));
  ck_assert(accepts("*, a:b[size > 5000]", "a:c"));
  ck_assert(accepts("-a:b[size > 5000]", "a:b"));
  ck_assert(!accepts("a:b[size > 1], -a:*[ret < 0]", "a:b"));
  ck_assert(!accepts("a:c, -a:b[size > 5000]", "a:b"));
  ck_assert(accepts("\xef\xbb\xbf a:x ,\r\n a:b\n,", "a:b_end"));
  ck_assert(!accepts("a:b", "a:b_other"));
}
END_TEST

START_TEST(an_error_has_its_column) {
  const struct {
    const char *text;
    unsigned column;
  } cases[] = {{"a b", 3},          {"a[", 3},      {"a[x > ]", 7}, {"a[x > 5 parsecs]", 9},
               {"a[x == \"y]", 11}, {"a[(x]", 5},   {"a,-", 4},     {"a[x ~ y]", 7},
               {"a > 5", 3},        {"a[5 < x]", 3}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    struct rules_error error;
    ck_assert_msg(!rules_parse(&rules, cases[i].text, &error), "%s", cases[i].text);
    ck_assert_msg(error.column == cases[i].column, "%s: %u", cases[i].text, error.column);
  }
}
END_TEST

static const char *pick(const char *const *choices, size_t count) {
  return choices[random() % count];
}
#define PICK(...) \
  pick((const char *const[]){__VA_ARGS__}, sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *))

START_TEST(any_text_parses_or_is_refused_within_it) {
  srandom(1);
  for (int round = 0; round < 20000; round++) {
    char array[RULES_MAX_TEXT + 100];
    struct text text = text_in(array, sizeof array);
    const char *repeated = round % 50 ? "" : PICK("a,", "(", "!", "x&&", "a[x],", "a[x=y],");
    text_add(&text, PICK("", "a[", "a["));
    for (int i = 0, count = (int)(random() % (*repeated ? 900 : 12)); i < count; i++)
      text_add(&text, *repeated ? repeated
                                : PICK("size", "]", "[", ",", "-", "\"", "\\", "&&", "(", ")", "<",
                                       "~", "1", "1e", "ms", " ", "*", "\xc2"));
    struct rules_error error;
    if (rules_parse(&rules, array, &error))
      rules_accept(&rules, rules_choose(&rules, "a", 0), read_field, NULL);
    else if (error.column < 1 || error.column > text.length + 1)
      ck_abort_msg("%s: %u", array, error.column);
  }
}
END_TEST

/* The short list that is kept must decide as the whole history would. */
START_TEST(appended_rules_stay_short_and_mean_the_same) {
  static struct rules_change change;
  static const char *const names[] = {"a:b", "a:c", "d:b", "e:f"};
  struct buffer_header *header = calloc(1, HEAD_SIZE);
  bool expected[4] = {true, true, true, false};
  strcpy(header->rules[0], "-e:f");
  srandom(2);
  for (int round = 0; round < 3000; round++) {
    char rule[40], now[RULES_MAX_TEXT];
    const char *sign = PICK("", "-"),
               *pattern = PICK("a:b", "a:c", "a:*", "*:b", "d:b", "d:*", "a:b", "*");
    const char *condition = PICK("", "", "[size > 1]", "[size < 1]");
    format_into(rule, sizeof rule, "%s%s%s", sign, pattern, condition);
    ck_assert_int_eq(rules_append(header, rule, &change), 0);
    rules_in_force(header, now);
    for (int i = 0; i < 4; i++) {
      bool met = !strchr(condition, '<');
      if (glob_matches(pattern, names[i], 3))
        expected[i] = *sign ? expected[i] && !met : met;
      if (accepts(now, names[i]) != expected[i])
        ck_abort_msg("%s after %s: %s", names[i], rule, now);
    }
  }
  free(header);
}
END_TEST

START_TEST(sizes_are_read_as_people_type_them) {
  const char *const same[] = {"4M",     "4 MiB",   "4mb",         " 4096k\r\n",
                              "\"4M\"", "4194304", "4\xc2\xa0MB", "0x400000",
                              "4.0M",   "+4Mi",    "4_194_304",   "4194304 bytes"};
  const char *const wrong[] = {
      "", "M", "4x", "-4M", "4,5M", "4.096", "4 M B", "99999999999999999999", "1e30G"};
  uint64_t size;
  for (size_t i = 0; i < sizeof same / sizeof *same; i++)
    ck_assert_msg(parse_size(span_of(same[i]), &size) && size == 4 << 20, "%s", same[i]);
  for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
    ck_assert_msg(!parse_size(span_of(wrong[i]), &size), "%s", wrong[i]);
}
END_TEST

START_TEST(times_and_signals_are_too) {
  const char *const times[] = {"1.5s",           "1500 ms",     "1500000us",
                               "1500000\u00b5s", "1.5 Seconds", "0.025min"};
  const char *const signals[] = {"usr2", "SIGUSR2", "SigUsr2", "12"};
  uint64_t time;
  for (size_t i = 0; i < sizeof times / sizeof *times; i++)
    ck_assert_msg(parse_time(span_of(times[i]), &time) && time == 1500000000, "%s", times[i]);
  for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
    ck_assert_int_eq(parse_signal(span_of(signals[i])), SIGUSR2);
  ck_assert(parse_time(span_of("0"), &time) && time == 0 && !parse_time(span_of("5"), &time));
  ck_assert_int_eq(parse_signal(span_of("SIGRTMIN+2")), SIGRTMIN + 2);
  ck_assert_int_eq(
      parse_signal(span_of("65")) | parse_signal(span_of("32")) | parse_signal(span_of("sig")), 0);
}
END_TEST

START_TEST(snapshot_causes_are_told_apart) {
  static struct settings settings;
  settings_init(&settings);
  ck_assert(settings_read(
      &settings, (const char *const[]){"CTFTRACE_SNAPSHOT_ON= hup , a:b[x == \"1,2\"], SEGV,",
                                       "OTHER=1", NULL}));
  ck_assert_uint_eq(settings.snapshot_signals, 1 << (SIGHUP - 1));
  ck_assert(settings.snapshot_on_crash && !settings.snapshot_on_exit);
  ck_assert_str_eq(settings.triggers + strspn(settings.triggers, ","), "a:b[x == \"1,2\"]");
}
END_TEST

START_TEST(a_profile_changes_only_defaults) {
  static const struct {
    const char *list[3];
    unsigned hz;
  } cases[] = {{{"CTFTRACE_PROFILE=1"}, 250},
               {{"CTFTRACE_CPU=1"}, 250},
               {{"CTFTRACE_CPU=off", "CTFTRACE_PROFILE=on"}, 0},
               {{"CTFTRACE_PROFILE=on", "CTFTRACE_CPU=99 Hz"}, 99},
               {{"CTFTRACE_PROFILE=on", "CTFTRACE_CPU="}, 250},
               {{"CTFTRACE_PROFILE=on", "CTFTRACE_PROFILE=off"}, 0}};
  static struct settings settings;
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    settings_init(&settings);
    ck_assert(settings_read(&settings, cases[i].list));
    ck_assert_uint_eq(settings.cpu_hz, cases[i].hz);
    ck_assert_uint_eq(settings.heap_distance, settings.profile ? USUAL_HEAP_DISTANCE : 0);
  }
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, a_profile_changes_only_defaults);
  tcase_add_test(tests, true_conditions_hold);
  tcase_add_test(tests, false_conditions_do_not);
  tcase_add_test(tests, the_last_matching_rule_decides);
  tcase_add_test(tests, an_error_has_its_column);
  tcase_add_test(tests, any_text_parses_or_is_refused_within_it);
  tcase_add_test(tests, appended_rules_stay_short_and_mean_the_same);
  tcase_add_test(tests, sizes_are_read_as_people_type_them);
  tcase_add_test(tests, times_and_signals_are_too);
  tcase_add_test(tests, snapshot_causes_are_told_apart);
}
