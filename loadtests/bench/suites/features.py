"""The server's features one by one: queries, forms, streams, gzip, middleware and a site."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from random import Random

from .. import traffic, wrk
from ..model import CPU, Options, Row, Sample, Target
from ..processes import SERVER_CORE, Command, Launch, Launcher, running
from ..servers import nginx, peer, weft
from .application import BROWSER_HEADERS, FEW_CONNECTIONS, KIB
from .http1 import KEEP_ALIVE

BESIDE_GO = {"go-http": peer("go-http"), "weft": weft("http-bench")}

TICK = b'event: tick\ndata: {"price": 42}\n\n'
DOCUMENT = traffic.json_text(8 * KIB)
ASSET = traffic.json_text(2 * KIB)
ASSETS = [f"/assets/v{n % 7}/part{n % 100}/module{n}.js" for n in range(2000)]

# What nginx has of the same middleware. It keeps no metrics.
NGINX_LIMIT = """
limit_conn_zone $server_port zone=all:1m;
map $http_origin $allowed { https://admin.example $http_origin; https://app.example $http_origin; }
"""
NGINX_GUARDED = """
location = /guarded {
    access_log access.log combined buffer=64k flush=1s;
    limit_conn all 10000;
    add_header X-Request-ID $request_id;
    add_header Access-Control-Allow-Origin $allowed;
    add_header Vary Origin;
    return 200 "ok";
}"""


def weft_with_log(launch: Launch) -> Command:
    return weft("http-bench", "--log", str(launch.folder / "access.log"))(launch)


def site_server(name: str, launch: Launch) -> Command:
    """Both look for a compressed sibling of each file, and there is none."""
    root = launch.folder / "site"
    for path in ASSETS:
        file = root / path.lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(ASSET)

    if name == "weft":
        return weft("serve", str(root))(launch)
    return nginx(f"root {root}; gzip_static on; gzip_vary on; log_not_found off;")(launch)


SITES: dict[str, Launcher] = {name: partial(site_server, name) for name in ("nginx", "weft")}


def measure(launcher: Launcher, load: wrk.Load, reply: bytes | None, options: Options) -> Sample:
    with running(launcher, SERVER_CORE, options.build) as server:
        return wrk.measure(server, f"http://127.0.0.1:{server.port}/", load, reply, options.seconds)


def row(
    name: str,
    title: str,
    requests: Sequence[bytes],
    reply: bytes | None,
    load: wrk.Load = KEEP_ALIVE,
    servers: Mapping[str, Launcher] = BESIDE_GO,
) -> Row:
    def measure_one(server: str, options: Options) -> Sample:
        return measure(servers[server], replace(load, requests=requests), reply, options)

    peers = [server for server in servers if server != "weft"]
    return Row(name, title, list(servers), measure_one, targets=[Target(CPU, 1, peers)])


def asset_requests(headers: Mapping[str, str] = {}) -> list[bytes]:
    paths = Random(0).sample(ASSETS, len(ASSETS))
    return [wrk.request(f"GET {path}", {**BROWSER_HEADERS, **headers}) for path in paths]


ROWS = [
    row(
        "query",
        "Path parameters, a query of 8 fields, and a cookie each way",
        [traffic.search(8, BROWSER_HEADERS)],
        "Zoë: a b".encode(),
    ),
    row("form", "A URL-encoded form of 100 fields", [traffic.form(100)], b"ok"),
    row(
        "multipart",
        "An upload of 4 files of 256 KiB, read part by part",
        [traffic.files(4, 256 * KIB)],
        b"1048576",
        FEW_CONNECTIONS,
    ),
    row(
        "stream",
        "A reply of 1 MiB, written in pieces of 16 KiB",
        [wrk.request("GET /stream/64/16384")],
        bytes(1024 * KIB),
        FEW_CONNECTIONS,
    ),
    row("events", "100 server-sent events", [wrk.request("GET /events/100")], 100 * TICK),
    row(
        "gzip",
        "8 KiB of JSON, sent back compressed",
        [wrk.request("POST /echo", {"Accept-Encoding": "gzip"}, DOCUMENT)],
        DOCUMENT,
    ),
    row(
        "middleware",
        "An access log, a request ID, CORS, metrics and a limit",
        [wrk.request("GET /guarded", {**BROWSER_HEADERS, "Origin": "https://app.example"})],
        b"ok",
        servers={"nginx": nginx(NGINX_GUARDED, beside=NGINX_LIMIT), "weft": weft_with_log},
    ),
    row("site", "A browser among 2,000 scripts of 2 KiB", asset_requests(), ASSET, servers=SITES),
]
