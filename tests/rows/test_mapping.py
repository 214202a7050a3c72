"""MapToFields, Filter and Validate."""

import json

import pytest
from support.rows import mapping, read, refused, through
from support.workspace import eventually, step, to_table


def test_append_keeps_fields_and_drop_lets_one_be_replaced(work):
    fields = {"n": "n * 2", "was": {"expression": "n"}, "one": 1}
    change = step("MapToFields", append=True, drop=["n", "junk"], fields=fields)
    got = through(work, "n:INT64, junk:STRING, s:STRING", [{"n": 2, "s": "a"}], change)
    assert list(got.rows[0].items()) == [("s", "a"), ("n", 4), ("was", 2), ("one", 1)]


def test_a_path_into_a_missing_record_is_null(work):
    records = [{"p": {"geo": {"lat": 1}}}, {"p": {}}, {}]
    schema = "p:STRUCT<geo STRUCT<lat INT64 NOT NULL>>"
    got = through(work, schema, records, mapping(named="p.geo.lat", computed="p.geo.lat + 0"))
    assert got.column("named") == got.column("computed") == [1, None, None]


def test_fields_that_sql_cannot_name_can_be_renamed(work):
    records = [{"userId": 1, "userid": 2, "order": 3}]
    rename = mapping(first="userId", second="userid", third="order", more='"order" + 1')
    got = through(work, "userId:INT64, userid:INT64, order:INT64", records, rename)
    assert got.rows == [{"first": 1, "second": 2, "third": 3, "more": 4}]


def test_filter_drops_false_and_null_and_sets_failures_aside(work):
    records = [{"n": 1}, {"n": 9}, {"n": None}, {"n": 0}]
    got = through(work, "n:INT64", records, step("Filter", name="Keep", keep="6 / n > 1"))
    assert got.rows == [{"n": 1}]
    assert got.reasons == ["division by zero in `6 / n > 1`"]
    line = got.report["steps"]["Keep"]
    assert (line["in"], line["accepted"], line["filtered"]) == (4, 1, 2)


def test_filter_withdraws_a_row_whose_new_version_it_drops(work):
    work.pipeline(
        read(work, "k:STRING", [{"k": "a"}, {"k": "b"}], watch=True),
        step(
            "Combine",
            windowing={"type": "global", "trigger": {"early": "10ms"}},
            group_by=["k"],
            combine={"n": {"value": "k", "fn": "count"}},
        ),
        step("Filter", keep="n < 2"),
        to_table("rare", key=["k"]),
    )

    def keys():
        query = "SELECT k FROM rare ORDER BY k"
        answer = work.call("sql", "warehouse.duckdb", query, "--format", "csv", status=None)
        return answer.stdout.split()[1:]

    work.start("run", "pipeline.yaml", "--checkpoint-interval", "50ms")
    eventually(lambda: keys() == ["a", "b"])
    with open(work.path / "in.jsonl", "a") as file:
        file.write('{"k": "a"}\n')
    eventually(lambda: keys() == ["b"])


def test_validate_gives_the_reason_of_the_first_rule_broken(work):
    rules = [
        {"check": "n <> 0", "reason": "{who.name} has n = {n}"},
        {"check": "12 // n > 2", "reason": "too large: {n}"},
        "s::INTEGER > 0",
    ]
    records = [
        {"n": 1, "s": "1"},
        {"n": 0, "s": "x", "who": {"name": "Ann"}},
        {"s": "1"},
        {"n": 6, "s": "x"},
        {"n": 1, "s": "0"},
        {"n": 1, "s": "x"},
    ]
    schema = "n:INT64, s:STRING, who:STRUCT<name STRING>"
    got = through(work, schema, records, step("Validate", rules=rules))
    assert got.column("n") == [1]
    assert got.reasons == [
        "Ann has n = 0",
        "NULL has n = NULL",
        "too large: 6",
        "`s::INTEGER > 0` is not true",
        "cannot cast 'x' to INTEGER in `s::INTEGER > 0`",
    ]
    assert (got.report["dead_letters"]["invalid"], got.report["dead_letters"]["error"]) == (4, 1)


def test_a_dead_letter_holds_the_row_as_it_reached_the_step(work):
    through(work, "n:INT64", [{"n": 1}, {"n": 2}], mapping(m="n - 1"), mapping(q="1 / m"))
    [(raw, element)] = work.rows("SELECT decode(raw), element::VARCHAR FROM dead_letters")
    assert (json.loads(raw), json.loads(element)) == ({"n": 1}, {"m": 0})


def test_error_handling_gets_the_typed_row(work):
    errors = {"output": "bad"}
    work.pipeline(
        read(work, "n:INT64", [{"n": 0}, {"n": 1}], name="Read"),
        step("MapToFields", name="M", input="Read", fields={"q": "1 / n"}, error_handling=errors),
        to_table("good", name="Good", input="M"),
        to_table("bad", name="Bad", input="M.bad"),
        chain=False,
    )
    work.run()
    assert work.rows("SELECT element.n, msg FROM bad") == [(0, "division by zero in `1 / n`")]
    assert work.rows("FROM good") == [(1,)]


@pytest.mark.parametrize(
    ("wrong", "said"),
    [
        (step("MapToFields", append=True, fields={"runs": "1"}), "drop: [runs]"),
        (step("MapToFields", drop=["runs"], fields={"n": "1"}), "append: true"),
        (step("MapToFields", append=True, drop=["rnus"]), "Did you mean `runs`?"),
        (step("MapToFields", fields={}), "no fields"),
        (step("MapToFields", language="javascript", fields={"n": "runs"}), "`sql` or `python`"),
        (
            step("MapToFields", fields={"n": {"callable": "lambda row: 1"}}),
            "needs `language: python`",
        ),
        (step("Filter", keep="runs"), "must be true or false"),
        (step("Validate", rules=[]), "at least one"),
        (step("Validate", rules=[{"check": "true", "reason": "{rusn}"}]), "Did you mean `runs`?"),
        (step("Validate", rules=[{"check": "true", "reson": "x"}]), "Did you mean `reason`?"),
    ],
)
def test_a_wrong_step_is_refused(work, wrong, said):
    assert said in refused(work, "runs:INT64", wrong)
