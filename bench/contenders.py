"""Millrace and its peers: how each runs a workload in a scratch folder, and how it is checked."""

import json
import os
import sys
import tempfile
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import IO, override

from measure import Cost, Failure, load_into_page_cache, timed
from workloads import BENCH, BIN, Input, Numbers, Workload, ask, name_parts

WAREHOUSE = "warehouse.duckdb"
JVM = "-XX:+UseParallelGC -XX:+UseTransparentHugePages -XX:MetaspaceSize=256m -XX:-UsePerfData"


def peers() -> Path:
    """Where `make bench` has installed them."""
    return Path(os.environ["MILLRACE_PEERS"])


@dataclass(frozen=True)
class Contender(ABC):
    name: str

    @abstractmethod
    def command(self, workload: Workload, source: Path, scratch: Path) -> list[str]: ...

    def answers(self, workload: Workload, scratch: Path) -> Numbers:
        """From CSV files, in a folder for each table."""
        views = ""
        for table, (columns, select) in workload.tables.items():
            types = dict(column.split() for column in columns.split(", "))
            files = str(scratch / table / "part-*").replace("'", "''")
            views += f"""CREATE TEMP VIEW {table} AS SELECT {select} FROM read_csv('{files}', columns = {types},
                header = false, auto_detect = false, escape = '"', null_padding = true);"""
        return ask(":memory:", [workload.question], views)

    def verify(self, workload: Workload, expected: Numbers, scratch: Path) -> None:
        wrong = [
            f"{name} is {value}, not {expected.get(name, 0)}"
            for name, value in self.answers(workload, scratch).items()
            if value != expected.get(name, 0)
        ]
        if wrong:
            raise Failure(f"wrong answers: {'; '.join(wrong)}")

    def run(self, workload: Workload, source: Input, log: IO[str] = sys.stderr) -> Cost:
        """Times one whole run, and checks its answers."""
        with tempfile.TemporaryDirectory() as folder:
            scratch = Path(folder)
            load_into_page_cache(source.folder)
            cost = timed(self.command(workload, source.folder, scratch), scratch, log)
            self.verify(workload, source.expected, scratch)
        return cost


@dataclass(frozen=True)
class Millrace(Contender):
    name: str = "millrace"
    flags: tuple[str, ...] = ()
    #: A command that it runs under.
    under: tuple[str, ...] = ()

    @override
    def command(self, workload: Workload, source: Path, scratch: Path) -> list[str]:
        parts, warehouse = source / "part-*.jsonl", scratch / WAREHOUSE
        job: list[str | Path]
        if isinstance(workload.job, Path):
            variables = ["--var", f"input={parts}", "--var", f"warehouse={warehouse}"]
            job = [BIN / "millrace", "run", workload.job, *variables]
        else:
            program, *arguments = workload.job
            job = [BIN / program, *arguments, "--input", parts, "--warehouse", warehouse]
        job += ["--state", scratch / "state", "--report", scratch / "report.json"]
        return [*self.under, *map(str, job), *self.flags]

    @override
    def answers(self, workload: Workload, scratch: Path) -> Numbers:
        report = self.report(scratch)
        questions = list(filter(None, (workload.question, workload.own_question)))
        ledger = {"lines": report["read"], "duplicates": report["duplicates"]}
        return ask(scratch / WAREHOUSE, questions) | ledger

    @staticmethod
    def report(scratch: Path) -> Numbers:
        report: Numbers = json.loads((scratch / "report.json").read_text())
        return report


@dataclass(frozen=True)
class Flink(Contender):
    backend: str
    heap: str

    @override
    def command(self, workload: Workload, source: Path, scratch: Path) -> list[str]:
        [jars] = peers().glob("lib/python3.??/site-packages/pyflink/lib")
        classes = f"{os.environ['MILLRACE_PEER_CLASSES']}:{jars}/*"
        java = [str(peers() / "lib/jvm/bin/java"), *JVM.split(), *self.heap.split()]
        job = ["FlinkJobs", workload.name, str(source), str(scratch), self.backend]
        return [*java, f"-Djava.io.tmpdir={scratch}", "-cp", classes, *job]


class DuckDB(Contender):
    @override
    def command(self, workload: Workload, source: Path, scratch: Path) -> list[str]:
        settings = f"SET threads = 2; SET preserve_insertion_order = false; {name_parts(source)}"
        script = (BENCH / f"peers/{workload.name}.sql").read_text()
        return [str(peers() / "bin/duckdb"), "-bail", WAREHOUSE, "-c", settings + script]

    @override
    def answers(self, workload: Workload, scratch: Path) -> Numbers:
        return ask(scratch / WAREHOUSE, [workload.question])


class Beam(Contender):
    @override
    def command(self, workload: Workload, source: Path, scratch: Path) -> list[str]:
        script = BENCH / f"peers/beam_{workload.name}.py"
        return list(map(str, (peers() / "bin/python", script, source, scratch)))


MILLRACE = Millrace()
ONE_THREAD = Millrace("millrace-1-thread", ("--threads", "1"))
# With one worker thread, checkpoints and commits still have threads, and so a core, of their own.
ONE_CORE = Millrace("millrace-1-core", under=("taskset", "-c", str(min(os.sched_getaffinity(0)))))
FLINK = Flink("flink", "hashmap", "-Xms2g -Xmx8g -Xmn700m -XX:+AlwaysTenure")
FLINK_ROCKSDB = Flink("flink-rocksdb", "rocksdb", "-Xms1g -Xmx2g -Xmn512m")
DUCKDB = DuckDB("duckdb")
BEAM = Beam("beam")
