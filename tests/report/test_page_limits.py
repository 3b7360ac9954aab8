"""The page is bounded for any trace. What it then says is right, or says that it is not exact."""
import json
import random
import re

from cases import MadeTrace, build, by, new_folder, notes, record, report
from harness import Case, ctftrace
from pages import PageCase, orders, page_of

FILE_KEYS = ["time_ns", "calls", "bytes_read", "errors"]


def random_trace(calls):
    """Two processes of two threads read a few files, within nested scopes."""
    chance, folder = random.Random(calls), new_folder()
    for pid in (100, 200):
        made = MadeTrace(folder, pid)
        for fd in range(3, 8):
            made.call(fd, "libc_io:open", fd, path=f"/{fd}")
        for tid in (pid, pid + 1):
            now = 10
            for number in range(calls // 4):
                begin, duration = now, chance.choice((10, 500, 20000)) + chance.randrange(100)
                now += duration + chance.randrange(2, 3000)
                fails = chance.random() < 0.05
                if number % 10 == 0:
                    made.add(begin, "job:run_begin", tid=tid)
                    made.add(now, "job:run_end", tid=tid, duration=now - begin)
                made.call(now - 1, "libc_io:read", -1 if fails else chance.randrange(999), error=5 * fails,
                          fd=chance.randrange(3, 8), duration=duration, tid=tid)
                now += 1
        made.write()
    return folder


class Selections(PageCase):
    def compare(self, calls, fragments):
        """For each selection, the figures of the page as (low, high), beside those of `report`."""
        trace = random_trace(calls)
        page = page_of(trace)
        for fragment in fragments(report(trace)["trace"]["duration_ns"]):
            self.open(page, fragment)
            result = report(trace, *self.browser.ask("selection().flags()").split())
            for name, key, keys in (("files", "path", FILE_KEYS), ("scopes", "name", ["total_ns", "self_ns", "count"]),
                                    ("failures", "path", ["count"]), ("events", "name", ["count", "time_ns", "errors"])):
                shown = by(key, self.browser.ask(f"sectionNamed('{name}').current().rows.map((row) => row.cells)"))
                for row in result[name]:
                    for each in keys:
                        figure = shown.get(row[key], {}).get(each, {"low": 0, "high": 0})
                        yield (figure["low"], figure["high"]), row[each], (fragment, name, row[key], each)

    @staticmethod
    def ranges(duration):
        chance = random.Random(1)
        for who in ("", "process=0&", "process=1&"):
            begin, end = sorted(chance.sample(range(duration), 2))
            yield f"#{who}range={begin}-{end}"

    def test_a_selection_of_a_small_trace_has_the_figures_of_report(self):
        figures = list(self.compare(400, self.ranges))
        self.assertGreater(len(figures), 100)
        for bounds, right, what in figures:
            self.assertEqual(bounds, (right, right), what)

    def test_in_a_large_trace_a_process_is_exact_and_a_range_has_close_bounds(self):
        unsure = 0
        for (low, high), right, what in self.compare(40_000, lambda duration: ["#process=1", *self.ranges(duration)]):
            self.assertTrue(low <= right <= high, (low, right, high, what))
            self.assertLessEqual(high - low, right / 10 + 10 if "range" in what[0] else 0, what)
            unsure += low < high
        self.assertGreater(unsure, 10)
        self.open(self.page, "#tab=files&range=1000000-1100000")
        self.assertIn("\u2248 marks an estimate", self.words("#table-note"))
        marked = "[...document.querySelectorAll('td')].find((cell) => cell.textContent[0] === '\u2248')"
        self.assertRegex(self.browser.ask(f"{marked}.title"), r"^[\d.]+.* to [\d.]+")

    def test_the_only_process_has_every_figure_of_the_whole_recursion_too(self):
        folder = new_folder()
        program = build("orders.c", folder, "-O0", "-finstrument-functions", "-DCTFTRACE_OPTIONAL", "-DDEPTH=3")
        for arguments, least in (([], 60), (["tree"], 20)):
            self.open(page_of(record(folder, program, *arguments)), "#process=0")
            cells = self.browser.ask("""sections.filter(({breakdown}) => breakdown).flatMap((section) =>
                section.current().rows.flatMap(({cells, source}) => section.breakdown.keys.filter((key) => cells[key])
                    .map((key) => [section.name, key, cells[key].low, cells[key].high, source.cells[key]])))""")
            self.assertGreater(len(cells), least)
            self.assertEqual([cell for cell in cells if len(set(cell[2:])) > 1], [])

    def test_the_heap_of_a_selection_is_that_of_report_with_stacks_and_without(self):
        """The program frees all its blocks, but libc keeps one for its thread."""
        for flags in ((), ("--stacks",)):
            trace = record(new_folder(), orders(), flags=flags)
            self.assertIn("Not leaked", notes(report(trace)))
            self.open(page_of(trace), "#thread=1&tab=memory")
            self.assertEqual(self.table("bytes", "allocs"), [("1.06 MiB", "2")], flags)
            self.assertNotIn("left out", self.words("#table-note"))
            self.assertNotIn("leaked", self.browser.ask("Object.keys(data.weights)"))

    def test_a_search_counts_the_frames_that_are_left_out(self):
        trace = record(new_folder(), orders(), "tree")
        stacks = [line.rsplit(" ", 1) for line in
                  ctftrace("export", "--to", "folded", "--weight", "bytes", trace).stdout.splitlines()]

        def share(word):
            return 100 * sum(int(size) for stack, size in stacks if word in stack) / sum(int(size) for _, size in stacks)
        self.open(page_of(trace), "#weight=bytes&match=xmalloc")
        self.assertRegex(self.words("#flame-note"), r"% ends in \(smaller frames\)")
        self.assertEqual(self.words("#matched"), f"{share('xmalloc'):.1f}% matches")
        self.open(self.page, "#weight=bytes&match=xmalloc&thread=0")
        low, high = map(float, re.fullmatch(r"(.*)% to (.*)% matches", self.words("#matched")).groups())
        self.assertTrue(low < share("xmalloc") <= high + 0.05, (low, high))

    def test_the_page_says_what_it_left_out(self):
        made = MadeTrace(new_folder())
        made.add(0, "job:queued", text="x" * 5000)
        for i in range(52_000):
            made.call(1000 * (i + 1), "libc_io:stat", path=f"/{i % 4000}", duration=1 + i % 4000 // 8, tid=1000 + i % 1010)
        self.open(page_of(made.write()), "#tab=files&filter.files=nowhere")
        self.assertRegex(self.words("#timeline-note"),
                         r"busiest 1,000 of 1,011 threads.* of 52,000 calls and runs: all that took over 20 ns")
        self.assertRegex(self.words("#table-note"), r"No match .* leaves out [\d,]+ of all 4,000. Not searched: the rows that"
                                                    r".* left out have time .* calls [\d,]+")
        self.browser.click("#tab-notes")
        self.assertRegex(self.words("#notes"), r'of 1,011 threads.*"Files and sockets" has [\d,]+ of 4,000 rows')


class Size(Case):
    def test_the_page_stops_growing_with_the_trace(self):
        sizes = []
        for count in (55_000, 110_000):
            made = MadeTrace(self.dir / str(count))
            for i in range(count):
                made.call(1000 * i, "libc_io:stat", path=f"/{i:07}", duration=i % 999, tid=1000 + i // 50)
            sizes.append(page_of(made.write()).stat().st_size)
        self.assertLess(sizes[1], 1.1 * sizes[0])
        self.assertLess(sizes[1], 7 << 20)

    def test_the_leader_of_every_column_is_on_the_page(self):
        made = MadeTrace(self.trace)
        for i in range(1, 5000):
            made.call(10**4 * i, "libc_io:open", 3, path=f"/{i}", duration=i + 1)
        made.call(10**9, "libc_io:open", 3, path="/quick and large", duration=0)
        made.call(10**9 + 5, "libc_io:read", 10**9, fd=3, duration=0)
        text = page_of(made.write()).read_text()
        data = json.loads(text.split('application/json">')[1].split("</script>")[0])
        files = by("name", data["sections"])["files"]["table"]
        self.assertLess(len(files["rows"]), 2500)
        path = [column[0] for column in files["columns"]].index("path")
        self.assertIn("/quick and large", [data["texts"][row[path]] for row in files["rows"]])
