"""What a unit of work costs the HTTP server at ten times the usual size, over its usual cost."""

from collections.abc import Callable
from dataclasses import replace

from .. import traffic, wrk
from ..model import CPU, ERRORS, Metric, Options, Row, Sample, Target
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
    load = replace(FEW_CONNECTIONS, requests=[traffic.chunked(scale * MIB // (4 * KIB), 4 * KIB)])
    return per_unit(scale, measure(weft("http-bench"), load, b"ok", options))


def per_unit(scale: int, sample: Sample) -> Sample:
    return {**sample, CPU: sample[CPU] / scale}


def row(name: str, title: str, at_scale: Callable[[int, Options], Sample]) -> Row:
    def compare(_: str, options: Options) -> Sample:
        half = replace(options, seconds=options.seconds / 2)
        usual, large = at_scale(1, half), at_scale(10, half)
        return {GROWTH: large[CPU] / usual[CPU], ERRORS: usual[ERRORS] + large[ERRORS]}

    return Row(name, title, ["weft"], compare, GROWTH, [Target(GROWTH, MOST_GROWTH)])


ROWS = [
    row("routes-10x", "A request among 10,000 routes, against 1,000", routes),
    row("fields-10x", "90 headers and 500 query fields, against 9 and 50", fields),
    row("parts-10x", "An upload of 1,000 files, against 100", parts),
    row("body-10x", "A chunked body of 10 MiB read whole, against 1 MiB", body),
]
