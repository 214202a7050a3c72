"""What each part of `make bench` runs."""

from typing import NamedTuple

from contenders import BEAM, DUCKDB, FLINK, FLINK_ROCKSDB, MILLRACE, ONE_CORE, ONE_THREAD, Contender
from workloads import DELIVERIES, DELIVERIES_IN_SDK, NEXMARK, REFERENCE, Workload

BEAM_EVENTS = 240_000
SIDE_BY_SIDE = (MILLRACE, FLINK, FLINK_ROCKSDB, DUCKDB)


class Entry(NamedTuple):
    workload: Workload
    events: int
    contender: Contender

    @property
    def key(self) -> tuple[str, int, str]:
        return self.workload.name, self.events, self.contender.name

    def runs_in(self, turn: int) -> bool:
        """At full size, Flink with RocksDB takes as long as all the rest, so it skips two turns in three."""
        is_slow = self.contender is FLINK_ROCKSDB and self.events == self.workload.events
        return not is_slow or turn % 3 == 0


def entries(workloads: list[Workload], *contenders: Contender, scale: int = 1) -> list[Entry]:
    return [Entry(each, each.events // scale, one) for each in workloads for one in contenders]


PARTS = {
    "full": entries(REFERENCE, *SIDE_BY_SIDE),
    "threads": entries(REFERENCE, MILLRACE, ONE_THREAD, ONE_CORE),
    "sdk": entries([DELIVERIES, DELIVERIES_IN_SDK], MILLRACE),
    "small": entries(REFERENCE, *SIDE_BY_SIDE, scale=100),
    "beam": [Entry(DELIVERIES, BEAM_EVENTS, each) for each in (MILLRACE, BEAM)],
    "nexmark": entries(NEXMARK, MILLRACE, FLINK),
}


def schedule(parts: list[str], repeats: int) -> list[Entry]:
    """The runs of these parts. Those that share an input take turns."""
    by_input: dict[tuple[str, int], dict[tuple[str, int, str], Entry]] = {}
    for part in parts:
        for entry in PARTS.get(part, []):
            by_input.setdefault((entry.workload.generator, entry.events), {})[entry.key] = entry
    return [
        entry
        for rivals in by_input.values()
        for turn in range(repeats)
        for entry in rivals.values()
        if entry.runs_in(turn)
    ]
