"""Retries in a job that runs, and kills in the middle of them."""

import random
import time
from functools import partial

import pytest
from support.letters import check, ledger, letters, retry, send_letters_to
from support.streaming import Running
from support.streams import arrive, read_events
from support.watched import Watched
from support.workspace import eventually, step, to_table

EVENTS = 40_000
REMOVAL_IS_PENDING = b'"step": "dead_letters/retried"'
COUNTS = "SELECT count(*), count(DISTINCT t) FROM {}"


def allow(work, condition):
    work.pipeline(
        read_events(),
        to_table("everything", input="Read"),
        check(condition, input="Read"),
        to_table("out", name="out", input="Check"),
        chain=False,
    )


def test_a_running_job_retries_once_however_many_ask_and_reads_on(work):
    arrive(work, "a@1", "b@2", "b@3")
    allow(work, "k = 'a'")
    job = Running(work)
    job.until_rows("FROM dead_letters", 2)
    allow(work, "true")
    refusal = work.call("dead-letters", "retry", "pipeline.yaml", status=2).stderr
    assert "another version of this pipeline" in refusal
    job.stop()

    job = Running(work)
    job.until_read(3)
    arrive(work, "a@4")
    job.until_read(4)
    askers = [work.start("dead-letters", "retry", "pipeline.yaml") for _ in range(3)]
    assert [asker.wait() for asker in askers] == [0, 0, 0]
    assert letters(work) == []
    arrive(work, "b@5")
    job.until_read(5)
    assert sum(job.stop()["dead_letters"].values()) == 0
    for table in ("out", "everything"):
        assert work.rows(COUNTS.format(table)) == [(5, 5)]


def test_a_retry_makes_no_counter_fall(work):
    arrive(work, "b@1", "b@2")
    allow(work, "false")
    work.run("--catch-up")
    allow(work, "t = 1")
    job = Watched(work)
    assert "1 passed, 1 failed again" in retry(work)
    metrics = job.until_metric('step_in_total{step="out"}', lambda rows: rows == 1)
    assert metrics['step_dead_letters_total{step="Check",kind="invalid"}'] == 3
    assert metrics['step_in_total{step="dead_letters"}'] == 3
    assert job.stop()["dead_letters"]["invalid"] == 1


@pytest.mark.parametrize("store", ["files", "table"])
@pytest.mark.parametrize("victim", ["retry", "job"])
def test_kills_lose_and_double_nothing(work, store, victim):
    rng = random.Random(store + victim)
    sink = step("WriteToParquet", path="dead/") if store == "files" else to_table("dead_letters")
    checkpoint = work.path / ".millrace/pipeline/checkpoint"
    arrive(work, *(f"a@{t}" for t in range(EVENTS)))
    allow(work, "t % 10 = 0")
    send_letters_to(work, sink)
    work.run("--catch-up")
    allow(work, "t % 10 < 9")
    send_letters_to(work, sink)

    def is_midway_or_over(asker, before):
        now = checkpoint.read_bytes()
        return (now != before and REMOVAL_IS_PENDING in now) or asker.poll() is not None

    for part in range(1, 4):
        if victim == "job":
            job = Running(work)
            job.until((work.path / ".millrace/pipeline/socket").exists)
        asker = work.start("dead-letters", "retry", "pipeline.yaml", "--contains", f"{part}}}")
        eventually(partial(is_midway_or_over, asker, checkpoint.read_bytes()))
        time.sleep(rng.uniform(0, 0.03))
        work.kill_jobs()
        (work.path / ".millrace/pipeline/socket").unlink(missing_ok=True)
    retry(work)

    assert work.rows(COUNTS.format("out")) == [(EVENTS * 9 // 10,) * 2]
    assert work.rows(COUNTS.format("everything")) == [(EVENTS, EVENTS)]
    assert sorted(each["position"] for each in letters(work)) == list(range(10, EVENTS + 1, 10))
    assert ledger(work)["dead_letters"]["invalid"] == EVENTS // 10
