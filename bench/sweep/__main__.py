"""Times every source, format, transform, window and sink against one plain job.

Run it from the project's root in `make shell`, after `make build`: python -m bench.sweep
It prints a Markdown table, with each ratio that misses its target in bold, and exits with 1 on a
wrong answer. Its inputs take 20 GB, and stay in the temporary folder for the next run.

Pub/Sub, BigQuery and object stores are left out, since their emulators would be what is timed.
"""

import argparse
import json
import shlex
import statistics
from dataclasses import asdict
from fnmatch import fnmatch
from pathlib import Path

from .cells import CELLS, Cell
from .report import HEADER, Figures, Row
from .servers import Servers
from .timing import Bench, Cost

PLAIN = CELLS[0]
#: Every ratio rests on the plain job and on the start, so they are run at least this often.
BASE_RUNS = 5


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cells", nargs="*", help="names or globs from cells.yaml (default: all)")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the figures there too")
    parser.add_argument("--runs", type=int, default=1, help="take the median of this many")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of events")
    parser.add_argument("--only", choices=("yaml", "sdk"), help="time one front end")
    parser.add_argument("--under", type=shlex.split, default=[], help="such as 'perf record -o F'")
    options = parser.parse_args()
    for pattern in options.cells:
        if not any(fnmatch(cell.name, pattern) for cell in CELLS):
            parser.error(f"no cell is named {pattern}: {', '.join(cell.name for cell in CELLS)}")
    return options


def front_ends(cell: Cell, only: str | None) -> list[str]:
    offered = {"yaml": cell.yaml, "sdk": cell.sdk is not None}
    return [name for name in offered if offered[name] and only in (None, name)]


def median(bench: Bench, cell: Cell, scale: float, front_end: str, runs: int) -> Cost:
    costs = [bench.time(cell, cell.input_at(scale), front_end) for _ in range(runs)]
    return Cost(*map(statistics.median_low, zip(*costs, strict=True)))


def sweep(bench: Bench, options: argparse.Namespace) -> list[Row]:
    start = median(bench, PLAIN, 0, "yaml", BASE_RUNS)

    def measure(cell: Cell, front_end: str) -> Figures:
        runs = max(options.runs, BASE_RUNS if cell is PLAIN else 1)
        cost = median(bench, cell, options.scale, front_end, runs)
        source = cell.input_at(options.scale)
        return Figures.of(cost, start, source.events, source.size())

    plain = measure(PLAIN, "yaml")
    print(HEADER, flush=True)
    rows = []
    for cell in CELLS:
        wanted = any(fnmatch(cell.name, pattern) for pattern in options.cells or ["*"])
        figures = {
            name: plain if cell is PLAIN and name == "yaml" else measure(cell, name)
            for name in front_ends(cell, options.only)
            if wanted
        }
        if figures:
            rows.append(Row.of(cell.name, cell.about, figures, plain))
            print(rows[-1].markdown(), flush=True)
    return rows


def main() -> None:
    options = parse_options()
    with Servers() as servers:
        rows = sweep(Bench(servers, options.under), options)
    if options.json:
        options.json.write_text(json.dumps([asdict(row) for row in rows], indent=1) + "\n")


main()
