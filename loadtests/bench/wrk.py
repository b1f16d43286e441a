"""Loads an HTTP server with wrk, and checks what it answers."""

import gzip
import http.client
import json
import math
import resource
import signal
import ssl
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import urlsplit

from .model import CPU, ERRORS, GENERATOR_LOAD, P50, P99, RATE, SYSTEM, USER
from .model import MeasurementError, Sample
from .processes import OTHER_CORE, PATIENCE_SECONDS, RunningServer, pinned

WARM_UP_SECONDS = 0.2


@dataclass(frozen=True)
class Load:
    connections: int = 64
    depth: int = 1
    headers: Mapping[str, str] = field(default_factory=dict)
    cores: Sequence[int] = tuple(OTHER_CORE)

    # Whole requests to send in turn, in place of a GET of the URL. Their replies are of one size.
    requests: Sequence[bytes] = ()
    status: int = 200

    # Where connecting is costly, as with TLS: a time by which it is over. A run of that length is
    # subtracted from a longer one, which leaves the CPU time of established connections alone.
    setup_seconds: float = 0


@dataclass(frozen=True)
class Report:
    requests: int
    bytes: int
    microseconds: int
    errors: int
    p50: int
    p99: int
    cpu_seconds: float


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def request(line: str, headers: Mapping[str, str] = {}, body: bytes | None = None) -> bytes:
    """One of a load's `requests`, from its method and target."""
    if body is not None and "Transfer-Encoding" not in headers:
        headers = {**headers, "Content-Length": str(len(body))}
    lines = [f"{line} HTTP/1.1", "Host: 127.0.0.1", *map(": ".join, headers.items()), "", ""]
    return "\r\n".join(lines).encode() + (body or b"")


def run(url: str, load: Load, seconds: float) -> Report:
    with tempfile.NamedTemporaryFile() as requests:
        requests.writelines(b"%d:%b" % (len(each), each) for each in load.requests)
        requests.flush()
        return run_with(url, load, seconds, Path(requests.name))


def run_with(url: str, load: Load, seconds: float, requests: Path) -> Report:
    arguments = [
        "wrk",
        f"--threads={min(len(load.cores), load.connections)}",
        f"--connections={load.connections}",
        f"--duration={math.ceil(seconds)}",
        f"--timeout={PATIENCE_SECONDS}",
        f"--script={Path(__file__).with_suffix('.lua')}",
        *(f"--header={name}: {value}" for name, value in load.headers.items()),
        url,
        str(load.depth),
        str(load.status),
        str(requests),
    ]

    before = children_cpu_seconds()
    command = pinned(load.cores, arguments)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        try:
            process.wait(seconds if seconds % 1 else seconds + PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            process.send_signal(signal.SIGINT)  # wrk counts whole seconds, but reports on this.
        output = process.communicate()[0].decode().strip()

    if process.returncode != 0 or not output.endswith("}"):
        raise MeasurementError(f"wrk failed: {output}")
    report = Report(
        **json.loads(output.splitlines()[-1]), cpu_seconds=children_cpu_seconds() - before
    )
    if report.requests == 0:
        raise MeasurementError("no request was answered")
    return report


def check_response(url: str, load: Load, expected: bytes | None) -> tuple[int, int]:
    """Makes the load's request once. Returns the least and the most bytes that a reply takes."""
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc, timeout=PATIENCE_SECONDS)
    if parts.scheme == "https":
        unverified = ssl._create_unverified_context()  # Like wrk: certificates are throwaways.
        connection = http.client.HTTPSConnection(
            parts.netloc, timeout=PATIENCE_SECONDS, context=unverified
        )

    try:
        if load.requests:
            connection.send(load.requests[0])
            response = http.client.HTTPResponse(connection.sock)
            response.begin()
        else:
            target = parts._replace(scheme="", netloc="", fragment="").geturl() or "/"
            connection.request("GET", target, None, load.headers)
            response = connection.getresponse()
        body = response.read()
    except (OSError, http.client.HTTPException) as error:
        raise MeasurementError(f"{url}: {error}") from error
    finally:
        connection.close()

    content = gzip.decompress(body) if response.getheader("Content-Encoding") == "gzip" else body
    if response.status != load.status or expected not in (None, content):
        raise MeasurementError(f"{url} gave {response.status} and {body[:40]!r}")
    head = [f"HTTP/1.1 200 {response.reason}", *map(": ".join, response.getheaders()), ""]
    size = sum(len(line) + 2 for line in head) + len(body)

    # How a body is cut into chunks differs from one reply to the next.
    return size, size + (16 + size // 8 if response.chunked else 0)


def client_view(report: Report, load: Load) -> Sample:
    seconds = report.microseconds / 1e6
    sample = {
        RATE: report.requests / seconds,
        GENERATOR_LOAD: 100 * report.cpu_seconds / seconds / len(load.cores),
        ERRORS: float(report.errors),
    }
    if load.depth == 1:  # wrk's percentiles are wrong when it pipelines.
        sample |= {P50: report.p50, P99: report.p99}
    return sample


def measure_url(url: str, load: Load, seconds: float) -> Sample:
    """For a server that something else runs, whose CPU time is unknown."""
    check_response(url, load, None)
    run(url, load, WARM_UP_SECONDS)
    return client_view(run(url, load, seconds), load)


def measure(
    server: RunningServer, url: str, load: Load, expected: bytes | None, seconds: float
) -> Sample:
    least, most = check_response(url, load, expected)
    warm_up = replace(load, connections=min(load.connections, 64))

    cold = server.cpu_time()
    setup = run(url, warm_up, load.setup_seconds or WARM_UP_SECONDS)
    warm = server.cpu_time()
    report = run(url, load, seconds + load.setup_seconds)

    used, requests = server.cpu_time() - warm, report.requests
    view = client_view(report, load)
    if load.setup_seconds:
        used, requests = used - (warm - cold), requests - setup.requests
        view[RATE] = 1e6 * requests / (report.microseconds - setup.microseconds)
        view.pop(P99, None)  # It would be the wait for the other connections' handshakes.

    # Each connection may have been in the middle of a response when wrk stopped.
    check_response(url, load, expected)
    if not report.requests * least <= report.bytes <= (report.requests + load.connections) * most:
        raise MeasurementError(f"{report.requests} responses of {least} bytes made {report.bytes}")

    cpu = 1e6 * used.total / requests
    user = cpu * used.user / (used.user + used.system or 1)
    return {CPU: cpu, USER: user, SYSTEM: cpu - user, **view}
