"""Runs the unittest cases of one file and prints TAP.

usage: tap.py FILE [PART-OF-A-NAME...]
A part that ends in $ must end the name.
"""
import importlib.util
import os
import sys
import unittest
from pathlib import Path

import skips


class TapResult(unittest.TestResult):
    count = 0

    def line(self, verdict, test, note=""):
        self.count += 1
        name = test.id().split(".", 1)[-1].replace("#", "").replace("\n", " ")
        print(f"{verdict} {self.count} - {name}{note}", flush=True)

    def fail(self, test, error):
        self.errors.append((test, error))
        self.line("not ok", test)
        for text in self._exc_info_to_string(error, test).splitlines():
            print("#", text[:2000], flush=True)

    addError = addFailure = fail

    def addSuccess(self, test):
        self.line("ok", test)

    def addSkip(self, test, reason):
        if os.environ.get("STRICT_SKIPS") and not skips.is_expected(reason):
            error = AssertionError(f"skipped, which tests/support/skips.py does not expect here: {reason}")
            self.fail(test, (AssertionError, error, None))
        else:
            self.line("ok", test, f" # SKIP {reason}")

    def addSubTest(self, test, subtest, error):
        if error:
            self.fail(subtest, error)


def main():
    path, wanted = Path(sys.argv[1]), sys.argv[2:]
    sys.path.insert(0, str(path.parent))
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{part}*".removesuffix("$*") for part in wanted] or None
    result = TapResult()
    loader.loadTestsFromModule(module).run(result)
    if not result.count:
        sys.exit(f"{path}: no test ran")
    print(f"1..{result.count}")
    return 1 if result.errors else 0


if __name__ == "__main__":
    sys.exit(main())
