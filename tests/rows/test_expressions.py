"""What SQL expressions compute, and how they fail one row at a time."""

import contextlib
import itertools
import json
import math
import random

import pytest
from support.rows import mapping, read, refused, through
from support.workspace import step, to_table


def numbered(*records):
    return [{"id": number, **record} for number, record in enumerate(records)]


def test_division_by_zero_and_nan_are_dead_letters_and_the_json_is_strict(work):
    lines = ['{"a":6,"b":3}', '{"a":1,"b":0}', '{"a":0,"b":0}', '{"a":NaN,"b":1}', '{"a":8,"b":2}']
    source = read(work, "a:FLOAT64, b:FLOAT64", "\n".join(lines))
    work.pipeline(source, mapping(ratio="a / b"), step("WriteToJson", path="out/ratios.jsonl"))
    work.run()

    written = "".join(file.read_text() for file in (work.path / "out").glob("ratios*"))
    parsed = [json.loads(line, parse_constant=pytest.fail) for line in written.splitlines()]
    assert parsed == [{"ratio": 2.0}, {"ratio": 4.0}]
    letters = work.sql(
        "SELECT kind, decode(raw) AS raw, reason FROM dead_letters ORDER BY position"
    )
    assert [letter["kind"] for letter in letters] == ["error", "error", "malformed"]
    assert [letter["raw"] for letter in letters] == lines[1:4]
    assert letters[0]["reason"] == "division by zero in `a / b`"


@pytest.mark.parametrize(
    ("expression", "value", "reason"),
    [
        ("12 // n", 3, "division by zero"),
        ("13 % n", 1, "division by zero"),
        ("coalesce(1 / n, -1)", 0.25, "division by zero"),
        ("(1.5 / n::DECIMAL(9, 2))::DOUBLE", 0.375, "division by zero"),
        ("list_transform([8], lambda x: x // n)", [2], "division by zero"),
        ("{'inner': 8 // n}", {"inner": 2}, "division by zero"),
        ("s::INTEGER", 20, "cannot cast '7kg' to INTEGER"),
        ("[s]::INTEGER[]", [20], "7kg"),
        ("year(strptime(s, '%y'))", 2020, "'7kg' does not fit the format %y"),
        ("CASE WHEN n = 0 THEN error('no ' || s) ELSE n END", 4, "no 7kg"),
        ("9223372036854775807 + (4 - n) - 9223372036854775800", 7, "Overflow"),
        ("round(ln(n))", 1, "logarithm of zero"),
    ],
)
def test_a_failure_costs_only_its_row(work, expression, value, reason):
    records = numbered({"n": 4, "s": "20"}, {"n": 0, "s": "7kg"}, {"n": 4, "s": "20"})
    got = through(work, "id:INT64, n:INT64, s:STRING", records, mapping(id="id", v=expression))
    assert got.rows == [{"id": 0, "v": value}, {"id": 2, "v": value}]
    assert len(got.reasons) == 1
    assert reason in got.reasons[0]


def test_null_and_guarded_operations_do_not_fail(work):
    fields = mapping(
        of_null="nothing / n",
        by_null="n / nothing",
        cast_null="nothing::VARCHAR::DATE",
        by_case="CASE WHEN n <> 0 THEN 1 / n END",
        by_and="n <> 0 AND 1 / n > 1",
        by_or="n = 0 OR 1 / n > 1",
        by_nullif="1 / nullif(n, 0)",
        by_try="try(1 / n)",
        by_try_cast="try_cast(s AS INTEGER)",
    )
    got = through(work, "n:INT64, s:STRING, nothing:INT64", [{"n": 0, "s": "x"}], fields)
    assert got.reasons == []
    assert {name: value for name, value in got.rows[0].items() if value is not None} == {
        "by_and": False,
        "by_or": True,
    }


def test_a_random_operand_is_drawn_once(work):
    sample = step("Filter", keep="random() < 0.5 AND abs(n) = 1")
    got = through(work, "n:INT64", [{"n": 1}] * 2000, sample)
    assert 800 < len(got.rows) < 1200


def random_condition(dice, depth):
    """SQL, and a function that gives its value from left to right, or raises as it would fail."""
    if depth == 0:
        name = dice.choice("abc")
        sql, test = dice.choice(
            [
                (f"{name} = 0", lambda n: n == 0),
                (f"{name} > 0", lambda n: n > 0),
                (f"4 // {name} = 2", lambda n: 4 // n == 2),
                (f"ln({name}) > 0", lambda n: math.log(n) > 0),
            ]
        )
        return sql, lambda row: None if row[name] is None else test(row[name])
    word, decisive = dice.choice([("AND", False), ("OR", True)])
    parts = [random_condition(dice, dice.randrange(depth)) for _ in range(dice.randint(2, 3))]

    def value(row):
        seen = []
        for _, part in parts:
            seen.append(part(row))
            if seen[-1] is decisive:
                return decisive
        return None if None in seen else not decisive

    return "(" + f" {word} ".join(sql for sql, _ in parts) + ")", value


@pytest.mark.parametrize("seed", range(12))
def test_and_and_or_go_from_left_to_right(work, seed):
    sql, value = random_condition(random.Random(seed), depth=4)
    triples = itertools.product([None, 0, 1, 2], repeat=3)
    records = numbered(*(dict(zip("abc", triple, strict=True)) for triple in triples))
    expected = []
    for record in records:
        with contextlib.suppress(ZeroDivisionError, ValueError):
            expected.append({"id": record["id"], "v": value(record)})
    got = through(work, "id:INT64, a:INT64, b:INT64, c:INT64", records, mapping(id="id", v=sql))
    assert got.rows == expected


def test_guarding_changes_no_value(work):
    expressions = [
        "-7 // n + -n % n - (-1) ** 2",
        "1e3 / n + 0.1 + 1e-320 + 12345678901234567890123",
        "(n / n)::DECIMAL(9, 3) * 1.50",
        "s::DATE + INTERVAL (8 // n) DAY - INTERVAL '1 hour'",
        "extract(year FROM s::DATE) // n",
        "date_trunc('month', s::TIMESTAMP AT TIME ZONE 'Asia/Tokyo')::VARCHAR",
        "s[2:8 // n] || s[:n] || [1, 2, 3][1:3:2][n // n] || E'it''s\\n' || $$\"$$",
        "s NOT LIKE '%!_%' ESCAPE '!' AND s SIMILAR TO '2.*' AND 'A' COLLATE NOCASE = lower('a')",
        "n IS DISTINCT FROM n / n AND n NOT IN (1, 3) AND n NOT BETWEEN 5 AND 6 AND n IN [4]",
        "{'a b': n / n, 'select': [x // n FOR x IN [4, 8] IF x > 4]}",
        "struct_insert({'a': 1}, b := n // n).b",
        "MAP {'k': n // n}['k']",
        "('{\"a\": [4, null]}'::JSON ->> '$.a[0]')::INT // n",
        "(json_object('a', n + NULL) -> 'a')::INT",
        "CASE n // n WHEN 1 THEN 'one' END",
        "s.replace('-', '').substr(n // n, 4)::INT",
        "trim(BOTH '2' FROM s) || position('-' IN s) // n",
        "to_days(8) / n",
        "'\\x00\\xFF'::BLOB || (n // n)::VARCHAR::BLOB",
        "divide(9, n) + mod(9, n) + fmod(9, n) + fdiv(9, n)",
        "n::BOOLEAN AND NOT (n // n)::BOOLEAN IS NULL -- comment",
    ]
    fields = {f"e{number}": f"({text}\n)::VARCHAR" for number, text in enumerate(expressions)}
    got = through(work, "n:INT64, s:STRING", [{"n": 4, "s": "2026-03-20"}], mapping(**fields))
    items = ", ".join(f"{text} AS {name}" for name, text in fields.items())
    assert got.rows == work.sql(f"SELECT {items} FROM (SELECT 4::BIGINT AS n, '2026-03-20' AS s)")


@pytest.mark.parametrize("seed", range(2))
def test_random_failures_match_a_row_at_a_time_model(work, seed):
    dice = random.Random(seed)
    records = [
        {
            "id": number,
            "keep": dice.random() < 0.8,
            "n": dice.randrange(20),
            "s": "x" if dice.random() < 0.05 else str(number),
            "root": -1 if dice.random() < 0.003 else 9,
        }
        for number in range(12_000)
    ]
    fields = mapping(
        id="id", q="id // n", parsed="s::BIGINT", r="sqrt(root)", parts="{'l': [s, s || '!']}"
    )
    schema = "id:INT64, keep:BOOL, n:INT64, s:STRING, root:INT64"
    got = through(work, schema, records, step("Filter", keep="keep"), fields, order="id")

    kept = [each for each in records if each["keep"]]
    good = [each for each in kept if each["n"] and each["s"] != "x" and each["root"] > 0]
    assert got.rows == [
        {
            "id": each["id"],
            "q": each["id"] // each["n"],
            "parsed": each["id"],
            "r": 3,
            "parts": {"l": [each["s"], each["s"] + "!"]},
        }
        for each in good
    ]
    assert len(got.reasons) == len(kept) - len(good)


def test_every_type_survives_an_expression(work):
    schema = (
        "b:BOOL, i:INT64, f:FLOAT64, d:NUMERIC, s:STRING, y:BYTES, day:DATE, t:TIME, at:TIMESTAMP, "
        "r:STRUCT<x INT64, tags ARRAY<STRING>>, l:ARRAY<STRUCT<n INT64>>"
    )
    full = {
        "b": True,
        "i": -(2**63),
        "f": 0.1,
        "d": "12345678901234567890.123456789",
        "s": "żółw, and more than twelve bytes",
        "y": "AP8=",
        "day": "1969-12-31",
        "t": "23:59:59.000001",
        "at": "2026-03-20T10:00:00.000001Z",
        "r": {"x": None, "tags": ["a", None]},
        "l": [{"n": 1}, None],
    }
    computed = {f"{name}2": f'if(random() < 2, "{name}", NULL)' for name in full}
    work.pipeline(
        read(work, schema, [full, {}, {"i": 0}, full]),
        step("Filter", keep="i IS DISTINCT FROM 0"),
        step("MapToFields", append=True, fields=computed),
        to_table("out"),
    )
    work.run()
    rows = work.sql("FROM out")
    assert len(rows) == 3
    for row in rows:
        assert [row[f"{name}2"] for name in full] == [row[name] for name in full]


def test_times_are_utc_whatever_the_machine_says(work, monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Kolkata")
    records = [{"s": "2026-03-20T10:00:00+02:00"}, {"s": "2026-03-20T10:00:00"}]
    got = through(work, "s:STRING", records, mapping(hour="hour(s::TIMESTAMPTZ)"))
    assert got.column("hour") == [8, 10]


def test_a_variable_stays_a_value(work):
    name = "x' OR true --"
    got = through(
        work,
        "s:STRING",
        [{"s": name}, {"s": "other"}],
        step("Filter", keep="s = '{{ name }}'"),
        flags=["--var", f"name={name}"],
    )
    assert got.rows == [{"s": name}]


@pytest.mark.parametrize(
    ("expression", "said"),
    [
        ("runs_scord + 1", "Did you mean `runs_scored`?"),
        ("playr.country", "Did you mean `player`?"),
        ("player.contry", "country"),
        ("uper(bowler)", "upper"),
        ('bowler = "Ali"', "single quotes"),
        ("order + 1", 'write that field as "order"'),
        ("runs_scored +", "syntax error"),
        ("bowler + 1", "+(VARCHAR, INTEGER"),
        ("sum(runs_scored)", "Combine"),
        ("lag(runs_scored) OVER ()", "Sql step"),
        ("unnest([1, 2])", "Explode"),
        ("*", "append: true"),
        ("1, 2", "more than one expression"),
        ("1; SELECT 2", "exactly one"),
        ("(SELECT content FROM read_text('in.jsonl'))", "subquery"),
        ("1 FROM 'in.jsonl'", "more than one expression"),
        ("1" + " + 1" * 300, "nested more than 250"),
        ("'" + "x" * 300_000 + "'", "longer than 256"),
    ],
    ids=lambda text: text[:24],
)
def test_a_wrong_expression_is_refused_with_its_place_and_the_mend(work, expression, said):
    schema = "runs_scored:INT64, bowler:STRING, order:INT64, player:STRUCT<country STRING>"
    message = refused(work, schema, mapping(fine="bowler", wrong=expression))
    assert said in message
    assert expression[:20] in message
    lines = (work.path / "pipeline.yaml").read_text().splitlines()
    line = next(number for number, text in enumerate(lines, 1) if "wrong:" in text)
    assert f"pipeline.yaml:{line}" in message


def test_a_null_test_sees_a_missing_record_and_a_missing_field(work):
    shapes = [{}, {"r": None}, {"r": {}}, {"r": {"s": {}}}, {"r": {"s": {"n": 1}, "t": [2]}}]
    records = numbered(*random.Random(3).choices(shapes, k=100))
    tests = [
        f"{path} {test}"
        for path in ("id", "r", "r.s", "r.s.n", "r.t")
        for test in ("IS NULL", "is not null")
    ]
    fields = {f"plain_{n}": test for n, test in enumerate(tests)}
    # DuckDB computes these.
    fields |= {f"computed_{n}": f"({test}) AND true" for n, test in enumerate(tests)}
    schema = "id:INT64, r:STRUCT<s STRUCT<n INT64>, t ARRAY<INT64>>"
    found = through(work, schema, records, mapping(id="id", **fields))
    assert found.column("plain_6") == ["t" not in (each.get("r") or {}) for each in records]
    for n in range(len(tests)):
        assert found.column(f"plain_{n}") == found.column(f"computed_{n}"), tests[n]
