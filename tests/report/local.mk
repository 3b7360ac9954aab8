report_tests = tests/report/test_programs.py tests/report/test_figures.py \
  tests/report/test_symbols.py tests/report/test_export.py tests/report/test_page.py
TESTS += $(report_tests)
EXTRA_DIST += $(report_tests) tests/report/cases.py tests/report/browser.py tests/report/programs \
  tests/report/package.json tests/report/package-lock.json
