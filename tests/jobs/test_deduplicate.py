import json

import pytest
from support.streams import arrive, read_events
from support.workspace import step, to_table


def test_a_key_is_remembered_from_the_row_that_passed(work):
    # The other keys move the watermark to 115 and to 200.
    arrive(work, "x@100", "x@80", "p@115", "x@120", "q@200", "x@210")
    work.pipeline(read_events(), step("Deduplicate", key="k", within="30s"), to_table("events"))
    report = work.run("--catch-up")
    assert work.rows("SELECT t FROM events WHERE k = 'x' ORDER BY t") == [(100,), (210,)]
    assert report["duplicates"] == 2


def test_a_straggler_sent_twice_passes_once(work):
    arrive(work, "p@1000", "x@10", "x@10")
    work.pipeline(read_events(), step("Deduplicate", key="k", within="30s"), to_table("events"))
    work.run("--catch-up")
    assert work.rows("SELECT count(*) FROM events WHERE k = 'x'") == [(1,)]


def test_a_null_in_the_key_is_an_invalid_record(work):
    work.write("in.jsonl", [{"a": 1, "b": "x"}, {"a": 1}, {"a": 1, "b": "x"}, {"a": 1, "b": "y"}])
    work.pipeline(
        step("ReadFromJson", path="in.jsonl", schema="a:INT64, b:STRING"),
        step("Deduplicate", key=["a", "b"]),
        to_table("events"),
    )
    assert work.run()["duplicates"] == 1
    assert work.rows("FROM events ORDER BY b") == [(1, "x"), (1, "y")]
    [letter] = work.sql("SELECT kind, reason, decode(raw) AS raw FROM dead_letters")
    assert (letter["kind"], json.loads(letter["raw"])) == ("invalid", {"a": 1})
    assert "`b` is missing" in letter["reason"]


@pytest.mark.parametrize(
    ("config", "said"),
    [({"key": "idd"}, "Did you mean `id`?"), ({"key": "id", "within": "1m"}, "`event_time`")],
)
def test_wrong_settings_are_refused(work, config, said):
    work.pipeline(
        step("Create", elements=[{"id": 1}]), step("Deduplicate", **config), to_table("events")
    )
    assert said in work.refusal()
