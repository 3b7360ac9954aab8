check_PROGRAMS += tests/tracer/programs/puppet tests/tracer/programs/storm
tests_tracer_programs_puppet_SOURCES = tests/tracer/programs/puppet.c tests/tracer/programs/events.h
tests_tracer_programs_puppet_LDADD = $(EXAMPLE_LIBS)
tests_tracer_programs_puppet_LDFLAGS = $(EXAMPLE_LINK_FLAGS)
tests_tracer_programs_storm_LDADD = $(EXAMPLE_LIBS)
tests_tracer_programs_storm_LDFLAGS = $(EXAMPLE_LINK_FLAGS)

check_PROGRAMS += tests/tracer/programs/crowd tests/tracer/programs/ender
tests_tracer_programs_crowd_LDADD = $(EXAMPLE_LIBS)
tests_tracer_programs_crowd_LDFLAGS = $(EXAMPLE_LINK_FLAGS)
tests_tracer_programs_ender_LDADD = $(EXAMPLE_LIBS) -lrt
tests_tracer_programs_ender_LDFLAGS = $(EXAMPLE_LINK_FLAGS)

check_PROGRAMS += tests/tracer/test_metadata tests/tracer/test_rules
tests_tracer_test_metadata_LDADD = $(tests_tracer_test_rules_LDADD)
tests_tracer_test_rules_LDADD = libctftrace/libdrain.la common/libcommon.la $(UNIT_LIBS)

TRACER_TESTS = tests/tracer/test_stream.py tests/tracer/test_clock.py \
  tests/tracer/test_flight.py tests/tracer/test_limits.py \
  tests/tracer/test_modules.py tests/tracer/test_settings.py tests/tracer/test_races.py \
  tests/tracer/test_endings.py tests/tracer/test_crowds.py tests/tracer/test_budgets.py \
  tests/tracer/test_outages.py
TESTS += $(TRACER_TESTS) tests/tracer/test_metadata tests/tracer/test_rules
EXTRA_DIST += $(TRACER_TESTS) tests/support/subjects.py tests/support/crowds.py \
  tests/tracer/programs/late_allocations.c \
  tests/tracer/programs/mock_counter.c tests/tracer/programs/suspended.c \
  tests/tracer/programs/stepper.c tests/tracer/programs/stepping.h \
  tests/tracer/programs/straddler.c tests/tracer/programs/coarse_clock.c
