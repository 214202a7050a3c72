"""What Millrace aims for, and how the runs compare."""

import json
import statistics
from collections.abc import Iterator
from typing import NamedTuple

from contenders import BEAM, DUCKDB, FLINK, FLINK_ROCKSDB, MILLRACE, ONE_THREAD, Contender
from measure import Cost
from plan import BEAM_EVENTS, Entry
from results import Results
from workloads import DELIVERIES, DELIVERIES_IN_SDK, NEXMARK, REFERENCE, Workload


class Target(NamedTuple):
    what: str
    on: str
    aim: float
    #: Nothing if a run that it needs is missing or wrong.
    found: float | None
    at_most: bool = False

    @property
    def verdict(self) -> str:
        if self.found is None:
            return "not measured"
        held = self.found <= self.aim if self.at_most else self.found >= self.aim
        return "held" if held else "short"


def median(
    results: Results, workload: Workload, contender: Contender, events: int = 0
) -> Cost | None:
    """At full size, unless `events` says otherwise."""
    return results.median(*Entry(workload, events or workload.events, contender).key)


def nexmark_mean(results: Results, contender: Contender) -> Cost | None:
    """The geometric mean of each figure, over all the queries."""
    costs = [cost for query in NEXMARK if (cost := median(results, query, contender))]
    if len(costs) < len(NEXMARK):
        return None
    return Cost(*map(statistics.geometric_mean, zip(*costs, strict=True)))


def time_ratio(over: Cost | None, under: Cost | None) -> float | None:
    return over.wall_s / under.wall_s if over and under else None


def memory_ratio(over: Cost | None, under: Cost | None) -> float | None:
    return over.peak_rss_mib / under.peak_rss_mib if over and under else None


def worst_of_sweep(results: Results, ratio: str) -> tuple[str, float | None]:
    """The cell in which one of its ratios is highest, and that ratio."""
    if not results.sweep_figures.exists():
        return "The sweep", None
    cells = json.loads(results.sweep_figures.read_text())
    worst = max(cells, key=lambda cell: cell[ratio] or 0)
    return f"The sweep's worst cell, `{worst['name']}`", worst[ratio]


def targets(results: Results) -> Iterator[Target]:
    def speed(peer: Contender, workload: Workload, aim: float, events: int = 0) -> Target:
        theirs, ours = (median(results, workload, each, events) for each in (peer, MILLRACE))
        on = f"`{workload.name}`" + (f", {events:,} events" if events else "")
        return Target(f"Speed against `{peer.name}`", on, aim, time_ratio(theirs, ours))

    nexmark = "Nexmark's geometric mean"
    flink_mean, our_mean = nexmark_mean(results, FLINK), nexmark_mean(results, MILLRACE)
    yield from (speed(FLINK, each, 5) for each in REFERENCE)
    yield Target("Speed against `flink`", nexmark, 5, time_ratio(flink_mean, our_mean))
    yield from (speed(FLINK, query, 2) for query in NEXMARK)
    yield from (speed(FLINK_ROCKSDB, each, 10) for each in REFERENCE)
    yield from (speed(DUCKDB, each, 2 if each is DELIVERIES else 1) for each in REFERENCE)
    yield speed(BEAM, DELIVERIES, 50, BEAM_EVENTS)

    memory = "Peak memory, as a share of `flink`'s"
    for each in REFERENCE:
        share = memory_ratio(median(results, each, MILLRACE), median(results, each, FLINK))
        yield Target(memory, f"`{each.name}`", 1 / 3, share, at_most=True)
    yield Target(memory, nexmark, 1 / 3, memory_ratio(our_mean, flink_mean), at_most=True)
    for each in REFERENCE:
        gain = time_ratio(median(results, each, ONE_THREAD), median(results, each, MILLRACE))
        yield Target("Speed of two threads against one", f"`{each.name}`", 1.8, gain)
    sdk, yaml = (median(results, each, MILLRACE) for each in (DELIVERIES_IN_SDK, DELIVERIES))
    in_sdk = "The SDK's time against YAML's"
    yield Target(in_sdk, "`deliveries`", 1.25, time_ratio(sdk, yaml), at_most=True)
    cell, worst = worst_of_sweep(results, "sdk_against_yaml")
    yield Target(in_sdk, cell, 1.25, worst, at_most=True)
    cell, worst = worst_of_sweep(results, "cpu_against_plain")
    yield Target("CPU time a byte against the plain job's", cell, 3, worst, at_most=True)
