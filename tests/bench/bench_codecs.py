"""The ratio and the rate of each codec, on the trace of the sqlite3 workload."""
import resource
import shutil
from functools import partial
from pathlib import Path

from harness import CTFTRACE, ctftrace, info
from measure import figure, minima, seconds

JOB = ["sqlite3", ":memory:", f".read {Path(__file__).resolve().parent / 'workloads/index.sql'}"]
CODECS = {
    **{name: ["--compress", name] for name in ("zstd", "zstd:9", "gzip", "xz", "bzip2")},
    "aes": ["--encrypt"],
    **{name: ["--checksum", name] for name in ("crc32", "md5", "sha1")},
}


def size_of(trace: Path) -> int:
    return sum(path.stat().st_size for path in trace.rglob("*") if path.is_file())


def cpu_seconds(*arguments: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    ctftrace(*arguments)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def convert(source: Path, output: Path, *flags: object) -> float:
    shutil.rmtree(output, ignore_errors=True)
    return cpu_seconds("convert", *flags, source, output)


def record(output: Path, *flags: object) -> float:
    shutil.rmtree(output, ignore_errors=True)
    return seconds(CTFTRACE, "record", "-o", output, *flags, "--", *JOB)


def offline(scratch: Path, plain: Path) -> None:
    """Each rate is of the whole command, in bytes of plain trace for a second of CPU."""
    (scratch / "key").write_bytes(bytes(range(32)))
    key = ["--key-file", scratch / "key"]
    codecs = {"none": []} | CODECS
    packing = minima({name: partial(convert, plain, scratch / name, *key, *flags)
                      for name, flags in codecs.items()}, 2)
    reading = minima({name: partial(cpu_seconds, "check", *key, scratch / name) for name in codecs}, 2)
    megabytes = size_of(plain) / 1e6
    for name, flags in codecs.items():
        if "--compress" in flags:
            figure(f"{name}: smaller by", size_of(plain) / size_of(scratch / name), "x")
        figure(f"{name}: convert", megabytes / packing[name], "MB/s")
        figure(f"{name}: check", megabytes / reading[name], "MB/s")


def main(scratch: Path) -> None:
    plain, packed = scratch / "plain", scratch / "packed"
    best = minima({"plain": partial(record, plain),
                   "zstd": partial(record, packed, "--compress", "zstd")}, 3)
    summary = info(packed)
    figure("the plain trace", size_of(plain) / 1e6, "MB")
    figure("record --compress zstd: smaller by", size_of(plain) / size_of(packed), "x", at_least=4)
    figure("record --compress zstd: events and packets lost",
           summary["discarded"] + summary["lost_packets"], at_most=0)
    figure("record --compress zstd: time, against plain record", best["zstd"] / best["plain"], "x")
    offline(scratch, plain)
