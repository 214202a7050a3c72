"""Two benchmarks of ReadFromKafka, against a broker that they start on this machine.

  rate      a backlog read by Millrace, beside bare librdkafka and the same lines in a file
  latency   from producing an event to seeing it in DuckDB, under a steady load

Run it in `make shell`, after `make build`: python bench/kafka.py [rate] [latency]
"""

import argparse
import importlib
import json
import os
import re
import resource
import socket
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[1]
MILLRACE = ROOT / "build/bin/millrace"
CLIENT = ROOT / "build/bin/bench-kafka-client"
PARTITIONS = 4
DELIVERY = (
    "delivery_id:INT64, match_id:INT64, innings:INT64, over:INT64, ball:INT64, runs_scored:INT64, "
    "is_wicket:BOOL, bowler:STRING, batter:STRING, event_ts:TIMESTAMP"
)

Step = dict[str, Any]


def output(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], text=True)


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    printed: bytes


def cost_of(*command: object) -> Cost:
    """Of a whole process, from start to exit."""

    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    began, spent = time.perf_counter(), cpu()
    done = subprocess.run([str(word) for word in command], check=True, capture_output=True)
    return Cost(time.perf_counter() - began, cpu() - spent, done.stdout)


def write_pipeline(*steps: Step, archive: bool = True) -> None:
    pipeline = {"pipeline": {"type": "chain", "transforms": steps}, "archive": archive}
    Path("pipeline.yaml").write_text(json.dumps(pipeline))


def query(sql: str) -> dict[str, Any]:
    answer: dict[str, Any] = json.loads(output(MILLRACE, "sql", "out.duckdb", sql, "--format=json"))
    return answer


def to_table() -> Step:
    config = {"path": "out.duckdb", "table": "out", "write_disposition": "WRITE_TRUNCATE"}
    return {"type": "WriteToDuckDB", "config": config}


def time_reading(source: Step, keep: str, events: int, kept: int, archive: bool = False) -> Cost:
    """A job that reads everything and prints next to nothing."""
    printer = {"type": "WriteToJson", "config": {"path": "-"}}
    write_pipeline(source, {"type": "Filter", "config": {"keep": keep}}, printer, archive=archive)
    cost = cost_of(MILLRACE, "run", "pipeline.yaml", "--fresh", "--catch-up", "--report=report")
    assert json.loads(Path("report").read_text())["read"] == events
    assert cost.printed.count(b"\n") == kept
    return cost


def rate(topic: Any, events: int, runs: int) -> None:
    innings = events // 120
    events = innings * 120
    with open("events.jsonl", "wb") as file:
        command = [str(MILLRACE), "generate", "deliveries", f"--innings={innings}", "--invalid=0"]
        subprocess.run(command, stdout=file, check=True)
    with open("events.jsonl", "rb") as lines:
        subprocess.run([CLIENT, "load", topic.server.address, topic.name], stdin=lines, check=True)
    os.sync()

    def bare() -> Cost:
        cost = cost_of(CLIENT, "consume", topic.server.address, topic.name, PARTITIONS)
        assert int(cost.printed) == events
        return cost

    raw = {"type": "ReadFromKafka", "config": {**topic.where, "format": "RAW"}}
    parsed = {"type": "ReadFromKafka", "config": {**topic.where, "schema": DELIVERY}}
    from_file = {"type": "ReadFromJson", "config": {"path": "events.jsonl", "schema": DELIVERY}}
    readers: dict[str, Callable[[], Cost]] = {
        "bare librdkafka": bare,
        "Millrace, RAW": lambda: time_reading(raw, "payload IS NULL", events, 0),
        "Millrace, JSON": lambda: time_reading(parsed, "delivery_id <= 100", events, 100),
        "Millrace, JSON and archive": lambda: time_reading(
            parsed, "delivery_id <= 100", events, 100, archive=True
        ),
        "Millrace, JSON from a file": lambda: time_reading(
            from_file, "delivery_id <= 100", events, 100
        ),
    }
    costs = [{name: read() for name, read in readers.items()} for _ in range(runs)]
    medians = {name: statistics.median_low(run[name] for run in costs) for name in readers}
    print(f"{events:,} events in {PARTITIONS} partitions; whole processes, medians of {runs}")
    for name, (seconds, cpu, _) in medians.items():
        share = medians["bare librdkafka"].seconds / seconds
        speed = f"{events / seconds:13,.0f} a second{share:7.0%}"
        print(f"{name:28}{seconds:6.2f} s{speed}{cpu / events * 1e9:8.0f} ns of CPU each")


def rows_visible() -> int:
    """Asks the job as `millrace sql` does, without the start-up of a process for every look."""
    sql = b"SELECT 'rows=' || count(*) || ';' FROM out"
    with socket.socket(socket.AF_UNIX) as job:
        # The job listens only while it has the warehouse open.
        if job.connect_ex("out.duckdb.sock") != 0:
            return 0
        job.sendall(struct.pack("<BI", 0, len(sql)) + sql)
        with job.makefile("rb") as answer:
            found = re.search(rb"rows=(\d+);", answer.read())
    return int(found[1]) if found else 0


def latency(topic: Any, per_second: int, seconds: int) -> None:
    """Each event is charged until the end of the first query that shows it, so this errs high."""
    schema = "id:INT64, sent:INT64, text:STRING"
    source = {"type": "ReadFromKafka", "config": {**topic.where, "schema": schema}}
    arrival = {"type": "ExtractWindowingInfo", "config": {"fields": {"read_at": "timestamp"}}}
    write_pipeline(source, arrival, to_table())
    cost_of(MILLRACE, "run", "pipeline.yaml", "--fresh", "--catch-up")
    job = subprocess.Popen([MILLRACE, "run", "pipeline.yaml", "--checkpoint-interval", "100ms"])
    events = per_second * seconds
    sightings: list[tuple[int, int]] = []
    try:
        time.sleep(1)
        load = (CLIENT, "produce", topic.server.address, topic.name, per_second, events)
        with subprocess.Popen([str(word) for word in load]) as producer:
            while not sightings or sightings[-1][0] < events:
                assert job.poll() is None and not producer.poll()
                rows = rows_visible()
                if not sightings or rows > sightings[-1][0]:
                    sightings.append((rows, time.time_ns() // 1000))
                time.sleep(0.01)
    finally:
        job.terminate()
        job.wait()

    seen = ", ".join(map(str, sightings))
    answer = query(
        "SELECT count(*) AS n, count(DISTINCT id) AS ids,"
        " quantile_cont((seen_at - sent) / 1000, [0.5, 0.99, 1]) AS ms,"
        " quantile_cont((epoch_us(read_at) - sent) / 1000, [0.5, 0.99, 1]) AS read_ms"
        " FROM (SELECT *, row_number() OVER (ORDER BY rowid) AS place FROM out)"
        f" ASOF JOIN (VALUES {seen}) AS sightings(size, seen_at) ON place <= size"
    )
    assert answer["n"] == answer["ids"] == events
    print(f"{per_second:,} events a second for {seconds} s, with 100 ms checkpoints")
    for stage, column in (("read by the job", "read_ms"), ("seen by a query", "ms")):
        print("{}: p50 {:.0f} ms, p99 {:.0f} ms, most {:.0f} ms".format(stage, *answer[column]))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("benchmarks", nargs="*", choices=("rate", "latency"))
    parser.add_argument("--events", type=int, default=6_000_000, help="for rate")
    parser.add_argument("--runs", type=int, default=3, help="for rate")
    parser.add_argument("--per-second", type=int, default=50_000, help="for latency")
    parser.add_argument("--seconds", type=int, default=20, help="for latency")
    options = parser.parse_args()

    sys.path.insert(0, str(ROOT / "tests"))
    server = importlib.import_module("services.kafka").Kafka
    with tempfile.TemporaryDirectory() as folder, server(Path(folder, "kafka")) as kafka:
        os.chdir(folder)
        chosen = options.benchmarks or ("rate", "latency")
        if "rate" in chosen:
            rate(kafka.new_topic(PARTITIONS), options.events, options.runs)
        if "latency" in chosen:
            latency(kafka.new_topic(PARTITIONS), options.per_second, options.seconds)


if __name__ == "__main__":
    main()
