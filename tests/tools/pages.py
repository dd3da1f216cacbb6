"""The fenced code blocks of the README and the manual."""

import re
from pathlib import Path
from typing import NamedTuple

from jobs import ROOT

PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
INSTALL = ROOT / "docs/install.md"


class Block(NamedTuple):
    heading: str
    language: str
    text: str


def blocks(page: Path) -> list[Block]:
    found, heading = [], ""
    pattern = r"^#+ ([^\n]*)|^ *```(\w*)\n(.*?)^ *```$"
    for title, language, text in re.findall(pattern, page.read_text(), re.MULTILINE | re.DOTALL):
        heading = title or heading
        if not title:
            found.append(Block(heading, language, text))
    return found


def code(page: Path, language: str, heading: str | None = None) -> str:
    """All of a page's blocks in one language, or those under one heading."""
    chosen = [each for each in blocks(page) if heading in (None, each.heading)]
    return "".join(each.text for each in chosen if each.language == language)
