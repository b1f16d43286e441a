"""HTTP/1.1 over TLS 1.3, with the same certificate and cipher on every server."""

import ssl
import subprocess
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from http.client import HTTPSConnection
from pathlib import Path

from .. import idle, wrk
from ..model import BYTES, CPU, P99, USER, MeasurementError, Metric, Options, Row, Sample, Target
from ..processes import OTHER_CORE, PATIENCE_SECONDS, SERVER_CORE
from ..processes import Command, Launch, Launcher, RunningServer, pinned, running
from ..servers import nginx, peer, weft
from .http1 import GREETING, KEEP_ALIVE, PATH, PEERS

HANDSHAKES = Metric("handshakes/s", higher_is_better=True)
START = Metric("start ms")
IDLE_CONNECTIONS = 1000
HOSTS = 500
SETUP_SECONDS = 0.6

ECDSA = ["ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
RSA = ["rsa:2048"]

NGINX_TLS = """
    ssl_protocols TLSv1.3;
    ssl_conf_command Ciphersuites TLS_AES_128_GCM_SHA256;
    ssl_certificate {0};
    ssl_certificate_key {1};
"""
NGINX_GREETING = f'location = {PATH} {{ return 200 "{GREETING.decode()}"; }}'

# Each takes the paths of a certificate and its key.
SERVERS: dict[str, Callable[[str, str], Launcher]] = {
    "nginx": lambda *files: nginx(NGINX_TLS.format(*files) + NGINX_GREETING, "ssl"),
    "h2o": lambda *files: peer("h2o", *files),
    "hyper": lambda *files: peer("hyper", *files),
    "weft": lambda chain, key: weft("hello", "--cert", chain, "--key", key),
    "weft-epoll": lambda chain, key: weft(
        "hello", "--cert", chain, "--key", key, WEFT_BACKEND="epoll"
    ),
}


def make_certificate(
    folder: Path, key_type: Sequence[str], name: str = "IP:127.0.0.1"
) -> tuple[str, str]:
    """Gives the paths of a new self-signed certificate and of its key."""
    chain, key = str(folder / "chain.pem"), str(folder / "key.pem")
    request = ["openssl", "req", "-x509", "-noenc", "-subj", "/CN=localhost"]
    request += ["-addext", f"subjectAltName={name}"]
    request += ["-newkey", *key_type, "-out", chain, "-keyout", key]
    subprocess.run(request, check=True, capture_output=True)
    return chain, key


def with_certificate(server: Callable[[str, str], Launcher], key_type: Sequence[str]) -> Launcher:
    return lambda launch: server(*make_certificate(launch.folder, key_type))(launch)


def many_hosts(name: str, launch: Launch) -> Command:
    """To save time the certificates are copies of one, renamed. Nobody checks their signatures."""
    chain, key = map(Path, make_certificate(launch.folder, ECDSA, "DNS:host0000.example"))
    original = ssl.PEM_cert_to_DER_cert(chain.read_text())

    blocks = []
    for number in range(HOSTS):
        host, file = f"host{number:04}.example", launch.folder / f"{number}.pem"
        renamed = original.replace(b"host0000.example", host.encode())
        file.write_text(ssl.DER_cert_to_PEM_cert(renamed) + key.read_text())
        blocks.append(f"server_name {host}; {NGINX_TLS.format(file, file)} {NGINX_GREETING}")

    if name == "weft":
        return weft("http-bench", f"--hosts={HOSTS}", f"--certificates={launch.folder}")(launch)

    others = "".join(f"server {{ listen 127.0.0.1:{launch.port}; {each} }}" for each in blocks[1:])
    return nginx(blocks[0], "ssl", f"server_names_hash_max_size 4096; {others}")(launch)


def start(
    name: str, options: Options, key_type: Sequence[str] = tuple(ECDSA)
) -> AbstractContextManager[RunningServer]:
    return running(with_certificate(SERVERS[name], key_type), SERVER_CORE, options.build)


def url_of(server: RunningServer) -> str:
    return f"https://127.0.0.1:{server.port}{PATH}"


def shake_hands(
    server: RunningServer, options: Options, kind: str, clients: int, seconds: float, hosts: int = 0
) -> tuple[int, float]:
    """Gives how many were served, and in how long. It yields its core to wrk, if that runs."""
    tool = options.build / "bench-tools" / "handshakes"
    command = ["nice", "-n19", *map(str, [tool, server.port, clients, seconds, kind, hosts])]

    began = time.monotonic()
    result = subprocess.run(
        pinned(OTHER_CORE, command), capture_output=True, timeout=seconds + PATIENCE_SECONDS
    )
    if result.returncode != 0:
        raise MeasurementError(result.stderr.decode().strip())
    return int(result.stdout), time.monotonic() - began


def measure_keep_alive(name: str, options: Options) -> Sample:
    load = replace(KEEP_ALIVE, setup_seconds=SETUP_SECONDS)
    with start(name, options) as server:
        return wrk.measure(server, url_of(server), load, GREETING, options.seconds)


def time_handshakes(server: RunningServer, options: Options, kind: str, hosts: int = 0) -> Sample:
    shake_hands(server, options, kind, 8, wrk.WARM_UP_SECONDS, hosts)
    before = server.cpu_time()
    count, seconds = shake_hands(server, options, kind, 8, options.seconds, hosts)
    return {CPU: 1e6 * (server.cpu_time() - before).total / count, HANDSHAKES: count / seconds}


def measure_handshakes(kind: str, name: str, options: Options) -> Sample:
    with start(name, options) as server:
        return time_handshakes(server, options, kind)


def measure_hosts(name: str, options: Options) -> Sample:
    with running(partial(many_hosts, name), SERVER_CORE, options.build) as server:
        shake_hands(server, options, "full", 1, 0.01, HOSTS)  # nginx listens before it is ready.
        loading = {START: 1e3 * server.cpu_time().total}
        return time_handshakes(server, options, "full", HOSTS) | loading


def measure_flood(name: str, options: Options) -> Sample:
    """With RSA a handshake costs the server far more than the client, so one core can flood it."""
    load = wrk.Load(connections=8)
    with start(name, options, RSA) as server, ThreadPoolExecutor() as pool:
        wrk.check_response(url_of(server), load, GREETING)
        flood = pool.submit(shake_hands, server, options, "full", 64, options.seconds)
        sample = wrk.client_view(wrk.run(url_of(server), load, options.seconds), load)
        count, seconds = flood.result()
        return {**sample, HANDSHAKES: count / seconds}


def measure_idle(name: str, options: Options) -> Sample:
    with start(name, options) as server:
        wrk.run(url_of(server), wrk.Load(connections=4), wrk.WARM_UP_SECONDS)
        connect = partial(
            HTTPSConnection,
            "127.0.0.1",
            server.port,
            timeout=PATIENCE_SECONDS,
            context=ssl._create_unverified_context(),
        )
        return idle.measure(server, connect, PATH, GREETING, IDLE_CONNECTIONS)


ROWS = [
    Row(
        "https",
        "HTTPS keep-alive, 64 connections, wrk on the server's core",
        list(SERVERS),
        measure_keep_alive,
        targets=[Target(CPU, 1, PEERS), Target(USER, 0.5, ["nginx"])],
    ),
    *(
        Row(
            f"handshake-{kind}",
            f"A {kind} TLS handshake (ECDSA P-256) and one request",
            ["nginx", "weft"],
            partial(measure_handshakes, kind),
            targets=[Target(HANDSHAKES, 1, ["nginx"]), Target(CPU, 1, ["nginx"])],
        )
        for kind in ("full", "resumed")
    ),
    Row(
        "handshake-sni",
        f"A full handshake for one of {HOSTS} certificates, and the CPU time to load them",
        ["nginx", "weft"],
        measure_hosts,
        targets=[Target(CPU, 1, ["nginx"]), Target(START, 1, ["nginx"])],
    ),
    Row(
        "handshake-flood",
        "8 established HTTPS connections, while 64 clients shake hands (RSA 2048)",
        ["nginx", "weft"],
        measure_flood,
        headline=P99,
        targets=[Target(P99, 1, ["nginx"])],
    ),
    Row(
        "idle-tls",
        "Memory for each of 1,000 idle TLS connections",
        [*PEERS, "weft"],
        measure_idle,
        headline=BYTES,
        targets=[Target(BYTES, 16_000)],
    ),
]
