"""The pages of the manual, and the blocks of code in them."""

import re
from typing import NamedTuple

from support.workspace import ROOT

DOCS = ROOT / "docs"
PAGES = sorted([ROOT / "README.md", *DOCS.rglob("*.md")])
BLOCK = re.compile(r"(^```\n\n)?^```(\w+) *(\S*)\n(.*?)(?=^```$)", re.MULTILINE | re.DOTALL)


class Block(NamedTuple):
    language: str
    #: What follows the language, if anything does.
    file: str
    text: str
    #: No prose comes between it and the block before.
    follows_block: bool


def blocks_in(page):
    found = BLOCK.findall(page.read_text())
    assert 2 * len(found) == page.read_text().count("\n```"), "each block names its language"
    return [Block(language, file, text, bool(before)) for before, language, file, text in found]


def prose_of(page):
    return BLOCK.sub("", page.read_text())
