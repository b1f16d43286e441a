"""Clients of the UDP echo."""

import random
import socket

from testing.server import PATIENCE_SECONDS

from .actor import Cast
from .errands import assert_same

LARGEST_DATAGRAM = 65507


def open_socket() -> socket.socket:
    client = socket.socket(type=socket.SOCK_DGRAM)
    client.settimeout(PATIENCE_SECONDS)
    client.bind(("127.0.0.1", 0))
    return client


def echo(cast: Cast) -> None:
    """Less is under way than the kernel's buffers hold, so nothing may be lost or reordered."""
    site = cast.site
    with open_socket() as client:
        client.connect(site.udp_address)
        for _ in range(4):
            count = random.choice([1, 4, 16])
            datagrams = [site.slice(LARGEST_DATAGRAM // count)[1] for _ in range(count)]
            if random.random() < 0.3:  # The server may join replies of one size into one send.
                datagrams = [random.randbytes(len(datagrams[0])) for _ in datagrams]

            for datagram in datagrams:
                client.send(datagram)
            for datagram in datagrams:
                assert_same(client.recv(LARGEST_DATAGRAM + 1), datagram, "a datagram")
            site.counts["UDP echoes"] += count


def refuse_replies(cast: Cast) -> None:
    """A socket that is connected to itself keeps its port, but the kernel refuses the reply."""
    with open_socket() as client:
        client.connect(client.getsockname())
        while cast.goes_on():
            client.sendto(b"unwanted", cast.site.udp_address)
            cast.site.counts["UDP replies refused"] += 1
            cast.sleep(0.1)
