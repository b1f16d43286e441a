"""Runs an example or a test program as a server on a free loopback port."""

import os
import re
import select
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from . import BUILD

PATIENCE_SECONDS = 30
READY_LINE = re.compile(r"listening on ((\w+)://\[?(.+?)\]?:(\d+))\r?\n")
SUCCESSOR_LINE = re.compile(r"restart: process (\d+) has taken over\n")

Result = TypeVar("Result")


def wait_until(attempt: Callable[[], Result]) -> Result:
    """The first result of `attempt` that is true, for what gives no event to wait for."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := attempt()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return result


def find_program(name: str) -> Path:
    """The example examples/NAME.c, or the test program LAYER/tests/programs/NAME.c."""
    for path in [BUILD / "bin" / name, *BUILD.glob(f"*/tests/programs/{name}")]:
        if path.exists():
            return path
    raise FileNotFoundError(f"{name} is not in {BUILD}; run `make all test-programs`")


class Server:
    """A program that has printed its ready line. As a context, it must exit with 0 at the end."""

    def __init__(self, command: Sequence[str | Path], environment: Mapping[str, str]) -> None:
        self._log = tempfile.NamedTemporaryFile()
        self._exit_was_checked = False
        self.process = subprocess.Popen(
            command,
            bufsize=0,
            env={**os.environ, **environment},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=self._log,
        )

        self.pid = self.process.pid
        line = self.read_line()
        ready = READY_LINE.fullmatch(line)
        if not ready:
            self._kill()
            raise AssertionError(f"{command[0]} printed {line!r}, not its ready line\n{self.log}")
        self.url, self.scheme, self.host = ready.group(1, 2, 3)
        self.port = int(ready[4])
        self.address = (self.host, self.port)

    @property
    def log(self) -> str:
        """Its standard error so far."""
        return Path(self._log.name).read_text(errors="replace")

    def read_line(self) -> str:
        """The next line of its standard output; cut short if it ends or stays silent."""
        output = self.process.stdout
        assert output
        line = b""
        while not line.endswith(b"\n") and select.select([output], [], [], PATIENCE_SECONDS)[0]:
            byte = output.read(1)
            if not byte:
                break
            line += byte
        return line.decode(errors="replace")

    def connect(self) -> socket.socket:
        return socket.create_connection(self.address, timeout=PATIENCE_SECONDS)

    def wait(self, status: int = 0) -> None:
        """Waits for it to exit, which must be with `status`."""
        self._exit_was_checked = True
        try:
            self.process.communicate(timeout=PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            self._kill()
            raise AssertionError(f"the server did not exit\n{self.log}") from None
        actual = self.process.returncode
        assert actual == status, f"the server exited with {actual}, not {status}\n{self.log}"

    def restart(self) -> None:
        """Has it hand over to a successor, which `pid` names and stop() ends from then on."""
        earlier = len(SUCCESSOR_LINE.findall(self.log))
        os.kill(self.pid, signal.SIGUSR2)
        self.pid = int(wait_until(lambda: SUCCESSOR_LINE.findall(self.log)[earlier:])[0])
        assert self.read_line() == f"listening on {self.url}\n"

    def _send(self, signal_number: int) -> None:
        if self.pid == self.process.pid:
            self.process.send_signal(signal_number)
        else:
            os.kill(self.pid, signal_number)

    def stop(self, signal_number: int = signal.SIGTERM, status: int = 0) -> None:
        self._send(signal_number)
        self.wait(status)

    def _kill(self) -> None:
        self.process.kill()
        self._send(signal.SIGKILL)
        self.process.communicate()

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *exception: object) -> None:
        with self._log:
            if not self._exit_was_checked:
                self.stop()
            print(self.log, end="")  # pytest shows it beside a failure.
