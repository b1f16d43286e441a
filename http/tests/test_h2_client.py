"""The client's HTTP/2, through `fetch` and `proxy`: against Weft, and against scripted frames."""

import contextlib
import queue
import random
import socket

import pytest
from h2_frames import PREFACE, Endpoint, Error, Type, data, frame, goaway, reset
from http_clients import Curl
from testing.scripted import answering, reply
from testing.server import PATIENCE_SECONDS

once = pytest.mark.one_configuration
NOISE = random.Random(1).randbytes(3_000_000)
OK = [(":status", "200")]


@pytest.fixture
def framed(scripted):
    """framed(SCRIPT...) runs one for each connection in turn, once a head has come on stream 1.

    Its next_end() gives a connection's Endpoint, once the client has left it.
    """

    def start(*scripts):
        turns, ends = iter(scripts), queue.Queue()

        def converse(peer):
            assert peer.socket.recv(len(PREFACE), socket.MSG_WAITALL) == PREFACE
            with contextlib.closing(Endpoint(peer.socket)) as end:
                end.until(lambda: end.streams[1].sections)
                next(turns)(end)
                with contextlib.suppress(ConnectionError):
                    while end.step():
                        pass
            ends.put(end)

        server = scripted(converse)
        server.next_end = lambda: ends.get(timeout=PATIENCE_SECONDS)
        return server

    return start


def echo(end, stream=1):
    end.send(end.section(stream, OK, end=False) + data(stream, bytes(end.read(stream).body)))


@once
def test_the_request_has_only_fields_that_http2_allows_and_ends_without_a_reset(fetch, framed):
    server = framed(echo)
    fields = ["Upgrade: x", "Proxy-Connection: x", "TE: gzip", "Host: other", "X-Mixed: Case"]
    fetch("--http2", *(f"-H{field}" for field in fields), f"{server.url}/a?b")

    request = server.next_end().streams[1]
    assert request.error is None
    assert request.head == {
        ":method": "GET",
        ":authority": "other",
        ":scheme": "http",
        ":path": "/a?b",
        "x-mixed": "Case",
        "user-agent": "Weft",
        "accept-encoding": "gzip",
    }


@once
def test_interim_heads_are_skipped(fetch, framed):
    def hint_first(end):
        end.send(end.section(1, [(":status", "103"), ("link", "</a>")], end=False))
        end.send(end.section(1, [*OK, ("x-a", "1")]))

    assert fetch("--http2", "-i", framed(hint_first).url) == b"HTTP/2 200 OK\r\nx-a: 1\r\n\r\n"


def test_a_post_that_was_refused_is_sent_again(fetch, framed):
    def refuse_the_stream(end):
        end.send(reset(1, Error.REFUSED_STREAM))
        echo(end, 3)

    server = framed(lambda end: end.send(goaway(0)), refuse_the_stream)
    assert fetch("--http2", "-d", "once", server.url) == b"once"
    assert server.connection_count == 2


@once
def test_a_stream_that_a_goaway_accepted_is_finished(fetch, framed):
    server = framed(lambda end: (end.send(goaway(1)), echo(end)))
    assert fetch("--http2", "-d", "once", server.url) == b"once"


@pytest.mark.parametrize("status, error", [(401, Error.NO_ERROR), (200, Error.CANCEL)])
def test_a_whole_reply_is_kept_when_the_upload_is_reset(fetch, framed, status, error):
    def answer_early(end):
        head = end.section(1, [(":status", str(status))], end=False)
        end.send(head + data(1, b"early") + reset(1, error))

    assert fetch("--http2", "-d", "@-", framed(answer_early).url, stdin=NOISE) == b"early"


@once
@pytest.mark.parametrize(
    "frames, complaint",
    [
        (lambda end: reset(1, Error.INTERNAL_ERROR), "reset with INTERNAL_ERROR"),
        (lambda end: end.section(1, OK, end=False) + reset(1, Error.NO_ERROR), "reset"),
        (lambda end: end.section(1, [*OK, ("content-length", "5")]), "not valid HTTP/2"),
        (lambda end: end.section(1, [*OK, *[("x-a", "1")] * 300]), "too many fields"),
        (lambda end: frame(Type.DATA), "not valid HTTP/2"),
    ],
    ids=["reset", "cut", "short", "fields", "malformed"],
)
def test_a_failure_says_why_and_is_not_retried(fetch, framed, frames, complaint):
    server = framed(lambda end: end.send(frames(end)))
    assert complaint in fetch("--http2", "-d", "x", server.url, fails=True)
    assert server.connection_count == 1


@once
def test_a_server_without_http2_is_used_unless_it_is_required(fetch, scripted, certificate):
    server = scripted(answering(reply(200, b"old")), certificate.server_context())
    assert fetch("--cacert", certificate.root, server.url) == b"old"

    complaint = fetch("--cacert", certificate.root, "--http2", server.url, fails=True)
    assert "did not agree to speak HTTP/2" in complaint


def test_tls_agrees_on_http2_by_default_on_both_sides_of_a_proxy(start_server, fetch, certificate):
    upstream = start_server("specimen", *certificate.flags)
    trust = ["--cacert", certificate.root]
    assert fetch(*trust, "-i", upstream.url).startswith(b"HTTP/2 200")

    proxy = start_server("proxy", "--upstream", upstream.url, *trust, *certificate.flags)
    assert fetch(*trust, "-d", "@-", f"{proxy.url}/echo", stdin=NOISE) == NOISE
    for version in "--http1.1", "--http2":
        response = Curl(proxy, [version, *trust])("/pieces/-1")
        assert (response.text, response.trailers) == ("xy", b"x-sum: 2\r\n")
