"""The table of folders in docs/architecture.md is true of the includes."""

import re

from support.manual import DOCS
from support.workspace import ROOT

SOURCES = ROOT / "src"


def documented_uses():
    """By folder, in the order of the table."""
    section = (DOCS / "architecture.md").read_text().partition("## Folders")[2].partition("## ")[0]
    rows = [line.split("|") for line in section.splitlines() if line.startswith("| `")]
    named = re.compile(r"`([\w/]+)`").findall
    return {folder: set(named(row[3])) for row in rows for folder in named(row[1])}


def folder_of(path):
    parts = path.split("/")
    return "/".join(parts[: 2 if parts[0] == "io" else 1])


def includes_under(folder):
    """Each file's path, with each header of the project that it includes."""
    for file in (*folder.rglob("*.h"), *folder.rglob("*.cc")):
        for header in re.findall(r'^#include "(.*)"', file.read_text(), re.MULTILINE):
            yield str(file.relative_to(folder)), header


def test_the_table_has_every_folder():
    built = {str(each.parent.relative_to(SOURCES)) for each in SOURCES.glob("*/**/CMakeLists.txt")}
    assert set(documented_uses()) == built


def test_a_folder_includes_only_what_it_may():
    allowed = {}
    for folder, uses in documented_uses().items():
        assert uses <= set(allowed), f"{folder} uses a folder that is not listed above it"
        allowed[folder] = {folder, "millrace"}.union(*(allowed[each] for each in uses))
    assert [
        (file, header)
        for file, header in includes_under(SOURCES)
        if folder_of(header) not in allowed[folder_of(file)]
    ] == []


def test_a_folder_includes_all_that_it_is_said_to_use():
    found = {(folder_of(file), folder_of(header)) for file, header in includes_under(SOURCES)}
    listed = {(folder, each) for folder, uses in documented_uses().items() for each in uses}
    assert listed - found == set()


def test_the_sdks_headers_include_nothing_else():
    text = "".join(file.read_text() for file in (ROOT / "include").rglob("*.h"))
    headers = re.findall(r'^#include ([<"].*)', text, re.MULTILINE)
    own = re.compile(r'"millrace/|<\w+>|<boost/pfr')
    assert headers and [header for header in headers if not own.match(header)] == []
