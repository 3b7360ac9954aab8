"""Compression, encryption and checksums, in `record` and `convert`, against independent tools."""
import gzip
import hashlib
import itertools
import re
import shutil
import zlib

from harness import CTFTRACE, Case, ctftrace, events, run, wait_for
from subjects import kill_standby
from traces import (EMIT, KEY, babeltrace, key_file, needs_babeltrace, needs_codecs, numbers,
                    packets, printed, record, stream_files)

COMPRESSIONS = {"bzip2": 1, "gzip": 2, "xz": 3, "zstd": 4}
DIGESTS = {"md5": (1, lambda data: hashlib.md5(data).digest()),
           "sha1": (2, lambda data: hashlib.sha1(data).digest()),
           "crc32": (3, lambda data: zlib.crc32(data).to_bytes(4, "little"))}


def aes(mode, data, *flags):
    return run("openssl", "enc", f"-aes-256-{mode}", "-nopad", "-K", KEY.hex(), *flags, input=data,
               text=False).stdout


def gcm_tag(nonce, covered, secret):
    """NIST SP 800-38D, over the block cipher of the openssl command."""
    blocks = aes("ecb", bytes(16) + nonce + (1).to_bytes(4, "big"))
    hash_key, mask = int.from_bytes(blocks[:16], "big"), int.from_bytes(blocks[16:], "big")
    data = b"".join(part + bytes(-len(part) % 16) for part in (covered, secret))
    data += (8 * len(covered) << 64 | 8 * len(secret)).to_bytes(16, "big")
    total = 0
    for at in range(0, len(data), 16):
        factor, power, total = total ^ int.from_bytes(data[at:at + 16], "big"), hash_key, 0
        for bit in reversed(range(128)):
            total ^= power if factor >> bit & 1 else 0
            power = power >> 1 ^ (0xe1 << 120 if power & 1 else 0)
    return (total ^ mask).to_bytes(16, "big")


@needs_codecs
class Codecs(Case):
    def setUp(self):
        super().setUp()
        self.key = ("--key-file", key_file(self.dir))
        self.outputs = itertools.count()

    def record(self, *flags, steps=(1000, "kinds")):
        trace = self.dir / f"recorded-{next(self.outputs)}"
        record(trace, *steps, flags=("--buffer", "16K", "--wait", "forever", *self.key * ("--encrypt" in flags), *flags))
        return trace

    def convert(self, trace, *flags):
        output = self.dir / f"converted-{next(self.outputs)}"
        ctftrace("convert", *self.key, *flags, trace, output)
        return output

    def busiest(self, trace):
        return max(stream_files(trace), key=lambda path: path.stat().st_size)

    def test_every_combination_round_trips(self):
        plain = self.record(steps=(200, "kinds"))
        expected = printed(plain)
        formats = itertools.cycle(["ctf-1.8", "ctf-2", "ctf-1.6"])
        for compress, checksum, encrypt in itertools.product(
                ["none", *COMPRESSIONS], ["none", *DIGESTS], [(), ("--encrypt",)]):
            flags = ("--compress", compress, "--checksum", checksum, *encrypt)
            with self.subTest(flags=flags):
                packed = self.convert(plain, "--to", next(formats), *flags)
                self.assertEqual(printed(packed, *self.key), expected)
                self.assertEqual(printed(self.convert(packed)), expected)
                recorded = self.record(*flags, steps=(200, "kinds"))
                self.assertEqual([event["fields"] for event in events(recorded, *self.key)],
                                 [event["fields"] for event in events(plain)])

    def test_payloads_open_with_the_stock_tools(self):
        for tool, number in COMPRESSIONS.items():
            if not shutil.which(tool):
                self.skipTest(f"{tool} is not installed")
            recorded = self.record("--compress", tool)
            plain = self.convert(recorded)
            expected = b"".join(packet.content for packet in packets(self.busiest(plain)))
            self.assertEqual(expected.count(b"confidential\0"), 1000)
            for trace in recorded, self.convert(plain, "--compress", f"{tool}:9"):
                full = [packet for packet in packets(self.busiest(trace)) if packet.content]
                self.assertEqual({packet.number("compression_scheme") for packet in full}, {number})
                opened = run(tool, "-dc", input=b"".join(packet.data for packet in full), text=False)
                self.assertEqual(opened.stdout.count(b"confidential\0"), 1000)
            self.assertEqual(opened.stdout, expected)

    def test_digests_match_independent_ones(self):
        for name, (number, digest) in DIGESTS.items():
            recorded = self.record("--checksum", name, "--compress", "zstd", "--encrypt")
            for trace in recorded, self.convert(recorded, "--checksum", name):
                for packet in packets(self.busiest(trace)):
                    self.assertEqual(packet.number("checksum_scheme"), number)
                    self.assertEqual(packet.fields["checksum"], digest(packet.content))
                    self.assertEqual(packet.fields["head_checksum"], digest(packet.head[:-4])[:4])

    def test_cipher_is_aes_256_gcm_over_compressed_events_and_the_header(self):
        if not shutil.which("openssl"):
            self.skipTest("openssl is not installed")
        packet = packets(self.busiest(self.record("--compress", "gzip", "--encrypt")))[1]
        nonce = packet.fields["nonce"]
        clear = aes("ctr", packet.data, "-iv", nonce.hex() + "00000002")
        self.assertIn(b"confidential", gzip.decompress(clear))
        self.assertEqual(packet.fields["tag"],
                         gcm_tag(nonce, packet.head[:packet.places["tag"]], packet.data))

    def test_nonces_never_repeat_and_no_event_stays_in_clear(self):
        traces = [self.record("--encrypt"), self.record("--encrypt", steps=("threads 20000",))]
        traces.append(self.convert(traces[0], "--encrypt"))
        files = [path for trace in traces for path in stream_files(trace)]
        nonces = [packet.fields["nonce"] for path in files for packet in packets(path)]
        self.assertGreater(len(nonces), 15)
        self.assertEqual(len(set(nonces)), len(nonces))
        self.assertFalse(any(b"confidential" in path.read_bytes() for path in files))

    @needs_babeltrace
    def test_stock_readers_see_one_opaque_event_in_each_packet(self):
        for more in (), ("--context", "pid,cpu,caller"), ("--header", "large"), ("--stacks=*",):
            recorded = self.record("--compress", "zstd", *more)
            for trace in recorded, self.convert(recorded, "--encrypt"):
                full = sum(bool(p.content) for path in stream_files(trace) for p in packets(path))
                lines = babeltrace(trace).stdout.splitlines()
                self.assertEqual(["ctftrace:packed" in line for line in lines], [True] * full)

    @needs_babeltrace
    def test_stock_readers_read_a_checksummed_trace(self):
        self.assertEqual(babeltrace(self.record("--checksum", "sha1")).stdout.count("t:number"), 1000)

    def assert_only_that_packet_fails(self, trace, packet, cause, *flags):
        done = ctftrace("print", "--format", "jsonl", *flags, trace, status=1)
        self.assertRegex(done.stderr, f"stream_0: offset {packet.offset}: .*{cause}")
        seen = numbers(done.stdout)
        self.assertEqual((seen[0], seen[-1]), (0, 999))
        self.assertEqual(sum(b != a + 1 for a, b in zip(seen, seen[1:])), 1)

    def test_a_flipped_bit_names_its_packet_and_the_others_are_read(self):
        for flags in ("--checksum", "crc32"), ("--encrypt",), ("--compress", "xz", "--checksum", "md5"):
            trace = self.record(*flags)
            stream = self.busiest(trace)
            whole, packet = stream.read_bytes(), packets(stream)[2]
            in_content = len(packet.head) + len(packet.content) - 9
            for place in in_content, *packet.places.values():
                with self.subTest(flags=flags, place=place):
                    damaged = bytearray(whole)
                    damaged[packet.offset + place] ^= 1
                    stream.write_bytes(damaged)
                    self.assert_only_that_packet_fails(trace, packet, "", *self.key)

    def test_each_compression_finds_a_flipped_bit_by_itself(self):
        for name in COMPRESSIONS:
            trace = self.record("--compress", name)
            stream = self.busiest(trace)
            damaged, packet = bytearray(stream.read_bytes()), packets(stream)[2]
            damaged[packet.offset + len(packet.head) + len(packet.content) // 2] ^= 16
            stream.write_bytes(damaged)
            self.assert_only_that_packet_fails(trace, packet, "damaged")

    def test_a_packet_cannot_expand_past_its_stated_size_or_the_limit(self):
        for name, (bits, cause) in itertools.product(
                COMPRESSIONS, [(800, "past the size"), (8 * (256 << 20) + 8, "limit of 256 MiB")]):
            trace = self.record("--compress", name)
            stream = self.busiest(trace)
            damaged, packet = bytearray(stream.read_bytes()), packets(stream)[2]
            at = packet.offset + packet.places["plain_size"]
            damaged[at:at + 8] = bits.to_bytes(8, "little")
            stream.write_bytes(damaged)
            self.assert_only_that_packet_fails(trace, packet, cause)

    def test_a_wrong_or_absent_key_is_named_and_convert_writes_nothing(self):
        trace = self.record("--encrypt")
        wrong = ("--key-file", key_file(self.dir, KEY[::-1], "wrong"))
        for flags, cause in (wrong, "key is wrong"), ((), "--key-file"):
            self.assertRegex(ctftrace("check", *flags, trace, status=1).stderr, f"offset 0: .*{cause}")
            ctftrace("convert", *flags, trace, self.dir / "out", status=1)
            self.assertFalse((self.dir / "out").exists())

    def test_recover_finishes_an_encrypted_recording_only_with_its_key(self):
        launcher = self.start(CTFTRACE, "record", "--no-preload", "-o", self.trace, "--encrypt",
                              "--compress", "zstd", *self.key, "--", EMIT, "-", 100)
        print(10, file=launcher.stdin, flush=True)
        launcher.stdout.readline()
        kill_standby(launcher.pid)
        launcher.kill()
        launcher.communicate()
        wrong = ("--key-file", key_file(self.dir, KEY[::-1], "wrong"))
        wait_for(lambda: "--key-file" in ctftrace("recover", self.trace, status=None).stderr,
                 "the program to end")
        self.assertIn("not the key", ctftrace("recover", *wrong, self.trace, status=1).stderr)
        ctftrace("recover", *self.key, self.trace)
        self.assertEqual(numbers(printed(self.trace, *self.key)), list(range(110)))
        self.assertNotIn(b"confidential", self.busiest(self.trace).read_bytes())

    def test_a_key_is_the_same_however_it_was_saved(self):
        trace, digits = self.record("--encrypt", steps=(3,)), KEY.hex()
        for content in (KEY + b"\n", KEY + b"\r\n", f"{digits}\n".encode(), KEY.hex(":").encode(),
                        f"\ufeff 0x{digits.upper()} \r\n".encode(), f"{digits}\r\n".encode("utf-16"),
                        f"{digits[:60]}\n{digits[60:]}\n".encode()):
            saved = key_file(self.dir, content, "saved")
            self.assertEqual(numbers(printed(trace, "--key-file", saved)), [0, 1, 2])

    def test_wrong_flags_are_refused_before_anything_runs(self):
        short = key_file(self.dir, KEY.hex()[:32].encode() + b"\n", "short")
        for flags, cause in ((("--compress", "rar"), "zstd"), (("--compress", "gzip:10"), "1 to 9"),
                             (("--checksum", "sha0"), "crc32"), (("--encrypt",), "--key-file"),
                             (("--encrypt", "--key-file", short), "32 bytes"), (self.key, "add --encrypt"),
                             ((*self.key, "--compress", "zstd"), "add --encrypt")):
            self.assertIn(cause, record(self.trace, 1, flags=flags, status=2).stderr)
            self.assertEqual(list(self.trace.glob("*/metadata")), [])

    def test_a_digest_that_openssl_refuses_is_an_error_at_the_start_and_never_damage(self):
        strict = self.dir / "openssl.cnf"
        strict.write_text("openssl_conf = start\n[start]\nalg_section = algorithms\n"
                          "[algorithms]\ndefault_properties = fips=yes\n")
        env, plain, out = {"OPENSSL_CONF": str(strict)}, self.record(), self.dir / "out"
        for flags, name in (("--checksum", "md5"), "md5"), (("--checksum", "sha1"), "sha1"), (("--encrypt", *self.key), "AES"):
            trace = self.record(*flags)
            for call in (("record", "-o", out, *flags, "--", "touch", out), ("convert", *flags, plain, out),
                         ("convert", *self.key, "--salvage", trace, out),
                         *((reader, *self.key, trace) for reader in ("check", "print", "info", "report"))):
                with self.subTest(call=call):
                    done = ctftrace(*call, env=env, status=1)
                    self.assertRegex(done.stderr, f"^ctftrace: .*OpenSSL refuses {name}.*\n$")
                    self.assertEqual((done.stdout, out.exists()), ("", False))
        ctftrace("check", self.record("--checksum", "crc32"), env=env)

    def test_a_packed_trace_seeks_by_time_without_opening_earlier_packets(self):
        trace = self.record("--compress", "zstd", "--encrypt", steps=(1000,))
        begin = events(trace, *self.key)[900]["time"]
        stream = self.busiest(trace)
        damaged, packet = bytearray(stream.read_bytes()), packets(stream)[1]
        damaged[packet.offset + len(packet.head) + len(packet.content) - 1] ^= 1
        stream.write_bytes(damaged)
        seen = numbers(printed(trace, "--begin", begin, *self.key))
        self.assertEqual(seen[-100:], list(range(900, 1000)))
        self.assertLess(len(seen), 110)

    def test_plain_traces_declare_no_codec_field(self):
        plain = self.convert(self.record("--compress", "gzip", "--checksum", "md5", "--encrypt"))
        text = next(plain.glob("*/metadata")).read_text()
        self.assertIsNone(re.search("scheme|checksum|nonce|packed", text))
