"""The README and the manual: their code compiles, and what they name or link to exists."""

import re

import pytest
from testing import LAYERS, ROOT
from testing.compiler import LINT, assert_snippet_compiles, include_umbrellas, run
from testing.markdown import FENCE, anchors_of, links_of, prose_of

GUIDES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = [*GUIDES, ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/reference/*.md"))]


def each_of(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def find_blocks():
    for page in GUIDES:
        text = page.read_text()
        for block in FENCE.finditer(text):
            line = text.count("\n", 0, block.start("code")) + 1
            code = f'{include_umbrellas()}#line {line} "{page}"\n{block["code"]}'
            if block["language"] == "c":
                yield f"{page.name}:{line}", code


BLOCKS = dict(find_blocks())


@pytest.mark.parametrize("place", BLOCKS)
def test_the_block_compiles(place, tmp_path):
    assert_snippet_compiles(BLOCKS[place], tmp_path)


def test_the_blocks_pass_the_lint(tmp_path):
    for place, code in BLOCKS.items():
        (tmp_path / f"{place}.c").write_text(code)
    result = run(LINT, *tmp_path.glob("*.c"))
    assert result.returncode == 0, result.stdout


@each_of(GUIDES)
def test_no_c_escapes_the_compiler_in_a_block_of_another_kind(page):
    others = [each["code"] for each in FENCE.finditer(page.read_text()) if each["language"] != "c"]
    assert [code for code in others if re.search(r"\b(wf|WF)_\w+\(", code)] == []


@each_of(PAGES)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for link in {link for link in links_of(page) if "://" not in link}:
        path, _, anchor = link.partition("#")
        target = (page.parent / path).resolve() if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors_of(target), link


def test_the_readme_links_to_every_page():
    linked = {ROOT / link.partition("#")[0] for link in links_of(GUIDES[0])}
    assert [page.name for page in PAGES if page not in linked] == ["README.md"]


def test_every_name_that_is_mentioned_is_in_a_header():
    def names_in(texts):
        return set(re.findall(r"\b(?:wf|WF)_\w+", "\n".join(texts)))

    headers = [path.read_text() for layer in LAYERS for path in (ROOT / layer).rglob("*.h")]
    declared = names_in(re.sub(r"(?s)/\*.*?\*/", "", header) for header in headers)
    assert names_in(map(prose_of, GUIDES)) - declared == set()


@each_of(GUIDES)
def test_every_source_that_is_mentioned_exists(page):
    folders = "|".join([*LAYERS, "examples", "loadtests", "docs", r"\.ci"])
    paths = re.findall(rf"`((?:{folders})/[a-z0-9_./-]*)`", prose_of(page))
    assert [path for path in paths if not (ROOT / path).exists()] == []
