"""ReadFromPostgres and WriteToPostgres beside psql's \\copy, on a server that this starts.

Run it in `make shell`, after `make build`: python bench/postgres.py
"""

import argparse
import contextlib
import importlib
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
MILLRACE = ROOT / "build/bin/millrace"
SCHEMA = (
    "id:INT64, customer:STRING, quantity:INT64, price:NUMERIC(9, 2), weight:FLOAT64, paid:BOOL, "
    "placed_at:TIMESTAMP"
)
ORDERS = """
    CREATE TABLE orders AS SELECT n::bigint AS id, md5(n::text) AS customer, n % 17 AS quantity,
        (n % 99991 / 100.0)::numeric(9, 2) AS price, n / 7.0::float8 AS weight, n % 3 = 0 AS paid,
        timestamptz '2026-01-01' + n * interval '1.25 seconds' AS placed_at
    FROM generate_series(1, {rows}) AS n;
    VACUUM ANALYZE orders"""
DIGEST = "SELECT count(*), sum(hash_record(t)) FROM {} AS t"


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def run_pipeline(*steps: tuple[str, dict[str, str]]) -> None:
    transforms = [{"type": kind, "config": config} for kind, config in steps]
    pipeline = {"pipeline": {"type": "chain", "transforms": transforms}}
    Path("pipeline.yaml").write_text(json.dumps(pipeline))
    command = [str(MILLRACE), "run", "pipeline.yaml", "--fresh", "--report", "report.json"]
    subprocess.run(command, check=True, capture_output=True)


class Bench:
    """Each method returns the seconds that a whole process took, once its result is checked."""

    def __init__(self, database: Any, rows: int) -> None:
        self.database = database
        self.rows = rows
        database.execute(ORDERS.format(rows=rows))
        self.digest = database.rows(DIGEST.format("orders"))
        database.execute("\\copy orders TO orders.csv (FORMAT csv, HEADER)")
        database.execute("\\copy orders TO orders.binary (FORMAT binary)")

    def psql_reads(self, form: str) -> float:
        seconds = timed(lambda: self.database.execute(f"\\copy orders TO out (FORMAT {form})"))
        assert Path("out").stat().st_size > 50 * self.rows
        return seconds

    def millrace_reads(self) -> float:
        """Every column is decoded, and one row in a thousand is written."""
        source = ("ReadFromPostgres", {"url": self.database.url, "table": "orders"})
        sink = ("WriteToJson", {"path": "kept/rows", "write_disposition": "WRITE_TRUNCATE"})
        seconds = timed(lambda: run_pipeline(source, ("Filter", {"keep": "id % 1000 = 0"}), sink))
        assert json.loads(Path("report.json").read_text())["read"] == self.rows
        lines = [line for file in Path("kept").glob("rows-*") for line in file.open()]
        assert sorted(json.loads(line)["id"] for line in lines) == [
            *range(1000, self.rows + 1, 1000)
        ]
        return seconds

    def writes(self, work: Callable[[], object]) -> float:
        self.database.execute(
            "DROP TABLE IF EXISTS twin; CREATE TABLE twin (LIKE orders); CHECKPOINT"
        )
        seconds = timed(work)
        assert self.database.rows(DIGEST.format("twin")) == self.digest
        return seconds

    def psql_writes(self, file: str, options: str) -> float:
        return self.writes(lambda: self.database.execute(f"\\copy twin FROM {file} ({options})"))

    def millrace_writes(self) -> float:
        source = ("ReadFromCsv", {"path": "orders.csv", "schema": SCHEMA})
        sink = ("WriteToPostgres", {"url": self.database.url, "table": "twin"})
        return self.writes(lambda: run_pipeline(source, sink))


def compare(title: str, rows: int, contenders: dict[str, Callable[[], float]]) -> None:
    """The median of three turns each, against the first contender."""
    turns = [{name: run() for name, run in contenders.items()} for _ in range(3)]
    rates = {name: rows / statistics.median(turn[name] for turn in turns) for name in contenders}
    print(title)
    for name, rate in rates.items():
        print(f"  {name:20} {rate:12,.0f} rows/s {rate / next(iter(rates.values())):6.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=3_000_000)
    rows = parser.parse_args().rows
    sys.path.insert(0, str(ROOT / "tests"))
    postgres = importlib.import_module("services.postgres").Postgres
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        postgres(Path(folder) / "server") as server,
    ):
        bench = Bench(server.new_database(), rows)
        readers = {
            "\\copy, CSV": lambda: bench.psql_reads("csv"),
            "\\copy, binary": lambda: bench.psql_reads("binary"),
            "Millrace": bench.millrace_reads,
        }
        compare("Reading", rows, readers)
        writers = {
            "\\copy, CSV": lambda: bench.psql_writes("orders.csv", "FORMAT csv, HEADER"),
            "\\copy, binary": lambda: bench.psql_writes("orders.binary", "FORMAT binary"),
            "Millrace, from CSV": bench.millrace_writes,
        }
        compare("Writing", rows, writers)


if __name__ == "__main__":
    main()
