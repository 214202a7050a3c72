"""Retries of what came from a broker or a pipe, where a letter holds only part of its message."""

import json
import shutil

import pytest
from support.letters import check, ledger, letters, retry, retry_edited
from support.replays import replay
from support.streaming import Running
from support.streams import WINDOWS, count_windows
from support.workspace import step, to_table

OUT = to_table("out")
MILLIS = 1_774_000_020_000


def test_a_message_gets_back_its_key_and_its_time(work, kafka):
    topic = kafka.new_topic(1)

    def allow(condition):
        envelope = {"key_field": "k", "publish_time_field": "sent", "event_time": "sent"}
        source = step("ReadFromKafka", **topic.where, schema="t:INT64", **envelope)
        work.pipeline(source, check(condition), *count_windows())

    topic.publish(['{"t": 1}', '{"t": 2}', '{"t": '], key="a", timestamp=MILLIS)
    allow("t = 1")
    work.run("--catch-up")
    allow("t < 3")
    assert "1 passed" in retry(work, "--step", "Check")
    assert "1 failed again" in retry_edited(work, lambda _: {"raw": '{"t": 3}'})
    allow("true")
    assert "1 passed" in retry(work)
    topic.publish(['{"t": 4}'], key="a", timestamp=MILLIS)
    assert work.run("--catch-up")["read"] == 4
    work.call("drain", "--pipeline", "pipeline.yaml")
    assert work.rows(WINDOWS) == [(MILLIS // 1000, 4)]
    assert work.rows("SELECT k FROM counts") == [("a",)]


def test_a_running_subscriber_dates_an_edit_by_its_messages_attribute(work, pubsub):
    topic = pubsub.new_topic()
    reading = {"subscription": topic.subscription, "schema": "k:STRING, t:INT64"}
    source = step("ReadFromPubSub", **reading, timestamp_attribute="sent")
    work.pipeline(source, *count_windows())
    topic.publish(["first"], sent=str(MILLIS))
    topic.publish(["second"], sent=str(MILLIS + 60_000))
    job = Running(work)
    job.until_rows("FROM dead_letters", 2)
    retry_edited(work, lambda letter: {"raw": json.dumps({"k": letter["raw"], "t": 1})})
    job.drain()
    starts = work.rows("SELECT k, epoch_ms(window_start) FROM counts ORDER BY k")
    assert (starts, letters(work)) == ([("first", MILLIS), ("second", MILLIS + 60_000)], [])


@pytest.mark.parametrize(
    ("kind", "text", "mended"),
    [
        ("Csv", "name;id\na;1\nb;2\nc\nd\n", "{};7"),
        (
            "Json",
            '{"name": "a", "id": 1}\n{"name": "b", "id": 2}\nc\nd\n',
            '{{"name": "{}", "id": 7}}',
        ),
    ],
)
def test_what_was_piped_is_retried_without_the_pipe(work, kind, text, mended):
    options = {"delimiter": ";"} if kind == "Csv" else {}
    work.pipeline(step(f"ReadFrom{kind}", path="-", **options), OUT)
    work.run(input=text)
    edits = [each | {"raw": mended.format(each["raw"])} for each in letters(work)]
    lines = work.write("edited.jsonl", edits).read_text()
    assert "2 passed" in retry(work, "--from", "-", input=lines)
    assert work.rows("FROM out ORDER BY name") == [("a", 1), ("b", 2), ("c", 7), ("d", 7)]

    # The archive has the records as they came, so a replay makes their letters again.
    replay(work)
    assert [each["raw"] for each in letters(work)] == ["c", "d"]
    assert "2 failed again" in retry(work)
    assert ledger(work)["read"] == 4


def test_a_letter_stays_if_the_archive_has_lost_its_message(work):
    work.pipeline(step("ReadFromCsv", path="-", schema="name:STRING, id:INT64"), OUT)
    work.run(input="id,name\n1,a\nb\n")
    shutil.rmtree(work.path / ".millrace/pipeline/archive")
    before = letters(work)
    assert "the archive lacks" in retry_edited(work, lambda _: {"raw": "2,b"}, status=1)
    assert letters(work) == before
