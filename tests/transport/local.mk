check_PROGRAMS += tests/transport/emit
tests_transport_emit_LDADD = $(EXAMPLE_LIBS)
tests_transport_emit_LDFLAGS = $(EXAMPLE_LINK_FLAGS)

TRANSPORT_TESTS = \
  tests/transport/test_codecs.py \
  tests/transport/test_convert.py \
  tests/transport/test_network.py
TESTS += $(TRANSPORT_TESTS)
EXTRA_DIST += $(TRANSPORT_TESTS) tests/transport/frames.py tests/transport/traces.py \
  tests/transport/fuzz
