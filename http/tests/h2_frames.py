"""One end of an HTTP/2 connection that sends exactly the frames it is given."""

import struct
from collections import defaultdict, namedtuple
from dataclasses import dataclass, field
from enum import IntEnum
from socket import IPPROTO_TCP, TCP_NODELAY

import hpack

PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
END_STREAM = ACK = 1
END_HEADERS = 4
MAX_FRAME = 16384
FIRST_WINDOW = 65535
LARGEST = 2**31 - 1

Type = IntEnum(
    "Type",
    "DATA HEADERS PRIORITY RST_STREAM SETTINGS PUSH_PROMISE PING GOAWAY WINDOW_UPDATE CONTINUATION",
    start=0,
)
Error = IntEnum(
    "Error",
    "NO_ERROR PROTOCOL_ERROR INTERNAL_ERROR FLOW_CONTROL_ERROR SETTINGS_TIMEOUT STREAM_CLOSED "
    "FRAME_SIZE_ERROR REFUSED_STREAM CANCEL COMPRESSION_ERROR CONNECT_ERROR ENHANCE_YOUR_CALM",
    start=0,
)
Setting = IntEnum("Setting", "TABLE_SIZE ENABLE_PUSH MAX_STREAMS WINDOW FRAME_SIZE HEAD_SIZE")
Frame = namedtuple("Frame", "type flags stream payload")


def frame(kind, flags=0, stream=0, payload=b""):
    return struct.pack(">I", len(payload))[1:] + struct.pack(">BBI", kind, flags, stream) + payload


def words(*values):
    return struct.pack(f">{len(values)}I", *values)


def reset(stream, error=Error.CANCEL):
    return frame(Type.RST_STREAM, 0, stream, words(error))


def credit(stream, size):
    return frame(Type.WINDOW_UPDATE, 0, stream, words(size))


def goaway(last_stream, error=Error.NO_ERROR):
    return frame(Type.GOAWAY, 0, 0, words(last_stream, error))


def data(stream, payload, end=True):
    return frame(Type.DATA, END_STREAM * end, stream, payload)


@dataclass
class Message:
    """What has arrived on one stream."""

    sections: list = field(default_factory=list)
    body: bytearray = field(default_factory=bytearray)
    ended: bool = False
    error: int | None = None
    credit: int = 0

    @property
    def head(self):
        return dict(self.sections[0])

    @property
    def status(self):
        return int(self.head[":status"])


class Endpoint:
    """It answers SETTINGS, and PING unless told not to. It gives no credit by itself."""

    def __init__(self, socket, settings=None, preface=b""):
        self.socket = socket
        socket.setsockopt(IPPROTO_TCP, TCP_NODELAY, 1)
        self.reader = socket.makefile("rb")
        self.send = socket.sendall
        self.encoder, self.decoder = hpack.Encoder(), hpack.Decoder(LARGEST)
        self.streams = defaultdict(Message)
        self.settings = {}
        self.goaways = []
        self.answers_pings = True
        self.pongs = 0

        pairs = b"".join(struct.pack(">HI", *pair) for pair in (settings or {}).items())
        self.send(preface + frame(Type.SETTINGS, payload=pairs))

    def section(self, stream, fields, end=True):
        block = self.encoder.encode(fields, huffman=False)
        frames = b""
        for at in range(0, len(block), MAX_FRAME):
            kind, flags = (Type.CONTINUATION, 0) if at else (Type.HEADERS, END_STREAM * end)
            flags |= END_HEADERS * (at + MAX_FRAME >= len(block))
            frames += frame(kind, flags, stream, block[at:][:MAX_FRAME])
        return frames

    def read_frame(self):
        if not (header := self.reader.read(9)):
            return None
        size, *rest = struct.unpack(">IBBI", b"\0" + header)
        return Frame(*rest, self.reader.read(size))

    def step(self):
        """Takes in one frame and gives it; or None, once the peer has closed."""
        if not (got := self.read_frame()):
            return None

        message = self.streams[got.stream]
        if got.type in (Type.DATA, Type.HEADERS):
            message.ended = bool(got.flags & END_STREAM)

        match got.type:
            case Type.DATA:
                message.body += got.payload
            case Type.HEADERS:
                block, part = got.payload, got
                while not part.flags & END_HEADERS:
                    block += (part := self.read_frame()).payload
                message.sections.append(self.decoder.decode(block))
            case Type.RST_STREAM:
                message.error = Error(int.from_bytes(got.payload))
            case Type.WINDOW_UPDATE:
                message.credit += int.from_bytes(got.payload)
            case Type.GOAWAY:
                self.goaways.append(struct.unpack(">II", got.payload[:8]))
            case Type.SETTINGS if not got.flags & ACK:
                self.settings.update(struct.iter_unpack(">HI", got.payload))
                self.send(frame(Type.SETTINGS, ACK))
            case Type.PING if got.flags & ACK:
                self.pongs += 1
            case Type.PING if self.answers_pings:
                self.send(frame(Type.PING, ACK, 0, got.payload))
        return got

    def until(self, condition):
        while not condition():
            assert self.step(), f"the connection closed, after the GOAWAYs {self.goaways}"

    def read(self, stream):
        """The message on a stream, once it has ended or been reset."""
        message = self.streams[stream]
        self.until(lambda: message.ended or message.error is not None)
        return message

    def round_trip(self):
        """Returns once the peer has taken in all that was sent."""
        expected = self.pongs + 1
        self.send(frame(Type.PING, payload=bytes(8)))
        self.until(lambda: self.pongs == expected)

    def last_words(self):
        """Reads until the peer closes, and gives the error of its last GOAWAY."""
        while self.step():
            pass
        return Error(self.goaways[-1][1])

    def close(self):
        self.reader.close()
        self.socket.close()


class Client(Endpoint):
    def __init__(self, server, window=FIRST_WINDOW):
        super().__init__(server.connect(), {Setting.WINDOW: window}, PREFACE)
        self.send(credit(0, LARGEST - FIRST_WINDOW))
        self.last_stream = -1
        self.until(lambda: self.settings)

    def request(self, line, *fields, end=True):
        """The frames that open the next stream, which becomes `last_stream`."""
        method, path = line.split(" ")
        self.last_stream += 2
        own = [(":method", method), (":scheme", "http"), (":authority", "h"), (":path", path)]
        return self.section(self.last_stream, [*own, *fields], end)

    def start(self, *arguments, **options):
        self.send(self.request(*arguments, **options))
        return self.last_stream

    def ask(self, *arguments):
        return self.read(self.start(*arguments))

    def error_on(self, stream):
        """Versions of nghttp2 differ in whether some faults end the stream or the connection.

        Either must be complete: the connection closes, or else it goes on serving.
        """
        message = self.streams[stream]
        self.until(lambda: self.goaways or message.error is not None)
        if self.goaways:
            return self.last_words()

        assert (self.ask("GET /").body, self.goaways) == (b"home", [])
        return message.error
