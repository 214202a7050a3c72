"""Files and standard output."""

import csv
import io
import json
import os
import tempfile

import pytest
from support.sinks import FILE_TARGETS, Files, name_of, output_bytes, read_ids, write_ids
from support.workspace import eventually, step


def create(*elements):
    return step("Create", elements=list(elements))


@pytest.mark.parametrize(
    ("path", "pattern"),
    [("out/", "out/part-*.csv"), ("a/b/rows", "a/b/rows-*.csv"), ("rows.csv", "rows.csv-*.csv")],
)
def test_a_file_is_named_after_the_path(work, path, pattern):
    work.pipeline(create({"a,b": 1, "c": ""}, {"a,b": 2}), step("WriteToCsv", path=path))
    work.run()
    assert output_bytes(work, pattern) == b'"a,b",c\n1,""\n2,\n'


def test_text_is_the_one_field_as_it_is(work):
    lines = 'plain\n"quoted", żółw\n'.encode()
    work.write("in.txt", lines)
    work.pipeline(step("ReadFromText", path="in.txt"), step("WriteToText", path="out/rows"))
    work.run()
    assert output_bytes(work) == lines


def test_a_special_character_survives_at_any_place_in_a_text(work):
    texts = [
        "a" * before + special + "b" * after
        for special in '"\\,\n\r\x01\x1f\x7fé'
        for before in range(10)
        for after in range(10)
    ]
    work.write("in.jsonl", [{"text": text, "n": 1} for text in texts])
    work.pipeline(
        step("ReadFromJson", name="Read", path="in.jsonl"),
        step("WriteToJson", input="Read", path="json/"),
        step("WriteToCsv", input="Read", path="csv/"),
        chain=False,
    )
    work.run()
    lines = output_bytes(work, "json/part-*").splitlines()
    assert [json.loads(line)["text"] for line in lines] == texts
    table = io.StringIO(output_bytes(work, "csv/*.csv").decode(), newline="")
    assert [text for text, n in csv.reader(table, strict=True) if n == "1"] == texts


@pytest.mark.parametrize("compression", ["snappy", "zstd", "gzip", "none"])
def test_parquet_is_compressed_as_asked(work, compression):
    work.pipeline(create({"id": 1}), Files("parquet").sink(compression=compression))
    work.run()
    [(used,)] = work.rows("SELECT DISTINCT compression FROM parquet_metadata('out/*.parquet')")
    assert used.lower() == compression.replace("none", "uncompressed")


@pytest.mark.parametrize("target", FILE_TARGETS[1:], ids=name_of)
def test_a_run_with_no_rows_leaves_a_file_with_the_columns(work, target):
    work.pipeline(create({"id": 1}), step("Filter", language="sql", keep="id > 1"), target.sink())
    work.run()
    assert target.query(work, "count(id) AS ids") == [{"ids": 0}]


def test_a_reader_sees_nothing_until_the_file_is_whole(work):
    write_ids(work, "rows", range(1000))
    work.pipeline(read_ids(watch=True), Files("json").sink())
    job = work.start("run", "pipeline.yaml", "--checkpoint-interval", "1h")
    eventually(lambda: list(work.path.glob(".millrace/**/*.staged")))
    assert output_bytes(work) == b""
    job.terminate()
    assert job.wait() == 0
    assert output_bytes(work).count(b"\n") == 1000


def test_the_state_may_be_on_another_file_system(work):
    if not os.access("/dev/shm", os.W_OK):
        pytest.skip("there is no second file system")
    write_ids(work, "rows", range(200_000))
    work.pipeline(read_ids(), step("WriteToText", path="out/rows"))
    with tempfile.TemporaryDirectory(dir="/dev/shm") as state:
        work.run("--state", state)
    assert list(map(int, output_bytes(work).split())) == list(range(200_000))


def test_files_sort_into_the_order_of_the_source(work):
    write_ids(work, "rows", range(200_000))
    work.pipeline(read_ids(), step("WriteToText", path="out/rows"))
    work.run("--checkpoint-interval", "1ms", "--threads", "4", "--memory", "16MiB")
    assert list(map(int, output_bytes(work).split())) == list(range(200_000))


def test_truncating_spares_other_files(work):
    others = [work.write(f"out/{name}", "mine") for name in ("rows-2026.json", "rows.json")]
    for name in ("rows-old", "rows", "rows"):
        sink = step("WriteToJson", path=f"out/{name}", write_disposition="WRITE_TRUNCATE")
        work.pipeline(create({"id": 1}), sink)
        work.run("--fresh")
    assert all(file.exists() for file in others)
    assert len(list(work.path.glob("out/*.json"))) == 4


def test_standard_output_gets_one_header_and_each_row_once(work):
    work.pipeline(read_ids(watch=True), step("WriteToCsv", path="-"))
    printed = ""
    for number in (1, 2):
        write_ids(work, str(number), [number])
        printed += work.call("run", "pipeline.yaml", "--catch-up").stdout
    assert printed == "id\n1\n2\n"


@pytest.mark.parametrize(
    ("sink", "words"),
    [
        (step("WriteToText", path="out/"), "have 2 (a, b)"),
        (step("WriteToCsv", path="out/", delimiter="ab"), "one ASCII character"),
        (step("WriteToCsv", path="out/", delimiter='"'), "a quote"),
        (step("WriteToParquet", path="-"), "cannot be printed"),
        (step("WriteToJson", path="out/*.json"), "names of files"),
        (step("WriteToJson", path="out/", num_shards=1), "one file"),
    ],
)
def test_a_wrong_sink_is_refused_before_the_run(work, sink, words):
    work.pipeline(create({"a": 1, "b": 2}), sink)
    refusal = work.refusal()
    assert words in refusal and "pipeline.yaml:" in refusal
    assert not (work.path / "out").exists()
