"""HTTP/1.1 on the wire: framing, pipelining, early replies and upgrades."""

import socket
import threading

import pytest
from http_clients import request

once = pytest.mark.one_configuration
CHUNKED = "Transfer-Encoding: chunked"


def assert_closes_with(client, status):
    response = client.read()
    assert (response.status, response.headers["Connection"]) == (status, "close")
    assert client.rest() == b""
    return response


def test_a_half_closed_client_gets_a_slow_reply(client):
    client.send(request("GET /sleep/30"))
    client.socket.shutdown(socket.SHUT_WR)
    assert client.read().text == "slept 30"
    assert client.rest() == b""


def test_pipelined_replies_keep_their_order(client):
    client.send(request("GET /sleep/20") + request("GET /") + request("GET /pieces/-1") * 2)
    assert [client.read().text for _ in range(4)] == ["slept 20", "home", "xy", "xy"]


def test_a_long_pipeline_is_answered_in_full(client):
    numbers = range(5000)
    requests = b"".join(request(f"GET /page/{number}{'x' * 500}") for number in numbers)
    sender = threading.Thread(target=client.send, args=[requests])
    sender.start()
    assert all(client.read().text == f"<p>{number}{'x' * 500}</p>" for number in numbers)
    sender.join()


def test_replies_before_a_bad_request_arrive(client):
    client.send(request("GET /") + b"nonsense\r\n\r\n" + request("GET /"))
    assert client.read().text == "home"
    assert_closes_with(client, 501)


def test_a_request_that_arrives_a_byte_at_a_time_is_the_same(client):
    for byte in request("POST /trailers", CHUNKED, body=b"2\r\nhi\r\n0\r\nX-Sum: 9\r\n\r\n"):
        client.send(bytes([byte]))
    assert client.read().text == f"Host: h\n{CHUNKED}\n--\nX-Sum: 9\n"


@once
@pytest.mark.parametrize("line", ["HEAD /absent", "HEAD /", "HEAD /pieces/-1", "HEAD /pieces/2"])
def test_head_gets_no_body(client, line):
    client.send(request(line) + request("GET /"))
    client.read_head()
    assert client.read().text == "home"


@once
@pytest.mark.parametrize("status", [204, 304])
def test_a_status_without_a_body_gets_neither_body_nor_length(client, status):
    assert "Content-Length" not in client.ask(f"GET /status/{status}").headers
    assert client.ask("GET /").text == "home"


@once
@pytest.mark.parametrize(
    "framing, body", [(CHUNKED, b"2\r\nhi\r\n0\r\n\r\n"), ("Content-Length: 2", b"hi")]
)
def test_an_offer_of_h2c_is_ignored(client, framing, body):
    offer = ["Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c", framing]
    client.send(request("POST /body", *offer, body=body) + request("GET /"))
    assert [client.read().text for _ in range(2)] == ["hi", "home"]


@once
def test_large_cookies_fit_the_default_limit(client):
    cookie = "Cookie: " + "c" * 40_000
    assert cookie in client.ask("GET /headers", cookie).text


@once
@pytest.mark.parametrize(
    "sent, status",
    [
        (request("GET /", *["A: b"] * 130)[:-2], 431),
        (request("GET /", "A: " + "b" * 70_000), 431),
        (request("GET /" + "a" * 70_000), 414),
        (request("GET /?q=ü"), 400),
        (request("REINDEX /"), 501),
        (request("CONNECT h:1"), 501),
        (request("GET /", version="2.0"), 505),
        (request("GET /", "Host: other"), 400),
        (request("POST /body", CHUNKED, body=b"zz\r\n"), 400),
        (request("POST /lines", CHUNKED, body=b"1\r\nab"), 400),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_gets_its_status_and_disturbs_no_other(specimen, connect, sent, status):
    bystander, client = connect(specimen), connect(specimen)
    client.send(sent)
    assert_closes_with(client, status)
    assert bystander.ask("GET /").text == "home"


@once
@pytest.mark.parametrize("sent", [b"GET / HT", request("POST /body", "Content-Length: 9")])
def test_a_request_that_is_cut_short_gets_400(client, sent):
    client.send(sent)
    client.socket.shutdown(socket.SHUT_WR)
    assert "the connection ended within" in assert_closes_with(client, 400).text


@pytest.mark.parametrize(
    "line, status", [("PUT /body", 413), ("POST /status/403", 403), ("?", 400)]
)
def test_an_early_reply_survives_a_large_upload(client, line, status):
    size = 8 * 1024 * 1024
    client.send(request(line, f"Content-Length: {size}", body=bytes(size)))
    assert_closes_with(client, status)


def test_a_small_unread_body_keeps_the_connection(client):
    assert "Connection" not in client.ask("POST /status/200", "Content-Length: 3").headers
    client.send(b"abc" + request("POST /status/200", CHUNKED, body=b"1\r\na\r\n0\r\n\r\n"))
    assert client.read().status == 200
    assert client.ask("GET /").text == "home"


@pytest.mark.parametrize("path", ["/body", "/echo"])
def test_100_continue_comes_when_the_handler_reads(client, path):
    assert client.ask(f"POST {path}", "Expect: 100-continue", "Content-Length: 3").status == 100
    client.send(b"abc")
    assert client.read().text == "abc"
    assert client.ask("GET /").text == "home"


@once
@pytest.mark.parametrize("line, status", [("POST /status/403", 403), ("PUT /body", 413)])
def test_a_final_status_takes_the_place_of_100_continue(client, line, status):
    client.send(request(line, "Expect: 100-continue", "Content-Length: 5000"))
    assert_closes_with(client, status)


@once
def test_http_1_0_gets_no_chunks_and_keeps_alive_only_on_request(client):
    kept = client.ask("GET /", "Connection: keep-alive", version="1.0")
    assert kept.headers["Connection"] == "keep-alive"

    streamed = client.ask("GET /pieces/-1", "Connection: keep-alive", version="1.0")
    assert (streamed.headers["Connection"], client.rest()) == ("close", b"xy")


@once
@pytest.mark.parametrize(
    "sent", [request("GET /", "Connection: close\t"), request("GET /set/Connection/close")]
)
def test_either_side_can_ask_to_close(client, sent):
    client.send(sent + request("GET /"))
    assert_closes_with(client, 200)


def test_both_bodies_flow_at_once(client):
    client.send(request("POST /echo", CHUNKED))
    client.read_head()
    for word in [b"one", b"two"]:
        client.send(b"3\r\n" + word + b"\r\n")
        assert client.read_chunk() == word


def test_a_client_that_does_not_read_is_held_back(client):
    client.send(request("POST /echo", f"Content-Length: {2**40}"))
    client.socket.settimeout(0.2)
    with pytest.raises(TimeoutError):
        for _ in range(256):
            client.send(bytes(1024 * 1024))
    client.reset()


def test_a_body_longer_than_declared_never_reaches_the_next_response(client):
    client.send(request("GET /pieces/0") + request("GET /"))
    assert client.read().headers["Content-Length"] == "0"
    with pytest.raises(ConnectionResetError):
        client.reader.read(1)


def test_an_upgrade_hands_over_the_bytes_that_came_with_the_request(client):
    response = client.ask("GET /upgrade", "Connection: Upgrade", "Upgrade: x, Echo", body=b"early")
    assert (response.status, response.headers["Upgrade"]) == (101, "echo")
    assert response.headers["Connection"] == "Upgrade"

    client.send(b" late")
    client.socket.shutdown(socket.SHUT_WR)
    assert client.rest() == b"early late"


@once
def test_an_upgrade_must_be_offered(client):
    assert client.ask("GET /upgrade", "Upgrade: echo").status == 426
    assert client.ask("OPTIONS *").status == 204


def test_a_connection_said_to_stay_outlasts_a_long_unread_chunked_body(client):
    body = b"100000\r\n" + bytes(0x100000) + b"\r\n0\r\n\r\n"
    response = client.ask("POST /absent", "Transfer-Encoding: chunked", body=body)
    assert response.status == 404 and "Connection" not in response.headers
    assert client.ask("GET /").text == "home"
