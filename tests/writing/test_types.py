"""Every type survives every sink."""

import csv
import io
import random

import pytest
from support.every_type import SCHEMA, random_record
from support.sinks import FILE_TARGETS, TARGETS, name_of, output_bytes, strict_json_lines
from support.workspace import step, to_table


def as_json(work, source):
    work.pipeline(source, step("WriteToJson", path="-"))
    return work.call("run", "pipeline.yaml", "--fresh").stdout


@pytest.fixture
def records(work):
    dice = random.Random(7)
    made = [random_record(dice, number) for number in range(3000)]
    work.write("in.json", made)
    return made


SOURCE = step("ReadFromJson", path="in.json", schema=SCHEMA)


def test_json_holds_the_values_that_came_in(work, records):
    written = strict_json_lines(as_json(work, SOURCE).encode())
    for record in records:
        for decimal in ("price", "wide"):
            record[decimal] = record[decimal] and float(record[decimal])
    assert written == records


@pytest.mark.parametrize("config", [{}, {"key": "id"}], ids=["append", "upsert"])
def test_every_type_survives_a_table(work, records, config):
    expected = as_json(work, SOURCE)
    work.pipeline(SOURCE, to_table("out", **config))
    work.run()
    stored = work.call("sql", "warehouse.duckdb", "FROM out ORDER BY id", "--format", "json")
    assert stored.stdout.split("\n") == expected.split("\n")


@pytest.mark.parametrize("target", FILE_TARGETS, ids=name_of)
def test_every_type_survives_files(work, records, target):
    expected = as_json(work, SOURCE)
    work.pipeline(SOURCE, target.sink())
    work.run()
    again = step(f"ReadFrom{target.name.title()}", path="out/rows-*", schema=SCHEMA)
    assert as_json(work, again).split("\n") == expected.split("\n")


@pytest.mark.parametrize("delimiter", [",", ";", "\t", "."])
def test_another_reader_agrees_on_our_csv(work, records, delimiter):
    source = step("ReadFromJson", path="in.json", schema="id:INT64, real:FLOAT64, words:STRING")
    work.pipeline(source, step("WriteToCsv", path="out/rows", delimiter=delimiter, header=False))
    work.run()
    rows = csv.reader(io.StringIO(output_bytes(work).decode(), newline=""), delimiter=delimiter)
    assert [(int(id), float(real) if real else None, words) for id, real, words in rows] == [
        (record["id"], record["real"], record["words"] or "") for record in records
    ]


def test_a_lone_null_keeps_its_row_in_csv(work):
    work.write("in.json", [{"x": "a"}, {"x": None}, {"x": ""}, {"x": None}])
    source = step("ReadFromJson", path="in.json", schema="x:STRING")
    work.pipeline(source, step("WriteToCsv", path="out/rows"))
    work.run()
    assert output_bytes(work) == b'x\na\n""\n""\n""\n'


@pytest.mark.parametrize("target", TARGETS, ids=name_of)
def test_fractions_of_seconds_survive(work, target):
    work.write("in.json", [{"ms": 1774000800250, "us": 1774000800000001}])
    schema = "ms:TIMESTAMP_MILLIS, us:TIMESTAMP_MICROS"
    work.pipeline(step("ReadFromJson", path="in.json", schema=schema), target.sink())
    work.run()
    assert target.query(work, "epoch_us(ms::TIMESTAMP) AS ms, epoch_us(us::TIMESTAMP) AS us") == [
        {"ms": 1774000800250000, "us": 1774000800000001}
    ]


def test_numbers_that_json_lacks_are_written_as_text(work):
    work.write("in.csv", "x\nNaN\nInfinity\n-Infinity\n")
    work.pipeline(
        step("ReadFromCsv", path="in.csv", schema="x:STRING"),
        step("MapToFields", language="sql", fields={"x": "x::DOUBLE"}),
        step("WriteToJson", path="out/rows"),
    )
    work.run()
    written = strict_json_lines(output_bytes(work))
    assert written == [{"x": "NaN"}, {"x": "Infinity"}, {"x": "-Infinity"}]
