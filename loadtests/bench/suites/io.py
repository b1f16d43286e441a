"""Streams, files, processes and names, beside Go. loadtests/io-bench describes the trials."""

import contextlib
import random
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..model import Metric, Options, Row, Sample, Target
from ..processes import OTHER_CORE, PATIENCE_SECONDS, SERVER_CORE, output_of, running
from ..servers import weft
from .growth import GROWTH, MOST_GROWTH
from .network import TCP_SERVERS

PROGRAMS = {"go": "peers/go-io", "weft": "bin/io-bench"}
KIB = 1 << 10
MIB = 1 << 20
NAMES = 100_000

MEBIBYTES = Metric("MiB/s", higher_is_better=True)
PER_SECOND = Metric("per second", higher_is_better=True)

# Given a folder, a size and the options, it makes what a trial works on and gives its name.
Subject = Callable[[Path, int, Options], contextlib.AbstractContextManager[str]]


@contextlib.contextmanager
def loopback(folder: Path, size: int, options: Options) -> Iterator[str]:
    yield "127.0.0.1:0"


@contextlib.contextmanager
def socket_file(folder: Path, size: int, options: Options) -> Iterator[str]:
    yield f"unix:{folder}/socket"


@contextlib.contextmanager
def missing_file(folder: Path, size: int, options: Options) -> Iterator[str]:
    yield f"{folder}/file"


@contextlib.contextmanager
def full_file(folder: Path, size: int, options: Options) -> Iterator[str]:
    (folder / "file").write_bytes(random.randbytes(size))
    yield f"{folder}/file"


@contextlib.contextmanager
def full_directory(folder: Path, size: int, options: Options) -> Iterator[str]:
    for _ in range(size):
        (folder / random.randbytes(12).hex()).touch()
    yield str(folder)


@contextlib.contextmanager
def echo_program(folder: Path, size: int, options: Options) -> Iterator[str]:
    yield "/bin/echo"


@contextlib.contextmanager
def tcp_server(folder: Path, size: int, options: Options) -> Iterator[str]:
    with running(TCP_SERVERS["floor"], OTHER_CORE, options.build) as server:
        yield f"127.0.0.1:{server.port}"


@contextlib.contextmanager
def hosts_file(folder: Path, size: int, options: Options) -> Iterator[str]:
    numbers = random.sample(range(size), size)
    (folder / "hosts").write_text("".join(f"127.0.0.1 host{number}.test\n" for number in numbers))
    yield f"{folder}/hosts"


@contextlib.contextmanager
def name_server(folder: Path, size: int, options: Options) -> Iterator[str]:
    with hosts_file(folder, size, options) as hosts:
        with running(weft("dns", "--hosts", hosts), OTHER_CORE, options.build) as server:
            yield f"127.0.0.1:{server.port}"


@dataclass(frozen=True)
class Trial:
    name: str
    subject: Subject
    size: int

    def rate(self, program: str, options: Options) -> float:
        with tempfile.TemporaryDirectory() as folder:
            with self.subject(Path(folder), self.size, options) as subject:
                words = [self.name, subject, str(self.size), str(options.seconds)]
                command: list[str | Path] = [options.build / PROGRAMS[program], *words]
                return float(output_of(SERVER_CORE, command, options.seconds + PATIENCE_SECONDS))


def row(
    name: str, title: str, trial: Trial, metric: Metric, programs: Sequence[str] = tuple(PROGRAMS)
) -> Row:
    def measure(program: str, options: Options) -> Sample:
        return {metric: trial.rate(program, options) / (MIB if metric is MEBIBYTES else 1)}

    targets = [Target(metric, 1, ["go"])] if "go" in programs else []
    return Row(name, title, programs, measure, metric, targets)


def growth_row(name: str, title: str, trial: Trial) -> Row:
    def compare(program: str, options: Options) -> Sample:
        half = replace(options, seconds=options.seconds / 2)
        large = replace(trial, size=10 * trial.size)
        return {GROWTH: trial.rate(program, half) / large.rate(program, half)}

    return Row(name, title, ["weft"], compare, GROWTH, [Target(GROWTH, MOST_GROWTH)])


ROWS = [
    row("tcp-bulk", "TCP in writes of 64 KiB", Trial("bulk", loopback, 64 * KIB), MEBIBYTES),
    row("unix-bulk", "A Unix socket, likewise", Trial("bulk", socket_file, 64 * KIB), MEBIBYTES),
    row("tcp-copy", "TCP through a relay", Trial("copy", loopback, 64 * KIB), MEBIBYTES),
    row(
        "lines",
        "Lines of about 60 bytes over TCP",
        Trial("lines", loopback, 64 * KIB),
        PER_SECOND,
    ),
    row(
        "records",
        "The same as a length and then that many bytes",
        Trial("records", loopback, 64 * KIB),
        PER_SECOND,
    ),
    row(
        "file-read",
        "Streaming a cached file",
        Trial("read-stream", full_file, 16 * MIB),
        MEBIBYTES,
    ),
    row(
        "file-write",
        "Streaming to a file",
        Trial("write-stream", missing_file, 64 * KIB),
        MEBIBYTES,
    ),
    row("small-file", "Reading a file of 1 KiB", Trial("read-whole", full_file, KIB), PER_SECOND),
    row("metadata", "Examining a file by its path", Trial("metadata", full_file, KIB), PER_SECOND),
    row(
        "listing",
        "Entries of a directory of 1,000",
        Trial("list", full_directory, 1000),
        PER_SECOND,
    ),
    row("child", "Running a program, with its output", Trial("spawn", echo_program, 1), PER_SECOND),
    row(
        "outgoing",
        "Outgoing connections, 16 at once",
        Trial("connect", tcp_server, 16),
        PER_SECOND,
    ),
    row(
        "resolve",
        "Lookups at a name server, 16 at once",
        Trial("ask", name_server, NAMES),
        PER_SECOND,
    ),
    row(
        "lookup",
        "Lookups of 100 cached names",
        Trial("ask", name_server, 100),
        PER_SECOND,
        ["weft"],
    ),
    growth_row("line-10x", "A line of 2 MB, against 200 kB", Trial("long-line", loopback, 200_000)),
    growth_row("queue-10x", "10,000 queued writes, against 1,000", Trial("queue", loopback, 1000)),
    growth_row(
        "hosts-10x",
        "Reading 100,000 hosts, against 10,000",
        Trial("read-hosts", hosts_file, 10_000),
    ),
]
