TESTS += tests/stacks/test_samples.py tests/stacks/test_stacks.py tests/stacks/test_modules.py
EXTRA_DIST += tests/stacks/test_stacks.py tests/stacks/test_modules.py tests/stacks/stacktrace.py \
  tests/stacks/test_samples.py tests/stacks/programs
