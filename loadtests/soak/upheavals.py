"""What happens to the server as a whole: it runs out of descriptors, and reloads certificates."""

import contextlib
import os
import re
import signal
import time

from http_clients import Connection
from testing.server import wait_until

from .actor import Cast
from .errands import Errand, file_errand, plain_errand
from .http1 import ask, check_answer, encode
from .site import FIRST_RESERVED, MOST_DESCRIPTORS, Site

SPELL_SECONDS = 1.5
RELOAD_LINE = re.compile(r"(reloaded the|kept the old) certificates")


def send_to_gate(site: Site) -> tuple[Connection, Errand]:
    errand = plain_errand(site)
    errand.path = f"/gate/{site.spell}{errand.path}"
    connection = Connection(site.plain)
    connection.send(encode(errand))
    return connection, errand


def serve_while_full(site: Site, resident: Connection) -> None:
    def ask_if_full() -> bool:
        is_full = site.count_descriptors() >= FIRST_RESERVED
        ask(site, resident, file_errand(site))
        site.counts["files served from the reserve"] += is_full
        return is_full

    wait_until(ask_if_full)
    end = time.monotonic() + SPELL_SECONDS
    while time.monotonic() < end:
        time.sleep(0.05)
        ask_if_full()


def exhaust(cast: Cast) -> None:
    """Holds more requests at a gate than the server has descriptors. A connection that was there
    before must go on being served, and all the others must be served in the end."""
    site = cast.site
    cast.sleep(3)
    crowd = []

    with contextlib.closing(Connection(site.plain)) as resident:
        ask(site, resident, plain_errand(site))
        earlier = int(resident.ask(f"GET /gate/{site.spell}").text)
        site.spell += 1

        for index in range(MOST_DESCRIPTORS):
            crowd.append(send_to_gate(site))
            if index % 10 == 0:
                ask(site, resident, plain_errand(site))

        serve_while_full(site, resident)
        admitted = int(resident.ask(f"GET /gate/{site.spell}").text) - earlier

    for connection, errand in crowd:
        with contextlib.closing(connection):
            check_answer(site, connection, errand)

    site.counts["spells of exhaustion"] += 1
    site.counts["connections that had to wait"] += len(crowd) - admitted


def signal_reload(site: Site) -> bool:
    """Whether the server took the file."""
    earlier = len(site.server.log)
    os.kill(site.server.pid, signal.SIGHUP)
    outcome = wait_until(lambda: RELOAD_LINE.findall(site.server.log, earlier))
    return bool(outcome[0] == "reloaded the")


def reload_certificate(cast: Cast) -> None:
    """First from a file that is cut short, which must change nothing."""
    site, certificates = cast.site, cast.site.certificates
    certificates.write(certificates.file.read_bytes()[:-100])
    assert not signal_reload(site), "the server took half a key"

    certificates.offer()
    assert signal_reload(site), "the server refused a good certificate"

    certificates.loaded = certificates.offered
    site.counts["certificate reloads"] += 1
