"""A pager that stops reading neither holds up a job nor loses the rest of its answer."""

import subprocess

import pytest
from support.reading import count_so_far
from support.sinks import read_ids, write_ids
from support.workspace import eventually, step, to_table

ROWS = 30_000
WIDE = "SELECT id, repeat('x', 100) AS pad FROM records"


@pytest.mark.parametrize(
    "command",
    [("state", "Deduplicate"), ("sql", "warehouse.duckdb", WIDE, "--format", "json")],
    ids=["state", "sql"],
)
def test_a_slow_reader(work, command):
    write_ids(work, "a", range(ROWS))
    work.pipeline(read_ids(watch=True), step("Deduplicate", key="id"), to_table("records"))
    job = work.start("run", "pipeline.yaml", "--checkpoint-interval", "20ms")
    eventually(lambda: count_so_far(work) == ROWS)

    reader = work.start(*command, stdout=subprocess.PIPE)
    with reader.stdout as answer:
        assert answer.readline()
        work.call("drain")
        assert job.wait() == 0
        assert len(answer.readlines()) == ROWS - 1
    assert reader.wait() == 0
