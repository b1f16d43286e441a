"""The task runtime beside tokio and Go. Each program prints the one number that is asked for."""

from collections.abc import Sequence
from pathlib import Path

from ..model import BYTES, Metric, Options, Row, Sample, Target
from ..processes import ALL_CORES, SERVER_CORE, output_of

PROGRAMS = {"tokio": "peers/tokio", "go": "peers/go", "weft": "bin/task-bench"}
LONGEST_RUN_SECONDS = 60
TWO_CORES = ALL_CORES[-2:]

NANOSECONDS = Metric("ns")
MILLISECONDS = Metric("ms")
OVER_IDEAL = Metric("time over ideal")
SPEED_UP = Metric("speed-up", higher_is_better=True)


def row(name: str, title: str, target: Target, cores: Sequence[int] = SERVER_CORE) -> Row:
    def measure(server: str, options: Options) -> Sample:
        command: list[str | Path] = [options.build / PROGRAMS[server], name]
        return {target.metric: float(output_of(cores, command, LONGEST_RUN_SECONDS))}

    # These two compare Weft with itself on one worker.
    servers = ["weft"] if target.metric in (OVER_IDEAL, SPEED_UP) else list(PROGRAMS)
    return Row(name, title, servers, measure, target.metric, [target])


THIRD_OF_TOKIO = Target(NANOSECONDS, 0.333, ["tokio"])
HALF_OF_TOKIO = Target(NANOSECONDS, 0.5, ["tokio"])
HALF_OF_GO = Target(NANOSECONDS, 0.5, ["go"])

ROWS = [
    row("spawn", "Spawn and join, in batches of 1,000", THIRD_OF_TOKIO),
    row("yield100", "A pause among 100 tasks", THIRD_OF_TOKIO),
    row("pingpong", "A message between two tasks that take turns", THIRD_OF_TOKIO),
    row("chan", "A message through a channel of 1,024, one worker", HALF_OF_GO),
    row("chan_threads", "A message through a channel of 1,024, two workers", HALF_OF_GO, TWO_CORES),
    row("timeout", "What a deadline adds to a wait that suspends", HALF_OF_TOKIO),
    row("cancel", "Cancel and join 100,000 parked tasks", Target(MILLISECONDS, 0.333, ["tokio"])),
    row("rss", "Memory per parked task", Target(BYTES, 128)),
    row("skew", "64 uneven portable tasks on two workers", Target(OVER_IDEAL, 1.1), TWO_CORES),
    row("parallel", "A CPU-bound map and sum on two workers", Target(SPEED_UP, 1.9), TWO_CORES),
]
