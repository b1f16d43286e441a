"""Each mistake of docs/mistakes.md is caught by what that page says, and correct code passes."""

import pytest
from testing.compiler import COMPILERS, LINT, compile_c, run

PRELUDE = """\
#include <stdio.h>
#include <weft/clock.h>
#include <weft/task.h>
#define WAIT WF_TRY(wf_pause())
struct pair { int a, b; };
int get(void);
void use(int value);
void show(const void *data);
void fill(void *data);
void extend(void *data);
wf_op fetch(int *output);
WF_TASK(child, { int number; const void *data; wf_bytes bytes; }) {} WF_END;
"""


def task(body, name="subject"):
    return (
        f"WF_TASK({name}, {{ int n; long long wide; wf_status results[2]; }}) {{ {body} }} WF_END;"
        f" wf_op {name}(void); wf_op {name}(void) {{ return wf_call({name}, .n = 1); }}\n"
    )


def write(folder, *tasks):
    (folder / "tasks.c").write_text(PRELUDE + "".join(tasks))
    return folder / "tasks.c"


# The body of a task, and the flag or words in the error from gcc and from clang, if they see it.
LOST_LOCALS = {
    "initialised": ("int x = get(); WAIT; use(x);", "jump-misses-init", "uninitialized"),
    "assigned": ("int x; x = get(); WAIT; use(x);", "uninitialized", "uninitialized"),
    "loop_counter": ("for (int i = 0; i < 3; i++) WAIT;", "jump-misses-init", "uninitialized"),
    "on_one_path": ("int x; x = get(); if (get()) WAIT; use(x);", "uninitialized", "uninitialized"),
    "next_turn_of_a_loop": (
        "int x; x = 0; while (get()) { use(x); x = get(); WAIT; }",
        "uninitialized",
        "uninitialized",
    ),
    "after_goto": (
        "int x; x = get(); again: use(x); WAIT; goto again;",
        "uninitialized",
        "uninitialized",
    ),
    "index_of_the_status": (
        "int i; i = get(); WF_AWAIT(self->results[i], wf_pause());",
        None,
        "uninitialized",
    ),
    "status": ("wf_status s; WF_AWAIT(s, wf_pause()); WAIT; WF_RETURN(s);", None, "uninitialized"),
    "initialised_struct": ("struct pair p = {get(), 2}; WAIT; use(p.a);", "jump-misses-init", None),
    "initialised_array": ('char a[8] = "x"; WAIT; show(a);', "jump-misses-init", None),
    "member": ("struct pair p; p.b = get(); WAIT; p.a = 1; use(p.b);", "uninitialized", None),
    "filled_array": ("char a[8]; fill(a); WAIT; show(a);", None, None),
    "filled_struct": ("struct pair p; fill(&p); WAIT; show(&p);", None, None),
    "extended_array": ("char a[8]; fill(a); WAIT; extend(a);", None, None),
    "element": ("int a[2]; fill(a); WAIT; a[0] = 1; use(a[1]);", None, None),
    "through_a_pointer": ("char a[8]; fill(a + 1); WAIT; use(*a);", None, None),
    "output_of_the_wait": ("int x; WF_TRY(fetch(&x)); use(x);", None, "uninitialized"),
    "in_an_initialiser": ("int x; fill(&x); WAIT; show((int[4]){x});", None, "uninitialized"),
}
LENT_LOCALS = {
    "lent_to_a_call": ("int x; fill(&x); WF_TRY(wf_call(child, .data = &x));", None, None),
    "lent_to_a_spawn": ("char x[8]; fill(x); wf_spawn(child, 1, x);", None, None),
    "lent_in_a_struct": ("char x[8]; fill(x); wf_spawn(child, .bytes = {x, 8});", None, None),
}
WAITS_IN_SWITCHES = {
    "int_switch": ("switch (self->n) { case 1: WAIT; }", "overflow", "switch"),
    "nested_switch": ("switch (self->n) { default: while (get()) WAIT; }", "overflow", "switch"),
    "wide_switch": ("switch (self->wide) { case 1: WAIT; }", None, None),
}
FOR_COMPILERS_ALONE = {
    "bare_return": ("return;", "return-type", "return-type"),
    "returned_status": ("return WF_OK;", "incompatible", "incompatible"),
    "forgotten_operation": ("wf_sleep(1);", "unused-result", "unused-result"),
    "forgotten_call": ("wf_call(subject, .n = 1);", "unused-result", "unused-result"),
    "forgotten_first": ("wf_first(NULL, wf_pause());", "unused-result", "unused-result"),
    "awaited_pointer": ("WF_TRY(self);", "incompatible", "int-conversion"),
}
FOR_THE_LINT = LOST_LOCALS | LENT_LOCALS | WAITS_IN_SWITCHES
MISTAKES = FOR_THE_LINT | FOR_COMPILERS_ALONE

CORRECT = {
    "frame_member": "for (self->n = 0; self->n < 3; self->n++) WAIT;",
    "in_a_block": "WAIT; { int x = get(); use(x); } WAIT;",
    "after_the_last_wait": "WAIT; int x = get(); use(x);",
    "between_waits": "int x; WAIT; x = get(); use(x); WAIT;",
    "assigned_again": "int x; x = get(); use(x); WAIT; x = get(); use(x);",
    "assigned_on_each_path": "int x; x = 1; WAIT; if (get()) x = 2; else x = 3; use(x);",
    "assigned_each_turn": "int x; while (get()) { x = get(); use(x); WAIT; }",
    "argument_of_the_wait": "int x; x = get(); WF_TRY(wf_sleep(x));",
    "status_of_the_wait": "wf_status s; for (;;) { WF_AWAIT(s, wf_pause()); if (s) break; }",
    "argument_of_a_call": "int x[1]; fill(x); WF_TRY(wf_call(child, x[0], &self->n));",
    "wait_on_another_path": "int x; x = get(); if (x) { WAIT; WF_RETURN(WF_OK); } use(x);",
    "wait_before_break": "int x; x = get(); for (;;) { if (get()) { WAIT; break; } use(x); }",
    "array_filled_each_turn": "char a[8]; for (;;) { fill(a); extend(a); show(a); WAIT; }",
    "array_printed_again": 'char a[8]; fill(a); WAIT; snprintf(a, sizeof a, "x"); show(a);',
    "array_filled_by_a_loop": "int a[4]; fill(a); WAIT; for (int i = 0; i < 4; i++) a[i] = i;"
    " show(a);",
    "member_assigned_again": "struct pair p; fill(&p); WAIT; p.a = 1; use(p.a);",
    "size_only": "char a[8]; fill(a); WAIT; use((int)sizeof a);",
    "static_local": "static int x = 1; x++; WAIT; use(x);",
    "switch_between_waits": "WAIT; switch (self->n) { case 1: use(1); break; default:; } WAIT;",
    "combinators": "WF_TRY(wf_first(&self->n, wf_pause(), wf_all(wf_sleep(1), wf_pause()))); WAIT;",
    "forward_goto": "if (get()) goto end; WAIT; end: use(self->n);",
}
CORRECT_TASKS = [task(body, name) for name, body in CORRECT.items()]

CAUGHT = [
    pytest.param(compiler, body, error, id=f"{compiler}-{name}")
    for name, (body, *errors) in MISTAKES.items()
    for compiler, error in zip(COMPILERS, errors)
    if error
]


@pytest.mark.parametrize("compiler, body, error", CAUGHT)
def test_the_compiler_refuses(tmp_path, compiler, body, error):
    result = compile_c(compiler, write(tmp_path, task(body)), "-O2")
    assert result.returncode != 0
    assert any(error in line.partition("error:")[2] for line in result.stdout.splitlines())


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("compiler", COMPILERS)
def test_the_compiler_accepts_correct_tasks(tmp_path, compiler, level):
    source = write(tmp_path, *CORRECT_TASKS)
    result = compile_c(compiler, source, level, "-Wall", "-Wextra", "-Wno-misleading-indentation")
    assert (result.returncode, result.stdout) == (0, "")


@pytest.mark.parametrize("compiler", COMPILERS)
def test_the_guards_end_with_the_task(tmp_path, compiler):
    after = "void f(void) { if (get()) goto end; int x = 1; use(x); end: wf_pause(); }"
    assert compile_c(compiler, write(tmp_path, task("WAIT;"), after), "-O2").returncode == 0


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    """What the lint says of each mistake, from one run over a file with one on each line."""
    tasks = [task(body, name) for name, (body, _, _) in FOR_THE_LINT.items()]
    source = write(tmp_path_factory.mktemp("lint"), *tasks)
    result = run(LINT, source)
    assert result.returncode == 1, result.stdout

    return {
        name: (line, [text for text in result.stdout.splitlines() if f"{source}:{line}:" in text])
        for line, name in enumerate(FOR_THE_LINT, PRELUDE.count("\n") + 1)
    }


@pytest.mark.parametrize("name", LOST_LOCALS)
def test_the_lint_finds_a_lost_local(findings, name):
    line, messages = findings[name]
    assert messages and f"does not survive the wait on line {line};" in messages[0]


@pytest.mark.parametrize("name", LENT_LOCALS)
def test_the_lint_finds_a_local_that_is_lent_to_a_task(findings, name):
    assert "the local 'x' is gone before the task" in "".join(findings[name][1])


@pytest.mark.parametrize("name", WAITS_IN_SWITCHES)
def test_the_lint_finds_a_wait_in_a_switch(findings, name):
    assert "a wait stands inside a switch" in "".join(findings[name][1])


def test_the_lint_accepts_correct_tasks(tmp_path):
    initialised = task("int x = get(); use(x); WAIT;")  # Sound, though gcc refuses it.
    result = run(LINT, write(tmp_path, *CORRECT_TASKS, initialised))
    assert (result.returncode, result.stdout) == (0, "")


def test_the_lint_points_at_the_use_and_the_wait(tmp_path):
    source = write(tmp_path, task("char name[8]; fill(name);\nWAIT;\nWF_TRY(\nwf_sleep(name[0]));"))
    first = PRELUDE.count("\n") + 1
    assert run(LINT, source).stdout == (
        f"{source}:{first + 3}:10: error: the local 'name' does not survive the wait on line"
        f" {first + 1}; keep it in the task's frame\n"
    )


def test_the_lint_passes_flags_on_and_fails_on_what_does_not_compile(tmp_path):
    source = write(tmp_path, task("use(LIMIT);"))
    assert run(LINT, source, "--", "-DLIMIT=1").returncode == 0

    result = run(LINT, source)
    assert result.returncode == 2 and "does not compile" in result.stdout
