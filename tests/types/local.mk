check_PROGRAMS += tests/types/cases tests/types/description_test
tests_types_cases_SOURCES = tests/types/programs/cases.c
tests_types_cases_LDADD = $(EXAMPLE_LIBS)
tests_types_cases_LDFLAGS = $(EXAMPLE_LINK_FLAGS)
tests_types_description_test_LDADD = $(UNIT_LIBS) libctftrace/libdrain.la common/libcommon.la

types_python = tests/types/test_builds.py tests/types/test_list.py tests/types/test_manners.py \
  tests/types/test_misuse.py tests/types/test_flattened.py tests/types/test_property.py tests/types/test_values.py \
  tests/types/test_levels.py tests/types/test_linking.py tests/types/test_logs.py tests/types/test_spans.py
TESTS += tests/types/description_test $(types_python)
EXTRA_DIST += $(types_python) tests/types/random_kinds.py tests/types/stock.py \
  tests/types/random_logs.py tests/types/programs/levels.c tests/types/programs/logs.c \
  tests/types/programs/cxx.h tests/types/programs/cxx_main.cc tests/types/programs/cxx_other.cc \
  tests/types/programs/every_macro.c tests/types/programs/plugin_host.c \
  tests/types/programs/spans.c \
  tests/types/programs/c_kinds.c tests/types/programs/cxx_values.cc tests/types/programs/strict.c \
  tests/types/programs/module.cppm tests/types/programs/module_user.cpp
