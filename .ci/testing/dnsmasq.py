"""Runs dnsmasq on the loopback, with no upstream server and none of the machine's files."""

import contextlib
import socket
import subprocess
from collections.abc import Iterator


def free_port(host: str) -> int:
    with socket.create_server((host, 0)) as probe:
        return int(probe.getsockname()[1])


@contextlib.contextmanager
def dnsmasq(*records: str, host: str = "127.0.0.1", port: int = 0) -> Iterator[int]:
    """Gives its port. It knows `records`, which are options, and no other name under .test."""
    for _ in range(10):
        chosen = port or free_port(host)
        command = [
            "/usr/sbin/dnsmasq",
            *("--no-daemon", "--conf-file=/dev/null", "--no-resolv", "--no-hosts"),
            *("--bind-interfaces", f"--listen-address={host}", f"--port={chosen}"),
            *("--local=/test/", "--local-ttl=300", "--domain-needed", "--log-facility=-"),
            *records,
        ]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                assert process.stderr
                line = process.stderr.readline()
                if "started" in line:
                    yield chosen
                    return
                line += process.stderr.read()
            finally:
                process.kill()

        # Another program may have taken the port since it was seen to be free.
        if "in use" not in line:
            break
    raise AssertionError(f"dnsmasq did not start: {line}")
