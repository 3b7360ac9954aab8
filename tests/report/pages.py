"""What the tests of the page share: a case with a browser, and ways to read and to point."""
import functools
import json
import unittest
from pathlib import Path

from browser import Browser, Chromium
from cases import build, new_folder
from harness import ctftrace, wait_for


def page_of(*arguments: object, command: str = "report", **options: object) -> Path:
    page = new_folder() / "page.html"
    ctftrace(command, "--html", page, *arguments, **options)
    return page


@functools.cache
def orders() -> Path:
    return build("orders.c", new_folder(), "-fno-optimize-sibling-calls", "-DCTFTRACE_OPTIONAL")


@functools.cache
def started(kind: type[Browser]) -> Browser:
    """One of each kind serves a whole file of tests."""
    browser = kind()
    unittest.addModuleCleanup(browser.close)
    unittest.addModuleCleanup(started.cache_clear)
    return browser


class PageCase(unittest.TestCase):
    KIND: type[Browser] = Chromium

    def setUp(self) -> None:
        if not self.KIND.PROGRAM:
            self.skipTest(f"{self.KIND.__name__} is not installed")
        self.browser = started(self.KIND)
        self.page: Path | None = None

    def tearDown(self) -> None:
        if self.page:
            self.browser.ask("0")
            self.assertEqual(self.browser.errors, [])
            self.assertLessEqual({url.split("#")[0] for url in self.browser.requests}, {self.page.as_uri()})

    def open(self, page: Path, fragment: str = "") -> None:
        """A page that is open already only gets another address, which saves much time."""
        self.tearDown()
        self.page = page
        if self.browser.ask("location.href").split("#")[0] != page.as_uri():
            self.browser.open(page, fragment)
            return
        self.browser.hover((0, 0))
        self.browser.ask("state.go({fresh: 1}), document.activeElement.blur(), byId('scroller').scrollTop = 0, "
                         f"location.hash = {json.dumps(fragment)}")
        wait_for(lambda: not self.browser.ask("state.get('fresh')"), "the page to follow its address")

    def words(self, selector: str) -> str:
        return " ".join(self.browser.ask(f"[...document.querySelectorAll({json.dumps(selector)})]"
                                         ".map((found) => found.innerText).join(' ')").split())

    def details(self) -> str:
        return self.words("#details")

    def table(self, *titles: str) -> list[tuple]:
        """The rows of the open table, with the cells under those headings."""
        headings = self.browser.text("#sheet th")
        cells = self.browser.text("#sheet td")
        return [tuple(cells[row + headings.index(title)] for title in titles)
                for row in range(0, len(cells), len(headings))]

    def in_view(self) -> list[int]:
        return self.browser.ask("[view.from, view.to]")

    def on_timeline(self, item: str, time: int | None = None) -> tuple[int, int]:
        """The point at a time, or else on the name, in the line of what an expression gives."""
        x, y = self.browser.ask(f"""(() => {{
            const line = lineOf({item});
            scrollToShow(byId('scroller'), line.top, line.height);
            return [{'view.gutter - 20' if time is None else f'view.x({time})'},
                    line.top + line.height / 2 - byId('scroller').scrollTop]; }})()""")
        return self.browser.point("#drawing", x, y)

    def on_bar(self, label: str) -> tuple[int, int]:
        bar = f"bars.find((bar) => labelOf(bar).startsWith({json.dumps(label)}))"
        return self.on_timeline(bar, self.browser.ask(f"({bar}.start + {bar}.end) / 2"))

    def on_frame(self, name: str) -> tuple[int, int]:
        box = self.browser.ask(f"[frameBoxes().find((box) => box.frame.name === {json.dumps(name)})]"
                               ".map(({left, width, row}) => [left + width / 2, (row + 0.5) * FRAME_HEIGHT])[0]")
        return self.browser.point("#flames", *box)

    def enter(self, selector: str, text: str) -> None:
        """Types over what a box holds."""
        self.browser.ask(f"document.querySelector({json.dumps(selector)}).select()")
        self.browser.ask(f"document.querySelector({json.dumps(selector)}).focus()")
        self.browser.type(text)
