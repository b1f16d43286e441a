"""Presents results as a Markdown table and as JSON."""

import json
import platform
import re
from collections.abc import Sequence
from pathlib import Path

from .model import ERRORS, GENERATOR_LOAD, RATE, Metric, Result, Sample, Target
from .processes import ALL_CORES

SATURATED_PERCENT = 90


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 or value == int(value) else f"{value:.2f}"


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = model[1] if model else platform.machine()
    return f"{len(ALL_CORES)} cores of {processor}, {platform.system()} {platform.release()}"


def verdict(target: Target, result: Result) -> str:
    figure = target.figure(result.medians)
    if figure is None:
        return f"{target}: not measured"
    shown = f"{figure:.3f}" if target.peers else number(figure)
    return f"{target}: {'holds' if target.holds(figure) else 'MISSED'} ({shown})"


def cell(sample: Sample, metric: Metric) -> str:
    if metric not in sample:
        return ""
    is_capped = metric == RATE and sample.get(GENERATOR_LOAD, 0) >= SATURATED_PERCENT
    return number(sample[metric]) + ("*" if is_capped else "")


def lines_of(result: Result, metrics: Sequence[Metric]) -> list[list[str]]:
    row = result.row
    base = next((sample[row.headline] for sample in result.medians.values()), 0)

    lines: list[list[str]] = []
    for server, sample in result.medians.items():
        ratio = f"{sample[row.headline] / base:.2f}" if base else ""
        verdicts = [verdict(each, result) for each in row.targets if each.subject == server]
        figures = [cell(sample, metric) for metric in metrics]
        lines.append(["" if lines else row.name, server, ratio, *figures, "; ".join(verdicts)])
    return lines


def table(results: Sequence[Result]) -> str:
    measured = [metric for each in results for sample in each.medians.values() for metric in sample]
    metrics = [each for each in dict.fromkeys(measured) if each not in (GENERATOR_LOAD, ERRORS)]
    metrics.append(ERRORS)

    lines = [["row", "server", "ratio", *(metric.name for metric in metrics), "target"]]
    for result in results:
        lines += lines_of(result, metrics)

    widths = [max(map(len, column)) for column in zip(*lines)]
    is_text = [True, True, False, *(False for _ in metrics), True]
    lines.insert(1, ["-" * (w - 1) + ("-" if text else ":") for w, text in zip(widths, is_text)])
    widths[-1] = 0  # Padding the verdicts would only make every line wrap.

    def render(line: list[str]) -> str:
        cells = (c.ljust(w) if text else c.rjust(w) for c, w, text in zip(line, widths, is_text))
        return f"| {' | '.join(cells)} |"

    lines[1][-1] = "------"
    return "\n".join(map(render, lines))


def as_markdown(results: Sequence[Result]) -> str:
    body = table(results)
    notes = [f"Medians on {machine()}. A ratio is to the first server of its row."]
    if "* |" in body:
        notes.append("A rate marked * was limited by the load generator, not by the server.")
    notes.append("")
    for result in results:
        row = result.row
        notes.append(f"- {row.name}: {row.title}; ratios of {row.headline.name}.")
        notes += [f"  FAILED, {server}: {cause}" for server, cause in result.failures.items()]
    return "\n".join([body, "", *notes, ""])


def as_json(results: Sequence[Result]) -> str:
    def named(sample: Sample) -> dict[str, float]:
        return {metric.name: value for metric, value in sample.items()}

    def judged(target: Target, result: Result) -> dict[str, object]:
        figure = target.figure(result.medians)
        holds = None if figure is None else target.holds(figure)
        return {"target": str(target), "server": target.subject, "figure": figure, "holds": holds}

    rows = {
        result.row.name: {
            "title": result.row.title,
            "medians": {server: named(sample) for server, sample in result.medians.items()},
            "rounds": {server: list(map(named, each)) for server, each in result.rounds.items()},
            "targets": [judged(target, result) for target in result.row.targets],
            "failures": result.failures,
        }
        for result in results
    }
    return json.dumps({"machine": machine(), "rows": rows}, indent=2, ensure_ascii=False) + "\n"
