"""Runs one source into a table, and shows what came of its records."""

from dataclasses import dataclass

from support.workspace import step, to_table


@dataclass
class Letter:
    position: int
    kind: str
    reason: str
    raw: bytes
    source: str


@dataclass
class Outcome:
    rows: list
    letters: list
    counts: dict

    def column(self, name):
        return [row[name] for row in self.rows]

    def reasons(self):
        return [letter.reason for letter in self.letters]


def source_pipeline(work, kind, **config):
    work.pipeline(step(kind, name="Read", **config), to_table("records"))


def letters_of(work):
    found = work.rows(
        "SELECT position, kind, reason, hex(raw), source FROM dead_letters ORDER BY source, 1"
    )
    return [Letter(at, kind, why, bytes.fromhex(raw), file) for at, kind, why, raw, file in found]


def read(work, kind, *flags, run=None, **config):
    source_pipeline(work, kind, **config)
    report = work.run(*flags, **(run or {}))
    rows = work.sql("FROM records")
    letters = letters_of(work) if len(rows) != report["read"] else []
    assert len(rows) + len(letters) == report["read"]
    return Outcome(rows, letters, report["steps"]["Read"]["counts"])


def read_json(work, content, **config):
    work.write("in.jsonl", content)
    return read(work, "ReadFromJson", path="in.jsonl", **config)


def read_csv(work, content, **config):
    work.write("in.csv", content)
    return read(work, "ReadFromCsv", path="in.csv", **config)


def count_so_far(work):
    """How many rows a running job has committed, or None before its table exists."""
    query = "SELECT count(*) FROM records"
    answer = work.call("sql", "warehouse.duckdb", query, "--format", "csv", status=None)
    return int(answer.stdout.split()[-1]) if answer.returncode == 0 else None
