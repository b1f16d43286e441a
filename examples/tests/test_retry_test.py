"""The example of a simulated test passes, finds its planted bug, and replays it."""

import os
import re
import subprocess

from testing import BUILD


def retry_test(*arguments, **variables):
    return subprocess.run(
        [BUILD / "bin/retry-test", *arguments],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=120,
    )


def test_the_correct_client_passes():
    result = retry_test()
    assert result.returncode == 0, result.stderr
    assert "Paid exactly once" in result.stdout


def test_the_bug_is_found_and_its_seed_gives_one_trace_in_every_process():
    found = retry_test("--forget-key")
    assert found.returncode == 1
    seed = re.search(r"WEFT_SEED=(\d+): the bank charged \d+ times", found.stderr)
    assert seed, found.stderr

    first, second = (retry_test("--forget-key", WEFT_SEED=seed[1], WEFT_TRACE="1") for _ in "12")
    assert seed[0] in first.stderr
    assert first.stderr.count("/ pays_exactly_once starts") == 1
    assert "wakes from" in first.stderr
    assert first.stderr == second.stderr
