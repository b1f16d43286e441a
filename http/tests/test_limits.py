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
DURATIONS = {"s": SECOND, "h": 3600 * SECOND}

# A simulation has no name servers. These are tried on the real clock, with a smaller setting where
# the default is a long time: the test that does it, and the source that has the default.
RESOLVER_ROWS = {
    "The time for a lookup": (
        "a_silent_server_is_a_timeout_and_a_garbled_reply_no_answer",
        "settings.c",
        "options->timeout : WF_SECONDS({})",
    ),
    "An answer's time in the cache": (
        "an_answer_expires_with_its_ttl_or_the_limit_on_it",
        "settings.c",
        "options->longest_ttl : WF_SECONDS({})",
    ),
    "Answers in a worker's cache": (
        "a_full_cache_forgets_what_was_used_least_recently",
        "cache.h",
        "WF_ANSWER_CACHE_BYTES ((size_t){} << 20)",
    ),
    "A worker's queries at once": (
        "more_names_than_may_be_asked_at_once_wait_their_turn",
        "resolver.c",
        "MOST_QUERIES = {},",
    ),
}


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
    for line in (ROOT / "docs/limits.md").read_text().splitlines():
        if not line.startswith("| ") or line.startswith("| Limit |"):
            continue

        name, default, _, past_it = (cell.strip() for cell in line.strip("|").split("|"))
        about, number, unit = re.match(r"(about )?([\d,]*\d) ?(\w*)", default).groups()
        scale = {"": 1, **SIZES, **DURATIONS}[unit]
        rows.append(Row(name, int(number.replace(",", "")) * scale, unit, bool(about), past_it))
    return rows


ROWS = read_rows()


def each_row(is_wanted):
    return pytest.mark.parametrize("row", filter(is_wanted, ROWS), ids=lambda row: row.name)


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))


def test_the_table_and_the_tests_have_the_same_rows(program):
    probed = subprocess.check_output([program("limit-probe")], text=True).splitlines()
    assert sorted(row.name for row in ROWS) == sorted({*probed, *RESOLVER_ROWS})


@each_row(lambda row: row.name not in RESOLVER_ROWS)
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


@each_row(lambda row: row.name in RESOLVER_ROWS)
def test_a_limit_of_the_resolver_has_its_default_and_its_test(row):
    test, source, definition = RESOLVER_ROWS[row.name]
    number = row.default // (SECOND if row.is_deadline else SIZES.get(row.unit, 1))

    assert f"cmocka_unit_test(test_{test})" in (ROOT / "net/tests/dns_test.c").read_text()
    assert definition.format(number) in (ROOT / "net/dns" / source).read_text()
