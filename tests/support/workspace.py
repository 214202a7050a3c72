"""A scratch folder in which tests run the built programs as a user would."""

import json
import os
import subprocess
import textwrap
import time
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("MILLRACE_BIN", ROOT / "build/bin"))
PATIENCE_S = 120


def public_data(name):
    """A public data set that is not ours to ship. The test is skipped where it is absent."""
    folder = Path(os.environ.get("MILLRACE_TEST_DATA", ROOT.parent / "shared/data")) / name
    if not folder.is_dir():
        pytest.skip(f"the {name} data set is absent: set MILLRACE_TEST_DATA")
    return folder


def eventually(condition):
    """Waits until `condition()` is true, and returns it."""
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return result


def step(kind, **config):
    """A transform. `name`, `input` and `windowing` go beside its config."""
    beside = {key: config.pop(key) for key in ("name", "input", "windowing") if key in config}
    return {"type": kind, **beside, "config": config}


def to_table(table, **config):
    return step("WriteToDuckDB", path="warehouse.duckdb", table=table, **config)


class Workspace:
    def __init__(self, path):
        self.path = path
        self.jobs = []

    def write(self, name, content):
        """Text is dedented, a list becomes JSON Lines, and bytes are written as they are."""
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        if isinstance(content, str):
            content = textwrap.dedent(content).encode()
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        return file

    def pipeline(self, *transforms, chain=True):
        """Writes pipeline.yaml, with its dead letters going to the warehouse."""
        body = {**({"type": "chain"} if chain else {}), "transforms": list(transforms)}
        whole = {"pipeline": body, "dead_letters": to_table("dead_letters")}
        self.write("pipeline.yaml", yaml.safe_dump(whole, sort_keys=False, allow_unicode=True))

    def call(self, *args, status=0, program="millrace", **options):
        done = subprocess.run(
            [BIN / program, *map(str, args)],
            cwd=self.path,
            capture_output=True,
            text=True,
            timeout=PATIENCE_S,
            **options,
        )
        assert status is None or done.returncode == status, done.stderr
        return done

    def run(self, *flags, **options):
        """Runs pipeline.yaml and returns its report."""
        self.call("run", "pipeline.yaml", "--report", "report.json", *flags, **options)
        return json.loads((self.path / "report.json").read_text())

    def refusal(self, *flags):
        """The message with which pipeline.yaml is refused."""
        return self.call("run", "pipeline.yaml", *flags, status=2).stderr

    def start(self, *args, program="millrace", **options):
        """Starts a program in the background, with its stderr going to job.log."""
        with open(self.path / "job.log", "ab") as log:
            command = [BIN / program, *map(str, args)]
            self.jobs.append(subprocess.Popen(command, cwd=self.path, stderr=log, **options))
        return self.jobs[-1]

    def sql(self, query, database="warehouse.duckdb"):
        """The answer's rows, as dictionaries."""
        answer = self.call("sql", database, query, "--format", "json").stdout
        return [json.loads(line) for line in answer.split("\n") if line]

    def rows(self, query):
        """The answer's rows, as tuples."""
        return [tuple(row.values()) for row in self.sql(query)]

    def kill_jobs(self):
        for job in self.jobs:
            job.kill()
            job.wait()
