"""Traffic from programs that know nothing of Weft: curl, h2load and slowhttptest."""

import random
import re
import subprocess
import time

from http_clients import Curl
from testing.server import PATIENCE_SECONDS

from .actor import Cast
from .errands import KIB, Errand, any_way, send_by
from .site import DEADLINE
from .stalls import EARLIEST_DROP, LATEST_DROP

H2LOAD_REQUESTS = 2000
SLOW_CONNECTIONS = 8

# Slow heads, bodies that pause for too long, and reads through a tiny window.
SLOW_MODES = [
    ("/copied/0/1", ["-H", "-i", "1", "-x", "8"]),
    ("/whole", ["-B", "-i", str(2 * DEADLINE), "-s", "9000"]),
    ("/endless", ["-X", "-n", "1", "-z", "256", "-w", "16", "-y", "64"]),
]


def run(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True, timeout=2 * PATIENCE_SECONDS)
    assert done.returncode == 0, f"{command} failed:\n{done.stdout}{done.stderr}"
    return done.stdout


def curl(cast: Cast) -> None:
    """A large echo, since curl can send and receive at once."""
    site = cast.site
    door = random.choice(site.h1_doors)
    version = random.choice(["--http1.1", "--http2-prior-knowledge"])
    client = Curl(door, [version, "--cacert", str(site.certificates.authority.root)])

    offset = random.randrange(2048 * KIB)
    data = site.corpus[offset:][:random.randrange(2048 * KIB)]
    errand = send_by(site, any_way(), Errand("curl echoes", "/echo", data))
    try:
        response = client(errand.path, "-H", f"X-Token: {errand.headers['x-token']}", body=data)
    except AssertionError as error:
        error.add_note(f"curl {version} {door.url}{errand.path}, with {len(data)} bytes")
        raise
    errand.check(site, response.status, response.headers, response.body)


def h2load(cast: Cast) -> None:
    """For volume. It can check only the statuses and the total size."""
    door = random.choice(cast.site.h1_doors)
    size = random.randrange(2000)
    url = f"{door.url}/{random.choice(['copied', 'borrowed', 'streamed'])}/0/{size}"
    version = ["--h1"] if random.random() < 0.5 else []
    report = run("h2load", *version, "-n", str(H2LOAD_REQUESTS), "-c", "4", "-m", "16", url)

    # Not its count of 2xx, which has a status line twice if a read ends within the "OK".
    expected = [
        f" {H2LOAD_REQUESTS} succeeded,",
        " 0 3xx, 0 4xx, 0 5xx",
        f"({H2LOAD_REQUESTS * size}) data",
    ]
    assert all(part in report for part in expected), f"h2load {version} {url}:\n{report}"
    cast.site.counts["h2load requests"] += H2LOAD_REQUESTS


def slowhttptest(cast: Cast, path: str, flags: list[str]) -> None:
    """Without TLS, since it gives up on handshakes that have to wait for a descriptor."""
    url = cast.site.plain.url + path
    limits = ["-c", str(SLOW_CONNECTIONS), "-l", str(LATEST_DROP), "-p", str(LATEST_DROP)]
    start = time.monotonic()
    report = re.sub(r"\x1b\[[\d;]*\w", "", run("slowhttptest", *flags, *limits, "-u", url))

    assert "No open connections left" in report, f"slowhttptest {flags} {url}:\n{report[-600:]}"
    assert time.monotonic() - start >= EARLIEST_DROP, f"slowhttptest {flags} was dropped early"
    cast.site.counts["slowhttptest connections dropped"] += SLOW_CONNECTIONS
