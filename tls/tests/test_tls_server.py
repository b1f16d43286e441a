"""The examples as TLS servers, with curl, openssl and Python as their clients."""

import http.client
import random
import shutil
import signal
import ssl
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

once = pytest.mark.one_configuration
VERSIONS = [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3]
LAST_REQUEST = b"GET /plaintext HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n"


def secure(server, context, name="localhost", session=None):
    return context.wrap_socket(
        server.connect(), server_hostname=name, session=session, suppress_ragged_eofs=False
    )


def receive_all(client):
    return b"".join(iter(lambda: client.recv(1 << 16), b""))


def assert_greets(client):
    client.sendall(b"GET /plaintext HTTP/1.1\r\nHost: a\r\n\r\n")
    response = http.client.HTTPResponse(client)
    response.begin()
    assert response.read() == b"Hello, World!"


def common_name(client):
    return client.getpeercert()["subject"][0][0][1]


def s_client(server, *arguments, stdin=LAST_REQUEST):
    command = ["openssl", "s_client", "-connect", f"{server.host}:{server.port}", *arguments]
    result = subprocess.run(command, input=stdin, capture_output=True, timeout=30)
    return (result.stdout + result.stderr).decode(errors="replace")


def curl(*arguments):
    command = ["curl", "-sS", "--noproxy", "*", "--max-time", "30", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def wait_for_log(server, text):
    deadline = time.monotonic() + 30
    while text not in server.log:
        assert time.monotonic() < deadline, server.log
        time.sleep(0.005)


@pytest.fixture(scope="module")
def hello(start_shared_server, certificate):
    return start_shared_server("hello", *certificate.flags)


def test_curl_is_served_when_it_trusts_only_the_root(hello, certificate):
    assert hello.scheme == "https"
    for options in (["--http2"], ["--http1.0", "--tls-max", "1.2"]):
        result = curl("--cacert", certificate.root, *options, f"{hello.url}/plaintext")
        assert result.stdout == "Hello, World!", result.stderr


@pytest.mark.parametrize("version", VERSIONS)
def test_sessions_resume_and_responses_end_with_close_notify(hello, certificate, version):
    context = certificate.client_context()
    context.maximum_version = version
    context.set_alpn_protocols(["http/1.1"])

    session = None
    for visit in range(4):
        with secure(hello, context, session=session) as client:
            client.sendall(LAST_REQUEST)
            assert receive_all(client).endswith(b"Hello, World!")
            assert client.selected_alpn_protocol() == "http/1.1"
            assert client.session_reused == (visit > 0)
            session = client.session


def test_plain_http_is_told_so_and_harms_nobody(hello, certificate):
    with secure(hello, certificate.client_context()) as bystander:
        assert_greets(bystander)
        result = curl("-i", f"http://{hello.host}:{hello.port}/")
        with hello.connect() as babbler:
            babbler.sendall(b"\x16\x03\x01\x00\x05\x01\x00\x00\x01x")
            assert receive_all(babbler).startswith(b"\x15")
        assert_greets(bystander)

    assert result.returncode == 0 and "400 Bad Request" in result.stdout
    assert result.stdout.endswith("Plain HTTP was sent to a TLS port. Use https://.\n")


def test_clients_that_vanish_are_not_logged(start_server, certificate):
    server = start_server("hello", *certificate.flags)
    server.connect().close()
    with secure(server, certificate.client_context()) as client:
        assert_greets(client)
    server.stop()
    assert server.log == ""


def test_a_shutdown_closes_idle_connections_cleanly(start_server, certificate):
    server = start_server("hello", *certificate.flags)
    with secure(server, certificate.client_context()) as client:
        assert_greets(client)
        server.stop()
        assert client.recv(1) == b""


@once
@pytest.mark.parametrize(
    "options, refusal",
    [
        (["-tls1_1", "-cipher", "ALL:@SECLEVEL=0"], "alert protocol version"),
        (["-tls1_2", "-cipher", "ALL:!AESGCM:!CHACHA20"], "alert handshake failure"),
        (["-alpn", "imap"], "alert no application protocol"),
    ],
)
def test_weak_or_foreign_clients_are_refused(hello, options, refusal):
    assert refusal in s_client(hello, *options)


@once
def test_renegotiation_is_refused(hello):
    assert "no renegotiation" in s_client(hello, "-tls1_2", stdin=b"R\n")


@once
@pytest.mark.parametrize("version", ["-tls1_2", "-tls1_3"])
def test_client_certificates_are_required_and_resume(
    start_server, certificate, authority, tmp_path, version
):
    server = start_server("hello", *certificate.flags, "--client-ca", authority.root)
    assert "Hello" not in s_client(server, version, "-ign_eof")
    wait_for_log(server, "the peer presented no certificate")

    alice = authority.issue("alice")
    options = [version, "-ign_eof", "-cert", alice.chain, "-cert_chain", alice.chain]
    options += ["-key", alice.key]
    assert "Hello" in s_client(server, *options, "-sess_out", tmp_path / "session")
    again = s_client(server, *options, "-sess_in", tmp_path / "session")
    assert "Reused, " in again and "Hello" in again


@once
def test_each_name_and_type_of_key_has_its_certificate(start_server, certificate, authority):
    ecdsa = authority.issue("wild-ecdsa", "DNS:*.b.test")
    rsa = authority.issue("wild-rsa", "DNS:*.b.test", key=["rsa:2048"])
    server = start_server("hello", *certificate.flags, *ecdsa.flags, *rsa.flags)

    context = certificate.client_context()
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    with secure(server, context) as client:
        assert common_name(client) == "server"
        session = client.session
    with secure(server, context, "X.B.test", session) as client:
        assert (common_name(client), client.session_reused) == ("wild-ecdsa", False)

    context.set_ciphers("aRSA")
    with secure(server, context, "x.b.test") as client:
        assert common_name(client) == "wild-rsa"


def test_certificates_reload_under_load_and_a_bad_one_is_kept_out(
    start_server, certificate, authority, tmp_path
):
    chain, key = tmp_path / "chain.pem", tmp_path / "key.pem"
    shutil.copy(certificate.chain, chain)
    shutil.copy(certificate.key, key)
    server = start_server("hello", "--cert", chain, "--key", key)
    context = certificate.client_context()
    successor = authority.issue("successor")
    done = threading.Event()

    def visit(session=None):
        with secure(server, context, session=session) as client:
            assert_greets(client)
            return common_name(client), client.session_reused

    def keep_visiting():
        while not done.is_set():
            visit()

    with secure(server, context) as old, ThreadPoolExecutor() as pool:
        assert_greets(old)
        load = pool.submit(keep_visiting)
        try:
            shutil.copy(successor.chain, chain)
            server.process.send_signal(signal.SIGHUP)
            wait_for_log(server, f"kept the old certificates: load key {key}: it does not match")
            assert visit() == ("server", False)

            shutil.copy(successor.key, key)
            server.process.send_signal(signal.SIGHUP)
            wait_for_log(server, "reloaded the certificates")
            assert visit() == ("successor", False)
            assert visit(old.session) == ("server", True)
            assert_greets(old)
        finally:
            done.set()
        load.result()


@once
def test_secrets_are_logged_only_when_the_program_asks(start_server, certificate, tmp_path):
    path = tmp_path / "keys"
    for flags in ([], ["--log-keys"]):
        server = start_server("hello", *certificate.flags, *flags, env={"SSLKEYLOGFILE": str(path)})
        with secure(server, certificate.client_context()) as client:
            assert_greets(client)
        assert path.exists() == bool(flags)
    assert "SERVER_TRAFFIC_SECRET_0" in path.read_text()


@once
def test_a_self_signed_server_is_good_for_whoever_trusts_it(start_server, tmp_path):
    server = start_server("hello", "--self-signed")
    assert "self-signed" in curl(server.url).stderr.replace("self signed", "self-signed")

    (tmp_path / "own.pem").write_text(ssl.get_server_certificate(server.address))
    result = curl("--cacert", tmp_path / "own.pem", f"https://localhost:{server.port}/plaintext")
    assert result.stdout == "Hello, World!", result.stderr


def test_the_echo_returns_everything_and_then_says_goodbye(start_server, certificate):
    server = start_server("tcp-echo", *certificate.flags)
    assert server.scheme == "tls"

    with secure(server, certificate.client_context()) as client:
        for size in (1, 16383, 16384, 16385, 50000):
            data = random.randbytes(size)
            client.sendall(data)
            assert client.makefile("rb").read(size) == data
        client.unwrap()


def test_a_client_that_reads_nothing_is_held_up_and_harms_nobody(start_server, certificate):
    server = start_server("tcp-echo", *certificate.flags)
    with secure(server, certificate.client_context()) as client:
        client.settimeout(0.1)
        with pytest.raises(TimeoutError):
            for _ in range(200):
                client.sendall(bytes(1 << 20))

    with secure(server, certificate.client_context()) as client:
        client.sendall(b"ping")
        assert client.recv(4) == b"ping"


def test_large_bodies_pass_after_a_client_left_in_mid_download(start_server, certificate, tmp_path):
    server = start_server("httpbin", *certificate.flags)  # Popen restores the default SIGPIPE.
    with secure(server, certificate.client_context()) as client:
        client.sendall(b"GET /bytes/100000000 HTTP/1.1\r\nHost: a\r\n\r\n")
        assert client.recv(12) == b"HTTP/1.1 200"

    sent, received = tmp_path / "sent", tmp_path / "received"
    sent.write_bytes(random.randbytes(3_000_000))
    options = ["--cacert", certificate.root, "--data-binary", f"@{sent}", "--output", received]
    assert curl(*options, f"{server.url}/echo").returncode == 0
    assert received.read_bytes() == sent.read_bytes()
