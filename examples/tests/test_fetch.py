"""The `fetch` example, and through it the client on real sockets."""

import gzip
import queue
import random
import threading

import pytest
from testing.scripted import answering, reply
from testing.server import PATIENCE_SECONDS

once = pytest.mark.one_configuration
NOISE = random.Random(1).randbytes(3_000_000)
GZIP = "Content-Encoding: gzip"


@pytest.fixture(scope="module")
def httpbin(start_shared_server):
    return start_shared_server("httpbin")


@once
def test_any_complete_response_is_a_success(fetch, scripted):
    server = scripted(answering(reply(404, b"absent", "X-One: 1")))
    output = fetch("-i", "-X", "PUT", "-H", "X-Two:  2 ", f"{server.url}/a b?c#d")

    assert output == b"HTTP/1.1 404 Not Found\r\nContent-Length: 6\r\nX-One: 1\r\n\r\nabsent"
    assert server.heard[0].line == "PUT /a%20b?c HTTP/1.1"
    assert dict(server.heard[0].headers) == {
        "Host": server.url.removeprefix("http://"),
        "X-Two": "2",
        "User-Agent": "Weft",
        "Accept-Encoding": "gzip",
        "Content-Length": "0",
    }


@pytest.mark.parametrize("size", [0, 100_000, len(NOISE)])
def test_a_file_and_the_input_are_sent_unchanged(fetch, httpbin, tmp_path, size):
    (tmp_path / "body").write_bytes(NOISE[:size])
    assert fetch("-d", f"@{tmp_path}/body", f"{httpbin.url}/echo") == NOISE[:size]
    assert fetch("-d", "@-", f"{httpbin.url}/echo", stdin=NOISE[:size]) == NOISE[:size]


def test_a_refusal_during_an_upload_is_printed(fetch, scripted):
    done = threading.Event()

    def refuse(peer):
        peer.hear()
        peer.say(reply(403, b"no"))
        done.wait(PATIENCE_SECONDS)

    assert fetch("-d", "@-", scripted(refuse).url, stdin=bytes(16 << 20)) == b"no"
    done.set()


@once
def test_a_failure_is_one_line_that_says_why(fetch, scripted, refusing_url, tmp_path):
    def complaint(*replies):
        return fetch(scripted(answering(*replies)).url, fails=True)

    assert "refused" in fetch(refusing_url, fails=True)
    assert "must begin with http://" in fetch("127.0.0.1", fails=True)
    assert "absent" in fetch("-d", f"@{tmp_path}/absent", refusing_url, fails=True)
    assert "malformed" in complaint(b"SSH-2.0\r\n")
    assert "within the body" in complaint(reply(200, b"whole")[:-1])
    assert "too large" in complaint(reply(200, b"", "Long: " + "x" * 70_000))
    assert "interim" in complaint(b"HTTP/1.1 102 Processing\r\n\r\n" * 40)
    assert "not valid gzip" in complaint(reply(200, b"plain text", GZIP))
    assert "gzip data ends" in complaint(reply(200, gzip.compress(b"text")[:-1], GZIP))


@once
def test_max_time_covers_the_body(fetch, scripted):
    server = scripted(answering(reply(200, b"whole")[:-1], b""))
    assert "timed out" in fetch("--max-time", "0.1", server.url, fails=True)


@once
def test_gzip_is_decoded_unless_the_caller_asked_for_it(fetch, scripted):
    text = NOISE[:50_000] + bytes(1_000_000)
    coded = gzip.compress(text) + gzip.compress(b"second member")
    server = scripted(answering(reply(200, coded, GZIP)))

    assert fetch("-i", server.url) == b"HTTP/1.1 200 OK\r\n\r\n" + text + b"second member"
    assert fetch("-H", "accept-encoding: gzip", server.url) == coded


@once
@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_a_redirect_keeps_a_post_only_where_it_says_so(fetch, scripted, status):
    server = scripted(answering(reply(status, b"moved", "Location: ../b"), reply(200, b"there")))
    assert fetch("-d", "data", f"{server.url}/x/a") == b"moved"
    assert fetch("-L", "-d", "data", f"{server.url}/x/a") == b"there"

    last, keeps = server.heard[-1], status >= 307
    assert last.line == f"{'POST' if keeps else 'GET'} /b HTTP/1.1"
    assert ("Content-Type" in last.headers, "Content-Length" in last.headers) == (keeps, keeps)


@once
def test_credentials_follow_a_redirect_only_within_their_origin(fetch, scripted):
    other = scripted(answering(reply(200, b"there")))
    hops = [reply(302, b"", f"Location: {location}") for location in ("/b", other.url)]
    first = scripted(answering(*hops))
    secrets = {"Authorization", "Cookie", "X-Api-Key"}

    headers = ["-HCookie: a", "-HX-Api-Key: b", "-HHost: first.test", "-HAccept: text/plain"]
    assert fetch("-L", *headers, first.url.replace("//", "//al:p%40ss@")) == b"there"

    assert first.heard[1].headers["Authorization"] == "Basic YWw6cEBzcw=="
    assert secrets <= set(first.heard[1].headers)
    assert set(other.heard[0].headers) == {"Host", "Accept", "User-Agent", "Accept-Encoding"}
    assert other.url.endswith(other.heard[0].headers["Host"])


@once
def test_a_redirect_that_leads_nowhere_is_a_failure(fetch, scripted):
    circle = scripted(answering(*[reply(302, b"", "Location: /")] * 20))
    assert "more than 10 redirects" in fetch("-L", circle.url, fails=True)
    assert len(circle.heard) == 11

    foreign = scripted(answering(reply(302, b"", "Location: gopher://127.0.0.1/")))
    assert "cannot be followed" in fetch("-L", foreign.url, fails=True)


@once
def test_a_stream_that_has_been_sent_is_not_redirected(fetch, scripted):
    def redirect(peer):
        peer.hear()
        while peer.input.readline() not in (b"\r\n", b""):
            pass
        peer.say(reply(307, b"moved", "Location: /b"))

    assert fetch("-L", "-d", "@-", scripted(redirect).url, stdin=b"data") == b"moved"


@once
def test_https_needs_a_trusted_certificate(fetch, scripted, certificate, authority):
    server = scripted(answering(reply(200, b"ok")), certificate.server_context())
    assert fetch("--cacert", certificate.root, server.url) == b"ok"
    assert fetch(server.url, env={"SSL_CERT_FILE": str(certificate.root)}) == b"ok"

    stranger = authority.issue("stranger", "DNS:stranger.test")
    server = scripted(answering(reply(200, b"ok")), stranger.server_context())
    assert "certificate" in fetch("--cacert", certificate.root, server.url, fails=True)
    assert server.heard == []


def test_tls_that_ends_without_a_goodbye_fails_a_body_that_may_be_cut(fetch, scripted, certificate):
    def outcome(answer, fails):
        server = scripted(answering(answer), certificate.server_context())
        return fetch("--cacert", certificate.root, server.url, fails=fails)

    assert outcome(reply(200, b"whole", "Connection: close"), fails=False) == b"whole"
    assert "close_notify" in outcome(reply(200, b"whole")[:-2], fails=True)
    assert "close_notify" in outcome(b"HTTP/1.1 200 OK\r\n\r\nwhole?", fails=True)


@pytest.mark.parametrize("connection", ["close", "keep-alive"])
def test_the_client_says_its_own_goodbye(fetch, scripted, certificate, connection):
    endings = queue.Queue()

    def await_goodbye(peer):
        answering(reply(200, b"ok", f"Connection: {connection}"))(peer)
        peer.socket.unwrap()
        endings.put("close_notify")

    server = scripted(await_goodbye, certificate.server_context())
    assert fetch("--cacert", certificate.root, server.url) == b"ok"
    assert endings.get(timeout=PATIENCE_SECONDS) == "close_notify"
