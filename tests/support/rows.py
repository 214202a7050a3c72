"""Runs a few steps over a few records."""

from typing import NamedTuple

from support.workspace import step, to_table


class Outcome(NamedTuple):
    rows: list
    reasons: list
    report: dict

    def column(self, name):
        return [row[name] for row in self.rows]


def read(work, schema, records, file="in.jsonl", **config):
    """Saves the records, and returns the source that reads them."""
    work.write(file, records)
    return step("ReadFromJson", path=file, schema=schema, **config)


def through(work, schema, records, *steps, order="ALL", flags=()):
    """What comes out, sorted by `order`, and the dead letters' reasons in the input's order."""
    work.pipeline(read(work, schema, records), *steps, to_table("out"))
    report = work.run(*flags)
    reasons = []
    if any(report["dead_letters"].values()):
        reasons = [reason for (reason,) in work.rows(REASONS)]
    return Outcome(work.sql(f"FROM out ORDER BY {order}"), reasons, report)


def refused(work, schema, *steps):
    """The message with which the steps are refused, having touched nothing."""
    work.pipeline(read(work, schema, [{}]), *steps, to_table("out"))
    message = work.refusal()
    assert not (work.path / "warehouse.duckdb").exists()
    return message


def mapping(**fields):
    return step("MapToFields", language="sql", fields=fields)


REASONS = "SELECT reason FROM dead_letters ORDER BY position, reason"
