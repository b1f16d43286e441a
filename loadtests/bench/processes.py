"""Starts servers on chosen cores, and reads what they use from the kernel."""

import contextlib
import os
import re
import select
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .model import MeasurementError

PATIENCE_SECONDS = 10
ALL_CORES = sorted(os.sched_getaffinity(0))
SERVER_CORE = ALL_CORES[-1:]
OTHER_CORE = ALL_CORES[:1]


@dataclass(frozen=True)
class Launch:
    """What a server is told: its port, how many workers to run, and a folder for its files."""

    port: int
    workers: int
    folder: Path
    build: Path


@dataclass(frozen=True)
class Command:
    """It is ready when it prints a line if it `announces`, or else when its port accepts."""

    arguments: Sequence[str | Path]
    environment: Mapping[str, str] = field(default_factory=dict)
    announces: bool = False


Launcher = Callable[[Launch], Command]


@dataclass(frozen=True)
class CpuTime:
    """In seconds. The total is exact; its division into user and system time is sampled."""

    total: float
    user: float
    system: float

    def __sub__(self, earlier: "CpuTime") -> "CpuTime":
        return CpuTime(
            self.total - earlier.total, self.user - earlier.user, self.system - earlier.system
        )


@dataclass(frozen=True)
class RunningServer:
    pid: int
    port: int

    def family(self) -> list[int]:
        children = subprocess.run(["pgrep", "-P", str(self.pid)], capture_output=True).stdout
        return [self.pid, *map(int, children.split())]

    def cpu_time(self) -> CpuTime:
        total = user = system = 0.0
        tick = 1 / os.sysconf("SC_CLK_TCK")
        for pid in self.family():
            total += time.clock_gettime(~pid << 3 | 2)  # What clock_getcpuclockid() gives.
            fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
            user += int(fields[11]) * tick
            system += int(fields[12]) * tick
        return CpuTime(total, user, system)

    def resident_bytes(self) -> int:
        return self.memory("smaps_rollup", "Rss")

    def anonymous_bytes(self) -> int:
        """Without the pages of files, whose number differs from one start to the next."""
        return self.memory("smaps_rollup", "Anonymous")

    def peak_bytes(self) -> int:
        return self.memory("status", "VmHWM")

    def memory(self, file: str, figure: str) -> int:
        text = "".join(Path(f"/proc/{pid}/{file}").read_text() for pid in self.family())
        return 1024 * sum(map(int, re.findall(rf"(?m)^{figure}:\s+(\d+) kB", text)))


def pinned(cores: Sequence[int], arguments: Sequence[str | Path]) -> list[str | Path]:
    return ["taskset", "--cpu-list", ",".join(map(str, cores)), *arguments]


def environment_without_settings() -> dict[str, str]:
    return {name: text for name, text in os.environ.items() if "WEFT_" not in name}


def output_of(cores: Sequence[int], arguments: Sequence[str | Path], timeout: float) -> str:
    """Runs a program to its end, which must be a success."""
    result = subprocess.run(
        pinned(cores, arguments),
        env=environment_without_settings(),
        capture_output=True,
        text=True,
        timeout=timeout,
    )
    if result.returncode != 0:
        raise MeasurementError(result.stderr.strip())
    return result.stdout


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def becomes_ready(process: "subprocess.Popen[bytes]", command: Command, port: int) -> bool:
    assert process.stdout
    if command.announces:
        has_spoken = select.select([process.stdout], [], [], PATIENCE_SECONDS)[0]
        return bool(has_spoken and process.stdout.readline())

    deadline = time.monotonic() + PATIENCE_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", port)).close()
            return True
        time.sleep(0.01)
    return False


@contextlib.contextmanager
def running(launcher: Launcher, cores: Sequence[int], build: Path) -> Iterator[RunningServer]:
    """A fresh server with a worker for each of `cores`. None of its processes outlives this."""
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("wb") as log:
        os.chmod(folder, 0o755)  # Started by root, nginx's workers run as nobody.
        launch = Launch(free_port(), len(cores), Path(folder), build)
        command = launcher(launch)

        with subprocess.Popen(
            pinned(cores, command.arguments),
            env={**environment_without_settings(), **command.environment},
            stdout=subprocess.PIPE,
            stderr=log,
            start_new_session=True,
        ) as process:
            try:
                if not becomes_ready(process, command, launch.port):
                    raise MeasurementError(f"did not start: {Path(log.name).read_text().strip()}")
                yield RunningServer(process.pid, launch.port)
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
