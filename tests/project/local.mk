project_tests = tests/project/test_install.py tests/project/test_libraries.py \
  tests/project/test_layers.py tests/project/test_vendoring.py \
  tests/project/test_skips.py tests/project/test_man_pages.py tests/project/test_completion.py
TESTS += $(project_tests)
EXTRA_DIST += $(project_tests) tests/project/surface.py tests/model tests/machines
