"""Draws a row's headline metric as a bar chart in SVG."""

from html import escape

from .model import Result
from .report import number

WIDTH = 640
LABEL_WIDTH = 110
LONGEST_BAR = 440
HEADING_HEIGHT = 62
LINE_HEIGHT = 28


def as_svg(result: Result) -> str:
    metric = result.row.headline
    values = {server: sample[metric] for server, sample in result.medians.items()}
    scale = LONGEST_BAR / (max(values.values()) or 1)
    height = HEADING_HEIGHT + LINE_HEIGHT * len(values) + 8
    direction = "higher" if metric.higher_is_better else "lower"

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" role="img"'
        ' font-family="sans-serif" font-size="14" fill="#1f2328">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="12" y="24" font-weight="bold">{escape(result.row.title)}</text>',
        f'<text x="12" y="44" fill="#59636e">{escape(metric.name)}; {direction} is better</text>',
    ]

    ranking = sorted(values, key=values.__getitem__, reverse=metric.higher_is_better)
    for index, server in enumerate(ranking):
        top = HEADING_HEIGHT + index * LINE_HEIGHT
        length = max(values[server] * scale, 1)
        colour = "#0969da" if server.startswith("weft") else "#afb8c1"
        parts += [
            f'<text x="{LABEL_WIDTH - 8}" y="{top + 15}" text-anchor="end">{escape(server)}</text>',
            f'<rect x="{LABEL_WIDTH}" y="{top}" width="{length:.0f}" height="20" fill="{colour}"/>',
            f'<text x="{LABEL_WIDTH + length + 6:.0f}" y="{top + 15}">'
            f"{number(values[server])}</text>",
        ]
    return "\n".join([*parts, "</svg>", ""])
