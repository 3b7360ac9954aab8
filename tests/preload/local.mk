TESTS += \
  tests/preload/test_children.py \
  tests/preload/test_coverage.py \
  tests/preload/test_events.py \
  tests/preload/test_hosts.py \
  tests/preload/test_programs.py \
  tests/preload/test_strace.py
EXTRA_DIST += tests/preload/hosts tests/preload/programs tests/preload/tracing.py \
  tests/preload/test_children.py tests/preload/test_events.py tests/preload/test_hosts.py \
  tests/preload/test_programs.py tests/preload/test_coverage.py tests/preload/test_strace.py \
  tests/preload/syscalls.py
