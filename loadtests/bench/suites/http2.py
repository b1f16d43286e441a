"""HTTP/2 over TLS 1.3, under h2load."""

import re
import subprocess
from collections.abc import Callable

from ..model import CPU, ERRORS, GENERATOR_LOAD, RATE, SYSTEM, USER
from ..model import MeasurementError, Options, Row, Sample, Target
from ..processes import OTHER_CORE, PATIENCE_SECONDS, SERVER_CORE, Launcher, output_of, running
from ..servers import nginx
from ..wrk import children_cpu_seconds
from . import tls
from .http1 import GREETING

WARM_UP_REQUESTS = 50_000
SUMMARY = re.compile(
    r"finished in .*, (?P<rate>[\d.]+) req/s.* (?P<good>\d+) succeeded.*\((?P<bytes>\d+)\) data",
    re.DOTALL,
)

SERVERS: dict[str, Callable[[str, str], Launcher]] = {
    **tls.SERVERS,
    "nginx": lambda *files: nginx(tls.NGINX_TLS.format(*files) + tls.NGINX_GREETING, "ssl http2"),
}


def load(url: str, requests: int, seconds: float) -> tuple[float, int]:
    """Gives the rate, and how many requests were answered."""
    command = ["h2load", "--clients=16", "--max-concurrent-streams=32", f"-n{requests}", url]
    try:
        report = output_of(OTHER_CORE, command, seconds + PATIENCE_SECONDS)
    except subprocess.TimeoutExpired as error:
        raise MeasurementError("h2load did not finish") from error

    found = SUMMARY.search(report)
    if not found or "Application protocol: h2" not in report:
        raise MeasurementError(f"h2load failed: {report}")
    if not found["good"].strip("0") or int(found["bytes"]) != int(found["good"]) * len(GREETING):
        raise MeasurementError(f"{found['good']} responses made {found['bytes']} bytes")
    return float(found["rate"]), int(found["good"])


def measure(name: str, options: Options) -> Sample:
    launcher = tls.with_certificate(SERVERS[name], tls.ECDSA)
    with running(launcher, SERVER_CORE, options.build) as server:
        url = tls.url_of(server)
        expected_rate, _ = load(url, WARM_UP_REQUESTS, 0)
        requests = int(expected_rate * options.seconds)

        server_before, generator_before = server.cpu_time(), children_cpu_seconds()
        rate, answered = load(url, requests, options.seconds)
        generator = children_cpu_seconds() - generator_before
        used = server.cpu_time() - server_before

    cpu = 1e6 * used.total / answered
    user = cpu * used.user / (used.user + used.system or 1)
    return {
        CPU: cpu,
        USER: user,
        SYSTEM: cpu - user,
        RATE: rate,
        GENERATOR_LOAD: 100 * generator * rate / answered,
        ERRORS: float(requests - answered),
    }


ROWS = [
    Row(
        "h2",
        "HTTP/2 over TLS, 16 connections of 32 streams",
        list(SERVERS),
        measure,
        targets=[Target(CPU, 1 / 4, ["nginx"]), Target(CPU, 0.66, ["hyper"])],
    ),
]
