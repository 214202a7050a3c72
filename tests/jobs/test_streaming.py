import signal

import pytest
from support.streams import WINDOWS, arrive, count_windows, read_events, status
from support.workspace import eventually, step, to_table

YEAR_2099 = 4_070_908_800


@pytest.fixture
def counting(work):
    work.pipeline(read_events(), *count_windows())
    return work


def test_an_event_from_a_broken_clock_makes_nothing_late(counting):
    arrive(counting, "a@10", f"a@{YEAR_2099}", "a@20", "a@70")
    job = counting.start("run", "pipeline.yaml")
    eventually(lambda: status(counting).get("read") == 4)
    counting.call("drain")
    assert job.wait() == 0
    assert counting.rows(WINDOWS) == [(0, 2), (60, 1), (YEAR_2099, 1)]
    assert counting.rows("FROM dead_letters") == []


def test_the_watermark_survives_a_restart(counting):
    arrive(counting, "a@10", "b@70")
    counting.run("--catch-up")
    arrive(counting, "a@20", file="in/later.jsonl")
    assert counting.run("--catch-up")["dead_letters"]["late"] == 1
    assert counting.rows(WINDOWS) == [(0, 1)]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_open_windows_for_the_next_run(counting, stop):
    arrive(counting, "a@10", "a@20")
    job = counting.start("run", "pipeline.yaml", "--threads", 3, "--checkpoint-interval", "1h")
    eventually(lambda: status(counting).get("read") == 2)
    job.send_signal(stop)
    assert job.wait() == 0

    arrive(counting, "a@30", "a@70")
    report = counting.run("--catch-up", "--threads", 1)
    assert (report["read"], report["read_this_run"]) == (4, 2)
    assert counting.rows(WINDOWS) == [(0, 3)]


def test_rows_can_be_queried_while_the_job_writes(counting):
    arrive(counting, "a@10", "a@70")
    job = counting.start("run", "pipeline.yaml", "--checkpoint-interval", "20ms")
    eventually(lambda: status(counting).get("committed"))
    eventually(lambda: counting.rows(WINDOWS) == [(0, 1)])
    arrive(counting, "a@80", "a@130")
    eventually(lambda: counting.rows(WINDOWS) == [(0, 1), (60, 2)])
    assert job.poll() is None


def test_a_quiet_file_does_not_hold_windows_open(counting):
    arrive(counting, "z@1", file="in/quiet.jsonl")
    arrive(counting, "a@5", "a@15", "a@200")
    counting.start("run", "pipeline.yaml", "--checkpoint-interval", "50ms")
    eventually(lambda: status(counting).get("committed"))
    eventually(lambda: counting.rows("SELECT n FROM counts WHERE k = 'a'") == [(2,)])


def test_the_clock_closes_the_last_window_of_a_quiet_stream(work):
    work.pipeline(read_events(), *count_windows("1s"))
    arrive(work, "a@10")
    work.start("run", "pipeline.yaml", "--checkpoint-interval", "50ms")
    eventually(lambda: status(work).get("committed"))
    eventually(lambda: work.rows(WINDOWS) == [(10, 1)])


def test_a_stopped_job_can_be_drained_and_then_stays_finished(counting):
    arrive(counting, "a@10")
    counting.run("--catch-up")
    counting.call("drain", "--pipeline", "pipeline.yaml")
    arrive(counting, "a@20")
    assert counting.run()["read"] == 1
    assert counting.rows(WINDOWS) == [(0, 1)]


def test_an_edited_pipeline_keeps_its_state(counting):
    arrive(counting, "a@10")
    counting.run("--catch-up")
    counting.pipeline(
        read_events(), step("Filter", language="sql", keep="t <> 30"), *count_windows()
    )
    arrive(counting, "a@20", "a@30", "a@70")
    counting.run("--catch-up")
    assert counting.rows(WINDOWS) == [(0, 2)]


@pytest.mark.parametrize("edited", [count_windows("30s"), [to_table("events")]])
def test_an_edit_that_state_cannot_survive_is_refused_by_name(counting, edited):
    arrive(counting, "a@10")
    counting.run("--catch-up")
    counting.pipeline(read_events(), *edited)
    assert "`Count` holds state" in counting.refusal("--catch-up")

    counting.pipeline(read_events(), *count_windows())
    arrive(counting, "a@70")
    counting.run("--catch-up")
    assert counting.rows(WINDOWS) == [(0, 1)]
