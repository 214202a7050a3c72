#!/usr/bin/env python3
"""Time one peer on a generated workload and check its answers. Needs the duckdb CLI on PATH."""

import argparse
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
JVM = [
    "-XX:+UseParallelGC",
    "-XX:+UseTransparentHugePages",
    "-XX:MetaspaceSize=256m",
    "-XX:-UsePerfData",
]
HEAP = {
    "flink": ["-Xms2g", "-Xmx8g", "-Xmn700m", "-XX:+AlwaysTenure"],
    "flink-rocksdb": ["-Xms1g", "-Xmx2g", "-Xmn512m"],
}
CSV = "header = false, auto_detect = false, escape = '\"'"

# Each output's columns, in the order the CSV files have them.
TABLES = {
    "deliveries": {
        "balls": "delivery_id BIGINT, match_id INT, innings INT, over INT, ball INT, runs_scored INT, is_wicket BOOL, "
        "bowler TEXT, batter TEXT, event_ts TIMESTAMP, phase TEXT, is_boundary BOOL",
        "overs": "window_start BIGINT, match_id INT, innings INT, over INT, balls INT, total_runs INT, wickets INT",
        "dead": "reason TEXT, line TEXT",
    },
    "shares": {"counts": "window_start BIGINT, event_name TEXT, country TEXT, events BIGINT"},
    "orders": {"orders": "session_id TEXT, items INT, total_cents BIGINT, payment_method TEXT"},
}
# For each output, pairs of a key in expected.json and the aggregate that must equal it.
CHECKS = {
    "balls": [
        ("rows", "count(*)"),
        ("rows", "count(DISTINCT delivery_id)"),
        ("runs", "sum(runs_scored)"),
        ("wickets", "count_if(is_wicket)"),
        ("boundaries", "count_if(is_boundary)"),
        ("powerplay", "count_if(phase = 'powerplay')"),
        ("checksum", "sum(delivery_id % 1009 * runs_scored)"),
    ],
    "overs": [
        ("overs", "count(*)"),
        ("rows", "sum(balls)"),
        ("runs", "sum(total_runs)"),
        ("wickets", "sum(wickets)"),
        ("runs_by_over", 'sum("over" * total_runs)'),
    ],
    "dead": [
        ("invalid", "count_if(reason = 'invalid' AND json_valid(line))"),
        ("malformed", "count_if(reason = 'malformed' AND NOT json_valid(line))"),
    ],
    "counts": [
        ("groups", "count(*)"),
        ("events", "sum(events)"),
        ("shared", "sum(events * (event_name = 'level_shared')::INT)"),
        ("checksum", "sum(window_start // 3600000 % 1009 * events)"),
    ],
    "orders": [
        ("orders", "count(*)"),
        ("orders", "count_if(payment_method IN ('card', 'upi', 'wallet'))"),
        ("items", "sum(items)"),
        ("total_cents", "sum(total_cents)"),
        ("checksum", "sum(('0x' || session_id[:4])::BIGINT * (total_cents % 1009))"),
    ],
}


def flink_jars() -> str:
    if home := os.environ.get("FLINK_HOME"):
        return str(Path(home).resolve() / "lib" / "*")
    spec = importlib.util.find_spec("pyflink")
    if spec is None or spec.origin is None:
        sys.exit("Flink not found: set FLINK_HOME or install pyflink")
    return str(Path(spec.origin).parent / "lib" / "*")


def prepare(peer: str, workload: str, folder: Path, work: Path, discard: bool) -> list[str]:
    """Compile what needs it and return the command to time."""
    if peer == "duckdb":
        parts = str(folder / "*.jsonl").replace("'", "''")
        setup = f"SET threads = 2; SET preserve_insertion_order = false; SET VARIABLE parts = '{parts}';"
        return [
            "duckdb",
            "-bail",
            "out.duckdb",
            "-c",
            setup + (HERE / f"{workload}.sql").read_text(),
        ]
    jars = flink_jars()
    subprocess.run(
        [
            "javac",
            "-proc:none",
            "-cp",
            jars,
            "-d",
            str(work / "classes"),
            str(HERE / "FlinkJobs.java"),
        ],
        check=True,
    )
    return [
        "java",
        *JVM,
        *HEAP[peer],
        f"-Djava.io.tmpdir={work}",
        "-cp",
        f"classes{os.pathsep}{jars}",
        "FlinkJobs",
        workload,
        str(folder),
        str(work),
        "hashmap" if peer == "flink" else "rocksdb",
        *["discard"] * discard,
    ]


def verify(peer: str, workload: str, work: Path, expected: dict[str, int]) -> None:
    for table, columns in TABLES[workload].items():
        source = table
        if peer != "duckdb":
            types = dict(column.split() for column in columns.split(", "))
            source = (
                f"read_csv('{table}/part-*', columns = {types}, {CSV})"
                if any(work.glob(f"{table}/part-*"))
                else f"(SELECT {', '.join(f'NULL::{kind} AS {name}' for name, kind in types.items())} LIMIT 0)"
            )
        query = (
            f"SELECT {', '.join(f'coalesce({sql}, 0)' for _, sql in CHECKS[table])} FROM {source}"
        )
        found = subprocess.check_output(
            ["duckdb", "-csv", "-noheader", "out.duckdb", "-c", query], cwd=work, text=True
        )
        for (key, sql), value in zip(CHECKS[table], map(int, found.split(",")), strict=True):
            if value != expected[key]:
                sys.exit(
                    f"MISMATCH in {table}: {sql} is {value}, but {key} should be {expected[key]}"
                )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=("flink", "flink-rocksdb", "duckdb"))
    parser.add_argument("workload", choices=TABLES)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--discard", action="store_true", help="Flink only: write no output, so verify nothing"
    )
    args = parser.parse_args()
    if args.discard and args.peer not in HEAP:
        parser.error("--discard is for Flink only")
    expected = json.loads((args.folder / "expected.json").read_text())
    with tempfile.TemporaryDirectory() as name:
        work = Path(name).resolve()
        command = prepare(args.peer, args.workload, args.folder.resolve(), work, args.discard)
        for part in args.folder.glob("*.jsonl"):  # into the page cache
            with part.open("rb") as file:
                while file.read(1 << 20):
                    pass
        start = time.perf_counter()
        job = subprocess.Popen(command, cwd=work, stdin=subprocess.DEVNULL, stdout=sys.stderr)
        _, status, usage = os.wait4(job.pid, 0)
        wall = time.perf_counter() - start
        job.returncode = os.waitstatus_to_exitcode(status)
        if job.returncode:
            sys.exit(f"{args.peer} failed with status {job.returncode}")
        if not args.discard:
            verify(args.peer, args.workload, work, expected)
    print(
        json.dumps(
            {
                "peer": args.peer,
                "workload": args.workload,
                "lines": expected["lines"],
                "wall_s": round(wall, 2),
                "cpu_s": round(usage.ru_utime + usage.ru_stime, 2),
                "peak_rss_mib": usage.ru_maxrss // 1024,
                "lines_per_s": round(expected["lines"] / wall),
                "verified": not args.discard,
            }
        )
    )


if __name__ == "__main__":
    main()
