READ_TESTS = tests/read/test_commands.py tests/read/test_corpus.py tests/read/test_ctf2.py \
  tests/read/test_producers.py tests/read/test_repair.py tests/read/test_streams.py \
  tests/read/test_runs.py tests/read/test_times.py \
  tests/read/test_tsdl.py tests/read/test_describe.py tests/read/test_recordings.py
TESTS += $(READ_TESTS)
EXTRA_DIST += $(READ_TESTS) tests/read/craft.py tests/read/pooled.py tests/read/peer.py tests/read/barectf.yaml \
  tests/read/barectf_program.c.in tests/read/fuzz

check_PROGRAMS += tests/read/describe tests/read/refresh
tests_read_describe_LDADD = libctfread/libctfread.la
tests_read_refresh_LDADD = libctfread/libctfread.la
