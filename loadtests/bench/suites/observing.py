"""What it costs to watch a server: its log, and a scrape of its metrics."""

import re
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from .. import wrk
from ..model import CPU, MeasurementError, Options, Row, Sample, Target
from ..processes import PATIENCE_SECONDS, SERVER_CORE, running
from ..servers import peer, weft
from .application import FEW_CONNECTIONS
from .features import BESIDE_GO

LINES = 100
SHOPS = 1000
BUCKETS = 17

BESIDE_PROMETHEUS = {"go-metrics": peer("go-metrics"), "weft": weft("http-bench")}


def measure_log(name: str, options: Options) -> Sample:
    """The harness sends a server's standard error to a file."""
    line = "info: order {} of Ann was shipped to Zürich, Main Street\n"
    expected = "".join(map(line.format, range(LINES, 0, -1))).encode()

    with running(BESIDE_GO[name], SERVER_CORE, options.build) as server:
        url = f"http://127.0.0.1:{server.port}/log/{LINES}/Ann"
        sample = wrk.measure(server, url, FEW_CONNECTIONS, b"ok", options.seconds)
        with Path(f"/proc/{server.pid}/fd/2").open("rb") as log:
            if expected not in log.read(4 * len(expected)):
                raise MeasurementError("the log does not have the lines")
    return sample


def check_scrape(url: str) -> None:
    with build_opener(ProxyHandler({})).open(url, timeout=PATIENCE_SECONDS) as response:
        text = response.read().decode()

    orders = re.findall(r'(?m)^shop_orders_total\{shop="shop(\d+)",state="paid"\} (.*)', text)
    counts = {int(shop): float(count) for shop, count in orders}
    if counts != {shop: shop * shop for shop in range(1, SHOPS + 1)}:
        raise MeasurementError("the scrape has the wrong counters")
    if text.count("shop_order_seconds_bucket{") != SHOPS // 10 * BUCKETS:
        raise MeasurementError("the scrape has the wrong histograms")


def measure_scrape(name: str, options: Options) -> Sample:
    with running(BESIDE_PROMETHEUS[name], SERVER_CORE, options.build) as server:
        url = f"http://127.0.0.1:{server.port}/metrics"
        orders = wrk.request(f"POST /orders/{SHOPS}", body=b"")
        wrk.check_response(url, wrk.Load(requests=[orders]), b"ok")
        check_scrape(url)
        return wrk.measure(server, url, wrk.Load(connections=2), None, options.seconds)


ROWS = [
    Row(
        "log",
        f"A request that logs {LINES} lines to a file",
        list(BESIDE_GO),
        measure_log,
        targets=[Target(CPU, 1, ["go-http"])],
    ),
    Row(
        "scrape",
        "A scrape of 1,000 counters and 100 histograms",
        list(BESIDE_PROMETHEUS),
        measure_scrape,
        targets=[Target(CPU, 1, ["go-metrics"])],
    ),
]
