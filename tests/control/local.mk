CONTROL_TESTS = tests/control/test_recover.py tests/control/test_record.py \
  tests/control/test_causes.py tests/control/test_commands.py
TESTS += $(CONTROL_TESTS)
EXTRA_DIST += $(CONTROL_TESTS)
