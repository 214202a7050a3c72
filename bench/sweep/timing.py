"""Runs one cell, checks its answer, and says what it cost."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

from .cells import Cell
from .inputs import Input
from .programs import HERE, SDK_JOBS, pipeline_command, run, sql
from .servers import Servers, fetch, system_of

DONE_WITH_DEAD_LETTERS = 3


class Cost(NamedTuple):
    """Of the job's process and its children, but not of a server."""

    cpu_s: float
    wall_s: float
    peak_mib: int


@dataclass
class Bench:
    servers: Servers
    #: A command, such as a profiler, that each job runs under.
    under: list[str]

    def time(self, cell: Cell, source: Input, front_end: str) -> Cost:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            add_side_files(cell, folder)
            reads, writes = system_of(cell.read), system_of(cell.write)
            if reads:
                origin = self.servers.loaded(reads, cell, source, folder)
            else:
                origin = {"path": str(cached(source.files()))}
            target = self.servers.new_place(writes) if writes else {"path": "out/"}

            if front_end == "yaml":
                command = pipeline_command(cell.pipeline(source, origin, target), folder)
            else:
                command = sdk_command(cell, source, target if writes else origin)
            with standard_input(cell, source) as stdin:
                cost = timed([*self.under, *command, *cell.flags], folder, stdin)

            if writes:
                fetch(writes, target, source, folder)
            if (answer := found(cell, folder)) != (right := cell.expected(source)):
                sys.exit(f"{cell.name} through {front_end} gave {answer}, not {right}")
        return cost


def add_side_files(cell: Cell, folder: Path) -> None:
    if "shops.csv" in str(cell.steps):
        shops = "SELECT shop, 'town-' || shop AS town, shop % 7 AS region FROM range(1000) t(shop)"
        sql(f"COPY ({shops}) TO 'shops.csv'", folder)
    if descriptors := cell.reading.get("file_descriptor_path"):
        output = f"--descriptor_set_out={folder / descriptors}"
        run("protoc", "--include_imports", output, "sale.proto", folder=HERE)


def cached(files: Path) -> Path:
    """Reads them once, so that the disk is not what is timed."""
    subprocess.run(["cat", *os.listdir(files)], cwd=files, stdout=subprocess.DEVNULL, check=True)
    return files


def sdk_command(cell: Cell, source: Input, place: dict[str, str]) -> list[object]:
    options = {"path": source.files(), **place, **(cell.sdk or {}), "events": source.events}
    return [SDK_JOBS, *(f"--{name.replace('_', '-')}={value}" for name, value in options.items())]


@contextlib.contextmanager
def standard_input(cell: Cell, source: Input) -> Iterator[IO[bytes] | None]:
    if cell.reading.get("path") != "-":
        yield None
        return
    with subprocess.Popen(["cat", *source.files().iterdir()], stdout=subprocess.PIPE) as cat:
        yield cat.stdout


def timed(command: list[object], folder: Path, stdin: IO[bytes] | None) -> Cost:
    words = [*map(str, command), "--state=state", "--report=report.json"]
    with open(folder / "stdout", "wb") as stdout, open(folder / "stderr", "wb") as stderr:
        began = time.monotonic()
        job = subprocess.Popen(words, cwd=folder, stdin=stdin, stdout=stdout, stderr=stderr)
        _, status, usage = os.wait4(job.pid, 0)
        wall_s = time.monotonic() - began
    job.returncode = os.waitstatus_to_exitcode(status)
    if job.returncode not in (0, DONE_WITH_DEAD_LETTERS):
        sys.exit(f"a job exited with {job.returncode}:\n{(folder / 'stderr').read_text()}")
    return Cost(usage.ru_utime + usage.ru_stime, wall_s, usage.ru_maxrss // 1024)


def found(cell: Cell, folder: Path) -> dict[str, int]:
    if cell.prints_sum:
        sums = (folder / "stdout").read_text()
    else:
        database = cell.writing["path"] if cell.write == "WriteToDuckDB" else ":memory:"
        sums = sql(cell.sum_of(cell.written), folder, database)
    report = json.loads((folder / "report.json").read_text())
    ledger = {"read": report["read"], "dead": sum(report["dead_letters"].values())}
    return {**json.loads(sums), **ledger}
