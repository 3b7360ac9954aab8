"""A wrong declaration or use fails to compile, with a short message that names the cause."""
import re
import shutil

from harness import SOURCE, Case, run

THIRTY_THREE = ", ".join(f"(u8, f{i})" for i in range(33))
DECLARED = "TRACE_EVENT(a, b, (u32, id), (string, path));\n"
COMPILERS = {"gcc": "-xc", "clang": "-xc", "g++": "-xc++", "clang++": "-xc++"}
SHORT, ASSERTION, WITH_NOTES = 5, 7, 25  # Lines of output.
# clang adds up to six of these to each message, whatever a header does.
MACRO_NOTES = re.compile(r".*note: expanded from (macro .*|here)\n.*\n.*\^.*\n|.*note: \(skipping \d+ expansions.*\n")


def function(statement):
    return f"{DECLARED}void f(int *p) {{ {statement}; }}"


class Misuse(Case):
    def refused(self, text, words, lines=WITH_NOTES, errors=1, flags=(), compilers=COMPILERS):
        (self.dir / "wrong.c").write_text(f"#include <ctftrace.h>\n{text}\n")
        for compiler in filter(shutil.which, compilers):
            with self.subTest(compiler=compiler, text=text):
                said = run(compiler, COMPILERS[compiler], "-std=c++17" if "++" in compiler else "-std=c11",
                           "-fsyntax-only", f"-I{SOURCE}/include", *flags, "wrong.c", cwd=self.dir,
                           status=1, env={"LC_ALL": "C"}).stderr
                found = re.findall(r"error: (.*)", said)
                self.assertRegex(found[0], words, said)
                self.assertLessEqual(len(found), errors, said)
                self.assertLessEqual(MACRO_NOTES.sub("", said).count("\n"), lines, said)
                self.assertRegex(said, r"wrong\.c:[23]")

    def test_a_stray_or_missing_comma_gives_one_short_error(self):
        for fields in ["(u32, id),", "(u32, id),, (u8, x)", "(u32, id) (u8, x)", "(u32 id)",
                       "(u32, id,)", "u32"]:
            self.refused(f"TRACE_EVENT(a, b, {fields});", r"a field is \(kind, name\)", SHORT)

    def test_an_unknown_kind_is_named(self):
        self.refused("TRACE_EVENT(a, b, (u33, id));", "u33 is not a field kind", SHORT)
        self.refused("TRACE_STRUCT(s, (array(u33, 2), id), (u8, x));", r"array\(u33, 2\) is not", SHORT)
        for kind in "char *", "const char *", "int long", "u8 u8":
            self.refused(f"TRACE_EVENT(a, b, ({kind}, x));", f"{re.escape(kind)} is not a field kind", SHORT)
        self.refused("TRACE_ENUM(e, (a), (b));", "needs an integer kind|pasting", errors=2)

    def test_a_33rd_field_is_refused(self):
        self.refused(f"TRACE_EVENT(a, b, {THIRTY_THREE});", "more than 32 fields", SHORT)

    def test_impossible_numbers_are_refused(self):
        for kind in ["ubits(0)", "ibits(65)", "bitfield(u8, 9)", "array(u8, 0)", "aligned(u8, 3)"]:
            self.refused(f"TRACE_EVENT(a, b, ({kind}, x));", "bad width, length or alignment")

    def test_kinds_that_do_not_combine_are_refused(self):
        for kind in ["hex(f32)", "big_endian(string)", "array(bytes, 2)", "sequence(optional(u8))"]:
            self.refused(f"TRACE_EVENT(a, b, ({kind}, x));", "do not combine")
        self.refused("TRACE_STRUCT(s, (optional(u8), x));", "only an event.*s own fields")

    def test_two_fields_with_one_name_are_refused(self):
        self.refused("TRACE_EVENT(a, b, (u8, twice), (u8, twice));", "twice")

    def test_labels_must_fit_their_kind(self):
        for kind, label in [("u8", "x, 256"), ("u8", "x, -1"), ("ibits(3)", "x, 4"), ("i8", "x, 1, -1")]:
            self.refused(f"TRACE_ENUM(e, {kind}, ({label}));", "does not fit its kind")

    def test_a_member_of_another_size_is_refused(self):
        self.refused("struct s { uint64_t n; }; TRACE_C_STRUCT(s, struct s, (u32, n));",
                     "member n has another size")
        self.refused("struct s { char n[3]; }; TRACE_C_STRUCT(s, struct s, (chars(4), n));",
                     "array n has another size")

    def test_wrong_arguments_are_errors_even_when_tracing_is_compiled_away(self):
        for flags in [], ["-DCTFTRACE_DISABLE"]:
            for arguments in ["1, 2", "p, \"\"", "1, p", "1, SIZE_MAX"]:
                self.refused(function(f"TRACE(a, b, {arguments})"), "conver|pointer|no matching", flags=flags)

    def test_a_missing_or_extra_value_gives_one_short_error(self):
        for flags in [], ["-DCTFTRACE_DISABLE"]:
            for arguments, words in [("", "few"), (", 1", "few"), (', 1, "", 3', "many"), (', *p, "", sizeof(p), 4', "many")]:
                self.refused(function(f"TRACE(a, b{arguments})"),
                             f"too {words} values for the fields of a:b", ASSERTION, flags=flags)
        self.refused(function('TRACE(a, b, p[0], "", 3)'), "argument|conver|pointer|no matching", errors=2)

    def test_a_missing_name_is_refused(self):
        for macro in "TRACE_INSTANT", "TRACE_SCOPE", "TRACE_END":
            self.refused(function(f"{macro}(a)"), "needs a name after its provider")
        self.refused("TRACE_EVENT(a);", "needs a name after its provider")

    def test_a_missing_id_number_or_text_is_named_first(self):
        for statement, words in [("TRACE_ASYNC_BEGIN(a, c)", "an id"), ("TRACE_ASYNC_END(a, c)", "an id"), ("TRACE_FLOW()", "an id"),
                                 ("TRACE_COUNTER(a, c,)", "a number"), ("TRACE_SCOPE_NAMED(a,)", "a text")]:
            self.refused(function(statement), f"needs {words}", 35, errors=5)

    def test_a_missing_length_is_refused(self):
        text = "TRACE_EVENT(a, c, (bytes, x), (int, y));\nvoid f(int *p) { TRACE(a, c, p, 1); }"
        self.refused(text, "too few values for the fields of a:c|a pointer and a length")

    def test_an_undeclared_event_is_named(self):
        self.refused(function("TRACE(a, misspelt, 1)"), "no TRACE_EVENT declares a:misspelt", ASSERTION, compilers=["g++", "clang++"])
        self.refused(function("TRACE(a, misspelt, 1)"), "no TRACE_EVENT declares a:misspelt", errors=3, compilers=["gcc", "clang"])
        self.refused(function("(void)TRACE_ENABLED(a, misspelt)"), "a__misspelt", errors=2)

    def test_a_second_declaration_with_other_fields_is_refused(self):
        for fields in "(u32, id), (string, name)", "(i32, id), (string, path)", "(u32, id)":
            self.refused(f"{DECLARED}TRACE_EVENT(a, b, {fields});", "declared the event before, with other fields", compilers=["g++", "clang++"])

    def test_a_second_declaration_in_c_says_what_to_do(self):
        self.refused(2 * DECLARED, "share it through a header", 40, errors=6, compilers=["gcc", "clang"])

    def test_an_instant_event_checks_its_values(self):
        self.refused(function("TRACE_INSTANT(a, c, (u8, x))"), "needs its value", SHORT)
        self.refused(function("TRACE_INSTANT(a, c, (u8, x, 1, 2))"), "this kind takes one value")
        self.refused(function("TRACE_SCOPE(a, c, (string, x, 1))"), "conver|pointer")

    def test_a_pointer_needs_its_length(self):
        for values in "p", "p, 1, 2":
            self.refused(function(f"TRACE_INSTANT(a, c, (bytes, x, {values}))"), "a pointer and a length", SHORT,
                         compilers=["gcc", "clang"])

    def test_a_cxx_value_that_does_not_fit_its_kind_is_refused(self):
        for field, words in [("u32, x, std::chrono::seconds(5)", "nanoseconds, so its kind needs 64 bits"),
                             ("array(int, 3), x, std::array<int, 2>{}", "exactly N items"),
                             ("bytes, x, (std::array<std::string, 2>{})", "must be plain data")]:
            self.refused(function(f"TRACE_INSTANT(a, c, ({field}))"), words, compilers=["g++", "clang++"],
                         flags=["-includechrono", "-includearray", "-includestring"])

    def test_printf_formats_are_checked(self):
        self.refused(function('TRACE_PRINTF("%s", 1)'), "format", flags=["-Werror=format"])

    def test_short_names_can_be_hidden(self):
        self.refused("CTFTRACE_EVENT(a, b);\nint f(void) { CTFTRACE(a, b); return TRACE_ENABLED(a, b); }",
                     "TRACE_ENABLED|'a'", errors=4, flags=["-DCTFTRACE_NO_SHORT_NAMES", "-Werror"])
