"""What the Makefile promises, on a copy of it with a few tiny sources."""

import os
import shutil
import subprocess

import pytest
from testing import LAYERS, ROOT


@pytest.fixture
def tree(tmp_path):
    folders = [".ci", *LAYERS, "examples", "loadtests"]
    fragments = [path for folder in folders for path in (ROOT / folder).rglob("*.mk")]
    for path in [ROOT / "Makefile", *fragments]:
        write(tmp_path / path.relative_to(ROOT), path.read_text())

    write(tmp_path / "runtime/include/weft/public.h", "extern int wf_public;")
    write(tmp_path / "runtime/private.h", "extern int wf_private;")
    write(tmp_path / "runtime/one.c", '#include "private.h"\nint wf_private;')
    write(tmp_path / "net/include/weft/later.h", "extern int wf_later;")
    write(tmp_path / "net/two.c", "#include <weft/public.h>\nint wf_later;")
    return tmp_path


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text + "\n")


def make(tree, *arguments):
    environment = {"PATH": os.environ["PATH"]}  # Nothing of the make that runs these tests.
    gnu_make = shutil.which("gmake") or "make"
    return subprocess.run(
        [gnu_make, *arguments], cwd=tree, env=environment, capture_output=True, text=True
    )


def test_a_changed_header_or_flag_rebuilds_just_what_it_affects(tree):
    assert make(tree).returncode == 0
    assert make(tree).stdout == ""

    output = make(tree, "--what-if=runtime/include/weft/public.h").stdout
    assert "net/two.o" in output and "runtime/one.o" not in output
    assert "runtime/one.o" in make(tree, "CFLAGS=-O1").stdout


@pytest.mark.parametrize(
    "source, header", [("runtime/up.c", "weft/later.h"), ("net/inside.c", "private.h")]
)
def test_a_layer_sees_neither_later_layers_nor_private_headers(tree, source, header):
    write(tree / source, f'#include "{header}"')
    result = make(tree)
    assert result.returncode != 0 and header in result.stderr


def test_another_platforms_source_is_left_out(tree):
    write(tree / "runtime/os/clock_windows.c", "#error")
    write(tree / "runtime/os/clock_posix.c", "int wf_clock;")
    result = make(tree)
    assert result.returncode == 0 and "clock_posix.o" in result.stdout


def test_a_missing_dependency_is_named_with_its_package(tree):
    result = make(tree, "PKG_CONFIG=false", "--keep-going")
    assert result.returncode != 0
    assert "Missing: libcares. Run `make setup`" in result.stderr
    assert "libc-ares-dev" in result.stderr


@pytest.mark.parametrize("goal", ["install", "uninstall"])
def test_a_prefix_that_the_shell_did_not_expand_is_refused(tree, goal):
    result = make(tree, goal, "PREFIX=~/weft")
    assert result.returncode != 0 and "must be absolute" in result.stderr
    assert not (tree / "~").exists()


def test_setup_ends_before_the_other_goals_look_for_their_dependencies(tree):
    write(tree / ".ci/install-packages", '#!/bin/sh\necho "$@" > installed')
    write(tree / "finder", '#!/bin/sh\ntest -e installed && pkg-config "$@"')
    for script in (".ci/install-packages", "finder"):
        (tree / script).chmod(0o755)

    assert make(tree, "-j8", "PKG_CONFIG=./finder", "setup", "all").returncode == 0
    assert "libc-ares-dev" in (tree / "installed").read_text().split()
    assert any((tree / "build/lib").glob("libweft-net.[sd]*"))  # .so or .dylib


@pytest.mark.parametrize(
    "system, command", [("Darwin", "brew install c-ares"), ("FreeBSD", "pkg install -y c-ares")]
)
def test_setup_installs_the_counterparts_of_debians_packages(system, command, tmp_path):
    called = 'echo "$(basename "$0") $*" > called'
    scripts = {"uname": f"echo {system}", "id": "echo 0", "brew": called, "pkg": called}
    for name, script in scripts.items():
        write(tmp_path / name, f"#!/bin/sh\n{script}")
        (tmp_path / name).chmod(0o755)

    result = subprocess.run(
        [ROOT / ".ci/install-packages", "gcc", "libc-ares-dev", "node-ws"],
        cwd=tmp_path,
        env={"PATH": f"{tmp_path}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0 and "node-ws" in result.stderr
    assert (tmp_path / "called").read_text() == command + "\n"
