"""Under ./dev, a test may skip only for a reason that tests/support/skips.py expects here."""
import sys

from harness import SOURCE, Case, run

SKIPS = """import unittest
class Some(unittest.TestCase):
    def test_it(self):
        self.skipTest({!r})
"""
SANITIZED = "the whole build is sanitized"


class Skips(Case):
    def verdict(self, reason, status, strict="1", flags=""):
        (self.dir / "test_some.py").write_text(SKIPS.format(reason))
        return run(sys.executable, "-B", SOURCE / "tests/support/tap.py", self.dir / "test_some.py",
                   env={"STRICT_SKIPS": strict, "TEST_CFLAGS": flags}, status=status).stdout

    def test_a_reason_that_is_not_listed_fails(self):
        self.assertRegex(self.verdict("needs java", 1), "^not ok 1 .*\n# .*needs java")

    def test_a_listed_reason_passes_only_where_its_condition_holds(self):
        self.assertRegex(self.verdict(SANITIZED, 0, flags="-fsanitize=address"), "^ok 1 .* # SKIP")
        self.assertRegex(self.verdict(SANITIZED, 1), "^not ok 1 ")

    def test_plain_make_check_lets_any_test_skip(self):
        self.assertRegex(self.verdict("needs java", 0, strict=""), "^ok 1 .* # SKIP needs java")
