"""Includes run one way: each folder uses only the folders and libraries that it may."""
import graphlib
import re
import unittest

from harness import SOURCE

BASE, RING, CTF, DRAIN, RUNTIME = (f"libctftrace/{layer}/"
                                   for layer in ("base", "ring", "ctf", "drain", "runtime"))

# Every folder may also use itself, the public headers and libc.
MAY_USE = {
    "include/": [],
    "examples/": [],
    BASE: [],
    RING: [BASE],
    CTF: [BASE, "uuid/"],
    DRAIN: [BASE, RING, CTF],
    RUNTIME: [BASE, RING, CTF, DRAIN, "urcu", "libunwind"],
    "preload/": [BASE, RUNTIME],
    "libctfread/": ["json", "bzlib", "lzma", "zlib", "zstd", "openssl/"],
    "tools/": [BASE, RING, CTF, DRAIN, "libctfread/", "bzlib", "lzma", "zlib", "zstd", "openssl/",
               "json", "elfutils/", "libelf", "gelf", "dwarf", "uuid/"],
}
GUARDED = (*MAY_USE, "tests/", *(name for names in MAY_USE.values() for name in names))


def includes():
    """For each C file outside the tests, what it includes, as paths from the root."""
    found = {}
    for top in {folder.split("/")[0] for folder in MAY_USE}:
        for path in (SOURCE / top).rglob("*.[ch]"):
            names = re.findall(r'^\s*#\s*include\s*["<]([^">]+)', path.read_text(), re.M)
            found[str(path.relative_to(SOURCE))] = [from_root(path, name) for name in names]
    return found


def from_root(includer, name):
    for folder in includer.parent, SOURCE / "include":
        if (folder / name).is_file():
            return str((folder / name).resolve().relative_to(SOURCE))
    return name


class Layers(unittest.TestCase):
    def test_each_folder_includes_only_what_it_may(self):
        found, wrong = includes(), []
        self.assertIn(BASE + "sys.h", found[RING + "writer.c"])
        for file, names in found.items():
            homes = [folder for folder in MAY_USE if file.startswith(folder)]
            self.assertTrue(homes, f"{file} is in no layer")
            allowed = (homes[0], "include/", *MAY_USE[homes[0]])
            wrong += [f"{file} includes {name}" for name in names
                      if name.startswith(GUARDED) and not name.startswith(allowed)]
        self.assertEqual(wrong, [])

    def test_the_reader_shares_no_header_with_the_writer(self):
        shared = [f"{file} includes {name}" for file, names in includes().items() for name in names
                  if file.startswith(("libctfread/", "include/ctfread"))
                  and name.startswith("include/ctftrace")]
        self.assertEqual(shared, [])

    def test_headers_include_each_other_in_no_circle(self):
        try:
            graphlib.TopologicalSorter(includes()).prepare()
        except graphlib.CycleError as error:
            self.fail(" <- ".join(error.args[1]))
