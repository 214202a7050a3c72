"""Signals, the progress line, and the commands that act on a job."""

import json
import os
import pty
import signal
import subprocess

import pytest
from support.workspace import BIN, PATIENCE_S, eventually, step, to_table

RUN = ("run", "pipeline.yaml", "--checkpoint-interval", "20ms")
TOTALS = [("a", 1, 2), ("b", 2, 1)]


@pytest.fixture
def stream(work):
    """A streaming job of three events, in a window that stays open."""
    work.write("in/1.jsonl", [{"team": t, "game": g, "at": 0} for t, g, _ in [*TOTALS, TOTALS[0]]])
    work.pipeline(
        step(
            "ReadFromJson",
            path="in/*.jsonl",
            schema="team:STRING, game:INT64, at:INT64",
            watch=True,
            event_time={"field": "at", "unit": "s"},
        ),
        step(
            "Combine",
            windowing={"type": "fixed", "size": "1d"},
            group_by=["team", "game"],
            combine={"n": "count(*)"},
        ),
        to_table("totals"),
    )
    return work


def status(work):
    done = work.call("status", "--format", "json", status=None)
    return json.loads(done.stdout) if done.returncode == 0 else {}


def start(work, *flags):
    job = work.start(*RUN, *flags)
    eventually(lambda: status(work).items() >= {"read": 3, "phase": "running"}.items())
    return job


def state(work, *arguments):
    return [json.loads(line) for line in work.call("state", *arguments).stdout.splitlines()]


def test_status_state_and_drain_ask_a_running_job(stream):
    job = start(stream)
    assert stream.call("status").stdout.startswith("running: 3 records read")
    assert "another job is running" in stream.call(*RUN, status=1).stderr

    assert sorted(entry["key"]["team"] for entry in state(stream, "Combine")) == ["a", "b"]
    [entry] = state(stream, "Combine", "a,1")
    assert (entry["tier"], entry["due"]["event_time"]) == ("memory", "1970-01-02T00:00:00Z")
    assert state(stream, "Combine", '{"team": "a", "game": 1}') == [entry]
    assert "Did you mean `Combine`?" in stream.call("state", "Combin", status=2).stderr

    assert stream.call("drain").stdout.startswith("finished")
    assert stream.rows("FROM totals ORDER BY team") == TOTALS
    assert job.wait(PATIENCE_S) == 0
    assert stream.run()["phase"] == "already_finished"


def test_idle_state_is_shown_on_disk(stream):
    start(stream, "--idle-state", "10ms")
    eventually(lambda: [entry["tier"] for entry in state(stream, "Combine")] == ["disk"] * 2)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_checkpoints_and_stops(stream, stop):
    job = start(stream, "--checkpoint-interval", "1h")
    job.send_signal(stop)
    assert job.wait(PATIENCE_S) == 0
    assert status(stream).items() >= {"read": 3, "phase": "stopped"}.items()
    assert stream.rows("FROM totals") == []
    assert stream.run("--catch-up").items() >= {"read": 3, "read_this_run": 0}.items()


def test_state_and_drain_take_a_stopped_job_given_its_pipeline(stream):
    stream.run("--catch-up")
    assert "--pipeline" in stream.call("drain", status=2).stderr
    assert len(state(stream, "Combine", "--pipeline", "pipeline.yaml")) == 2
    stream.call("drain", "--pipeline", "pipeline.yaml")
    assert stream.rows("FROM totals ORDER BY team") == TOTALS


def test_among_several_jobs_one_must_be_named(stream):
    stream.run("--catch-up")
    stream.run("--catch-up", "--state", ".millrace/other", "--fresh")
    assert "other, pipeline" in stream.call("status", status=2).stderr
    assert stream.call("status", "--state", ".millrace/other").stdout.startswith("stopped")


def test_a_bounded_job_that_is_stopped_early_does_not_claim_success(work):
    work.pipeline(step("ReadFromText", path="-"), to_table("lines"))
    job = work.start(*RUN, stdin=subprocess.PIPE)
    eventually(lambda: status(work).get("phase") == "running")
    job.terminate()
    assert job.wait(PATIENCE_S) == 1
    assert "run it again" in work.call("drain", "--pipeline", "pipeline.yaml", status=2).stderr


def test_a_terminal_gets_a_progress_line(stream):
    screen, terminal = pty.openpty()
    stream.jobs.append(subprocess.Popen([BIN / "millrace", *RUN], cwd=stream.path, stderr=terminal))
    os.close(terminal)
    shown = b""
    while b"3 records read" not in shown:
        shown += os.read(screen, 4096)
    os.close(screen)
    assert b"running | " in shown and b"\n" not in shown
