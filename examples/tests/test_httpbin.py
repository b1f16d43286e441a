"""The `httpbin` example, with the clients of Python, Node, curl and Apache."""

import os
import re
import signal
import subprocess
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from http_clients import VERSIONS, Curl
from testing.server import PATIENCE_SECONDS


@pytest.fixture(scope="module")
def httpbin(start_shared_server):
    return start_shared_server("httpbin")


@pytest.fixture(params=VERSIONS)
def curl(httpbin, request):
    return Curl(httpbin, VERSIONS[request.param])


def visit(server, path, body=None, **headers):
    opener = build_opener(ProxyHandler({}))
    try:
        return opener.open(Request(server.url + path, body, headers), timeout=PATIENCE_SECONDS)
    except HTTPError as response:
        return response


def run(*command, body=None):
    done = subprocess.run(command, input=body, capture_output=True, timeout=PATIENCE_SECONDS)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_each_route_answers_python(httpbin):
    assert visit(httpbin, "/").status == 200
    assert visit(httpbin, "/delay/1").read() == b"ok"
    assert visit(httpbin, "/bytes/70000").read() == bytes(70000)
    assert visit(httpbin, "/stream/2").read() == b"line 1\nline 2\n"
    assert visit(httpbin, "/status/418", b"unread").status == 418
    assert b"\nColour: red\n" in visit(httpbin, "/headers", Colour="red").read()
    assert visit(httpbin, "/form?a=1", b"b=%C3%BC&c").read() == "a=1\nb=ü\nc=\n".encode()
    assert visit(httpbin, "/echo", iter([b"in ", b"pieces"])).read() == b"in pieces"
    assert visit(httpbin, "/echo").read() == b""
    assert httpbin.log == ""


def test_each_route_answers_curl(curl):
    assert curl("/").status == 200
    assert curl("/delay/1").text == "ok"
    assert curl("/bytes/70000").body == bytes(70000)
    assert curl("/stream/2").text == "line 1\nline 2\n"
    assert curl("/status/418", body=b"unread").status == 418
    assert curl("/status/205").body == b""
    assert curl("/ip").text == "127.0.0.1 over http\n"
    assert "\ncolour: red\n" in curl("/headers", "-H", "colour: red").text
    assert curl("/form?a=1", body=b"b=%C3%BC&c").text == "a=1\nb=ü\nc=\n"
    assert curl("/form", "-F", "b=ü").text == "b=ü\n"
    assert curl("/echo").body == b""
    assert curl.server.log == ""


@pytest.mark.one_configuration
@pytest.mark.parametrize("path", ["/bytes/-1", "/delay/1s", "/status/99", "/stream/" + "9" * 30])
def test_a_bad_number_is_refused(curl, path):
    response = curl(path)
    assert response.status == 400 and b"must be a whole number from" in response.body


@pytest.mark.parametrize("body", [b"z\r\n", b"1\r\nx\r\nz\r\n", b"0\r\nContent-Length: 1\r\n\r\n"])
def test_echo_refuses_a_body_that_arrives_malformed(httpbin, body):
    head = b"POST /echo HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n"
    with httpbin.connect() as client, client.makefile("rb") as reply:
        client.sendall(head + body)
        assert reply.read().startswith(b"HTTP/1.1 400 ")


@pytest.mark.one_configuration
def test_node_posts_forms_and_streams(httpbin):
    run("node", Path(__file__).with_name("httpbin_client.mjs"), httpbin.url)


def test_curl_gets_a_large_body_echoed(curl):
    body = os.urandom(3_000_000)
    assert run(*curl.command, "-T-", curl.server.url + "/echo", body=body) == body


@pytest.mark.parametrize("flags, kept_alive", [([], []), (["-k"], ["200"])])
def test_ab_is_served_over_http_1_0(httpbin, flags, kept_alive):
    report = run("ab", "-n200", "-c8", *flags, httpbin.url + "/bytes/5000").decode()
    assert re.search(r"Complete requests: +200\nFailed requests: +0\n(?!Non-2xx)", report)
    assert re.findall(r"Keep-Alive requests: +(\d+)", report) == kept_alive


def test_a_shutdown_ends_an_event_stream_cleanly(start_server):
    server = start_server("httpbin")
    events = visit(server, "/events", **{"Last-Event-ID": "4"})
    assert [events.readline() for _ in range(4)] == [b"id: 5\n", b"data: tick\n", b"\n", b"id: 6\n"]

    server.process.send_signal(signal.SIGTERM)
    assert events.read().endswith(b"data: tick\n\n")
    server.wait()
    assert server.log == ""
