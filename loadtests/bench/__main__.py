"""Runs the chosen rows in interleaved rounds, and reports their medians."""

import argparse
import contextlib
import http.client
import resource
import signal
import statistics
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from . import chart, report
from .model import ERRORS, MeasurementError, Options, Result, Row, Sample
from .suites import http1, load_suites


def summarise(samples: Sequence[Sample]) -> Sample:
    """Errors are added up: a median would hide those of a single round."""
    columns = {metric: [sample[metric] for sample in samples] for metric in samples[0]}
    return {
        metric: sum(values) if metric == ERRORS else statistics.median(values)
        for metric, values in columns.items()
    }


def run_row(row: Row, rounds: int, options: Options) -> Result:
    result = Result(row, {server: [] for server in row.servers})
    for index in range(rounds):
        print(f"{row.name}: round {index + 1} of {rounds}", file=sys.stderr)

        # Each round starts with another server, so that none always follows the same one.
        start = index % len(row.servers)
        for server in [*row.servers[start:], *row.servers[:start]]:
            try:
                if server not in result.failures:
                    result.rounds[server].append(row.measure(server, options))
            except (MeasurementError, OSError, http.client.HTTPException) as error:
                result.failures[server] = str(error)

    for server, samples in result.rounds.items():
        if server not in result.failures:
            result.medians[server] = summarise(samples)
    return result


def choose(suites: dict[str, list[Row]], names: list[str], servers: list[str]) -> list[Row]:
    every_row = [row for rows in suites.values() for row in rows]
    for kind, wanted, known in (
        ("row", names, {*suites, *(row.name for row in every_row)}),
        ("server", servers, {server for row in every_row for server in row.servers}),
    ):
        for name in set(wanted) - known:
            sys.exit(f"bench: there is no {kind} '{name}'; there are {', '.join(sorted(known))}")

    chosen = [
        replace(row, servers=[each for each in row.servers if not servers or each in servers])
        for suite, rows in suites.items()
        for row in rows
        if not names or suite in names or row.name in names
    ]
    return [row for row in chosen if row.servers] or sys.exit("bench: no such row has that server")


def save(results: Sequence[Result], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "results.md").write_text(report.as_markdown(results), "utf-8")
    (folder / "results.json").write_text(report.as_json(results), "utf-8")
    for result in results:
        if result.medians:
            (folder / f"{result.row.name}.svg").write_text(chart.as_svg(result), "utf-8")

    with contextlib.suppress(KeyError):  # A run of some rows only has no headline.
        (folder / "headline.svg").write_text(chart.headline(report.as_json(results)), "utf-8")


def parse_arguments() -> argparse.Namespace:
    def words(text: str) -> list[str]:
        return text.lower().replace(",", " ").split()

    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--rows", type=words, default=[], help="rows or suites, or `list`")
    parser.add_argument("--servers", type=words, default=[])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=2, help="of each measurement")
    parser.add_argument("--url", help="of a running server, to measure instead")

    arguments = parser.parse_args()
    if arguments.rounds < 1 or not arguments.seconds >= 0.1:
        parser.error("it takes at least 1 round, of at least 0.1 seconds")
    if arguments.url and not arguments.url.startswith(("http://", "https://")):
        parser.error("the URL must start with http:// or https://")
    return arguments


def main() -> int:
    """A missed target is reported, but only a wrong answer or an error is a failure."""
    arguments = parse_arguments()
    suites = {"http1": http1.rows_for(arguments.url)} if arguments.url else load_suites()
    if arguments.rows == ["list"]:
        for suite, rows in suites.items():
            for row in rows:
                print(f"{suite:10} {row.name:16} {row.title} ({', '.join(row.servers)})")
        return 0

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that servers are stopped.
    most_descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_descriptors, most_descriptors))

    options = Options(arguments.build.resolve(), arguments.seconds)
    rows = choose(suites, arguments.rows, arguments.servers)
    results = [run_row(row, arguments.rounds, options) for row in rows]

    print(report.as_markdown(results))
    save(results, arguments.build / "bench")
    print(f"The table, the data and the charts are in {arguments.build / 'bench'}.")

    had_errors = any(sample.get(ERRORS) for each in results for sample in each.medians.values())
    return 1 if had_errors or any(each.failures for each in results) else 0


if __name__ == "__main__":
    sys.exit(main())
