"""How connections and handlers end: deadlines, resets, shutdown and a lack of descriptors."""

import contextlib
import re
import select
import signal
import subprocess

import pytest
from http_clients import request


def lines(server, count):
    return [server.read_line().strip() for _ in range(count)]


def test_an_idle_connection_is_closed_quietly(start_server, connect):
    server = start_server("specimen", "--idle-timeout", 0.05)
    client = connect(server)
    assert client.ask("GET /", body=b"\r\n").status == 200
    assert client.rest() == b""
    assert server.log == ""


def test_the_head_deadline_is_apart_from_the_idle_one(start_server, connect):
    server = start_server("specimen", "--head-timeout", 0.3)
    idle = connect(server)
    assert idle.ask("GET /").status == 200

    silent, trickling = connect(server), connect(server)
    trickling.send(b"GET /")
    while not select.select([trickling.socket], [], [], 0.02)[0]:
        trickling.send(b"a")
    assert trickling.read().status == 408
    assert silent.rest() == b""
    assert idle.ask("GET /").status == 200


def test_only_a_lack_of_progress_is_a_stall(start_server, connect):
    server = start_server("specimen", "--stall-timeout", 0.1)
    patient, whole, streamed, deaf = (connect(server) for _ in range(4))
    patient.send(request("GET /sleep/250"))
    whole.send(request("POST /body", "Content-Length: 2", body=b"a"))
    streamed.send(request("POST /lines", "Content-Length: 2", body=b"a"))
    deaf.send(request("GET /flood"))

    assert [each.read().status for each in (patient, whole, streamed)] == [200, 408, 408]
    assert lines(server, 1) == ["flood ended"]
    assert server.log == ""


def test_a_reset_cancels_the_handler_and_its_hooks_run(start_server, connect):
    server = start_server("specimen")
    client = connect(server)
    client.send(request("GET /gate", "X-Observe: 1"))
    assert lines(server, 1) == ["waiting"]
    client.reset()
    assert lines(server, 2) == ["left", "/gate 0 0 cut"]
    assert server.log == ""


def test_a_route_can_survive_a_reset(start_server, connect):
    server = start_server("specimen")
    surviving, ordinary = connect(server), connect(server)
    surviving.send(request("GET /gate/surviving"))
    ordinary.send(request("GET /gate"))
    assert lines(server, 2) == ["waiting", "waiting"]

    surviving.reset()
    ordinary.reset()
    assert lines(server, 1) == ["left"]
    connect(server).ask("POST /gate")
    assert lines(server, 2) == ["passed", "left"]


def test_clients_that_vanish_harm_nothing(start_server, connect):
    server = start_server("specimen")
    for sent in [b"", b"GET /", request("GET /"), request("POST /echo", "Content-Length: 9")] * 10:
        client = connect(server)
        client.send(sent)
        client.reset()

    client = connect(server)
    client.send(request("GET /flood"))
    client.read_head()
    client.close()
    assert lines(server, 1) == ["flood ended"]
    assert connect(server).ask("GET /").text == "home"
    assert server.log == ""


def test_shutdown_closes_the_idle_and_finishes_the_rest(start_server, connect):
    server = start_server("specimen")
    silent, late, idle, partial, waiting = (connect(server) for _ in range(5))
    idle.ask("GET /")
    partial.send(b"GET / HTTP/1.1\r\n")
    waiting.send(request("GET /until-shutdown"))
    assert lines(server, 1) == ["waiting"]

    server.process.send_signal(signal.SIGTERM)
    assert idle.rest() == b""
    late.send(request("GET /"))
    partial.send(b"Host: h\r\n\r\n")

    for client, text in [(late, "home"), (partial, "home"), (waiting, "goodbye")]:
        response = client.read()
        assert (response.text, client.rest()) == (text, b"")
        client.close()
    assert response.headers["Connection"] == "close"
    assert silent.rest() == b""
    server.wait()


def test_a_request_that_outlasts_the_drain_is_cancelled(start_server, connect):
    server = start_server("specimen", "--drain-timeout", 0.05)
    client = connect(server)
    client.send(request("GET /gate"))
    assert lines(server, 1) == ["waiting"]

    server.stop()
    assert "cancelled the requests" in server.log
    with pytest.raises(ConnectionResetError):
        client.rest()


@pytest.mark.linux_only("prlimit")
def test_the_server_recovers_from_a_lack_of_descriptors(start_server, connect):
    server = start_server("specimen", prefix=["prlimit", "--nofile=40:40"])
    clients = [connect(server) for _ in range(80)]
    for client in clients:
        client.send(request("GET /"))

    for client in clients:
        with contextlib.closing(client):
            assert client.read().text == "home"
    assert len(server.log.splitlines()) < 20


@pytest.mark.one_configuration
@pytest.mark.linux_only("localedef")
def test_the_date_is_english_and_gmt_in_any_locale(start_server, connect, tmp_path):
    subprocess.run(["localedef", "-i", "fr_FR", "-f", "ISO-8859-1", tmp_path / "fr"], check=True)
    french = {"LOCPATH": str(tmp_path), "LC_ALL": "fr", "TZ": "CET-1"}
    date = connect(start_server("specimen", env=french)).ask("GET /").headers["Date"]

    days, months = "Mon|Tue|Wed|Thu|Fri|Sat|Sun", "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
    assert re.fullmatch(rf"({days}), \d\d ({months}) \d{{4}} \d\d:\d\d:\d\d GMT", date)
