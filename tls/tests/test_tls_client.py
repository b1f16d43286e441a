"""The TLS client, with Python, openssl and Weft as its servers."""

import contextlib
import os
import re
import shutil
import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from testing.certificates import Authority, openssl

once = pytest.mark.one_configuration
REQUEST = "GET / HTTP/1.0\r\n\r\n"


@pytest.fixture
def visit(program, configuration, authority):
    def run(address, *flags, roots=authority.root, env=None):
        inherited = {name: text for name, text in os.environ.items() if "SSL_CERT" not in name}
        return subprocess.run(
            [program("tls-client"), *(["--cacert", roots] if roots else []), *flags, address],
            env={**inherited, **configuration.environment, **(env or {})},
            capture_output=True,
            text=True,
            timeout=30,
        )

    return run


def greet(peer):
    peer.sendall(b"hello")
    peer.unwrap()


@contextlib.contextmanager
def serving(context, converse=greet, count=1):
    """Gives the port of a server for `count` connections. The clients judge what it does."""

    def serve():
        for _ in range(count):
            peer = listener.accept()[0]
            peer.settimeout(30)
            with contextlib.suppress(ssl.SSLError, ConnectionError):
                with context.wrap_socket(peer, server_side=True) if context else peer as stream:
                    converse(stream)

    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        listener.settimeout(30)
        served = pool.submit(serve)
        yield listener.getsockname()[1]
        served.result()


@pytest.mark.parametrize("version", ["TLSv1.2", "TLSv1.3"])
def test_the_second_connection_resumes(visit, certificate, version):
    context = certificate.server_context()
    context.maximum_version = ssl.TLSVersion[version.replace(".", "_")]
    context.set_alpn_protocols(["b", "c"])
    with serving(context, count=2) as port:
        result = visit(f"localhost:{port}", "--twice", "--alpn", "a,b")

    visits = [f"{version} {kind} alpn=b CN=server\nhello" for kind in ("new", "resumed")]
    assert (result.stdout, result.returncode) == ("".join(visits), 0), result.stderr


@once
@pytest.mark.parametrize("host, sent", [("127.0.0.1", None), ("LocalHost.", "localhost")])
def test_only_a_name_is_sent_and_without_its_dot(visit, certificate, host, sent):
    names = []
    context = certificate.server_context()
    context.sni_callback = lambda _, name, __: names.append(name)
    with serving(context) as port:
        assert visit(f"{host}:{port}").returncode == 0
    assert names == [sent]


def test_a_cut_stream_gives_its_data_and_then_an_error(visit, certificate):
    with serving(certificate.server_context(), lambda peer: peer.sendall(b"half")) as port:
        result = visit(f"localhost:{port}")
    assert result.stdout.endswith("half") and result.returncode == 1
    assert "ended without close_notify" in result.stderr


def test_a_client_that_only_writes_loses_nothing(visit, certificate):
    text, received = "line\n" * 20000, []
    context = certificate.server_context()
    with serving(context, lambda peer: received.append(peer.makefile().read())) as port:
        assert visit(f"localhost:{port}", "--only-write", "--send", text).returncode == 0
    assert received == [text]


@once
def test_an_untrusted_server_is_explained(visit, authority, tmp_path):
    cases = {
        "the peer's certificate expired on 20": authority.issue("old", days=-1),
        "wrong name: it is for other.test": authority.issue("other", "DNS:other.test"),
        "unknown issuer: /CN=Foreign root": Authority(tmp_path, "Foreign").issue("foreign"),
    }
    for cause, certificate in cases.items():
        with serving(certificate.server_context()) as port:
            result = visit(f"localhost:{port}")
        assert result.returncode == 1 and result.stdout == ""
        assert "TLS handshake with localhost: " in result.stderr and cause in result.stderr


@once
def test_a_server_without_tls_or_with_an_old_one_is_explained(visit, certificate):
    def answer_in_plain(peer):
        peer.recv(1 << 16)
        peer.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    with serving(None, answer_in_plain) as port:
        assert "the peer does not speak TLS" in visit(f"localhost:{port}").stderr

    context = certificate.server_context()
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    with serving(context) as port:
        assert "accepts no version of TLS" in visit(f"localhost:{port}", "--tls13").stderr


@once
def test_roots_come_from_the_environment_or_their_lack_is_said(visit, certificate, tmp_path):
    def outcome(**env):
        with serving(certificate.server_context()) as port:
            return visit(f"localhost:{port}", roots=None, env=env)

    nothing = visit("localhost:1", roots=None, env={"SSL_CERT_DIR": str(tmp_path)})
    assert "none were found" in nothing.stderr

    shutil.copy(certificate.root, tmp_path / "root.pem")
    openssl("rehash", tmp_path)
    assert outcome(SSL_CERT_DIR=str(tmp_path)).returncode == 0
    assert outcome(SSL_CERT_FILE=str(certificate.root)).returncode == 0
    assert "unknown issuer" in outcome().stderr


def test_a_client_certificate_is_presented_or_its_refusal_reported(
    visit, start_server, certificate, authority, tmp_path
):
    server = start_server("hello", *certificate.flags, "--client-ca", authority.root)
    address = f"localhost:{server.port}"
    for flags in ([], ["--only-write"]):
        assert "requires a client certificate" in visit(address, "--send", REQUEST, *flags).stderr

    key = tmp_path / "key.pem"
    openssl("pkey", "-in", certificate.key, "-aes128", "-passout=pass:secret", "-out", key)
    flags = ["--send", REQUEST, "--cert", certificate.chain, "--key", key, "--passphrase"]
    assert "200 OK" in visit(address, *flags, "secret").stdout
    assert "the passphrase is wrong" in visit(address, *flags, "guess").stderr


@once
def test_openssl_serves_a_page_and_resumes(visit, certificate):
    command = ["openssl", "s_server", "-accept", "127.0.0.1:0", "-www", "-key", certificate.key]
    command += ["-cert", certificate.chain, "-cert_chain", certificate.chain]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = next(line for line in server.stdout if line.startswith("ACCEPT")).split()[1]
            result = visit(address, "--twice", "--send", REQUEST)
        finally:
            server.kill()
    assert re.findall(r"(?m)^(New|Reused), TLSv1.3", result.stdout) == ["New", "Reused"]
