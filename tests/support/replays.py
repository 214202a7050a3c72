"""A pipeline with a formula to get wrong, and the commands that replay it."""

import json

from support.workspace import step, to_table

SCHEMA = "id:INT64, ts:TIMESTAMP, runs:INT64"
RIGHT, WRONG = "runs * 2", "runs * 3"


def time_of(second):
    return f"2026-03-20T10:{second // 60:02}:{second % 60:02}Z"


def events(seconds):
    """One a second, with that as its id."""
    return [json.dumps({"id": s, "ts": time_of(s), "runs": s % 7}) for s in seconds]


def lines(records):
    return "".join(record + "\n" for record in records)


def piped(**config):
    return step("ReadFromJson", path="-", schema=SCHEMA, event_time="ts") | config


def score(work, source, formula, size="60s", sink=to_table, check="runs >= 0", more=""):
    """Writes the tables `balls` and, for each window, `totals`."""
    totals = (
        step("Combine", windowing={"type": "fixed", "size": size}, combine={"n": "sum(points)"}),
        step("ExtractWindowingInfo", fields={"start": "window_start"}),
        sink("totals", name="Write"),
    )
    work.pipeline(
        source | {"name": "Read"},
        step("Validate", input="Read", rules=[{"check": check, "reason": "bad runs"}]),
        step("Deduplicate", input="Validate", key="id"),
        step("MapToFields", input="Deduplicate", append=True, fields={"points": formula}),
        sink("balls", name="Balls", input="MapToFields"),
        {"type": "chain", "name": "Totals", "input": "MapToFields", "transforms": list(totals)},
        chain=False,
    )
    add_to_pipeline(work, more)


def add_to_pipeline(work, text):
    with open(work.path / "pipeline.yaml", "a") as pipeline:
        pipeline.write(text + "\n")


def tables(work):
    """Every row, but for when each letter failed."""
    of = "SELECT '{0}' AS name, to_json(t)::TEXT AS row FROM (SELECT * {1} FROM {0}) t"
    parts = (("balls", ""), ("totals", ""), ("dead_letters", "EXCLUDE (failed_at)"))
    found = {name: [] for name, _ in parts}
    for name, row in work.rows(" UNION ALL ".join(of.format(*part) for part in parts)):
        found[name].append(row)
    return {name: sorted(rows) for name, rows in found.items()}


def replay(work, *flags, **options):
    return work.call("replay", "pipeline.yaml", *flags, **options)


def refused_replay(work, *flags):
    """The message with which it is refused, having changed nothing."""
    warehouse = work.path / "warehouse.duckdb"
    before = warehouse.exists() and warehouse.read_bytes()
    message = replay(work, *flags, status=2).stderr
    assert (warehouse.exists() and warehouse.read_bytes()) == before
    return message


def archive_files(work, root=".millrace/pipeline/archive"):
    return sorted(work.path.glob(f"{root}/*/date=*/*.parquet"))


def archived(work, columns, root=".millrace/pipeline/archive"):
    query = f"SELECT {columns} FROM '{root}/*/*/*.parquet' ORDER BY run, sequence"
    return [tuple(row.values()) for row in work.sql(query, ":memory:")]
