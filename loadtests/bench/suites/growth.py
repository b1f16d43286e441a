"""What a unit of work costs the HTTP server at ten times the usual size, over its usual cost."""

import socket
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace

from .. import traffic, wrk
from ..model import BYTES, CPU, ERRORS, MeasurementError, Metric, Options, Row, Sample, Target
from ..processes import PATIENCE_SECONDS, SERVER_CORE, running
from ..servers import weft
from .application import FEW_CONNECTIONS, KIB, MIB
from .features import measure
from .http1 import KEEP_ALIVE

GROWTH = Metric("cost at 10× over usual")
MOST_GROWTH = 1.2


def routes(scale: int, options: Options) -> Sample:
    count = 1000 * scale
    requests = [wrk.request(f"GET /api/resource{n * 7919 % count}/42") for n in range(count)]
    server = weft("http-bench", "--routes", str(count))
    return measure(server, replace(KEEP_ALIVE, requests=requests), b"42", options)


def fields(scale: int, options: Options) -> Sample:
    headers = {f"X-Field-{n}": "a value of middling length" for n in range(9 * scale)}
    request = traffic.search(50 * scale, {**headers, "Cookie": "session=1"})
    load = replace(KEEP_ALIVE, requests=[request])
    return per_unit(scale, measure(weft("http-bench"), load, "Zoë: a b".encode(), options))


def parts(scale: int, options: Options) -> Sample:
    load = replace(FEW_CONNECTIONS, requests=[traffic.files(100 * scale, KIB)])
    return per_unit(scale, measure(weft("http-bench"), load, b"%d" % (100 * scale * KIB), options))


def body(scale: int, options: Options) -> Sample:
    request = traffic.chunked(scale * MIB // (4 * KIB), 4 * KIB)
    load = wrk.Load(connections=1, requests=[request])
    return per_unit(scale, measure(weft("http-bench"), load, b"ok", options))


def hear(subscribers: list[socket.socket], text: bytes) -> None:
    for subscriber in subscribers:
        heard = b""
        while b"data: %b\n\n" % text not in heard:
            if not (piece := subscriber.recv(4096)):
                raise MeasurementError(f"a subscriber got {heard[-40:]!r}, and not {text!r}")
            heard += piece


def feed(scale: int, options: Options) -> Sample:
    with running(weft("http-bench"), SERVER_CORE, options.build) as server, ExitStack() as sockets:
        address, empty = ("127.0.0.1", server.port), server.resident_bytes()
        publisher, *subscribers = (
            sockets.enter_context(socket.create_connection(address, PATIENCE_SECONDS))
            for _ in range(1 + 500 * scale)
        )
        for subscriber in subscribers:
            subscriber.sendall(wrk.request("GET /feed"))
        hear(subscribers, b"joined")

        start, events = server.cpu_time(), 100 // scale
        for event in range(events):
            publisher.sendall(wrk.request("POST /feed", body=b"%d" % event))
            hear(subscribers, b"%d" % event)

        seconds, growth = (server.cpu_time() - start).total, server.resident_bytes() - empty

    count = len(subscribers)
    return {CPU: 1e6 * seconds / events / count, BYTES: growth / count, ERRORS: 0}


def per_unit(scale: int, sample: Sample) -> Sample:
    return {**sample, CPU: sample[CPU] / scale}


def row(name: str, title: str, at_scale: Callable[[int, Options], Sample]) -> Row:
    def compare(_: str, options: Options) -> Sample:
        half = replace(options, seconds=options.seconds / 2)
        usual, large = at_scale(1, half), at_scale(10, half)
        sample = {GROWTH: large[CPU] / usual[CPU], ERRORS: usual[ERRORS] + large[ERRORS]}
        return sample | ({BYTES: large[BYTES]} if BYTES in large else {})

    return Row(name, title, ["weft"], compare, GROWTH, [Target(GROWTH, MOST_GROWTH)])


ROWS = [
    row("routes-10x", "A request among 10,000 routes, against 1,000", routes),
    row("fields-10x", "90 headers and 500 query fields, against 9 and 50", fields),
    row("parts-10x", "An upload of 1,000 files, against 100", parts),
    row("body-10x", "A chunked body of 10 MiB read whole, against 1 MiB", body),
    row("feed-10x", "An event to 5,000 subscribers, against 500", feed),
]
