TESTS += tests/manual/test_manual.py
EXTRA_DIST += tests/manual/test_manual.py
