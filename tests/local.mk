# Every test speaks TAP: Check programs through support/unit.c, Python ones through support/tap.py.
TAP_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
TEST_EXTENSIONS = .py
LOG_DRIVER = $(TAP_DRIVER)
PY_LOG_DRIVER = $(TAP_DRIVER)
PY_LOG_COMPILER = $(PYTHON) -B $(top_srcdir)/tests/support/tap.py
AM_TESTS_ENVIRONMENT = export BUILD_DIR='$(abs_top_builddir)' CC='$(CC)' CXX='$(CXX)' \
  TEST_CFLAGS='$(filter -fsanitize% -fno-sanitize%,$(CFLAGS))';

check_LTLIBRARIES += tests/support/libunit.la
tests_support_libunit_la_SOURCES = tests/support/unit.c tests/support/unit.h
tests_support_libunit_la_LIBADD = $(CHECK_LIBS)
UNIT_LIBS = tests/support/libunit.la

EXTRA_DIST += tests/support/tap.py tests/support/harness.py tests/support/need.sh \
  tests/support/skips.py tests/bench tests/long

include tests/tracer/local.mk
include tests/types/local.mk
include tests/preload/local.mk
include tests/stacks/local.mk
include tests/control/local.mk
include tests/read/local.mk
include tests/report/local.mk
include tests/transport/local.mk
include tests/project/local.mk
include tests/manual/local.mk
include tests/fixtures/local.mk
