"""The page of `report --html` in a real browser, and the exports in speedscope."""
import base64
import json
import unittest
from pathlib import Path

from browser import CHROMIUM, Browser
from cases import MadeTrace, build, new_folder, record
from harness import Case, ctftrace, wait_for

MARKUP = "/</script><!--<img src=x onerror=document.title=1>&amp;'\""
SPEEDSCOPE = Path(__file__).resolve().parent / "node_modules/speedscope/dist/release/index.html"


def page_of(trace):
    page = new_folder() / "report.html"
    ctftrace("report", "--html", page, trace)
    return page


def made_trace():
    """One second, whose middle half is a read of the file with markup in its name."""
    made = MadeTrace(new_folder(), command=MARKUP, procname=MARKUP)
    made.add(0, "job:run_begin")
    for fd, path, size, end, duration in ((3, "/small", 9000, 10**8, 10**6),
                                          (4, MARKUP, 20, 75 * 10**7, 5 * 10**8),
                                          (5, "/middle", 500, 9 * 10**8, 10**7)):
        made.call(fd, "libc_io:open", fd, path=path)
        made.call(end, "libc_io:read", size, fd=fd, duration=duration)
    made.add(10**9, "job:run_end", duration=10**9)
    lossy = MadeTrace(made.folder.parent, 101)
    lossy.add(0, "job:lossy")
    lossy.write(discarded=3)
    return made.write()


@unittest.skipUnless(CHROMIUM, "chromium is not installed")
class InBrowser(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)
        folder = new_folder()
        cls.heap = record(folder, build("heap.c", folder))
        cls.made = made_trace()

    def open(self, trace):
        page = page_of(trace)
        self.browser.open(page)
        self.addCleanup(lambda: self.assertEqual((self.browser.errors, self.browser.requests),
                                                 ([], [page.as_uri()])))

    def in_view(self):
        return self.browser.text("#range")[0].removesuffix(" in view")

    def test_the_timeline_zooms_by_button_drag_wheel_and_double_click(self):
        browser = self.browser
        self.open(self.made)
        whole = browser.ask("byId('drawing').toDataURL()")
        browser.click("#zoom-in")
        self.assertEqual(self.in_view(), "500 ms")
        self.assertNotEqual(browser.ask("byId('drawing').toDataURL()"), whole)
        browser.click("#zoom-reset")
        self.assertEqual(self.in_view(), "1.00 s")

        start, middle = browser.ask("[timeline.x(0), timeline.x(5e8)]")
        browser.drag(*(browser.point("#drawing", x, 9) for x in (start + 200, start + 300)))
        self.assertAlmostEqual(float(self.in_view().split()[0]), 500 * 100 / (middle - start), delta=1)
        browser.click("#zoom-reset")
        browser.click("#drawing", middle, 9, clicks=2)
        self.assertEqual(self.in_view(), "550 ms")
        browser.mouse("Wheel", browser.point("#drawing", middle, 9), deltaX=0, deltaY=-300, modifiers=2)
        wait_for(lambda: self.in_view() == "202 ms", "the wheel to zoom")

    def test_a_heading_sorts_by_number_both_ways(self):
        self.open(self.made)
        self.assertEqual(self.browser.text("#files td.wide"), [MARKUP, "/middle", "/small"])
        self.browser.click("#files th:nth-child(4)")
        self.assertEqual(self.browser.text("#files td:nth-child(4)"), ["8.79 KiB", "500 B", "20 B"])
        self.browser.click("#files th:nth-child(4)")
        self.assertEqual(self.browser.text("#files td:nth-child(4)"), ["20 B", "500 B", "8.79 KiB"])

    def test_the_filter_keeps_matching_rows(self):
        self.open(self.made)
        self.browser.click("#files input", 20)
        self.browser.send("Input.insertText", text="MID")
        self.assertEqual(self.browser.text("#files td.wide"), ["/middle"])

    def test_markup_stays_text_in_the_title_tables_and_tooltip(self):
        browser = self.browser
        self.open(self.made)
        browser.click("#files .row")
        browser.mouse("Moved", browser.point("#drawing", browser.ask("timeline.x(5e8)"), 9))
        wait_for(lambda: browser.text("#tip div")[:1] == [MARKUP], "the tooltip")
        self.assertEqual(browser.text("h1") + browser.text("#files .details li"), [MARKUP] * 2)
        self.assertEqual(browser.ask("[document.title, document.images.length]"),
                         [f"{MARKUP} - ctftrace", 0])

    def test_losses_stand_at_the_top(self):
        self.open(self.made)
        self.assertIn("lost 3 events", self.browser.text("#doubts:not([hidden])")[0])

    def test_the_flame_graph_zooms_to_a_frame_and_a_row_unfolds_to_its_stack(self):
        browser = self.browser
        self.open(self.heap)
        self.assertEqual(browser.ask("Math.max(...data.series[0].values)"), 1_000_000)
        box = "flameGraph.boxes.find((box) => box.node.name === 'churn')"
        left, top, width = browser.ask(f"[{box}.left, {box}.row * FRAME_HEIGHT, {box}.width]")
        browser.click("#flames", left + 5, top + 5)
        self.assertGreater(browser.ask(f"{box}.width"), 10 * width)
        browser.click("#memory .row")
        self.assertRegex("|".join(browser.text("#memory .details li")), r"^hoard \(.*\)\|main \(")

    def in_speedscope(self, export):
        """The names of the frames that speedscope finds, as its own command loads a file."""
        script = new_folder() / "profile.js"
        script.write_text(f"speedscope.loadFileFromBase64('export', "
                          f"'{base64.b64encode(export.encode()).decode()}')")
        self.browser.open(SPEEDSCOPE, f"#localProfilePath={script}")
        wait_for(lambda: "Export" in self.browser.ask("document.body.innerText"), "the import")
        self.browser.send("Input.dispatchKeyEvent", type="char", text="3", key="3")
        wait_for(lambda: "Symbol Name" in self.browser.ask("document.body.innerText"), "the table")
        return wait_for(lambda: " ".join(self.browser.text("td")), "its rows")

    @unittest.skipUnless(SPEEDSCOPE.exists(), "speedscope is not installed: npm ci in tests/report")
    def test_speedscope_opens_the_exports(self):
        self.assertRegex(self.in_speedscope(ctftrace("export", "--to", "chrome", self.made).stdout),
                         r"(?s)(?=.*job:run)(?=.*500.00ms)")
        self.assertRegex(self.in_speedscope(ctftrace("export", "--to", "folded", self.heap).stdout),
                         r"1,000 .{,20}churn")

    @unittest.skipUnless(SPEEDSCOPE.exists(), "speedscope is not installed: npm ci in tests/report")
    def test_speedscope_has_one_frame_for_each_name_in_its_own_format(self):
        def rows(trace):
            return self.in_speedscope(ctftrace("export", "--to", "speedscope", trace).stdout)
        self.assertRegex(rows(self.heap), r"1,000 .{,20}churn")
        made = MadeTrace(new_folder())
        for i in (1, 2, 3):
            made.call(10**8 * i, "libc_io:stat", path=f"/{i}", duration=10**7 * i)
        found = rows(made.write())
        self.assertEqual(found.count("stat"), 1)
        self.assertIn("60.00ms", found)


class Size(Case):
    def test_the_page_stops_growing_with_the_trace(self):
        sizes = []
        for count in (60_000, 180_000):
            made = MadeTrace(self.dir / str(count))
            for i in range(count):
                made.call(1000 * i, "libc_io:stat", path=f"/{i:07}", duration=i % 999,
                          tid=1000 + i // 100)
            sizes.append(page_of(made.write()).stat().st_size)
        self.assertLess(sizes[1], 1.1 * sizes[0])
        self.assertLess(sizes[1], 5 << 20)

    def test_the_leader_of_every_column_is_on_the_page(self):
        made = MadeTrace(self.trace)
        for i in range(1, 2000):
            made.call(10**4 * i, "libc_io:open", 3, path=f"/{i}", duration=i + 1)
        made.call(10**9, "libc_io:open", 3, path="/quick and large", duration=0)
        made.call(10**9 + 5, "libc_io:read", 10**9, fd=3, duration=0)
        text = page_of(made.write()).read_text()
        data = json.loads(text.split('application/json">')[1].split("</script>")[0])
        files = next(section for section in data["sections"] if section["name"] == "files")["table"]
        self.assertLess(len(files["rows"]), 500)
        path = [column[0] for column in files["columns"]].index("path")
        self.assertIn("/quick and large", [data["texts"][row[path]] for row in files["rows"]])
