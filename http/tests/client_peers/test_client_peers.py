"""The client against nginx and Node, with and without TLS."""

import contextlib
import random
from http.client import HTTPConnection
from pathlib import Path

import pytest
from bench.processes import ALL_CORES, Command, running
from bench.servers import nginx
from testing import BUILD

TEXT = random.Random(1).randbytes(1_000_000).hex().encode()
NGINX_SITE = """
root .;
gzip on;
gzip_types text/plain;
keepalive_requests 3;
client_max_body_size 1k;
location = /moved { return 301 /text; }
location = /connection { return 200 $connection; }
"""


@pytest.fixture(scope="module", params=["http", "https"])
def scheme(request):
    return request.param


@pytest.fixture(scope="module")
def nginx_url(scheme, certificate):
    def launcher(launch):
        (launch.folder / "text").write_bytes(TEXT)
        keys = f"ssl_certificate {certificate.chain}; ssl_certificate_key {certificate.key};"
        return nginx(NGINX_SITE + keys, "ssl" if scheme == "https" else "")(launch)

    with running(launcher, ALL_CORES[:1], BUILD) as server:
        yield f"{scheme}://127.0.0.1:{server.port}"


@pytest.fixture(scope="module")
def node_url(scheme, certificate):
    def launcher(launch):
        keys = [certificate.chain, certificate.key] if scheme == "https" else []
        return Command(["node", Path(__file__).with_name("server.js"), str(launch.port), *keys])

    with running(launcher, ALL_CORES, BUILD) as server:
        yield f"{scheme}://127.0.0.1:{server.port}"


@pytest.fixture
def get(fetch, certificate):
    return lambda *arguments, **details: fetch("--cacert", certificate.root, *arguments, **details)


@pytest.fixture
def ask_often(start_server, certificate):
    """Gives the answers to nine requests that one worker's pool makes."""

    def ask(upstream, path):
        proxy = start_server("proxy", "--upstream", upstream, "--cacert", certificate.root)
        with contextlib.closing(HTTPConnection(*proxy.address)) as client:
            for _ in range(9):
                client.request("GET", path)
                response = client.getresponse()
                assert response.status == 200
                yield response.read()

    return ask


def test_nginx_serves_a_file_coded_plain_in_part_and_by_redirect(get, nginx_url):
    head, _, body = get("-iL", f"{nginx_url}/moved").partition(b"\r\n\r\n")
    assert b"Transfer-Encoding: chunked" in head and body == TEXT
    assert get("-H", "Accept-Encoding: identity", f"{nginx_url}/text") == TEXT
    assert get("-H", "Range: bytes=10-19", f"{nginx_url}/text") == TEXT[10:20]
    assert b"Content-Length: %d" % len(TEXT) in get("-iX", "HEAD", f"{nginx_url}/text")


def test_nginx_refuses_an_upload_that_is_under_way(get, nginx_url, tmp_path):
    (tmp_path / "body").write_bytes(TEXT * 8)
    assert get("-id", f"@{tmp_path}/body", f"{nginx_url}/text").startswith(b"HTTP/1.1 413")


def test_connections_are_reused_until_nginx_closes_them(ask_often, nginx_url):
    assert len(set(ask_often(nginx_url, "/connection"))) == 3


def test_node_answers_while_it_reads(get, node_url):
    assert get("-d", "@-", f"{node_url}/echo", stdin=TEXT) == TEXT
    assert get("-d", "@-", f"{node_url}/gzip", stdin=TEXT) == TEXT


def test_a_body_is_sent_to_node_again_after_a_redirect(get, node_url, tmp_path):
    (tmp_path / "body").write_bytes(TEXT[:500_000])
    assert get("-Ld", f"@{tmp_path}/body", f"{node_url}/again") == TEXT[:500_000]


def test_a_body_that_node_cuts_is_a_failure(get, node_url):
    assert "the response's body" in get(f"{node_url}/cut", fails=True)


def test_one_connection_to_node_serves_every_request(ask_often, node_url):
    assert len(set(ask_often(node_url, "/port"))) == 1
