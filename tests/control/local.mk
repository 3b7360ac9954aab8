CONTROL_TESTS = tests/control/test_recover.py tests/control/test_record.py \
  tests/control/test_causes.py tests/control/test_commands.py tests/control/test_names.py \
  tests/control/test_values.py \
  tests/control/test_print.py
TESTS += $(CONTROL_TESTS)
EXTRA_DIST += $(CONTROL_TESTS)
