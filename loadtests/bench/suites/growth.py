"""What a unit of work costs the HTTP server at ten times the usual size, over its usual cost.

Each workload gives the CPU time and the memory of one unit, at a scale of 1 or 10.
"""

import socket
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial

from .. import traffic, wrk
from ..model import BYTES, CPU, ERRORS, MeasurementError, Metric, Options, Row, Sample, Target
from ..processes import PATIENCE_SECONDS, SERVER_CORE, Launcher, RunningServer, running
from ..servers import floor, weft
from .application import FEW_CONNECTIONS, KIB, MIB
from .features import measure
from .http1 import GREETING, KEEP_ALIVE, PATH

GROWTH = Metric("time at 10× over usual")
MEMORY_GROWTH = Metric("memory at 10× over usual")
MOST_GROWTH = 1.2

HELD_HEADS = 500

Workload = Callable[[int, Options], Sample]


def connect(server: RunningServer) -> socket.socket:
    return socket.create_connection(("127.0.0.1", server.port), PATIENCE_SECONDS)


def hear(clients: list[socket.socket], text: bytes) -> None:
    for client in clients:
        heard = b""
        while text not in heard:
            if not (piece := client.recv(4096)):
                raise MeasurementError(f"a client got {heard[-40:]!r}, and not {text!r}")
            heard += piece


@contextmanager
def crowd(
    server: RunningServer, count: int, request: bytes, answer: bytes
) -> Iterator[list[socket.socket]]:
    """Clients that have each sent `request` and heard `answer`, and that stay."""
    with ExitStack() as stack:
        clients = []
        for _ in range(count):
            clients.append(stack.enter_context(connect(server)))
            clients[-1].sendall(request)
            hear(clients[-1:], answer)
        yield clients


def cost_of_each(count: int, request: bytes, answer: bytes, options: Options) -> Sample:
    """The first client stays out of the figures, with all that the server sets up only once."""
    with running(weft("http-bench"), SERVER_CORE, options.build) as server:
        with crowd(server, 1, request, answer):
            empty, start = server.anonymous_bytes(), server.cpu_time()
            with crowd(server, count, request, answer):
                used, growth = server.cpu_time() - start, server.anonymous_bytes() - empty
    return {CPU: 1e6 * used.total / count, BYTES: growth / count, ERRORS: 0}


def connections(scale: int, options: Options) -> Sample:
    return cost_of_each(1000 * scale, wrk.request(f"GET {PATH}"), GREETING, options)


def routes(scale: int, options: Options) -> Sample:
    def with_routes(count: int) -> Launcher:
        return weft("http-bench", "--routes", str(count))

    def memory(count: int) -> int:
        with running(with_routes(count), SERVER_CORE, options.build) as server:
            with crowd(server, 1, wrk.request(f"GET {PATH}"), GREETING):
                return server.anonymous_bytes()

    count = 1000 * scale
    requests = [wrk.request(f"GET /api/resource{n * 7919 % count}/42") for n in range(count)]
    sample = measure(with_routes(count), replace(KEEP_ALIVE, requests=requests), b"42", options)
    return {**sample, BYTES: (memory(count) - memory(0)) / count}


def fields(scale: int, options: Options) -> Sample:
    """The memory is that of requests whose handlers wait for a body."""
    headers = {f"X-Field-{n}": "a value of middling length" for n in range(9 * scale)}
    request = traffic.search(50 * scale, {**headers, "Cookie": "session=1"})
    load = replace(KEEP_ALIVE, requests=[request])
    sample = measure(weft("http-bench"), load, "Zoë: a b".encode(), options)

    head = wrk.request("POST /upload", {**headers, "Expect": "100-continue", "Content-Length": "1"})
    held = cost_of_each(HELD_HEADS, head, b"100 Continue", options)
    return {**sample, CPU: sample[CPU] / scale, BYTES: held[BYTES] / len(headers)}


def upload(load: wrk.Load, reply: bytes, units: int, options: Options) -> Sample:
    with running(weft("http-bench"), SERVER_CORE, options.build) as server:
        url, empty = f"http://127.0.0.1:{server.port}/", server.peak_bytes()
        sample = wrk.measure(server, url, load, reply, options.seconds)
        growth = server.peak_bytes() - empty
    return {**sample, CPU: sample[CPU] / units, BYTES: growth / load.connections / units}


def parts(scale: int, options: Options) -> Sample:
    count = 100 * scale
    load = replace(FEW_CONNECTIONS, requests=[traffic.files(count, KIB)])
    return upload(load, b"%d" % (count * KIB), count, options)


def body(scale: int, options: Options) -> Sample:
    request = traffic.chunked(scale * MIB // (4 * KIB), 4 * KIB)
    return upload(wrk.Load(connections=1, requests=[request]), b"ok", scale * KIB, options)


def feed(launcher: Launcher, scale: int, options: Options) -> Sample:
    count, events = 500 * scale, 200 // scale

    with running(launcher, SERVER_CORE, options.build) as server:
        empty = server.anonymous_bytes()
        with (
            crowd(server, count, wrk.request("GET /feed"), b"data: joined\n\n") as subscribers,
            connect(server) as publisher,
        ):
            def publish(event: int) -> None:
                publisher.sendall(wrk.request("POST /feed", body=b"%d" % event))
                hear(subscribers, b"data: %d\n\n" % event)

            publish(events)  # The first has the server touch new memory.
            start = server.cpu_time()
            for event in range(events):
                publish(event)
            used, growth = server.cpu_time() - start, server.anonymous_bytes() - empty

    return {CPU: 1e6 * used.total / events / count, BYTES: growth / count, ERRORS: 0}


def row(name: str, title: str, workloads: Mapping[str, Workload], *targets: Target) -> Row:
    """It also shows the time and the memory of a unit at the large size."""

    def compare(server: str, options: Options) -> Sample:
        half = replace(options, seconds=options.seconds / 2)
        usual, large = workloads[server](1, half), workloads[server](10, half)
        sample = {GROWTH: large[CPU] / usual[CPU], CPU: large[CPU]}
        if server == "weft":
            sample |= {MEMORY_GROWTH: large[BYTES] / usual[BYTES], BYTES: large[BYTES]}
        return sample | {ERRORS: usual[ERRORS] + large[ERRORS]}

    linear = [Target(GROWTH, MOST_GROWTH), Target(MEMORY_GROWTH, MOST_GROWTH)]
    return Row(name, title, list(workloads), compare, GROWTH, [*linear, *targets])


FEEDS: dict[str, Workload] = {
    "floor": partial(feed, floor("feed-floor")),
    "weft": partial(feed, weft("http-bench")),
}

ROWS = [
    row("connections-10x", "Taking on 10,000 connections, against 1,000", {"weft": connections}),
    row("routes-10x", "A request among 10,000 routes, against 1,000", {"weft": routes}),
    row("fields-10x", "90 headers and 500 query fields, against 9 and 50", {"weft": fields}),
    row("parts-10x", "An upload of 1,000 files, against 100", {"weft": parts}),
    row("body-10x", "A chunked body of 10 MiB read whole, against 1 MiB", {"weft": body}),
    row(
        "feed-10x",
        "An event to 5,000 subscribers, against 500",
        FEEDS,
        Target(GROWTH, MOST_GROWTH, ["floor"]),
    ),
]
