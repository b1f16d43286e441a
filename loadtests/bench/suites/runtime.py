"""The task runtime beside tokio and Go. Each program prints the one number that is asked for."""

from collections.abc import Sequence
from pathlib import Path

from ..model import BYTES, Metric, Options, Row, Sample, Target
from ..processes import ALL_CORES, SERVER_CORE, output_of
from .growth import GROWTH, MEMORY_GROWTH, MOST_GROWTH

PROGRAMS = {"tokio": "peers/tokio", "go": "peers/go", "weft": "bin/task-bench"}
LONGEST_RUN_SECONDS = 60
TWO_CORES = ALL_CORES[-2:]

NANOSECONDS = Metric("ns")
MILLISECONDS = Metric("ms")
OVER_IDEAL = Metric("time over ideal")
SPEED_UP = Metric("speed-up", higher_is_better=True)


def figure_of(server: str, options: Options, cores: Sequence[int], *arguments: str) -> float:
    command: list[str | Path] = [options.build / PROGRAMS[server], *arguments]
    return float(output_of(cores, command, LONGEST_RUN_SECONDS))


def row(name: str, title: str, target: Target, cores: Sequence[int] = SERVER_CORE,
        servers: Sequence[str] = tuple(PROGRAMS)) -> Row:
    """The name is the workload's, up to any hyphen."""

    def measure(server: str, options: Options) -> Sample:
        return {target.metric: figure_of(server, options, cores, name.partition("-")[0])}

    return Row(name, title, servers, measure, target.metric, [target])


def growth_row(name: str, title: str, memory: str = "") -> Row:
    """`memory` names the benchmark that weighs the same units, if there is one."""

    def growth(benchmark: str, server: str, options: Options) -> float:
        usual = figure_of(server, options, SERVER_CORE, benchmark)
        return figure_of(server, options, SERVER_CORE, benchmark, "tenfold") / usual

    figures = {GROWTH: name} | ({MEMORY_GROWTH: memory} if memory else {})

    def compare(server: str, options: Options) -> Sample:
        return {metric: growth(each, server, options) for metric, each in figures.items()}

    targets = [Target(metric, MOST_GROWTH) for metric in figures]
    return Row(f"{name}-10x", title, ["weft"], compare, GROWTH, targets)


THIRD_OF_TOKIO = Target(NANOSECONDS, 0.333, ["tokio"])
HALF_OF_TOKIO = Target(NANOSECONDS, 0.5, ["tokio"])
HALF_OF_GO = Target(NANOSECONDS, 0.5, ["go"])
TOKIO = Target(NANOSECONDS, 1, ["tokio"])
BEST_PEER = Target(NANOSECONDS, 1, ["tokio", "go"])

ROWS = [
    row("spawn", "Spawn and join, in batches of 1,000", THIRD_OF_TOKIO),
    row("yield100", "A pause among 100 tasks", THIRD_OF_TOKIO),
    row("pingpong", "A message between two tasks that take turns", THIRD_OF_TOKIO),
    row("chan", "A message through a channel of 1,024, one worker", HALF_OF_GO),
    row("chan_threads", "A message through a channel of 1,024, two workers", HALF_OF_GO, TWO_CORES),
    row("timeout", "What a deadline adds to a wait that suspends", HALF_OF_TOKIO),
    row("cancel", "Cancel and join 100,000 parked tasks", Target(MILLISECONDS, 0.333, ["tokio"])),
    row("rss", "Memory per parked task", Target(BYTES, 128)),
    row("skew", "64 uneven portable tasks on two workers", Target(OVER_IDEAL, 1.1), TWO_CORES,
        ["weft"]),
    row("parallel", "A CPU-bound map and sum on two workers", Target(SPEED_UP, 1.9), TWO_CORES,
        ["weft"]),
    row("fan_out", "One of four calls that run together and pause once", BEST_PEER),
    row("fan_in", "A 256-byte item from the first of two channels, 16 senders", BEST_PEER),
    row("broadcast", "A message for one of 1,000 subscribers", BEST_PEER),
    row("mutex", "A turn at a mutex that 100 tasks hold across a pause", BEST_PEER),
    row("pool", "A loan from a pool of 16, among 100 tasks, held across a pause", BEST_PEER),
    row("group", "One of 1,000 tasks that join a group and are cancelled", BEST_PEER),
    row("single_flight", "Asking for one of 500 keys in flight, two to a key",
        Target(NANOSECONDS, 1, ["go"]), servers=["go", "weft"]),
    row("timers", "The CPU time of a sleep, among 10,000", BEST_PEER),
    row("offload", "A blocking job, 16 at once, with a core to spare", TOKIO, TWO_CORES,
        ["tokio", "weft"]),
    row("offload-shared", "The same on the worker's core", TOKIO, servers=["tokio", "weft"]),
    growth_row("timers", "100,000 sleeping tasks, against 10,000", memory="timers_rss"),
    growth_row("broadcast", "A broadcast to 10,000 subscribers, against 1,000"),
    growth_row("mutex", "1,000 tasks at a mutex, against 100"),
    growth_row("single_flight", "5,000 keys in flight, against 500"),
    growth_row("group", "A group of 10,000, against 1,000"),
]
