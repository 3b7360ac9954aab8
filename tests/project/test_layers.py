"""Includes run down the table of layers, and no modules or folders form a circle."""
import graphlib
import re
import unittest
from pathlib import PurePath

from harness import SOURCE, Case

# A folder may include those of its own row and of the rows below.
LAYERS = [
    ["examples/"],
    ["tools/commands/"],
    ["tools/query/", "tools/diff/", "tools/watch/"],
    ["tools/page/"],
    ["tools/pass/", "tools/output/"],
    ["tools/analysis/"],
    ["tools/input/"],
    ["tools/symbols/", "tools/control/", "tools/net/", "tools/rewrite/", "tools/pack/"],
    ["tools/util/"],
    ["libctfread/"],
    ["preload/events/"],
    ["preload/follow/"],
    ["preload/interpose/"],
    ["libctftrace/lifecycle/", "libctftrace/standby/"],
    ["libctftrace/sampler/"],
    ["libctftrace/event/", "libctftrace/stacks/"],
    ["libctftrace/state/"],
    ["libctftrace/drain/"],
    ["libctftrace/ctf/", "libctftrace/session/", "libctftrace/ring/"],
    ["common/elf/", "common/rules/"],
    ["common/format/"],
    ["common/base/"],
    ["include/"],
]
RUNTIME = tuple(f"libctftrace/{name}/" for name in ("lifecycle", "sampler", "event", "stacks", "state"))
WRITER = ("libctftrace/", "preload/", "common/", "include/ctftrace")
READER = ("libctfread/", "include/ctfread.h")
# The only folders that may include what starts with these names.
USERS = {
    "tests/": (),
    ("preload/", *RUNTIME): ("preload/", *RUNTIME),
    "libctfread/": ("libctfread/", "tools/rewrite/", "tools/pack/"),
    ("tools/", "libctfread/", "preload/", "libctftrace/", "common/"):
        ("tools/", "libctfread/", "preload/", "libctftrace/", "common/"),
    ("common/elf/", "common/rules/"): ("tools/", "preload/", "libctftrace/", "common/elf/", "common/rules/"),
    "sqlite3": ("tools/query/",),
    "uuid/": ("tools/",),
    "libunwind": RUNTIME,
    "urcu": (*RUNTIME, "tools/control/workers.c"),
    ("json", "bzlib", "lzma", "zlib", "zstd", "openssl/"): ("libctfread/", "tools/"),
    ("elfutils/", "libelf", "gelf", "dwarf"): ("tools/",),
}


def top_level(text):
    """The words and semicolons of C source outside directives, with each (...) as P and {...} as B."""
    text = re.sub(r"""/\*.*?\*/|//[^\n]*|"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*'""", " ", text, flags=re.S)
    text = re.sub(r"^[ \t]*#(.*\\\n)*.*", "", text, flags=re.M)
    changed = True
    while changed:
        text, changed = re.subn(r"\([^(){}]*\)|\{[^(){}]*\}", lambda m: " P " if m[0][0] == "(" else " B ", text)
    return re.findall(r"\w+|;", re.sub(r"\b(struct|union|enum)\s+\w+", "", text))


class Tree:
    """The C files of the product, and what each includes, as paths from the root."""

    def __init__(self, root):
        self.root = root
        self.text = {str(path.relative_to(root)): path.read_text()
                     for top in {folder.split("/")[0] for row in LAYERS for folder in row}
                     for path in (root / top).rglob("*.[ch]")}
        self.includes = {file: [self.from_root(file, name) for name in
                                re.findall(r'^\s*#\s*include\s*["<]([^">]+)', text, re.M)]
                         for file, text in sorted(self.text.items())}
        self.pairs = [(file, name) for file, names in self.includes.items() for name in names]
        self.declared = {file: set(top_level(text)) for file, text in self.text.items()
                         if file.endswith(".h") and not file.startswith("include/")}

    def from_root(self, includer, name):
        for folder in (self.root / includer).parent, self.root / "include":
            if (folder / name).is_file():
                return str((folder / name).resolve().relative_to(self.root))
        return name

    def reach(self, file):
        """The files of the tree that one includes, directly or not."""
        found, waiting = set(), [file]
        while waiting:
            new = (self.text.keys() & self.includes[waiting.pop()]) - found
            found |= new
            waiting += new
        return found

    def replaceable(self, header):
        """What a module defines as weak. It works without any other definition, so needs none."""
        return set(re.findall(r"^__attribute__\(\(weak\)\) [^(;]*?(\w+)\(", self.text.get(header[:-1] + "c", ""), re.M))

    def parts(self, file):
        """The file, and each private header that declares a function which it defines."""
        if not file.endswith(".c"):
            return {file}
        functions = re.findall(r"([^;]*?)(\w+) P B\b", " ".join(top_level(self.text[file])))
        defined = {name for before, name in functions if "static" not in before.split()}
        return {file} | {header for header in self.reach(file)
                         if (defined & self.declared.get(header, set())) - self.replaceable(header)}

    def circle(self, group_of):
        """A circle among the groups that files fall into, as the includes that make it; or []."""
        edges = {}
        for file, names in self.includes.items():
            parts = self.parts(file)
            for name in self.text.keys() & names:
                for part in {file} if name in parts else parts:
                    if group_of(part) != group_of(name):
                        edges.setdefault(group_of(part), {})[group_of(name)] = (
                            f"{file} includes {name}" + f", as part of {part}" * (group_of(part) != group_of(file)))
        try:
            graphlib.TopologicalSorter(edges).prepare()
        except graphlib.CycleError as error:
            groups = error.args[1][::-1]
            return sorted(edges[user][used] for user, used in zip(groups, groups[1:]))
        return []

    def module_circle(self):
        return self.circle(lambda file: file[:-2])

    def folder_circle(self):
        return self.circle(lambda file: PurePath(file).parent)

    def upward(self):
        def row_of(file):
            return next((n for n, row in enumerate(LAYERS) if file.startswith(tuple(row))), None)
        return [f"{file} is in no layer" for file in self.includes if row_of(file) is None] or [
            f"{file} includes {name}" for file, name in self.pairs
            if name in self.text and row_of(name) < row_of(file)]

    def private(self):
        return [f"{file} includes {name}" for file, name in self.pairs
                if any(name.startswith(start) and not file.startswith(users) for start, users in USERS.items())]

    def shared(self):
        """Where the reader reaches the writer's code, or the writer the reader's."""
        return [f"{file} reaches {name}" for file in self.includes for name in sorted(self.reach(file))
                if file.startswith(READER) and name.startswith(WRITER) and not name.startswith("common/format/")
                or file.startswith(WRITER) and name.startswith(READER)]

    def past_the_hooks(self):
        return [f"{file} includes {name}" for file, name in self.pairs
                if file.startswith("preload/") and name.startswith("libctftrace/")
                and not any(word.startswith("ctftrace_hook_") for word in self.declared[name])]


class Layers(unittest.TestCase):
    def assert_none(self, faults):
        self.assertFalse(bool(faults), "\n" + "\n".join(faults))

    @classmethod
    def setUpClass(cls):
        cls.tree = Tree(SOURCE)

    def test_each_layer_has_files_and_includes_run_downward(self):
        for folder in sum(LAYERS, []):
            self.assertTrue(any(file.startswith(folder) for file, _ in self.tree.pairs), folder)
        self.assert_none(self.tree.upward())

    def test_no_modules_form_a_circle(self):
        self.assert_none(self.tree.module_circle())

    def test_no_folders_form_a_circle(self):
        self.assert_none(self.tree.folder_circle())

    def test_private_headers_and_libraries_have_only_their_users(self):
        self.assert_none(self.tree.private())

    def test_the_reader_shares_only_names_with_the_writer(self):
        self.assert_none(self.tree.shared())

    def test_the_preload_library_reaches_the_runtime_only_by_its_hooks(self):
        self.assert_none(self.tree.past_the_hooks())


class MadeUpTrees(Case):
    """Each check passes on a small tree, and names the include that is added to break it."""

    FILES = {
        "tools/net/a.h": "void a(void);\nstruct pair *extra(int (*f)(void));",
        "tools/net/a.c": '#include "tools/net/a.h"\nvoid a(void) {}',
        "tools/net/b.h": "void b(void);",
        "tools/net/b.c": '#include "tools/net/a.h"\n#include "tools/net/b.h"\nvoid b(void) { a(); }',
        "tools/net/more.c": '#include "tools/net/a.h"\nstruct pair *extra(int (*f)(void)) { return 0; }',
        "tools/net/c.c": '#include "tools/pack/d.h"',
        "tools/pack/d.h": '#include "libctfread/inner.h"',
        "tools/pack/e.c": "",
        "libctfread/inner.h": '#include "common/format/ids.h"',
        "preload/events/f.c": '#include "libctftrace/lifecycle/hooks.h"',
        "libctftrace/lifecycle/hooks.h": "void ctftrace_hook_exit(void);",
        "libctftrace/state/g.h": "",
        "common/format/ids.h": "",
        "common/base/h.h": "",
    }

    def assert_finds(self, check, file, added):
        for name, text in self.FILES.items():
            (self.dir / name).parent.mkdir(parents=True, exist_ok=True)
            (self.dir / name).write_text(text)
        root = self.dir.resolve()
        self.assertEqual(check(Tree(root)), [])
        (self.dir / file).write_text(f'#include "{added}"\n{self.FILES[file]}')
        self.assertIn(added, "\n".join(check(Tree(root))))

    def test_a_circle_through_a_source_file_is_found(self):
        self.assert_finds(Tree.module_circle, "tools/net/a.c", "tools/net/b.h")

    def test_a_circle_through_a_file_with_no_header_is_found(self):
        self.assert_finds(Tree.module_circle, "tools/net/more.c", "tools/net/b.h")

    def test_a_circle_of_folders_is_found(self):
        self.assert_finds(Tree.folder_circle, "tools/pack/e.c", "tools/net/a.h")

    def test_an_upward_include_is_found(self):
        self.assert_finds(Tree.upward, "common/base/h.h", "libctftrace/state/g.h")

    def test_a_use_of_the_readers_private_header_is_found(self):
        self.assert_finds(Tree.private, "tools/net/a.c", "libctfread/inner.h")

    def test_code_that_the_reader_shares_through_another_header_is_found(self):
        self.assert_finds(Tree.shared, "common/format/ids.h", "common/base/h.h")

    def test_a_way_past_the_hooks_is_found(self):
        self.assert_finds(Tree.past_the_hooks, "preload/events/f.c", "libctftrace/state/g.h")
