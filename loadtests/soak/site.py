"""The server under test: its files and certificates, its process, and the ways in to it."""

import itertools
import os
import random
import socket
import ssl
from collections import Counter
from pathlib import Path

from testing.certificates import Authority
from testing.configurations import Configuration
from testing.server import PATIENCE_SECONDS, Server

# What the server allows for a head, for a stall and for being idle, in seconds.
DEADLINE = 10

MOST_DESCRIPTORS = 640
FIRST_RESERVED = MOST_DESCRIPTORS * 7 // 8
CORPUS_SIZE = 4 * 1024 * 1024

# Freed blocks in a thread's cache would count as allocated. ASan's quarantine is kept small, so
# that it is full by the end of the warm-up.
ENVIRONMENT = {
    "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0",
    "ASAN_OPTIONS": "quarantine_size_mb=32:malloc_context_size=12",
    "WEFT_LONG_TURN_MS": "1000",
}


def make_corpus() -> bytes:
    """Random printable bytes, so that any slice is unlike any other, and is also text."""
    printable = bytes(ord("0") + byte % 64 for byte in range(256))
    return random.randbytes(CORPUS_SIZE).translate(printable)


class Certificates:
    """The server's one PEM file. Each certificate's name is its generation."""

    def __init__(self, folder: Path) -> None:
        self.authority = Authority(folder)
        self.file = folder / "server.pem"
        self.offered = self.loaded = 0
        self.offer()

    def offer(self) -> None:
        self.offered += 1
        issued = self.authority.issue(str(self.offered))
        self.write(issued.chain.read_bytes() + issued.key.read_bytes())

    def write(self, contents: bytes) -> None:
        draft = self.file.with_suffix(".new")
        draft.write_bytes(contents)
        draft.replace(self.file)


class Door:
    """One way in, which the tests' clients take in place of a Server."""

    name = "plain"

    def __init__(self, url: str) -> None:
        self.url = url
        self.address = ("127.0.0.1", int(url.rpartition(":")[2]))

    def connect_tcp(self) -> socket.socket:
        connection = socket.create_connection(self.address, timeout=PATIENCE_SECONDS)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection

    def connect(self) -> socket.socket:
        return self.connect_tcp()

    def remember(self, connection: socket.socket) -> None:
        """Takes note of a connection that has had an answer."""


class SecureDoor(Door):
    """Checks that each full handshake has a certificate no older than the last reload."""

    name = "TLS"

    def __init__(self, url: str, site: "Site", protocol: str, version: ssl.TLSVersion) -> None:
        super().__init__(url)
        self._site = site
        self._session: ssl.SSLSession | None = None
        self.context = ssl.create_default_context(cafile=site.certificates.authority.root)
        self.context.options &= ~getattr(ssl, "OP_IGNORE_UNEXPECTED_EOF", 0)
        self.context.maximum_version = version
        self.context.set_alpn_protocols([protocol])

    def connect(self) -> socket.socket:
        oldest = self._site.certificates.loaded
        connection = self.context.wrap_socket(
            self.connect_tcp(),
            server_hostname="localhost",
            session=random.choice([self._session, None]),
            suppress_ragged_eofs=False,
        )
        if connection.session_reused:
            self._site.counts["TLS resumptions"] += 1
            return connection

        subject = str((connection.getpeercert() or {})["subject"])
        generation = int("".join(filter(str.isdigit, subject)))
        assert generation >= oldest, f"certificate {generation} came after reload {oldest}"
        self._site.counts["TLS handshakes with a reloaded certificate"] += oldest > 1
        return connection

    def remember(self, connection: socket.socket) -> None:
        assert isinstance(connection, ssl.SSLSocket)
        self._session = connection.session


class Site:
    def __init__(self, program: Path, configuration: Configuration, folder: Path) -> None:
        self.counts: Counter[str] = Counter()
        self.certificates = Certificates(folder)
        self.corpus = make_corpus()
        self.files = folder / "files"
        self.files.mkdir()
        (self.files / "corpus").write_bytes(self.corpus)
        self.tokens = itertools.count()

        # The number of the latest spell of exhaustion, and so of its gate.
        self.spell = 0

        command: list[str | Path] = ["prlimit", f"--nofile={MOST_DESCRIPTORS}", program]
        command += ["--corpus", self.files / "corpus", "--files", self.files]
        command += ["--cert", self.certificates.file, "--cacert", self.certificates.authority.root]
        command += ["--deadline", str(DEADLINE)]
        self.server = Server(command, {**configuration.environment, **ENVIRONMENT})
        secure_url, udp_url = (self.server.read_line().split()[-1] for _ in range(2))

        def doors(protocol: str) -> list[Door]:
            versions = (ssl.TLSVersion.TLSv1_3, ssl.TLSVersion.TLSv1_2)
            return [self.plain, *(SecureDoor(secure_url, self, protocol, v) for v in versions)]

        self.plain = Door(self.server.url)
        self.h1_doors, self.h2_doors = doors("http/1.1"), doors("h2")
        self.udp_address = Door(udp_url).address

    def count_descriptors(self) -> int:
        return len(os.listdir(f"/proc/{self.server.pid}/fd"))

    def slice(self, largest: int) -> tuple[int, bytes]:
        """Of the corpus, with its offset. Sizes are spread over the powers of two."""
        if random.random() < 0.6:
            largest = min(largest, 64 * 1024)

        size = int((largest + 1) ** random.random() + 0.5) - 1
        if random.random() < 0.1:
            size = min(largest, max(0, 2 ** size.bit_length() + random.randint(-9, 1)))

        offset = random.randrange(CORPUS_SIZE - size)
        return offset, self.corpus[offset:offset + size]
