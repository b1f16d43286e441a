"""The libraries and their headers offer the public API and nothing else."""

import re

import pytest
from testing import BUILD, LAYERS
from testing.compiler import COMPILERS, INCLUDES, compile_c, public_headers, run
from testing.configurations import WITH_LIBKQUEUE

BUILT = [layer for layer in LAYERS if (BUILD / f"lib/libweft-{layer}.so").exists()]
STRICT = ["-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror"]

pytestmark = pytest.mark.linux_only("gcc and binutils")


def symbols(*arguments):
    result = run("nm", "--format=just-symbols", "--defined-only", *arguments)
    assert result.returncode == 0, result.stdout
    return {name for name in result.stdout.split() if not name.startswith("__odr_asan")}


def declared_functions(layer, folder):
    """As gcc lists them, so that comments and macros do not count."""
    source = folder / "all.c"
    source.write_text("".join(f'#include "{header}"\n' for header in public_headers(layer)))
    result = compile_c("gcc", source, "-fsyntax-only", "-aux-info", str(folder / "declared"))
    assert result.returncode == 0, result.stdout

    pattern = rf"\b{layer}/include/weft/\S+ \*/ extern .*?(\w+) \((?!\*)"
    return set(re.findall(pattern, (folder / "declared").read_text()))


def declared_variables(layer):
    text = "".join(header.read_text() for header in public_headers(layer))
    return set(re.findall(r"(?m)^extern [^(;]*?(\w+)(?:\[\w*\])?;", text))


@pytest.mark.parametrize("layer", BUILT)
def test_a_shared_library_exports_only_what_its_headers_declare(layer, tmp_path):
    exported = symbols("--dynamic", BUILD / f"lib/libweft-{layer}.so")
    assert exported - declared_functions(layer, tmp_path) - declared_variables(layer) == set()
    assert exported and [name for name in exported if not name.startswith("wf_")] == []


@pytest.mark.parametrize("layer", BUILT)
def test_a_static_library_keeps_to_the_prefix(layer):
    names = symbols("--extern-only", BUILD / f"lib/libweft-{layer}.a")
    assert names and [name for name in names if not name.startswith(("wf_", "llhttp_"))] == []


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("layer", [layer for layer in LAYERS if public_headers(layer)])
def test_each_header_compiles_alone_in_iso_c(layer, compiler, tmp_path):
    sources = [tmp_path / f"{header.stem}.c" for header in public_headers(layer)]
    for source in sources:
        source.write_text(f"#include <weft/{source.stem}.h>\n" * 2 + "extern int not_empty;\n")

    visible = INCLUDES[: LAYERS.index(layer) + 1]
    result = run(compiler, *STRICT, *visible, "-fsyntax-only", *sources)
    assert (result.returncode, result.stdout) == (0, "")


@pytest.mark.parametrize("compiler", COMPILERS)
def test_runtime_and_net_link_statically_without_openssl_or_llhttp(compiler, tmp_path):
    if "-fsanitize" in (BUILD / "flags").read_text():
        pytest.skip("sanitized libraries need their own compiler's runtime")

    source = tmp_path / "main.c"
    source.write_text("int main(void) { return 0; }\n")
    archives = [BUILD / f"lib/libweft-{layer}.a" for layer in ("net", "runtime") if layer in BUILT]
    libraries = run("pkg-config", "--libs", "libcares").stdout.split()
    libraries += run("pkg-config", "--silence-errors", "--libs", "liburing").stdout.split()
    if WITH_LIBKQUEUE:
        libraries += run("pkg-config", "--libs", "libkqueue").stdout.split()

    whole = ["-Wl,--whole-archive", *archives, "-Wl,--no-whole-archive"]
    result = run(compiler, source, *whole, *libraries, "-pthread", "-lm", "-o", tmp_path / "main")
    assert result.returncode == 0, result.stdout
