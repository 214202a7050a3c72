import json

import pytest
from support.reading import read, read_csv, read_json, source_pipeline
from support.workspace import step, to_table

JSON_SCHEMA = {
    "type": "object",
    "required": ["id"],
    "properties": {
        "id": {"type": "integer"},
        "geo": {"type": "object", "required": ["lat"], "properties": {"lat": {"type": "number"}}},
        "items": {"type": "array", "items": {"type": "string"}},
    },
}
BIGQUERY = [
    {"name": "id", "type": "INTEGER", "mode": "REQUIRED"},
    {
        "name": "geo",
        "type": "RECORD",
        "fields": [{"name": "lat", "type": "FLOAT", "mode": "REQUIRED"}],
    },
    {"name": "items", "type": "STRING", "mode": "REPEATED"},
]
SHORT = "id:INT64 NOT NULL, geo:STRUCT<lat FLOAT64 NOT NULL>, items:ARRAY<STRING>"


@pytest.mark.parametrize("schema", [JSON_SCHEMA, BIGQUERY, SHORT, "schema.json"])
def test_required_fields_bind_only_where_their_record_is_present(work, schema):
    work.write("schema.json", json.dumps(BIGQUERY))
    records = [{"id": 1}, {"id": 2, "geo": None, "items": []}, {"id": 3, "geo": {}}, {"note": "x"}]
    got = read_json(work, records, schema=schema)
    assert got.rows == [{"id": 1, "geo": None, "items": None}, {"id": 2, "geo": None, "items": []}]
    assert got.reasons() == [
        "the required field `geo.lat` has no value",
        "the required field `id` has no value",
    ]


def test_text_is_never_changed_and_never_half_read_as_a_number(work):
    pairs = [("00420", 5), ("1e3", "6"), ("a", ""), ("b", "7kg")]
    records = [{"code": code, "qty": qty} for code, qty in pairs]
    got = read_json(work, records, schema="code:STRING, qty:INT64")
    assert got.rows == [{"code": "00420", "qty": 5}, {"code": "1e3", "qty": 6}]
    assert got.reasons()[1] == '`qty` is "7kg", which is not of type INT64'


VALUES = {
    "INT64": {
        "9223372036854775807": "9223372036854775807",
        "-9223372036854775808": "-9223372036854775808",
        "12.0": "12",
        "9223372036854775808": None,
        "1.5": None,
        '"1.000"': None,
    },
    "NUMERIC(22, 2)": {
        "12345678901234567890.12": "12345678901234567890.12",
        '"-1e2"': "-100.00",
        "0.001": None,
        "1e20": None,
    },
    "FLOAT64": {"0.1": "0.1", '"2.5"': "2.5", "1e999": None, "true": None},
    "BOOL": {"true": "true", '"FALSE"': "false", "1": "true", "2": None},
    "BYTES": {'"aGk="': "hi", '"*"': None},
    "TIME": {'"09:30:00.25"': "09:30:00.25", '"9:30 PM"': "21:30:00", '"25:00"': None},
    "DATE": {
        '"2024-02-29"': "2024-02-29",
        '"20 Mar 2026"': "2026-03-20",
        '"2026-02-29"': None,
        '"01/02/2026"': None,
        '"2026-03-20T10:00:00"': None,
    },
    "TIMESTAMP": {
        '"2026-03-20T10:00:00.123456+05:30"': "2026-03-20 04:30:00.123456",
        '"2026-03-20 10:00:00 UTC"': "2026-03-20 10:00:00",
        '"Fri, 20 Mar 2026 10:00:00 GMT"': "2026-03-20 10:00:00",
        "1774000800.5": "2026-03-20 10:00:00.5",
        "1774000800000": None,
        '"2026-03-20 10:00:00 IST"': None,
    },
    "TIMESTAMP_SECONDS": {"1774000800.000001": "2026-03-20 10:00:00.000001", "1774000800000": None},
    "TIMESTAMP_MILLIS": {"1774000800123.5": "2026-03-20 10:00:00.1235"},
    "TIMESTAMP_MICROS": {"1774000800123456": "2026-03-20 10:00:00.123456"},
}


@pytest.mark.parametrize("type_name", VALUES)
def test_a_value_is_read_exactly_or_refused(work, type_name):
    cases = VALUES[type_name]
    got = read_json(work, "".join(f'{{"v": {v}}}\n' for v in cases), schema=f"v:{type_name}")
    shown = "make_timestamp(epoch_us(v))" if type_name.startswith("TIMESTAMP") else "v"
    stored = work.rows(f"SELECT {shown}::VARCHAR FROM records")
    assert stored == [(value,) for value in cases.values() if value]
    refused = [text for text, value in cases.items() if not value]
    assert [reason.split(", which")[0] for reason in got.reasons()] == [
        f"`v` is {v}" for v in refused
    ]


@pytest.mark.parametrize("format_name", ["Json", "Csv", "Parquet"])
def test_fractions_of_a_second_survive_every_file_format(work, format_name):
    work.write("in.jsonl", [{"s": 1774000800.123456, "ms": 1774000800123.456}])
    work.pipeline(
        step("ReadFromJson", path="in.jsonl", schema="s:TIMESTAMP_SECONDS, ms:TIMESTAMP_MILLIS"),
        step(f"WriteTo{format_name}", path="out/times"),
    )
    work.run()
    read(work, f"ReadFrom{format_name}", path="out")
    assert work.rows("SELECT epoch_us(s), epoch_us(ms) FROM records") == [(1774000800123456,) * 2]


def test_milliseconds_in_a_field_of_seconds_are_no_event_time(work):
    records = [{"t": 1774000800}, {"t": 1774000800000}]
    got = read_json(work, records, schema="t:INT64", event_time={"field": "t", "unit": "s"})
    assert got.rows == records[:1]
    assert "9999" in got.letters[0].reason


def test_local_spellings_are_options(work):
    text = "at;price\n01/02/2026 12:00;1,5\n01/07/2026 12:00;2\n"
    options = {"time_zone": "Europe/Berlin", "dayfirst": True, "decimal": ","}
    read_csv(work, text, schema="at:TIMESTAMP, price:FLOAT64", **options)
    assert work.rows('SELECT make_timestamp(epoch_us("at"))::VARCHAR, price FROM records') == [
        ("2026-02-01 11:00:00", 1.5),
        ("2026-07-01 10:00:00", 2),
    ]


def test_inference_widens_to_hold_all_that_it_sees(work):
    got = read_json(work, [{"v": 1}] * 30_000 + [{"v": 1, "new": "x"}, {"v": 2.5}])
    assert got.rows[-2:] == [{"v": 1, "new": "x"}, {"v": 2.5, "new": None}]


def test_what_inference_did_not_see_is_never_stripped_or_rounded(work):
    common = {"v": 1, "pad": "x" * 1000}
    got = read_json(work, [common] * 1200 + [{"v": 1, "new": "x"}, {"v": 2.5}, {"v": "007"}])
    assert [letter.position for letter in got.letters] == [1201, 1202, 1203]
    assert all("inferred" in reason for reason in got.reasons())


def test_inference_keeps_codes_and_long_numbers(work):
    text = "zip,id,day,mixed\n00420,123456789012345678901,2026-03-20,1\n10115,2,2026-03-21,a\n"
    got = read_csv(work, text)
    assert got.rows[0] == {
        "zip": "00420",
        "id": 123456789012345678901,
        "day": "2026-03-20",
        "mixed": "1",
    }
    assert work.rows("SELECT DISTINCT typeof(day) FROM records") == [("DATE",)]


@pytest.mark.parametrize(
    ("config", "complaint"),
    [
        ({"schema": "id:INT46"}, "INT64"),
        ({"schema": "id:INT64, id:STRING"}, "two fields named `id`"),
        ({"schema": "id:ARRAY<INT64"}, "needs `>`"),
        ({"schema": "absent.json"}, "no schema file"),
        ({"schema": {"properties": {"a": {"$ref": "#"}}}}, "refers to itself"),
        ({"schema": "id:INT64", "time_zone": "Mars/Olympus"}, "no time zone"),
        ({"schema": "id:INT64", "filename_column": "id"}, "has one already"),
        ({}, "declare a `schema`"),
    ],
)
def test_a_wrong_source_is_refused_at_its_line(work, config, complaint):
    work.write("in.jsonl", "")
    source_pipeline(work, "ReadFromJson", path="in.jsonl", **config)
    refusal = work.refusal()
    assert complaint in refusal
    assert "pipeline.yaml:" in refusal


def test_an_edit_to_a_schema_file_makes_a_new_run(work):
    record = {"a": 1, "b": 2}
    work.write("in.jsonl", [record])
    source = step("ReadFromJson", path="in.jsonl", schema="schema.json")
    work.pipeline(source, step("WriteToJson", path="-"))
    for names in ("a", "ab"):
        work.write("schema.json", json.dumps([{"name": name, "type": "INT64"} for name in names]))
        printed = work.call("run", "pipeline.yaml").stdout
        assert json.loads(printed) == {name: record[name] for name in names}
    assert work.run()["phase"] == "already_finished"


def test_both_names_for_the_delimiter_are_refused_together(work):
    work.write("in.csv", "a;b\n1;2\n")
    source_pipeline(work, "ReadFromCsv", path="in.csv", sep=";", delimiter=",")
    assert "`sep` is another name for `delimiter`" in work.refusal()


def test_create_takes_maps_and_plain_values(work):
    work.pipeline(step("Create", elements=[{"a": 1, "b": ["x"]}, {"a": 2.5}]), to_table("maps"))
    work.run()
    assert work.rows("FROM maps") == [(1, ["x"]), (2.5, None)]
    assert read(work, "Create", elements=["x", "y"]).column("element") == ["x", "y"]
    source_pipeline(work, "Create", elements=[{"a": 1}, {"a": "x"}], schema="a:INT64")
    assert 'element 2: `a` is "x"' in work.refusal()
