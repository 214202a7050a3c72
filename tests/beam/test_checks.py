"""ValidateWithSchema, AssertEqual, LogForTesting, `threshold` and the generic language."""

import random

import jsonschema
import pytest
from support.rows import mapping, read, refused, through
from support.workspace import eventually, step, to_table

RULES = {
    "type": "object",
    "required": ["n"],
    "$defs": {"small": {"type": "integer", "minimum": 0, "exclusiveMaximum": 9}},
    "properties": {
        "n": {"$ref": "#/$defs/small"},
        "x": {"type": "integer", "not": {"multipleOf": 3}},
        "s": {"anyOf": [{"enum": ["it's", 1]}, {"pattern": "^ż{2}", "maxLength": 3}]},
        "r": {
            "required": ["a"],
            "properties": {"a": {"oneOf": [{"minimum": 2}, {"const": 3}, {"type": "string"}]}},
        },
        "xs": {"items": {"items": {"$ref": "#/$defs/small"}, "uniqueItems": True}, "maxItems": 1},
    },
}


def test_validate_with_schema_agrees_with_the_jsonschema_library(work):
    dice = random.Random(1)
    choices = {
        "n": [0, 1, 2, 8, 9, -1],
        "x": [1.0, 2.0, 3.0, 1.5],
        "s": ["it's", "żż", "żżżż", "1"],
        "r": [{}, {"a": 2}, {"a": 3}, {"a": 4}],
        "xs": [[], [[1, 2]], [[1, 1]], [[9]], [[], []]],
    }
    records = [
        {"id": number} | {k: dice.choice(v) for k, v in choices.items() if dice.random() < 0.6}
        for number in range(400)
    ]
    schema = "id:INT64, n:INT64, x:FLOAT64, s:STRING, r:STRUCT<a INT64>, xs:ARRAY<ARRAY<INT64>>"
    got = through(work, schema, records, step("ValidateWithSchema", schema=RULES), order="id")
    is_valid = jsonschema.Draft202012Validator(RULES).is_valid
    assert got.column("id") == [record["id"] for record in records if is_valid(record)] != []
    assert {"`n` is missing", "`n` is less than 0", "`r.a` is missing"} <= set(got.reasons)


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        ({"properties": {"n": {"type": "string"}}}, "`n` is INT64"),
        ({"required": ["m"]}, "has no field `m`"),
        ({"patternProperties": {}}, "lacks JSON Schema's `patternProperties`"),
        ({"$ref": "#"}, "refers to itself"),
    ],
)
def test_a_schema_that_cannot_work_is_refused(work, schema, words):
    assert words in refused(work, "n:INT64", step("ValidateWithSchema", schema=schema))


def divide(work, divisors, source=None, **config):
    """Good rows go to the table `out`, and those that failed, as they came, to `failed`."""
    config.setdefault("error_handling", {})["output"] = "bad"
    work.pipeline(
        read(work, "n:INT64", [{"n": n} for n in divisors], **(source or {})),
        step("MapToFields", name="Divide", input="ReadFromJson", fields={"q": "8 // n"}, **config),
        step("StripErrorMetadata", input="Divide.bad"),
        to_table("out", input="Divide.good"),
        to_table("failed", input="StripErrorMetadata"),
        chain=False,
    )


def test_rows_that_break_the_output_schema_join_the_steps_errors(work):
    divide(work, [0, 1, 4], output_schema={"properties": {"q": {"maximum": 4}}})
    work.run()
    assert work.rows("FROM out") == [(2,)]
    assert work.sql("FROM failed ORDER BY n") == [{"n": 0, "q": None}, {"n": None, "q": 8}]


@pytest.mark.parametrize(("threshold", "status"), [(0.25, 0), (0.24, 1)])
def test_a_threshold_fails_the_job_only_once_it_is_passed(work, threshold, status):
    divide(work, [0, 1, 2, 4], error_handling={"threshold": threshold})
    said = work.call("run", "pipeline.yaml", status=status).stderr
    assert ("1 of the 4 rows of `Divide` failed" in said) == (status == 1)


def test_a_streams_threshold_counts_across_restarts(work):
    divide(work, [0] * 600, {"watch": True}, error_handling={"threshold": 0.4})
    work.run("--catch-up", "--threads", 1)
    with open(work.path / "in.jsonl", "a") as file:
        file.write('{"n": 1}\n' * 600)
    job = work.start("run", "pipeline.yaml", "--threads", 3)
    assert eventually(job.poll) == 1
    assert "600 of the 1,200 rows" in (work.path / "job.log").read_text()


@pytest.mark.parametrize(
    ("found", "words"),
    [
        ([2, 1, 1], None),
        ([2, 1], 'got 1 of the row {"n":1}, and expected 2'),
        ([2, 1, 1, 2], 'got 2 of the row {"n":2}, and expected 1'),
        ([2, 1, 1, 3], 'did not expect the row {"n":3}'),
        ([], "got 0 of the row"),
    ],
)
def test_assert_equal(work, found, words):
    expected = step("AssertEqual", elements=[{"n": 1}, {"n": 2}, {"n": 1}])
    work.pipeline(read(work, "n:INT64", [{"n": n} for n in found]), expected)
    said = work.call("run", "pipeline.yaml", status=1 if words else 0).stderr
    assert (words or "Finished") in said


def test_log_for_testing_shows_rows_and_passes_them_on(work):
    log = step("LogForTesting", prefix="seen: ")
    work.pipeline(read(work, "n:INT64", [{"n": 1}]), log, to_table("out"))
    assert 'seen: {"n":1}\n' in work.call("run", "pipeline.yaml").stderr
    assert work.rows("FROM out") == [(1,)]


@pytest.mark.parametrize(("language", "quoted"), [({}, "x"), ({"language": "generic"}, "s")])
def test_the_generic_language(work, language, quoted):
    fields = {
        "text": '"it\'s"',
        "quoted": '"s"',
        "real": 1.5,
        "keyword": "order >= 2",
        "equal": 's == "x"',
        "null_differs": "none != 1",
    }
    generic = step("MapToFields", fields=fields, **language)
    got = through(work, "s:STRING, order:INT64, none:INT64", [{"s": "x", "order": 2}], generic)
    assert list(got.rows[0].values()) == ["it's", quoted, 1.5, True, True, True]
    assert "real:FLOAT64" in work.call("check", "pipeline.yaml").stdout


@pytest.mark.parametrize(
    ("keep", "config", "keeps_null"),
    [
        ("n != 1", {}, True),
        ("s != 'a'", {}, True),
        ('s != "a"', {}, True),
        ("id > 0 AND n+0!=1", {}, True),
        ("NOT (upper(s) == 'A') /* it's so */ AND length('!=') == 2", {}, True),
        ("s != 'a'", {"language": "generic"}, True),
        ("s <> 'a'", {}, False),
        ("n != 1", {"language": "sql"}, False),
    ],
)
def test_a_sign_treats_null_alike_whatever_it_compares(work, keep, config, keeps_null):
    records = [{"id": 1, "n": 1, "s": "a"}, {"id": 2, "n": 2, "s": "b"}, {"id": 3}]
    schema = "id:INT64, n:INT64, s:STRING"
    got = through(work, schema, records, step("Filter", keep=keep, **config))
    assert got.column("id") == ([2, 3] if keeps_null else [2])


def test_sql_takes_names_in_backticks(work):
    got = through(work, "order:INT64", [{"order": 1}], mapping(s="`order` || '`'"))
    assert got.column("s") == ["1`"]


@pytest.mark.parametrize(
    "keeping",
    [
        step("Filter", keep="`order` > {{ least }}"),
        step("Filter", keep="/* it's /* {{ least }} */ `a */ `order` > 1 -- `b"),
        step("Filter", keep="length($$`$$) = 1 AND $$`$$ <> '\"' AND `order` > {{ least }}"),
        step("Validate", rules=["`order` > {{ least }}"]),
        step("Sql", query="SELECT `order` FROM PCOLLECTION WHERE `order` > {{ least }}"),
    ],
)
def test_backticks_work_beside_variables_comments_and_dollar_quotes(work, keeping):
    records = [{"order": 1}, {"order": 2}]
    total = step("Combine", combine={"total": "sum(`order`)"})
    got = through(work, "order:INT64", records, keeping, total, flags=("--var", "least=1"))
    assert got.column("total") == [2]


def test_a_variable_stays_text_in_backticks_and_in_nested_comments(work):
    name = 'a` */ "b'
    fields = mapping(n="`{{ name }}` /* /* */ {{ name }} */ + 1")
    schema = [{"name": name, "type": "INT64"}]
    got = through(work, schema, [{name: 1}], fields, flags=("--var", f"name={name}"))
    assert got.column("n") == [2]


@pytest.mark.parametrize(
    ("kind", "factor", "multiples", "others"),
    [
        ("NUMERIC", 0.01, [f"{cents / 100:.2f}" for cents in range(-50, 2000)], ["19.991"]),
        ("FLOAT64", 0.01, [f"{cents / 100:.2f}" for cents in range(-50, 2000)], ["1e-9", "NaN"]),
        ("INT64", 2, [str(2**53 + 2)], [str(2**53 + 1)]),
    ],
)
def test_multiple_of_goes_by_the_number_as_it_was_written(work, kind, factor, multiples, others):
    records = [{"id": number, "x": x} for number, x in enumerate(multiples + others)]
    check = step("ValidateWithSchema", schema={"properties": {"x": {"multipleOf": factor}}})
    got = through(work, f"id:INT64, x:{kind}", records, check, order="id")
    assert got.column("id") == list(range(len(multiples)))
    assert got.reasons == [f"`x` is not a multiple of {factor}"] * len(others)


def test_create_says_when_it_makes_text_of_mixed_values(work):
    work.pipeline(step("Create", elements=[{"a": "x", "b": "x"}, {"a": 1}]), to_table("out"))
    said = work.call("check", "pipeline.yaml").stderr
    assert "`a` has values of several types" in said and "`b`" not in said
