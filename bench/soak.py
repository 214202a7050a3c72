"""Runs soak.yaml from a live Kafka topic, killing it at random, and checks how it ends.

The tables, the archive and the ledger must hold exactly what the producer tallied, and memory, open
files and the state folder (the archive aside) must be level. The first third of the time is for
warming up, which takes some minutes: a shorter soak than 15 checks the answers alone.

Run it with `make soak`. Flags that it does not know, such as --memory, go to the job.
"""

import argparse
import importlib
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path
from typing import Any, NamedTuple

from soak_producer import Groups, Producer, Tally

ROOT = Path(__file__).resolve().parents[1]
MILLRACE = ROOT / "build/bin/millrace"
PARTITIONS = 4
MIB = 2**20
SHORTEST_LEVEL_SOAK_MIN = 15
#: A peak is level with an earlier one if it is at most this many times as high.
TOLERANCE = 1.15


class Sample(NamedTuple):
    second: float
    life: int
    memory_mib: float
    state_mib: float
    open_files: int


def size_of(folder: Path) -> int:
    """Without the archive. RocksDB's checkpoints are hard links, which count once."""
    sizes = {}
    for parent, folders, files in folder.walk():
        folders[:] = [name for name in folders if name != "archive"]
        for name in files:
            with suppress(FileNotFoundError):
                found = (parent / name).stat()
                sizes[found.st_ino] = found.st_size
    return sum(sizes.values())


class Job:
    def __init__(self, folder: Path, topic: Any, flags: list[str]) -> None:
        self.state = folder / "state"
        self.warehouse = folder / "soak.duckdb"
        self.log = folder / "job.log"
        self.pipeline = ROOT / "bench/soak.yaml"
        self.flags = flags
        self.where = [
            f"--state={self.state}",
            f"--var=servers={topic.server.address}",
            f"--var=topic={topic.name}",
            f"--var=warehouse={self.warehouse}",
        ]

    def start(self, *words: object) -> subprocess.Popen[bytes]:
        with self.log.open("ab") as log:
            command = [str(word) for word in (MILLRACE, *words, *self.where)]
            return subprocess.Popen(command, stdout=log, stderr=log)

    def expect(self, process: subprocess.Popen[bytes], status: int) -> None:
        if process.wait() != status:
            sys.exit(f"The job ended with {process.returncode}:\n{self.log.read_text()[-4000:]}")

    def live(self, seconds: float) -> Iterator[tuple[float, float, int]]:
        """Runs for that long and is killed. Gives its memory, state and files about once a second."""
        process = self.start("run", self.pipeline, *self.flags)
        proc = Path(f"/proc/{process.pid}")
        end = time.monotonic() + seconds
        try:
            while process.poll() is None and (left := end - time.monotonic()) > 0:
                pages = int((proc / "statm").read_text().split()[1])
                memory = pages * os.sysconf("SC_PAGE_SIZE")
                yield memory / MIB, size_of(self.state) / MIB, len(os.listdir(proc / "fd"))
                # Not in step with the checkpoints, so that every part of their cycle is seen.
                time.sleep(min(left, 0.9))
        finally:
            process.kill()
        self.expect(process, -signal.SIGKILL)

    def finish(self) -> dict[str, Any]:
        """Reads what is left, closes every window, and gives the ledger."""
        self.expect(self.start("run", self.pipeline, "--catch-up", *self.flags), 0)
        self.expect(self.start("drain", "--pipeline", self.pipeline), 0)
        status = subprocess.check_output([MILLRACE, "status", self.where[0], "--format=json"])
        ledger: dict[str, Any] = json.loads(status)
        return ledger

    def query(self, sql: str) -> list[tuple[Any, ...]]:
        lines = subprocess.check_output([MILLRACE, "sql", self.warehouse, sql, "--format=json"])
        return [tuple(json.loads(line).values()) for line in lines.splitlines()]


def lives(third: float, chance: random.Random) -> list[float]:
    """In seconds, for a third of the soak: many short ones, some of which end while the job is
    still recovering, and then one that is long enough for a leak to show."""
    short: list[float] = []
    while sum(short) < 0.3 * third:
        short.append(chance.uniform(0, chance.choice((1, 5, third / 20))))
    return [*short, third - sum(short)]


def soak(job: Job, seconds: int, chance: random.Random) -> list[Sample]:
    began = time.monotonic()
    samples = []
    for life, length in enumerate(s for _ in range(3) for s in lives(seconds / 3, chance)):
        samples += [Sample(time.monotonic() - began, life, *seen) for seen in job.live(length)]
    return samples


def as_rows(*parts: Groups) -> Counter[tuple[Any, ...]]:
    sums: dict[tuple[int, int], tuple[int, ...]] = {}
    for key, totals in (item for part in parts for item in part.items()):
        sums[key] = tuple(map(sum, zip(sums.get(key, (0, 0, 0)), astuple(totals), strict=True)))
    return Counter((*key, *totals) for key, totals in sums.items())


def wrong_answers(job: Job, ledger: dict[str, Any], tally: Tally) -> Iterator[str]:
    kinds = Counter(kind for kind, _ in tally.letters.elements())
    kept = tally.sent - tally.duplicates - kinds["malformed"] - kinds["invalid"]
    deliveries = "SELECT epoch(event_ts)::BIGINT // 60, match_id, count(*), sum(runs_scored), sum(delivery_id) FROM deliveries GROUP BY ALL"
    minutes = "SELECT epoch(window_start)::BIGINT // 60, match_id, balls, runs, ids FROM minutes"
    archive = f"SELECT count(*), count(DISTINCT (source, position)) FROM '{job.state}/archive/*/*/*.parquet'"
    tables: dict[str, Counter[Any]] = {
        deliveries: as_rows(tally.on_time, tally.late),
        minutes: as_rows(tally.on_time),
        archive: Counter([(tally.sent, tally.sent)]),
        "SELECT count(DISTINCT delivery_id) FROM deliveries": Counter([(kept,)]),
        "SELECT kind, decode(raw) FROM dead_letters": tally.letters,
    }
    for sql, wanted in tables.items():
        found = Counter(job.query(sql))
        if found != wanted:
            yield f"{sql} lacks {list(wanted - found)[:3]} and has {list(found - wanted)[:3]}"

    steps = ledger["steps"]
    counts = {
        "records read": (ledger["read"], tally.sent),
        "duplicates": (ledger["duplicates"], tally.duplicates),
        "dead letters": (+Counter(ledger["dead_letters"]), kinds),
        "deliveries written": (steps["WriteDeliveries"]["accepted"], kept),
        "minutes written": (steps["Minutes/Write"]["accepted"], len(tally.on_time)),
    }
    for name, (counted, tallied) in counts.items():
        if counted != tallied:
            yield f"the ledger has {counted} for {name}, and not {tallied}"


def peak(values: list[float]) -> float:
    """The 95th percentile, since it is chance whether a sample meets a spike of a moment."""
    return sorted(values)[len(values) * 95 // 100]


def growth(name: str, samples: Sequence[Sample]) -> Iterator[str]:
    """Prints the peaks in each third of the samples, and gives those that rose in the last."""
    thirds = [samples[len(samples) * n // 3 : len(samples) * (n + 1) // 3] for n in range(3)]
    print(name)
    for measure in ("memory_mib", "state_mib", "open_files"):
        peaks = [peak([getattr(sample, measure) for sample in third]) for third in thirds]
        print(f"  {measure:12}" + "".join(f"{peak:8.0f}" for peak in peaks))
        # A commit that is under way holds a few more files.
        if peaks[2] > max(peaks[1] * TOLERANCE, peaks[1] + 8):
            yield f"{measure} rose from {peaks[1]:.0f} to {peaks[2]:.0f} in {name.lower()}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--minutes", type=int, default=30)
    parser.add_argument("--per-second", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=1, help="picks the events and the kills")
    parser.add_argument("--samples", type=Path, help="a CSV file for every sample")
    options, job_flags = parser.parse_known_args()
    seconds = options.minutes * 60

    sys.path.insert(0, str(ROOT / "tests"))
    server = importlib.import_module("services.kafka").Kafka
    with tempfile.TemporaryDirectory() as folder, server(Path(folder, "kafka")) as kafka:
        topic = kafka.new_topic(PARTITIONS, segment_bytes=16 * MIB, retention_bytes=64 * MIB)
        job = Job(Path(folder), topic, job_flags)
        producer = Producer(topic, options.per_second, options.seed)
        with ThreadPoolExecutor() as pool:
            producing = pool.submit(producer.run, seconds)
            try:
                samples = soak(job, seconds, random.Random(options.seed))
            except BaseException:
                producer.is_stopped = True
                raise
        tally = producing.result()
        if options.samples:
            rows = (Sample._fields, *samples)
            options.samples.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
        faults = list(wrong_answers(job, job.finish(), tally))

    last_life = samples[-1].life
    print(f"{tally.sent:,} events in {options.minutes} minutes, with {last_life + 1} kills")
    print(f"{tally.duplicates:,} duplicates and {tally.letters.total():,} dead letters")
    # Each kill frees what has leaked, so only the course of one life can show a leak of memory.
    grown = [
        *growth("The thirds of the soak", samples),
        *growth("The thirds of the last life", [s for s in samples if s.life == last_life]),
    ]
    is_long = options.minutes >= SHORTEST_LEVEL_SOAK_MIN
    if faults := faults + (grown if is_long else []):
        sys.exit("\n".join(f"Failed: {fault}" for fault in faults))
    print("The answers are exact" + (", and the peaks level." if is_long else "."))


if __name__ == "__main__":
    main()
