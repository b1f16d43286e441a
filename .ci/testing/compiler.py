"""Compiles scraps of C as a user would: with Weft's public headers, and none of its own flags."""

import subprocess
from pathlib import Path

from . import LAYERS, ROOT

COMPILERS = ["gcc", "clang"]
INCLUDES = [f"-I{ROOT / layer / 'include'}" for layer in LAYERS]
LINT = ROOT / "runtime/lint/weft-lint"


def run(*command: str | Path) -> "subprocess.CompletedProcess[str]":
    """Everything that the command prints is in `stdout`."""
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def compile_c(compiler: str, source: Path, *flags: str) -> "subprocess.CompletedProcess[str]":
    return run(compiler, "-std=gnu11", *INCLUDES, *flags, "-S", "-o", "/dev/null", source)


def assert_snippet_compiles(code: str, folder: Path) -> None:
    """A snippet shows one thing, and need not use all that it defines."""
    warnings = ["-Wall", "-Wextra", "-Werror", "-Wno-unused", "-Wno-unused-parameter"]
    source = folder / "snippet.c"
    source.write_text(code)
    for compiler in COMPILERS:
        result = compile_c(compiler, source, "-O2", *warnings)
        assert result.returncode == 0, result.stdout


def public_headers(layer: str) -> list[Path]:
    return sorted((ROOT / layer / "include/weft").glob("*.h"))


def include_umbrellas() -> str:
    present = [each for each in LAYERS if (ROOT / each / f"include/weft/{each}.h").exists()]
    return "".join(f"#include <weft/{layer}.h>\n" for layer in present)
