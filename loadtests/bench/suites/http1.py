"""Plain-text responses over HTTP/1.1, where only the cost of the server itself shows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from http.client import HTTPConnection

from .. import idle, wrk
from ..model import BYTES, CPU, P50, P99, RATE, Options, Row, Sample, Target
from ..processes import ALL_CORES, PATIENCE_SECONDS, SERVER_CORE, running
from ..servers import floor, nginx, peer, weft

PATH = "/plaintext"
GREETING = b"Hello, World!"
MANY_CONNECTIONS = 10_000

SERVERS = {
    "floor": floor("floor"),
    "nginx": nginx(f'location = {PATH} {{ return 200 "{GREETING.decode()}"; }}'),
    "h2o": peer("h2o"),
    "hyper": peer("hyper"),
    "weft": weft("hello"),
    "weft-epoll": weft("hello", WEFT_BACKEND="epoll"),
    "weft-thread": weft("hello", WEFT_IO="thread"),
}
PEERS = ["nginx", "h2o", "hyper"]
REAL_SERVERS = [*PEERS, "weft", "weft-epoll"]
WITH_FLOOR = ["floor", *REAL_SERVERS]

KEEP_ALIVE = wrk.Load(cores=SERVER_CORE)
PIPELINED = wrk.Load(depth=16)
ONE_CONNECTION = wrk.Load(connections=1)
CLOSING = wrk.Load(headers={"Connection": "close"})
UNPINNED = wrk.Load(cores=ALL_CORES)


def under(
    load: wrk.Load, cores: Sequence[int] = SERVER_CORE, stretch: float = 1
) -> Callable[[str, Options], Sample]:
    def measure(name: str, options: Options) -> Sample:
        with running(SERVERS[name], cores, options.build) as server:
            url = f"http://127.0.0.1:{server.port}{PATH}"
            return wrk.measure(server, url, load, GREETING, options.seconds * stretch)

    return measure


def measure_idle(name: str, options: Options) -> Sample:
    with running(SERVERS[name], SERVER_CORE, options.build) as server:
        wrk.run(f"http://127.0.0.1:{server.port}{PATH}", wrk.Load(), wrk.WARM_UP_SECONDS)
        connect = partial(HTTPConnection, "127.0.0.1", server.port, timeout=PATIENCE_SECONDS)
        return idle.measure(server, connect, PATH, GREETING, MANY_CONNECTIONS)


ROWS = [
    Row(
        "keep-alive",
        "Keep-alive, 64 connections, wrk on the server's core",
        WITH_FLOOR,
        under(KEEP_ALIVE),
        targets=[Target(CPU, 1.08, ["floor"])],
    ),
    Row(
        "pipelined",
        "Pipelined ×16, 64 connections",
        WITH_FLOOR,
        under(PIPELINED),
        targets=[Target(CPU, 1.3, ["floor"]), Target(CPU, 0.1, ["nginx", "h2o"])],
    ),
    Row(
        "latency",
        "One connection",
        WITH_FLOOR,
        under(ONE_CONNECTION),
        headline=P50,
        targets=[Target(P50, 1.05, ["floor"])],
    ),
    Row(
        "connect",
        "A connection per request",
        REAL_SERVERS,
        under(CLOSING),
        targets=[Target(CPU, 1, PEERS)],
    ),
    Row(
        "idle",
        "Memory for each of 10,000 idle connections",
        REAL_SERVERS,
        measure_idle,
        headline=BYTES,
        targets=[Target(BYTES, 512)],
    ),
    Row(
        "io-thread",
        "Keep-alive, with the IO thread on the worker's core",
        ["weft", "weft-thread"],
        under(KEEP_ALIVE),
        targets=[Target(CPU, 1.25, ["weft"], subject="weft-thread")],
    ),
    Row(
        "unpinned",
        "Keep-alive on all cores, nothing pinned",
        REAL_SERVERS,
        under(UNPINNED, cores=ALL_CORES),
        headline=RATE,
        targets=[Target(RATE, 1, PEERS), Target(P99, 1, PEERS)],
    ),
    Row(
        "many",
        "Keep-alive, 10,000 active connections",
        WITH_FLOOR,
        # Twice as long, so that connecting is a small part of it.
        under(replace(KEEP_ALIVE, connections=MANY_CONNECTIONS), stretch=2),
        targets=[Target(CPU, 1.2, ["floor"])],
    ),
]


def rows_for(url: str) -> list[Row]:
    """The workloads that need nothing but the address of a running server."""

    def row(name: str, title: str, load: wrk.Load) -> Row:
        def measure(_: str, options: Options) -> Sample:
            return wrk.measure_url(url, replace(load, cores=ALL_CORES), options.seconds)

        return Row(name, title, ["yours"], measure, headline=RATE)

    return [
        row("keep-alive", "Keep-alive, 64 connections", KEEP_ALIVE),
        row("pipelined", "Pipelined ×16, 64 connections", PIPELINED),
        row("latency", "One connection", ONE_CONNECTION),
        row("connect", "A connection per request", CLOSING),
    ]
