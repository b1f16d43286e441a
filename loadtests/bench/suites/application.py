"""What applications ask of a server: routing, waiting, uploads and files."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from random import Random

from .. import wrk
from ..model import CPU, Options, Row, Sample, Target
from ..processes import SERVER_CORE, Command, Launch, Launcher, running
from ..servers import nginx, peer, weft
from .http1 import KEEP_ALIVE
from .tls import ECDSA, NGINX_TLS, SETUP_SECONDS, with_certificate

KIB = 1024
MIB = 1024 * KIB

# Large bodies keep the server busy even with wrk on another core.
FEW_CONNECTIONS = wrk.Load(connections=16)

BROWSER_HEADERS = {
    "User-Agent": "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
    "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,*/*;q=0.8",
    "Accept-Language": "en-GB,en;q=0.5",
    "Accept-Encoding": "gzip, deflate, br, zstd",
    "Connection": "keep-alive",
    "Cookie": "session=3f9a1c7e5b2d48f6a0c4e8b1d7f3a5c9; theme=dark; consent=1",
    "Upgrade-Insecure-Requests": "1",
    "Sec-Fetch-Dest": "document",
    "Sec-Fetch-Mode": "navigate",
    "Sec-Fetch-Site": "same-origin",
    "Priority": "u=0, i",
}
BROWSER = replace(KEEP_ALIVE, headers=BROWSER_HEADERS)
NGINX_ROUTES = "".join(f'location /api/resource{n}/ {{ return 200 "42"; }}' for n in range(100))

APPLICATIONS = {
    "nginx": nginx(NGINX_ROUTES),
    "h2o": peer("h2o"),
    "hyper": peer("hyper"),
    "weft": weft("http-bench"),
}


def measure_route(path: str, load: wrk.Load, reply: bytes, name: str, options: Options) -> Sample:
    with running(APPLICATIONS[name], SERVER_CORE, options.build) as server:
        url = f"http://127.0.0.1:{server.port}{path}"
        return wrk.measure(server, url, load, reply, options.seconds)


def measure_post(size: int, load: wrk.Load, name: str, options: Options) -> Sample:
    load = replace(load, requests=[wrk.request("POST /upload", body=bytes(size))])
    return measure_route("/upload", load, b"ok", name, options)


def file_server(name: str, content: bytes, *identity: str) -> Launcher:
    """Like Weft, the peers look a file up for each request, and so never serve a stale one."""

    def command(launch: Launch) -> Command:
        root = launch.folder / "site"
        root.mkdir(mode=0o755)
        (root / "file.bin").write_bytes(content)

        if name == "h2o":
            return replace(peer("h2o", *identity)(launch), environment={"H2O_FILES": str(root)})
        if name == "nginx" and identity:
            return nginx(f"root {root}; {NGINX_TLS.format(*identity)}", "ssl")(launch)
        if name == "nginx":
            sendfile = "sendfile on; tcp_nopush on;" if len(content) > 16 * KIB else ""
            return nginx(f"root {root}; {sendfile}")(launch)

        flags = [f"--{flag}={path}" for flag, path in zip(["cert", "key"], identity)]
        return weft("serve", str(root), *flags)(launch)

    return command


def measure_file(size: int, scheme: str, load: wrk.Load, name: str, options: Options) -> Sample:
    content = Random(0).randbytes(size)
    launcher = file_server(name, content)
    if scheme == "https":
        launcher = with_certificate(partial(file_server, name, content), ECDSA)
        load = replace(load, setup_seconds=SETUP_SECONDS)

    with running(launcher, SERVER_CORE, options.build) as server:
        url = f"{scheme}://127.0.0.1:{server.port}/file.bin"
        return wrk.measure(server, url, load, content, options.seconds)


def row(name: str, title: str, peers: list[str], measure: Callable[[str, Options], Sample]) -> Row:
    return Row(name, title, [*peers, "weft"], measure, targets=[Target(CPU, 1, peers)])


# nginx has no handler of its own that waits, or that reads a body.
ROWS = [
    row(
        "browser",
        "A browser's request, among 100 routes",
        ["nginx", "h2o", "hyper"],
        partial(measure_route, "/api/resource50/42", BROWSER, b"42"),
    ),
    row(
        "waiting",
        "A handler that waits for 1 ms, 256 connections",
        ["h2o", "hyper"],
        partial(measure_route, "/wait", replace(KEEP_ALIVE, connections=256), b"ok"),
    ),
    row("post-4k", "A 4 KiB POST", ["h2o", "hyper"], partial(measure_post, 4 * KIB, KEEP_ALIVE)),
    row(
        "post-1m",
        "A 1 MiB POST, read whole",
        ["h2o", "hyper"],
        partial(measure_post, MIB, FEW_CONNECTIONS),
    ),
    row(
        "file-1k",
        "A 1 KiB file",
        ["nginx", "h2o"],
        partial(measure_file, KIB, "http", KEEP_ALIVE),
    ),
    row(
        "file-1m",
        "A 1 MiB file",
        ["nginx", "h2o"],
        partial(measure_file, MIB, "http", FEW_CONNECTIONS),
    ),
    row(
        "file-1m-tls",
        "A 1 MiB file over TLS",
        ["nginx", "h2o"],
        partial(measure_file, MIB, "https", FEW_CONNECTIONS),
    ),
]
