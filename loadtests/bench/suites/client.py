"""The HTTP client beside libcurl and Go's. Here the CPU time is the client's, for each call."""

import gzip
import json
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random

from .. import tally
from ..model import CPU, RATE, Options, Row, Sample, Target
from ..processes import OTHER_CORE, SERVER_CORE, Command, Launch, running
from ..servers import nginx, peer
from . import tls
from .http1 import GREETING, PATH

MIB = 1024 * 1024
PROGRAMS = {"curl": "peers/curl", "go": "peers/go-client", "weft": "bin/client-bench"}


def records(size: int) -> bytes:
    """JSON of about that size, which compresses as an API's does."""
    draw = Random(0)
    words = ["".join(draw.choices("etaoinshrdlu", k=draw.randint(3, 9))) for _ in range(300)]
    items = [
        {"id": draw.getrandbits(32), "title": " ".join(draw.choices(words, k=8)), "open": True}
        for _ in range(size // 100)
    ]
    return json.dumps(items).encode()


@dataclass(frozen=True)
class Calls:
    scheme: str = "http"
    version: str = "1.1"
    callers: int = 64
    origins: int = 1
    upload_bytes: int = 0
    file: bytes = b""
    is_compressed: bool = False

    def hosts(self) -> list[str]:
        return [f"127.0.{number // 250}.{number % 250 + 1}" for number in range(self.origins)]

    def path_and_reply(self) -> tuple[str, bytes]:
        if self.upload_bytes:
            return "/upload", b"ok"
        return ("/file", self.file) if self.file else (PATH, GREETING)


def origin(calls: Calls, identity: tuple[str, str], launch: Launch) -> Command:
    """h2o has the route that reads a body, and the faster HTTP/2."""
    is_secure = calls.scheme == "https"
    if not calls.file and calls.origins == 1:
        return peer("h2o", *(identity if is_secure else ()))(launch)

    (launch.folder / "file").write_bytes(calls.file)
    if calls.is_compressed:
        (launch.folder / "file.gz").write_bytes(gzip.compress(calls.file))

    directives = f"root {launch.folder}; gzip_static on; sendfile on; {tls.NGINX_GREETING}"
    directives += "".join(f"listen {host}:{launch.port};" for host in calls.hosts()[1:])
    if is_secure:
        return nginx(directives + tls.NGINX_TLS.format(*identity), "ssl http2")(launch)
    return nginx(directives)(launch)


def measure(calls: Calls, name: str, options: Options) -> Sample:
    path, reply = calls.path_and_reply()

    with tempfile.TemporaryDirectory() as folder:
        identity = tls.make_certificate(Path(folder), tls.ECDSA)
        with running(partial(origin, calls, identity), OTHER_CORE, options.build) as server:
            urls = [f"{calls.scheme}://{host}:{server.port}{path}" for host in calls.hosts()]
            command = [options.build / PROGRAMS[name], calls.version, calls.callers]
            command += [options.seconds, identity[0], calls.upload_bytes, len(reply), *urls]
            return tally.measure(list(map(str, command)), SERVER_CORE, RATE, options.seconds)


def row(name: str, title: str, calls: Calls) -> Row:
    target = Target(CPU, 1, ["curl", "go"])
    return Row(f"client-{name}", title, list(PROGRAMS), partial(measure, calls), targets=[target])


LARGE_FILE = Random(0).randbytes(MIB)

ROWS = [
    row("get", "Small GETs by 64 callers", Calls()),
    row("h2", "Small GETs by 64 callers, over HTTP/2 and TLS", Calls("https", "2")),
    row("download", "A 1 MiB reply, read whole", Calls(callers=8, file=LARGE_FILE)),
    row("upload", "A 1 MiB POST", Calls(callers=8, upload_bytes=MIB)),
    row("origins", "Small GETs to 1,000 origins in turn", Calls(origins=1000)),
]
