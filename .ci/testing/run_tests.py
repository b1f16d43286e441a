"""Runs the C tests in every configuration, then pytest, and prints one line of totals."""

import argparse
import contextlib
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

from .configurations import EVERY, PAIRWISE, UNDER_WINE, Configuration
from .wine import command_for, running_wine

CMOCKA_VERDICTS = {"passed": "       OK ", "failed": "  FAILED  ", "skipped": "  SKIPPED "}

# What the tests have given to skip_because().
skip_reasons: set[str] = set()


def count_verdicts(output: str) -> Counter[str]:
    """Counts cmocka's lines, leaving out the summaries in which it repeats them."""
    output = re.sub(r"(?ms)^\[=+\] [^\n]*test\(s\) run\.$.*?(?=^\[=+\]|\Z)", "", output)
    return Counter({name: output.count(f"[{mark}]") for name, mark in CMOCKA_VERDICTS.items()})


def run_program(path: str, configuration: Configuration, seconds: float) -> Counter[str]:
    """Says nothing unless the program fails."""
    process = subprocess.Popen(
        command_for(path),
        env={**os.environ, **configuration.environment},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        start_new_session=True,
    )
    try:
        output, _ = process.communicate(timeout=seconds)
        ending = f"exit status {process.returncode}"
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        output, _ = process.communicate()
        ending = f"still running after {seconds:g} s"

    counts = count_verdicts(output)
    skip_reasons.update(re.findall(r"(?m)^Skipped: (.*)$", output))
    if process.returncode != 0 or counts["failed"] or not counts.total():
        counts["failed"] = max(counts["failed"], 1)
        settings = " ".join(f"{name}={value}" for name, value in configuration.environment.items())
        details = re.sub(r"(?m)^\[ RUN +\] .*\n\[ +OK \] .*\n", "", output)
        print(f"FAILED ({ending}): {settings} {path}\n{details}", flush=True)
    return counts


def run_c_tests(paths: list[str], wanted: list[Configuration], seconds: float) -> Counter[str]:
    totals: Counter[str] = Counter()
    pool = ThreadPoolExecutor(max_workers=2)
    try:
        runs = {
            each: [pool.submit(run_program, path, each, seconds) for path in paths]
            for each in wanted
            if not each.refusal
        }
        for each, futures in runs.items():
            counts = sum((future.result() for future in futures), Counter[str]())
            print(f"C tests, {each}: {describe(counts)}", flush=True)
            totals += counts
    finally:
        pool.shutdown(cancel_futures=True)  # So that Ctrl-C does not sit out the whole queue.

    tests_in_each = totals.total() // len(runs)
    for each in wanted:
        if each.refusal:
            print(f"C tests, {each}: skipped, since {each.refusal}", flush=True)
            totals["skipped"] += tests_in_each
    return totals


def count_foreign_tests(sources: list[str], configurations: int) -> Counter[str]:
    """Counts as skipped the tests in files that are built only for other systems."""
    skipped = 0
    for source in sources:
        count = len(re.findall(r"\b(?:cmocka_unit_test\w*|RIG_TEST)\(", Path(source).read_text()))
        skip_reasons.add(f"{source} ({count}) uses another system's own calls")
        skipped += count * configurations
    return Counter(skipped=skipped)


def run_pytest(paths: list[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.xml")
        command = [sys.executable, "-m", "pytest", "-q", f"--junitxml={report}", *paths]
        status = subprocess.run(command).returncode

        for case in ElementTree.parse(report).iter("testcase") if report.exists() else ():
            tags = {child.tag for child in case}
            if tags & {"failure", "error"}:
                counts["failed"] += 1
            else:
                counts["skipped" if "skipped" in tags else "passed"] += 1

    if status != 0:
        counts["failed"] = max(counts["failed"], 1)
    return counts


def describe(counts: Counter[str]) -> str:
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in CMOCKA_VERDICTS)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", nargs="+", help="cmocka programs, pytest files, foreign sources")
    parser.add_argument("--pairwise", action="store_true", help="half of the configurations")
    parser.add_argument("--wine", action="store_true", help="the programs are for Windows")
    parser.add_argument("--timeout", type=float, default=120, help="seconds for one C program")
    options = parser.parse_args()

    scripts = [path for path in options.tests if path.endswith(".py")]
    sources = [path for path in options.tests if path.endswith(".c")]
    programs = [path for path in options.tests if path not in scripts + sources]
    wanted = UNDER_WINE if options.wine else PAIRWISE if options.pairwise else EVERY

    with running_wine() if options.wine else contextlib.nullcontext():
        totals = run_c_tests(programs, wanted, options.timeout) if programs else Counter[str]()
        totals += count_foreign_tests(sources, len(wanted))
        if scripts:
            totals += run_pytest(scripts)

    for reason in sorted(skip_reasons):
        print(f"Skipped: {reason}")
    print(describe(totals))
    return 1 if totals["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
