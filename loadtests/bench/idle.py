"""Measures the memory that a server keeps for each idle connection."""

import contextlib
import http.client
import select
from collections.abc import Callable

from .model import BYTES, ERRORS, MeasurementError, Sample
from .processes import RunningServer

Connect = Callable[[], http.client.HTTPConnection]


def measure(
    server: RunningServer, connect: Connect, path: str, expected: bytes, count: int
) -> Sample:
    """Each connection is served once and then left open. Warm the server up first."""
    hang_ups = select.poll()
    before = server.resident_bytes()

    with contextlib.ExitStack() as connections:
        for _ in range(count):
            connection = connections.enter_context(contextlib.closing(connect()))
            connection.request("GET", path)
            if connection.getresponse().read() != expected or not connection.sock:
                raise MeasurementError("a wrong response, or one that closed the connection")
            hang_ups.register(connection.sock, select.POLLRDHUP)

        growth = server.resident_bytes() - before
        dropped = len(hang_ups.poll(0))

    return {BYTES: growth / count, ERRORS: dropped}
