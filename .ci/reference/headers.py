"""Reads a public header as a list of entries: a comment, and the declarations right below it.

It relies on the layout that clang-format keeps: only top-level items begin in the first column.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from testing import LAYERS, ROOT
from testing.compiler import public_headers

# A section with this title ends what a header offers to its users.
INTERNAL_SECTION = "What the macros expand to"

ITEM = re.compile(
    r"""(?P<comment> /\*.*?\*/ )
      | (?P<macro> \#define\ (?:[^\n]*\\\n)*[^\n]* )
      | (?P<skipped> \#[^\n]* | WF_PUBLIC_(?:BEGIN|END) )
      | (?P<gap> \n\n+ )
      | (?P<code> \w[^;{]* (?: ; | \{.*?\n\}[^\n]* ) )""",
    re.DOTALL | re.VERBOSE,
)
SECTION = re.compile(r"---- (.*?) ----\s*(.*)", re.DOTALL)


@dataclass
class Entry:
    """With no declarations it is prose, which a `title` makes the start of a section."""

    text: str
    declarations: list[str]
    title: str = ""

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(map(name_of, self.declarations)))


@dataclass
class Header:
    path: Path
    introduction: str
    entries: list[Entry]


Layers = dict[str, list[Header]]


def name_of(declaration: str) -> str:
    """An enum without a name goes by its first constant."""
    bare = re.sub(r"(?s)/\*.*?\*/", "", declaration)
    patterns = [r"\A#define (\w+)", r"\n\} (\w+);\Z", r"\Aenum \{\s*(\w+)", r"(\w+)\(", r"(\w+);"]
    return next(found[1] for pattern in patterns if (found := re.search(pattern, bare)))


def without_body(declaration: str) -> str:
    """Users need no inline function's body, and a macro's only if it is a value or a table."""
    if declaration.startswith("#define"):
        head = re.match(r"#define \w+(\(.*?\))?", declaration)
        assert head
        is_shown = head[1] == "(X)" or not (head[1] or "\n" in declaration)
        return declaration if is_shown else head[0]
    if "static inline" in declaration:
        return declaration[: declaration.index(" {")] + ";"
    return declaration


def entry_for(comment: str) -> Entry:
    text = re.sub(r"(?m)^ \* ?", "", comment[2:-2]).strip()
    section = SECTION.fullmatch(text)
    return Entry(section[2], [], section[1]) if section else Entry(text, [])


def read_header(path: Path) -> Header:
    # The first #define is the include guard.
    source = re.sub(r"#define \w+\n", "\n", path.read_text("utf-8"), count=1)

    entries: list[Entry] = []
    follows_gap = False
    for item in ITEM.finditer(source):
        if item["comment"]:
            entries.append(entry_for(item[0]))
            if entries[-1].title == INTERNAL_SECTION:
                entries.pop()
                break
        elif item["macro"] or item["code"]:
            if follows_gap:
                entries.append(Entry("", []))
            entries[-1].declarations.append(without_body(item[0]))
        follows_gap = bool(item["gap"] or item["skipped"] and follows_gap)

    return Header(path, entries[0].text, entries[1:])


def read_layers() -> Layers:
    return {layer: list(map(read_header, public_headers(layer))) for layer in LAYERS}


def undescribed(layers: Layers) -> list[str]:
    return [
        f"{header.path.relative_to(ROOT)}: no comment stands right above {entry.names[0]}"
        for headers in layers.values()
        for header in headers
        for entry in header.entries
        if entry.declarations and not entry.text
    ]
