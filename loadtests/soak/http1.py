"""Well-behaved HTTP/1.1 clients."""

import contextlib
import random
import socket
import ssl
import time

from http_clients import Connection, request

from .actor import Cast
from .errands import KIB, Errand, any_errand, assert_same, cut_path
from .site import Door, Site


def split(data: bytes, most_cuts: int) -> list[bytes]:
    cuts = sorted(random.randint(0, len(data)) for _ in range(random.randint(0, most_cuts)))
    return [data[start:end] for start, end in zip([0, *cuts], [*cuts, len(data)])]


def encode(errand: Errand) -> bytes:
    fields = [f"{name}: {value}" for name, value in errand.headers.items()]
    body = errand.upload or b""

    # A body of unknown length that nobody reads may cost the connection.
    if body and "/ignored/" not in errand.path and random.random() < 0.5:
        fields.append("Transfer-Encoding: chunked")
        chunks = [*filter(None, split(body, 6)), b""]
        body = b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in chunks)
    elif errand.upload is not None:
        fields.append(f"Content-Length: {len(body)}")
    return bytes(request(errand.line, *fields, body=body))


def check_answer(site: Site, connection: Connection, errand: Errand) -> None:
    response = connection.read()
    errand.check(site, response.status, response.headers, response.body)


def ask(site: Site, connection: Connection, errand: Errand) -> None:
    connection.send(encode(errand))
    check_answer(site, connection, errand)


def ask_some(site: Site, door: Door, connection: Connection) -> None:
    """Sends one request or a pipeline of them, in pieces that end at any byte."""
    if random.random() < 0.7:
        errands = [any_errand(site)]
    else:
        errands = [any_errand(site, 2 * KIB, 128 * KIB) for _ in range(random.randint(2, 8))]

    for piece in split(b"".join(map(encode, errands)), 3):
        connection.send(piece)
        time.sleep(random.choice([0, 0, 0.001]))
    if random.random() < 0.1:
        time.sleep(0.05)  # The replies have to wait for room.

    for errand in errands:
        check_answer(site, connection, errand)
        site.counts[f"HTTP/1.1 requests, {door.name}"] += 1
        site.counts["pipelined requests"] += len(errands) > 1


def stay(cast: Cast, door: Door) -> None:
    """Keeps one connection for the whole soak, so that whatever it accumulates shows."""
    with contextlib.closing(Connection(door)) as connection:
        while cast.goes_on():
            ask_some(cast.site, door, connection)
            cast.pace()


def visit(cast: Cast) -> None:
    door = random.choice(cast.site.h1_doors)
    with contextlib.closing(Connection(door)) as connection:
        for _ in range(random.randint(1, 3)):
            ask_some(cast.site, door, connection)
        door.remember(connection.socket)
        if random.random() < 0.2:
            see_cut(cast.site, connection)


def see_cut(site: Site, connection: Connection) -> None:
    path, data = cut_path(site)
    connection.send(request(f"GET {path}"))

    arrived = bytearray()
    with contextlib.suppress(ConnectionResetError, ssl.SSLError, ValueError):
        if connection.reader.peek(1):
            if connection.read_head().status in (500, 502):
                return

            while size := int(connection.reader.readline(), 16):
                arrived += connection.reader.read(size)
                connection.reader.readline()
            raise AssertionError(f"{path}: a reply that failed arrived as a whole one")

    assert_same(bytes(arrived), data[:len(arrived)], path)
    site.counts["failed replies seen as cut"] += 1


def half_close(cast: Cast) -> None:
    """A client that has finished sending still gets all of its answer, however late it reads."""
    errand = any_errand(cast.site)
    with contextlib.closing(Connection(cast.site.plain)) as connection:
        connection.send(encode(errand))
        connection.socket.shutdown(socket.SHUT_WR)
        time.sleep(random.choice([0, 0.002, 0.1]))

        check_answer(cast.site, connection, errand)
        assert connection.rest() == b"", f"{errand.line}: bytes followed the answer"
    cast.site.counts["half-closes answered"] += 1
