"""Presents the headers as Markdown: a page for each layer, in which every name is a link."""

import re
import textwrap

from testing import ROOT
from testing.markdown import anchor_of

from .headers import Entry, Header, Layers

FOLDER = ROOT / "docs/reference"
NOTICE = "<!-- `make reference` writes this page from the headers. Edit those. -->"

# Code between backquotes, a quoted string, a header, a name, or a sign that Markdown would act on.
MENTION = re.compile(
    r"""`[^`]*` | "[^"]*" | (?:<weft/)?\b(?P<header>\w+\.h)\b>?
      | \b(?P<name>(?:wf|WF)_\w+)(?:\(\))? | (?P<sign>[*<\[])""",
    re.VERBOSE,
)

Links = dict[str, str]


def heading_of(entry: Entry) -> str:
    return ", ".join(entry.names)


def find_links(layers: Layers) -> Links:
    links: Links = {}
    for layer, headers in layers.items():
        for header in headers:
            links[header.path.name] = f"{layer}.md#{anchor_of(header.path.name)}"
            for entry in header.entries:
                target = f"{layer}.md#{anchor_of(heading_of(entry))}"
                links.update(dict.fromkeys(entry.names, target))
    return links


def prose(text: str, links: Links) -> str:
    """A comment is nearly Markdown already. Its indented paragraphs are examples."""

    def marked_up(mention: re.Match[str]) -> str:
        if mention["sign"]:
            return f"\\{mention[0]}"
        code = f"`{mention[0].strip('`')}`"
        target = links.get(mention["header"] or mention["name"])
        return f"[{code}]({target})" if target else code

    return "\n\n".join(
        f"```text\n{textwrap.dedent(paragraph)}\n```"
        if paragraph.startswith("    ")
        else MENTION.sub(marked_up, paragraph)
        for paragraph in text.split("\n\n")
    )


def header_blocks(header: Header, links: Links) -> list[str]:
    name = header.path.name
    source = f"[`#include <weft/{name}>`](../../{header.path.relative_to(ROOT).as_posix()})"
    blocks = [f"## {name}", source, prose(header.introduction, links)]

    for entry in header.entries:
        if entry.title:
            blocks.append(f"**{entry.title}**")
        if entry.declarations:
            blocks.append(f"### {heading_of(entry)}")
            blocks.append("\n".join(["```c", *entry.declarations, "```"]))
        blocks.append(prose(entry.text, links))
    return blocks


def contents(headers: list[Header], links: Links) -> str:
    rows = ["| Header | Subject |", "|---|---|"]
    for header in headers:
        sentence = re.split(r"(?<=\.)\s", header.introduction)[0].replace("\n", " ")
        rows.append(f"| {prose(header.path.name, links)} | {prose(sentence, {})} |")
    return "\n".join(rows)


def render_pages(layers: Layers) -> dict[str, str]:
    """The text of each page, by its name in FOLDER."""
    links = find_links(layers)
    navigation = " · ".join(f"[{layer}]({layer}.md)" for layer in layers)

    pages = {}
    for layer, headers in layers.items():
        blocks = [NOTICE, f"# Reference: {layer}", navigation, contents(headers, links)]
        blocks += [block for header in headers for block in header_blocks(header, links)]
        pages[f"{layer}.md"] = "\n\n".join(filter(None, blocks)) + "\n"
    return pages
