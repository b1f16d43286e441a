"""Runs a load that counts for itself.

It prints a line once it has warmed up, later its count since then, and then waits to be ended.
"""

from collections.abc import Sequence
from pathlib import Path
from subprocess import PIPE, STDOUT, Popen

from .model import CPU, SYSTEM, USER, MeasurementError, Metric, Sample
from .processes import RunningServer, environment_without_settings, pinned


def measure(
    command: Sequence[str | Path],
    cores: Sequence[int],
    rate: Metric,
    seconds: float,
    subject: RunningServer | None = None,
) -> Sample:
    """The CPU time of `subject`, or else of the load itself, for each thing that was counted."""
    environment = environment_without_settings()
    with Popen(pinned(cores, command), stdout=PIPE, stderr=STDOUT, env=environment) as load:
        assert load.stdout
        subject = subject or RunningServer(load.pid, port=0)
        try:
            start, before = load.stdout.readline(), subject.cpu_time()
            end, used = load.stdout.readline(), subject.cpu_time() - before
        finally:
            load.kill()

    count = int(end) if end.strip().isdigit() else 0
    if count == 0:
        raise MeasurementError(f"the load failed: {(start + end).decode().strip()}")

    cpu = 1e6 * used.total / count
    user = cpu * used.user / (used.user + used.system or 1)
    return {CPU: cpu, USER: user, SYSTEM: cpu - user, rate: count / seconds}
