"""Every block of C in the README and the manual compiles, and passes the lint."""

import re

import pytest
from testing import ROOT
from testing.compiler import COMPILERS, LINT, compile_c, include_umbrellas, run

# A block shows one thing, and need not use all that it defines.
WARNINGS = ["-Wall", "-Wextra", "-Werror", "-Wno-unused", "-Wno-unused-parameter"]


def find_blocks():
    for page in sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")]):
        text = page.read_text()
        for block in re.finditer(r"(?msi)^ *```c *\n(.*?)^ *```", text):
            line = text.count("\n", 0, block.start(1)) + 1
            yield f"{page.name}:{line}", f'{include_umbrellas()}#line {line} "{page}"\n{block[1]}'


BLOCKS = dict(find_blocks())


@pytest.mark.parametrize("place", BLOCKS)
def test_the_block_compiles(place, tmp_path):
    source = tmp_path / "block.c"
    source.write_text(BLOCKS[place])
    for compiler in COMPILERS:
        result = compile_c(compiler, source, "-O2", *WARNINGS)
        assert result.returncode == 0, result.stdout


def test_the_blocks_pass_the_lint(tmp_path):
    for place, code in BLOCKS.items():
        (tmp_path / f"{place}.c").write_text(code)
    result = run(LINT, *tmp_path.glob("*.c"))
    assert result.returncode == 0, result.stdout
