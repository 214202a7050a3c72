"""The cricket example gives the same tables from a broker as from a file."""

from datetime import datetime

import pytest
import yaml
from services.bigquery import PROJECT
from support.streaming import Running
from support.workspace import ROOT

EXAMPLE = ROOT / "examples/cricket"
TABLES = {
    "deliveries": "*",
    "overs": "*",
    "bowlers": "*",
    "dead_letters": "step, kind, reason",
}


def inner_steps(node):
    """A pipeline without its sources and sinks."""
    if "transforms" not in node:
        return None if node["type"].startswith(("ReadFrom", "WriteTo")) else node
    return node | {"transforms": [inner_steps(each) for each in node["transforms"]]}


@pytest.mark.parametrize("name", ["kafka.yaml", "pubsub.yaml"])
def test_only_the_source_and_the_sinks_differ(name):
    ours, original = (yaml.safe_load((EXAMPLE / f).read_text()) for f in (name, "pipeline.yaml"))
    assert inner_steps(ours["pipeline"]) == inner_steps(original["pipeline"])


def tables(work):
    return {
        table: work.sql(f"SELECT {columns} FROM {table} ORDER BY ALL", "cricket.duckdb")
        for table, columns in TABLES.items()
    }


@pytest.fixture
def lines(work):
    """One match, with faults. The warehouse has what the example makes of it as a file."""
    work.write("matches.csv", work.call("generate", "matches").stdout)
    faults = ("--innings", 2, "--duplicates", 6, "--malformed", 1)
    text = work.call("generate", "deliveries", *faults).stdout
    work.write("deliveries.jsonl", text)
    work.call("run", EXAMPLE / "pipeline.yaml", "--state", "from-file")
    return text.splitlines()


def test_from_kafka_to_duckdb(work, kafka, lines):
    expected = tables(work)
    (work.path / "cricket.duckdb").unlink()
    topic = kafka.new_topic(3)
    topic.publish(lines)
    work.write("pipeline.yaml", (EXAMPLE / "kafka.yaml").read_bytes())

    job = Running(work, "--var", f"servers={kafka.address}", "--var", f"topic={topic.name}")
    job.until_read(len(lines))
    job.drain()

    assert len(expected["overs"]) == 40
    assert tables(work) == expected


def test_from_pubsub_to_bigquery(work, pubsub, bigquery, lines):
    topic, dataset = pubsub.new_topic(), bigquery.new_dataset()
    topic.publish(lines)
    work.write("pipeline.yaml", (EXAMPLE / "pubsub.yaml").read_bytes())

    variables = (f"subscription={topic.subscription}", f"dataset={PROJECT}:{dataset.name}")
    job = Running(work, *(f"--var={each}" for each in variables))
    job.until_read(len(lines))
    job.drain()

    for table, rows in tables(work).items():
        loaded = dataset.sql(f"SELECT {TABLES[table]} FROM {{}}.{table}")
        assert canonical(loaded) == canonical(rows)


def canonical(rows):
    """In one order, with times as BigQuery's API gives them."""

    def value(name, given):
        if name in ("event_ts", "started_at") and given.endswith("Z"):
            return str(int(datetime.fromisoformat(given).timestamp()) * 10**6)
        return given

    return sorted(tuple(value(*cell) for cell in row.items()) for row in rows)
