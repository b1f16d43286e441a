"""wf_https_main(): a whole program over TLS."""

import signal
import ssl
import subprocess
import urllib.error
import urllib.request

import pytest
from testing.server import PATIENCE_SECONDS, wait_until

pytestmark = pytest.mark.one_configuration


def get(server, context):
    with urllib.request.urlopen(server.url, context=context, timeout=PATIENCE_SECONDS) as response:
        return response.read()


def test_it_serves_with_its_files_and_reloads_them(start_server, certificate):
    server = start_server("https-main", certificate.chain, certificate.key)
    server.process.send_signal(signal.SIGHUP)
    wait_until(lambda: "reloaded the certificates" in server.log)
    assert get(server, certificate.client_context()) == b"secure"


def test_without_files_it_signs_its_own_certificate_and_says_so(start_server, certificate):
    server = start_server("https-main")
    assert "self-signed" in server.log
    with pytest.raises(urllib.error.URLError, match="self.signed"):
        get(server, certificate.client_context())

    trusting = ssl.create_default_context(cadata=ssl.get_server_certificate(server.address))
    assert get(server, trusting) == b"secure"


def test_a_missing_file_is_one_line_and_nothing_is_served(program, tmp_path):
    missing = tmp_path / "missing.pem"
    command = [program("https-main"), "--listen", "127.0.0.1:0", missing, missing]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert "missing.pem" in done.stderr
