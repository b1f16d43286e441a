"""HTTP/2 over TLS 1.3, under h2load."""

import re
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..model import CPU, ERRORS, GENERATOR_LOAD, RATE, SYSTEM, USER
from ..model import MeasurementError, Options, Row, Sample, Target
from ..processes import OTHER_CORE, PATIENCE_SECONDS, SERVER_CORE, Launcher, output_of, running
from ..servers import nginx, weft
from ..wrk import children_cpu_seconds
from . import tls
from .application import BROWSER_HEADERS, file_server
from .client import LARGE_FILE
from .http1 import GREETING, PATH

SUMMARY = re.compile(
    r"finished in .*, (?P<rate>[\d.]+) req/s.* (?P<good>\d+) succeeded.*\((?P<bytes>\d+)\) data",
    re.DOTALL,
)

Server = Callable[[str, str], Launcher]
SERVERS: dict[str, Server] = {
    **tls.SERVERS,
    "nginx": lambda *files: nginx(tls.NGINX_TLS.format(*files) + tls.NGINX_GREETING, "ssl http2"),
}
UPLOAD_SERVERS: dict[str, Server] = {
    "h2o": SERVERS["h2o"],
    "hyper": SERVERS["hyper"],
    "weft": lambda chain, key: weft("http-bench", "--cert", chain, "--key", key),
}
FILE_SERVERS: dict[str, Server] = {
    name: partial(file_server, name, LARGE_FILE) for name in ("h2o", "weft")
}


@dataclass(frozen=True)
class Load:
    path: str = PATH
    reply: bytes = GREETING
    upload: bytes = b""
    flags: Sequence[str] = ("--clients=16", "--max-concurrent-streams=32")
    warm_up_requests: int = 50_000
    protocol: str = "h2"


def run(load: Load, port: int, requests: int, seconds: float) -> tuple[float, int]:
    """Gives the rate, and how many requests were answered."""
    with tempfile.NamedTemporaryFile() as upload:
        Path(upload.name).write_bytes(load.upload)
        command = ["h2load", *load.flags, f"--npn-list={load.protocol}", f"-n{requests}"]
        command += [f"--data={upload.name}"] if load.upload else []
        command += [f"https://127.0.0.1:{port}{load.path}"]
        try:
            report = output_of(OTHER_CORE, command, seconds + PATIENCE_SECONDS)
        except subprocess.TimeoutExpired as error:
            raise MeasurementError("h2load did not finish") from error

    found = SUMMARY.search(report)
    if not found or f"Application protocol: {load.protocol}" not in report:
        raise MeasurementError(f"h2load failed: {report}")
    if not found["good"].strip("0") or int(found["bytes"]) != int(found["good"]) * len(load.reply):
        raise MeasurementError(f"{found['good']} responses made {found['bytes']} bytes")
    return float(found["rate"]), int(found["good"])


def measure(servers: dict[str, Server], load: Load, name: str, options: Options) -> Sample:
    launcher = tls.with_certificate(servers[name], tls.ECDSA)
    with running(launcher, SERVER_CORE, options.build) as server:
        expected_rate, _ = run(load, server.port, load.warm_up_requests, 0)
        requests = int(expected_rate * options.seconds)

        server_before, generator_before = server.cpu_time(), children_cpu_seconds()
        rate, answered = run(load, server.port, requests, options.seconds)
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


def row(name: str, title: str, servers: dict[str, Server], load: Load, *targets: Target) -> Row:
    return Row(name, title, list(servers), partial(measure, servers, load), targets=targets)


BROWSER_FLAGS = [
    f"--header={name}: {value}" for name, value in BROWSER_HEADERS.items() if name != "Connection"
]
FEW_STREAMS = ["--clients=4", "--max-concurrent-streams=4"]

ROWS = [
    row(
        "h2",
        "HTTP/2 over TLS, 16 connections of 32 streams",
        SERVERS,
        Load(),
        Target(CPU, 1 / 4, ["nginx"]),
        Target(CPU, 0.66, ["hyper"]),
    ),
    row(
        "h2-browser",
        "The same with a browser's headers",
        {name: SERVERS[name] for name in ("h2o", "hyper", "weft")},
        Load(flags=[*Load.flags, *BROWSER_FLAGS]),
        Target(CPU, 1, ["h2o", "hyper"]),
    ),
    row(
        "h2-file-1m",
        "A 1 MiB file over HTTP/2 and TLS, 4 connections of 4 streams",
        FILE_SERVERS,
        Load("/file.bin", LARGE_FILE, flags=FEW_STREAMS, warm_up_requests=200),
        Target(CPU, 1, ["h2o"]),
    ),
    row(
        "h2-post-1m",
        "A 1 MiB POST over HTTP/2 and TLS, 4 connections of 4 streams",
        UPLOAD_SERVERS,
        Load("/upload", b"ok", LARGE_FILE, FEW_STREAMS, warm_up_requests=200),
        Target(CPU, 1, ["h2o", "hyper"]),
    ),
    row(
        "post-1m-tls",
        "The same over HTTP/1.1 and TLS, 16 connections",
        UPLOAD_SERVERS,
        Load("/upload", b"ok", LARGE_FILE, ["--clients=16"], 200, protocol="http/1.1"),
        Target(CPU, 1, ["h2o", "hyper"]),
    ),
]
