/* The main of every Check program. */
#include "tests/support/unit.h"

int main(int argc, char **argv) {
  (void)argc;
  Suite *suite = suite_create(argv[0]);
  TCase *tests = tcase_create("unit");
  tcase_set_timeout(tests, 120);
  add_tests(tests);
  suite_add_tcase(suite, tests);

  SRunner *runner = srunner_create(suite);
  srunner_set_tap(runner, "-");
  srunner_run_all(runner, CK_SILENT);
  int failed = srunner_ntests_failed(runner);
  srunner_free(runner);
  return failed != 0;
}
