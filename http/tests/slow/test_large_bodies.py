"""A gibibyte in either direction passes through a server whose memory grows by a few mebibytes."""

import re
import subprocess
from pathlib import Path

import pytest
from http_clients import Curl

pytestmark = pytest.mark.linux_only("/proc")

MIB = 1024 * 1024
GIB = 1024 * MIB


@pytest.fixture(scope="module")
def huge(tmp_path_factory):
    path = tmp_path_factory.mktemp("huge") / "huge"
    with path.open("wb") as file:
        file.truncate(GIB)
    return path


def peak_memory(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return 1024 * int(re.search(r"VmHWM:\s+(\d+) kB", status)[1])


@pytest.fixture
def transfer(version_flags):
    """Gives the size of the response, and its last bytes."""

    def run(server, path, *flags):
        before = peak_memory(server)
        command = [*Curl(server, version_flags).command, "-m300", *flags, server.url + path]
        size, last = 0, b""
        with subprocess.Popen(command, stdout=subprocess.PIPE) as curl:
            while piece := curl.stdout.read(MIB):
                size, last = size + len(piece), piece

        assert curl.returncode == 0
        assert peak_memory(server) - before < 8 * MIB
        return size, last

    return run


def test_a_multipart_upload(start_server, transfer, huge):
    answer = transfer(start_server("httpbin"), "/upload", "-F", f"file=@{huge}")[1]
    assert answer == b"parts=1\nbytes=%d\n" % GIB


def test_an_echo(start_server, transfer, huge):
    assert transfer(start_server("httpbin"), "/echo", "-T", huge)[0] == GIB


@pytest.mark.one_configuration
def test_a_generated_download(start_server, transfer):
    assert transfer(start_server("httpbin"), f"/bytes/{GIB}")[0] == GIB


def test_a_file_download(start_server, transfer, huge):
    assert transfer(start_server("serve", huge.parent), "/huge")[0] == GIB
