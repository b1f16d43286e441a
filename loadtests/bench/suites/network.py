"""TCP and UDP echo beside bare floors and libuv."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from ..model import CPU, ERRORS, SYSTEM, USER, MeasurementError, Metric, Options, Row, Sample
from ..model import Target
from ..processes import PATIENCE_SECONDS, SERVER_CORE, Command, Launcher
from ..processes import output_of, running
from ..servers import weft

WARM_UP_SECONDS = 0.1

MESSAGES = Metric("messages/s", higher_is_better=True)


def bare(name: str, *arguments: str, announces: bool = True) -> Launcher:
    return lambda launch: Command(
        [launch.build / "peers" / name, str(launch.port), *arguments], announces=announces
    )


def beside_libuv(floor: Launcher, example: str) -> dict[str, Launcher]:
    return {
        "floor": floor,
        "libuv": bare("libuv"),
        "weft": weft(example),
        "weft-epoll": weft(example, WEFT_BACKEND="epoll"),
    }


TCP_SERVERS = beside_libuv(bare("floor", "echo", announces=False), "tcp-echo")
UDP_SERVERS = beside_libuv(bare("udp-floor"), "udp-echo")


def numbers_from(arguments: Sequence[str | Path], seconds: float) -> list[float]:
    """Runs a program on the server's core, with `seconds` as its last argument."""
    output = output_of(SERVER_CORE, [*arguments, str(seconds)], seconds + PATIENCE_SECONDS)
    return [float(word) for word in output.split()]


def echo(workload: str, servers: Mapping[str, Launcher]) -> Callable[[str, Options], Sample]:
    def measure(name: str, options: Options) -> Sample:
        with running(servers[name], SERVER_CORE, options.build) as server:
            load: list[str | Path] = [options.build / "peers/echo-load", workload, str(server.port)]
            numbers_from(load, WARM_UP_SECONDS)

            before = server.cpu_time()
            messages, lost = numbers_from(load, options.seconds)
            used = server.cpu_time() - before

        if not messages:
            raise MeasurementError("nothing came back")
        cpu = 1e6 * used.total / messages
        user = cpu * used.user / (used.user + used.system or 1)
        rate = messages / options.seconds
        return {CPU: cpu, USER: user, SYSTEM: cpu - user, MESSAGES: rate, ERRORS: lost}

    return measure


NEAR_THE_FLOOR = [Target(CPU, 1.05, ["floor"]), Target(CPU, 1, ["libuv"])]

ROWS = [
    Row(
        "tcp-echo",
        "TCP echo of 64 bytes, 64 connections, the load on the server's core",
        list(TCP_SERVERS),
        echo("tcp", TCP_SERVERS),
        targets=NEAR_THE_FLOOR,
    ),
    Row(
        "udp-echo",
        "UDP echo of 64 bytes, 64 peers, the load on the server's core",
        list(UDP_SERVERS),
        echo("udp", UDP_SERVERS),
        targets=NEAR_THE_FLOOR,
    ),
    Row(
        "udp-bulk",
        "UDP echo of 1,200 bytes in bulk, one peer, the load on the server's core",
        ["libuv", "weft", "weft-epoll"],
        echo("bulk", UDP_SERVERS),
        headline=MESSAGES,
        targets=[Target(MESSAGES, 2, ["libuv"])],
    ),
]
