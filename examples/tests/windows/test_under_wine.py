"""The Windows builds of the examples, under wine, against this system's own clients."""

import re
import signal
import socket
import subprocess

import pytest
from testing import BUILD
from testing.configurations import UNDER_WINE
from testing.server import PATIENCE_SECONDS, Server
from testing.wine import command_for


@pytest.fixture(params=UNDER_WINE, ids=str)
def start(request):
    """Each server has to end cleanly at Ctrl-C, which is what wine makes of SIGINT."""
    servers = []

    def start_example(name, *arguments):
        command = [*command_for(BUILD / f"bin/{name}.exe"), "--listen", "127.0.0.1:0", *arguments]
        servers.append(Server(command, request.param.environment))
        return servers[-1]

    yield start_example
    for server in servers:
        with server:
            server.stop(signal.SIGINT)


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout


@pytest.fixture(params=["http", "https"])
def hello(request, start, tmp_path):
    """A server's URL, and the options with which curl trusts it."""
    if request.param == "http":
        return start("hello").url, []

    certificate, key = tmp_path / "chain.pem", tmp_path / "ключ.pem"
    output_of(
        *"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1".split(),
        *["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"],
        *["-out", certificate, "-keyout", key],
    )
    return start("hello", "--cert", certificate, "--key", key).url, ["--cacert", certificate]


def test_hello_serves_curl_and_wrk(hello):
    url, trust = hello
    replies = output_of("curl", "--silent", "--fail", *trust, f"{url}/plaintext", f"{url}/json")
    assert replies == 'Hello, World!{"message":"Hello, World!"}'

    report = output_of("wrk", "-t1", "-c32", "-d1s", "--timeout", "30s", f"{url}/plaintext")
    assert "Socket errors" not in report and "Non-2xx" not in report, report
    assert int(re.search(r"(\d+) requests in", report)[1]) > 0, report


def test_serve_gives_files_but_not_by_windows_other_spellings(start, tmp_path):
    root = tmp_path / "корень"
    root.mkdir()
    (root / "é.txt").write_text("inside" * 50000)
    (tmp_path / "outside.txt").write_text("outside")
    url = start("serve", root).url

    def status_of(path):
        return output_of("curl", "-so/dev/null", "-w%{http_code}", "--path-as-is", url + path)

    assert output_of("curl", "--silent", f"{url}/%C3%A9.txt") == "inside" * 50000
    for path in ("/..%5Coutside.txt", "/%C3%A9.txt::$DATA", "/%C3%A9.txt.", "/NUL", "/C:/"):
        assert status_of(path) in ("400", "403", "404"), path


def test_udp_echo_outlives_a_client_and_echoes_every_size(start):
    server = start("udp-echo")
    with socket.socket(type=socket.SOCK_DGRAM) as departed:
        departed.sendto(b"goodbye", server.address)

    with socket.socket(type=socket.SOCK_DGRAM) as client:
        client.settimeout(PATIENCE_SECONDS)
        for message in (b"", b"x" * 900, b"hello"):
            client.sendto(message, server.address)
            assert client.recvfrom(65536) == (message, server.address)
