"""Tries each row of docs/limits.md at its default, just above and far above, under a memory cap.

The amounts and the outcomes come from the table, and http/tests/limits/ has the probes.
"""

import os
import re
import resource
import subprocess
from dataclasses import dataclass

import pytest
from testing import ROOT

MIB = 1024 * 1024
SECOND = 10**9
MEMORY_CAP = 256 * MIB
SIZES = {"bytes": 1, "KiB": 1024, "MiB": MIB, "GiB": 1024 * MIB}
DURATIONS = {"s": SECOND, "h": 3600 * SECOND, "days": 86400 * SECOND}


@dataclass
class Row:
    name: str
    default: int
    unit: str
    is_approximate: bool
    past_it: str

    @property
    def is_deadline(self):
        return self.unit in DURATIONS

    @property
    def amounts(self):
        """Far above, just above, and just within."""
        margin = self.default // (10 if self.is_approximate else 100)
        if not (self.is_approximate or self.is_deadline):
            margin = 0
        far = self.default * (1024 if self.unit else 20)
        return far, self.default + max(margin, 1), self.default - margin


def read_rows():
    rows = []
    text = (ROOT / "docs/limits.md").read_text()
    for line in text[:text.index("## Pacing")].splitlines():
        if not line.startswith("| ") or line.startswith("| Limit |"):
            continue

        name, default, _, past_it = (cell.strip() for cell in line.strip("|").split("|"))
        about, number, unit = re.match(r"(about )?([\d,]*\d) ?(\w*)", default).groups()
        scale = {"": 1, **SIZES, **DURATIONS}[unit]
        rows.append(Row(name, int(number.replace(",", "")) * scale, unit, bool(about), past_it))
    return rows


ROWS = read_rows()


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))


def test_the_table_and_the_tests_have_the_same_rows(program):
    probed = subprocess.check_output([program("limit-probe")], text=True).splitlines()
    assert sorted(row.name for row in ROWS) == sorted(set(probed))


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.name)
def test_a_limit_is_as_the_table_says(program, tmp_path, row):
    # A sanitizer's shadow memory would count against the cap.
    is_sanitized = re.search("[at]san", os.environ.get("WEFT_BUILD", ""))
    lines = subprocess.check_output(
        [program("limit-probe"), row.name, *map(str, row.amounts)],
        cwd=tmp_path,
        preexec_fn=None if is_sanitized else cap_memory,
        text=True,
        timeout=300,
    ).splitlines()

    assert len(lines) >= len(row.amounts)
    for amount, elapsed, outcome in (line.split(" ", 2) for line in lines):
        if int(amount) <= row.default:
            assert outcome == "accepted", lines
        else:
            assert re.search(rf"\b{re.escape(outcome)}\b", row.past_it, re.IGNORECASE), lines
            assert int(elapsed) < 2 * SECOND + row.is_deadline * row.default, lines
