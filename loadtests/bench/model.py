"""What a suite is made of: rows, the metrics that they measure, and their targets."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path


class MeasurementError(Exception):
    """A server did not start, or gave a wrong answer."""


@dataclass(frozen=True)
class Options:
    build: Path
    seconds: float


@dataclass(frozen=True)
class Metric:
    name: str
    higher_is_better: bool = False


CPU = Metric("CPU µs")
USER = Metric("user µs")
SYSTEM = Metric("system µs")
RATE = Metric("requests/s", higher_is_better=True)
P50 = Metric("p50 µs")
P99 = Metric("p99 µs")
BYTES = Metric("bytes")
GENERATOR_LOAD = Metric("generator %")
ERRORS = Metric("errors")

Sample = dict[Metric, float]


@dataclass(frozen=True)
class Target:
    """The subject's metric is no worse than `factor` times the best of `peers`.

    Without peers, it is no worse than `factor` itself.
    """

    metric: Metric
    factor: float
    peers: Sequence[str] = ()
    subject: str = "weft"

    def __str__(self) -> str:
        bound = f"{self.metric.name} {'≥' if self.metric.higher_is_better else '≤'} {self.factor:g}"
        if len(self.peers) > 1:
            return f"{bound}× best of {', '.join(self.peers)}"
        return f"{bound}× {self.peers[0]}" if self.peers else bound

    def figure(self, samples: Mapping[str, Sample]) -> float | None:
        """What to compare with `factor`, or None if a server that it needs was not measured."""
        if any(self.metric not in samples.get(name, {}) for name in (self.subject, *self.peers)):
            return None
        best = max if self.metric.higher_is_better else min
        base = best((samples[peer][self.metric] for peer in self.peers), default=1)
        return samples[self.subject][self.metric] / base if base else None

    def holds(self, figure: float) -> bool:
        return figure >= self.factor if self.metric.higher_is_better else figure <= self.factor


@dataclass(frozen=True)
class Row:
    """One workload. `measure` runs it once on a fresh process of the server named.

    Ratios are of the `headline` metric, to the first of `servers` that was measured.
    """

    name: str
    title: str
    servers: Sequence[str]
    measure: Callable[[str, Options], Sample]
    headline: Metric = CPU
    targets: Sequence[Target] = ()


@dataclass
class Result:
    row: Row
    rounds: dict[str, list[Sample]] = field(default_factory=dict)
    medians: dict[str, Sample] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
