"""What an event costs on Flink: CPU by stage, and bytes through the shuffle.

It runs a workload at two sizes and takes the difference, which leaves out the cost of starting. Run
it in `make shell`, after `make build`: python bench/flink.py deliveries --events 9600000
"""

import argparse
import collections
import contextlib
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

from contenders import Millrace
from workloads import WORKLOADS, Workload, prepare

SMALL = 240_000


def children_of(pid: int) -> list[int]:
    found: list[int] = []
    for task in Path(f"/proc/{pid}/task").glob("*"):
        with contextlib.suppress(OSError):
            found += map(int, (task / "children").read_text().split())
    return found


def stage_of(worker: int) -> int | None:
    for variable in Path(f"/proc/{worker}/environ").read_bytes().split(b"\0"):
        if variable.startswith(b"MILLRACE_FLINK_SUBTASK="):
            return int(variable.split(b"=")[1].split()[0])
    return None


def usage_of(pid: int) -> tuple[float, int]:
    """Its CPU seconds, and the bytes that it has written."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    written = Path(f"/proc/{pid}/io").read_text().split()[3]
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"), int(written)


def measure(workload: Workload, events: int, *flags: str) -> dict[str, float]:
    source, expected = prepare(workload, events)
    latest: dict[int, tuple[int | None, float, int]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        on_flink = Millrace(flags=("--runner", "flink", "--parallelism", "2", *flags))
        start = time.monotonic()
        job = subprocess.Popen(on_flink.command(workload, source, Path(scratch)))
        while job.poll() is None:
            for jvm in children_of(job.pid):
                for pid in (jvm, *children_of(jvm)):
                    with contextlib.suppress(OSError):
                        stage = stage_of(pid)
                        if stage is not None or pid == jvm:
                            latest[pid] = (stage, *usage_of(pid))
            time.sleep(0.1)
        totals = collections.defaultdict(float, seconds=time.monotonic() - start)
        on_flink.verify(workload, expected, Path(scratch))
    sinks = max(stage or 0 for stage, _, _ in latest.values())
    for stage, cpu, written in latest.values():
        name = {None: "flink", 0: "sources", sinks: "sinks"}.get(stage, "keyed")
        totals[name] += cpu
        totals["written"] += written if name in ("sources", "keyed") else 0
    return totals


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=WORKLOADS)
    parser.add_argument("--events", type=int, default=2_400_000)
    options = parser.parse_args()
    # With no checkpoint before the end, all that a worker writes goes through the shuffle.
    bare = measure(WORKLOADS[options.workload], SMALL, "--checkpoint-interval", "1h")
    whole = measure(WORKLOADS[options.workload], options.events)
    cpu = {
        f"{name}_us": round((whole[name] - bare[name]) / (options.events - SMALL) * 1e6, 2)
        for name in ("sources", "keyed", "flink", "sinks")
    }
    seconds = {"small_s": round(bare["seconds"], 1), "whole_s": round(whole["seconds"], 1)}
    print(json.dumps(cpu | {"shuffle_bytes": round(bare["written"] / SMALL)} | seconds))
