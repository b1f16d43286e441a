"""The `proxy` example, and through it the proxy handler."""

import contextlib
import gzip
import queue
import re
import socket
import struct
import subprocess
import threading
from http.client import HTTPConnection, IncompleteRead
from pathlib import Path

import pytest
from testing import BUILD
from testing.scripted import answering, reply
from testing.server import PATIENCE_SECONDS

once = pytest.mark.one_configuration
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"


@pytest.fixture
def proxy_to(start_server, scripted):
    """proxy_to(SCRIPT) gives a proxy, whose `upstream` runs the script."""

    def start(script, *flags, path=""):
        upstream = scripted(script)
        proxy = start_server("proxy", "--upstream", upstream.url + path, *flags)
        proxy.upstream = upstream
        return proxy

    return start


def ask(proxy, *requests, **details):
    """Makes requests such as "GET /" on one connection, and gives the responses."""
    with contextlib.closing(HTTPConnection(*proxy.address, timeout=PATIENCE_SECONDS)) as client:
        for request in requests:
            client.request(*request.split(), **details)
            response = client.getresponse()
            response.body = response.read()
            yield response


def read_until(connection, ending):
    data = b""
    while not data.endswith(ending):
        byte = connection.recv(1)
        assert byte, data
        data += byte
    return data


@once
def test_only_end_to_end_fields_cross_and_the_client_is_named(proxy_to):
    coded = gzip.compress(b"text")
    kept = ["Set-Cookie: a", "Set-Cookie: b", "Server: up", "Content-Encoding: gzip", "Location: /"]
    dropped = ["Connection: x-down", "X-Down: 1", "Keep-Alive: 5", "Proxy-Authenticate: Basic"]
    proxy = proxy_to(answering(reply(302, coded, *kept, *dropped)), path="/base/")

    headers = {
        **{"Connection": "X-Hop, X-Forwarded-Proto, Upgrade", "X-Hop": "1", "Upgrade": "h2c"},
        **{"TE": "gzip", "Proxy-Authorization": "secret", "Forwarded": "for=192.0.2.9"},
        **{"X-Forwarded-For": "192.0.2.1", "X-Forwarded-Proto": "https", "Host": "front.test"},
    }
    [response] = ask(proxy, "GET /a%2Fb//c/?d=%20", headers=headers)

    assert proxy.upstream.heard[0].line == "GET /base/a%2Fb//c/?d=%20 HTTP/1.1"
    assert dict(proxy.upstream.heard[0].headers) == {
        "Host": proxy.upstream.url.removeprefix("http://"),
        "Accept-Encoding": "identity",
        "X-Forwarded-For": "192.0.2.1, 127.0.0.1",
        "X-Forwarded-Host": "front.test",
        "X-Forwarded-Proto": "http",
    }
    assert (response.status, response.body) == (302, coded)
    returned = [": ".join(field) for field in response.getheaders() if field[0] != "Date"]
    assert returned == [*kept, f"Content-Length: {len(coded)}"]


def test_one_upstream_connection_carries_many_kinds_of_reply(proxy_to):
    replies = [reply(200, b"body")[:-4], reply(304), CHUNKED + b"2\r\nok\r\n0\r\n\r\n", reply(204)]
    proxy = proxy_to(answering(*replies), "--keep-host")
    responses = list(ask(proxy, "HEAD /", "GET /", "POST /", "OPTIONS /", headers={"Host": "a"}))

    assert [each.status for each in responses] == [200, 304, 200, 204]
    assert (responses[0].headers["Content-Length"], responses[2].body) == ("4", b"ok")
    assert (proxy.upstream.connection_count, proxy.upstream.heard[0].headers["Host"]) == (1, "a")


def test_pieces_and_trailers_pass_as_they_come(proxy_to):
    def echo(peer):
        peer.hear()
        peer.say(CHUNKED)
        while line := peer.input.readline():
            peer.say(line)

    with proxy_to(echo).connect() as client:
        client.sendall(b"POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n")
        read_until(client, b"\r\n\r\n")
        for piece in (b"1\r\nx\r\n", b"0\r\nSum: 7\r\n\r\n"):
            client.sendall(piece)
            assert read_until(client, piece) == piece


@pytest.mark.linux_only("/proc")
def test_a_long_body_passes_both_ways_in_little_memory(start_server):
    size = 64 << 20
    proxy = start_server("proxy", "--upstream", start_server("httpbin").url)

    def peak_kib():
        status = Path(f"/proc/{proxy.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s+(\d+)", status)[1])

    before = peak_kib()
    with proxy.connect() as client, client.makefile("rb") as answer:
        head = b"POST /echo HTTP/1.0\r\nContent-Length: %d\r\n\r\n" % size
        threading.Thread(target=client.sendall, args=[head + bytes(size)], daemon=True).start()
        assert answer.read().partition(b"\r\n\r\n")[2] == bytes(size)

    if "-fsanitize" not in (BUILD / "flags").read_text():
        assert peak_kib() - before < 6 * 1024


def test_an_upgrade_becomes_a_tunnel(proxy_to):
    def shout(peer):
        assert peer.hear().headers["Upgrade"] == "shout"
        peer.say(b"HTTP/1.1 101 Go\r\nConnection: upgrade\r\nUpgrade: shout\r\nX-Key: 1\r\n\r\n>")
        peer.say(peer.input.read().upper())

    proxy = proxy_to(shout)
    with proxy.connect() as client, client.makefile("rb") as answer:
        offer = b"Connection: Upgrade\r\nUpgrade: shout\r\n"
        client.sendall(b"GET / HTTP/1.1\r\nHost: a\r\n" + offer + b"\r\na")
        head = read_until(client, b"\r\n\r\n>")
        assert head.startswith(b"HTTP/1.1 101") and b"X-Key: 1" in head

        client.sendall(b"b")
        client.shutdown(socket.SHUT_WR)
        assert answer.read() == b"AB"
    assert proxy.log == ""


def test_a_reset_by_the_client_ends_the_upstream_exchange(proxy_to):
    events = queue.Queue()

    def hang(peer):
        if "/hang" not in peer.hear().line:
            return peer.say(reply(200, b"fresh"))
        events.put("heard")
        with pytest.raises(ConnectionResetError):
            peer.hear()
        events.put("reset")

    proxy = proxy_to(hang)
    with proxy.connect() as client:
        client.sendall(b"GET /hang HTTP/1.1\r\nHost: a\r\n\r\n")
        assert events.get(timeout=PATIENCE_SECONDS) == "heard"
        client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    assert events.get(timeout=PATIENCE_SECONDS) == "reset"
    assert [each.body for each in ask(proxy, "GET /")] == [b"fresh"]


@once
@pytest.mark.parametrize("answer", [b"", b"nonsense\r\n\r\n", reply(999)])
def test_an_upstream_that_fails_gives_502_and_a_log_line(proxy_to, answer):
    proxy = proxy_to(answering(answer))
    [response] = ask(proxy, "GET /")
    assert (response.status, response.body) == (502, b"Bad Gateway\n")
    assert "proxy GET" in proxy.log


@once
def test_an_upstream_that_stays_silent_gives_504(proxy_to):
    proxy = proxy_to(answering(b"", b""), "--timeout", "0.1")
    assert [each.status for each in ask(proxy, "GET /")] == [504]


def test_a_body_that_the_upstream_cuts_is_not_passed_on_as_whole(proxy_to):
    with pytest.raises((IncompleteRead, ConnectionError)):
        list(ask(proxy_to(answering(CHUNKED + b"1\r\nx\r\n")), "GET /"))


@once
def test_a_malformed_body_is_the_clients_fault(proxy_to):
    with proxy_to(lambda peer: peer.input.read()).connect() as client:
        client.sendall(b"POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n")
        assert read_until(client, b"\r\n").startswith(b"HTTP/1.1 400")


@once
def test_upstreams_take_turns_and_a_dead_one_is_passed_over(start_server, scripted, refusing_url):
    one, two = (scripted(answering(*[reply(200, name)] * 3)).url for name in (b"1", b"2"))
    proxy = start_server("proxy", *(f"--upstream={url}" for url in (one, refusing_url, two)))
    responses = ask(proxy, *["POST /"] * 4, body=b"x")
    assert [each.body for each in responses] == [b"1", b"2", b"2", b"1"]

    alone = start_server("proxy", "--upstream", refusing_url)
    assert [each.status for each in ask(alone, "GET /")] == [502]


@once
def test_both_sides_may_be_https(start_server, scripted, certificate, fetch):
    upstream = scripted(answering(reply(200, b"ok")), certificate.server_context())
    trust = ["--cacert", certificate.root]
    proxy = start_server("proxy", "--upstream", upstream.url, *trust, *certificate.flags)

    assert fetch(*trust, proxy.url) == b"ok"
    assert upstream.heard[0].headers["X-Forwarded-Proto"] == "https"


@pytest.mark.parametrize("flags", [[], ["--upstream", "127.0.0.1:80"]])
def test_a_missing_or_bad_upstream_is_a_failure_to_start(program, flags):
    command = [program("proxy"), "--listen", "127.0.0.1:0", *flags]
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    assert result.returncode != 0 and result.stdout == ""
    assert result.stderr.count("\n") == 1 and "upstream" in result.stderr
