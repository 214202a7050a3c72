"""The runs that `make bench` has made, kept in a folder."""

import json
import statistics
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path

from measure import Cost


@dataclass(frozen=True)
class Run:
    workload: str
    events: int
    contender: str
    #: The commit, and when that `make bench` began.
    sitting: str
    #: A run has a cost, or else a failure.
    cost: Cost | None = None
    failure: str | None = None

    @property
    def entry(self) -> tuple[str, int, str]:
        return self.workload, self.events, self.contender


class Results:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.sweep_figures = folder / "sweep.json"
        self.sweep_table = folder / "sweep.md"
        self.file = file = folder / "runs.json"
        self.runs = [
            Run(**run | {"cost": run["cost"] and Cost(**run["cost"])})
            for run in (json.loads(file.read_text()) if file.exists() else [])
        ]

    def add(self, run: Run) -> None:
        """Saves it at once, in place of any earlier sitting's runs of the same thing."""
        kept = [old for old in self.runs if old.entry != run.entry or old.sitting == run.sitting]
        self.runs = [*kept, run]
        plain = [asdict(run) | {"cost": run.cost and run.cost._asdict()} for run in self.runs]
        self.file.write_text(json.dumps(plain, indent=1) + "\n")

    def of(self, workload: str, events: int, contender: str) -> list[Run]:
        return [run for run in self.runs if run.entry == (workload, events, contender)]

    @property
    def repeats(self) -> int:
        return max(Counter(run.entry for run in self.runs).values(), default=0)

    def median(self, workload: str, events: int, contender: str) -> Cost | None:
        """Of each figure. Nothing unless there are runs and all of them were right."""
        runs = self.of(workload, events, contender)
        costs = [run.cost for run in runs if run.cost]
        if not runs or len(costs) < len(runs):
            return None
        return Cost(*map(statistics.median, zip(*costs, strict=True)))
