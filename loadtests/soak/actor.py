"""An actor is a thread that does one thing again and again, within its share of the processor."""

import random
import resource
import threading
import time
import traceback
from collections.abc import Callable

from .site import DEADLINE, Site

# Of one core. About twenty actors in each of five soaks use theirs, and the servers add to that.
SHARE = 0.006

# An actor that holds a connection must be back well before it counts as idle.
LONGEST_PAUSE = DEADLINE / 20

LONGEST_OVERTIME = 60


class Cast:
    """The actors of one soak. The first failure stops them all."""

    def __init__(self, site: Site, seconds: float) -> None:
        self.site = site
        self.end = time.monotonic() + seconds
        self.failures: list[str] = []
        self._failed = threading.Event()
        self._threads: list[threading.Thread] = []
        self._local = threading.local()

    def goes_on(self, margin: float = 0) -> bool:
        return time.monotonic() + margin < self.end and not self._failed.is_set()

    def sleep(self, seconds: float) -> None:
        """Wakes early if the soak ends."""
        self._failed.wait(min(seconds, self.end - time.monotonic()))

    def pace(self, longest: float = LONGEST_PAUSE) -> None:
        """Pauses in proportion to the processor time that this thread has used."""
        usage = resource.getrusage(resource.RUSAGE_THREAD)
        used = usage.ru_utime + usage.ru_stime
        owed = (used - getattr(self._local, "paid", 0.0)) / SHARE

        pause = min(owed * random.uniform(0, 2), longest)
        self._local.paid = used - max(owed - pause, 0) * SHARE
        self.sleep(pause)

    def add(self, act: Callable[["Cast"], None], pause: float = 0, margin: float = 0) -> None:
        """`act` runs at least once, and is not begun again within `margin` seconds of the end."""

        def perform() -> None:
            try:
                self.sleep(random.uniform(0, 2))
                act(self)
                while self.goes_on(margin + pause):
                    self.sleep(pause * random.uniform(0.5, 1))
                    self.pace(DEADLINE)
                    act(self)
            except Exception:
                self.failures.append(f"At {time.time():.3f}: {traceback.format_exc()}")
                self._failed.set()

        self._threads.append(threading.Thread(target=perform, daemon=True))
        self._threads[-1].start()

    def join(self, is_enough: Callable[[], bool]) -> None:
        """On a slow machine, it puts off the end until enough has happened."""
        latest = self.end + LONGEST_OVERTIME
        while not self._failed.wait(0.1) and not is_enough() and time.monotonic() < latest:
            self.end = max(self.end, time.monotonic() + 2)

        for thread in self._threads:
            thread.join()
