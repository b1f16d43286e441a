"""Clients that reset, close or half-close at any byte. They check nothing themselves: what they
cause shows in the other clients, in the counts and under the sanitizer."""

import contextlib
import random
import socket
import ssl
import struct
import time
from collections.abc import Callable

from h2_frames import LARGEST, MAX_FRAME, Client, data
from websocket_peer import BINARY, FINAL, HANDSHAKE, frame, head

from .actor import Cast
from .errands import KIB, any_errand, any_way
from .http1 import encode
from .site import SecureDoor, Site
from .websocket import any_echo_path

Opening = tuple[socket.socket, bytes]


def some_errand_bytes(site: Site) -> bytes:
    errand = any_errand(site, 32 * KIB)
    errand.clean_up()
    return encode(errand)


def in_a_handshake(site: Site) -> Opening:
    door = site.h1_doors[random.choice([1, 2])]
    assert isinstance(door, SecureDoor)

    hello = ssl.MemoryBIO()
    with contextlib.suppress(ssl.SSLWantReadError):
        door.context.wrap_bio(ssl.MemoryBIO(), hello, server_hostname="localhost").do_handshake()
    return door.connect_tcp(), hello.read()


def in_requests(site: Site) -> Opening:
    requests = b"".join(some_errand_bytes(site) for _ in range(random.randint(1, 3)))
    endless = f"GET {any_way()}/endless HTTP/1.1\r\nHost: h\r\n\r\n".encode()
    return random.choice(site.h1_doors).connect(), requests + random.choice([b"", endless])


def in_streams(site: Site) -> Opening:
    client = Client(random.choice(site.h2_doors), random.choice([0, 5000, LARGEST]))
    client.reader.close()

    frames = b""
    for _ in range(random.randint(1, 6)):
        errand = any_errand(site, MAX_FRAME - KIB)
        errand.clean_up()
        frames += client.request(errand.line, *errand.headers.items(), end=not errand.upload)
        frames += data(client.last_stream, errand.upload) if errand.upload else b""
    return client.socket, frames


def in_messages(site: Site) -> Opening:
    """What it posts would not pass the members' check, so in the room it only listens."""
    path = random.choice([any_echo_path(), "/ws/room"])
    count = 0 if path == "/ws/room" else 3
    messages = [frame(FINAL | BINARY, site.slice(32 * KIB)[1]) for _ in range(count)]
    handshake = head(f"GET {path} HTTP/1.1", HANDSHAKE)
    return random.choice(site.h1_doors).connect(), b"".join([handshake, *messages])


OPENINGS: list[Callable[[Site], Opening]] = [in_a_handshake, in_requests, in_streams, in_messages]


def break_off(cast: Cast) -> None:
    connection, script = random.choice(OPENINGS)(cast.site)
    ending = random.choice(["resets", "early closes", "early half-closes"])

    # The server may have refused, and closed first.
    with connection, contextlib.suppress(ConnectionError, ssl.SSLError):
        connection.sendall(script[:random.choice([len(script), random.randint(0, len(script))])])
        time.sleep(random.choice([0, 0, 0.0003, 0.002, 0.02]))

        if ending == "resets":
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        elif ending == "early half-closes":
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_WR)
            time.sleep(random.choice([0, 0.002, 0.02]))
    cast.site.counts[ending] += 1
