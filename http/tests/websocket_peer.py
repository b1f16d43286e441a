"""One end of a WebSocket at the level of frames, so that a test can also break the rules."""

import base64
import hashlib
import os
import struct
import zlib
from pathlib import Path

CONTINUATION, TEXT, BINARY, CLOSE, PING, PONG = 0, 1, 2, 8, 9, 10
FINAL, COMPRESSED = 0x80, 0x40
MASK = b"\x37\xfa\x21\x3d"
HANDSHAKE = {
    "Host": "chat.example",
    "Connection": "keep-alive, Upgrade",
    "Upgrade": "WebSocket",
    "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ==",
    "Sec-WebSocket-Version": "13",
}
NODE_PEER = ["node", Path(__file__).with_name("websocket_peer.js")]
NODE_ENVIRONMENT = {**os.environ, "NODE_PATH": "/usr/share/nodejs"}


def masked(data, mask):
    key = int.from_bytes((mask * (len(data) // 4 + 1))[: len(data)], "big")
    return (int.from_bytes(data, "big") ^ key).to_bytes(len(data), "big")


def frame(first_byte, payload=b"", mask=MASK):
    size, flag = len(payload), 0x80 if mask else 0
    if size < 126:
        header = struct.pack("!BB", first_byte, flag | size)
    elif size < 65536:
        header = struct.pack("!BBH", first_byte, flag | 126, size)
    else:
        header = struct.pack("!BBQ", first_byte, flag | 127, size)
    return header + (mask + masked(payload, mask) if mask else payload)


def close_frame(code, reason=b"", mask=MASK):
    return frame(FINAL | CLOSE, struct.pack("!H", code) + reason, mask)


def deflated(data, compressor=None):
    compressor = compressor or zlib.compressobj(wbits=-15)
    return (compressor.compress(data) + compressor.flush(zlib.Z_SYNC_FLUSH))[:-4]


def answer_to(key):
    digest = hashlib.sha1(f"{key}258EAFA5-E914-47DA-95CA-C5AB0DC85B11".encode()).digest()
    return base64.b64encode(digest).decode()


def head(first_line, headers):
    lines = [first_line, *(f"{name}: {value}" for name, value in headers.items() if value)]
    return "\r\n".join([*lines, "", ""]).encode()


class Peer:
    def __init__(self, connection):
        self.connection = connection
        self.input = connection.makefile("rb")
        self.send = connection.sendall
        self.masks = []

    def close(self):
        self.input.close()
        self.connection.close()

    def read_head(self):
        self.first_line = self.input.readline().decode().strip()
        lines = iter(lambda: self.input.readline().decode().strip(), "")
        self.headers = dict(line.split(": ", 1) for line in lines)

    def shake_hands(self, path, headers=None, then=b"", line="GET {} HTTP/1.1"):
        self.send(head(line.format(path), {**HANDSHAKE, **(headers or {})}) + then)
        self.read_head()
        self.status = int(self.first_line.split()[1])
        return self

    def read_frame(self):
        """Gives its first byte and its payload."""
        first, second = self.input.read(2)
        size = second & 0x7F
        if size >= 126:
            size = int.from_bytes(self.input.read(2 if size == 126 else 8), "big")
        if not second & 0x80:
            return first, self.input.read(size)

        self.masks.append(self.input.read(4))
        return first, masked(self.input.read(size), self.masks[-1])

    def read_message(self):
        """The same for the next message or close frame, whole, passing over pings."""
        pieces = []
        while not pieces or not pieces[-1][0] & FINAL:
            piece = self.read_frame()
            if piece[0] != FINAL | PING:
                pieces.append(piece)
        return pieces[0][0] & ~FINAL, b"".join(payload for _, payload in pieces)

    def read_close(self):
        opcode, payload = self.read_message()
        assert opcode == CLOSE
        return int.from_bytes(payload[:2], "big"), payload[2:].decode()
