"""Runs Millrace on the pipelines that Beam's tests build."""

import json
import re
import subprocess
from pathlib import Path

import yaml
from support.workspace import BIN, PATIENCE_S


class Lacking(BaseException):
    """The test cannot run here. No `assertRaises` takes this for a success."""


class Failed(ValueError):
    """Millrace refused the pipeline, or the job or one of its records failed."""


#: Each command that has been run, so that a test which ran none is not taken for a success.
commands = []


def call(*words, folder):
    commands.append(words)
    done = subprocess.run(
        [BIN / "millrace", *words], cwd=folder, capture_output=True, text=True, timeout=PATIENCE_S
    )
    assert done.returncode in (0, 1, 2, 3), done.stderr
    if re.search(r"Millrace('s \w+)? lacks", done.stderr):
        raise Lacking(done.stderr)
    if done.returncode != 0:
        raise Failed(done.stdout + done.stderr)


def call_on(file, command, *flags, folder):
    text = yaml.safe_dump(file, sort_keys=False)
    # A test builds no sink, and no source but those that it allows.
    if "://" in text and (command != "test" or "allowed_sources" in text):
        raise Lacking("it names a real host")
    Path(folder, "pipeline.yaml").write_text(text)
    call(command, "pipeline.yaml", *flags, folder=folder)


def add_sink(file, step):
    """Writes a step's rows to a folder of their own, and returns that."""
    pipeline = file["pipeline"]
    is_chain = pipeline.get("type") == "chain"
    steps = pipeline.setdefault("extra_transforms" if is_chain else "transforms", [])
    path = f"added{len(steps)}/"
    steps.append(
        {"type": "WriteToJson", "name": path[:-1], "input": step, "config": {"path": path}}
    )
    return path


def run(file, *flags, folder):
    """Many of Beam's pipelines stop short of a sink, so each loose end is given one."""
    while True:
        try:
            return call_on(file, "run", *flags, folder=folder)
        except Failed as failure:
            unread = re.search("nothing reads the rows of `(.*?)`", str(failure))
            if not unread:
                raise
            for port in ports_of(unread[1], file):
                add_sink(file, unread[1] + port)


def steps_in(group):
    """At any depth."""
    ends = [group[key] for key in ("source", "sink") if key in group]
    for step in [*group.get("transforms", []), *group.get("extra_transforms", []), *ends]:
        yield step
        yield from steps_in(step)


def ports_of(name, file):
    for step in steps_in(file["pipeline"]):
        if step["type"] == "Partition" and step.get("name", "Partition") == name:
            config = step["config"]
            outputs = filter(None, [*config["outputs"], config.get("unknown_output")])
            return [f".{output}" for output in outputs]
    return [""]


def rows_in(folder, make_row=dict):
    lines = (line for file in folder.glob("*.json") for line in file.read_text().splitlines())
    return [json.loads(line, object_hook=make_row) for line in lines]


def assert_same_rows(found, expected):
    rest = list(found)
    for row in expected:
        assert row in rest, f"got {found}, where Beam gives {expected}"
        rest.remove(row)
    assert not rest, f"got {found}, where Beam gives {expected}"
