"""Times Millrace beside its peers, checks every answer, and reports. Run it as `make bench`.

Contenders take turns on each input, so that a machine that speeds up or slows down favours none.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import report
from measure import Failure
from plan import PARTS, Entry, schedule
from results import Results, Run
from workloads import BENCH, Input, prepare

ALL_PARTS = [*PARTS, "sweep"]


def attempt(entry: Entry, source: Input, sitting: str) -> Run:
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        try:
            return Run(*entry.key, sitting, entry.contender.run(entry.workload, source, log))
        except Failure as failure:
            log.seek(0)
            print(log.read()[-4000:], file=sys.stderr)
            return Run(*entry.key, sitting, failure=str(failure))


def sweep(results: Results, scale: str) -> bool:
    """Whether its answers were right. It runs each of its many cells once."""
    results.sweep_figures.unlink(missing_ok=True)
    command = [
        sys.executable,
        "-m",
        "bench.sweep",
        "--scale",
        scale,
        "--json",
        str(results.sweep_figures),
    ]
    with results.sweep_table.open("w") as table:
        print(f"At {scale} times its full size.\n", file=table, flush=True)
        return subprocess.run(command, cwd=BENCH.parent, stdout=table).returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", choices=ALL_PARTS, help="by default, all")
    parser.add_argument("--repeats", type=int, default=3, help="0 only writes the report again")
    parser.add_argument("--sweep-scale", required=True, help="1 is its full size")
    options = parser.parse_args()
    results = Results(options.folder.resolve())
    describe = ["git", "-C", str(BENCH), "describe", "--always", "--dirty"]
    commit = subprocess.check_output(describe, text=True).strip()
    sitting = f"{commit} at {time.strftime('%Y-%m-%d %H:%M:%S')}"

    parts = options.parts or ALL_PARTS
    all_right = True
    for entry in schedule(parts, options.repeats):
        run = attempt(entry, prepare(entry.workload, entry.events), sitting)
        all_right &= not run.failure
        results.add(run)
        report.save(results)
        outcome = report.figures(run.cost) if run.cost else run.failure
        print(f"{run.workload} {run.events:,} on {run.contender}: {outcome}", file=sys.stderr)
    if "sweep" in parts and options.repeats:
        all_right &= sweep(results, options.sweep_scale)
    print(report.save(results))
    return 0 if all_right else 1


if __name__ == "__main__":
    sys.exit(main())
