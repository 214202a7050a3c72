"""Combine's functions, against DuckDB's answers for the same rows."""

import random

import pytest
from support.workspace import step, to_table


def combine(work, rows, schema, *flags, **config):
    work.write("in.jsonl", rows)
    read = step("ReadFromJson", path="in.jsonl", schema=schema)
    work.pipeline(read, step("Combine", **config), to_table("result"))
    return work.run(*flags)


def with_n(name, value, n):
    return {"value": value, "fn": {"type": name, "config": {"n": n}}}


def random_rows(count, keys):
    rng = random.Random(keys)

    def sometimes(value):
        return None if rng.random() < 0.1 else value

    return [
        {
            "k": sometimes(f"key {rng.randrange(keys)}"),
            "i": sometimes(rng.randint(-50, 50)),
            "f": sometimes(rng.randint(-400, 400) / 4),
            "d": sometimes(f"{rng.randint(-999, 999) / 100:.2f}"),
            "b": sometimes(rng.random() < 0.9),
            "s": sometimes(rng.choice(["", "a", "ab", "b", "żółw"]) * rng.randint(1, 9)),
            "day": sometimes(f"2026-03-{rng.randint(1, 28):02}"),
        }
        for _ in range(count)
    ]


FUNCTIONS = {
    "rows": ("count(*)", "count(*)"),
    "present": ("count(i)", "count(i)"),
    "sum_i": ("sum(i)", "sum(i)"),
    "sum_f": ("sum(f)", "sum(f)"),
    "sum_d": ("sum(d)", "sum(d)"),
    "sum_b": ("sum(b)", "sum(b::INT)"),
    "mean_f": ("avg(f)", "avg(f)"),
    "min_i": ("min(i)", "min(i)"),
    "max_d": ("max(d)", "max(d)"),
    "min_s": ("min(s)", "min(s)"),
    "max_s": ("max(s)", "max(s)"),
    "max_day": ("max(day)", "max(day)"),
    "any_b": ({"value": "b", "fn": "any"}, "bool_or(b)"),
    "all_b": ({"value": "b", "fn": "all"}, "bool_and(b)"),
    "distinct_s": ("count(DISTINCT s)", "count(DISTINCT s)"),
    "about_i": ("approx_count_distinct(i)", "count(DISTINCT i)"),
    "top_i": (with_n("top", "i", 3), "coalesce(max(i, 3), [])"),
    "bottom_s": (with_n("bottom", "s", 2), "coalesce(min(s, 2), [])"),
}


# Few keys are combined before the exchange, and many keys after it.
@pytest.mark.parametrize(("keys", "threads"), [(5, 1), (5, 4), (4000, 3)])
def test_every_function_agrees_with_duckdb(work, keys, threads):
    work.write("in.jsonl", random_rows(20_000, keys))
    schema = "k:STRING, i:INT64, f:FLOAT64, d:NUMERIC, b:BOOL, s:STRING, day:DATE"
    ours = {name: pair[0] for name, pair in FUNCTIONS.items()}
    work.pipeline(
        step("ReadFromJson", name="Read", path="in.jsonl", schema=schema),
        step("Combine", input="Read", group_by="k", combine=ours),
        to_table("result", name="Result", input="Combine"),
        to_table("source", name="Source", input="Read"),
        chain=False,
    )
    work.run("--threads", threads)
    theirs = ", ".join(f'{pair[1]} AS "{name}"' for name, pair in FUNCTIONS.items())
    expected = work.sql(f"SELECT k, {theirs} FROM source GROUP BY k ORDER BY k")
    assert len(expected) > keys * 0.9
    assert work.sql("FROM result ORDER BY k") == expected


def test_without_a_key_the_whole_input_is_one_group(work):
    combine(work, [{"v": 1}, {"v": 2}, {"v": 6}], "v:INT64", combine={"v": "mean", "n": "count"})
    assert work.sql("FROM result") == [{"v": 3.0, "n": 3}]


@pytest.mark.parametrize(("language", "count"), [("generic", 2), ("sql", 1)])
def test_count_skips_nulls_only_in_sql(work, language, count):
    counted = {"n": {"value": "v", "fn": "count"}}
    combine(work, [{"v": 1}, {"v": None}], "v:INT64", combine=counted, language=language)
    assert work.rows("FROM result") == [(count,)]


def test_lists_keep_the_order_of_the_source(work):
    rows = [{"v": n if n % 7 else None, "tags": [n] * (n % 3)} for n in range(3000)]
    properties = {"v": {"type": "integer"}, "tags": {"type": "array", "items": {"type": "integer"}}}
    schema = {"type": "object", "properties": properties}
    combine(work, rows, schema, "--threads", 3, combine={"v": "group", "tags": "concat"})
    assert work.rows("FROM result") == [
        ([row["v"] for row in rows], [tag for row in rows for tag in row["tags"]])
    ]


def test_latest_goes_by_event_time(work):
    work.write("in.jsonl", [{"t": 5, "v": "b"}, {"t": 9, "v": "c"}, {"t": 1, "v": "a"}])
    work.pipeline(
        step("ReadFromJson", path="in.jsonl", event_time={"field": "t", "unit": "s"}),
        step("Combine", combine={"v": "latest"}),
        to_table("result"),
    )
    work.run()
    assert work.rows("FROM result") == [("c",)]


def test_sketches_are_close_on_many_values(work):
    values = list(range(100_001))
    random.Random(1).shuffle(values)
    sketches = {"n": "approx_count_distinct(v)", "q": with_n("approx_quantiles", "v", 5)}
    combine(work, [{"v": value} for value in values], "v:INT64", combine=sketches)
    [(count, quartiles)] = work.rows("FROM result")
    assert count == pytest.approx(100_001, rel=0.03)
    assert (quartiles[0], quartiles[-1]) == (0, 100_000)
    assert quartiles == pytest.approx([0, 25_000, 50_000, 75_000, 100_000], abs=1000)


def test_a_sum_that_overflows_is_a_dead_letter_for_its_key_alone(work):
    most = 2**63 - 1
    terms = {"over": [most, 1], "back": [most, most, -most], "small": [1, 2]}
    rows = [{"k": key, "v": value} for key, values in terms.items() for value in values]
    combine(work, rows, "k:STRING, v:INT64", group_by="k", combine={"v": "sum"})
    assert work.rows("FROM result ORDER BY k") == [("back", most), ("small", 3)]
    [(kind, reason)] = work.rows("SELECT kind, reason FROM dead_letters")
    assert kind == "error"
    assert '"over"' in reason and "does not fit INT64" in reason


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"combine": {"runs": "summ"}}, "Did you mean `sum`?"),
        ({"combine": {"n": {"value": "rnus", "fn": "count"}}}, "Did you mean `runs`?"),
        ({"combine": {"runs": "sum"}, "group_by": "bowlr"}, "Did you mean `bowler`?"),
        ({"combine": {"bowler": "sum"}}, "`sum` takes a number or a BOOL"),
        ({"combine": {"runs": "concat"}}, "`concat` takes lists"),
        ({"combine": {"runs": "top"}}, "needs an `n`"),
        ({"combine": {"rate": "sum(runs) / count(*)"}}, "MapToFields"),
        ({"combine": {"bowler": "max"}, "group_by": "bowler"}, "two fields named `bowler`"),
    ],
)
def test_a_wrong_combine_is_refused_with_the_mend(work, config, words):
    create = step("Create", elements=[{"bowler": "a", "runs": 1}])
    work.pipeline(create, step("Combine", **config), to_table("result"))
    refusal = work.refusal()
    assert words in refusal
    assert "pipeline.yaml:" in refusal
