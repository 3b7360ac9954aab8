"""Bash completion offers what --help lists, and values that the commands take."""
import re

import surface
from harness import CTFTRACE, PRELOAD, SOURCE, Case, ctftrace, run, wait_for

# Calls the function as bash does: with the command, the word at hand and the word before.
COMPLETE = r"""
. "$0"
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
word=${COMP_WORDS[-1]}
_ctftrace "$1" "${word#=}" "${COMP_WORDS[-2]}"
printf '%s\n' "${COMPREPLY[@]}"
"""


class Completion(Case):
    def offered(self, line):
        words = re.sub("([=:])", r" \1 ", line).split() + [""] * line.endswith(" ")
        done = run("bash", "-c", COMPLETE, SOURCE / "packaging/completion/ctftrace", CTFTRACE,
                   *words, cwd=self.dir)
        self.assertEqual(done.stderr, "")
        return set(done.stdout.splitlines()) - {""}

    def test_every_command_is_offered(self):
        self.assertEqual(self.offered("ps"), {"ps"})
        self.assertEqual(self.offered("-"), {"--help", "--version"})
        self.assertEqual(set().union(*(self.offered(name[0]) for name in surface.commands())),
                         set(surface.commands()))

    def test_every_flag_is_offered(self):
        self.assertIn("--stacks", surface.flags("record"))
        for command in surface.commands():
            with self.subTest(command):
                self.assertEqual(self.offered(f"{command} --"), {"--help", *surface.flags(command)})

    def test_each_flag_is_described_in_lower_case_and_within_80_columns(self):
        for command in surface.commands():
            text = ctftrace(command, "--help").stdout.split("\nExample")[0]
            self.assertEqual([line for line in text.splitlines()
                              if len(line) > 80 or re.match(r" +-.*(  [A-Z][a-z]|\.$)", line)], [])

    def test_choices_are_offered(self):
        for line, choices in {"print --format ": "text jsonl csv", "print --format=": "text jsonl csv",
                              "print --format=j": "jsonl", "export --to ": "chrome folded pprof speedscope tables",
                              "convert --to ": "ctf-1.6 ctf-1.8 ctf-2", "print --begin ": "", "report -n ": "",
                              "report -p ": "", "record --heap ": "all sampled",
                              "record --level ": "error warning info debug",
                              "record --compress ": "zstd gzip bzip2 xz",
                              "record --header ": "compact large"}.items():
            with self.subTest(line):
                self.assertEqual(self.offered(line), set(choices.split()))

    def test_record_takes_every_value_that_is_offered(self):
        for flag in set(surface.flags("record")) - {"--output", "--key-file"}:
            for value in self.offered(f"record {flag}="):
                with self.subTest(f"{flag}={value}"):
                    done = ctftrace("record", "-o", self.trace, f"{flag}={value}", "true", status=None)
                    self.assertTrue(done.returncode == 0 or "built without" in done.stderr, done)

    def test_operands_are_folders_files_or_programs(self):
        (self.dir / "a trace").mkdir()
        (self.dir / "a.key").touch()
        for line, names in {"print a": {"a trace"}, "print -e app:x a": {"a trace"},
                            "check --key-file a": {"a trace", "a.key"}, "record -o a": {"a trace"},
                            "record -e app:x --flight cat a": {"a trace", "a.key"},
                            "record cat --": set()}.items():
            with self.subTest(line):
                self.assertEqual(self.offered(line), names)
        self.assertIn("sleep", self.offered("record -o out -e app:x -- slee"))

    def test_programs_that_record_are_offered_by_pid(self):
        cat = self.start("cat", env={"CTFTRACE_OUTPUT": self.trace, "LD_PRELOAD": PRELOAD})
        wait_for(lambda: str(cat.pid) in self.offered("snapshot "), "the pid")
        cat.communicate()
