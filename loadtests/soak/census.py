"""Watches what is alive in the server, and judges whether it stays level."""

import contextlib
import json
import os
import re
import time
from pathlib import Path

from http_clients import Connection
from testing.configurations import SEVERAL
from testing.server import PATIENCE_SECONDS

from .actor import Cast
from .errands import PROXY_WAYS
from .site import MOST_DESCRIPTORS, Site

Census = dict[str, int]
MIB = 1024 * 1024

# These are the same whenever the server is at rest.
LIVE_COUNTS = ["tasks", "operations", "resources", "leases", "sockets", "descriptors"]

# But a worker's local values and its pools are resources too, each made at its first use.
MOST_LATE_RESOURCES = 10 * SEVERAL

# How far the level in the last quarter may be above that in the second.
ALLOWED_RISE = {
    "allocated bytes": 8 * MIB,
    "resident bytes": 24 * MIB,
    "heap blocks": 1000,
    "operations": 500,
    "resources": 500,
}

# A shorter soak is all warm-up, and may rise by this many times as much.
WARM_SECONDS = 300
COLD_FACTOR = 4

# The C library keeps some 25 KiB for itself. Weft's buffers come from malloc(), so a few that were
# lost would show here.
MOST_BYTES_AT_EXIT = 64 * 1024


def get(connection: Connection, path: str) -> str:
    response = connection.ask(f"GET {path}")
    assert response.status == 200, f"{path}: {response.status} {response.text}"
    return str(response.text)


def take(site: Site, connection: Connection) -> Census:
    start = time.monotonic()
    census: Census = json.loads(get(connection, "/census"))
    census["milliseconds"] = round(1000 * (time.monotonic() - start))
    census["descriptors"] = site.count_descriptors()

    pages = int(Path(f"/proc/{site.server.pid}/statm").read_text().split()[1])
    census["resident bytes"] = pages * os.sysconf("SC_PAGE_SIZE")
    return census


def watch(cast: Cast, samples: list[Census]) -> None:
    """Also has the server scrape its metrics and dump its tasks, under the traffic."""
    with contextlib.closing(Connection(cast.site.plain)) as connection:
        while cast.goes_on():
            samples.append(take(cast.site, connection))
            if len(samples) % 20 == 1:
                assert "weft_http_requests_total{" in get(connection, "/metrics")
                assert "worker 0" in get(connection, "/tasks")
                cast.site.counts["scrapes and task dumps"] += 1
            cast.sleep(0.2)


def live_counts(site: Site, connection: Connection) -> Census:
    census = take(site, connection)
    connections = re.findall(r"^weft_http_connections (\d+)$", get(connection, "/metrics"), re.M)
    return {"connections": int(connections[0]), **{name: census[name] for name in LIVE_COUNTS}}


def count_at_start(site: Site) -> Census:
    """A worker opens the files' root and each client's pool at their first use, and keeps them.
    Connections that are open together go to different workers, so all will have."""
    with contextlib.ExitStack() as stack:
        for _ in range(10 * SEVERAL):
            connection = stack.enter_context(contextlib.closing(Connection(site.plain)))
            for way in ["", *PROXY_WAYS]:
                assert connection.ask(f"GET {way}/files/corpus", "Range: bytes=0-0").status == 206

    with contextlib.closing(Connection(site.plain)) as connection:
        latest = time.monotonic() + PATIENCE_SECONDS
        history = [live_counts(site, connection)]
        while history[-5:] != [{**history[-1], "connections": 1}] * 5:
            assert time.monotonic() < latest, f"the server did not come to rest: {history[-1]}"
            time.sleep(0.05)
            history.append(live_counts(site, connection))
        return history[-1]


def is_as_before(counts: Census, start: Census) -> bool:
    late_resources = counts["resources"] - start["resources"]
    others_agree = counts | {"resources": start["resources"]} == start
    return others_agree and 0 <= late_resources <= MOST_LATE_RESOURCES


def await_rest(site: Site, start: Census) -> None:
    """Every client has left. Pools empty, and lingering connections close, by themselves."""
    with contextlib.closing(Connection(site.plain)) as connection:
        latest = time.monotonic() + PATIENCE_SECONDS
        while not is_as_before(counts := live_counts(site, connection), start):
            assert time.monotonic() < latest, (
                f"at rest it has {counts},\nbut began with {start}\n{get(connection, '/tasks')}"
            )
            time.sleep(0.1)


def level(name: str, samples: list[Census]) -> int:
    """Traffic comes and goes, but a leak lifts the floor. Resident bytes stay near their peak
    instead, since glibc keeps freed pages, and dip by chance when it can give some back."""
    return (max if name == "resident bytes" else min)(sample[name] for sample in samples)


def measure_rises(samples: list[Census]) -> Census:
    """Leaves out the spells of exhaustion: on a slow machine one can outlast a quarter."""
    samples = [sample for sample in samples if sample["descriptors"] < MOST_DESCRIPTORS // 2]
    quarter = len(samples) // 4
    assert quarter > 0, "the soak was too short to judge memory"

    early, late = samples[quarter:2 * quarter], samples[-quarter:]
    return {name: level(name, late) - level(name, early) for name in ALLOWED_RISE}


def check_rises(rises: Census, seconds: float) -> None:
    factor = 1 if seconds >= WARM_SECONDS else COLD_FACTOR
    for name, rise in rises.items():
        assert rise <= factor * ALLOWED_RISE[name], f"the level of its {name} rose by {rise:,}"


def check_last_words(log: str) -> int:
    """Gives the bytes that were still allocated as the process ended."""
    census: Census = json.loads(log.splitlines()[-1])
    allocated = census.pop("allocated bytes")
    assert not any(census.values()), f"still alive after the run: {census}"
    assert allocated <= MOST_BYTES_AT_EXIT, f"{allocated:,} bytes were never freed"
    return allocated
