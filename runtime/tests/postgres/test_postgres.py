"""libpq, waiting on its own descriptors, against a PostgreSQL that the test starts on loopback."""

import collections
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from testing import BUILD


@pytest.fixture(scope="session")
def database():
    """The connection string of a new cluster. PostgreSQL refuses to run as root."""
    tools = Path(subprocess.check_output(["pg_config", "--bindir"], text=True).strip())
    user = "nobody" if os.geteuid() == 0 else None
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(tool, *arguments):
            command = [tools / tool, "--pgdata=data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, timeout=120)

        settings = f"-h 127.0.0.1 -p {port} -k '' -F"
        run("initdb", "--username=weft", "--auth=trust", "--no-sync", "--no-locale")
        run("pg_ctl", "start", "--log=log", f"--options={settings}")
        try:
            yield f"host=127.0.0.1 port={port} user=weft dbname=postgres"
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


def test_sessions_time_out_reconnect_and_query(database, configuration):
    output = subprocess.check_output(
        [BUILD / "runtime/tests/postgres/client", database],
        env={**os.environ, **configuration.environment},
        text=True,
        timeout=120,
    )
    assert collections.Counter(output.splitlines()) == {"timed out": 8, str(8 << 20): 8}
