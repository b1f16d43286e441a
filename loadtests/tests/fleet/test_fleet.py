"""Three instances behind HAProxy and scraped by Prometheus lose no request to their restarts."""

import contextlib
import csv
import http.client
import json
import os
import re
import signal
import socket
import subprocess
from pathlib import Path
from urllib.parse import quote

import pytest
from testing.server import PATIENCE_SECONDS, wait_until

FLAGS = ["--drain-delay", 1, "--trust", "127.0.0.2", "--proxy-protocol"]


@contextlib.contextmanager
def running(*command, **options):
    with subprocess.Popen([str(word) for word in command], **options) as process:
        try:
            yield process
        finally:
            process.kill()


def get(port, path, source="127.0.0.1"):
    client = http.client.HTTPConnection("127.0.0.1", port, PATIENCE_SECONDS, (source, 0))
    with contextlib.closing(client):
        client.request("GET", path)
        reply = client.getresponse()
        return reply.read().decode() if reply.status == 200 else None


class Balancer:
    def __init__(self, processes, folder, ports):
        self.stats = folder / "stats"
        with socket.create_server(("127.0.0.1", 0)) as front:
            self.port = front.getsockname()[1]
            variables = {f"PORT{index}": str(port) for index, port in enumerate(ports)}
            variables.update(STATS_SOCKET=str(self.stats), FRONT_DESCRIPTOR=str(front.fileno()))
            command = ["/usr/sbin/haproxy", "-q", "-f", Path(__file__).with_name("haproxy.cfg")]
            processes.enter_context(
                running(*command, env={**os.environ, **variables}, pass_fds=[front.fileno()])
            )
        wait_until(lambda: get(self.port, "/healthz"))

    def replies_from(self, index):
        with socket.socket(socket.AF_UNIX) as control:
            control.connect(str(self.stats))
            control.sendall(b"show stat\n")
            rows = {row["svname"]: row for row in csv.DictReader(control.makefile())}
        return int(rows[f"instance{index}"]["hrsp_2xx"])

    def await_traffic_to(self, index):
        before = self.replies_from(index)
        wait_until(lambda: self.replies_from(index) > before + 1000)


class Prometheus:
    def __init__(self, processes, folder, ports):
        targets = [f"127.0.0.1:{port}" for port in ports]
        job = {"job_name": "weft", "static_configs": [{"targets": targets}]}
        settings, log = folder / "prometheus.yml", folder / "prometheus.log"
        settings.write_text(json.dumps({"scrape_configs": [{**job, "scrape_interval": "1s"}]}))

        command = ["prometheus", f"--config.file={settings}", f"--storage.tsdb.path={folder}/data"]
        with log.open("w") as output:
            processes.enter_context(
                running(*command, "--web.listen-address=127.0.0.1:0", stderr=output)
            )
        line = r'"Listening on" address=127.0.0.1:(\d+)'
        self.port = int(wait_until(lambda: re.search(line, log.read_text()))[1])

    def ask(self, query):
        text = get(self.port, f"/api/v1/query?query={quote(query)}")
        results = json.loads(text)["data"]["result"] if text else []
        return float(results[0]["value"][1]) if results else None


@contextlib.contextmanager
def flawless_load(port):
    url = f"http://127.0.0.1:{port}/delay/2"
    command = ["wrk", "-t1", "-c32", "-d50s", "--timeout", "20s", url]
    with running(*command, stdout=subprocess.PIPE, text=True) as wrk:
        yield
        assert wrk.poll() is None, "the load ended before the restarts did"
        wrk.send_signal(signal.SIGINT)
        report = wrk.communicate(timeout=PATIENCE_SECONDS)[0]

    print(f"\n{report}", end="")
    assert int(re.search(r"(\d+) requests in", report)[1]) > 0
    assert "Socket errors" not in report and "Non-2xx" not in report


@pytest.mark.one_configuration
def test_no_request_fails_while_each_instance_restarts(start_server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet")
    instances = [start_server("httpbin", *FLAGS) for _ in range(3)]
    ports = [instance.port for instance in instances]

    with contextlib.ExitStack() as processes:
        prometheus = Prometheus(processes, folder, ports)
        balancer = Balancer(processes, folder, ports)
        assert get(balancer.port, "/ip", source="127.0.0.3") == "127.0.0.3 over http\n"

        with flawless_load(balancer.port):
            for index, port in enumerate(ports):
                balancer.await_traffic_to(index)
                instances[index].stop()
                instances[index] = start_server("httpbin", *FLAGS, listen=f"127.0.0.1:{port}")
                balancer.await_traffic_to(index)
                print(f"instance {index} was drained, stopped and started again")

            for index, instance in enumerate(instances):
                instance.restart()
                assert instance.process.wait(PATIENCE_SECONDS) == 0
                balancer.await_traffic_to(index)
                print(f"instance {index} handed its listener to a successor")

            counts = 'weft_http_request_duration_seconds_count{route="/delay/{ms}",status="200"}'
            wait_until(lambda: prometheus.ask("sum(up)") == 3)
            wait_until(lambda: prometheus.ask(f"count({counts} > 0)") == 3)
