"""The `hello` example."""

import contextlib
import json
from http.client import HTTPConnection

import pytest


def test_greets_in_text_and_json_on_one_connection(start_server):
    server = start_server("hello")
    with contextlib.closing(HTTPConnection(*server.address)) as client:
        client.request("GET", "/plaintext")
        response = client.getresponse()
        assert response.read() == b"Hello, World!"
        assert set(response.headers) == {"Server", "Date", "Content-Type", "Content-Length"}

        client.request("GET", "/json")
        response = client.getresponse()
        assert response.headers["Content-Type"] == "application/json"
        assert json.load(response) == {"message": "Hello, World!"}
    assert server.log == ""


@pytest.mark.one_configuration
def test_the_idle_timeout_flag_closes_a_quiet_connection(start_server):
    with start_server("hello", "--idle-timeout", 0.05).connect() as client:
        client.sendall(b"GET /plaintext HTTP/1.1\r\nHost: h\r\n\r\n")
        with client.makefile("rb") as reader:
            assert reader.read().endswith(b"Hello, World!")
