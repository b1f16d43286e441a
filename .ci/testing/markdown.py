"""As much of Markdown as it takes to check the manual."""

import functools
import re
from pathlib import Path

FENCE = re.compile(r"(?ms)^ *```(?P<language>\w*) *\n(?P<code>.*?)^ *```")


def anchor_of(heading: str) -> str:
    """The fragment by which GitHub and GitLab link to a heading."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def prose_of(page: Path) -> str:
    return FENCE.sub("", page.read_text("utf-8"))


@functools.cache
def anchors_of(page: Path) -> set[str]:
    return set(map(anchor_of, re.findall(r"(?m)^#+ (.*)", prose_of(page))))


def links_of(page: Path) -> list[str]:
    return re.findall(r"\]\(([^)\s]+)\)", prose_of(page))
