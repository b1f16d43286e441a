"""Clients that stop or trickle. The server must drop each at its deadline, and not before."""

import contextlib
import random
import select
import socket
import time
from collections.abc import Callable

from h2_frames import LARGEST, Client, Type, frame
from http_clients import Connection, request
from websocket_peer import Peer

from .actor import Cast
from .errands import any_way, plain_errand
from .http1 import ask
from .site import DEADLINE, Site

# A stall is noticed within two deadlines. The rest is for a loaded machine and for exhaustion.
LATEST_DROP = 4 * DEADLINE

# The server reads its clock once for a batch of work, so a deadline can seem a little early.
EARLIEST_DROP = 0.8 * DEADLINE

HELLO_RECORD = b"\x16\x03\x01\x02\x00\x01\x00\x01\xfc\x03\x03"


def await_drop(connection: socket.socket, trickle: bytes = b"") -> None:
    """Reads nothing, as that would be progress."""
    watch = select.poll()
    watch.register(connection, select.POLLRDHUP)
    latest = time.monotonic() + LATEST_DROP

    while not watch.poll(250):
        assert time.monotonic() < latest, f"the server has not dropped {connection}"
        with contextlib.suppress(OSError):
            connection.sendall(trickle)


def say_nothing(site: Site) -> None:
    door = random.choice(site.h1_doors)
    with random.choice([door.connect, door.connect_tcp])() as connection:
        await_drop(connection)


def trickle_a_handshake(site: Site) -> None:
    with site.h1_doors[-1].connect_tcp() as connection:
        connection.sendall(HELLO_RECORD)
        await_drop(connection, b"\0")


def trickle_a_head(site: Site) -> None:
    with random.choice(site.h1_doors).connect() as connection:
        connection.sendall(b"GET /copied/0/1 HTTP/1.1\r\nX-Slow: ")
        await_drop(connection, b"a")


def stop_in_a_body(site: Site) -> None:
    path = any_way() + random.choice(["/whole", "/echo", "/compared/0/9000"])
    with random.choice(site.h1_doors).connect() as connection:
        connection.sendall(request(f"POST {path}", "Content-Length: 9000", body=site.corpus[:99]))
        await_drop(connection)


def read_nothing(site: Site) -> None:
    path = any_way() + random.choice(["/endless", "/files/corpus", "/borrowed/0/4000000"])
    with random.choice(site.h1_doors).connect() as connection:
        connection.sendall(request(f"GET {path}") * 8)
        await_drop(connection)


def stay_idle(site: Site) -> None:
    with contextlib.closing(Connection(random.choice(site.h1_doors))) as connection:
        ask(site, connection, plain_errand(site))
        await_drop(connection.socket)


def keep_a_window_shut(site: Site) -> None:
    path = any_way() + random.choice(["/endless", "/files/corpus"])
    with contextlib.closing(Client(random.choice(site.h2_doors), 1000)) as client:
        message = client.ask(f"GET {path}")
        assert message.error is not None, f"{path} ended"


def read_no_frames(site: Site) -> None:
    with contextlib.closing(Client(random.choice(site.h2_doors), LARGEST)) as client:
        client.start(f"GET {any_way()}/endless")
        await_drop(client.socket)


def trickle_a_frame(site: Site) -> None:
    with contextlib.closing(Client(random.choice(site.h2_doors))) as client:
        client.send(frame(Type.HEADERS, 0, 1, bytes(9000))[:9] + b"\x82")
        await_drop(client.socket, b"\x82" if random.random() < 0.5 else b"")


def answer_no_pings(site: Site) -> None:
    path = any_way() + random.choice(["/ws/echo", "/ws/room"])
    with contextlib.closing(Peer(random.choice(site.h1_doors).connect())) as peer:
        await_drop(peer.shake_hands(path).connection)


STALLS = [
    say_nothing,
    trickle_a_handshake,
    trickle_a_head,
    stop_in_a_body,
    read_nothing,
    stay_idle,
    keep_a_window_shut,
    read_no_frames,
    trickle_a_frame,
    answer_no_pings,
]


def be_dropped(cast: Cast, stall: Callable[[Site], None]) -> None:
    start = time.monotonic()
    stall(cast.site)

    seconds = time.monotonic() - start
    assert seconds >= EARLIEST_DROP, f"{stall.__name__}: dropped after only {seconds:.1f} s"
    cast.site.counts["stalled clients dropped"] += 1
