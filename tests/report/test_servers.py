"""redis and nginx under load on loopback, in flight mode. Their opens have long left the rings by
each snapshot, and still files, peers and processes have the right names."""
import shutil
import socket
import threading
import time

from cases import by, pick, report
from harness import CTFTRACE, Case, ctftrace, events, free_port, wait_for

SNAPSHOTS = 3


class Client:
    """One connection, which counts its bytes."""

    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), 30)
        self.name = "%s:%d" % self.socket.getsockname()
        self.sent = self.received = 0

    def ask(self, request, ending):
        self.socket.sendall(request)
        reply = b""
        while not reply.endswith(ending):
            if not (more := self.socket.recv(65536)):
                raise AssertionError(f"the server hung up after {reply!r}")
            reply += more
        self.sent += len(request)
        self.received += len(reply)


class Servers(Case):
    flags = []

    def serve(self, program, *arguments):
        path = shutil.which(program) or self.skipTest(f"{program} is absent: ./dev check gets it")
        self.recorder = self.start(CTFTRACE, "record", "-q", "-o", self.trace, "--flight",
                                   "--buffer", "256K", *self.flags, "--", path, *arguments, cwd=self.dir)
        self.addCleanup(self.recorder.wait, 30)
        self.addCleanup(self.recorder.terminate)
        wait_for(self.connect, program).socket.close()

    def connect(self):
        try:
            client = Client(self.port)
        except ConnectionRefusedError:
            return None
        self.addCleanup(client.socket.close)
        return client

    def snapshot(self):
        before = set(self.trace.glob("*-snapshot-*"))
        ctftrace("snapshot", self.recorder.pid)
        return max(set(self.trace.glob("*-snapshot-*")) - before)

    def check_rounds(self, name, log, request, is_logged):
        """Each round has an old connection's load, which wraps the ring, and then a measured burst:
        on another old connection, and on a new one that is closed again."""
        loader, kept = self.connect(), self.connect()
        clients = [loader, kept]
        for _ in range(SNAPSHOTS):
            for _ in range(3000):
                request(loader)
            wait_for(is_logged, "the log")
            begin = report(self.snapshot())["trace"]["end"]
            size, kept.sent, kept.received = log.stat().st_size, 0, 0
            clients.append(brief := self.connect())
            for _ in range(40):
                request(kept)
                request(brief)
            brief.socket.close()
            # The reply to this shows that the server has recorded its earlier calls.
            request(loader)
            wait_for(is_logged, "the log")
            snapshot = self.snapshot()
            result = report(snapshot, "--begin", begin)
            self.assertGreater(report(snapshot)["trace"]["wrapped_streams"], 0)
            files = by("path", result["files"])
            self.assertEqual([path for path in files if path.startswith("(descriptor")], [])
            for client in (kept, brief):
                row = files[client.name]
                self.assertEqual((row["bytes_read"], row["bytes_written"]),
                                 (client.sent, client.received))
            # The accept of `kept` has left the ring, so only the tracer's table says what it is.
            self.assertEqual([pick(row, "host bytes_read") for row in result["clients"]],
                             [("127.0.0.1", sum(files[client.name]["bytes_read"] for client in (loader, kept, brief)))])
            # At each end, the last write may have been made but not yet recorded.
            grown = log.stat().st_size - size
            self.assertAlmostEqual(files[str(log)]["bytes_written"], grown, delta=grown / 81)
        result = report(self.trace)
        self.assertFalse(result["exact"])
        self.assertEqual({process["name"] for process in result["processes"]}, {name})
        files = by("path", result["files"])
        self.assertLessEqual(files[str(log)]["bytes_written"], log.stat().st_size)
        self.assertEqual({path for path, row in files.items()
                          if row["kind"] == "socket" and row["bytes_written"] > 100},
                         {client.name for client in clients})
        return files

    def test_redis_has_its_log_and_its_clients(self):
        self.port = free_port()
        self.serve("redis-server", "--bind", "127.0.0.1", "--port", self.port, "--dir", self.dir,
                   "--save", "", "--appendonly", "yes", "--appendfsync", "no", "--logfile", "log")
        log = wait_for(lambda: next(self.dir.resolve().glob("appendonlydir/*.incr.aof"), None),
                       "the append-only file")
        # redis writes to that file before it replies.
        self.check_rounds("redis-server", log,
                          lambda client: client.ask(b"SET key value\r\n", b"+OK\r\n"), lambda: True)

    def serve_nginx(self, server):
        self.port, folder = free_port(), self.dir.resolve()
        folder.chmod(0o755)
        paths = "".join(f"{kind}_temp_path {folder}/temp; "
                        for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (folder / "nginx.conf").write_text(f"""
            daemon off; worker_processes 1; pid {folder}/pid; events {{}}
            http {{ {paths} log_format short $status; access_log {folder}/access short;
                    keepalive_requests 100000;
                    server {{ listen 127.0.0.1:{self.port}; {server} }} }}""")
        self.serve("nginx", "-p", folder, "-e", folder / "errors", "-c", folder / "nginx.conf")

    def test_nginx_s_wait_for_an_upstream_is_that_peer_s_latency(self):
        delay, requests = 0.3, 2
        listener = socket.create_server(("127.0.0.1", 0))
        self.addCleanup(listener.close)
        upstream = "%s:%d" % listener.getsockname()

        def answer():
            for _ in range(requests):
                with listener.accept()[0] as connection:
                    connection.recv(65536)
                    time.sleep(delay)
                    connection.sendall(b"HTTP/1.0 200 OK\r\nContent-Length: 5\r\n\r\n<end>")
        threading.Thread(target=answer, daemon=True).start()
        self.serve_nginx(f"location / {{ proxy_pass http://{upstream}; }}")
        client, began = self.connect(), time.monotonic_ns()
        for _ in range(requests):
            client.ask(b"GET / HTTP/1.1\r\nHost: test\r\n\r\n", b"<end>")
        elapsed = time.monotonic_ns() - began
        wait_for(lambda: (self.dir / "access").stat().st_size == len("200\n") * requests, "the log")
        result = report(self.snapshot())
        (peer,) = result["peers"]
        self.assertEqual(pick(peer, "peer connects answers unanswered"), (upstream, requests, requests, 0))
        self.assertGreater(peer["p50_ns"], 0.99 * delay * 1e9)
        self.assertLess(peer["latency_ns"], 1.01 * elapsed)
        self.assertEqual([pick(row, "host connections bytes_read bytes_written") for row in result["clients"]],
                         [("127.0.0.1", 2, client.sent, client.received)])
        self.assertIn(client.name, [row["path"] for row in result["descriptors"]])

    def test_nginx_has_its_log_its_pages_and_its_clients(self):
        folder, requests = self.dir.resolve(), []
        page = b"x" * 995 + b"<end>"
        (folder / "page").write_bytes(page)
        self.serve_nginx(f"root {folder};")

        def request(client):
            client.ask(b"GET /page HTTP/1.1\r\nHost: test\r\n\r\n", b"<end>")
            requests.append(client)
        log = folder / "access"
        files = self.check_rounds("nginx", log, request,
                                  lambda: log.stat().st_size == len("200\n") * len(requests))
        self.assertEqual({path for path, row in files.items()
                          if row["kind"] == "file" and row["bytes_read"] > 100_000},
                         {str(folder / "page")})
        self.assertEqual(files[str(folder / "page")]["bytes_read"] % len(page), 0)


class ProfiledServers(Servers):
    flags = ["--profile"]

    def check_rounds(self, *arguments):
        files = super().check_rounds(*arguments)
        self.assertTrue(events(self.trace, "-e", "ctftrace:sample"))
        return files
