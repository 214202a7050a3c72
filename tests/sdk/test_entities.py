import json
import random

import pytest
from support.workspace import step, to_table

WHOLE = "count(*) = max(parts)"


def part(parcel, number, parts, time=None):
    return {"parcel": parcel, "n": number, "parts": parts, "t": number if time is None else time}


def build(work, source=None, **config):
    time = {"field": "t", "unit": "s", "max_delay": "10s"}
    schema = "parcel:STRING, n:INT64, parts:INT64, t:INT64"
    work.pipeline(
        step("ReadFromJson", path="in/*.jsonl", schema=schema, event_time=time, **source or {}),
        step("BuildEntities", **{"key": "parcel", "complete": WHOLE, **config}),
        to_table("parcels"),
    )


def parcels(work):
    return work.rows("SELECT parcel, [e.n FOR e IN events] FROM parcels ORDER BY ALL")


@pytest.mark.parametrize("threads", [1, 3])
def test_shuffled_and_repeated_events_make_each_entity_once(work, threads):
    rng = random.Random(threads)
    sizes = {f"p{number:03}": rng.randrange(1, 9) for number in range(300)}
    events = [part(name, n, size) for name, size in sizes.items() for n in range(size)]
    events += rng.sample(events, 400)
    rng.shuffle(events)
    work.write("in/a.jsonl", events)
    build(work)
    assert work.run("--threads", threads)["duplicates"] == 400
    assert parcels(work) == [(name, list(range(size))) for name, size in sizes.items()]


def test_every_event_of_an_entity_that_times_out_is_a_dead_letter_with_its_bytes(work):
    slow = [part("slow", 0, 3), part("slow", 1, 3), part("slow", 2, 3, time=101)]
    work.write("in/a.jsonl", [*slow[:2], part("quick", 0, 1, time=100), slow[2]])
    build(work, timeout="1m")
    work.run()
    assert parcels(work) == [("quick", [0])]
    letters = work.rows("SELECT decode(raw), position, reason FROM dead_letters ORDER BY position")
    assert [(json.loads(raw), line) for raw, line, _ in letters] == list(
        zip(slow, [1, 2, 4], strict=True)
    )
    assert all("timed out incomplete" in reason for *_, reason in letters)


def test_an_id_decides_what_is_a_repeat(work):
    work.write("in/a.jsonl", [part("p", 0, 2), part("p", 0, 2, time=5), part("p", 1, 2)])
    build(work, id="n")
    assert work.run()["duplicates"] == 1
    assert parcels(work) == [("p", [0, 1])]


def test_a_condition_that_fails_or_is_never_met_costs_only_that_entity(work):
    endless = [part("3", n, 9) for n in range(3)]
    work.write("in/a.jsonl", [part("1", 0, 1), part("x", 0, 1), part("2", 0, 1), *endless])
    build(work, complete=f"parcel::INT > 0 AND {WHOLE}", max_events=3)
    letters = work.run()["dead_letters"]
    assert (letters["error"], letters["invalid"]) == (1, 3)
    assert parcels(work) == [("1", [0]), ("2", [0])]


def test_an_entity_and_its_repeats_are_remembered_across_runs(work):
    build(work, source={"watch": True}, timeout="1h")
    for name, events in {"a": [1], "b": [1, 0], "c": [0, 1]}.items():
        work.write(f"in/{name}.jsonl", [part("p", n, 2) for n in events])
        report = work.run("--catch-up")
    assert (parcels(work), report["duplicates"]) == ([("p", [0, 1])], 3)


@pytest.mark.parametrize(
    ("source", "config", "words"),
    [
        ({}, {"complete": "n = 3"}, "as after HAVING"),
        ({}, {"complete": "count(*)"}, "must be a BOOL"),
        ({}, {"key": "parcle"}, "Did you mean `parcel`"),
        ({}, {"remember": "1h"}, "Give both"),
        ({"watch": True}, {}, "Give a `timeout`"),
    ],
)
def test_a_wrong_step_is_refused(work, source, config, words):
    work.write("in/a.jsonl", [part("p", 0, 1)])
    build(work, source, **config)
    assert words in work.refusal()


def test_an_event_without_its_id_is_a_dead_letter_and_not_a_duplicate(work):
    work.write("in/a.jsonl", [part("p", None, 1, time=1), part("p", None, 1, time=2)])
    build(work, id="n")
    assert work.run()["duplicates"] == 0
    reasons = work.rows("SELECT reason FROM dead_letters")
    assert reasons == [("`n` is missing, and duplicates are found by it",)] * 2
