"""Fixtures for the HTTP layer's end-to-end tests."""

import contextlib

import pytest
from http_clients import VERSIONS, Connection, Curl


@pytest.fixture(scope="module")
def specimen_name():
    return "specimen"


@pytest.fixture(scope="module")
def specimen(start_shared_server, specimen_name):
    """The test program with its default limits, for a whole file of tests."""
    return start_shared_server(specimen_name)


@pytest.fixture(params=VERSIONS)
def version_flags(request):
    return VERSIONS[request.param]


@pytest.fixture
def curl(specimen, version_flags):
    return Curl(specimen, version_flags)


@pytest.fixture
def lone_curl(start_server, specimen_name, version_flags):
    """For tests that expect a log line: a server of their own, whose rate limit is unspent."""
    return Curl(start_server(specimen_name), version_flags)


@pytest.fixture
def connect(start_server):
    """connect(SERVER) gives a Connection, which is closed before the test's servers stop."""
    with contextlib.ExitStack() as connections:
        yield lambda server: connections.enter_context(contextlib.closing(Connection(server)))


@pytest.fixture
def client(specimen, connect):
    return connect(specimen)
