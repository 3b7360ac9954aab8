"""The pages of `report --html` and `diff --html` in real browsers, and the exports in speedscope."""
import base64
import errno
import functools
import os
import re
import signal
import subprocess
import unittest
from pathlib import Path

from browser import Firefox
from cases import MadeTrace, build, new_folder, record, report
from harness import CTFTRACE, ctftrace, environment, wait_for
from pages import PageCase, orders, page_of

MARKUP = "/</script><!--<img src=x onerror=document.title=1>&amp;'\""
SPEEDSCOPE = Path(__file__).resolve().parent / "node_modules/speedscope/dist/release/index.html"
MS = 10**6
FLAGS = " ".join(f"-fflag-{number}" for number in range(30))
FOLDERS = "/".join(f"folder-{number}" for number in range(30))


@functools.cache
def shop_trace():
    """One second. In its middle half, job 12 of process 100 reads the file with markup in its name,
    and 13 threads wait for a lock. Processes 200 and 300 compile a file each, one after the other."""
    made = MadeTrace(new_folder(), command=MARKUP, procname=MARKUP)
    for job, begin, end in ((1, 0, 200 * MS), (12, 240 * MS, 760 * MS), (123, 800 * MS, 1000 * MS)):
        made.add(begin, "job:run_begin", id=job)
        made.add(end, "job:run_end", duration=end - begin, status=MARKUP)
    made.add(10 * MS, "job:parse_begin")
    made.add(90 * MS, "job:parse_end", duration=80 * MS)
    for fd, path, size, end, duration in ((3, "/small", 9000, 100 * MS, MS),
                                          (4, MARKUP, 20, 750 * MS, 500 * MS),
                                          (5, "/middle", 500, 900 * MS, 10 * MS)):
        made.call(fd, "libc_io:open", fd, path=path)
        made.call(end, "libc_io:read", size, fd=fd, duration=duration)
    for time, value in ((MS, 1), (600 * MS, 99), (601 * MS, 2)):
        made.add(time, "queue:depth", value=value)
    for tid in range(1001, 1014):
        made.call(750 * MS, "libc_lock:pthread_mutex_lock", lock=64, holder=100, tid=tid, duration=(tid - 1000) * 30 * MS)
    made.call(950 * MS, "libc_lock:pthread_mutex_lock", lock=128, holder=0, tid=1001, duration=MS)
    for pid, name, begin in ((200, "parse", 100 * MS), (300, "print", 500 * MS)):
        compiler = MadeTrace(made.folder.parent, pid, procname="cc1",
                             command=f"/usr/lib/gcc/cc1 {FLAGS} {name}.c {FLAGS}")
        compiler.call(begin, "libc_io:stat", path="/common.h")
        compiler.call(begin + 300 * MS, "libc_io:stat", path=f"/{FOLDERS}/{name}/{FOLDERS}/a.h", duration=pid * MS // 100)
        compiler.write(discarded=3 * (pid == 300))
    return made.write()


@functools.cache
def shop():
    return page_of(shop_trace())


@functools.cache
def order_trace(*arguments):
    return record(new_folder(), orders(), *arguments, flags=("--stacks", "--cpu"))


@functools.cache
def order():
    return page_of(order_trace())


@functools.cache
def changes():
    return page_of("--fail-over", "10%", "-f", "memory", order_trace(), order_trace("more"), command="diff", status=1)


class MainSteps:
    """From a figure to its cause, in each browser."""

    def test_a_bar_tells_its_fields_and_times_as_text(self):
        self.open(shop(), "#flip=0")
        self.browser.hover(self.on_bar("job:run id=12 "))
        wait_for(lambda: "job:run id=12" in self.words("#tip"), "the tooltip")
        self.browser.click_at(self.on_bar("job:run id=12 "))
        self.assertIn("520 ms (520,000,000 ns) Start 0.240000000 s End 0.760000000 s Clock 00:00:00.240000000", self.details())
        self.assertIn(f'id 12 status "{MARKUP[:-1]}\\""', self.details())
        self.browser.click("#details .entry:is(button)", "read")
        self.assertEqual(self.browser.text("h1, #details .subject"), [MARKUP] * 2)
        self.assertEqual(self.browser.ask("[document.title, document.images.length]"), [f"{MARKUP} - ctftrace", 0])

    def test_a_scope_lists_its_slowest_runs_and_the_timeline_goes_there(self):
        self.open(shop())
        self.browser.click("#tab-scopes")
        self.browser.click("tbody tr", "job:run")
        self.assertEqual(re.findall(r"(\d+) ms job:run id=(\d+)", self.details()), [("520", "12"), ("200", "1"), ("200", "123")])
        self.assertEqual(self.in_view(), [175 * MS, 825 * MS])
        self.browser.click("#details button", "id=123")
        self.assertEqual(self.in_view(), [750 * MS, 1000 * MS])

    def test_tables_and_flame_graphs_follow_a_process_a_thread_and_a_range(self):
        browser = self.browser
        self.open(shop(), "#tab=files")
        browser.click_at(self.on_timeline("processes[1]"))
        self.assertEqual(self.table("time", "calls"), [("2.00 ms", "1"), ("1 ns", "1")])
        self.assertIn("/parse/", self.table("path")[0][0])
        browser.click_at(self.on_timeline("tracks.find(({tid}) => tid === 1010)"))
        browser.click("#tab-locks")
        self.assertEqual(self.table("time", "waits", "name"), [("300 ms", "1", "0x40")])
        browser.drag(*(self.on_timeline("tracks[0]", time * MS) for time in (600, 850)))
        begin, end = browser.ask("selection().range")
        self.assertAlmostEqual(begin, 600 * MS, delta=2 * MS)
        self.assertAlmostEqual(end, 850 * MS, delta=2 * MS)
        waited = f"{round((750 * MS - begin) / MS)} ms"
        self.assertEqual(self.table("time"), [(waited,)])
        browser.click("#tab-flame")
        browser.click("#weights button", "Lock contention")
        browser.click_at(self.on_frame("mutex 0x40"))
        self.assertIn(f"Total {waited}", self.details())

    def test_a_reload_the_back_button_and_a_link_give_the_same_view(self):
        browser = self.browser

        def seen():
            return [self.in_view(), self.words("#figures"), self.details(),
                    browser.ask("[byId('filter').value, byId('drawing').toDataURL()]")]
        self.open(shop(), "#tab=files")
        browser.click("th button", "read")
        self.enter("#filter", "l")
        browser.click("tbody tr", "/middle")
        browser.click("#zoom-out")
        wait_for(lambda: browser.ask("location.hash === `#${state.values}`"), "the address")
        before, address = seen(), browser.ask("location.hash")
        browser.click("#tab-flame")
        browser.click_at(self.on_frame("job:parse"))
        browser.reload()
        browser.settle()
        self.assertEqual(browser.ask("zoomedFrame().name"), "job:parse")
        browser.ask("history.go(-2)")
        wait_for(lambda: seen() == before, "the earlier view")
        browser.open(shop(), address)
        self.assertEqual(seen(), before)

    def test_the_keyboard_alone_reaches_threads_bars_frames_and_rows(self):
        browser = self.browser

        def tab_to(selector):
            for _ in range(30):
                browser.press("Tab")
                if browser.ask(f"document.activeElement.matches('{selector}')"):
                    return
            self.fail(f"Tab does not reach {selector}")
        self.open(shop())
        browser.press("/")
        tab_to("#tracks")
        browser.press("ArrowDown", "ArrowDown", "ArrowRight", "Enter", "ArrowDown")
        self.assertRegex(self.details(), r"job:run .* id 12 ")
        self.assertRegex(self.words("#selection"), "thread .* 100")
        browser.press("ArrowLeft", "Enter")
        self.assertEqual(browser.ask("selection().range"), [0, 200 * MS])
        tab_to("#flame-scroller")
        browser.press(*["ArrowDown"] * 3, "Enter")
        self.assertRegex(self.details(), "job:parse .*Total 80.0 ms Share 40.0%")
        browser.ask("byId('tab-flame').focus()")
        browser.press(*["ArrowRight"] * 3)
        tab_to("tbody tr")
        browser.press("Enter", "d")
        self.assertRegex(self.words(":focus"), "FILES AND SOCKETS .* /small")
        browser.press("d")
        self.assertTrue(browser.ask("document.activeElement.matches('tr[aria-selected=true]')"))
        browser.press("Escape", "Escape")
        self.assertTrue(browser.ask("selection().isAll && !currentItem()"))

    def test_a_comparison_colours_what_grew_and_what_shrank(self):
        browser = self.browser
        self.open(changes(), "#weight=bytes&widths=old")
        self.assertIn("The gate fails", self.words("#alerts"))

        def is_red(name):
            x, y = self.on_frame(name)
            red, _, blue, _ = browser.ask(f"""(({{x, y}}, pen) => {{
                pen.drawImage(byId('flames'), x - {x}, y - {y} + 7);
                return [...pen.getImageData(0, 0, 1, 1).data];
                }})(byId('flames').getBoundingClientRect(), element('canvas').getContext('2d'))""")
            return red > blue + 50 if abs(red - blue) > 50 else None
        self.assertEqual([is_red("pack"), is_red("label")], [True, False])
        browser.click_at(self.on_frame("pack"))
        self.assertIn("Old 1.00 MiB New 3.00 MiB Change +2.00 MiB", self.details())
        browser.click("#tab-memory")
        self.assertIn(("fails", "+1.94 MiB", "bytes", "wrap"), self.table("gate", "change", "figure", "name"))


class InFirefox(MainSteps, PageCase):
    KIND = Firefox


class InChromium(MainSteps, PageCase):
    pass


class Timeline(PageCase):
    def test_it_zooms_by_button_wheel_and_double_click(self):
        browser = self.browser
        self.open(shop())
        browser.click("#zoom-in")
        self.assertEqual(self.in_view(), [250 * MS, 750 * MS])
        browser.click("#zoom-reset")
        browser.click_at(self.on_timeline("tracks[0]", 500 * MS), clicks=2)
        self.assertEqual(self.in_view(), [187_500_000, 812_500_000])
        browser.mouse("Wheel", self.on_timeline("tracks[0]", 500 * MS), deltaX=0, deltaY=-300, modifiers=2)
        wait_for(lambda: browser.ask("Math.round((view.to - view.from) / 1e6)") == 230, "the wheel to zoom")

    def test_the_tooltip_follows_a_pan_and_has_the_digits_of_the_zoom(self):
        self.open(shop(), "#flip=0&view=0-200000000")
        self.browser.hover(self.on_bar("job:run id=1 "))
        wait_for(lambda: "id=1 " in self.words("#tip"), "the tooltip")
        self.browser.ask("byId('tracks').focus()")
        self.browser.press(*["Shift+ArrowRight"] * 5)
        self.assertIn("id=12 ", self.words("#tip"))
        self.open(shop(), "#flip=0&view=240000000-240010000")
        self.browser.hover(self.on_timeline("tracks[0].rows[0].bars[1]", 240_005_000))
        wait_for(lambda: "from 0.24000000 s" in self.words("#tip"), "the tooltip")

    def test_ticks_leave_room_for_their_labels_at_any_zoom(self):
        for length in (10**power * 3 for power in range(2, 9)):
            self.open(shop(), f"#view=500000000-{500_000_000 + length}")
            ticks = self.browser.ask("view.ticks(7).map(([time, label]) => [view.x(time), label])")
            self.assertGreater(len({label for _, label in ticks}), 2)
            for (left, label), (right, other) in zip(ticks, ticks[1:]):
                self.assertGreater(right - left, 7 * len(label) + 8)
                self.assertNotEqual(label, other)

    def test_scopes_have_colours_of_their_own(self):
        self.open(shop())
        self.assertEqual(len(set(self.browser.ask("bars.filter(isRun).map(barColour)"))), 2)

    def test_a_search_steps_through_its_matches(self):
        self.open(shop())
        self.enter("#find", "RUN id=12")
        self.assertEqual(self.words("#found"), "1 match")
        self.enter("#find", "job:run")
        self.browser.press("Enter", "Enter")
        self.assertEqual((self.words("#found"), self.in_view()), ("2 of 3", [175 * MS, 825 * MS]))
        self.browser.press("Shift+Enter", "Shift+Enter")
        self.assertIn("id 123", self.details())
        self.enter("#find", "(")
        self.assertEqual(self.words("#found"), "no match")

    def test_rows_of_processes_locks_and_counters_lead_there(self):
        for tab, row, begin, end in (("processes", "print.c", 462, 837), ("locks", "0x40", 311, 798),
                                     ("counters", "queue:depth", 574, 624)):
            self.open(shop(), f"#tab={tab}")
            self.browser.click("tbody tr", row)
            self.assertEqual([time // MS for time in self.in_view()], [begin, end], tab)

    def test_a_wait_leads_to_what_the_holder_was_doing(self):
        self.open(shop(), "#tab=locks")
        self.browser.click("tbody tr", "0x40")
        self.browser.click("#details button", "pthread_mutex_lock")
        self.assertRegex(self.details(), r"HELD AT FIRST BY .* 100 520 ms job:run id=12 .* 500 ms read")

    def test_an_address_that_makes_no_sense_gives_the_whole(self):
        self.open(shop(), "#thread=99&process=-1&range=9-3&view=x&item=row.__proto__.0&tab=constructor&zoom=1e9"
                          "&weight=%00&flip=..x&sort.files=-nothing")
        self.assertEqual((self.in_view(), self.browser.ask("[selection().isAll, openTab()]")), ([0, 1000 * MS], [True, "flame"]))
        self.open(shop(), f"#range=5-{10**17}&view=5-{10**17}")
        self.assertEqual([self.in_view(), self.browser.ask("selection().range")], [[5, 1000 * MS]] * 2)

    def test_a_row_of_events_leads_to_its_libc_calls(self):
        self.open(shop(), "#tab=events")
        self.browser.click("tbody tr", "libc_io:read")
        self.assertEqual(re.findall(r"([\d.]+) ms read", self.details()), ["500", "10.0", "1.00"])


class Tables(PageCase):
    def test_a_heading_sorts_by_number_both_ways(self):
        self.open(shop(), "#tab=files&process=0")
        self.assertEqual(self.table("path"), [(MARKUP,), ("/middle",), ("/small",)])
        for sizes in (["8.79 KiB", "500 B", "20 B"], ["20 B", "500 B", "8.79 KiB"]):
            self.browser.click("th button", "read")
            self.assertEqual([size for size, in self.table("read")], sizes)

    def test_a_filter_finds_a_lock_by_any_waiter_and_its_row_has_them_all(self):
        self.open(shop(), "#tab=locks")
        self.enter("#filter", "1002")
        self.assertEqual(self.table("name"), [("0x40",)])
        self.browser.click("tbody tr")
        self.assertEqual(re.findall(r"(10\d\d) 1 wait", self.details()), [str(tid) for tid in range(1013, 1000, -1)])
        self.enter("#filter", "nobody")
        self.assertEqual((self.table("name"), self.words("#table-note")), ([], "No match among 2 rows."))

    def test_long_commands_and_paths_keep_the_part_that_differs(self):
        for tab, pattern in (("processes", r"^cc1 .*(parse|print)\.c"), ("files", r"^/.*/(parse|print)/")):
            self.open(shop(), f"#tab={tab}")
            cells = self.browser.ask("[...document.querySelectorAll('td.wide')].filter((cell) => cell.title.length > 200)"
                                     ".map((cell) => [cell.textContent, cell.scrollWidth <= cell.clientWidth])")
            self.assertEqual(sorted((re.match(pattern, text)[1], fits) for text, fits in cells), [("parse", True), ("print", True)])

    def test_the_last_error_leaves_room_for_the_path(self):
        made = MadeTrace(new_folder())
        made.call(MS, "libc_io:open", -1, path=f"/{FOLDERS}", error=errno.EOVERFLOW)
        self.open(page_of(made.write()), "#tab=files")
        self.assertEqual(self.browser.ask("[document.querySelector('td.brief').title, "
                                          "byId('sheet').scrollWidth - byId('sheet').clientWidth]"),
                         [os.strerror(errno.EOVERFLOW), 0])

    def test_a_table_says_what_does_not_follow_the_selection(self):
        self.open(shop(), "#tab=scopes&range=0-500000000")
        self.assertEqual(self.table("total", "count"), [("460 ms", "2"), ("80.0 ms", "1")])
        self.assertIn("only with no selection: p50, p99", self.words("#table-note"))
        self.browser.click("#tab-counters")
        self.assertIn("does not follow the selection", self.words("#table-note"))

    def test_zeros_can_be_read_in_light_and_dark(self):
        def luminance(colour):
            parts = [((int(part) / 255 + 0.055) / 1.055) ** 2.4 for part in re.findall(r"\d+", colour)]
            return 0.2126 * parts[0] + 0.7152 * parts[1] + 0.0722 * parts[2] + 0.05
        self.open(shop(), "#tab=files")
        for scheme in ("dark", "light"):
            self.browser.prefer(scheme)
            ink, opacity, paper = self.browser.ask(
                "[getComputedStyle(document.querySelector('.zero'))].flatMap(({color, opacity}) => [color, opacity])"
                ".concat(getComputedStyle(byId('figures')).backgroundColor)")
            dark, light = sorted(map(luminance, (ink, paper)))
            self.assertGreater(light / dark * float(opacity), 4.5, scheme)

    def test_losses_stand_at_the_top_and_by_a_selection_that_has_them(self):
        self.open(shop(), "#process=2")
        self.assertIn("lost 3 events", self.words("#alerts"))
        self.assertIn("Events are missing here", self.words("#selection"))
        self.open(shop(), "#process=1")
        self.assertNotIn("missing", self.words("#selection"))

    def test_a_narrow_window_keeps_the_details_in_sight(self):
        self.addCleanup(self.browser.resize, 1400, 900)
        self.browser.resize(420, 700)
        self.open(shop(), "#tab=files&item=bar.0")
        wait_for(lambda: self.browser.ask("document.documentElement.scrollWidth <= innerWidth"), "the page to fit")
        self.assertLess(self.browser.ask("byId('details').getBoundingClientRect().top"), 600)


class Recorded(PageCase):
    def test_each_item_has_details_and_each_tab_opens_under_any_selection(self):
        bare = MadeTrace(new_folder())
        bare.add(0, "job:queued")
        for page in (shop(), order(), changes(), page_of(bare.write())):
            self.open(page)
            seen = self.browser.ask("""[{}, {thread: 1, range: `1-${Math.floor(data.duration / 2)}`}].flatMap((chosen) => [
                ...TABS.map(({name}) => ({tab: name})),
                ...[...ITEM_LISTS.values()].flatMap((items) => items.slice(0, 2).map((item) => visiting(item)))].map((changes) => {
                    state.adjust({...NO_SELECTION, ...chosen, ...changes});
                    return document.body.innerText;
                }))""")
            self.assertGreater(len(seen), 10)
            self.assertNotRegex("\n".join(seen), r"\b(undefined|null|false|NaN|Infinity)\b|\[object")

    def test_a_call_has_its_stack_and_the_names_of_its_values(self):
        self.open(order(), "#tab=failures")
        self.browser.click("tbody tr", "/no/such/label")
        self.browser.click("#details button", "open")
        self.assertRegex(self.details(), r"flags O_RDONLY .*error ENOENT .*shop:ship .*STACK .*ship orders.c:\d+")

    def test_an_async_run_leads_along_its_flow(self):
        self.open(order())
        self.browser.click_at(self.on_bar("shop:order"))
        self.assertRegex(self.details(), r'item "tea" price 7 FLOW 42 .*shop:order .*shop:take .*shop:ship .*shipper .*shop:order')
        self.browser.click("#details button", "shop:ship")
        self.assertRegex(self.details(), r'to "<b>Oslo</b>" .*FLOW 42 .*shop:take')

    def test_log_lines_follow_the_thread_and_lead_to_their_scope(self):
        self.open(order(), "#tab=messages")
        self.assertEqual(self.table("level", "message"), [("info", "took order 42"), ("warning", "no label for order 42")])
        self.browser.click_at(self.on_timeline("tracks.find(({name}) => name === 'shipper')"))
        self.browser.click("tbody tr")
        self.assertRegex(self.details(), r"no label for order 42 .*source \S*orders.c:\d+ WITHIN .*shop:ship")

    def test_cpu_time_follows_the_thread(self):
        self.open(order(), "#tab=cpu")
        whole = [row for row in self.table("function", "self", "total") if row[0] == "weigh"]
        self.assertEqual(len(whole), 1)
        for name, rows in (("shipper", whole), ("orders", [])):
            self.browser.click_at(self.on_timeline(f"tracks.find(({{name}}) => name === '{name}')"))
            self.assertEqual([row for row in self.table("function", "self", "total") if row[0] == "weigh"], rows)
        self.assertGreater(self.browser.ask("graphs.find(({name}) => name === 'CPU').high"), 0)

    def test_memory_is_found_by_a_caller_that_is_not_in_the_heaviest_stack(self):
        self.open(order(), "#tab=memory")
        self.enter("#filter", "label")
        [(site,)] = self.table("call site < callers")
        self.assertRegex(site, r"^wrap .* < pack < ship$")
        self.browser.click("tbody tr")
        self.browser.click("#details button", "Show in the flame graph")
        self.browser.click_at(self.on_frame("label"))
        self.assertIn("Total 64.0 KiB", self.details())

    def test_a_deadlock_comes_first_and_leads_to_its_calls(self):
        trace = new_folder() / "trace"
        program = build("hangs.c", new_folder(), "-DCTFTRACE_OPTIONAL")
        with subprocess.Popen([CTFTRACE, "record", "-q", "-o", trace, "--", program, "cycle"],
                              env=environment(None), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as recorder:
            self.assertEqual(recorder.stdout.readline(), "ready\n")
            os.kill(int(Path(f"/proc/{recorder.pid}/task/{recorder.pid}/children").read_text().split()[0]), signal.SIGKILL)
            recorder.wait()
        self.open(page_of(trace))
        self.assertRegex(self.words("#alerts p:first-child"), r"^Deadlock: .*left \d+ waits for B, held by right")
        self.assertEqual(self.browser.text("#tabs button")[:2] + self.browser.text("#tabs [aria-selected=true]"),
                         ["Deadlocks", "Blocked", "Deadlocks"])
        self.browser.click("#alerts button")
        self.browser.click("#details button", "pthread_mutex_lock B")
        self.assertRegex(self.details(), r"Thread left \d+ It had not ended .*STACK .*hangs.c:\d+")

    def test_a_snapshot_says_its_cause_and_marks_what_it_lacks(self):
        trace = record(new_folder(), orders(), "crash", flags=("--flight", "--buffer", "64K"), status=None)
        self.open(page_of(trace))
        covered = report(trace)["trace"]
        self.assertIn(f"Snapshot on {covered['snapshot_cause']}", self.words("#recorded"))
        self.assertRegex(self.words("#totals"), "With no event missing the last ")
        self.assertIn("Crash:", self.words("#alerts"))
        self.assertIn("gap", self.words("#legend"))
        self.assertTrue(self.browser.ask("data.gaps.some(([, start, end]) => !start && end === data.duration - data.wholeFor)"))

    def test_a_crash_that_left_no_stack_stands_at_the_top_too(self):
        self.open(page_of(record(new_folder(), "sh", "-c", "ulimit -c 0; kill -ABRT $$", flags=(), status=None)))
        self.assertIsNone(self.browser.ask("rowsOf('processes')[0].cells.crashed_in"))
        self.assertRegex(self.words("#alerts"), r"^Crash: process \d+, SIGABRT")

    def test_a_run_across_dropped_events_has_no_self_time_and_one_without_an_end_no_length(self):
        trace = new_folder() / "trace"
        ctftrace("record", "-o", trace, "--wait", "0", "--buffer", "16K", "--", orders(), "drop")
        self.open(page_of(trace), "#tab=scopes")
        self.assertEqual(self.browser.ask("rowsOf('scopes').map(({cells}) => [cells.name, cells.count, cells.self_ns])")[0],
                         ["shop:day", 1, None])
        self.browser.click("tbody tr", "shop:rush")
        self.browser.click("#details button", "end may be lost")
        self.assertIn("may be in a gap", self.details())
        self.assertEqual(self.browser.ask("lengthOf(currentItem())"), 0)

    def test_a_comparison_of_nothing_does_not_say_that_nothing_changed(self):
        trace = record(new_folder(), "true", flags=("-e", "no:event"))
        self.open(page_of(trace, trace, command="diff"))
        self.assertRegex(self.words("#alerts"), "^Nothing could be compared")

    def test_a_part_of_a_trace_says_which_and_counts_from_the_traces_start(self):
        self.open(page_of("--begin", "+500ms", "--end", "+900ms", shop_trace()), "#tab=slowest")
        self.assertIn("Only from 0.5000 s to 0.9000 s", self.words("#recorded"))
        self.browser.click("tbody tr", "id=12 ")
        self.assertRegex(self.details(), "Start 0.500000000 s End 0.760000000 s .* only its part")


@unittest.skipUnless(SPEEDSCOPE.exists(), "speedscope is not installed: npm ci in tests/report")
class Speedscope(PageCase):
    @staticmethod
    @functools.cache
    def heap():
        folder = new_folder()
        return record(folder, build("heap.c", folder))

    def in_speedscope(self, export):
        """The names of the frames that speedscope finds, as its own command loads a file."""
        script = new_folder() / "profile.js"
        script.write_text(f"speedscope.loadFileFromBase64('export', "
                          f"'{base64.b64encode(export.encode()).decode()}')")
        self.browser.open(SPEEDSCOPE, f"#localProfilePath={script}")
        wait_for(lambda: "Export" in self.browser.ask("document.body.innerText"), "the import")
        self.browser.type("3")
        wait_for(lambda: "Symbol Name" in self.browser.ask("document.body.innerText"), "the table")
        return wait_for(lambda: " ".join(self.browser.text("td")), "its rows")

    def test_speedscope_opens_the_exports(self):
        self.assertRegex(self.in_speedscope(ctftrace("export", "--to", "chrome", shop_trace()).stdout),
                         r"(?s)(?=.*job:run)(?=.*500.00ms)")
        self.assertRegex(self.in_speedscope(ctftrace("export", "--to", "folded", self.heap()).stdout),
                         r"1,000 .{,20}churn")

    def test_speedscope_has_one_frame_for_each_name_in_its_own_format(self):
        def rows(trace):
            return self.in_speedscope(ctftrace("export", "--to", "speedscope", trace).stdout)
        self.assertRegex(rows(self.heap()), r"1,000 .{,20}churn")
        made = MadeTrace(new_folder())
        for i in (1, 2, 3):
            made.call(10**8 * i, "libc_io:stat", path=f"/{i}", duration=10**7 * i)
        found = rows(made.write())
        self.assertEqual(found.count("stat"), 1)
        self.assertIn("60.00ms", found)
