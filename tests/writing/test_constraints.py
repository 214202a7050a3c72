"""A row that breaks a rule of a DuckDB table is one dead letter, and the rest go in."""

import json

import pytest
from support.rows import read
from support.workspace import eventually, step, to_table

SCHEMA = "id:INT64, code:STRING"
LETTERS = "SELECT position, kind, reason, decode(raw) FROM dead_letters ORDER BY position"


def make_table(work, definition):
    work.pipeline(step("Create", elements=[{"id": 1}, {"id": 2}]), to_table("seed"))
    work.run()
    work.sql("CREATE TABLE parent (id BIGINT PRIMARY KEY); INSERT INTO parent FROM seed")
    work.sql(f"CREATE TABLE out {definition}; INSERT INTO out VALUES (1, '1')")


def records_of(*rows):
    return [{"id": number, "code": code} for number, code in rows]


@pytest.mark.parametrize(
    ("definition", "rows", "refused", "words"),
    [
        ("(id BIGINT, code TEXT NOT NULL)", [(2, None), (3, "3")], [1], "NOT NULL on code"),
        (
            "(id BIGINT, code TEXT CHECK (code::INT < 5))",
            [(2, "7"), (3, None), (4, "x")],
            [1, 3],
            "CHECK",
        ),
        (
            "(id BIGINT PRIMARY KEY, code TEXT)",
            [(1, "a"), (2, "b"), (2, "c")],
            [1, 3],
            "PRIMARY KEY",
        ),
        (
            "(id BIGINT, code TEXT, UNIQUE (id, code))",
            [(1, None), (1, None), (1, "1")],
            [3],
            "UNIQUE",
        ),
        (
            "(id BIGINT REFERENCES parent, code TEXT)",
            [(2, "a"), (3, "b"), (None, "c")],
            [2],
            "FOREIGN KEY",
        ),
        (
            "(id BIGINT, code TEXT); CREATE UNIQUE INDEX folded ON out (lower(code))",
            [(2, "a"), (3, "A")],
            [2],
            "index folded",
        ),
    ],
)
def test_each_kind_of_rule(work, definition, rows, refused, words):
    make_table(work, definition)
    records = records_of(*rows)
    work.pipeline(read(work, SCHEMA, records), to_table("out"))
    assert work.run()["dead_letters"]["rejected"] == len(refused)
    kept = [row for line, row in enumerate(rows, 1) if line not in refused]
    assert sorted(work.rows("FROM out"), key=str) == sorted([(1, "1"), *kept], key=str)
    assert [(at, kind, words in why, raw) for at, kind, why, raw in work.rows(LETTERS)] == [
        (line, "rejected", True, json.dumps(records[line - 1])) for line in refused
    ]


def test_a_row_that_replaces_another_does_not_clash_with_it(work):
    make_table(work, "(id BIGINT PRIMARY KEY, code TEXT UNIQUE)")
    records = records_of((1, "1"), (2, "b"), (2, "b"), (3, "1"))
    work.pipeline(read(work, SCHEMA, records), to_table("out", key="id"))
    work.run()
    assert work.rows("FROM out ORDER BY id") == [(1, "1"), (2, "b")]
    assert [letter[0] for letter in work.rows(LETTERS)] == [4]


def test_bad_rows_in_every_checkpoint_of_two_tables_are_letters_once_through_a_kill(work):
    make_table(work, "(id BIGINT CHECK (id % 1000 <> 0), code TEXT)")
    work.sql("CREATE TABLE other (id BIGINT CHECK (id % 1000 <> 1), code TEXT)")
    source = read(work, SCHEMA, records_of(*((n, "x") for n in range(2, 100_002))), name="Read")
    sinks = [to_table(table, name=table, input="Read") for table in ("out", "other")]
    work.pipeline(source, *sinks, chain=False)
    flags = ("--checkpoint-interval", "5ms", "--memory", "64MiB")
    job = work.start("run", "pipeline.yaml", *flags)
    eventually(lambda: job.poll() is not None or list(work.path.glob(".millrace/**/held/*")))
    job.kill()
    job.wait()
    work.run(*flags)
    counts = "SELECT count(*), count(DISTINCT id) FROM"
    assert work.rows(f"{counts} out") == [(99_901, 99_901)]
    assert work.rows(f"{counts} other") == [(99_900, 99_900)]
    assert work.rows("SELECT count(*), count(DISTINCT position) FROM dead_letters") == [(200, 200)]
