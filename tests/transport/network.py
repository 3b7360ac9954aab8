"""What the tests of `record --send` and `receive` share: both ends on loopback, and a bad relay."""
import random
import re
import select
import socket
import threading

import frames
from harness import CTFTRACE, ctftrace, info, wait_for
from subjects import TracerCase
from traces import EMIT, babeltrace, record

HOST = "127.0.0.1"


class Relay(threading.Thread):
    """Passes datagrams on. `fate` gives the number of copies, and they leave in a shuffled order.
    The receiver's answers are passed back only if `answers`."""

    def __init__(self, port, fate, answers):
        super().__init__()
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 << 20)
        self.socket.bind((HOST, 0))
        self.url = f"udp://{HOST}:{self.socket.getsockname()[1]}?rate=2M"
        self.port, self.fate, self.seen, self.ending = port, fate, [], False
        self.answers, self.sender = answers, None
        self.start()

    def run(self):
        waiting, order = [], random.Random(2)
        while True:
            ending = self.ending
            is_idle = not select.select([self.socket], [], [], 0.01)[0]
            if not is_idle:
                datagram, source = self.socket.recvfrom(65536)
                if source[1] != self.port:
                    self.sender = source
                    self.seen.append(datagram)
                    waiting += [datagram] * self.fate(frames.decode(datagram))
                elif self.answers:
                    self.socket.sendto(datagram, self.sender)
            while len(waiting) > (0 if is_idle else 8):
                self.socket.sendto(waiting.pop(order.randrange(len(waiting))), (HOST, self.port))
            if is_idle and ending:
                return

    def finish(self):
        self.ending = True
        self.join()
        self.socket.close()


class Network(TracerCase):
    def setUp(self):
        super().setUp()
        self.home = self.dir / "home"

    def receive(self, scheme, *flags, port=0):
        self.receiver = self.start(CTFTRACE, "receive", "-o", self.trace, *flags, f"{scheme}://{HOST}:{port}")
        self.port = int(re.search(r"listening on .*:(\d+)$", self.receiver.stderr.readline())[1])
        self.url = f"{scheme}://{HOST}:{self.port}"

    def finish(self, unfinished=0):
        self.receiver.terminate()
        messages = self.receiver.stderr.read()
        self.assertEqual(self.receiver.wait(), 0, messages)
        self.assertEqual(len(list(self.trace.glob("*/.unfinished"))), unfinished)
        return messages

    def finish_after_standby(self):
        wait_for(lambda: [len(list(self.trace.glob(f"*/{name}"))) for name in ("metadata", ".unfinished")] == [2, 1],
                 "the standby to end its trace")
        self.finish(unfinished=1)

    def send(self, url, *steps, flags=()):
        done = record(self.home, *steps, flags=("--send", url, "--wait", "forever", *flags), status=None)
        return self.summary(done.stderr)

    def summary(self, messages):
        """Returns the events that `record` says it sent, kept and lost."""
        self.messages = messages
        found = re.search(r"(\d+) events? sent(?:, (\d+) events? kept.*, (\d+) events? lost)?",
                          re.sub(r"(?<=\d),(?=\d)", "", messages))
        self.assertTrue(found, messages)
        return tuple(int(number or 0) for number in found.groups())

    def start_sender(self, url, *flags):
        return self.start(CTFTRACE, "record", "--no-preload", "-o", self.home, "--send", url, "--wait", "forever",
                          *flags, "--", EMIT, "-")

    def absent(self, scheme="tcp"):
        """The URL of a port on which nobody listens."""
        closed = self.enterContext(socket.socket(type=socket.SOCK_DGRAM if scheme == "udp" else socket.SOCK_STREAM))
        closed.bind((HOST, 0))
        if scheme == "udp":
            closed.connect(closed.getsockname())  # So it keeps the port, and takes nobody's datagrams.
        return f"{scheme}://{HOST}:{closed.getsockname()[1]}"

    def counts(self, trace, *flags):
        """The numbered events that a trace has, and the events that it counts as discarded."""
        found = info(trace, *flags)
        return found["event_counts"].get("t:number", 0), found["discarded"]

    def stock_counts(self, trace):
        stock = babeltrace(trace)
        return stock.stdout.count("t:number"), sum(map(int, re.findall(r"discarded (\d+) event", stock.stderr)))

    def wait_for_events(self, count):
        wait_for(lambda: ctftrace("print", self.trace, status=None).stdout.count("t:number") == count, "events")

    def step(self, sender, step):
        print(step, file=sender.stdin, flush=True)
        self.assertEqual(sender.stdout.readline(), "done\n")

    def relay(self, fate, answers=False):
        relay = Relay(self.port, fate, answers)
        self.addCleanup(relay.finish)
        return relay
