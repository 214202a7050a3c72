"""Times Millrace beside its peers, checks every answer, and reports. Run it as `make bench`.

Contenders take turns on each input, so that a machine that speeds up or slows down favours none.
The folder gets runs.json, targets.json, report.md and chart.svg.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import report
from measure import Failure
from plan import PARTS, Entry, heats
from results import Results, Run
from workloads import BENCH, Input, prepare


def attempt(entry: Entry, source: Input, sitting: str) -> Run:
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        try:
            return Run(*entry.key, sitting, entry.contender.run(entry.workload, source, log))
        except Failure as failure:
            log.seek(0)
            print(log.read()[-4000:], file=sys.stderr)
            return Run(*entry.key, sitting, failure=str(failure))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", choices=PARTS, help="by default, all")
    parser.add_argument("--repeats", type=int, default=3, help="0 only writes the report again")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    results = Results(options.folder / "runs.json")
    describe = ["git", "-C", str(BENCH), "describe", "--always", "--dirty"]
    commit = subprocess.check_output(describe, text=True).strip()
    sitting = f"{commit} at {time.strftime('%Y-%m-%d %H:%M:%S')}"

    for heat in heats(options.parts or list(PARTS)):
        for entry in heat * options.repeats:
            run = attempt(entry, prepare(entry.workload, entry.events), sitting)
            results.add(run)
            report.save(results, options.folder)
            outcome = report.figures(run.cost) if run.cost else run.failure
            print(f"{run.workload} {run.events:,} on {run.contender}: {outcome}", file=sys.stderr)
    print(report.save(results, options.folder))
    return any(run.failure for run in results.runs if run.sitting == sitting)


if __name__ == "__main__":
    sys.exit(main())
