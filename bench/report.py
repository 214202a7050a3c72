"""Turns the runs into Markdown tables, a chart, and the targets as JSON."""

import json
from collections.abc import Iterable, Sequence

from chart import bar_chart
from contenders import DUCKDB, FLINK, FLINK_ROCKSDB, MILLRACE
from measure import Cost
from plan import PARTS, Entry
from results import Results
from targets import Target, median, nexmark_mean, targets, time_ratio
from workloads import NEXMARK, REFERENCE

HEADINGS = {
    "full": "At full size",
    "small": "At a hundredth",
    "beam": "Against Beam",
    "threads": "Two threads and one",
    "sdk": "YAML and the SDK",
    "nexmark": "Nexmark",
}
LABELS = {
    MILLRACE: "Millrace",
    DUCKDB: "DuckDB, as a batch",
    FLINK: "Flink",
    FLINK_ROCKSDB: "Flink with RocksDB",
}


def seconds(value: float) -> str:
    return f"{value:.{2 if value < 10 else 1}f} s"


def figures(cost: Cost) -> str:
    return f"{seconds(cost.wall_s)}, {seconds(cost.cpu_s)} CPU, {cost.peak_rss_mib:,.0f} MiB"


def times(ratio: float | None) -> str:
    return "" if ratio is None else f"{ratio:.{2 if ratio < 10 else 1}f}x"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head, *body = (f"| {' | '.join(row)} |" for row in (header, *rows))
    return "\n".join([head, "|---" * len(header) + "|", *body])


def cell(results: Results, entry: Entry) -> str:
    if cost := results.median(*entry.key):
        runs = len(results.of(*entry.key))
        return figures(cost) + (
            f" ({runs} of {results.repeats} runs)" if runs < results.repeats else ""
        )
    return "**Failed**" if results.of(*entry.key) else "Not run"


def part_table(results: Results, entries: list[Entry]) -> str:
    """A row for each workload, and a column for each contender."""
    rows: dict[str, list[str]] = {}
    for entry in entries:
        name = f"`{entry.workload.name}`"
        rows.setdefault(name, [name, f"{entry.events:,}"]).append(cell(results, entry))
    contenders = dict.fromkeys(f"`{entry.contender.name}`" for entry in entries)
    return table(["Workload", "Events", *contenders], rows.values())


def nexmark_table(results: Results) -> str:
    rows = []
    for query in NEXMARK:
        ratio = time_ratio(median(results, query, FLINK), median(results, query, MILLRACE))
        cells = (cell(results, Entry(query, query.events, each)) for each in (MILLRACE, FLINK))
        rows.append([f"`{query.name}`", *cells, times(ratio)])
    ours, theirs = nexmark_mean(results, MILLRACE), nexmark_mean(results, FLINK)
    if ours and theirs:
        ratio = time_ratio(theirs, ours)
        rows.append(["Geometric mean", figures(ours), figures(theirs), times(ratio)])
    return table([f"{NEXMARK[0].events:,} events", "`millrace`", "`flink`", "Speed"], rows)


def target_row(target: Target) -> list[str]:
    aim = f"{'At most ' * target.at_most}{round(target.aim, 2):g}x"
    verdict = "**Short**" if target.verdict == "short" else target.verdict.capitalize()
    return [target.what, target.on, aim, times(target.found), verdict]


def markdown(results: Results) -> str:
    sittings = "; ".join(sorted({run.sitting for run in results.runs}))
    blocks = [
        f"Wall time, CPU time and peak memory of whole processes, with every answer checked. "
        f"Each is the median of {results.repeats}. Measured on {sittings}."
    ]
    for part, heading in HEADINGS.items():
        if results.of(*PARTS[part][-1].key):
            body = nexmark_table(results) if part == "nexmark" else part_table(results, PARTS[part])
            blocks += [f"### {heading}", body]
    if results.sweep_table.exists():
        blocks += ["### The sweep", results.sweep_table.read_text().strip()]
    rows = map(target_row, targets(results))
    blocks += ["### Targets", table(["Target", "On", "Aim", "Found", ""], rows)]
    return "\n\n".join(blocks) + "\n"


def chart(results: Results) -> str:
    groups = {
        (each.name, f"{each.events:,} events"): {one: median(results, each, one) for one in LABELS}
        for each in REFERENCE
    }
    groups["Nexmark", "geometric mean"] = {one: nexmark_mean(results, one) for one in LABELS}
    bars = {
        title: {LABELS[one]: cost.wall_s for one, cost in costs.items() if cost}
        for title, costs in groups.items()
    }
    caption = "Seconds from start to exit. Shorter is better."
    return bar_chart(caption, {title: each for title, each in bars.items() if each}, "Millrace")


def save(results: Results) -> str:
    """Returns the Markdown."""
    folder = results.folder
    verdicts = [each._asdict() | {"verdict": each.verdict} for each in targets(results)]
    (folder / "targets.json").write_text(json.dumps(verdicts, indent=1) + "\n")
    (folder / "chart.svg").write_text(chart(results))
    (folder / "report.md").write_text(text := markdown(results))
    return text
