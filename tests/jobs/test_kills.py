"""kill -9 at random moments, with every kind of sink at once."""

import json
import random
import time

import pytest
from support.streams import read_events
from support.workspace import eventually, step, to_table

EVENTS = 60_000
KILLS = 12


def write_pipeline(work):
    totals = step(
        "Combine",
        name="Totals",
        input="Once",
        windowing={"type": "fixed", "size": "100s", "trigger": {"early": "5ms"}},
        combine={"n": {"value": "t", "fn": "count"}},
    )
    work.pipeline(
        read_events(),
        step("Deduplicate", name="Once", input="Read", key="k"),
        to_table("events", name="Table", input="Once"),
        step("WriteToJson", input="Once", path="out/events.json"),
        step("WriteToCsv", input="Once", path="out/events.csv"),
        step("WriteToParquet", input="Once", path="out/events.parquet"),
        totals,
        step("ExtractWindowingInfo", name="Show", input="Totals", fields=["window_start"]),
        to_table("totals", name="Keyed", input="Show", key="window_start"),
        chain=False,
    )


def input_lines():
    for t in range(EVENTS):
        line = json.dumps({"k": f"key{t}", "t": t}) + "\n"
        yield line * (2 if t % 10 == 0 else 1) + ("{broken\n" if t % 1000 == 0 else "")


@pytest.mark.parametrize("seed", range(3))
def test_every_sink_ends_as_if_nothing_had_happened(work, seed):
    rng = random.Random(seed)
    write_pipeline(work)
    lines = list(input_lines())
    checkpoint = work.path / ".millrace/pipeline/checkpoint"

    def last_checkpoint():
        return checkpoint.exists() and checkpoint.read_bytes()

    with open(work.write("in/events.jsonl", ""), "a") as events:
        for kill in range(KILLS):
            events.writelines(lines[kill * EVENTS // KILLS : (kill + 1) * EVENTS // KILLS])
            events.flush()
            before = last_checkpoint()
            flags = ["--threads", rng.randint(1, 4), "--memory", "32MiB"]
            job = work.start("run", "pipeline.yaml", "--checkpoint-interval", "1ms", *flags)
            eventually(lambda: last_checkpoint() != before or job.poll())  # noqa: B023
            if kill == KILLS // 2:  # However slow the machine, one life gets as far as a commit.
                eventually(lambda: any(work.path.glob("out/*.json")) or job.poll())  # noqa: B023
            time.sleep(rng.uniform(0, 0.05))
            assert job.poll() is None, (work.path / "job.log").read_text()
            work.kill_jobs()
    report = work.run("--catch-up")
    work.call("drain", "--pipeline", "pipeline.yaml")

    assert report["duplicates"] == EVENTS // 10
    assert report["read_this_run"] < report["read"]
    for source in ["events", "'out/*.json'", "'out/*.csv'", "'out/*.parquet'"]:
        assert work.rows(f"SELECT count(*), count(DISTINCT t) FROM {source}") == [(EVENTS, EVENTS)]
    assert work.rows("SELECT count(*), min(n), max(n) FROM totals") == [(EVENTS // 100, 100, 100)]
    assert work.rows("SELECT count(DISTINCT position), count(*) FROM dead_letters") == [(60, 60)]
