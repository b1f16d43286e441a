"""The examples in the headers' comments, which the API reference shows, compile."""

import re

import pytest
from testing import ROOT
from testing.compiler import assert_snippet_compiles, include_umbrellas

EXAMPLE = re.compile(r"(?m)(?:^ *\*     .*\n)+")


def in_task(members):
    return f"WF_TASK(example, {{ {members} }}) {{ @ }} WF_END;"


def in_routes(declarations):
    return f"{declarations} void example(void) {{ const wf_route *routes = @; }}"


# What each header's example takes for granted. The example goes in place of the @.
SURROUNDINGS = {
    "http_client.h": "wf_client client;" + in_task("wf_response *response;"),
    "http_files.h": "wf_site site; const wf_route routes[] = { @ };",
    "http_observe.h": in_routes(""),
    "http_proxy.h": "@",
    "http_route.h": in_routes(
        "wf_status check_session(wf_request *), show_user(wf_request *), save_user(wf_request *);"
        "extern const wf_route admin_routes[];"
        "WF_TASK(quote, { wf_request *request; }) {} WF_END;"
    ),
    "metrics.h": "void example(const char *country) { @ }",
    "simulation.h": "WF_TASK(my_test, { int size; }) {} WF_END; void example(void) { @ }",
    "sweep.h": "WF_TASK(upload_a_file, { int size; }) {} WF_END; void example(void) { @ }",
    "task.h": "@",
    "websocket.h": in_task(
        "wf_request *request; wf_websocket socket; wf_websocket_message message;"
    ),
}


def find_examples():
    """An indented part of a comment that names nothing of Weft's is a table, not code."""
    for header in sorted(ROOT.glob("*/include/weft/*.h")):
        for block in EXAMPLE.findall(header.read_text("utf-8")):
            if re.search(r"\b(wf|WF)_", block):
                yield pytest.param(header.name, re.sub(r"(?m)^ *\*", "", block), id=header.name)


EXAMPLES = list(find_examples())


def test_each_example_has_its_surroundings():
    assert sorted(example.id for example in EXAMPLES) == sorted(SURROUNDINGS)


@pytest.mark.parametrize("header, code", EXAMPLES)
def test_the_example_compiles(header, code, tmp_path):
    snippet = SURROUNDINGS[header].replace("@", f"\n{code}")
    assert_snippet_compiles(include_umbrellas() + snippet, tmp_path)
