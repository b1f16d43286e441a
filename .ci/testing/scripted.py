"""A server on a free loopback port whose every byte the test decides."""

import contextlib
import socket
import ssl
import threading
from collections.abc import Callable
from dataclasses import dataclass
from email.message import Message
from http.client import parse_headers

from .server import PATIENCE_SECONDS


@dataclass(frozen=True)
class Heard:
    line: str
    headers: Message


def reply(status: int = 200, body: bytes = b"", *headers: str) -> bytes:
    lines = [f"HTTP/1.1 {status} Scripted", f"Content-Length: {len(body)}", *headers, "", ""]
    return "\r\n".join(lines).encode() + body


class Peer:
    """One connection, as a script sees it."""

    def __init__(self, connection: socket.socket, heard: list[Heard]) -> None:
        self.socket = connection
        self.input = connection.makefile("rb")
        self._heard = heard

    def hear(self) -> Heard:
        """Reads a head. EOFError, which ends the script, if the client has closed."""
        line = self.input.readline()
        if not line:
            raise EOFError
        heard = Heard(line.decode().rstrip(), parse_headers(self.input))
        self._heard.append(heard)
        return heard

    def read_body(self, heard: Heard) -> bytes:
        return self.input.read(int(heard.headers.get("Content-Length", 0)))

    def say(self, data: bytes) -> None:
        self.socket.sendall(data)


Script = Callable[[Peer], None]


def answering(*replies: bytes) -> Script:
    """A script that gives these replies to its requests, and then closes."""

    def script(peer: Peer) -> None:
        for each in replies:
            peer.read_body(peer.hear())
            peer.say(each)

    return script


class ScriptedServer:
    """Runs `script` in a thread for each connection. Over TLS it sends no close_notify."""

    def __init__(self, script: Script, tls: ssl.SSLContext | None = None) -> None:
        self.heard: list[Heard] = []
        self.connection_count = 0
        self._script, self._tls = script, tls
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                connection, _ = self._listener.accept()
                self.connection_count += 1
                threading.Thread(target=self._serve, args=[connection], daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        connection.settimeout(PATIENCE_SECONDS)
        with contextlib.suppress(OSError, EOFError):
            if self._tls:
                connection = self._tls.wrap_socket(
                    connection, server_side=True, suppress_ragged_eofs=False
                )
            peer = Peer(connection, self.heard)
            with connection, peer.input:
                self._script(peer)

    def close(self) -> None:
        with self._listener:
            self._listener.shutdown(socket.SHUT_RDWR)
