"""Random printf formats with values for them, as source text for C and C++ alike."""

INTEGERS = {"hh": "char", "h": "short", "": "int", "l": "long", "ll": "long long",
            "j": "intmax_t", "z": "ssize_t", "t": "ptrdiff_t"}
REALS = ["0.0", "-0.0", "1.5", "0.1", "-2.5e-7", "123456789.125", "1e300", "4.9e-324", "INFINITY", "-NAN", "0.1f"]
LONG_REALS = ["0.1L", "-1.0L / 3", "LDBL_MAX", "LDBL_MIN / 8", "-0.0L", "(long double)INFINITY", "1e19L + 1"]
WORDS = ["", "a", "two words", "100%s", "tab\\t\\\"q\\\"\\\\", "größe €", "x" * 31, "y" * 32, "z" * 300]
BETWEEN = ["", " ", "pm.s ", "%%", "%%m", "&format=?#", "é\\n", "\\\"\\\\", "$1"]


def random_integer(rng):
    return rng.choice([0, 1, 2**rng.randrange(64), 2**rng.randrange(1, 65) - 1, rng.getrandbits(64)])


def random_value(rng):
    """A conversion's size and letter, and its argument; None for %m."""
    family = rng.choice("iiiffsssccpwLm")
    if family == "i":
        size = rng.choice(list(INTEGERS))
        kind = "int" if rng.random() < 0.5 and "h" in size else INTEGERS[size]
        return size + rng.choice("diouxX"), f"({kind}){random_integer(rng)}ULL"
    if family == "f":
        return rng.choice("eEfFgGaA"), rng.choice(REALS + [rng.uniform(-1e6, 1e6).hex()])
    if family == "L":
        return "L" + rng.choice("efgGa"), rng.choice(LONG_REALS)
    if family == "s":
        return "s", rng.choice([f'"{word}"' for word in WORDS] + ["no_text", '(const unsigned char *)"bytes"'])
    if family == "c":
        return rng.choice([("c", f"{rng.randrange(1, 127)}"), ("c", "'\\0'"), ("lc", f"(wint_t){ord(rng.choice('aé€😀'))}")])
    if family == "w":
        return "ls", rng.choice([f'L"{word}"' for word in WORDS])
    if family == "p":
        return "p", f"({rng.choice(['void', 'char', 'const char', 'int', 'wchar_t', 'FILE'])} *){rng.choice([0, 1, 4096])}"
    return "m", None


def random_line(rng):
    """A format and its arguments. Half of the longer ones name their arguments by position."""
    pieces, arguments = [], []

    def take(argument):
        arguments.append(argument)
        return f"<{len(arguments) - 1}>"

    def number(most):
        return rng.choice([str(rng.randint(1, most)), lambda: "*" + take(str(rng.randint(-most, most)))])

    for _ in range(rng.choice([0, 1, 1, 2, 3, 5, 10])):
        ending, argument = random_value(rng)
        middle = "".join(rng.sample("-+ #0", rng.choice([0, 0, 1, 2])))
        for start in "", ".":
            if rng.random() < 0.4:
                chosen = number(40)
                middle += start + (chosen() if callable(chosen) else chosen)
        pieces.append(f"{rng.choice(BETWEEN)}%{take(argument) if argument else ''}{middle}{ending}")
    text = "".join(pieces) + rng.choice(BETWEEN)
    order = list(range(len(arguments)))
    by_position = len(arguments) > 1 and rng.random() < 0.3
    if by_position:
        rng.shuffle(order)
    for place, index in enumerate(order):
        text = text.replace(f"<{index}>", f"{place + 1}$" if by_position else "")
    return ", ".join([f'"{text}"'] + [arguments[index] for index in order])


def program(lines):
    """Logs each line twice, since C reads a format at its first use, and prints what snprintf makes of it."""
    body = "".join(f"static void line_{i}(void) {{ BOTH({line}); }}\n" for i, line in enumerate(lines))
    calls = "".join(f"  errno = {i % 150}; line_{i}(); line_{i}();\n" for i in range(len(lines)))
    return f"""#include <ctftrace.h>
#include <errno.h>
#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <sys/types.h>
#include <wchar.h>
static const char *volatile no_text;
static char text[1 << 16];
static void show(int length) {{
  int saved = errno;
  for (int i = 0; i < length; i++)
    printf("%02x", (unsigned char)text[i]);
  puts(length < 0 ? "failed" : "");
  errno = saved;
}}
#define BOTH(...) TRACE_LOG(info, random, __VA_ARGS__); show(snprintf(text, sizeof text, __VA_ARGS__))
{body}int main(void) {{
  if (!setlocale(LC_CTYPE, "C.UTF-8"))
    return 1;
{calls}}}
"""
