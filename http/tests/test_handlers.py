"""Forms, cookies, events and the ready-made middleware, through the `outfitted` test program."""

import contextlib
import gzip
import json
import re
import signal
import zlib

import pytest
from http_clients import request
from testing.server import PATIENCE_SECONDS

one_configuration = pytest.mark.one_configuration
GZIP = ["-H", "Accept-Encoding: br, GZIP;q=0.5"]
MULTIPART = ["-H", "Content-Type: multipart/form-data; boundary=B"]
PART = b'--B\r\nContent-Disposition: form-data; name="a"\r\n\r\nx\r\n'


@pytest.fixture(scope="module")
def specimen_name():
    return "outfitted"


@one_configuration
def test_a_query_a_form_a_file_and_a_cookie_are_found_by_name(curl):
    assert curl("/lookup").text == "none|none|none|none"
    assert curl("/lookup?b&a=1+%2B%C3%BC&a=2", "-d", "a=x%26y").text == "1 +ü|x&y|none|none"

    fields = ["-F", 'a=@-;filename="../q\\"é.txt"', "-F", "a=text"]
    cookies = ["-H", 'Cookie: odd; aa=1;a="x=y z" ; a=2']
    assert curl("/lookup", *fields, *cookies).text == 'none|text|q"é.txt|x=y z'


@one_configuration
@pytest.mark.parametrize("path", ["/lookup", "/parts"])
@pytest.mark.parametrize(
    "flags, body, status, cause",
    [
        (MULTIPART, PART, 400, "part 1 ends without the closing boundary"),
        (MULTIPART, b"--C\r\n", 400, "the boundary that its Content-Type names is not in it"),
        (MULTIPART, PART + b"--B\r\n\r\n\r\n--B--", 400, "part 2 has no Content-Disposition"),
        (["-H", "Content-Type: multipart/form-data"], PART, 400, "has no boundary"),
        (["-H", "Content-Type: application/json"], b"{}", 415, "its Content-Type must be"),
    ],
)
def test_a_malformed_form_is_refused_with_its_cause(curl, path, flags, body, status, cause):
    response = curl(path, *flags, body=body)
    assert response.status == status and cause in response.text


@one_configuration
def test_a_malformed_query_is_refused_though_the_handler_does_not_check(curl):
    response = curl("/lookup?a=1&b=100%")
    assert response.status == 400 and "the query: field 2 has a % without" in response.text


def test_parts_are_streamed_and_what_is_unread_is_skipped(curl, tmp_path):
    (tmp_path / "big.png").write_bytes(b"P" + b"\r\n--" * 1_000_000)
    response = curl("/parts", "-F", f"f=@{tmp_path}/big.png", "-F", "e=", "-F", "t=z")
    assert response.text == "f|big.png|image/png|P\ne|none|text/plain|\nt|none|text/plain|z\n"


@one_configuration
def test_cookies_are_set_with_safe_defaults(curl):
    assert curl("/cookies?value=a+b").headers.get_all("Set-Cookie") == [
        'plain="a b"; Path=/; SameSite=Lax; HttpOnly',
        "gone=; Path=/; Max-Age=0; SameSite=Lax; HttpOnly",
        "full=a%20b; Path=/a; Domain=example.test; Max-Age=2; SameSite=None; Secure",
    ]


@one_configuration
@pytest.mark.parametrize("value", ["a%0D%0AX:1", "a%3B+Domain=x", "%22", "a" * 4096], ids=len)
def test_a_cookie_that_would_not_stay_text_is_refused(curl, value):
    response = curl(f"/cookies?value={value}")
    assert response.status == 500 and "Set-Cookie" not in response.headers


def test_an_event_keeps_every_kind_of_line_ending_inside_its_data(curl):
    response = curl("/event?name=n&data=a%0D%0A%0Devent:x%0A", *GZIP)
    assert response.headers["Content-Type"] == "text/event-stream"
    assert response.text == (
        "retry: 2000\nevent: n\nid: 7\ndata: a\ndata: \ndata: event:x\ndata: \n\n"
    )


@one_configuration
@pytest.mark.parametrize("count", [560, 573, 574, 580, 5000])
def test_an_event_of_any_size_arrives_whole(curl, count):
    text = curl("/event?name=n&data=" + "%0A" * count).text
    assert text == "retry: 2000\nevent: n\nid: 7\n" + "data: \n" * (count + 1) + "\n"


@one_configuration
def test_an_event_name_with_a_line_ending_aborts_the_stream(lone_curl):
    done = lone_curl.run("/event?name=a%0Adata:x&data=d")
    assert done.returncode != 0 and done.stdout == b""
    assert "its name or its ID has CR or LF" in lone_curl.server.log


def test_text_is_compressed_for_a_client_that_accepts_it(curl):
    response = curl("/text?size=300000&ETag=%22e%22", *GZIP)
    assert gzip.decompress(response.body) == b"7".rjust(300000, b"0")
    assert response.headers["ETag"] == 'W/"e"' and response.headers["Vary"] == "Accept-Encoding"


@one_configuration
@pytest.mark.parametrize(
    "query, accepted",
    [
        ("", ""),
        ("", "*, gzip;q=0.0"),
        ("size=255", "gzip"),
        ("Content-Type=image/png", "gzip"),
        ("Cache-Control=no-transform", "gzip"),
        ("Content-Encoding=br", "gzip"),
    ],
)
def test_other_replies_are_not_compressed(curl, query, accepted):
    response = curl(f"/text?{query}", "-H", f"Accept-Encoding: {accepted}")
    assert int(response.body) == 7 and response.headers["Content-Encoding"] != "gzip"


def test_compression_holds_no_piece_of_a_stream_back(client):
    client.send(request("POST /hold", "Content-Length: 1", "Accept-Encoding: gzip"))
    assert client.read_head().headers["Content-Encoding"] == "gzip"

    inflater = zlib.decompressobj(31)
    assert inflater.decompress(client.read_chunk()) == b"begun"
    client.send(b"x")
    inflater.decompress(b"".join(iter(client.read_chunk, b"")))
    assert inflater.eof


def test_compression_starts_afresh_after_a_cut_reply_and_a_whole_one(start_server, connect):
    server = start_server("outfitted")
    leaver, client = connect(server), connect(server)
    leaver.send(request("POST /hold", "Content-Length: 1", "Accept-Encoding: gzip"))
    leaver.read_head()
    leaver.read_chunk()
    leaver.reset()

    for size in [300, 70000, 300]:
        response = client.ask(f"GET /text?size={size}", "Accept-Encoding: gzip")
        assert gzip.decompress(response.body) == b"7".rjust(size, b"0")


def cors_headers(response):
    prefix = "access-control-"
    lowered = {name.lower(): value for name, value in response.headers.items()}
    return {name.removeprefix(prefix): lowered[name] for name in lowered if name.startswith(prefix)}


def preflight(curl, path, origin):
    wishes = ["Access-Control-Request-Method: PUT", "Access-Control-Request-Headers: x-b"]
    return curl(path, "-XOPTIONS", f"-HOrigin: {origin}", *(f"-H{wish}" for wish in wishes))


@one_configuration
def test_cors_admits_the_listed_origins_and_no_others(curl):
    marks = {
        "allow-origin": "https://a.test",
        "allow-credentials": "true",
        "expose-headers": "X-Request-ID",
    }
    allowed = {**marks, "allow-methods": "PUT", "allow-headers": "x-b", "max-age": "600"}
    response = preflight(curl, "/friends", "https://a.test")
    assert (response.status, cors_headers(response)) == (204, allowed)

    response = curl("/friends/fail", "-HOrigin: https://a.test")
    assert (response.status, cors_headers(response)) == (500, marks)

    for stranger in ["https://a.test.example", "http://a.test", "null", "*"]:
        assert preflight(curl, "/friends", stranger).status == 403
        response = curl("/friends", "-XPUT", f"-HOrigin: {stranger}")
        assert cors_headers(response) == {} and "Origin" in response.headers.get_all("Vary")


@one_configuration
def test_cors_for_every_origin_never_carries_credentials(lone_curl):
    expected = {"allow-origin": "*", "allow-methods": "GET", "allow-headers": "X-A"}
    assert cors_headers(preflight(lone_curl, "/anyone", "null")) == {**expected, "max-age": "600"}

    response = lone_curl("/reckless", "-HOrigin: https://a.test")
    assert (response.status, cors_headers(response)) == (500, {})
    assert "name the origins instead of *" in lone_curl.server.log


def test_a_deadline_ends_only_what_outlasts_it(curl, client):
    assert [curl(path).status for path in ["/late", "/timely", "/timely/fail"]] == [503, 200, 500]

    client.send(request("POST /late/begun", "Content-Length: 1"))
    with pytest.raises(ConnectionResetError):
        client.rest()


def test_a_concurrency_limit_refuses_the_excess_until_a_request_ends(start_server, connect):
    server = start_server("outfitted")
    holders = [connect(server), connect(server)]
    for holder in holders:
        holder.send(request("POST /hold", "Content-Length: 1"))
        assert holder.read_head().status == 200

    response = connect(server).ask("GET /hold")
    assert (response.status, response.headers["Retry-After"]) == (503, "1")

    holders[0].send(b"x")
    assert b"".join(iter(holders[0].read_chunk, b"")) == b"begun"
    assert holders[0].reader.readline() == b"\r\n"
    assert holders[0].ask("GET /hold").status == 200
    holders[1].reset()


@one_configuration
def test_a_request_id_is_kept_if_it_is_plain_and_made_otherwise(curl):
    def id_for(given, path="/text"):
        return curl(path, "-H", f"X-Request-ID: {given}").headers["X-Request-ID"]

    assert id_for("abc-1", "/timely/fail") == "abc-1"
    made = {id_for(""), id_for("a b"), id_for("a" * 129), id_for("", "/absent")}
    assert len(made) == 4 and all(re.fullmatch("[0-9A-F]{32}", each) for each in made)


def test_the_access_log_keeps_a_clients_text_inside_its_json(start_server, connect):
    server = start_server("outfitted")
    response = connect(server).ask("GET /logged", 'User-Agent: "\\\té', f"Referer: {'é' * 9000}")

    entry = json.loads(server.read_line())
    assert entry["user_agent"].encode("latin-1").decode() == '"\\\té'
    assert entry["referer"].endswith("...")
    assert entry["request_id"] == response.headers["X-Request-ID"]
    assert (entry["client"], entry["status"], entry["bytes"]) == ("127.0.0.1", 200, 1000)


def flood_log(client, count):
    for _ in range(count // 500):
        client.send(request("GET /logged?size=1") * 500)
        for _ in range(500):
            while client.reader.readline() != b"\r\n":
                pass
            assert client.reader.read(1) == b"7"


def test_the_access_log_is_written_out_before_the_server_exits(start_server, connect):
    server = start_server("outfitted")
    with contextlib.closing(connect(server)) as client:
        flood_log(client, 2000)

    server.process.send_signal(signal.SIGTERM)
    assert len([json.loads(line) for line in server.process.stdout.read().splitlines()]) == 2000


@one_configuration
def test_a_log_that_nobody_reads_drops_lines_and_counts_them(start_server, connect):
    server = start_server("outfitted")
    client = connect(server)
    flood_log(client, 20000)

    with open(server.process.stdout.fileno(), "rb", closefd=False) as log:
        lines = [log.readline() for _ in range(10000)]
        client.ask("GET /logged")
        client.close()
        server.process.send_signal(signal.SIGTERM)
        dropped = [json.loads(line).get("dropped") for line in lines + log.readlines()]
    assert 0 < sum(filter(None, dropped)) == 20001 - dropped.count(None)


@one_configuration
def test_a_log_that_nobody_reads_does_not_keep_the_server_from_exiting(start_server, connect):
    server = start_server("outfitted")
    with contextlib.closing(connect(server)) as client:
        flood_log(client, 2000)

    server.process.send_signal(signal.SIGTERM)
    assert server.process.wait(PATIENCE_SECONDS) == 0
