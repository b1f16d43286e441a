"""testssl.sh finds nothing wrong with a default server but its self-signed certificate."""

import json
import subprocess

import pytest

OF_SELF_SIGNING = {"cert_chain_of_trust", "cert_revocation"}
NOT_OF_TLS = {"HSTS", "security_headers", "engine_problem"}


@pytest.mark.one_configuration
def test_only_the_certificate_is_faulted(start_server, tmp_path):
    server = start_server("hello", "--self-signed")
    command = ["testssl", "--nodns", "none", "--warnings", "batch", "--ip", server.host]
    command += ["--jsonfile", tmp_path / "report.json", f"localhost:{server.port}"]
    subprocess.run(command, timeout=600)

    findings = json.loads((tmp_path / "report.json").read_text())
    faults = {each["id"] for each in findings if each["severity"] not in ("OK", "INFO")}
    assert faults - NOT_OF_TLS == OF_SELF_SIGNING
