/* Descriptions from run-time declarations, and from memory that may be damaged. */
#include <stdlib.h>
#include <string.h>

#include <ctftrace.h>

#include "libctftrace/ctf/description.h"
#include "libctftrace/ctf/function_name.h"
#include "tests/support/unit.h"

static const char rich[] =
    "(ubits(3), a), (string, b), (enumeration(i8, (x, -1), (\"y z\", 2, 9)), c), (bytes, d),"
    "(structure((aligned(u32, 4), e), (array(structure((bool, f)), 2), g)), h), (chars(4), i)";

static const char *describe(const char *fields, struct text *text) {
  const char *reason = "", *where;
  size_t offset = description_parse("a:b", fields, text, &reason, &where);
  ck_assert_msg(offset, "%s: %s", fields, reason);
  return text->bytes + offset;
}

static const struct {
  const char *name, *fields, *reason, *where;
} wrong[] = {
    {"nocolon", "", "provider:name", ""},
    {"a:b\"c", "", "provider:name", ""},
    {"a:b", "(u33, x)", "not a field kind", "u33, x)"},
    {"a:b", "(u8 x)", "`,` is missing", "x)"},
    {"a:b", "(u8, x) (u8, y)", "`,` is missing", "(u8, y)"},
    {"a:b", "(u8, x", "`)` is missing", ""},
    {"a:b", "(u8, )", "needs a name", ")"},
    {"a:b", "(u8, x), (f32, x)", "another field", "x)"},
    {"a:b", "(ubits(65), x)", "bad width", "ubits(65), x)"},
    {"a:b", "(array(u8, 4294967297), x)", "bad width", "array(u8, 4294967297), x)"},
    {"a:b", "(chars(99999999999999999999), x)", "not a number", "99999999999999999999), x)"},
    {"a:b", "(hex(string), x)", "do not combine", "hex(string), x)"},
    {"a:b", "(enumeration(u8, (a, 255), (b)), x)", "does not fit", "b)), x)"},
    {"a:b", "(enumeration(u8, (\"a)), x)", "in quotes", "\"a)), x)"},
    {"a:b", "(structure((optional(u8), y)), x)", "own fields", "y)), x)"},
};

START_TEST(a_wrong_declaration_gets_its_cause_and_its_place) {
  struct text text = {0};
  const char *reason, *where;
  ck_assert_uint_eq(description_parse(wrong[_i].name, wrong[_i].fields, &text, &reason, &where), 0);
  ck_assert_msg(strstr(reason, wrong[_i].reason), "%s", reason);
  ck_assert_str_eq(where, wrong[_i].where);
  text_free(&text);
}
END_TEST

START_TEST(deep_nesting_is_refused_before_the_stack_runs_out) {
  struct text fields = {0}, text = {0};
  const char *reason, *where;
  text_add(&fields, "(");
  for (int i = 0; i < 100000; i++)
    text_add(&fields, _i ? "hex(" : "structure((");
  ck_assert_uint_eq(description_parse("a:b", fields.bytes, &text, &reason, &where), 0);
  ck_assert_ptr_nonnull(strstr(reason, "deep"));
  text_free(&fields);
  text_free(&text);
}
END_TEST

START_TEST(spaces_line_ends_and_a_last_comma_make_no_difference) {
  struct text clean = {0}, typed = {0};
  ck_assert_str_eq(describe("(array(u8,16),a),(enumeration(u8,(x y)),b)", &clean),
                   describe("\r\n ( array ( u8 , 0x10 ) ,\ta ),\r\n"
                            "(enumeration(u8, ( \"x\\040\" \"y\" )), b),\r\n",
                            &typed));
  text_free(&clean);
  text_free(&typed);
}
END_TEST

static void read_field(const char *name, enum field_holds holds, struct bounds labels,
                       void *description) {
  for (struct label label; holds == HOLDS_LABEL && label_next(&labels, &label);)
    ck_assert(label.text.end <= strchr(description, 0));
  static const unsigned char payload[24] = {1, 2, 0, 3, 255, 255};
  struct field_place place;
  if (!description_find(description, name, &place))
    return;
  for (size_t size = 0; size <= sizeof payload; size += 3) {
    struct rule_value value = description_read(description, &place, payload, size);
    if (value.kind == RULE_TEXT)
      ck_assert(value.text + value.length <= (const char *)payload + size);
  }
}

START_TEST(a_damaged_description_is_refused_or_is_safe_to_use) {
  static const char bytes[] = "0128f \"\377";
  struct text text = {0}, out = {0};
  const char *good = describe(rich, &text);
  unsigned accepted = 0, refused = 0;
  for (size_t at = 0; good[at]; at++)
    for (const char *byte = bytes; byte < bytes + sizeof bytes; byte++) {
      char *damaged = strdup(good);
      damaged[at] = *byte;
      bool valid = description_valid(damaged);
      accepted += valid;
      refused += !valid;
      if (valid) {
        text_cut(&out, 0);
        description_metadata(damaged, &out);
        description_signature(damaged, &out);
        description_fields(damaged, read_field, damaged);
      }
      free(damaged);
    }
  ck_assert(accepted > 100 && refused > 100);
  text_free(&text);
  text_free(&out);
}
END_TEST

TRACE_STRUCT(point, (u8, x));
static const struct {
  struct ctftrace_head head;
  char text[24];
  struct ctftrace_field fields[2];
} declared = {CTFTRACE_HEAD_("a:_b ctft_n ctft_at", CTFTRACE_CLASS_INSTANT, 0, 0, NULL, ),
              {{8, 0, NULL}, {CTFTRACE_F_STRUCT_, 0, &ctftrace_struct_trace_point}}};

static void add_name(const char *name, enum field_holds holds, struct bounds labels, void *names) {
  (void)holds, (void)labels;
  text_format(names, "%s ", name);
}

static void add_names(const char *outline, void *names) {
  description_fields(outline, add_name, names);
}

START_TEST(a_scan_finds_only_whole_declarations_and_follows_no_pointer) {
  for (size_t size = 0; size <= sizeof declared; size++) {
    char array[64];
    struct text names = text_in(array, sizeof array);
    description_scan(&declared, size, add_names, &names);
    ck_assert_str_eq(array, size == sizeof declared ? "n at.* " : "");
  }
}
END_TEST

START_TEST(a_declaration_of_another_version_is_refused) {
  struct text text = {0};
  ck_assert(description_flatten(&declared, &text));
  struct ctftrace_head later = declared.head;
  later.magic[8]++;
  ck_assert(!description_flatten(&later, &text));
  text_free(&text);
}
END_TEST

/* As GCC and Clang spell them. */
static const char *const functions[][2] = {
    {"serve", "serve"},
    {"int main(void)", "main"},
    {"static const std::vector<std::pair<int, int> >& ns::A<T>::get(int) const [with T = int]",
     "ns::A::get"},
    {"char *ns::A<int>::get(void (*)(int)) [T = int]", "ns::A::get"},
    {"void {anonymous}::hidden()", "hidden"},
    {"void (anonymous namespace)::hidden()", "hidden"},
    {"virtual A::~A()", "A::~A"},
    {"bool operator<(A, B)", "operator_less"},
    {"A& A::operator<<=(int)", "A::operator_less_less_equal"},
    {"int A::operator()(int) const", "A::operator_call"},
    {"A::operator std::vector<int>() const", "A::operator_std_vector"},
    {"void (* handler_of(int))(int)", "handler_of"},
    {"decltype ((a > b)) larger(T) [with T = int]", "larger"},
    {"A::run() const::<lambda(auto:1)> [with auto:1 = int]", "A::run::lambda"},
    {"main()::<lambda()> mutable", "main::lambda"},
    {"auto main()::(anonymous class)::operator()(int) const", "main::lambda"},
    {"void main()::Local::step()", "main::Local::step"},
    {"std::enable_if_t<N < 5, int> small() [N = 3]", "small"},
    {"std::enable_if_t<N >= 5 && M << 1 <= 4, int> large()", "large"},
    {"static void Split<'('>::run() [C = '(']", "Split::run"},
    {"static void Split<'>', '\\''>::run()", "Split::run"},
    {"", "unnamed"},
};

START_TEST(a_function_is_named_without_its_types) {
  struct text name = {0};
  function_name_add(&name, functions[_i][0], 100);
  ck_assert_str_eq(name.bytes, functions[_i][1]);
  text_free(&name);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, a_wrong_declaration_gets_its_cause_and_its_place, 0,
                      sizeof wrong / sizeof *wrong);
  tcase_add_loop_test(tests, deep_nesting_is_refused_before_the_stack_runs_out, 0, 2);
  tcase_add_loop_test(tests, a_function_is_named_without_its_types, 0,
                      sizeof functions / sizeof *functions);
  tcase_add_test(tests, spaces_line_ends_and_a_last_comma_make_no_difference);
  tcase_add_test(tests, a_damaged_description_is_refused_or_is_safe_to_use);
  tcase_add_test(tests, a_scan_finds_only_whole_declarations_and_follows_no_pointer);
  tcase_add_test(tests, a_declaration_of_another_version_is_refused);
}
