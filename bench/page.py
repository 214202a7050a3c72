"""What --ui costs: the deliveries workload with and without it, in alternating runs.

A watched run is asked, once a second, for what an open page and Prometheus would ask. Run it in
`make shell`, after `make build`: python bench/page.py
"""

import argparse
import contextlib
import http.client
import json
import os
import statistics
import subprocess
import tempfile
import threading
import time
from pathlib import Path
from typing import NamedTuple

from generate import generate

ROOT = Path(__file__).resolve().parents[1]


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float


def watch(port: int, ended: threading.Event, answered: list[str]) -> None:
    while not ended.wait(1 if answered else 0.1):
        for path in ("/api/view", "/metrics", "/healthz"):
            connection = http.client.HTTPConnection("127.0.0.1", port)
            # The job may end in the middle of an answer.
            with contextlib.suppress(OSError, http.client.HTTPException):
                connection.request("GET", path)
                response = connection.getresponse()
                if response.read() and response.status == 200:
                    answered.append(path)
            connection.close()


def run(events: Path, lines: object, watched: bool) -> Run:
    command = [str(ROOT / "build/bin/millrace"), "run", str(ROOT / "bench/deliveries.yaml")]
    command += ["--var", f"input={events}/*.jsonl", "--var", "warehouse=out.duckdb"]
    command += ["--log-format", "json", *(["--ui", "0"] if watched else [])]
    ended = threading.Event()
    answered: list[str] = []
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        job = subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE)
        assert job.stderr
        if watched:
            port = int(json.loads(job.stderr.readline())["message"].split(":")[-1].strip("/"))
            threading.Thread(target=watch, args=(port, ended, answered)).start()
        last_line = job.stderr.readlines()[-1]
        _, status, usage = os.wait4(job.pid, 0)
        seconds = time.perf_counter() - began
        ended.set()
    assert status == 0 and json.loads(last_line)["report"]["read"] == lines, last_line
    assert not watched or "/api/view" in answered, "the run is too short to be watched"
    return Run(seconds, usage.ru_utime + usage.ru_stime)


def report(measure: str, plain: list[float], watched: list[float]) -> None:
    costs = [100 * (with_ui / without - 1) for without, with_ui in zip(plain, watched, strict=True)]
    error = statistics.stdev(costs) / len(costs) ** 0.5
    print(
        f"{measure:5} {statistics.median(plain):6.2f} s without, {statistics.median(watched):6.2f} s "
        f"with --ui: mean cost {statistics.mean(costs):+.1f}%, standard error {error:.1f}%"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=2_400_000)
    parser.add_argument("--seconds", type=int, default=80, help="how long to go on taking pairs")
    args = parser.parse_args()
    runs: dict[bool, list[Run]] = {False: [], True: []}
    with tempfile.TemporaryDirectory() as folder:
        lines = generate("deliveries", args.events, Path(folder))["lines"]
        run(Path(folder), lines, watched=False)
        until = time.monotonic() + args.seconds
        while len(runs[True]) < 2 or time.monotonic() < until:
            # Each goes first in turn, so that a drift in the machine favours neither.
            for watched in sorted(runs, reverse=len(runs[True]) % 2 == 1):
                runs[watched].append(run(Path(folder), lines, watched))
    print(f"{lines:,} lines, {len(runs[True])} pairs of runs")
    report("wall", *([each.seconds for each in side] for side in runs.values()))
    report("CPU", *([each.cpu_seconds for each in side] for side in runs.values()))


if __name__ == "__main__":
    main()
