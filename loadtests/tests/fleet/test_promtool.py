"""Prometheus's own linter accepts the metrics."""

import subprocess

import pytest
from http_clients import Curl


@pytest.mark.one_configuration
def test_promtool_accepts_every_metric(start_server, certificate):
    server = start_server("httpbin", *certificate.flags, env={"WEFT_WORKERS": "2"})
    curl = Curl(server, ["--insecure", "--http1.1"])
    for path in ["/", "/status/500", "/delay/1", "/missing"]:
        curl(path)
    curl("/", "--header", "Bad Name: x")

    text = curl("/metrics").text
    for name in ["tasks", "tls_handshakes", "http_connections", "http_request", "http_unreadable"]:
        assert f"# TYPE weft_{name}" in text

    verdict = subprocess.run(
        ["promtool", "check", "metrics"], input=text, text=True, capture_output=True
    )
    assert (verdict.returncode, verdict.stdout + verdict.stderr) == (0, "")
