"""WebSocket messages, echoed and broadcast. The unit is one message that a client gets."""

import tempfile
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from random import Random

from .. import tally
from ..model import CPU, Metric, Options, Row, Sample, Target
from ..processes import OTHER_CORE, SERVER_CORE, Command, Launch, Launcher, running
from ..servers import PEERS, weft
from .client import MIB, records

MESSAGES = Metric("messages/s", higher_is_better=True)
SERVERS = ["node-ws", "weft", "weft-epoll"]
NODE = ["env", "NODE_PATH=/usr/share/nodejs", "node"]

LINE = b"The quick brown fox jumps over the lazy dog, and then does it again."
WORDS = "сообщение и ответ 消息 と 応答 réponse à Grüße μήνυμα 🙂 the of".split()
PROSE = " ".join(Random(0).choices(WORDS, k=2000)).encode()


@dataclass(frozen=True)
class Talk:
    """The arguments of websocket-load."""

    mode: str = "text"
    connections: int = 64
    depth: int = 1
    message: bytes = LINE


def node(launch: Launch) -> Command:
    return Command([*NODE, PEERS / "ws.js", str(launch.port)])


def launcher_of(name: str, talk: Talk) -> Launcher:
    example = "chat" if talk.mode == "broadcast" else "httpbin"
    if name == "node-ws":
        return node
    return weft(example, WEFT_BACKEND="epoll") if name == "weft-epoll" else weft(example)


def converse(talk: Talk, client: str, server: str, options: Options, of_client: bool) -> Sample:
    program: list[str | Path] = [options.build / "bin/websocket-load"]
    if client == "node-ws":
        program = [*NODE, PEERS / "ws-client.js"]

    with (
        running(launcher_of(server, talk), SERVER_CORE, options.build) as started,
        tempfile.NamedTemporaryFile() as file,
    ):
        Path(file.name).write_bytes(talk.message)
        path = "/rooms/bench" if talk.mode == "broadcast" else "/ws"
        command = [*program, talk.mode, f"ws://127.0.0.1:{started.port}{path}"]
        command += [str(talk.connections), str(talk.depth), str(options.seconds), file.name]
        subject = None if of_client else started
        return tally.measure(command, OTHER_CORE, MESSAGES, options.seconds, subject)


def measure_server(talk: Talk, name: str, options: Options) -> Sample:
    return converse(talk, "weft", name, options, of_client=False)


def measure_client(name: str, options: Options) -> Sample:
    return converse(Talk(), name, "weft", options, of_client=True)


def row(name: str, title: str, talk: Talk, factor: float = 0.5) -> Row:
    """Short lines are also measured on epoll, where the back end makes the difference."""
    servers = SERVERS if talk.message == LINE else SERVERS[:2]
    target = Target(CPU, factor, ["node-ws"])
    return Row(f"ws-{name}", title, servers, partial(measure_server, talk), targets=[target])


ROOM = Talk("broadcast", connections=1000)

ROWS = [
    row("echo", "WebSocket echo, 64 connections", Talk()),
    row("broadcast", "WebSocket broadcast to 1,000, one line at a time", ROOM),
    row("busy-room", "WebSocket broadcast to 1,000, 16 lines in flight", replace(ROOM, depth=16)),
    row("large", "WebSocket echo of 1 MiB", Talk("binary", 4, message=Random(0).randbytes(MIB))),
    row("prose", "WebSocket echo of 16 KiB of text in many scripts", Talk(message=PROSE)),
    row(
        "compressed",
        "WebSocket echo of 4 KiB of JSON, compressed",
        Talk("compressed", message=records(4096)),
    ),
    Row(
        "ws-client",
        "The WebSocket client's part of an echo, 64 connections",
        SERVERS[:2],
        measure_client,
        targets=[Target(CPU, 0.5, ["node-ws"])],
    ),
]
