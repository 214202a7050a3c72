"""The manual leaves nothing out, and its links lead somewhere."""

import re

import pytest
from support.manual import DOCS, PAGES, prose_of
from support.workspace import ROOT


def links_in(page):
    """Each one's file and anchor."""
    found = re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", prose_of(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for file, anchor in links_in(page):
        assert file.exists()
        assert not anchor or anchor in anchors_in(file), file


def test_the_index_has_every_page():
    index = DOCS / "README.md"
    assert {*DOCS.rglob("*.md")} == {index, *(file for file, _ in links_in(index))}


def test_every_command_and_flag_is_in_the_manual(work):
    manual = (DOCS / "commands.md").read_text()
    commands = re.findall(r"^  ([\w-]+)  ", work.call("--help").stdout, re.MULTILINE)
    assert "run" in commands
    for command in commands:
        assert f"| `{command}" in manual
        flags = set(re.findall(r"--[a-z-]+", work.call(command, "--help").stdout))
        assert {flag for flag in flags if flag not in manual} == set()
