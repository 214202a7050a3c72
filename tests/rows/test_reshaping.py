"""Partition, Explode, Flatten and AssignTimestamps."""

import itertools
import random

import pytest
from support.rows import mapping, read, refused, through
from support.workspace import step, to_table

LISTS = "id:INT64, a:ARRAY<INT64>, b:ARRAY<STRUCT<s STRING>>"
COUNT_BY_MINUTE = step(
    "Combine",
    windowing={"type": "fixed", "size": "1m"},
    group_by=[],
    combine={"n": {"value": "t", "fn": "count"}},
)


@pytest.mark.parametrize("unknown", [None, "rest"])
def test_partition_sends_each_row_to_one_output(work, unknown):
    records = [{"k": "A"}, {"k": "B"}, {"k": "a"}, {"k": "C"}, {}]
    outputs = ["a", "b"]
    tables = [*outputs, unknown] if unknown else outputs
    options = {"by": "lower(k)", "outputs": outputs, "unknown_output": unknown}
    work.pipeline(
        read(work, "k:STRING", records, name="Read"),
        step("Partition", name="Split", input="Read", **options),
        *[to_table(name, name=f"Write{name}", input=f"Split.{name}") for name in tables],
        chain=False,
    )
    work.run()
    assert work.rows("FROM a ORDER BY k") == [("A",), ("a",)]
    assert work.rows("FROM b") == [("B",)]
    reasons = work.rows("SELECT reason FROM dead_letters ORDER BY position")
    if unknown:
        assert (work.rows("FROM rest ORDER BY k"), reasons) == ([("C",), (None,)], [])
    else:
        assert reasons == [(f"`{name}` is not one of the outputs",) for name in ("c", "NULL")]


@pytest.mark.parametrize("cross", [True, False])
def test_explode_matches_itertools(work, cross):
    dice = random.Random(1)
    records = [
        {
            "id": number,
            "a": dice.choice([None, [], [1], [2, None, 3], [4, 5, 6, 7]]),
            "b": dice.choice([None, [{"s": "x"}], [None, {"s": "y"}, {"s": None}]]),
        }
        for number in range(6000)
    ]
    explode = step("Explode", fields=["a", "b"], cross_product=cross)
    got = through(work, LISTS, records, step("Filter", keep="id % 7 > 0"), explode)
    combine = itertools.product if cross else itertools.zip_longest
    expected = [
        {"id": each["id"], "a": a, "b": b}
        for each in records
        if each["id"] % 7
        for a, b in combine(each["a"] or [], each["b"] or [])
    ]
    assert sorted(got.rows, key=str) == sorted(expected, key=str)


def test_explode_sets_aside_a_row_that_would_become_too_many(work):
    records = [{"a": list(range(1001)), "b": [{}] * 1000}, {"a": [1], "b": [{}]}]
    got = through(work, LISTS, records, step("Explode", fields=["a", "b"], cross_product=True))
    assert got.column("a") == [1]
    assert got.reasons == ["it would become more than 1,000,000 rows"]


def test_an_exploded_row_keeps_its_raw_bytes(work):
    steps = step("Explode", fields="a"), step("Validate", rules=["a > 0"])
    got = through(work, "a:ARRAY<INT64>", [{"a": [3]}, {"a": [1, 0, 2]}], *steps)
    assert got.column("a") == [1, 2, 3]
    assert work.rows("SELECT decode(raw) FROM dead_letters") == [('{"a": [1, 0, 2]}',)]


def flatten(work, schema, records):
    first = "n:INT64 NOT NULL, r:STRUCT<x INT64 NOT NULL>"
    work.pipeline(
        read(work, first, [{"n": 1, "r": {"x": 1}}], "one.jsonl", name="One"),
        read(work, schema, records, "two.jsonl", name="Two"),
        step("Flatten", name="Both", input=["One", "Two"]),
        to_table("out", input="Both"),
        chain=False,
    )


def test_flatten_matches_fields_by_name(work):
    flatten(work, "r:STRUCT<x INT64>, n:INT64", [{"n": 2, "r": {}}, {}])
    work.run()
    assert work.rows("FROM out ORDER BY n") == [(1, {"x": 1}), (2, {"x": None}), (None, None)]


def test_flatten_gives_null_for_a_field_that_an_input_lacks(work):
    flatten(work, "r:STRUCT<y STRING>, z:BOOL", [{"r": {"y": "a"}, "z": True}, {}])
    work.run()
    assert work.rows("FROM out ORDER BY n, z") == [
        (1, {"x": 1, "y": None}, None),
        (None, {"x": None, "y": "a"}, True),
        (None, None, None),
    ]


@pytest.mark.parametrize(
    ("schema", "said"),
    [
        ("n:STRING, r:STRUCT<x INT64>", "has `n` as STRING, not INT64"),
        ("n:INT64, r:STRUCT<x DATE>", "has `r.x` as DATE, not INT64"),
    ],
)
def test_flatten_names_the_field_that_differs(work, schema, said):
    flatten(work, schema, [{}])
    assert said in work.refusal()


@pytest.mark.parametrize("timestamp", ["t", "epoch_ms(t * 1000)", "t + 0.5"])
def test_assigned_timestamps_decide_the_windows(work, timestamp):
    records = [{"t": 70}, {"t": -1}, {"t": 10}, {}, {"t": 59}]
    steps = (
        step("Filter", keep="t IS DISTINCT FROM -1"),
        step("AssignTimestamps", timestamp=timestamp),
    )
    got = through(work, "t:INT64", records, *steps, COUNT_BY_MINUTE)
    assert got.column("n") == [1, 2]
    assert got.reasons == [f"the event time `{timestamp}` is missing"]


def test_a_time_can_be_assigned_from_text(work):
    records = [{"end": time} for time in ("2026-03-20T12:00:10+02:00", "soon", "2026-03-20 10:00")]
    assign = step("AssignTimestamps", timestamp="end")
    got = through(work, "end:STRING", records, assign, mapping(t="1"), COUNT_BY_MINUTE)
    assert got.column("n") == [2]
    assert len(got.reasons) == 1 and "soon" in got.reasons[0]


def test_the_sources_watermark_makes_no_assigned_time_late(work):
    records = [{"sent": 1000 * number, "t": 5} for number in range(50_000)]
    event_time = {"field": "sent", "unit": "s", "max_delay": "1s"}
    work.pipeline(
        read(work, "sent:INT64, t:INT64", records, event_time=event_time),
        step("AssignTimestamps", timestamp="t"),
        COUNT_BY_MINUTE,
        to_table("out"),
    )
    work.run()
    assert work.rows("FROM out") == [(50_000,)]


def test_a_stream_needs_its_event_time_at_the_source(work):
    source = read(work, "t:INT64", [], watch=True)
    work.pipeline(source, step("AssignTimestamps", timestamp="t"), to_table("out"))
    assert "Set `event_time` on the source" in work.refusal()


@pytest.mark.parametrize(
    ("wrong", "said"),
    [
        (step("Explode", fields=["a", "b"]), "cross_product"),
        (step("Explode", fields="id"), "only a list"),
        (step("Explode", fields=["a", "a"], cross_product=True), "named twice"),
        (step("Partition", by="id", outputs=["x"]), "name of an output"),
        (step("Partition", by="'x'", outputs=["x", "x"]), "name of its own"),
        (step("AssignTimestamps", timestamp="id > 1"), "TIMESTAMP"),
    ],
)
def test_a_wrong_step_is_refused(work, wrong, said):
    assert said in refused(work, LISTS, wrong)
