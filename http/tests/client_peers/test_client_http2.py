"""The client against nginx's HTTP/2, by prior knowledge and by ALPN."""

import random
import subprocess

import pytest
from bench.processes import ALL_CORES, running
from bench.servers import nginx
from testing import BUILD
from testing.server import PATIENCE_SECONDS

TEXT = random.Random(1).randbytes(3_000_000).hex().encode()
SITE = """
root .;
gzip on;
gzip_types text/plain;
keepalive_requests 100;
client_max_body_size 10m;
location /stored/ { dav_methods PUT; }
location = /small { client_max_body_size 1k; }
location = /moved { return 301 /text; }
location = /version { return 200 $server_protocol; }
"""


@pytest.fixture(scope="module", params=["http", "https"])
def url(request, certificate):
    def launcher(launch):
        launch.folder.chmod(0o777)
        (launch.folder / "stored").mkdir()
        (launch.folder / "stored").chmod(0o777)
        (launch.folder / "text").write_bytes(TEXT)
        keys = f"ssl_certificate {certificate.chain}; ssl_certificate_key {certificate.key};"
        return nginx(SITE + keys, "http2 ssl" if request.param == "https" else "http2")(launch)

    with running(launcher, ALL_CORES[:1], BUILD) as server:
        yield f"{request.param}://127.0.0.1:{server.port}"


@pytest.fixture
def get(fetch, certificate, url):
    flags = ["--cacert", certificate.root] if url.startswith("https") else ["--http2"]
    return lambda path, *arguments, **details: fetch(*flags, *arguments, url + path, **details)


def test_nginx_serves_a_file_coded_plain_and_by_redirect(get):
    assert get("/version") == b"HTTP/2.0"
    assert get("/moved", "-L") == TEXT
    assert get("/text", "-H", "Accept-Encoding: identity") == TEXT
    assert b"content-length: %d" % len(TEXT) in get("/text", "-iX", "HEAD", "-HAccept-Encoding: x")


def test_nginx_takes_an_upload_or_refuses_it_while_it_is_under_way(get, tmp_path):
    get("/stored/text", "-X", "PUT", "-d", "@-", stdin=TEXT[::-1])
    assert get("/stored/text") == TEXT[::-1]

    (tmp_path / "body").write_bytes(TEXT)
    assert get("/small", "-id", f"@{tmp_path}/body").startswith(b"HTTP/2 413")


@pytest.mark.parametrize("url", ["https"], indirect=True)
def test_no_request_is_lost_when_nginx_retires_connections(start_server, fetch, url, certificate):
    proxy = start_server("proxy", "--upstream", url, "--cacert", certificate.root)
    assert fetch(f"{proxy.url}/version") == b"HTTP/2.0"

    load = ["h2load", "-n2000", "-c2", "-m20", "-H:method: POST", f"{proxy.url}/version"]
    report = subprocess.run(load, capture_output=True, text=True, timeout=PATIENCE_SECONDS).stdout
    assert "status codes: 2000 2xx" in report
