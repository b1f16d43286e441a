"""The WebSocket client, against Node, Python and a server that breaks the rules."""

import asyncio
import contextlib
import os
import signal
import socket
import ssl
import subprocess

import pytest
import websockets
from websocket_peer import FINAL, NODE_ENVIRONMENT, NODE_PEER, PING, PONG, TEXT
from websocket_peer import Peer, answer_to, close_frame, frame, head

once = pytest.mark.one_configuration


@pytest.fixture
def processes():
    """processes(COMMAND, ENVIRONMENT) starts one, which does not outlive the test."""
    with contextlib.ExitStack() as stack:

        def start(command, environment):
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            process = subprocess.Popen(command, env=environment, text=True, **pipes)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield start


@pytest.fixture
def start_client(program, configuration, processes):
    environment = {**os.environ, **configuration.environment}
    return lambda *arguments: processes([program("websocket-client"), *arguments], environment)


def outcome(process):
    output = process.communicate(timeout=60)[0]
    return process.returncode, output


@pytest.fixture
def answer(start_client):
    """Starts a client and answers its handshake. Gives the server's end, and the process."""
    with socket.create_server(("127.0.0.1", 0)) as listener, contextlib.ExitStack() as peers:
        listener.settimeout(30)

        def answer(*flags, headers=None, then=b"", line="HTTP/1.1 101 Switching Protocols"):
            client = start_client(f"ws://127.0.0.1:{listener.getsockname()[1]}/a?token=t", *flags)
            peer = peers.enter_context(contextlib.closing(Peer(listener.accept()[0])))
            peer.connection.settimeout(30)
            peer.read_head()

            accept = answer_to(peer.headers["Sec-WebSocket-Key"])
            usual = {"Connection": "upgrade", "Upgrade": "WebSocket"}
            usual["Sec-WebSocket-Accept"] = accept
            peer.send(head(line, {**usual, **(headers or {})}) + then)
            return peer, client

        yield answer


@pytest.mark.parametrize("mode", ["plain", "compressed"])
def test_it_echoes_to_node(processes, start_client, mode):
    node = processes([*NODE_PEER, mode], NODE_ENVIRONMENT)
    client = start_client(f"ws://127.0.0.1:{int(node.stdout.readline())}", "--compress")
    assert outcome(node) == (0, "")
    assert outcome(client) == (0, "protocol []\nclosed 4000 [done]\n")


def test_it_echoes_to_python_over_tls(start_client, authority, certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*certificate.flags[1::2])
    messages, echoes = ["", "héllo " * 20000, os.urandom(500_000)], []

    async def talk(peer):
        for message in messages:
            await peer.send(message)
            echoes.append(await peer.recv())

    async def serve():
        serving = websockets.serve(talk, "127.0.0.1", 0, ssl=context, subprotocols=["b"])
        async with serving as server:
            url = f"wss://127.0.0.1:{server.sockets[0].getsockname()[1]}"
            client = start_client(url, "--compress", "--protocols=a,b", "--cacert", authority.root)
            return await asyncio.to_thread(outcome, client)

    assert asyncio.run(serve()) == (0, "protocol [b]\nclosed 1000 []\n")
    assert echoes == messages


def test_frames_that_come_with_the_101_are_kept_and_answered_under_fresh_masks(answer):
    peer, client = answer(then=frame(FINAL | PING, b"p", None) + b"\x81\x02ok")
    assert (peer.first_line, peer.headers["X-Token"]) == ("GET /a?token=t HTTP/1.1", "secret")
    assert [peer.read_message(), peer.read_message()] == [(PONG, b"p"), (TEXT, b"ok")]

    peer.send(close_frame(3000, b"bye", None))
    assert peer.read_close() == (3000, "bye")
    assert len(set(peer.masks)) == 3
    peer.close()
    assert outcome(client) == (0, "protocol []\nclosed 3000 [bye]\n")


@once
@pytest.mark.parametrize(
    "headers, cause",
    [
        ({"Sec-WebSocket-Accept": answer_to("another")}, "does not match the key"),
        ({"Sec-WebSocket-Accept": None}, "does not match the key"),
        ({"Upgrade": "h2c"}, "another protocol"),
        ({"Sec-WebSocket-Protocol": "c"}, "subprotocol that was not offered"),
        ({"Sec-WebSocket-Protocol": "a, b"}, "subprotocol that was not offered"),
        ({"Sec-WebSocket-Extensions": "permessage-deflate"}, "extension that was not offered"),
    ],
)
def test_a_101_that_breaks_the_rules_is_refused(answer, headers, cause):
    status, output = outcome(answer("--protocols=a,b", headers=headers)[1])
    assert status == 1 and cause in output


@once
@pytest.mark.parametrize("status", ["403 Forbidden", "302 Found"])
def test_another_answer_is_named_without_the_query(answer, status):
    headers = {"Connection": None, "Upgrade": None, "Location": "/b", "Content-Length": "0"}
    code, output = outcome(answer(line=f"HTTP/1.1 {status}", headers=headers)[1])
    assert code == 1 and f"/a: the answer was {status}" in output


@once
def test_a_masked_frame_is_a_violation(answer):
    peer, client = answer(then=frame(FINAL | TEXT, b"x"))
    assert peer.read_close()[0] == 1002
    peer.close()
    status, output = outcome(client)
    assert status == 1 and "a server's frame is masked" in output


def test_an_end_without_a_close_is_a_failure(answer):
    peer, client = answer(then=b"\x81\x05cu")
    peer.close()
    status, output = outcome(client)
    assert status == 1 and "ended without a close frame" in output


def test_a_shutdown_is_announced(answer):
    peer, client = answer(then=b"\x81\x00")
    assert peer.read_message() == (TEXT, b"")
    client.send_signal(signal.SIGINT)
    assert peer.read_close() == (1001, "shutting down")

    peer.send(close_frame(1001, mask=None))
    peer.close()
    assert outcome(client) == (0, "protocol []\nclosed 1001 []\n")
