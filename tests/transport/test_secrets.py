"""Keys and encryption between a sender and a receiver."""
import os
import shutil
import socket

from harness import CTFTRACE, ctftrace, run, wait_for
from network import Network
from traces import EMIT, KEY, babeltrace, key_file, needs_codecs, numbers, packets, printed, stream_files


def contents(folder):
    return [path.read_bytes() for path in folder.rglob("*") if path.is_file()]


@needs_codecs
class Secrets(Network):
    def setUp(self):
        super().setUp()
        self.key = ("--key-file", key_file(self.dir))

    def assert_hidden(self, contents, *secrets):
        self.assertEqual([secret for secret in secrets if any(secret.encode() in data for data in contents)], [])

    def test_a_wrong_or_absent_key_is_an_error_before_the_command_starts(self):
        wrong = ("--key-file", key_file(self.dir, KEY[::-1], "wrong"))
        for scheme in "udp", "tcp":
            self.trace = self.dir / scheme
            self.receive(scheme, *self.key)
            self.send(self.url, 100, flags=(*self.key, "--encrypt", "--compress", "zstd", "--checksum", "md5"))
            for flags in wrong, ():
                done = ctftrace("record", "-o", self.home, "--send", self.url, *flags, "--", "mkdir", self.home, status=1)
                self.assertRegex(done.stderr, "^ctftrace: .*does not hold.*--key-file.*\n$")
            self.assertFalse(self.home.exists())
            self.assertIn("does not hold", self.finish())
            self.assertEqual(numbers(printed(self.trace, *self.key)), list(range(100)))

    def test_with_a_key_the_local_trace_is_encrypted_even_where_the_sent_one_is_not(self):
        for i, flags in enumerate([(), ("--checksum", "crc32", "--context", "pid"), ("--compress", "zstd"), ("--encrypt",)]):
            self.trace, self.home = self.dir / f"received-{i}", self.dir / f"home-{i}"
            self.receive("tcp", "--max-size", "60K", *self.key)
            self.send(self.url, "05000", "kinds", flags=(*self.key, "--buffer", "16K", *flags))
            self.finish()
            received = numbers(printed(self.trace, *self.key * ("--encrypt" in flags)))
            self.assertEqual(sorted(received + numbers(printed(self.home, *self.key))), list(range(5000)))
            self.assertIn("--key-file", ctftrace("print", self.home, status=1).stderr)
            self.assert_hidden(contents(self.home), "confidential", "05000 kinds", str(EMIT))
            if shutil.which("babeltrace2"):
                self.assertIn("ctftrace:packed", babeltrace(self.home).stdout)

    def test_encryption_hides_command_folder_and_host_on_the_wire_and_from_the_receiver(self):
        self.receive("udp")
        relay = self.relay(lambda frame: 1, answers=True)
        (self.dir / "private-folder").mkdir()
        self.assertIn("events sent", ctftrace("record", "--send", relay.url, "--encrypt", *self.key, "--", "sh", "-c",
                                              "/bin/true --token=abc; true", cwd=self.dir / "private-folder").stderr)
        self.finish()
        self.assert_hidden([*relay.seen, *contents(self.trace)], "token=abc", "private-folder", f'"{socket.gethostname()}"')
        self.assertIn("token=abc", ctftrace("report", "--json", *self.key, self.trace).stdout)
        self.assertEqual({path.stat().st_mode & 0o77 for path in self.trace.rglob("*")}, {0})

    def test_a_key_in_a_pipe_also_serves_the_standby_of_a_killed_record(self):
        self.receive("tcp", *self.key)
        os.mkfifo(self.dir / "pipe")
        sender = self.start_sender(self.url, "--encrypt", "--key-file", self.dir / "pipe")
        (self.dir / "pipe").write_bytes(KEY)
        self.step(sender, 100)
        wait_for(lambda: ctftrace("print", *self.key, self.trace, status=None).stdout.count("t:number") == 100, "events")
        sender.kill()
        self.step(sender, 100)
        sender.communicate()
        self.finish_after_standby()
        self.assertEqual(numbers(printed(self.trace, *self.key)), list(range(200)))
        nonces = [packet.fields["nonce"] for path in stream_files(self.trace) for packet in packets(path)]
        self.assertEqual(len(set(nonces)), len(nonces))

    def test_a_receiver_beyond_loopback_needs_a_key_or_to_be_asked_for(self):
        alone = ("unshare", "--net", "--map-root-user")
        if not shutil.which("unshare") or run(*alone, "true", status=None).returncode:
            self.skipTest("user namespaces are not allowed")
        for url in "tcp://0.0.0.0:0", "udp://0.0.0.0:0":
            call = (*alone, CTFTRACE, "receive", "-o", self.trace, url)
            self.assertRegex(run(*call, status=2).stderr, "--key-file.*--from-anybody")
            for flags in self.key, ("--from-anybody",):
                receiver = self.start(*call, *flags)
                self.assertIn("listening", receiver.stderr.readline())
                receiver.terminate()
                self.assertEqual(receiver.wait(), 0)
