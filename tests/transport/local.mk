check_PROGRAMS += tests/transport/emit
tests_transport_emit_LDADD = $(EXAMPLE_LIBS)
tests_transport_emit_LDFLAGS = $(EXAMPLE_LINK_FLAGS)

check_PROGRAMS += tests/transport/state_log
TESTS += tests/transport/state_log
tests_transport_state_log_SOURCES = tests/transport/state_log.c tools/net/state_log.c \
  tools/net/wire.c tools/util/character.c tools/util/dict.c tools/util/map.c \
  tools/util/message.c tools/util/progress.c
tests_transport_state_log_CPPFLAGS = $(tools_ctftrace_CPPFLAGS)
tests_transport_state_log_LDADD = tests/support/libunit.la common/libcommon.la $(CODEC_LIBS)

TRANSPORT_TESTS = \
  tests/transport/test_codecs.py \
  tests/transport/test_convert.py \
  tests/transport/test_keeping.py \
  tests/transport/test_receiving.py \
  tests/transport/test_secrets.py \
  tests/transport/test_sending.py
TESTS += $(TRANSPORT_TESTS)
EXTRA_DIST += $(TRANSPORT_TESTS) tests/transport/frames.py tests/transport/network.py \
  tests/transport/traces.py tests/transport/fuzz
