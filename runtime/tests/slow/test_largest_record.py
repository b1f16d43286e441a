"""Fills the largest line and record, which the tests of docs/limits.md have no memory for."""

import subprocess

import pytest

GIB = 1024**3

pytestmark = pytest.mark.linux_only("prlimit")
each_way = pytest.mark.parametrize("way", ["line", "exactly"])


@pytest.fixture
def read_record(program):
    """Gives the program's complaint, if it has one."""

    def run(way, size, memory=4 * GIB):
        command = ["prlimit", f"--data={memory}", program("read-record"), way, str(size)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300)
        assert done.returncode == bool(done.stderr), done
        return done.stderr

    return run


@each_way
def test_a_record_of_a_gibibyte_arrives_whole(read_record, way):
    assert read_record(way, GIB) == ""


@pytest.mark.parametrize("size", [GIB + 1, 1024 * GIB])
def test_a_longer_line_is_refused(read_record, size):
    assert str(GIB) in read_record("line", size)


@each_way
def test_a_record_that_does_not_fit_in_memory_is_an_error(read_record, way):
    assert "out of memory" in read_record(way, GIB, memory=GIB // 4)
