"""Runs Windows programs under a wine of their own, in the build folder."""

import contextlib
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from . import BUILD


def command_for(program: str | Path) -> list[str]:
    return ["wine", str(program)] if str(program).endswith(".exe") else [str(program)]


def quietly(*command: str) -> None:
    """What it leaves running must not hold this process's pipes. Trouble shows in the tests."""
    nothing = subprocess.DEVNULL
    subprocess.run(command, stdin=nothing, stdout=nothing, stderr=nothing)


@contextlib.contextmanager
def running_wine() -> Iterator[None]:
    """Keeps one server for all the programs, which start far sooner so, and then ends it."""
    prefix = BUILD / "wine"
    prefix.mkdir(exist_ok=True)
    os.environ.update(
        WINEPREFIX=str(prefix),
        WINEPATH=str(BUILD / "libraries/bin"),
        WINEDEBUG="-all",
        WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe,winedbg.exe=",  # No dialogues.
        LC_ALL="C.UTF-8",  # For the names of files.
    )

    # Even if this process is killed, the server ends a few seconds after its last program.
    quietly("wineserver", "--persistent=10")
    try:
        quietly("wineboot")
        yield
    finally:
        quietly("wineserver", "--kill")
        quietly("wineserver", "--wait")
