"""Two clients for the HTTP tests: curl, for any version, and a raw HTTP/1.1 connection."""

import socket
import struct
import subprocess
from dataclasses import dataclass
from http.client import HTTPMessage, parse_headers
from io import BytesIO

from testing.server import PATIENCE_SECONDS

# Tests that take the `curl` fixture run once for each of these.
VERSIONS = {"http1.1": ["--http1.1"], "h2": ["--http2-prior-knowledge"]}


@dataclass
class Response:
    status: int
    headers: HTTPMessage
    body: bytes = b""
    trailers: bytes = b""

    @property
    def text(self):
        return self.body.decode()


def read_head(reader):
    line = reader.readline()
    assert line.startswith(b"HTTP/"), f"a status line was expected, not {line!r}"
    return Response(int(line.split()[1]), parse_headers(reader))


class Curl:
    def __init__(self, server, version_flags):
        self.server = server
        self.command = ["curl", "-sS", "-g", "--path-as-is", "--noproxy", "*", *version_flags]
        self.command += ["--max-time", str(PATIENCE_SECONDS)]

    def run(self, path, *flags, body=None):
        upload = [] if body is None else ["--data-binary", "@-"]
        command = [*self.command, *upload, *flags, self.server.url + path]
        return subprocess.run(command, input=body, capture_output=True)

    def __call__(self, path, *flags, body=None):
        done = self.run(path, "--dump-header", "/dev/stderr", *flags, body=body)
        assert done.returncode == 0, done.stderr

        heads = BytesIO(done.stderr)
        while (response := read_head(heads)).status < 200:
            pass
        response.body, response.trailers = done.stdout, heads.read()
        return response


def request(line, *fields, body=b"", version="1.1"):
    return "\r\n".join([f"{line} HTTP/{version}", "Host: h", *fields, "", ""]).encode() + body


class Connection:
    """Sends exactly what it is given, and reads no further than each response's framing says."""

    def __init__(self, server):
        self.socket = server.connect()
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.reader = self.socket.makefile("rb")
        self.send = self.socket.sendall

    def read_head(self):
        return read_head(self.reader)

    def read_chunk(self):
        size = int(self.reader.readline(), 16)
        data = self.reader.read(size)
        assert size == 0 or self.reader.readline() == b"\r\n"
        return data

    def read(self):
        response = self.read_head()
        if "Content-Length" in response.headers:
            response.body = self.reader.read(int(response.headers["Content-Length"]))
        elif response.headers["Transfer-Encoding"] == "chunked":
            response.body = b"".join(iter(self.read_chunk, b""))
            response.trailers = b"".join(iter(self.reader.readline, b"\r\n"))
        return response

    def ask(self, *arguments, **options):
        self.send(request(*arguments, **options))
        return self.read()

    def rest(self):
        """All that arrives until the server closes."""
        return self.reader.read()

    def reset(self):
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close()

    def close(self):
        self.reader.close()
        self.socket.close()
