"""What the raw archive costs: the deliveries workload, with the archive on and off.

It reads a backlog from a Kafka broker that it starts on this machine, or from a pipe. It also times
a replay of the archive that the last run left.

Run it in `make shell`, after `make build`: python bench/archive.py kafka
"""

import argparse
import importlib
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import yaml

ROOT = Path(__file__).resolve().parents[1]
MILLRACE = ROOT / "build/bin/millrace"
EVENTS = Path("events.jsonl")
PARTITIONS = 4


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float


def write_pipeline(topic: Any, archive: bool) -> None:
    pipeline = yaml.safe_load((ROOT / "bench/deliveries.yaml").read_text())
    source = pipeline["pipeline"]["transforms"][0]
    source["config"]["path"] = "-"
    if topic:
        source["type"] = "ReadFromKafka"
        del source["config"]["path"]
        source["config"] |= topic.where
    Path("pipeline.yaml").write_text(yaml.safe_dump(pipeline | {"archive": archive}))


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_command(words: list[str], events: int, stdin: Any = None) -> Timing:
    flags = ["pipeline.yaml", "--var", "warehouse=out.duckdb", "--report", "report.json"]
    began, cpu_before = time.perf_counter(), cpu_seconds()
    subprocess.run([str(MILLRACE), *words, *flags], stdin=stdin, check=True, capture_output=True)
    timing = Timing(time.perf_counter() - began, cpu_seconds() - cpu_before)
    assert json.loads(Path("report.json").read_text())["read"] == events
    return timing


def time_run(topic: Any, archive: bool, events: int) -> Timing:
    shutil.rmtree(".millrace", ignore_errors=True)
    Path("out.duckdb").unlink(missing_ok=True)
    write_pipeline(topic, archive)
    if topic:
        return time_command(["run", "--catch-up"], events)
    with subprocess.Popen(["cat", EVENTS], stdout=subprocess.PIPE) as pipe:
        return time_command(["run"], events, pipe.stdout)


def compare(topic: Any, repeats: int) -> None:
    with EVENTS.open("rb") as lines:
        events = sum(1 for _ in lines)
    runs: dict[str, list[Timing]] = {"archive off": [], "archive on": [], "replay": []}
    for _ in range(repeats):
        runs["archive off"].append(time_run(topic, False, events))
        runs["archive on"].append(time_run(topic, True, events))
    size = json.loads(Path("report.json").read_text())["archive_bytes"]
    runs["replay"].append(time_command(["replay"], events))

    print(f"{events:,} events; whole processes, medians of {repeats} but for the replay")
    medians = {
        name: Timing(*map(statistics.median, zip(*each, strict=True)))
        for name, each in runs.items()
    }
    for name, (seconds, cpu) in medians.items():
        print(f"{name:12}{seconds:7.2f} s{events / seconds:12,.0f} a second{cpu:7.2f} s of CPU")
    off, on = medians["archive off"], medians["archive on"]
    print(f"The archive costs {1 - off.seconds / on.seconds:.0%} of throughput")
    print(f"It takes {1 - off.cpu_seconds / on.cpu_seconds:.0%} of the job's CPU time")
    print(f"It holds {size / events:.1f} bytes an event, of {EVENTS.stat().st_size / events:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("source", choices=("kafka", "pipe"))
    parser.add_argument("--events", type=int, default=3_000_000)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        generate = [str(MILLRACE), "generate", "deliveries", f"--innings={options.events // 120}"]
        with EVENTS.open("wb") as file:
            subprocess.run(generate, stdout=file, check=True)
        if options.source == "pipe":
            return compare(None, options.repeats)
        sys.path.insert(0, str(ROOT / "tests"))
        with importlib.import_module("services.kafka").Kafka(Path(folder, "kafka")) as kafka:
            topic = kafka.new_topic(PARTITIONS)
            with EVENTS.open("rb") as lines:
                topic.publish(line.rstrip() for line in lines)
            compare(topic, options.repeats)


if __name__ == "__main__":
    main()
