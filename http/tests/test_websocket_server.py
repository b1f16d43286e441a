"""The WebSocket server, as Node, Python and a client that breaks the rules see it."""

import asyncio
import contextlib
import os
import signal
import socket
import ssl
import subprocess
import zlib

import pytest
import websockets
from websocket_peer import BINARY, CLOSE, COMPRESSED, CONTINUATION, FINAL, PING, PONG, TEXT
from websocket_peer import NODE_ENVIRONMENT, NODE_PEER, Peer, close_frame, deflated, frame

once = pytest.mark.one_configuration
DEFLATE = {"Sec-WebSocket-Extensions": "permessage-deflate"}


@pytest.fixture(scope="module")
def shared(start_shared_server):
    return start_shared_server("websocket-server")


@pytest.fixture
def dial(shared):
    with contextlib.ExitStack() as peers:

        def dial(path="/ws", headers=None, server=shared, **details):
            peer = peers.enter_context(contextlib.closing(Peer(server.connect())))
            return peer.shake_hands(path, headers, **details)

        yield dial


# ---- Real clients ----


@pytest.mark.parametrize("mode", ["plain", "compressed"])
def test_httpbin_echoes_to_node(start_server, mode):
    server = start_server("httpbin")
    url = f"ws://{server.host}:{server.port}/ws"
    subprocess.run([*NODE_PEER, mode, url], env=NODE_ENVIRONMENT, check=True, timeout=60)
    assert server.log == ""


def test_httpbin_echoes_to_python_over_tls(start_server, authority, certificate):
    server = start_server("httpbin", *certificate.flags)
    context = ssl.create_default_context(cafile=authority.root)

    async def talk():
        url = f"wss://{server.host}:{server.port}/ws"
        async with websockets.connect(url, ssl=context, max_size=None) as client:
            assert client.extensions
            for message in ["", "héllo " * 1000, os.urandom(1 << 20)]:
                await client.send(message)
                assert await client.recv() == message
        return client.close_code

    assert asyncio.run(talk()) == 1000


# ---- The handshake ----


def test_the_key_is_answered_and_a_frame_behind_the_request_is_kept(dial):
    peer = dial("/ws", DEFLATE, then=frame(FINAL | TEXT, b"early"))
    assert peer.headers["Sec-WebSocket-Accept"] == "s3pPLMBiTxaQ9kYGzzhZRbK+xOo="
    assert "Sec-WebSocket-Extensions" not in peer.headers
    assert peer.read_message() == (TEXT, b"early")


@once
@pytest.mark.parametrize(
    "headers, line, status, cause",
    [
        ({"Upgrade": None}, "GET {} HTTP/1.1", 426, b"takes a WebSocket handshake"),
        ({"Connection": None}, "GET {} HTTP/1.1", 426, b"takes a WebSocket handshake"),
        ({}, "POST {} HTTP/1.1", 426, b"takes a WebSocket handshake"),
        ({}, "GET {} HTTP/1.0", 426, b"takes a WebSocket handshake"),
        ({"Sec-WebSocket-Version": "8"}, "GET {} HTTP/1.1", 426, b"must be 13"),
        ({"Sec-WebSocket-Key": None}, "GET {} HTTP/1.1", 400, b"16 bytes in base64"),
        ({"Sec-WebSocket-Key": "c2hvcnQ="}, "GET {} HTTP/1.1", 400, b"16 bytes in base64"),
    ],
)
def test_a_request_that_is_no_handshake_is_told_why(dial, headers, line, status, cause):
    peer = dial("/ws", headers, line=line)
    assert peer.status == status
    assert cause in peer.input.read(int(peer.headers["Content-Length"]))


@once
@pytest.mark.parametrize(
    "path, origin, status",
    [
        ("/ws", None, 101),
        ("/ws", "http://chat.example", 101),
        ("/ws", "HTTPS://Chat.Example:443", 101),
        ("/ws", "http://chat.example:8080", 403),
        ("/ws", "http://chat.example.other.example", 403),
        ("/ws", "null", 403),
        ("/choosy", "https://friend.example", 101),
        ("/choosy", "http://localhost:3000", 101),
        ("/choosy", "http://chat.example", 101),
        ("/choosy", "http://friend.example", 403),
        ("/public", "https://other.example", 101),
    ],
)
def test_only_the_same_or_a_listed_origin_may_connect(dial, path, origin, status):
    assert dial(path, {"Origin": origin}).status == status


@once
@pytest.mark.parametrize(
    "offer, chosen", [("chat.v1,chat.v2", "chat.v2"), ("x, chat.v1", "chat.v1"), ("Chat.v1", "")]
)
def test_the_servers_order_chooses_the_subprotocol(dial, offer, chosen):
    peer = dial("/choosy", {"Sec-WebSocket-Protocol": offer}, then=frame(FINAL | TEXT, b"protocol"))
    assert peer.headers.get("Sec-WebSocket-Protocol", "") == chosen
    assert peer.read_message() == (TEXT, chosen.encode())


@once
def test_a_handler_that_is_no_task_is_told_so(dial, start_server):
    server = start_server("websocket-server")
    assert dial("/plain", server=server).status == 500
    assert "the handler must be a task" in server.log


# ---- Frames ----


def test_fragments_are_joined_around_a_ping_when_sent_a_byte_at_a_time(dial):
    peer = dial()
    peer.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    text = "a🧵b".encode()
    frames = [frame(TEXT, text[:3]), frame(FINAL | PING, b"hi"), frame(FINAL, text[3:])]
    for byte in b"".join(frames):
        peer.send(bytes([byte]))
    assert [peer.read_message(), peer.read_message()] == [(PONG, b"hi"), (TEXT, text)]


VIOLATIONS = {
    "no mask": (frame(FINAL | TEXT, b"x", mask=None), 1002),
    "reserved bit": (frame(FINAL | 0x20 | TEXT), 1002),
    "compressed ping": (frame(FINAL | COMPRESSED | PING), 1002),
    "unknown opcode": (frame(FINAL | 3), 1002),
    "unknown control": (frame(FINAL | 11), 1002),
    "stray fragment": (frame(FINAL | CONTINUATION), 1002),
    "nested message": (frame(TEXT) + frame(FINAL | TEXT), 1002),
    "fragmented ping": (frame(PING), 1002),
    "long ping": (frame(FINAL | PING, bytes(126)), 1002),
    "negative length": (b"\x82\xff" + b"\xff" * 12, 1002),
    "half a close code": (frame(FINAL | CLOSE, b"\x03"), 1002),
    "reserved close code": (close_frame(1005), 1002),
    "bad reason": (close_frame(1000, b"\xff"), 1007),
    "overlong": (frame(FINAL | TEXT, b"\xc0\xaf"), 1007),
    "surrogate in an unfinished message": (frame(TEXT, b"\xed\xa0"), 1007),
    "past the last character": (frame(FINAL | TEXT, b"\xf4\x90\x80\x80"), 1007),
    "cut character": (frame(FINAL | TEXT, b"x" * 40 + b"\xe2\x82"), 1007),
    "inflates to bad text": (frame(FINAL | COMPRESSED | TEXT, deflated(b"\xff")), 1007),
    "corrupt deflate": (frame(FINAL | COMPRESSED | BINARY, b"\xff\xff"), 1007),
    "cut deflate": (frame(FINAL | COMPRESSED | BINARY, b"\x00\x09\x00\xf6\xffab"), 1007),
    "only the header of too much": (frame(FINAL | BINARY, bytes(1001))[:8], 1009),
    "too much in fragments": (frame(BINARY, bytes(600)) + frame(FINAL, bytes(401)), 1009),
    "too much that keeps coming": (frame(FINAL | BINARY, bytes(8 << 20)), 1009),
    "inflates to too much": (frame(FINAL | COMPRESSED | BINARY, deflated(bytes(1001))), 1009),
}


@once
@pytest.mark.parametrize("name", VIOLATIONS)
def test_a_violation_closes_with_its_code_after_earlier_messages_are_answered(dial, shared, name):
    frames, code = VIOLATIONS[name]
    peer = dial("/choosy", DEFLATE)
    peer.send(frame(FINAL | TEXT, b"before") + frames)

    assert peer.read_message() == (TEXT, b"before")
    assert peer.read_close()[0] == code
    assert (peer.input.read(), shared.log) == (b"", "")


@once
def test_a_compressed_frame_is_refused_unless_that_was_agreed(dial):
    peer = dial(then=frame(FINAL | COMPRESSED | TEXT, deflated(b"x")))
    assert peer.read_close() == (1002, "a frame has a reserved bit set")


def test_a_pong_goes_between_the_fragments_of_a_large_message(dial):
    peer = dial()
    peer.connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 17)
    peer.send(frame(FINAL | BINARY, bytes(16 << 20), mask=bytes(4)))
    assert peer.read_frame()[0] == BINARY

    peer.send(frame(FINAL | PING, b"now"))
    first_bytes = [first for first, _ in iter(peer.read_frame, (FINAL | PONG, b"now"))]
    assert FINAL | CONTINUATION not in first_bytes


# ---- Compression ----


@once
@pytest.mark.parametrize(
    "offer, answer",
    [
        ("permessage-deflate; client_max_window_bits", ""),
        ('PerMessage-Deflate ;server_max_window_bits = "10"', "; server_max_window_bits=10"),
        ("other, permessage-deflate; unknown, permessage-deflate", ""),
        ("permessage-deflate; server_max_window_bits=16", None),
        ("permessage-deflate; server_max_window_bits", None),
        ("permessage-deflate; client_no_context_takeover; client_no_context_takeover", None),
    ],
)
def test_the_first_valid_offer_of_compression_is_accepted(dial, offer, answer):
    peer = dial("/choosy", {"Sec-WebSocket-Extensions": offer})
    expected = None if answer is None else f"permessage-deflate; server_no_context_takeover{answer}"
    assert (peer.status, peer.headers.get("Sec-WebSocket-Extensions")) == (101, expected)


@once
def test_messages_at_the_limit_may_refer_to_earlier_ones_or_end_in_a_final_block(dial):
    peer = dial("/choosy", DEFLATE)
    text, compressor = b"0123456789" * 100, zlib.compressobj(wbits=-15)
    payloads = [deflated(text, compressor), deflated(text, compressor)]
    payloads.append(compressor.compress(text) + compressor.flush(zlib.Z_FINISH) + b"\0")

    for payload in [*payloads, deflated(text)]:
        peer.send(frame(COMPRESSED | TEXT, payload[:3]) + frame(FINAL, payload[3:]))
        kind, echo = peer.read_message()
        assert kind == COMPRESSED | TEXT
        assert zlib.decompressobj(-15).decompress(echo + b"\0\0\xff\xff") == text


# ---- Ends ----


@pytest.mark.parametrize("payload", [b"", b"\x0f\xa0bye"])
def test_a_close_is_echoed_after_the_answers_to_what_came_before(dial, payload):
    peer = dial(then=frame(FINAL | TEXT, b"last") * 200 + frame(FINAL | CLOSE, payload))
    assert [peer.read_message() for _ in range(201)] == [(TEXT, b"last")] * 200 + [(CLOSE, payload)]
    assert peer.input.read() == b""


@pytest.mark.parametrize("order, code, logs", [(b"return", 1000, False), (b"fail", 1011, True)])
def test_a_handlers_end_closes_with_a_handshake(dial, start_server, order, code, logs):
    server = start_server("websocket-server")
    peer = dial(server=server, then=frame(FINAL | TEXT, order) + frame(FINAL | TEXT, b"unread") * 3)
    assert peer.read_close() == (code, "")

    peer.send(close_frame(code))
    assert peer.input.read() == b""
    peer.close()
    server.stop()
    assert ("told to fail" in server.log) == logs


def test_a_silent_peer_is_pinged_and_then_dropped(dial):
    peer = dial("/impatient")
    assert peer.read_frame() == (FINAL | PING, b"")
    with pytest.raises(ConnectionResetError):
        peer.input.read()


def test_a_shutdown_tells_each_peer_and_a_vanished_one_is_no_error(dial, start_server):
    server = start_server("websocket-server")
    vanished, *peers = [dial(server=server) for _ in range(4)]
    vanished.close()

    server.process.send_signal(signal.SIGTERM)
    for peer in peers:
        assert peer.read_close() == (1001, "shutting down")
        peer.send(close_frame(1001))
        assert peer.input.read() == b""
        peer.close()
    server.wait()
    assert server.log == ""
