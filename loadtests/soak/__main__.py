"""Runs the soaks side by side, and prints their figures and failures."""

import argparse
import multiprocessing
import sys
from pathlib import Path

from testing.configurations import EVERY, SEVERAL

from .trial import Trial, run

SHORTEST_SECONDS = 15


def plan(program: Path, sanitized: Path, seconds: float) -> list[Trial]:
    chosen = [each for each in EVERY if each.workers == SEVERAL]
    for refusal in {each.refusal for each in chosen if each.refusal}:
        print(f"Left out some, since {refusal}")

    usable = [each for each in chosen if not each.refusal]
    trials = [Trial(f"{each.backend}-{each.placement}", program, each, seconds) for each in usable]
    threaded = next(each for each in usable if each.placement == "thread")
    return [*trials, Trial("asan", sanitized, threaded, seconds)]


def print_table(trials: list[Trial]) -> None:
    rows = list(dict.fromkeys(name for trial in trials for name in trial.figures))
    width = max(map(len, rows))

    print(" " * width + "".join(f"{trial.name:>15}" for trial in trials))
    for row in rows:
        cells = (f"{trial.figures[row]:,}" if row in trial.figures else "-" for trial in trials)
        print(row.ljust(width) + "".join(f"{cell:>15}" for cell in cells))


def main() -> int:
    parser = argparse.ArgumentParser(prog="soak", description=__doc__)
    parser.add_argument("program", type=Path, help="soak-server")
    parser.add_argument("sanitized", type=Path, help="the same, built with ASan")
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--only", nargs="+", default=[""], help="those with a word in their name")
    arguments = parser.parse_args()

    if arguments.seconds < SHORTEST_SECONDS:
        parser.error(f"it takes at least {SHORTEST_SECONDS} seconds for everything to happen")
    trials = plan(arguments.program, arguments.sanitized, arguments.seconds)
    chosen = [trial for trial in trials if any(word in trial.name for word in arguments.only)]
    if not chosen:
        parser.error(f"the soaks are {', '.join(trial.name for trial in trials)}")

    print(f"Soaking {len(chosen)} servers for {arguments.seconds:g} seconds", flush=True)
    with multiprocessing.Pool(len(chosen), maxtasksperchild=1) as pool:
        results = pool.map(run, chosen, chunksize=1)

    print_table(results)
    failed = [trial for trial in results if trial.failures]
    for trial in failed:
        print(f"\n{trial.name} failed:", *trial.failures, sep="\n")
    print("The soak failed." if failed else "The soak passed.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
