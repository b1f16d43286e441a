"""Operating httpbin: what it shows of itself, proxies, the cap, drains and restarts."""

import http.client
import os
import re
import shutil
import signal
import socket
import ssl
import struct
import subprocess
import threading

import pytest
from http_clients import Connection, Curl, request
from testing.server import PATIENCE_SECONDS, Server, wait_until

BINARY_SIGNATURE = b"\r\n\r\n\0\r\nQUIT\n"


@pytest.fixture
def connect(start_server):
    connections = []
    yield lambda server: connections.append(Connection(server)) or connections[-1]
    for connection in connections:
        connection.close()


def metric(client, name):
    found = re.search(rf"^{re.escape(name)} (\S+)$", client.ask("GET /metrics").text, re.MULTILINE)
    return float(found[1]) if found else None


# ---- Seeing in ----


def test_requests_are_counted_by_pattern_and_never_by_what_a_client_wrote(start_server, connect):
    server = start_server("httpbin")
    for line in ["GET /status/418", "GET /status/418", "PURGE /secret", "GET /delay/20"]:
        client = connect(server)
        client.ask(line)
        client.ask("GET /healthz")

    text = client.ask("GET /metrics").text
    delay = 'method="GET",route="/delay/{ms}",status="200"'
    assert 'requests_total{method="GET",route="/status/{code}",status="418"} 2\n' in text
    assert 'requests_total{method="other",route="unmatched",status="404"} 1\n' in text
    assert f'duration_seconds_bucket{{{delay},le="0.01"}} 0\n' in text
    assert f"duration_seconds_count{{{delay}}} 1\n" in text
    assert "\nweft_http_connections 4\n" in text


def test_a_request_whose_client_resets_is_counted_as_aborted(start_server, connect):
    server = start_server("httpbin")
    leaver, client = connect(server), connect(server)
    leaver.send(request("GET /events"))
    leaver.read_head()
    leaver.reset()

    name = 'weft_http_requests_total{method="GET",route="/events",status="aborted"}'
    wait_until(lambda: metric(client, name) == 1)


def test_tls_handshakes_are_counted(start_server, certificate):
    server = start_server("httpbin", *certificate.flags)
    text = Curl(server, ["--insecure"])("/metrics").text
    assert 'weft_tls_handshakes_total{side="server",outcome="full"} 1\n' in text


def test_the_task_dump_comes_as_text_as_a_page_and_on_a_signal(start_server, connect):
    server = start_server("httpbin", env={"WEFT_WORKERS": "1"})
    waiters = [connect(server) for _ in range(3)]
    for waiter in waiters:
        waiter.send(request("GET /delay/600000"))

    client = connect(server)
    line = r"3 x delay \(examples/httpbin.c:\d+\) waits for sleep; age \d+ m?s"
    wait_until(lambda: re.search(line, client.ask("GET /debug/tasks").text))

    page = client.ask("GET /debug/tasks", "Accept: text/html,*/*;q=0.8")
    assert page.headers["Content-Type"].startswith("text/html")
    assert "delay <span class=count>&times;3</span><td>waits for sleep" in page.text

    server.process.send_signal(signal.SIGUSR1)
    wait_until(lambda: re.search(line, server.log))
    for waiter in waiters:
        waiter.reset()


# ---- Proxies ----


def binary_header(command, transport, body):
    return BINARY_SIGNATURE + struct.pack("!BBH", command, transport, len(body)) + body


IPV6_PAIR = socket.inet_pton(socket.AF_INET6, "2001:db8::7") + bytes(20)
PROXY_HEADERS = [
    (b"PROXY TCP4 192.0.2.7 192.0.2.1 4711 80\r\n", "192.0.2.7"),
    (b"PROXY TCP6 2001:db8::7 ::1 4711 80\r\n", "2001:db8::7"),
    (b"PROXY UNKNOWN\r\n", "127.0.0.1"),
    (binary_header(0x21, 0x11, bytes([192, 0, 2, 7]) + bytes(8)), "192.0.2.7"),
    (binary_header(0x21, 0x21, IPV6_PAIR + b"\x04\x01\x00" + bytes(256)), "2001:db8::7"),
    (binary_header(0x20, 0x00, b""), "127.0.0.1"),
]


@pytest.mark.parametrize("piece_size", [1, 1000])
def test_a_proxy_header_names_the_client(start_server, connect, piece_size):
    server = start_server("httpbin", "--trust", "127.0.0.0/8", "--proxy-protocol")
    for header, address in PROXY_HEADERS:
        client, data = connect(server), header + request("GET /ip")
        for start in range(0, len(data), piece_size):
            client.send(data[start:][:piece_size])
        assert client.read().text == client.ask("GET /ip").text == f"{address} over http\n"


def test_a_proxy_header_comes_before_tls(start_server, authority, certificate):
    server = start_server("httpbin", "--trust", "127.0.0.1", "--proxy-protocol", *certificate.flags)
    context = ssl.create_default_context(cafile=authority.root)

    with server.connect() as plain:
        plain.sendall(PROXY_HEADERS[0][0])
        with context.wrap_socket(plain, server_hostname="localhost") as secure:
            secure.sendall(request("GET /ip", "Connection: close", "X-Forwarded-For: 192.0.2.9"))
            assert secure.makefile("rb").read().endswith(b"192.0.2.7 over https\n")


@pytest.mark.parametrize("start", [b"", b"PROXY TCP4 192.0.2.7 ::1 1 80\r\n", b"PROXY " * 20])
def test_a_trusted_proxy_without_a_good_header_is_dropped(start_server, connect, start):
    server = start_server("httpbin", "--trust", "127.0.0.1", "--proxy-protocol")
    client = connect(server)
    client.send(start + request("GET /ip"))

    with pytest.raises(ConnectionResetError):
        client.rest()
    assert "serve HTTP to 127.0.0.1: read a PROXY header: " in server.log


def test_only_trusted_peers_are_believed(start_server, connect):
    claims = ["X-Forwarded-For: 192.0.2.7", "X-Forwarded-Proto: https"]
    trusting = start_server("httpbin", "--trust", "127.0.0.1")
    assert connect(trusting).ask("GET /ip", *claims).text == "192.0.2.7 over https\n"

    wary = start_server("httpbin", "--trust", "10.0.0.0/8", "--proxy-protocol")
    assert connect(wary).ask("GET /ip", *claims).text == "127.0.0.1 over http\n"

    client = connect(wary)
    client.send(PROXY_HEADERS[0][0] + request("GET /ip"))
    assert client.read().status == 501


# ---- The cap, and the drain ----


def test_connections_past_the_cap_are_shed_until_one_ends(start_server, connect):
    server = start_server("httpbin", "--max-connections", 3)
    held = [connect(server) for _ in range(3)]
    assert [client.ask("GET /healthz").status for client in held] == [200] * 3

    refusal = connect(server).ask("GET /healthz")
    assert (refusal.status, refusal.headers["Retry-After"]) == (503, "1")
    assert refusal.text == "The server has too many connections.\n"
    assert metric(held[0], "weft_http_connections_shed_total") == 1

    held[1].reset()
    wait_until(lambda: metric(held[0], "weft_http_connections") == 2)
    assert connect(server).ask("GET /healthz").status == 200


def test_during_the_drain_delay_it_is_unready_but_serves(start_server, connect):
    server = start_server("httpbin", "--drain-delay", 25)
    assert connect(server).ask("GET /readyz").status == 200

    server.process.terminate()
    wait_until(lambda: connect(server).ask("GET /readyz").status == 503)
    reply = connect(server).ask("GET /healthz")
    assert (reply.status, reply.headers["Connection"]) == (200, "close")
    server.stop(status=128 + signal.SIGTERM)


# ---- systemd, and restarts ----


@pytest.fixture
def systemd(tmp_path_factory):
    """A socket that stands where systemd's would."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as receiver:
        receiver.bind(str(tmp_path_factory.mktemp("run") / "notify"))
        receiver.settimeout(PATIENCE_SECONDS)
        yield receiver


def test_systemd_hears_of_readiness_a_successor_and_the_stop(systemd, start_server):
    server = start_server("httpbin", env={"NOTIFY_SOCKET": systemd.getsockname()})
    assert systemd.recv(100) == b"READY=1"

    server.restart()
    assert [systemd.recv(100), systemd.recv(100)] == [b"READY=1", b"MAINPID=%d" % server.pid]

    server.stop()
    assert systemd.recv(100) == b"STOPPING=1"


def test_a_restart_refuses_no_client_and_finishes_its_requests(start_server, connect):
    server = start_server("httpbin")
    slow = connect(server)
    slow.send(request("POST /echo", "Content-Length: 2", body=b"a"))
    slow.read_head()

    outcomes, done = [], threading.Event()

    def ask_again_and_again():
        while not done.is_set():
            client = http.client.HTTPConnection(*server.address, timeout=PATIENCE_SECONDS)
            try:
                client.request("GET", "/readyz")
                outcomes.append(client.getresponse().status)
            except OSError as error:
                outcomes.append(error)
            client.close()

    threads = [threading.Thread(target=ask_again_and_again) for _ in range(4)]
    for thread in threads:
        thread.start()
    try:
        for _ in range(3):
            server.restart()
        slow.send(b"b")
        assert slow.rest() == b"ab"
        slow.close()
        assert server.process.wait(PATIENCE_SECONDS) == 0
    finally:
        done.set()
        for thread in threads:
            thread.join()

    assert set(outcomes) == {200}


@pytest.mark.one_configuration
def test_a_successor_that_fails_leaves_the_old_process_serving(
    configuration, program, tmp_path, connect
):
    path = tmp_path / "service"
    shutil.copy(program("httpbin"), path)

    with Server([path, "--listen", "127.0.0.1:0"], configuration.environment) as server:
        path.unlink()
        server.process.send_signal(signal.SIGUSR2)
        wait_until(lambda: f"restart as {path}: no such file" in server.log)

        path.write_text("#!/bin/sh\nexit 3\n")
        path.chmod(0o755)
        server.process.send_signal(signal.SIGUSR2)
        wait_until(lambda: "it exited with code 3 before it was ready" in server.log)
        assert connect(server).ask("GET /readyz").status == 200


@pytest.mark.one_configuration
def test_a_unix_socket_keeps_its_file_through_a_restart(configuration, program, tmp_path_factory):
    path = tmp_path_factory.mktemp("run") / "http"
    command = [program("httpbin"), "--listen", f"unix:{path}"]
    environment = {**os.environ, **configuration.environment}

    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as old:
        old.stdout.readline()
        old.send_signal(signal.SIGUSR2)
        successor = int(re.search(rb"process (\d+) has", old.stderr.readline())[1])
        try:
            assert old.wait(PATIENCE_SECONDS) == 0
            curl = ["curl", "-sS", "--noproxy", "*", "--unix-socket", path, "http://h/readyz"]
            assert subprocess.check_output(curl, timeout=PATIENCE_SECONDS) == b"ready\n"
        finally:
            os.kill(successor, signal.SIGTERM)
            old.communicate(timeout=PATIENCE_SECONDS)
