"""Static files, through the `serve` example."""

import contextlib
import gzip
import os
import re
import socket
import ssl
import subprocess
import time

import hpack
import pytest
from h2_frames import END_HEADERS, END_STREAM, PREFACE, Type, frame
from http_clients import Curl, request
from testing.server import PATIENCE_SECONDS, wait_until

one_configuration = pytest.mark.one_configuration
FIFTY = bytes(range(50))
MIB = 1024 * 1024
LARGE = os.urandom(5 * MIB + 3)
HIDDEN = [".env", ".git/config", "a\\b", "GIT~1/config"]
PUBLIC = [".well-known/a", "console.js", "com10", "a b+ü.txt", "main~1.chunk.js", "empty"]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("site") / "root"
    files = {"fifty.bin": FIFTY, "large.bin": LARGE, "index.html": b"top", "sub/index.html": b"sub"}
    files |= {"../secret": b"secret", "A.SVG": b"<svg/>"}
    for name, content in (files | dict.fromkeys(HIDDEN + PUBLIC, b"")).items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_bytes(content)

    (root / "inside").symlink_to("sub/../fifty.bin")
    (root / "outside").symlink_to("../secret")
    (root / "absolute").symlink_to(root.parent)
    (root / "loop").symlink_to("loop")
    os.mkfifo(root / "pipe")
    return root


@pytest.fixture(scope="module")
def specimen(start_shared_server, root):
    return start_shared_server("serve", root)


def encoded(name):
    return "/" + "".join(f"%{byte:02x}" for byte in name.encode()).replace("%2f", "/")


def test_files_arrive_whole_with_their_types(curl):
    assert curl("/large.bin").body == LARGE
    assert curl("/inside").body == FIFTY
    assert curl("/A.SVG").headers["Content-Type"] == "image/svg+xml"
    assert curl("/").headers["Content-Type"] == "text/html; charset=utf-8"


def test_head_sends_no_body_and_the_connection_goes_on(client):
    client.send(request("HEAD /large.bin") + request("GET /large.bin") + request("GET /fifty.bin"))
    assert client.read_head().headers["Content-Length"] == str(len(LARGE))
    assert client.read().body == LARGE and client.read().body == FIFTY


@one_configuration
def test_a_directory_has_an_index_and_no_listing(client):
    assert [client.ask(f"GET {path}").text for path in ["/", "/sub/"]] == ["top", "sub"]
    assert client.ask("GET /.well-known/").status == 404
    for path in ["/sub?a=b", "//sub?a=b"]:
        assert client.ask(f"GET {path}").headers["Location"] == "/sub/?a=b"


@one_configuration
def test_hidden_names_are_not_served(client):
    statuses = {name: client.ask(f"GET {encoded(name)}").status for name in HIDDEN + PUBLIC}
    assert statuses == dict.fromkeys(HIDDEN, 404) | dict.fromkeys(PUBLIC, 200)


@one_configuration
@pytest.mark.linux_only("names that Windows reserves")
def test_names_that_only_windows_reserves_are_served(client, root):
    for name in ["12:30.log", "aux.js", "con", "etc.", "space "]:
        (root / name).write_text(name)
        assert client.ask(f"GET {encoded(name)}").text == name


@one_configuration
def test_nothing_leads_out_of_the_root(client, specimen, root):
    expected = dict.fromkeys(["/../secret", "/%2e%2e/secret", "/..%2fsecret", "/a%00"], 400)
    expected |= dict.fromkeys(["/outside", "/absolute/secret", "/pipe"], 403)
    expected |= dict.fromkeys([f"/{root.parent}/secret", "/fifty.bin/", "/" + "a" * 5000], 404)
    expected |= dict.fromkeys(["/loop", "/loop/a"], 404)
    assert {path: client.ask(f"GET {path}").status for path in expected} == expected
    assert specimen.log == ""


def test_a_range_gives_its_bytes_and_no_more(client, curl):
    for wish, first, last in [("0-0", 0, 0), ("-7", 43, 49), ("40-900", 40, 49)]:
        response = client.ask("GET /fifty.bin", f"Range: bytes={wish}")
        assert (response.status, response.body) == (206, FIFTY[first:][: last - first + 1])
        assert response.headers["Content-Range"] == f"bytes {first}-{last}/50"

    response = client.ask("GET /fifty.bin", "Range: bytes=50-")
    assert (response.status, response.headers["Content-Range"]) == (416, "bytes */50")
    assert curl("/large.bin", "--range", "3-4999999").body == LARGE[3:5000000]


@one_configuration
def test_conditions_are_compared_with_the_validators_that_were_sent(curl):
    headers = curl("/fifty.bin").headers
    expected = {
        f"If-None-Match: {headers['ETag']}": 304,
        f"If-Modified-Since: {headers['Last-Modified']}": 304,
        f"If-Range: {headers['ETag']}": 206,
        'If-Range: "other"': 200,
        'If-Match: "other"': 412,
    }
    assert {each: curl("/fifty.bin", "-r1-", "-H", each).status for each in expected} == expected


def test_a_deploy_that_keeps_the_size_and_a_placeholder_time_is_noticed(client, root):
    etag = '"none"'
    for version in [b"v1", b"v2", b"v3"]:
        (root / "app.js").write_bytes(version)
        os.utime(root / "app.js", (1, 1))
        response = client.ask("GET /app.js", f"If-None-Match: {etag}")
        assert response.body == version and "Last-Modified" not in response.headers
        etag = response.headers["ETag"]


@one_configuration
def test_a_precompressed_sibling_stands_in_unless_it_is_stale(client, root):
    for name in ["s.css", "s.css.gz", "s.css.br"]:
        (root / name).write_text(name)

    def served(*fields):
        response = client.ask("GET /s.css", *fields)
        assert response.headers["Content-Type"].startswith("text/css")
        assert response.headers["Vary"] == "Accept-Encoding"
        return response.text, response.headers["Content-Encoding"]

    assert served() == served("Accept-Encoding: gzip", "Range: bytes=0-") == ("s.css", None)
    assert served("Accept-Encoding: gzip, br") == ("s.css.br", "br")
    os.utime(root / "s.css.br", (1, 1))
    assert served("Accept-Encoding: gzip, br") == ("s.css.gz", "gzip")


@one_configuration
def test_a_sibling_that_appears_later_is_found(client, root):
    (root / "late.css").write_text("plain")
    assert client.ask("GET /late.css", "Accept-Encoding: gzip").text == "plain"

    (root / "late.css.gz").write_text("packed")
    deadline = time.monotonic() + PATIENCE_SECONDS
    while client.ask("GET /late.css", "Accept-Encoding: gzip").text != "packed":
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_file_that_shrinks_leaves_its_response_incomplete(start_server, tmp_path, version_flags):
    with open(tmp_path / "shrinks", "wb") as file:
        file.truncate(1024 * MIB)
        server = start_server("serve", tmp_path)
        command = [*Curl(server, version_flags).command, server.url + "/shrinks"]

        with subprocess.Popen(command, stdout=subprocess.PIPE) as download:
            download.stdout.read(1)
            file.truncate(1024)
            download.communicate()
    assert download.returncode not in (0, 28) and "too early" in server.log


def test_a_client_that_leaves_in_the_middle_is_not_logged(start_server, connect, tmp_path):
    with open(tmp_path / "long", "wb") as file:
        file.truncate(1024 * MIB)
    server = start_server("serve", tmp_path)

    client = connect(server)
    client.send(request("GET /long"))
    client.reader.read(MIB)
    client.reset()
    server.stop()
    assert server.log == ""


def test_nor_is_one_that_leaves_without_ending_its_tls(start_server, certificate, tmp_path):
    with open(tmp_path / "long", "wb") as file:
        file.truncate(1024 * MIB)
    server = start_server("serve", tmp_path, *certificate.flags)

    fields = {":method": "GET", ":scheme": "https", ":authority": "h", ":path": "/long"}
    head = hpack.Encoder().encode(fields)
    context = ssl.create_default_context(cafile=certificate.root)
    context.set_alpn_protocols(["h2"])
    with context.wrap_socket(server.connect(), server_hostname="localhost") as client:
        client.sendall(PREFACE + frame(Type.SETTINGS))
        client.sendall(frame(Type.HEADERS, END_STREAM | END_HEADERS, 1, head))
        with client.makefile("rb") as reader:
            assert len(reader.read(65535)) == 65535  # The window is then used up.
        client.shutdown(socket.SHUT_WR)
        with contextlib.suppress(ConnectionError):
            while client.recv(MIB):
                pass
    server.stop()
    assert server.log == ""


@pytest.mark.linux_only("prlimit")
def test_without_descriptors_a_file_gets_503_until_there_are_some(start_server, connect, root):
    resource = pytest.importorskip("resource")
    server = start_server("serve", root)
    client = connect(server)
    assert client.ask("GET /").status == 200

    limits = resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (3, limits[1]))
    assert client.ask("GET /").status == 503
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, limits)
    assert client.ask("GET /").status == 200


@pytest.mark.linux_only("prlimit")
def test_a_crowd_leaves_descriptors_for_the_files_of_admitted_clients(start_server, connect, root):
    server = start_server("serve", root, prefix=["prlimit", "--nofile=100"])
    client = connect(server)
    assert client.ask("GET /").status == 200

    crowd = [connect(server) for _ in range(100)]
    for member in crowd:
        member.send(request("GET /.env"))
    wait_until(lambda: "new connections have to wait" in server.log)
    assert client.ask("GET /fifty.bin").body == FIFTY

    for member in crowd:
        with contextlib.closing(member):
            assert member.read().status == 404


@one_configuration
def test_a_root_that_is_replaced_is_followed(start_server, connect, root, tmp_path):
    (tmp_path / "current").symlink_to(root)
    client = connect(start_server("serve", tmp_path / "current"))
    assert client.ask("GET /").text == "top"

    (tmp_path / "next").symlink_to(root / "sub")
    (tmp_path / "next").rename(tmp_path / "current")
    deadline = time.monotonic() + PATIENCE_SECONDS
    while client.ask("GET /").text != "sub":
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_the_flags_add_a_prefix_compression_and_a_log(start_server, version_flags, tmp_path):
    text = LARGE[:200000].hex().encode()
    (tmp_path / "a.txt").write_bytes(text)
    server = start_server("serve", tmp_path, "--prefix=files/", "--gzip", "--log", tmp_path / "log")
    curl = Curl(server, version_flags)

    body = curl("/files/a.txt", "-HAccept-Encoding: gzip", "-A", 'a"b').body
    assert gzip.decompress(body) == text
    assert curl("/files").headers["Location"] == "/files/" and curl("/a.txt").status == 404

    server.stop()
    start = r'127\.0\.0\.1 - - \[\d\d/\w{3}/\d{4}(:\d\d){3} \+0000\] "GET /files/a\.txt HTTP/\S+"'
    line = rf'(?m)^{start} 200 {len(body)} "-" "a\\x22b"$'
    assert re.search(line, (tmp_path / "log").read_text())


@pytest.mark.parametrize("name", ["absent", "fifty.bin"])
def test_a_root_that_is_no_directory_is_one_line_at_the_start(program, root, name):
    command = [program("serve"), "--listen", "127.0.0.1:0", root / name]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    assert done.returncode != 0 and done.stderr.count("\n") == 1 and name in done.stderr


@pytest.mark.parametrize("flag", ["--prefix=/{", "--proxy-protocol"])
def test_a_bad_route_or_option_is_reported_instead_of_the_ready_line(program, root, flag):
    command = [program("serve"), "--listen", "127.0.0.1:0", flag, root]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    assert done.returncode != 0 and (done.stdout, done.stderr.count("\n")) == ("", 1)
