"""Short WebSocket messages, echoed and broadcast. The unit is one message that a client gets."""

from collections.abc import Callable
from subprocess import PIPE, STDOUT, Popen

from ..model import CPU, SYSTEM, USER, MeasurementError, Metric, Options, Row, Sample, Target
from ..processes import OTHER_CORE, SERVER_CORE, Command, Launch, pinned, running
from ..servers import PEERS, weft

MESSAGES = Metric("messages/s", higher_is_better=True)
SERVERS = ["node-ws", "weft", "weft-epoll"]


def node(launch: Launch) -> Command:
    return Command(["node", PEERS / "ws.js", str(launch.port)], {"NODE_PATH": "/usr/share/nodejs"})


def under(
    mode: str, example: str, path: str, connections: int, depth: int = 1
) -> Callable[[str, Options], Sample]:
    launchers = {
        "node-ws": node,
        "weft": weft(example),
        "weft-epoll": weft(example, WEFT_BACKEND="epoll"),
    }

    def measure(name: str, options: Options) -> Sample:
        with running(launchers[name], SERVER_CORE, options.build) as server:
            url = f"ws://127.0.0.1:{server.port}{path}"
            arguments = [mode, url, str(connections), str(depth), str(options.seconds)]
            command = pinned(OTHER_CORE, [options.build / "bin/websocket-load", *arguments])

            with Popen(command, stdout=PIPE, stderr=STDOUT) as load:
                assert load.stdout
                try:
                    start, before = load.stdout.readline(), server.cpu_time()
                    end, used = load.stdout.readline(), server.cpu_time() - before
                finally:
                    load.kill()

        count = int(end) if end.strip().isdigit() else 0
        if count == 0:
            raise MeasurementError(f"the load failed: {(start + end).decode().strip()}")

        cpu = 1e6 * used.total / count
        user = cpu * used.user / (used.user + used.system or 1)
        return {CPU: cpu, USER: user, SYSTEM: cpu - user, MESSAGES: count / options.seconds}

    return measure


ROWS = [
    Row(
        "ws-echo",
        "WebSocket echo, 64 connections",
        SERVERS,
        under("echo", "httpbin", "/ws", 64),
        targets=[Target(CPU, 0.5, ["node-ws"])],
    ),
    Row(
        "ws-broadcast",
        "WebSocket broadcast to 1,000, one line at a time",
        SERVERS,
        under("broadcast", "chat", "/rooms/bench", 1000),
        targets=[Target(CPU, 0.5, ["node-ws"])],
    ),
    Row(
        "ws-busy-room",
        "WebSocket broadcast to 1,000, 16 lines in flight",
        SERVERS,
        under("broadcast", "chat", "/rooms/bench", 1000, depth=16),
        targets=[Target(CPU, 0.5, ["node-ws"])],
    ),
]
