"""The README's chart."""

import json
from xml.etree import ElementTree

import pytest
from bench import chart


def report_of(*panels):
    figures = {"nginx": 4, "weft": 1, "weft-epoll": 2}
    rows = {
        name: {"medians": {server: {metric.name: value} for server, value in figures.items()}}
        for name, metric, *_ in panels
    }
    return json.dumps({"rows": rows})


def test_each_panel_has_bars_in_proportion_and_the_best_first():
    first, *rest = chart.HEADLINE_PANELS
    *panels, _notes = ElementTree.fromstring(chart.headline(report_of(first), report_of(*rest)))

    assert len(panels) == len(chart.HEADLINE_PANELS)
    for panel in panels:
        assert [each.text for each in panel.findall("{*}text")[2:]] == ["weft", "1", "nginx", "4"]
        weft, nginx = (float(bar.get("width")) for bar in panel.findall("{*}rect"))
        assert abs(nginx / 4 - weft) < 1  # Lengths are whole pixels.


def test_a_row_that_was_not_measured_is_named_rather_than_left_out():
    with pytest.raises(KeyError, match="keep-alive"):
        chart.headline(report_of(*chart.HEADLINE_PANELS[1:]))
