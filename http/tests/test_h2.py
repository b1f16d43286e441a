"""What is particular to the server's HTTP/2, frame by frame."""

import contextlib
import signal
import socket
import subprocess

import pytest
from h2_frames import (
    END_HEADERS,
    LARGEST,
    MAX_FRAME,
    PREFACE,
    Client,
    Endpoint,
    Error,
    Setting,
    Type,
    credit,
    data,
    frame,
    reset,
)
from http_clients import request
from testing.server import PATIENCE_SECONDS

once = pytest.mark.one_configuration
OBSERVED = ("x-observe", "1")
RESET_BURST = 1000


@pytest.fixture
def dial(start_server):
    """dial(SERVER) gives a Client, which is closed before the test's servers stop."""
    with contextlib.ExitStack() as clients:
        yield lambda *arguments, **options: clients.enter_context(
            contextlib.closing(Client(*arguments, **options))
        )


@pytest.fixture
def h2(specimen, dial):
    return dial(specimen)


def lines(server, count):
    return [server.read_line().strip() for _ in range(count)]


def fill_window(client, stream):
    size = client.settings[Setting.WINDOW]
    client.send(data(stream, bytes(MAX_FRAME), end=False) * (size // MAX_FRAME))
    return size


# ---- Choosing the version ----


@once
@pytest.mark.parametrize("split", [1, 2, 18, 23])
def test_the_preface_may_be_split_anywhere(specimen, h2, split):
    with specimen.connect() as connection:
        connection.sendall(PREFACE[:split])
        h2.round_trip()
        with contextlib.closing(Endpoint(connection, preface=PREFACE[split:])) as late:
            late.round_trip()


@once
def test_the_preface_counts_only_at_the_start_of_a_connection(specimen, connect):
    pipelined, later = connect(specimen), connect(specimen)
    pipelined.send(request("GET /") + PREFACE)
    assert (pipelined.read().status, pipelined.read().status) == (200, 505)

    assert later.ask("GET /").status == 200
    later.send(PREFACE)
    assert later.read().status == 505


@once
def test_http2_can_be_turned_off(start_server, connect):
    client = connect(start_server("specimen", "--no-http2"))
    client.send(PREFACE)
    assert client.read().status == 505


@once
def test_every_name_offers_http2(start_server, authority):
    names = {name: authority.issue(name, f"DNS:{name}") for name in ("one.test", "two.test")}
    server = start_server("specimen", *names["one.test"].flags, *names["two.test"].flags)

    for name, certificate in names.items():
        for offer, choice in [(["http/1.1", "h2"], "h2"), (["http/1.1"], "http/1.1")]:
            context = certificate.client_context()
            context.set_alpn_protocols(offer)
            with context.wrap_socket(server.connect(), server_hostname=name) as connection:
                assert connection.selected_alpn_protocol() == choice


# ---- Messages ----


@once
def test_a_handler_sees_one_cookie_field_and_one_host(h2):
    crumbs = [("cookie", f"c{number}={number}") for number in range(150)]
    seen = h2.ask("GET /headers", crumbs[0], ("x-a", " 1 "), *crumbs[1:], ("host", "H")).body
    joined = "; ".join(value for _, value in crumbs)
    assert seen.decode() == f"host: h\ncookie: {joined}\nx-a: 1\n"


@once
@pytest.mark.parametrize(
    "name", ["Connection", "Keep-Alive", "Upgrade", "Proxy-Connection", "Transfer-Encoding", "TE"]
)
def test_fields_that_describe_a_connection_are_left_out(h2, name):
    reply = h2.ask(f"GET /set/{name}/keep-alive")
    assert set(reply.head) == {":status", "server", "date", "content-type", "content-length"}


@once
def test_trailers_go_both_ways(h2):
    stream = h2.start("POST /trailers", end=False)
    h2.send(data(stream, b"hi", end=False) + h2.section(stream, [("x-sum", "9")]))
    assert h2.read(stream).body == b"host: h\n--\nx-sum: 9\n"

    reply = h2.ask("GET /pieces/-1")
    assert (reply.body, reply.sections[1]) == (b"xy", [("x-sum", "2")])


@once
def test_a_client_is_invited_to_send_only_by_a_read(h2):
    stream = h2.start("POST /body", ("expect", "100-continue"), end=False)
    h2.until(lambda: h2.streams[stream].sections)
    h2.send(data(stream, b"abc"))
    assert (h2.read(stream).status, h2.read(stream).body) == (100, b"abc")

    unread = h2.start("POST /status/403", ("expect", "100-continue"), end=False)
    assert h2.read(unread).status == 403


@once
@pytest.mark.parametrize(
    "line, fields, status",
    [
        ("GET /", [(f"x-{number}", "1") for number in range(130)], 431),
        ("GET /", [("x-a", "a" * 40_000), ("x-b", "b" * 40_000)], 431),
        ("HEAD /", [("cookie", "a" * 40_000), ("cookie", "b" * 40_000)], 431),
        ("GET /" + "a" * 65_500, [], 414),
        ("GET /?q=ü", [], 400),
        ("GET /", [("host", "another")], 400),
        ("GET /", [("expect", "wonders")], 417),
    ],
    ids=["fields", "size", "cookies", "target", "ascii", "host", "expect"],
)
def test_a_head_that_no_handler_may_see_is_answered_and_the_rest_go_on(h2, line, fields, status):
    reply = h2.ask(line, *fields)
    assert (reply.status, bool(reply.body)) == (status, line != "HEAD /")
    assert h2.ask("GET /").body == b"home"


@once
def test_trailers_have_the_limits_of_a_head(h2):
    stream = h2.start("POST /trailers", end=False)
    h2.send(h2.section(stream, [(f"x-{number}", "1") for number in range(130)]))
    assert h2.read(stream).status == 431


@once
@pytest.mark.parametrize(
    "field",
    [("Upper", "1"), ("connection", "close"), ("x-a", "1\r\nx: 2"), ("content-length", "5")],
)
def test_a_malformed_request_is_an_error_and_gets_no_reply(h2, field):
    stream = h2.start("POST /body", field, end=False)
    h2.send(data(stream, b"abc"))
    assert (h2.error_on(stream), h2.streams[stream].sections) == (Error.PROTOCOL_ERROR, [])


@once
def test_a_frame_after_the_end_of_its_stream_ends_the_connection(h2):
    h2.ask("GET /")
    h2.send(data(h2.last_stream, b"more"))
    assert h2.last_words() == Error.STREAM_CLOSED


def test_a_failure_after_the_head_resets_only_its_stream(h2):
    assert h2.ask("GET /fail-midway").error == Error.INTERNAL_ERROR
    assert h2.ask("GET /").body == b"home"


# ---- Flow control ----


def test_an_unread_upload_gets_no_credit_and_holds_up_no_other(start_server, dial):
    client = dial(start_server("specimen"))
    unread = [client.start("GET /gate", end=False) for _ in range(20)]
    sent = sum(fill_window(client, stream) for stream in unread)

    stream = client.start("POST /body", end=False)
    client.send(data(stream, b"ten bytes."))
    assert client.read(stream).body == b"ten bytes."
    assert client.streams[0].credit > sent
    assert [client.streams[each].credit for each in unread] == [0] * len(unread)

    client.send(data(unread[0], b"one too many", end=False))
    assert client.error_on(unread[0]) == Error.FLOW_CONTROL_ERROR


def test_a_reply_keeps_to_the_window_and_holds_up_no_other(start_server, dial):
    client = dial(start_server("specimen"), window=1000)
    flood = client.streams[stream := client.start("GET /flood")]
    client.until(lambda: len(flood.body) >= 1000)
    assert client.ask("GET /").body == b"home"

    client.send(credit(stream, 500_000))
    client.until(lambda: len(flood.body) >= 501_000)
    client.round_trip()
    assert len(flood.body) == 501_000


@once
def test_long_replies_take_turns(start_server, dial):
    client = dial(start_server("specimen"), window=LARGEST)
    client.send(client.request("GET /lend/20000000") + client.request("GET /lend/100000"))
    client.read(3)
    assert len(client.streams[1].body) < 1_000_000


@pytest.mark.parametrize("answers_pings", [True, pytest.param(False, marks=once)])
def test_an_early_reply_is_whole_before_the_upload_is_declined(h2, answers_pings):
    h2.answers_pings = answers_pings
    stream = h2.start("POST /status/401", ("content-length", str(5 << 20)), end=False)
    fill_window(h2, stream)

    reply = h2.read(stream)
    assert (reply.status, reply.body, reply.error) == (401, b"text", None)
    h2.until(lambda: reply.error is not None)
    assert reply.error == Error.NO_ERROR
    assert h2.ask("GET /").body == b"home"


# ---- Resets ----


@pytest.mark.parametrize("closes", [False, True], ids=["reset", "close"])
def test_a_reset_cancels_the_handler_unless_its_route_survives(start_server, dial, closes):
    server = start_server("specimen")
    client = dial(server)
    streams = [client.start("GET /gate/surviving"), client.start("GET /gate", OBSERVED)]
    assert lines(server, 2) == ["waiting", "waiting"]

    client.close() if closes else client.send(b"".join(map(reset, streams)))
    assert lines(server, 2) == ["left", "/gate 0 0 cut"]
    dial(server).ask("POST /gate")
    assert lines(server, 2) == ["passed", "left"]
    assert server.log == ""


def test_a_reset_stream_keeps_its_place_until_its_handler_has_ended(start_server, dial):
    server = start_server("specimen")
    client = dial(server)
    limit = client.settings[Setting.MAX_STREAMS]
    streams = [client.start("GET /gate/surviving") for _ in range(limit)]
    assert lines(server, limit) == ["waiting"] * limit

    client.send(b"".join(map(reset, streams)))
    waiting = client.start("GET /")
    client.round_trip()
    client.round_trip()
    assert not client.streams[waiting].sections

    dial(server).ask("POST /gate")
    assert client.read(waiting).body == b"home"


@once
def test_a_stream_beyond_the_announced_limit_is_an_error(h2):
    count = h2.settings[Setting.MAX_STREAMS] + 1
    h2.send(b"".join(h2.request("GET /sleep/600000") for _ in range(count)))
    assert h2.last_words() == Error.PROTOCOL_ERROR


@once
def test_cancelled_downloads_do_not_count_against_a_client(start_server, dial):
    server = start_server("specimen")
    client = dial(server, window=1)
    long = client.start("GET /gate")
    for _ in range(30):
        streams = [client.start("GET /") for _ in range(50)]
        client.until(lambda: all(client.streams[each].body for each in streams))
        client.send(b"".join(map(reset, streams)))

    client.send(credit(long, 100))
    client.ask("POST /gate")
    assert (client.read(long).body, client.goaways, server.log) == (b"passed", [], "")


def rapid_resets(client, count):
    return b"".join(client.request("GET /") + reset(client.last_stream) for _ in range(count))


@once
def test_rapid_resets_are_logged_and_end_the_connection_after_its_streams(start_server, dial):
    server = start_server("specimen")
    client = dial(server)
    long = client.start("GET /gate")
    client.send(rapid_resets(client, RESET_BURST))
    client.round_trip()
    assert not client.goaways

    while not client.goaways:
        client.send(rapid_resets(client, 50))
        client.round_trip()

    dial(server).ask("POST /gate")
    assert client.read(long).body == b"passed"
    assert client.last_words() == Error.ENHANCE_YOUR_CALM
    assert "too many requests were reset" in server.log


@once
def test_a_flood_of_resets_that_ignores_the_goaway_is_not_served(start_server, dial):
    client = dial(start_server("specimen"))
    client.send(rapid_resets(client, 3 * RESET_BURST) + client.request("GET /"))

    assert client.last_words() == Error.ENHANCE_YOUR_CALM
    last_stream_served, _ = client.goaways[0]
    assert RESET_BURST < (last_stream_served + 1) // 2 < 2 * RESET_BURST
    assert not client.streams[client.last_stream].sections


# ---- Floods ----


@once
@pytest.mark.parametrize(
    "flood", [frame(Type.PING, payload=bytes(8)), frame(Type.SETTINGS)], ids=["ping", "settings"]
)
def test_a_client_that_asks_for_answers_and_reads_none_is_cut_off(start_server, dial, flood):
    server = start_server("specimen")
    client = dial(server)
    client.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    with contextlib.suppress(ConnectionError):
        for _ in range(500):
            if not server.log:
                client.send(flood * 10_000)
    assert "too many control frames" in server.log


@once
def test_an_endless_head_ends_the_connection(h2):
    h2.send(frame(Type.HEADERS, 0, 1) + frame(Type.CONTINUATION, 0, 1) * 1000)
    assert h2.last_words() == Error.ENHANCE_YOUR_CALM


@once
def test_a_head_that_expands_without_end_ends_the_connection(h2):
    large = ("x-large", "a" * 3000)
    h2.ask("GET /", large)
    h2.start("GET /", *[large] * 1000)
    assert h2.last_words() == Error.ENHANCE_YOUR_CALM


# ---- Deadlines and shutdown ----


def test_pings_do_not_keep_an_idle_connection_but_a_request_does(start_server, dial):
    server = start_server("specimen", "--idle-timeout", 0.1)
    client = dial(server)
    assert client.ask("GET /sleep/200").status == 200

    while not client.goaways:
        client.round_trip()
    assert client.last_words() == Error.NO_ERROR
    assert server.log == ""


@once
def test_a_head_has_a_deadline_and_so_has_the_preface(start_server, dial):
    server = start_server("specimen", "--head-timeout", 0.3)
    idle, partial, unfinished = dial(server), dial(server), dial(server)
    partial.send(frame(Type.HEADERS, END_HEADERS, 1, b"\x82\x86")[:-1])
    unfinished.send(frame(Type.HEADERS, 0, 1, b"\x82"))

    with server.connect() as mute:
        mute.sendall(PREFACE)
        while mute.recv(4096):
            pass
    assert {partial.last_words(), unfinished.last_words()} == {Error.ENHANCE_YOUR_CALM}
    assert idle.ask("GET /").status == 200


def test_only_a_stream_that_makes_no_progress_has_stalled(start_server, dial):
    server = start_server("specimen", "--stall-timeout", 0.1)
    client = dial(server)
    patient, silent = client.start("GET /sleep/250"), client.start("POST /body", end=False)
    unread, lent = client.start("GET /flood"), client.start("GET /lend/1000000")

    assert (client.read(patient).status, client.read(silent).status) == (200, 408)
    assert (client.read(unread).error, client.read(lent).error) == (Error.CANCEL, Error.CANCEL)
    assert sorted(lines(server, 2)) == ["flood ended", "released"]
    assert server.log == ""


def test_shutdown_serves_what_was_sent_before_the_client_knew(start_server, dial):
    server = start_server("specimen")
    client = dial(server)
    waiting = client.start("GET /gate")
    assert lines(server, 1) == ["waiting"]

    server.process.send_signal(signal.SIGTERM)
    client.until(lambda: client.goaways)
    on_the_wire = client.start("POST /gate")

    assert client.last_words() == Error.NO_ERROR
    assert client.goaways == [(LARGEST, Error.NO_ERROR), (on_the_wire, Error.NO_ERROR)]
    assert (client.read(waiting).body, client.read(on_the_wire).status) == (b"passed", 204)
    client.close()
    server.wait()


@once
def test_shutdown_does_not_wait_for_a_client_that_answers_no_ping(start_server, dial):
    server = start_server("specimen")
    client = dial(server)
    client.answers_pings = False
    server.process.send_signal(signal.SIGTERM)
    assert client.last_words() == Error.NO_ERROR
    assert client.goaways == [(LARGEST, Error.NO_ERROR), (0, Error.NO_ERROR)]
    client.close()
    server.wait()


# ---- nghttp2's own clients ----


def run(*command):
    done = subprocess.run(command, capture_output=True, timeout=PATIENCE_SECONDS)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_h2load_has_every_request_answered(specimen, tmp_path):
    (body := tmp_path / "body").write_bytes(bytes(100_000))
    load = ["h2load", "--clients=4", "--max-concurrent-streams=50"]
    assert b" 4000 succeeded" in run(*load, "-n4000", specimen.url, f"{specimen.url}/continue")
    assert b"(20000000) data" in run(*load, "-n200", f"--data={body}", f"{specimen.url}/echo")


@once
def test_nghttp_with_padding_and_small_windows(specimen, tmp_path):
    (body := tmp_path / "body").write_bytes(bytes(range(256)) * 4000)
    flags = ["--padding=255", "--window-bits=10", "--continuation", f"--data={body}"]
    assert run("nghttp", *flags, f"{specimen.url}/echo") == body.read_bytes()
