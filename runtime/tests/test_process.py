"""How a process ends: panics, deadlocks, signals and settings."""

import os
import pathlib
import signal
import subprocess

import pytest

SOURCE = pathlib.Path(__file__).parent / "programs" / "misbehave.c"


@pytest.fixture
def misbehave(program):
    def run(*arguments, prefix=(), **variables):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("WEFT_")}
        return subprocess.run(
            [*prefix, program("misbehave"), *arguments],
            env={**inherited, **variables},
            capture_output=True,
            text=True,
            timeout=60,
        )

    return run


@pytest.mark.parametrize(
    "scenario, message",
    [
        ("unmade", "this operation was never made"),
        ("two_waiters", "has a waiter already"),
        ("twice_in_a_race", "has a waiter already"),
        ("own_handle", "cannot wait for itself"),
        ("local_output", "output points at a local"),
        ("local_argument", "an argument of await_own_handle points at a local"),
        ("wrong_worker", "worker 1 used a handle that belongs to worker 0"),
        ("copied_resource", "a block of memory cannot go to another worker"),
        ("nested_run", "cannot start a run"),
    ],
)
def test_misuse_is_a_panic(misbehave, scenario, message):
    result = misbehave(scenario, WEFT_WORKERS="2")
    if result.stderr == "error: not supported\n":
        pytest.skip("this compiler cannot clear a frame's padding")

    assert result.returncode == 101
    assert message in result.stderr


def test_a_stale_operation_names_its_wait(misbehave):
    lines = SOURCE.read_text().splitlines()
    line = next(number for number, text in enumerate(lines, 1) if "the stale wait" in text)
    result = misbehave("stale")

    assert result.returncode == 101
    assert "is stale" in result.stderr
    assert f"in task stale (runtime/tests/programs/misbehave.c:{line})" in result.stderr


def test_a_deadlock_prints_every_workers_tasks(misbehave, configuration):
    result = misbehave("deadlock", **configuration.environment)

    assert result.returncode == 101
    assert result.stderr.startswith("panic: deadlock")
    assert result.stderr.count("waits for race(") == int(configuration.environment["WEFT_WORKERS"])


def test_a_simulation_in_which_nothing_can_happen_is_a_deadlock(misbehave):
    result = misbehave("simulated_deadlock")

    assert result.returncode == 101
    assert result.stderr.startswith("panic: deadlock")
    assert "waits for accept" in result.stderr
    assert result.stderr.endswith("replay it with WEFT_SEED=0\n")


def test_a_failed_main_is_one_line_and_exit_1(misbehave):
    result = misbehave("failure")
    assert (result.returncode, result.stderr) == (1, "error: open settings.json: not found\n")


def test_a_cancelled_main_exits_130(misbehave):
    assert misbehave("cancelled").returncode == 130


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("scenario", ["drain", "stubborn"])
def test_one_signal_drains_and_a_second_exits(program, configuration, scenario, number):
    environment = {**os.environ, **configuration.environment}
    command = [program("misbehave"), scenario]

    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(number)
        assert process.stdout.readline() == "draining\n"

        if scenario == "stubborn":
            process.send_signal(number)
        assert process.wait(20) == (0 if scenario == "drain" else 128 + number)


@pytest.mark.parametrize(
    "name, value",
    [
        ("WEFT_WORKERS", "0"),
        ("WEFT_WORKERS", "1025"),
        ("WEFT_WORKERS", "two"),
        ("WEFT_WORKERS", "2.5"),
        ("WEFT_WORKERS", "99999999999999999999"),
        ("WEFT_BLOCKING", "-1"),
        ("WEFT_LONG_TURN_MS", "1s"),
        ("WEFT_BACKEND", "select"),
        ("WEFT_BACKEND", "iocp"),
        ("WEFT_IO", "both\nlines"),
    ],
)
def test_a_bad_setting_is_one_line_that_names_it(misbehave, name, value):
    result = misbehave("settings", **{name: value})

    assert (result.returncode, result.stdout) == (2, "")
    assert name in result.stderr and result.stderr.count("\n") == 1


def test_the_environment_overrides_the_program_in_any_case_and_spacing(misbehave):
    result = misbehave("settings", WEFT_WORKERS=" 3\r", WEFT_BLOCKING="5", WEFT_IO="Thread ")
    assert result.stdout == "3 5 thread\n"


def test_workers_and_placement_follow_the_affinity(misbehave):
    core = str(min(os.sched_getaffinity(0)))
    assert misbehave("settings", prefix=["taskset", "-c", core]).stdout == "1 7 inline\n"


@pytest.mark.parametrize(
    "membership, files, cores",
    [
        ("0::/\n", {"cpu.max": "100000 100000\n"}, 1),
        ("0::/a/b\n", {"a/cpu.max": "250000 100000\n", "a/b/cpu.max": "max 100000\n"}, 3),
        ("0::/\n", {"cpu.max": "max 100000\n"}, 2**31 - 1),
        (
            "5:memory:/x\n4:cpu,cpuacct:/hidden\n",
            {"cpu,cpuacct/cpu.cfs_quota_us": "200000", "cpu,cpuacct/cpu.cfs_period_us": "100000"},
            2,
        ),
    ],
)
def test_the_tightest_cpu_quota_counts(misbehave, tmp_path, membership, files, cores):
    for name, text in {**files, "membership": membership}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    assert misbehave("quota", tmp_path / "membership", tmp_path).stdout == f"{cores}\n"
