"""Drives a headless Chromium or Firefox as a user would. They open only files, and resolve no name."""
import base64
import json
import os
import select
import shutil
import socket
import struct
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from harness import wait_for

PATIENCE = 180  # Seconds. A browser starts slowly on a busy machine.
# For each key with a name: its code in WebDriver, and in Windows, by which Chromium goes.
KEYS = {"Tab": ("\ue004", 9), "Enter": ("\ue006", 13), "Escape": ("\ue00c", 27), "Shift": ("\ue008", 16),
        "ArrowLeft": ("\ue012", 37), "ArrowUp": ("\ue013", 38), "ArrowRight": ("\ue014", 39),
        "ArrowDown": ("\ue015", 40)}


def program(*names: str) -> str | None:
    return next(filter(None, map(shutil.which, names)), None)


class Browser:
    """What the two have in common. `errors` and `requests` are those since the last open()."""

    def __init__(self) -> None:
        self.profile = tempfile.TemporaryDirectory(prefix="ctftrace-browser-", ignore_cleanup_errors=True)
        self.environment = os.environ | {"HOME": self.profile.name, "XDG_CONFIG_HOME": self.profile.name,
                                         "XDG_CACHE_HOME": self.profile.name, "XDG_RUNTIME_DIR": self.profile.name}
        self.sent = 0
        self.errors: list[object] = []
        self.requests: list[str] = []

    def close(self) -> None:
        try:
            self.quit()
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self.process.__exit__(None, None, None)
            self.profile.cleanup()

    def send(self, method: str, **params: object) -> dict:
        self.sent += 1
        self.write({"id": self.sent, "method": method, "params": params})
        while (message := self.read()).get("id") != self.sent:
            self.note(message.get("method"), message.get("params"))
        if "error" in message:
            raise AssertionError(f"{method}: {message}")
        return message["result"]

    def ask(self, expression: str) -> object:
        """The value of an expression in the page, or of the promise that it gives."""
        return json.loads(self.evaluate(
            f"(async () => JSON.stringify([await ({expression})]))()"))[0]

    def open(self, page: Path, fragment: str = "") -> None:
        if self.ask("location.href").startswith(page.as_uri()):
            self.load("about:blank")
        self.errors.clear()
        self.requests.clear()
        self.load(page.as_uri() + fragment)
        self.settle()

    def settle(self) -> None:
        """Waits until the page has been laid out, and has redrawn what that changed."""
        self.ask("(async () => { for (let i = 0; i < 3; i++) await new Promise(requestAnimationFrame); })()")

    def text(self, selector: str) -> list[str]:
        return self.ask(f"[...document.querySelectorAll({json.dumps(selector)})]"
                        ".map((found) => found.textContent)")

    def point(self, selector: str, x: float | None = None, y: float | None = None,
              holding: str = "") -> tuple[int, int]:
        """Scrolls to the first such element that holds a text, and gives a point in it: by default its middle."""
        return tuple(self.ask(f"""(() => {{
            const found = [...document.querySelectorAll({json.dumps(selector)})]
                .find((each) => each.textContent.includes({json.dumps(holding)}));
            if (found.tagName !== 'CANVAS') found.scrollIntoView({{block: 'nearest'}});
            const box = found.getBoundingClientRect();
            return [box.x + ({json.dumps(x)} ?? box.width / 2), box.y + ({json.dumps(y)} ?? box.height / 2)]
                .map(Math.round); }})()"""))

    def click(self, selector: str, holding: str = "") -> None:
        self.click_at(self.point(selector, holding=holding))

    def click_at(self, point: tuple[int, int], clicks: int = 1) -> None:
        self.drag(point, point, clicks)

    def type(self, text: str) -> None:
        self.press(*text)


class Chromium(Browser):
    """Over its DevTools pipe."""

    PROGRAM = program("chromium", "chromium-browser", "google-chrome")
    FLAGS = ["--headless", "--disable-gpu", "--disable-dev-shm-usage", "--disable-quic", "--no-first-run", "--disable-sync",
             "--disable-background-networking", "--disable-component-update", "--no-proxy-server",
             "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe", "--disable-extensions",
             "--allow-pre-commit-input", "--disable-ipc-flooding-protection", "--disable-site-isolation-trials",
             "--disable-renderer-backgrounding", "--disable-background-timer-throttling",
             "--disable-features=PaintHolding,RenderDocument,BackForwardCache,OptimizationHints,Translate",
             *(["--no-sandbox"] if os.geteuid() == 0 else [])]

    def __init__(self) -> None:
        super().__init__()
        # It reads commands from descriptor 3 and answers on 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", self.PROGRAM, *self.FLAGS,
             f"--user-data-dir={self.profile.name}", "about:blank"], env=self.environment,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0)
        self.unread, self.session, self.loads = b"", {}, set()
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", flatten=True, **target)
        for domain in ("Runtime", "Network", "Log", "Page"):
            self.send(f"{domain}.enable")
        self.send("Page.setLifecycleEventsEnabled", enabled=True)
        self.send("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize(1400, 900)

    def quit(self) -> None:
        self.process.stdin.close()

    def write(self, command: dict) -> None:
        self.process.stdin.write(json.dumps(command | self.session).encode() + b"\0")

    def read(self) -> dict:
        while b"\0" not in self.unread:
            ready = select.select([self.process.stdout], [], [], PATIENCE)[0]
            if not (more := ready and self.process.stdout.read(1 << 20)):
                raise AssertionError("Chromium does not answer")
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def note(self, event: str | None, params: dict) -> None:
        if event in ("Runtime.exceptionThrown", "Log.entryAdded"):
            self.errors.append(params)
        elif event == "Network.requestWillBeSent":
            self.requests.append(params["request"]["url"])
        elif event == "Page.lifecycleEvent" and params["name"] == "load":
            self.loads.add(params["loaderId"])

    def evaluate(self, expression: str) -> str:
        answer = self.send("Runtime.evaluate", expression=expression, awaitPromise=True)
        if "exceptionDetails" in answer:
            raise AssertionError(f"{expression}: {answer['result']}")
        return answer["result"]["value"]

    def listen_until(self, condition: Callable[[], object]) -> None:
        while not condition():
            message = self.read()
            self.note(message.get("method"), message.get("params"))

    def load(self, url: str) -> None:
        loader = self.send("Page.navigate", url=url)["loaderId"]
        self.listen_until(lambda: loader in self.loads)

    def reload(self) -> None:
        before = set(self.loads)
        self.send("Page.reload")
        self.listen_until(lambda: self.loads - before)

    def resize(self, width: int, height: int) -> None:
        self.send("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)
        self.settle()

    def prefer(self, scheme: str) -> None:
        self.send("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.settle()

    def mouse(self, kind: str, point: tuple[int, int], **more: object) -> None:
        self.send("Input.dispatchMouseEvent", type=f"mouse{kind}", x=point[0], y=point[1], **more)

    def hover(self, point: tuple[int, int]) -> None:
        self.mouse("Moved", point)

    def drag(self, start: tuple[int, int], end: tuple[int, int], clicks: int = 1) -> None:
        for count in range(1, clicks + 1):
            self.mouse("Pressed", start, button="left", clickCount=count)
            if end != start:
                self.mouse("Moved", end, button="left")
            self.mouse("Released", end, button="left", clickCount=count)

    def press(self, *keys: str) -> None:
        """Each is a letter, or a name such as Enter or Shift+Tab."""
        for key in keys:
            name = key.removeprefix("Shift+")
            typed = "\r" if name == "Enter" else "" if name in KEYS else name
            for kind in ("keyDown", "keyUp"):
                self.send("Input.dispatchKeyEvent", type=kind, key=name, text=typed * (kind == "keyDown"),
                          modifiers=8 * (name != key), windowsVirtualKeyCode=KEYS.get(name, ("", 0))[1])


class Firefox(Browser):
    """Over WebDriver BiDi, which is a WebSocket on loopback."""

    PROGRAM = program("firefox-esr", "firefox")
    PREFERENCES = {"network.dns.disabled": True, "network.trr.mode": 5, "network.proxy.type": 0,
                   "network.captive-portal-service.enabled": False, "network.connectivity-service.enabled": False,
                   "dom.ipc.processPrelaunch.enabled": False, "fission.autostart": False,
                   "browser.startup.page": 0, "browser.newtabpage.enabled": False}

    def __init__(self) -> None:
        super().__init__()
        profile = Path(self.profile.name)
        (profile / "user.js").write_text("".join(
            f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in self.PREFERENCES.items()))
        self.process = subprocess.Popen(
            [self.PROGRAM, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"],
            env=self.environment, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        try:
            self.connect(wait_for(self.port, "Firefox to listen", PATIENCE))
            self.send("session.new", capabilities={})
            self.context = self.send("browsingContext.create", type="tab")["context"]
            self.send("session.subscribe", events=["log.entryAdded", "network.beforeRequestSent"],
                      contexts=[self.context])
            self.send("browsingContext.setViewport", context=self.context, viewport={"width": 1400, "height": 900})
        except BaseException:
            self.process.kill()
            raise

    def port(self) -> int | None:
        assert self.process.poll() is None, "Firefox has ended"
        try:
            return json.loads(Path(self.profile.name, "WebDriverBiDiServer.json").read_text())["ws_port"]
        except (FileNotFoundError, json.JSONDecodeError):
            return None

    def connect(self, port: int) -> None:
        with socket.create_connection(("127.0.0.1", port), PATIENCE) as connection:
            self.stream = connection.makefile("rwb")
        self.stream.write(f"GET /session HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nUpgrade: websocket\r\n"
                          f"Connection: Upgrade\r\nSec-WebSocket-Key: {base64.b64encode(os.urandom(16)).decode()}\r\n"
                          "Sec-WebSocket-Version: 13\r\n\r\n".encode())
        self.stream.flush()
        assert b" 101 " in self.stream.readline(), "Firefox refuses the WebSocket"
        while self.stream.readline().strip():
            pass

    def quit(self) -> None:
        with self.stream:
            self.send("browser.close")

    def write(self, command: dict) -> None:
        """One frame of text. A client must mask it, and not with zeros."""
        payload = json.dumps(command).encode()
        length = (struct.pack(">B", 0x80 | len(payload)) if len(payload) < 126
                  else struct.pack(">BH", 0x80 | 126, len(payload)))
        self.stream.write(b"\x81" + length + b"\1" * 4 + bytes(byte ^ 1 for byte in payload))
        self.stream.flush()

    def read(self) -> dict:
        kind, length = self.stream.read(2)
        assert kind == 0x81, "Firefox has closed the WebSocket"
        if length >= 126:
            length = int.from_bytes(self.stream.read(2 if length == 126 else 8), "big")
        return json.loads(self.stream.read(length))

    def note(self, event: str | None, params: dict) -> None:
        if event == "log.entryAdded":
            self.errors.append(params)
        elif event == "network.beforeRequestSent":
            self.requests.append(params["request"]["url"])

    def evaluate(self, expression: str) -> str:
        answer = self.send("script.evaluate", expression=expression, target={"context": self.context},
                           awaitPromise=True)
        if "exceptionDetails" in answer:
            raise AssertionError(f"{expression}: {answer['exceptionDetails']['text']}")
        return answer["result"]["value"]

    def load(self, url: str) -> None:
        self.send("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def reload(self) -> None:
        self.send("browsingContext.reload", context=self.context, wait="complete")

    def perform(self, kind: str, actions: list[dict]) -> None:
        self.send("input.performActions", context=self.context, actions=[{"type": kind, "id": kind, "actions": actions}])

    def hover(self, point: tuple[int, int]) -> None:
        self.perform("pointer", [{"type": "pointerMove", "x": point[0], "y": point[1]}])

    def drag(self, start: tuple[int, int], end: tuple[int, int], clicks: int = 1) -> None:
        there, away = ({"type": "pointerMove", "x": x, "y": y} for x, y in (start, end))
        self.perform("pointer", [there, {"type": "pointerDown", "button": 0}, away,
                                 {"type": "pointerUp", "button": 0}] * clicks)

    def press(self, *keys: str) -> None:
        actions = []
        for key in keys:
            names = key.split("+") if key.startswith("Shift+") else [key]
            codes = [KEYS.get(name, [name])[0] for name in names]
            actions += [{"type": "keyDown", "value": code} for code in codes]
            actions += [{"type": "keyUp", "value": code} for code in codes[::-1]]
        self.perform("key", actions)
