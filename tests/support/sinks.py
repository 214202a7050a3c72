"""Every sink behind one interface, so that a test can ask the same of each."""

import json
from dataclasses import dataclass

from support.workspace import step, to_table


@dataclass(frozen=True)
class Table:
    name = "duckdb"

    def sink(self, **config):
        return to_table("out", **config)

    def query(self, work, columns):
        return work.sql(f"SELECT {columns} FROM out")


@dataclass(frozen=True)
class Files:
    name: str

    def sink(self, **config):
        return step(f"WriteTo{self.name.title()}", path="out/rows", **config)

    def query(self, work, columns):
        """Reads the files with DuckDB, which shares no code with our own readers."""
        files = f"read_{self.name}('out/rows-*.{self.name}', union_by_name = true)"
        return work.sql(f"SELECT {columns} FROM {files}")


FILE_TARGETS = [Files("json"), Files("csv"), Files("parquet")]
TARGETS = [Table(), *FILE_TARGETS]


def name_of(target):
    return target.name


def ids_in(work, target):
    return sorted(row["id"] for row in target.query(work, "id"))


def read_ids(path="in/*.json", **config):
    return step("ReadFromJson", path=path, schema="id:INT64", **config)


def write_ids(work, name, ids):
    work.write(f"in/{name}.json", [{"id": each} for each in ids])


def merge_two_sessions(work, sink):
    """Commits two sessions of `a` to a sink keyed by `k` and `window_start`, then joins them."""
    event_time = {"field": "t", "unit": "s", "max_delay": "0s"}
    work.pipeline(
        step(
            "ReadFromJson", path="in", watch=True, schema="k:STRING, t:INT64", event_time=event_time
        ),
        step(
            "Combine",
            windowing={"type": "sessions", "gap": "10s", "allowed_lateness": "60s"},
            group_by="k",
            combine={"n": {"value": "t", "fn": "count"}},
        ),
        step("ExtractWindowingInfo", fields=["window_start"]),
        sink,
    )
    events = [{"k": k, "t": t} for k, t in [("a", 0), ("a", 18), ("b", 30), ("a", 9)]]
    for count in (3, 4):
        work.write("in/events.json", events[:count])
        work.run("--catch-up")


def replaced(report):
    return sum(line["counts"].get("replaced", 0) for line in report["steps"].values())


def output_bytes(work, pattern="out/rows-*"):
    return b"".join(file.read_bytes() for file in sorted(work.path.glob(pattern)))


def strict_json_lines(data):
    def refuse(word):
        raise ValueError(f"{word} is not JSON")

    return [json.loads(line, parse_constant=refuse) for line in data.decode().split("\n")[:-1]]
