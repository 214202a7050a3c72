"""Join, GroupByKey and CoGroupByKey."""

import random

import pytest
from support.workspace import step, to_table

MINUTES = {"type": "fixed", "size": "1m"}


def source(work, name, rows, **event_time):
    work.write(f"{name}.jsonl", rows)
    return step(
        "ReadFromJson",
        name=name,
        path=f"{name}.jsonl",
        schema=f"k:INT64, {name}_t:INT64, {name}_id:INT64",
        event_time={"field": f"{name}_t", "unit": "s", **event_time},
    )


def random_source(work, name, **event_time):
    rng = random.Random(name)
    rows = [
        {"k": rng.choice([None, *range(40)]), f"{name}_t": rng.randrange(900), f"{name}_id": n}
        for n in range(700)
    ]
    return source(work, name, rows, **event_time)


def joined(work, sources, join, **sink):
    copies = [
        to_table(each["name"], name=f"Copy{each['name']}", input=each["name"]) for each in sources
    ]
    join["input"] = {each["name"]: each["name"] for each in sources}
    result = to_table("result", name="Result", input=join["type"], **sink)
    work.pipeline(*sources, *copies, join, result, chain=False)


# With an early trigger, a row that has no match yet is emitted and later withdrawn.
@pytest.mark.parametrize("trigger", ["watermark", {"early": {"count": 1}}])
@pytest.mark.parametrize(
    ("kind", "sql"), [("inner", "INNER"), ("left", "LEFT"), ("right", "RIGHT"), ("outer", "FULL")]
)
def test_a_windowed_join_agrees_with_duckdb(work, kind, sql, trigger):
    join = step("Join", windowing={**MINUTES, "trigger": trigger}, type=kind, equalities="k")
    sink = {} if trigger == "watermark" else {"key": ["a_id", "b_id"]}
    joined(work, [random_source(work, "a"), random_source(work, "b")], join, **sink)
    work.run("--threads", 3)
    expected = work.rows(
        f"""SELECT coalesce(a.k, b.k), a_t, a_id, b_t, b_id
            FROM a {sql} JOIN b ON a.k = b.k AND a_t // 60 = b_t // 60 ORDER BY ALL"""
    )
    assert len(expected) > 500
    assert work.rows("FROM result ORDER BY ALL") == expected


def test_three_inputs_join_on_chosen_fields(work):
    join = step(
        "Join",
        type={"outer": ["a"]},
        equalities=[{"a": "a_t", "b": "b_t", "c": "c_t"}],
        fields={"a": ["a_id"], "b": {"second": "b_id"}, "c": ["c_id"]},
    )
    joined(work, [random_source(work, name) for name in "abc"], join)
    work.run()
    assert work.sql("FROM result ORDER BY ALL") == work.sql(
        """SELECT a_id, b_id AS second, c_id
           FROM a LEFT JOIN b ON a_t = b_t LEFT JOIN c ON a_t = c_t ORDER BY ALL"""
    )


def test_co_group_by_key_lists_each_input_and_matches_null_keys(work):
    left = source(work, "a", [{"k": 1, "a_t": 0, "a_id": 7}, {"a_t": 0, "a_id": 8}])
    right = source(work, "b", [{"b_t": 5, "b_id": 9}, {"k": 2, "b_t": 6}])
    joined(work, [left, right], step("CoGroupByKey", key="k", value={"a": "a_id"}))
    work.run()
    assert work.sql("FROM result ORDER BY k") == [
        {"k": 1, "a": [7], "b": []},
        {"k": 2, "a": [], "b": [{"b_t": 6, "b_id": None}]},
        {"k": None, "a": [8], "b": [{"b_t": 5, "b_id": 9}]},
    ]


def test_group_by_key_keeps_every_row_as_sessions_merge(work):
    times = list(range(2000))
    random.Random(1).shuffle(times)
    rows = source(work, "a", [{"k": time // 1000, "a_t": time} for time in times])
    group = step("GroupByKey", windowing={"type": "sessions", "gap": 2}, key="k", value="a_t")
    work.pipeline(rows, group, to_table("result"))
    work.run()
    assert work.rows('SELECT k, list_sort("values") FROM result ORDER BY k') == [
        (0, list(range(1000))),
        (1, list(range(1000, 2000))),
    ]


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"equalities": "a_id"}, "`a_id`"),
        ({"equalities": [{"a": "k"}]}, "leaves out `b`"),
        ({"equalities": "k", "type": "lfet"}, "Did you mean `left`?"),
        ({"equalities": "k", "fields": {"c": ["k"]}}, "`c`"),
    ],
)
def test_a_wrong_join_is_refused(work, config, words):
    joined(work, [source(work, name, []) for name in "ab"], step("Join", **config))
    assert words in work.refusal()


def test_a_name_that_is_taken_gets_a_number(work):
    sources = [
        source(work, name, [{"k": k, f"{name}_t": 0, f"{name}_id": 7}])
        for k, name in enumerate("abc")
    ]
    same_id = [{name: f"{name}_id" for name in "abc"}]
    joined(work, sources, step("Join", equalities=same_id, fields={"c": ["k"]}))
    assert "that of `b` is named `k0`" in work.call("run", "pipeline.yaml").stderr
    assert work.sql("SELECT k, k0, k1 FROM result") == [{"k": 0, "k0": 1, "k1": 2}]


@pytest.mark.parametrize("links", ["ab ac", "ab cd bc"])
def test_equalities_in_pairs_can_join_many_inputs_on_one_key(work, links):
    names = sorted(set(links) - {" "})
    rows = {name: [{"k": 1, f"{name}_t": 0, f"{name}_id": 7}] for name in names}
    pairs = [dict.fromkeys(pair, "k") for pair in links.split()]
    join = step("Join", input={name: name for name in names}, equalities=pairs)
    sources = [source(work, name, rows[name]) for name in names]
    work.pipeline(*sources, join, to_table("result", input="Join"), chain=False)
    work.run()
    assert work.rows("SELECT k, a_id, b_id, c_id FROM result") == [(1, 7, 7, 7)]
