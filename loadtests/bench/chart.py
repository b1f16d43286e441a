"""Draws results as bar charts in SVG.

Run as a program, it prints the README's chart from one or more results.json files.
"""

import json
import sys
from collections.abc import Mapping
from html import escape
from pathlib import Path

from .model import BYTES, CPU, Result
from .report import number

# There is no background, and each of these can be read on a light page and on a dark one.
TEXT, WEFT, PEER = "#737c87", "#2f81f7", "#8c959f"

LETTER_WIDTH = 9
FIGURE_WIDTH = 76
HEADING_HEIGHT = 44
LINE_HEIGHT = 22

HEADLINE_PANELS = [
    ("keep-alive", CPU, "HTTP/1.1 keep-alive", "CPU µs for each request"),
    ("pipelined", CPU, "Pipelined ×16", "CPU µs for each request"),
    ("https", CPU, "HTTPS keep-alive", "CPU µs for each request"),
    ("h2", CPU, "HTTP/2 over TLS", "CPU µs for each request"),
    ("idle", BYTES, "Idle connections", "bytes for each"),
]
HEADLINE_SERVERS = ["weft", "floor", "nginx", "h2o", "hyper"]
HEADLINE_NOTES = ["Shorter is better.", "The floor is a bare io_uring loop", "that parses nothing."]
HEADLINE_COLUMNS = 3
PANEL_WIDTH = 280
PANEL_HEIGHT = HEADING_HEIGHT + LINE_HEIGHT * len(HEADLINE_SERVERS) + 16


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{style}>{escape(words)}</text>'


def panel(title: str, unit: str, values: Mapping[str, float], width: int) -> list[str]:
    """A bar for each of `values`, in their order, on a scale from zero."""
    left = LETTER_WIDTH * (max(map(len, values), default=0) + 2)
    scale = (width - left - FIGURE_WIDTH) / (max(values.values(), default=0) or 1)
    parts = [text(8, 16, title, ' font-weight="bold" font-size="15"'), text(8, 34, unit)]

    for index, (server, value) in enumerate(values.items()):
        top = HEADING_HEIGHT + index * LINE_HEIGHT
        length = max(value * scale, 1)
        is_weft = server.startswith("weft")
        style = f' fill="{WEFT}" font-weight="bold"' if is_weft else ""
        parts += [
            text(left - 6, top + 13, server, f'{style} text-anchor="end"'),
            f'<rect x="{left}" y="{top}" width="{length:.0f}" height="16"'
            f' fill="{WEFT if is_weft else PEER}"/>',
            text(left + length + 6, top + 13, number(value), style),
        ]
    return parts


def document(parts: list[str], width: int, height: int) -> str:
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" role="img"'
        f' viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="13" fill="{TEXT}">'
    )
    return "\n".join([opening, *parts, "</svg>", ""])


def as_svg(result: Result) -> str:
    """One row's headline metric, the best first."""
    metric = result.row.headline
    figures = [(server, sample[metric]) for server, sample in result.medians.items()]
    figures.sort(key=lambda figure: figure[1], reverse=metric.higher_is_better)

    width = HEADLINE_COLUMNS * PANEL_WIDTH
    unit = f"{metric.name}; {'higher' if metric.higher_is_better else 'lower'} is better"
    parts = panel(result.row.title, unit, dict(figures), width)
    return document(parts, width, HEADING_HEIGHT + LINE_HEIGHT * len(figures))


def headline(*reports: str) -> str:
    """The README's chart, from texts of report.as_json(). A row that none has is a KeyError."""
    rows = {name: row for each in reports for name, row in json.loads(each)["rows"].items()}

    panels = []
    for name, metric, title, unit in HEADLINE_PANELS:
        medians = rows[name]["medians"]
        servers = [each for each in HEADLINE_SERVERS if each in medians]
        figures = sorted((medians[each][metric.name], each) for each in servers)
        ranked = {server: value for value, server in figures}
        panels.append(panel(title, unit, ranked, PANEL_WIDTH))
    panels.append(
        [text(8, 56 + LINE_HEIGHT * index, line) for index, line in enumerate(HEADLINE_NOTES)]
    )

    parts = []
    for index, each in enumerate(panels):
        line, column = divmod(index, HEADLINE_COLUMNS)
        parts += [f'<g transform="translate({column * PANEL_WIDTH} {line * PANEL_HEIGHT})">']
        parts += [*each, "</g>"]
    return document(parts, HEADLINE_COLUMNS * PANEL_WIDTH, (line + 1) * PANEL_HEIGHT)


if __name__ == "__main__":
    try:
        chart = headline(*(Path(path).read_text("utf-8") for path in sys.argv[1:]))
    except KeyError as missing:
        sys.exit(f"chart: the results lack {missing}; run `make bench` with all its rows")
    sys.stdout.buffer.write(chart.encode())
