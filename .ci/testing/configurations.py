"""The back ends, placements and worker counts that the tests run under."""

import ctypes
import functools
import os
import sys
from dataclasses import dataclass


@dataclass(frozen=True)
class Configuration:
    backend: str
    placement: str
    workers: int

    def __str__(self) -> str:
        return f"{self.backend}-{self.placement}-{self.workers}"

    @property
    def environment(self) -> dict[str, str]:
        return {
            "WEFT_BACKEND": self.backend,
            "WEFT_IO": self.placement,
            "WEFT_WORKERS": str(self.workers),
        }

    @property
    def refusal(self) -> str | None:
        """Why this machine cannot run the configuration, if it cannot."""
        return uring_refusal() if self.backend == "uring" else None


@functools.cache
def uring_refusal() -> str | None:
    """Asks the kernel rather than Weft, so that a broken driver fails and is not skipped."""
    io_uring_setup = 425
    cooperative_task_work = 1 << 8  # As old as rings of provided buffers: Linux 5.19.
    parameters = (ctypes.c_uint32 * 30)(0, 0, cooperative_task_work)

    ring = ctypes.CDLL(None, use_errno=True).syscall(io_uring_setup, 256, parameters)
    if ring < 0:
        return f"this machine refuses io_uring: {os.strerror(ctypes.get_errno())}"
    os.close(ring)
    return None


# A build with libkqueue is there to test that back end alone.
WITH_LIBKQUEUE = os.environ.get("LIBKQUEUE") == "yes"
BACKENDS = ["uring", "epoll"] if sys.platform == "linux" and not WITH_LIBKQUEUE else ["kqueue"]
SEVERAL = 3

EVERY = [
    Configuration(backend, placement, workers)
    for backend in BACKENDS
    for placement in ("inline", "thread")
    for workers in (1, SEVERAL)
]

# Half of them, in which any two settings still meet in every way.
PAIRWISE = [
    each
    for each in EVERY
    if ((each.backend == "uring") == (each.placement == "inline")) == (each.workers == 1)
]

UNDER_WINE = [Configuration("iocp", "inline", 1), Configuration("iocp", "thread", SEVERAL)]
