"""Fixtures for every layer's end-to-end tests.

    def test_greets(start_server):
        server = start_server("hello", "--idle-timeout", "5", env={"WEFT_WORKERS": "2"})
        ... server.url, server.address, server.connect(), server.log, server.stop() ...

A test that starts a server runs once for each configuration. To run it only once, mark it
`@pytest.mark.one_configuration`.
"""

import contextlib
import os
import socket
import subprocess
import sys

import pytest
from testing.certificates import Authority
from testing.configurations import PAIRWISE
from testing.scripted import ScriptedServer
from testing.server import PATIENCE_SECONDS, Server, find_program


def pytest_configure(config):
    # On a loaded machine any turn can be long, and tests read the log.
    os.environ.setdefault("WEFT_LONG_TURN_MS", "60000")
    config.addinivalue_line("markers", "one_configuration: does not depend on the back end")
    config.addinivalue_line("markers", "linux_only(what): skipped elsewhere, since it needs that")


def pytest_runtest_setup(item):
    marker = item.get_closest_marker("linux_only")
    if marker and sys.platform != "linux":
        pytest.skip(f"needs Linux's {marker.args[0]}")


def pytest_collection_modifyitems(items):
    usable = next(each for each in PAIRWISE if not each.refusal)

    def is_repeat(item):
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        is_marked = item.get_closest_marker("one_configuration")
        return is_marked and parameters.get("configuration", usable) != usable

    items[:] = [item for item in items if not is_repeat(item)]


@pytest.fixture(scope="module", params=PAIRWISE, ids=str)
def configuration(request):
    """A back end, a placement and a worker count; `.environment` selects them."""
    if request.param.refusal:
        pytest.skip(request.param.refusal)
    return request.param


@pytest.fixture(scope="session")
def program():
    """program(NAME) is the path of an example or of a test program."""
    return find_program


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    """authority.issue(NAME) makes a certificate that leads to the file authority.root."""
    return Authority(tmp_path_factory.mktemp("certificates"))


@pytest.fixture(scope="session")
def certificate(authority):
    """For localhost and the loopback addresses; `.flags` gives it to an example."""
    return authority.issue("server")


def server_starter(configuration):
    with contextlib.ExitStack() as servers:

        def start(name, *arguments, env=None, listen="127.0.0.1:0", prefix=()):
            command = [*prefix, find_program(name), "--listen", listen, *map(str, arguments)]
            environment = {**configuration.environment, **(env or {})}
            return servers.enter_context(Server(command, environment))

        yield start


@pytest.fixture
def start_server(configuration):
    """start_server(NAME, ARGUMENT...) gives a Server, which must exit with 0 after the test.

    `env` adds variables, and `prefix` is a command to run it under, such as prlimit.
    """
    yield from server_starter(configuration)


@pytest.fixture(scope="module")
def start_shared_server(configuration):
    """The same, for a module-scoped fixture whose server serves a whole file of tests."""
    yield from server_starter(configuration)


@pytest.fixture
def scripted():
    """scripted(SCRIPT) gives a ScriptedServer that lasts as long as the test."""
    with contextlib.ExitStack() as servers:
        yield lambda *script: servers.enter_context(contextlib.closing(ScriptedServer(*script)))


@pytest.fixture
def refusing_url():
    """Of a port that is taken, so that nothing else gets it, but on which nothing listens."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{holder.getsockname()[1]}"


@pytest.fixture
def fetch(configuration):
    """fetch(ARGUMENT...) gives the example's output; with `fails`, its one line of complaint."""

    def run(*arguments, fails=False, env=None, stdin=b""):
        result = subprocess.run(
            [find_program("fetch"), *map(str, arguments)],
            env={**os.environ, **configuration.environment, **(env or {})},
            input=stdin,
            capture_output=True,
            timeout=PATIENCE_SECONDS,
        )
        complaints = result.stderr.decode().splitlines()
        assert (result.returncode != 0, len(complaints)) == (fails, fails), complaints
        return complaints[0] if fails else result.stdout

    return run
