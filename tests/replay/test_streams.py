"""Replays of a broker's stream, beside the live job."""

import json
import random
import time

import pytest
from support.replays import (
    RIGHT,
    SCHEMA,
    WRONG,
    archive_files,
    archived,
    events,
    refused_replay,
    replay,
    score,
    tables,
    time_of,
)
from support.streaming import Running
from support.workspace import Workspace, eventually, step, to_table


def read(topic, max_delay="5s"):
    time = {"field": "ts", "max_delay": max_delay}
    return step("ReadFromKafka", **topic.where, schema=SCHEMA, event_time=time)


@pytest.fixture
def twin(work):
    """Another folder, for a job that is right from the start."""
    other = Workspace(work.path / "twin")
    yield other
    other.kill_jobs()


def late_ids(work):
    query = "SELECT (element->>'id')::INT AS id FROM dead_letters WHERE kind = 'late' ORDER BY id"
    return [each for (each,) in work.rows(query)]


def test_a_mended_replay_gives_the_tables_of_the_right_pipeline_and_carries_on(work, twin, kafka):
    topic = kafka.new_topic(3)
    score(work, read(topic), WRONG)
    score(twin, read(topic), RIGHT)

    def catch_up(*records):
        topic.publish(records)
        for each in (work, twin):
            each.run("--catch-up")

    catch_up(*events(range(200)), "not JSON", *events([150, 151]))
    catch_up(*events(range(200, 400)), json.dumps({"id": -1, "ts": time_of(10), "runs": 1}))
    assert tables(work) != tables(twin)

    score(work, read(topic), RIGHT)
    replay(work)
    assert tables(work) == tables(twin)
    assert late_ids(work) == [-1]

    # The open window and the keys seen are the replay's, and the offsets are the job's.
    catch_up(*events([398, 399]), *events(range(400, 500)))
    assert tables(work) == tables(twin)
    assert work.rows("SELECT count(*), count(DISTINCT id) AS ids FROM balls") == [(501, 501)]
    replay(work, "--threads", 1)
    assert tables(work) == tables(twin)


def test_an_unchanged_replay_finds_late_what_only_idleness_made_late(work, kafka):
    topic = kafka.new_topic(2)
    score(work, read(topic, "0s"), RIGHT, size="2s")
    topic.publish(events([0]), partition=0)
    job = Running(work)
    job.until_rows("SELECT * FROM totals")
    topic.publish(events([1]), partition=1)
    job.until_rows("SELECT * FROM dead_letters")
    job.kill()
    # Only idleness after the last message closes this one's window.
    topic.publish(events([601]), partition=0)
    job = Running(work)
    job.until_rows("SELECT * FROM totals", 2)
    assert "another job is running" in replay(work, status=1).stderr
    job.stop()
    live = tables(work)
    assert late_ids(work) == [1]

    replay(work)
    assert tables(work) == live

    score(work, read(topic, "5m"), RIGHT, size="2s")
    replay(work)
    assert late_ids(work) == []
    assert work.rows("SELECT n FROM totals") == [(2,)]


def test_a_replay_that_is_killed_leaves_the_old_tables_or_the_new(work, kafka):
    count = 60_000
    topic = kafka.new_topic(2)
    topic.publish(json.dumps({"id": i, "ts": time_of(i // 100), "runs": 1}) for i in range(count))
    score(work, read(topic), "runs * 100")
    work.run("--catch-up")
    began = time.monotonic()
    replay(work)
    seconds = time.monotonic() - began
    query = "SELECT count(*), sum(points), (SELECT max(n) FROM totals) FROM balls"

    dice = random.Random(6)
    factor = 100
    for attempt in range(1, 9):
        score(work, read(topic), f"runs * {attempt}")
        flags = ("--from", time_of(0)) if attempt % 2 else ()
        job = work.start("replay", "pipeline.yaml", *flags)
        time.sleep(seconds * dice.uniform(0.3, 1))
        job.kill()
        job.wait()
        if attempt % 3 == 0:
            work.run("--catch-up")
        ((rows, points, most),) = work.rows(query)
        assert (rows, most * 10) == (count, points)
        assert points // count in (factor, *range(1, attempt + 1))
        factor = points // count

    replay(work)
    topic.publish([json.dumps({"id": count, "ts": time_of(3000), "runs": 0})])
    work.run("--catch-up")
    assert work.rows(query) == [(count + 1, 8 * count, 8 * 6000)]
    assert work.rows("SELECT sum(n) FROM totals") == [(8 * count,)]


def test_a_replay_killed_after_its_checkpoint_is_finished_by_the_job(work, kafka):
    topic = kafka.new_topic()
    topic.publish(events(range(100)))

    def write(formula):
        work.pipeline(
            read(topic) | {"name": "Read"},
            step("MapToFields", input="Read", fields={"points": formula}),
            step("WriteToJson", input="MapToFields", path="out/rows"),
            to_table("out", input="MapToFields"),
            chain=False,
        )

    write(WRONG)
    work.run("--catch-up")
    write(RIGHT)
    # The replay cannot remove this, so it fails between one sink's commit and the next.
    hidden = work.path / "out/.rows.json.millrace"
    hidden.rename(work.path / "aside")
    hidden.symlink_to("missing")
    replay(work, status=1)
    hidden.unlink()
    (work.path / "aside").rename(hidden)

    work.run("--catch-up")
    right = [(100, 2 * sum(second % 7 for second in range(100)))]
    assert work.rows("SELECT count(*), sum(points) FROM out") == right
    assert work.rows("SELECT count(*), sum(points) FROM 'out/*.json'") == right


def test_the_archive_has_each_message_once_as_it_came_through_kills(work, kafka):
    topic = kafka.new_topic()
    work.pipeline(read(topic), to_table("out"))
    topic.publish(
        [b"\xff{", None], key=b"\x00k", headers=[("a", b"1"), ("a", b"\xfe")], timestamp=5
    )
    for start in range(0, 300, 100):
        job = Running(work)
        topic.publish(events(range(start, start + 100)))
        job.until_read(start + 50)
        job.kill()
    report = work.run("--catch-up")

    assert archived(work, "sequence, position") == [(n, n) for n in range(302)]
    envelope = "hex(payload), hex(key), [a.name::TEXT || hex(a.value) FOR a IN attributes]"
    sent = ("006B", ["a31", "aFE"], 5, f"{topic.name}/0")
    assert archived(work, f"{envelope}, epoch_ms(published), source")[:2] == [
        ("FF7B", *sent),
        (None, *sent),
    ]
    assert report["archive_bytes"] == sum(file.stat().st_size for file in archive_files(work))
    assert "\narchive " in work.call("status").stdout


def test_a_range_leaves_other_rows_and_open_windows_right(work, twin, kafka):
    topic = kafka.new_topic()
    topic.publish(events(range(200)))
    score(work, read(topic), WRONG)
    work.run("--catch-up")
    score(work, read(topic), RIGHT)
    replay(work, "--from", time_of(70))
    topic.publish(events(range(200, 300)))
    work.run("--catch-up")

    score(twin, read(topic), f"CASE WHEN id < 60 THEN {WRONG} ELSE {RIGHT} END")
    twin.run("--catch-up")
    assert tables(work) == tables(twin)


def test_a_range_is_refused_if_it_would_close_a_window_outside_it(work, kafka):
    topic = kafka.new_topic()
    topic.publish(events(range(200)))
    score(work, read(topic, "100s"), RIGHT)
    work.run("--catch-up")
    score(work, read(topic, "0s"), RIGHT)

    assert "would never get their rows" in refused_replay(work, "--to", time_of(60))


def test_a_broker_is_not_sent_its_messages_again(work, kafka):
    topic, out = kafka.new_topic(), kafka.new_topic()
    sinks = to_table("out", input="Read"), step("WriteToKafka", input="Read", **out.where)
    work.pipeline(read(topic) | {"name": "Read"}, *sinks, chain=False)
    topic.publish(events(range(3)))
    work.run("--catch-up")

    assert "`WriteToKafka` cannot take back" in replay(work).stderr
    topic.publish(events([3]))
    work.run("--catch-up")
    assert [json.loads(each.value())["id"] for each in out.messages()] == [0, 1, 2, 3]


def test_a_drained_job_stays_finished_and_a_fresh_one_must_choose_its_runs(work, kafka):
    topic = kafka.new_topic()
    topic.publish(events(range(100)))
    score(work, read(topic), RIGHT)
    work.run("--catch-up")
    work.call("drain", "--pipeline", "pipeline.yaml")
    live = tables(work)

    replay(work)
    assert work.run("--catch-up")["phase"] == "already_finished"
    assert tables(work) == live

    work.run("--catch-up", "--fresh")
    assert "--runs last" in refused_replay(work)
    replay(work, "--runs", "last")
    assert tables(work)["balls"] == live["balls"]


def test_pub_sub_is_replayed_with_its_attributes_after_it_has_forgotten(work, pubsub):
    topic = pubsub.new_topic(brief_leases=False)
    topic.publish(events(range(3)), team="Otters")
    source = {"subscription": topic.subscription, "schema": SCHEMA, "resume_delay": "0s"}
    work.pipeline(step("ReadFromPubSub", **source), to_table("out"))
    job = Running(work)
    job.until_rows("SELECT * FROM out", 3)
    job.stop()
    eventually(lambda: all(message["Acks"] for message in topic.messages()))

    work.pipeline(step("ReadFromPubSub", attributes=["team"], **source), to_table("out"))
    replay(work)
    assert work.rows("SELECT id, team FROM out ORDER BY id") == [(n, "Otters") for n in range(3)]
