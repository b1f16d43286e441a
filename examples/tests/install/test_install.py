"""Installs Weft from its tarball and from a clone, and builds the README's program against it."""

import contextlib
import os
import re
import subprocess
import urllib.request

import pytest
from testing import ROOT

ENVIRONMENT = {k: v for k, v in os.environ.items() if not k.startswith(("MAKE", "MFLAGS"))}
MAKE = ["make", "--silent", "CFLAGS=-O0 -g0"]
PROJECT = """
cmake_minimum_required(VERSION 3.16)
project(server C)
find_package(Weft 0.0 QUIET)
if(Weft_FOUND)
  message(FATAL_ERROR "another minor version passed for this one")
endif()
find_package(Weft 0.1 REQUIRED)
add_executable(server server.c)
target_link_libraries(server Weft::http)
"""


def run(*command, cwd=None, **variables):
    environment = {**ENVIRONMENT, **variables}
    return subprocess.check_output(command, cwd=cwd, env=environment, text=True)


@pytest.fixture(scope="module", params=["tarball", "clone"])
def source(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "clone":
        run("git", "clone", "--quiet", ROOT, folder)
    else:
        run("make", "--silent", "dist", f"BUILD={folder}", cwd=ROOT)
        run("tar", "xf", next(folder.glob("weft-*.tar.gz")), "--strip-components=1", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def prefix(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run(*MAKE, "install", f"PREFIX={folder}", cwd=source)
    return folder


@pytest.fixture
def project(tmp_path):
    program = re.search(r"(?s)```c\n(.*?)```", (ROOT / "README.md").read_text())[1]
    (tmp_path / "server.c").write_text(program.replace(":8080", ":0"))
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    return tmp_path


def greeting_of(program):
    with contextlib.ExitStack() as stack:
        server = stack.enter_context(subprocess.Popen([program], stderr=subprocess.PIPE, text=True))
        stack.callback(server.terminate)

        url = next(line for line in server.stderr if "listening on" in line).split()[-1]
        with urllib.request.urlopen(f"{url}/hello/you", timeout=20) as response:
            return response.read()


@pytest.mark.parametrize("static", [False, True])
def test_pkg_config_builds_the_readme_program(prefix, project, static):
    query = ["pkg-config", "--cflags", "--libs", *["--static"] * static, "weft-http"]
    flags = run(*query, PKG_CONFIG_PATH=str(prefix / "lib/pkgconfig"))
    if static:
        flags = re.sub(r"-l(weft-\w+)", r"-l:lib\1.a", flags)

    run("cc", "-Wall", "-Wextra", "-Werror", "server.c", *flags.split(), "-oserver", cwd=project)
    assert greeting_of(project / "server") == b"Hello, you!\n"


def test_cmake_builds_the_readme_program(prefix, project):
    run("cmake", "-S.", "-Bout", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=project)
    run("cmake", "--build", "out", cwd=project)
    assert greeting_of(project / "out/server") == b"Hello, you!\n"


def test_a_staged_install_names_its_prefix_and_uninstalls_whole(source, tmp_path):
    places = [f"DESTDIR={tmp_path}", "PREFIX=/opt/weft"]
    run(*MAKE, "install", *places, cwd=source)
    assert "prefix=/opt/weft\n" in (tmp_path / "opt/weft/lib/pkgconfig/weft-net.pc").read_text()

    run(*MAKE, "uninstall", *places, cwd=source)
    assert [path for path in tmp_path.rglob("*") if not path.is_dir()] == []
