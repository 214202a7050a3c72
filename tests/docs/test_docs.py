"""The manual's examples work as written.

Each page is played from top to bottom in one folder, which starts with `deliveries.jsonl` and
`matches.csv`. A YAML block with a `pipeline:` becomes pipeline.yaml and is run, a block with a
file's name after its language is saved under that name, and a shell block is run if every command
in it is `millrace` or `sed`.
"""

import os
import re
import subprocess

import pytest
import yaml
from support.workspace import BIN, PATIENCE_S, ROOT

PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r"^```(\w*) *(\S*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def play_pipeline(work, text):
    work.write("pipeline.yaml", text)
    work.call("run", "pipeline.yaml", "--fresh", "--catch-up", stdin=subprocess.DEVNULL)
    if re.search("^tests:", text, re.MULTILINE):
        tested = work.call("test", "pipeline.yaml", status=None)
        assert tested.returncode == 0, tested.stdout + tested.stderr


def play_commands(work, text):
    commands = [line for line in text.replace("\\\n", "").splitlines() if line.strip()]
    if all(command.startswith(("millrace ", "sed ")) for command in commands):
        path = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
        subprocess.run(
            ["bash", "-ec", text],
            cwd=work.path,
            env=os.environ | path,
            timeout=PATIENCE_S,
            check=True,
        )


@each_page
def test_examples_run(work, page):
    work.write("deliveries.jsonl", work.call("generate", "deliveries").stdout)
    work.write("matches.csv", work.call("generate", "matches").stdout)
    for language, name, text in BLOCK.findall(page.read_text()):
        if name:
            work.write(name, text)
        elif language == "yaml" and re.search("^pipeline:", text, re.MULTILINE):
            play_pipeline(work, text)
        elif language == "yaml":
            assert yaml.compose(text), "a fragment is at least YAML"
        elif language == "sh":
            play_commands(work, text)


@each_page
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", BLOCK.sub("", page.read_text()))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_command_and_flag_is_in_the_manual(work):
    manual = (ROOT / "docs/commands.md").read_text()
    commands = re.findall(r"^  ([\w-]+)  ", work.call("--help").stdout, re.MULTILINE)
    assert "run" in commands
    for command in commands:
        assert f"| `{command}" in manual
        flags = set(re.findall(r"--[a-z-]+", work.call(command, "--help").stdout))
        assert {flag for flag in flags if flag not in manual} == set()
