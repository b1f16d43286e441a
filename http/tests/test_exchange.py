"""What handlers and middleware do, as a client of any version of HTTP sees it."""

import random
import time
from email.utils import parsedate_to_datetime

import pytest
from http_clients import request

once = pytest.mark.one_configuration
CHUNKED = ["-H", "Transfer-Encoding: chunked"]
LARGE = random.Random(1).randbytes(3_000_000)


@once
def test_a_reply_has_the_default_headers(curl):
    before = time.time()
    response = curl("/")
    assert (response.status, response.text) == (200, "home")
    assert response.headers["Server"] == "Weft"
    assert response.headers["Content-Type"] == "text/plain; charset=utf-8"
    assert response.headers["Content-Length"] == "4"
    assert before - 2 <= parsedate_to_datetime(response.headers["Date"]).timestamp() <= time.time()


@once
def test_a_handler_sees_the_head(curl):
    response = curl("/describe/a%20b/c/d%2F?x=%20", "-X", "PATCH", "-H", "Host: example:1")
    assert response.text == (
        "PATCH|example:1|/describe/a%20b/c/d%2F|x=%20|/describe/{name}/{rest...}|a b|c/d/"
    )
    assert "x-a: 1\nx-a: 2\n" in curl("/headers", "-H", "x-a: 1", "-H", "x-a: 2").text


@once
def test_the_server_answers_what_no_route_does(curl):
    assert curl("/absent").status == 404
    assert curl("/describe/a/../b").status == 400
    assert curl("/page/%zz").status == 400

    for method, status in [("DELETE", 405), ("OPTIONS", 204)]:
        response = curl("/gate", "-X", method)
        assert (response.status, response.headers["Allow"]) == (status, "GET, HEAD, POST, OPTIONS")


@once
def test_headers_are_replaced_added_and_removed(curl):
    assert curl("/set/content-type/text%2Fcsv").headers.get_all("Content-Type") == ["text/csv"]
    assert curl("/set/Content-Length/99").headers.get_all("Content-Length") == ["3"]

    headers = curl("/cookies").headers
    assert headers.get_all("Set-Cookie") == ["a=1", "b=2"]
    assert "Server" not in headers


@once
@pytest.mark.parametrize("path", ["/set/X-A/b%0D%0AEvil:%201", "/redirect/a%0AEvil:%201"])
def test_a_line_break_in_a_header_fails_the_request(lone_curl, path):
    response = lone_curl(path)
    assert response.status == 500
    assert "Evil" not in response.headers
    assert "its value has CR, LF" in lone_curl.server.log


@once
def test_redirects_and_escaped_pages(curl):
    response = curl("/redirect//there")
    assert (response.status, response.headers["Location"]) == (303, "/there")
    assert curl("/page/%3Cb%3E%26").text == "<p>&lt;b&gt;&amp;</p>"


@pytest.mark.parametrize("framing", [[], CHUNKED], ids=["sized", "chunked"])
def test_a_whole_body_is_read_up_to_its_limit(curl, framing):
    limit = 1024 * 1024
    assert curl("/body", *framing, body=LARGE[:limit]).body == LARGE[:limit]

    refused = curl("/body", *framing, body=LARGE[: limit + 1])
    assert (refused.status, str(limit) in refused.text) == (413, True)
    assert curl("/body", "-X", "PUT", *framing, body=LARGE[:4097]).status == 413


@pytest.mark.parametrize("framing", [[], CHUNKED], ids=["sized", "chunked"])
def test_a_streamed_body_has_no_limit(curl, framing):
    assert curl("/echo", *framing, body=LARGE).body == LARGE
    assert curl("/lines", *framing, body=b"line\r\n" * 100_000).text == "100000"


@once
def test_a_body_that_was_read_whole_can_still_be_streamed(curl):
    assert curl("/echo", "-X", "PUT", body=b"again").body == b"again"
    assert curl("/echo", body=b"").body == b""


def test_an_empty_write_does_not_end_a_body_and_trailers_follow_it(curl):
    response = curl("/pieces/-1")
    assert (response.text, response.trailers.lower()) == ("xy", b"x-sum: 2\r\n")
    assert curl("/pieces/2").text == "xy"


@pytest.mark.parametrize("how", ["half-close", "close"])
def test_a_body_that_its_handler_closes_arrives_whole(curl, how):
    assert curl(f"/end/{how}").body == bytes(1_000_000)


def test_a_plain_handler_can_stream_or_continue_as_a_task(curl):
    assert curl("/plain-stream").text == "at once"
    assert curl("/continue").text == "continued"


@pytest.mark.parametrize("size, flags", [(10, []), (5_000_000, []), (5_000_000, ["-I"])])
def test_a_borrowed_body_is_released(curl, size, flags):
    response = curl(f"/lend/{size}", *flags)
    assert response.headers["Content-Length"] == str(size)
    assert flags or response.body == b"b" * size
    assert curl.server.read_line() == "released\n"


@once
@pytest.mark.parametrize(
    "path, logged",
    [
        ("/fail", "GET /fail: open the vault: it is jammed"),
        ("/forget", "GET /forget: the handler ended without a reply"),
        ("/status/99", "the status must be from 200 to 599"),
    ],
)
def test_a_failure_is_logged_and_the_client_learns_nothing_of_it(lone_curl, path, logged):
    response = lone_curl(path)
    assert (response.status, response.text) == (500, "Internal Server Error\n")
    assert "Cache-Control" not in response.headers
    assert logged in lone_curl.server.log


@once
def test_a_flood_of_failures_on_one_route_does_not_hide_another(start_server, connect):
    server = start_server("specimen")
    client = connect(server)
    client.send(request("GET /fail") * 200 + request("GET /forget"))
    assert [client.read().status for _ in range(201)] == [500] * 201
    assert "GET /forget" in server.log and server.log.count("GET /fail") < 200


@once
def test_a_205_has_no_body(client, curl):
    client.send(request("GET /status/205") + request("GET /"))
    assert client.read_head().headers["Content-Length"] == "0"
    assert client.read().text == "home"
    assert curl("/status/205").body == b""


@once
def test_misuse_is_named_in_the_log(lone_curl):
    assert lone_curl("/unread", body=b"x").status == 500
    assert "set `reads_body`" in lone_curl.server.log
    assert lone_curl("/twice").text == "first"
    assert "a reply has begun already" in lone_curl.server.log


@pytest.mark.parametrize(
    "path, logged",
    [
        ("/fail-midway", "read the rest: it is lost"),
        ("/pieces/3", "3 bytes were declared and 2 written"),
        ("/end/abort", "write the reply's body: it was aborted"),
    ],
)
def test_a_failure_after_the_head_aborts_the_response(lone_curl, path, logged):
    assert lone_curl.run(path).returncode != 0
    assert logged in lone_curl.server.log


def test_middleware_can_wait_answer_early_and_pass_a_value_on(curl):
    assert curl("/teams/red/me", "-H", "X-User: ada").text == "ada of red"

    refused = curl("/teams/red/me")
    assert (refused.status, refused.text) == (401, "Unauthorized: say who you are\n")
    assert refused.headers["WWW-Authenticate"] == "Specimen"
    assert "Content-Encoding" not in refused.headers


def test_middleware_can_stand_around_the_handler(curl):
    assert curl("/hurried/now").text == "in time"
    late = curl("/hurried/600000")
    assert (late.status, late.text) == (504, "too slow")


@once
@pytest.mark.parametrize(
    "path, status, size",
    [("/", 200, 4), ("/absent", 404, 10), ("/fail", 500, 22), ("/doubled/2", 200, 5)],
)
def test_hooks_see_the_head_and_the_final_size(curl, path, status, size):
    assert curl(path, "-H", "X-Observe: 1").headers["X-Seen"] == str(status)
    assert curl.server.read_line() == f"{path} {status} {size} complete\n"


@once
def test_a_filter_sees_whole_and_streamed_bodies(curl):
    assert curl("/doubled/whole").text == "aabb."
    assert curl("/doubled/2").text == "xxyy."
    assert "Content-Length" not in curl("/doubled/whole", "-I").headers


def test_state_is_per_application_and_per_worker(curl):
    assert curl("/state").text == "the application's, this worker's"
