"""Every command, flag, public function and macro has a man page, and `man` accepts them all."""
import re
import unittest

import surface
from harness import BUILD, SOURCE, run


def pages():
    """The pages that `make install` installs."""
    listed = run("make", "-s", "--no-print-directory", "-C", BUILD, "pages",
                 "--eval", "pages: ; @echo $(dist_man_MANS)", env={"MAKEFLAGS": ""}).stdout
    return [SOURCE / name for name in listed.splitlines()[-1].split()]


class ManPages(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.pages = pages()
        cls.text_by_name = {}
        for page in cls.pages:
            text = re.sub(r"\\[%&]", "", page.read_text()).replace("\\-", "-")
            names = re.search(r'^\.SH "?NAME"?\n(.*?)\s- ', text, re.M | re.S)
            for name in re.findall(r"[\w-]+", names[1]) if names else []:
                cls.text_by_name[name + page.suffix] = text

    def assert_documented(self, names, section):
        self.assertTrue(names)
        self.assertEqual(sorted(n for n in names if f"{n}.{section}" not in self.text_by_name), [],
                         "no page has these in its NAME section")

    def test_every_command_has_a_page(self):
        self.assert_documented(["ctftrace"] + [f"ctftrace-{name}" for name in surface.commands()], 1)

    def test_every_flag_is_in_the_page_of_its_command(self):
        missing = [f"{command} {flag}" for command in surface.commands()
                   for flag in surface.flags(command)
                   if not re.search(flag + r"(?![\w-])",
                                    self.text_by_name.get(f"ctftrace-{command}.1", ""))]
        self.assertEqual(missing, [])

    def test_every_public_function_has_a_page(self):
        # The other headers declare only what the macros call.
        functions = (surface.tracer_symbols("ctftrace/control.h")
                     | surface.tracer_symbols("ctftrace/dynamic.h") | surface.reader_functions())
        self.assert_documented({name.removesuffix("_sized") for name in functions}, 3)

    def test_every_macro_has_a_page(self):
        self.assert_documented(surface.macros(), 3)

    def test_every_page_is_installed(self):
        written = {*SOURCE.glob("*/man/*.[1-8]"), *SOURCE.glob("*/*/man/*.[1-8]")}
        written = {page for page in written
                   if not page.relative_to(SOURCE).parts[0].startswith(("build", "ctftrace-"))}
        self.assertEqual(written - set(self.pages), set())

    def test_man_accepts_every_page_without_a_warning(self):
        done = run("man", "--warnings", "--encoding=UTF-8", "--local-file", *self.pages,
                   env={"MANWIDTH": 80, "LC_ALL": "C.UTF-8"})
        self.assertEqual(done.stderr, "")
        self.assertGreaterEqual(len(re.findall("^NAME$", done.stdout, re.M)), len(self.pages))
