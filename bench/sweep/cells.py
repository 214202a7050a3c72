"""What a cell of cells.yaml means."""

from dataclasses import dataclass, field, replace
from typing import Any

import yaml

from .inputs import INPUTS, Input
from .programs import HERE, Step

SAMPLE = "id % 1000 = 0"


@dataclass(frozen=True)
class Cell:
    """The plain job reads JSON lines and sums a field. A cell says how it differs."""

    name: str
    about: str
    input: str = "plain"
    #: Unless it is the input's usual number.
    events: int | None = None
    flags: list[str] = field(default_factory=list)

    read: str = "ReadFromJson"
    #: Options beside the path, schema and event time. A null takes one of those away.
    reading: dict[str, Any] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)
    #: The sink, in place of the sum.
    write: str | None = None
    writing: dict[str, Any] = field(default_factory=dict)

    yaml: bool = True
    #: The options of the same job in jobs.cc, if it is there.
    sdk: dict[str, str] | None = None

    #: SQL over `events` for the rows that the steps should give.
    answer: str = "FROM events"
    #: SQL for those of `events` that should be dead letters.
    failing: str = "false"
    #: The field whose sum and greatest value are checked.
    checked: str = "amount"
    #: SQL for the rows that the sink has written.
    written: str = "FROM read_json('out/*')"

    @property
    def streams(self) -> bool:
        """A stream's sum would never be final, so it writes a sample of its rows instead."""
        return "--catch-up" in self.flags

    @property
    def prints_sum(self) -> bool:
        return not self.write and not self.streams

    def input_at(self, scale: float) -> Input:
        usual = INPUTS[self.input]
        # Baskets stay whole.
        return replace(usual, events=max(1, round((self.events or usual.events) * scale / 4)) * 4)

    def pipeline(self, source: Input, origin: dict[str, str], target: dict[str, str]) -> list[Step]:
        """`origin` and `target` are the options that say where to read and to write."""
        time = {"field": "placed_at", "max_delay": "1m"} if "placed_at" in source.fields else None
        options = origin | {"schema": source.schema, "event_time": time} | self.reading
        given = {name: value for name, value in options.items() if value is not None}
        return [{"type": self.read, "config": given}, *self.steps, *self.ending(target)]

    def ending(self, target: dict[str, str]) -> list[Step]:
        if self.write:
            return [{"type": self.write, "config": target | self.writing}]
        if self.streams:
            keep = {"type": "Filter", "config": {"keep": SAMPLE}}
            return [keep, {"type": "WriteToJson", "config": target}]
        sums = {"n": "count(*)", "total": f"sum({self.checked})", "most": f"max({self.checked})"}
        return [
            {"type": "Combine", "windowing": {"type": "global"}, "config": {"combine": sums}},
            {"type": "WriteToJson", "config": {"path": "-"}},
        ]

    def sum_of(self, rows: str) -> str:
        """The plain job's ending, in SQL."""
        sums = f"count(*) AS n, sum({self.checked})::BIGINT AS total, max({self.checked}) AS most"
        return f"SELECT {sums} FROM ({rows}) WHERE {SAMPLE if self.streams else 'true'}"

    def expected(self, source: Input) -> dict[str, int]:
        ledger = f"SELECT count(*) AS read, count_if({self.failing})::BIGINT AS dead FROM events"
        return source.ask(f"FROM ({self.sum_of(self.answer)}), ({ledger})")


CELLS = [Cell(**entry) for entry in yaml.safe_load((HERE / "cells.yaml").read_text())]
