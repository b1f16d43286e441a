"""One soak, of one server: its traffic, and then its verdict."""

import contextlib
import json
import resource
import tempfile
import traceback
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from testing.configurations import Configuration

from . import census, http1, http2, ruptures, stalls, tools, udp, upheavals, websocket
from .actor import Cast
from .site import DEADLINE, Site

# Each of these must have happened. The table shows the first part.
SHOWN = [
    "HTTP/1.1 requests, plain",
    "HTTP/1.1 requests, TLS",
    "HTTP/2 requests, plain",
    "HTTP/2 requests, TLS",
    "proxied requests",
    "streamed replies",
    "files",
    "uploads",
    "bytes compared",
    "curl echoes",
    "h2load requests",
    "WebSocket echoes",
    "broadcast deliveries",
    "UDP echoes",
    "half-closes answered",
    "resets",
    "stalled clients dropped",
    "slowhttptest connections dropped",
    "spells of exhaustion",
    "connections that had to wait",
    "certificate reloads",
]
TRAFFIC = SHOWN + [
    "pipelined requests",
    "whole replies",
    "compressed replies",
    "replies made on other threads",
    "replies fetched by the client",
    "WebSocket echoes, proxied or relayed",
    "UDP replies refused",
    "failed replies seen as cut",
    "HTTP/2 streams given up",
    "early closes",
    "early half-closes",
    "files served from the reserve",
    "TLS handshakes with a reloaded certificate",
    "TLS resumptions",
    "scrapes and task dumps",
]


@dataclass
class Trial:
    name: str
    program: Path
    configuration: Configuration
    seconds: float

    figures: dict[str, int] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)

    def record(self, suffix: str) -> Path:
        """Where the server's log, or the samples of its census, are left."""
        return self.program.parents[1] / f"soak-{self.name}.{suffix}"


def add_good_clients(cast: Cast) -> None:
    for h1_door, h2_door in zip(cast.site.h1_doors[:2], cast.site.h2_doors):
        cast.add(partial(http1.stay, door=h1_door))
        cast.add(partial(http2.stay, door=h2_door))
        cast.add(partial(websocket.echo, stays=True))
        cast.add(partial(websocket.chat, stays=True))
        cast.add(http1.visit)
        cast.add(http2.visit)

    cast.add(http1.half_close)
    cast.add(websocket.echo)
    cast.add(websocket.chat)
    cast.add(udp.echo)
    cast.add(tools.curl, pause=4)
    cast.add(tools.h2load, pause=6)


def add_trouble(cast: Cast) -> None:
    for act in (ruptures.break_off, ruptures.break_off, ruptures.break_off, udp.refuse_replies):
        cast.add(act)
    for stall in stalls.STALLS:
        cast.add(partial(stalls.be_dropped, stall=stall), margin=DEADLINE)
    for path, flags in tools.SLOW_MODES:
        cast.add(partial(tools.slowhttptest, path=path, flags=flags), 10, margin=DEADLINE)

    cast.add(upheavals.exhaust, pause=30, margin=DEADLINE)
    cast.add(upheavals.reload_certificate, pause=5)


def soak(trial: Trial, site: Site) -> None:
    start = census.count_at_start(site)
    samples: list[census.Census] = []

    cast = Cast(site, trial.seconds)
    cast.add(partial(census.watch, samples=samples))
    add_good_clients(cast)
    add_trouble(cast)
    cast.join(lambda: all(site.counts[name] for name in TRAFFIC))

    trial.figures.update({name: site.counts[name] for name in SHOWN})
    trial.failures += cast.failures[:2]  # The rest mostly follow from these.
    trial.record("json").write_text(json.dumps(samples))
    if cast.failures:
        return

    missing = [name for name in TRAFFIC if not site.counts[name]]
    assert not missing, f"there were no {missing}"

    rises = census.measure_rises(samples)
    trial.figures["slowest census, ms"] = max(sample["milliseconds"] for sample in samples)
    trial.figures["most descriptors"] = max(sample["descriptors"] for sample in samples)
    for name in ("allocated bytes", "resident bytes", "heap blocks"):
        trial.figures[f"rise of {name}"] = rises[name]

    census.await_rest(site, start)
    census.check_rises(rises, trial.seconds)

    site.server.stop()
    trial.figures["bytes allocated at exit"] = census.check_last_words(site.server.log)


def run(trial: Trial) -> Trial:
    """Meant for a process of its own."""
    log = trial.record("log")
    try:
        with tempfile.TemporaryDirectory() as folder, log.open("w") as output:
            site = Site(trial.program, trial.configuration, Path(folder))
            with contextlib.redirect_stdout(output), site.server:
                soak(trial, site)
    except Exception:
        trial.failures.append(traceback.format_exc()[-8000:])

    if trial.failures:
        trial.failures.append(f"The server's log is in {log}")

    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    used = sum(usage.ru_utime + usage.ru_stime for usage in usages)
    trial.figures["% of a core, with its clients"] = round(100 * used / trial.seconds)
    return trial
