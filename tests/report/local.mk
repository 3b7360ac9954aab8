report_tests = tests/report/test_programs.py tests/report/test_figures.py tests/report/test_hangs.py \
  tests/report/test_top.py tests/report/test_slowest.py tests/report/test_query.py \
  tests/report/test_diff.py tests/report/test_profiles.py \
  tests/report/test_symbols.py tests/report/test_export.py tests/report/test_page.py \
  tests/report/test_page_limits.py \
  tests/report/test_library.py tests/report/test_heap.py tests/report/test_names.py \
  tests/report/test_sampled_heap.py tests/report/test_mappings.py \
  tests/report/test_gaps.py tests/report/test_truth.py tests/report/test_servers.py tests/report/test_peers.py \
  tests/report/test_descriptors.py \
  tests/report/test_runs.py tests/report/test_conditions.py tests/report/test_service.py \
  tests/report/test_functions.py tests/report/test_cpu.py tests/report/test_usage.py
TESTS += $(report_tests)
EXTRA_DIST += $(report_tests) tests/report/agreement.py tests/report/cases.py tests/report/generated.py \
  tests/report/scripted.py tests/report/perfetto.js tests/report/browser.py tests/report/pages.py \
  tests/report/programs \
  tests/report/package.json tests/report/package-lock.json

check_PROGRAMS += tests/report/observers
tests_report_observers_SOURCES = tests/report/observers.c $(analysis_sources) $(symbols_sources) \
  tools/input/calls.c tools/input/pairs.c tools/util/character.c tools/util/dict.c tools/util/escape.c \
  tools/util/json.c tools/util/kept_fields.c \
  tools/util/log_line.c tools/util/map.c tools/util/message.c tools/util/number.c \
  tools/util/output.c tools/util/progress.c tools/util/gaps.c tools/util/selection.c
tests_report_observers_CPPFLAGS = $(tools_ctftrace_CPPFLAGS)
tests_report_observers_LDADD = libctfread/libctfread.la common/libcommon.la common/libformat.la \
  $(DW_LIBS) $(DEMANGLE_LIBS) -lm
