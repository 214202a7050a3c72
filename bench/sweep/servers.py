"""Kafka and Postgres: the real servers of tests/services, each started when first needed."""

import contextlib
import importlib
import sys
import tempfile
from pathlib import Path
from typing import Any

from .cells import Cell
from .inputs import Input
from .programs import ROOT, pipeline_command, run


def system_of(step_type: str | None) -> str | None:
    return next((name for name in ("Kafka", "Postgres") if name in (step_type or "")), None)


class Servers(contextlib.ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self.running: dict[str, Any] = {}

    def new_place(self, system: str) -> dict[str, str]:
        """The options that name an empty topic, or a table in an empty database."""
        if system not in self.running:
            sys.path.insert(0, str(ROOT / "tests"))
            server = getattr(importlib.import_module(f"services.{system.lower()}"), system)
            folder = self.enter_context(tempfile.TemporaryDirectory())
            self.running[system] = self.enter_context(server(folder))
        if system == "Kafka":
            return dict(self.running[system].new_topic(4).where)
        return {"url": self.running[system].new_database().url, "table": "events"}

    def loaded(self, system: str, cell: Cell, source: Input, folder: Path) -> dict[str, str]:
        """A new place that holds the input, in the format that the cell reads."""
        place = self.new_place(system)
        read = {"path": str(source.files()), "schema": source.schema}
        write = {name: value for name, value in cell.reading.items() if value is not None}
        copy(folder, "ReadFromJson", read, f"WriteTo{system}", place | write)
        return place


def fetch(system: str, place: dict[str, str], source: Input, folder: Path) -> None:
    """Copies what a job has written to a server into out/, where DuckDB can check it."""
    read = place | {"schema": source.schema}
    copy(folder, f"ReadFrom{system}", read, "WriteToParquet", {"path": "out/"})


def copy(folder: Path, read: str, reading: object, write: str, writing: object) -> None:
    steps = [{"type": read, "config": reading}, {"type": write, "config": writing}]
    run(*pipeline_command(steps, folder), "--catch-up", "--state=copy", folder=folder)
