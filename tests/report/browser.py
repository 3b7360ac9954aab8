"""Drives a headless Chromium over its DevTools pipe. It opens only files, and resolves no name."""
import base64
import json
import os
import select
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import wait_for

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))),
                None)
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--no-proxy-server",
         "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe",
         *(["--no-sandbox"] if os.geteuid() == 0 else [])]


class Browser:
    def __init__(self, width: int = 1280, height: int = 900) -> None:
        self.profile = tempfile.TemporaryDirectory(prefix="ctftrace-browser-",
                                                   ignore_cleanup_errors=True)
        # Chromium reads commands from descriptor 3 and answers on 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", CHROMIUM, *FLAGS,
             f"--user-data-dir={self.profile.name}", "about:blank"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0)
        self.unread, self.sent, self.session = b"", 0, {}
        self.errors: list[object] = []
        self.requests: list[str] = []
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", flatten=True, **target)
        for domain in ("Runtime", "Network", "Log"):
            self.send(f"{domain}.enable")
        self.send("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)

    def close(self) -> None:
        self.process.stdin.close()
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.process.kill()
        self.process.__exit__(None, None, None)
        self.profile.cleanup()

    def receive(self) -> dict:
        while b"\0" not in self.unread:
            ready = select.select([self.process.stdout], [], [], 120)[0]
            if not (more := ready and self.process.stdout.read(1 << 20)):
                raise AssertionError("Chromium does not answer")
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def send(self, method: str, **params: object) -> dict:
        self.sent += 1
        command = {"id": self.sent, "method": method, "params": params} | self.session
        self.process.stdin.write(json.dumps(command).encode() + b"\0")
        while (message := self.receive()).get("id") != self.sent:
            if message.get("method") in ("Runtime.exceptionThrown", "Log.entryAdded"):
                self.errors.append(message["params"])
            elif message.get("method") == "Network.requestWillBeSent":
                self.requests.append(message["params"]["request"]["url"])
        if "error" in message:
            raise AssertionError(f"{method}: {message['error']}")
        return message["result"]

    def ask(self, expression: str) -> object:
        answer = self.send("Runtime.evaluate", expression=expression, returnByValue=True)
        if "exceptionDetails" in answer:
            raise AssertionError(f"{expression}: {answer['result']}")
        return answer["result"].get("value")

    def open(self, page: Path, fragment: str = "") -> None:
        self.send("Page.navigate", url="about:blank")
        self.errors.clear()
        self.requests.clear()
        self.send("Page.navigate", url=page.as_uri() + fragment)
        wait_for(lambda: self.ask("location.protocol + document.readyState") == "file:complete",
                 "the page to load")

    def text(self, selector: str) -> list[str]:
        return self.ask(f"[...document.querySelectorAll({json.dumps(selector)})]"
                        ".map((found) => found.textContent)")

    def point(self, selector: str, x: float, y: float) -> dict[str, float]:
        """Scrolls to an element, and gives the point so many pixels into it."""
        return self.ask(f"""{{
            const found = document.querySelector({json.dumps(selector)});
            found.scrollIntoView({{block: 'center'}});
            const box = found.getBoundingClientRect();
            ({{x: box.x + {x}, y: box.y + {y}}}) }}""")

    def mouse(self, kind: str, point: dict[str, float], **more: object) -> None:
        self.send("Input.dispatchMouseEvent", type=f"mouse{kind}", **point, **more)

    def drag(self, start: dict[str, float], end: dict[str, float], clicks: int = 1) -> None:
        self.mouse("Pressed", start, button="left", clickCount=clicks)
        self.mouse("Moved", end, button="left")
        self.mouse("Released", end, button="left", clickCount=clicks)

    def click(self, selector: str, x: float = 5, y: float = 5, clicks: int = 1) -> None:
        point = self.point(selector, x, y)
        self.drag(point, point, clicks)

    def screenshot(self, path: Path, **options: object) -> None:
        path.write_bytes(base64.b64decode(self.send("Page.captureScreenshot", **options)["data"]))
