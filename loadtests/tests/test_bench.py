"""The harness judges targets rightly, and takes no figures from a server that answers wrongly."""

import json
import sys
from xml.etree import ElementTree

import pytest
from bench import chart, report, wrk
from bench.__main__ import run_row
from bench.model import BYTES, CPU, ERRORS, RATE, MeasurementError, Options, Row, Target
from bench.processes import ALL_CORES, Command, running

# Answers its first request, which is the harness's check, with "right", and the rest with argv[2].
SERVER = """
import http.server, itertools, sys
bodies = itertools.chain([b"right"], itertools.repeat(sys.argv[2].encode()))
class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    def do_GET(self):
        body = next(bodies)
        self.wfile.write(b"HTTP/1.1 200 OK\\r\\nContent-Length: %d\\r\\n\\r\\n" % len(body) + body)
http.server.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""


def measure(later_body, folder):
    def launcher(launch):
        return Command([sys.executable, "-c", SERVER, str(launch.port), later_body])

    with running(launcher, ALL_CORES, folder) as server:
        url = f"http://127.0.0.1:{server.port}/"
        return wrk.measure(server, url, wrk.Load(connections=1, depth=4), b"right", 1)


def test_a_right_server_is_measured(tmp_path):
    sample = measure("right", tmp_path)
    assert sample[CPU] > 0 and sample[RATE] > 0 and sample[ERRORS] == 0


def test_a_server_that_goes_wrong_under_load_is_refused(tmp_path):
    with pytest.raises(MeasurementError, match="wrong"):
        measure("wrong", tmp_path)


def test_a_server_that_does_not_start_is_reported_in_its_own_words(tmp_path):
    with pytest.raises(MeasurementError, match="did not start: no luck"):
        with running(lambda _: Command(["sh", "-c", "echo no luck >&2"]), ALL_CORES, tmp_path):
            pass


@pytest.mark.parametrize(
    "target, figure, holds",
    [
        (Target(CPU, 1.5, ["a", "b"]), 1.5, True),
        (Target(CPU, 1, ["a", "b"]), 1.5, False),
        (Target(RATE, 1, ["a", "b"]), 0.5, False),
        (Target(RATE, 1, ["a"]), 2, True),
        (Target(BYTES, 512), 513, False),
    ],
)
def test_a_target_compares_with_the_best_peer(target, figure, holds):
    samples = {
        "weft": {CPU: 3, RATE: 20, BYTES: 513},
        "a": {CPU: 2, RATE: 10},
        "b": {CPU: 6, RATE: 40},
    }
    assert target.figure(samples) == figure
    assert target.holds(figure) == holds


def test_rounds_give_medians_but_hide_no_error_or_failure(tmp_path):
    rounds = iter([{CPU: 9, ERRORS: 0}, {CPU: 1, ERRORS: 7}, {CPU: 2, ERRORS: 0}])

    def replay(server, options):
        if server == "broken":
            raise MeasurementError("it broke")
        return next(rounds)

    row = Row("row", "A <title>", ["broken", "weft"], replay, targets=[Target(CPU, 1, ["broken"])])
    result = run_row(row, 3, Options(tmp_path, 1))
    assert result.medians == {"weft": {CPU: 2, ERRORS: 7}}

    text = report.as_markdown([result])
    assert "FAILED, broken: it broke" in text and "not measured" in text
    assert json.loads(report.as_json([result]))["rows"]["row"]["targets"][0]["holds"] is None
    assert "A <title>" in ElementTree.fromstring(chart.as_svg(result)).itertext()
