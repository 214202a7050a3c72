"""The manual's examples work as written.

Each page is played from top to bottom in one folder, which starts with `deliveries.jsonl` and
`matches.csv`. A block with a file's name after its language is saved under that name, any other
YAML becomes pipeline.yaml and is run, and a shell block is run. Text just below a shell block is
part of what that prints, with `…` for anything. Every other block is in NOT_PLAYED.
"""

import os
import re
import subprocess

import pytest
import yaml
from support.manual import DOCS, PAGES, blocks_in
from support.workspace import BIN, PATIENCE_S, ROOT, step

INSTALLS = "tests/installs does the same, for `make test-installs`"
CONNECTORS = "it needs a server, so test_connector_pages.py runs it"

#: By page, then by words in the block or by its language: why not.
NOT_PLAYED = {
    "README.md": {"make demo": "it builds the program, and runs these tests"},
    "docs/architecture.md": {
        "pipeline.yaml --> yaml": "it is a diagram",
        "MILLRACE_SEEDS": "it takes hours, and ctest runs the same test on fewer seeds",
    },
    "docs/commands.md": {'"tier":"memory"': "it shows a form, whose members tests/cli checks"},
    "docs/init.md": {"yaml-language-server": "it is for an editor"},
    "docs/install.md": {
        "tar -xzf": INSTALLS,
        "micromamba create": INSTALLS,
        "cmake": INSTALLS,
        "docker build": "it needs a Docker engine, and the page calls it untested",
        "systemctl": "it needs root and systemd, and the page calls it untested",
    },
    "docs/monitoring.md": {'"level":"info"': "it shows a form, whose members tests/ui checks"},
    "docs/pipelines.md": {
        "${WAREHOUSE_PASSWORD}": "it is one option, which the connectors' pages use",
        "Dedupicate": "it shows the form of a refusal, which tests/pipelines checks",
    },
    "docs/reading.md": {'schema: "id:INT64 NOT NULL, geo': "a test below runs each line"},
    "docs/scaling.md": {"--flink-master": "it needs a cluster, as tests/flink starts"},
    "docs/sdk.md": {"cpp": "tests/sdk finds each in code that is built and run"},
} | {
    f"docs/connectors/{name}.md": {"pipeline:": CONNECTORS}
    for name in ("bigquery", "kafka", "object-storage", "postgres", "pubsub")
}


def name_of(page):
    return str(page.relative_to(ROOT))


def excuses_for(page, block):
    listed = NOT_PLAYED.get(name_of(page), {})
    return {words for words in listed if words == block.language or words in block.text}


def play_pipeline(work, text):
    work.write("pipeline.yaml", text)
    work.call("run", "pipeline.yaml", "--fresh", "--catch-up", stdin=subprocess.DEVNULL)
    if re.search("^tests:", text, re.MULTILINE):
        tested = work.call("test", "pipeline.yaml", status=None)
        assert tested.returncode == 0, tested.stdout + tested.stderr


def play_commands(work, text):
    commands = re.findall(r"^\w+", text, re.MULTILINE)
    assert set(commands) <= {"millrace", "mkdir", "sed"}, f"NOT_PLAYED lacks this:\n{text}"
    done = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", text],
        cwd=work.path,
        env=os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=PATIENCE_S,
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def squeezed_lines(text):
    """Without the rules under tables' headings, whose length depends on the rest."""
    return [" ".join(line.split()) for line in text.splitlines() if line.strip("- ")]


def check_output(shown, printed):
    lines = iter(squeezed_lines(printed))
    for line in squeezed_lines(shown):
        pattern = ".*".join(map(re.escape, line.split("…")))
        assert any(re.fullmatch(pattern, each) for each in lines), f"{line}\nis not in\n{printed}"


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_examples_run(work, page):
    work.write("deliveries.jsonl", work.call("generate", "deliveries").stdout)
    work.write("matches.csv", work.call("generate", "matches").stdout)
    excused = set()
    printed = ""
    for block in blocks_in(page):
        if excuses := excuses_for(page, block):
            excused |= excuses
        elif block.file:
            work.write(block.file, block.text)
        elif block.language == "yaml":
            play_pipeline(work, block.text)
        elif block.language == "sh":
            printed = play_commands(work, block.text)
        else:
            assert block.follows_block, (
                f"nothing plays this, and NOT_PLAYED lacks it:\n{block.text}"
            )
            check_output(block.text, printed)
    assert excused == set(NOT_PLAYED.get(name_of(page), {}))


def test_the_forms_of_a_schema_say_the_same(work):
    [forms] = [each for each in blocks_in(DOCS / "reading.md") if each.text.startswith("schema:")]
    work.write("in.jsonl", [{"id": 1, "geo": {"lat": 1.5}}, {}])
    for form in forms.text.splitlines():
        source = step("ReadFromJson", path="in.jsonl", **yaml.safe_load(form))
        work.pipeline(source, step("WriteToJson", path="-"))
        assert work.call("run", "pipeline.yaml").stdout == '{"id":1,"geo":{"lat":1.5}}\n'
