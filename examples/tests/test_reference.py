"""The API reference says what the headers do, and they describe all that they declare."""

import re

from reference.headers import INTERNAL_SECTION, read_header, read_layers, undescribed
from reference.pages import FOLDER, render_pages

LAYERS = read_layers()

SAMPLE = """/* The subject. */
#ifndef WF_SAMPLE_H
#define WF_SAMPLE_H

/* Of both. */
int wf_one(void);
#define wf_two(argument) \\
    wf_hidden(argument)

/* ---- A section ---- */

typedef struct wf_bare {
    /* Of a member. */
    void (*callback)(void);
} wf_bare;

/* ---- What the macros expand to ---- */

int wf_hidden(int argument);

#endif
"""


def test_the_reference_is_up_to_date():
    kept = {page.name: page.read_text("utf-8") for page in FOLDER.iterdir()}
    is_current = kept == render_pages(LAYERS)
    assert is_current, "a header has changed: run `make reference`"


def test_every_public_declaration_has_a_description():
    assert undescribed(LAYERS) == []


def test_no_function_or_macro_is_overlooked():
    for header in (header for headers in LAYERS.values() for header in headers):
        public = header.path.read_text("utf-8").partition(INTERNAL_SECTION)[0]
        declared = set(re.findall(r"(?m)^(?:#define |\w[^(\n]*?\b)((?:wf|WF)_\w+)\(", public))
        assert declared <= {name for entry in header.entries for name in entry.names}


def test_a_comment_describes_only_the_declarations_right_below_it(tmp_path):
    (tmp_path / "sample.h").write_text(SAMPLE)
    entries = read_header(tmp_path / "sample.h").entries

    described = [(entry.names, entry.text) for entry in entries if entry.declarations]
    assert described == [(["wf_one", "wf_two"], "Of both."), (["wf_bare"], "")]
