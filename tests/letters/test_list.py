import base64

import pytest
from support.letters import check, letters, send_letters_to
from support.workspace import step, to_table

READ = step("ReadFromJson", name="Read", path="in.jsonl", schema="id:INT64, runs:INT64")


@pytest.fixture
def failed(work):
    lines = [f'{{"id": {n}, "runs": {n}}}'.encode() for n in range(12)]
    work.write("in.jsonl", b"\n".join([*lines, b'{"id": \x1b[2J\xff', b'{"id": "x"}']))
    rule = {"check": "runs <= 6", "reason": "invalid runs: {runs}"}
    work.pipeline(READ, check("", rules=[rule]), to_table("out"))
    work.run()
    return work


def test_letters_are_grouped_by_step_and_reason_with_samples(failed):
    text = failed.call("dead-letters", "list", "pipeline.yaml").stdout
    assert text.split("\n")[:5] == [
        "7 dead letters.",
        "",
        "5 at Check (invalid): invalid runs: #",
        '  in.jsonl:8  {"id": 7, "runs": 7}',
        "    invalid runs: 7",
    ]
    assert "in.jsonl:10" in text and "in.jsonl:11" not in text
    assert "1 at Read (malformed)" in text and "1 at Read (invalid)" in text
    assert "\x1b" not in text


def test_filters_and_json(failed):
    def positions(*flags):
        return sorted(letter["position"] for letter in letters(failed, *flags))

    assert positions("--step", "Read") == [13, 14]
    assert positions("--kind", "invalid", "--reason", "runs: 1") == [11, 12]
    assert positions("--contains", '"id": 9') == [10]
    [nine] = letters(failed, "--contains", '"id": 9')
    assert (nine["raw"], nine["element"]) == ('{"id": 9, "runs": 9}', '{"id":9,"runs":9}')
    [binary] = letters(failed, "--kind", "malformed")
    assert binary["raw"] is None
    assert base64.b64decode(binary["raw_base64"]) == b'{"id": \x1b[2J\xff'


def test_mistakes_are_named(failed):
    def said(*words, status=2):
        return failed.call("dead-letters", *words, status=status).stderr

    assert "Did you mean `list`?" in said("lst", "pipeline.yaml")
    assert "Did you mean `late`?" in said("list", "pipeline.yaml", "--kind", "lat")
    assert "a flag of `dead-letters retry`" in said("list", "pipeline.yaml", "--earlier-runs")
    assert "Did you mean `Check`?" in said("list", "pipeline.yaml", "--step", "Chek", status=0)
    assert "cannot read `absent`" in said("retry", "pipeline.yaml", "--from", "absent")
    assert "none has left a checkpoint" in said("retry", "pipeline.yaml", "--state", "other")
    failed.write("records.jsonl", [{"id": 9, "runs": 4}])
    assert "line 1: it lacks the `id`" in said("retry", "pipeline.yaml", "--from", "records.jsonl")
    send_letters_to(failed, step("WriteToJson", path="-"))
    assert "cannot be read back" in said("list", "pipeline.yaml")


def test_a_job_that_never_ran_has_none_and_listing_makes_nothing(work):
    work.pipeline(READ, to_table("out"))
    assert letters(work) == []
    assert [path.name for path in work.path.iterdir()] == ["pipeline.yaml"]
