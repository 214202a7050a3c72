"""The examples in Beam's manual. They state no result, so Beam is run on each to get one."""

import json
import re
import tempfile
from pathlib import Path

from conformance import program

NEEDS_JAVA = re.compile(r'"type": "(Sql|Join)"|"language": "sql"')


def sample_csv(file):
    """In place of the one row that Beam's own test reads, which most filters would drop."""
    names = (
        ["a", "b", "c"] if "Partition" in json.dumps(file) else ["a", "b", "7up", "zebra finches"]
    )
    rows = (f"{names[n % len(names)]},{n * n - 4},{n * 12.5},{n - 5}\n" for n in range(20))
    return "col1,col2,col3,timestamp\n" + "".join(rows)


def sinks_of(file):
    return [step for step in program.steps_in(file["pipeline"]) if "WriteTo" in step["type"]]


def comparable(row):
    """An error's `stack` is Python's own, and Millrace adds a dead letter's fields."""
    return {name: row[name] for name in ("element", "msg")} if "stack" in row else row


def compare(file, real_beam):
    steps = list(program.steps_in(file["pipeline"]))
    kinds = {step["type"] for step in steps}
    if "LogForTesting" in kinds:
        program.add_sink(file, "LogForTesting")
    for number, sink in enumerate(sinks_of(file)):
        sink["config"]["path"] = f"out{number}/"
    with tempfile.TemporaryDirectory() as folder:
        for step in steps:
            if step["type"] in ("ReadFromCsv", "ReadFromText"):
                Path(step["config"]["path"]).write_text(sample_csv(file))
        program.run(file, folder=folder)
        if NEEDS_JAVA.search(json.dumps(file)):
            raise program.Lacking("it runs here, but Beam needs Java to run it")
        if "AssertEqual" in kinds:
            return
        for step in steps:
            # Only the stand-in for Pub/Sub has one, and Beam needs none for its one row.
            step.get("config", {}).pop("event_time", None)
        written = real_beam.rows_written(file)
        assert len(written) == len(sinks_of(file)) and any(written.values()), "nothing to compare"
        for path, expected in written.items():
            found = program.rows_in(Path(folder, path))
            program.assert_same_rows([*map(comparable, found)], [*map(comparable, expected)])
