"""A stream joined against a table."""

import os

import pytest
from support.rows import read, refused, through
from support.workspace import eventually, step, to_table

SCHEMA = "id:INT64, code:STRING"
RECORDS = [{"id": 1, "code": "007"}, {"id": 2, "code": "7"}, {"id": 3, "code": "9"}, {"id": 4}]
TABLE = "code,name\n007,Bond\n7,Seven\n,Nobody\n"


def lookup(path="table.csv", **config):
    return step("LookupJoin", path=path, **{"key": "code", **config})


def names(got):
    return [(row["id"], row["name"]) for row in got.rows]


@pytest.mark.parametrize(
    ("unmatched", "others", "letters"),
    [(None, [(3, None), (4, None)], 0), ("drop", [], 0), ("dead_letter", [], 2)],
)
def test_rows_with_no_match(work, unmatched, others, letters):
    work.write("table.csv", TABLE)
    got = through(work, SCHEMA, RECORDS, lookup(unmatched=unmatched))
    assert names(got) == [(1, "Bond"), (2, "Seven"), *others]
    reasons = [f'no row of table.csv has the key {{"code":{code}}}' for code in ('"9"', "null")]
    assert got.reasons == reasons[:letters]


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("bom.csv", b"\xef\xbb\xbfcode,name\r\n007,Bond\r\n7,Seven"),
        ("excel.CSV", b'"code";"name"\n"007";"Bond"\n"7";"Seven"\n\n'),
        ("table.tsv", b"code\tname\n007\tBond\n7\tSeven\n"),
        ("table.jsonl", [{"code": "007", "name": "Bond"}, {"code": "7", "name": "Seven"}]),
        ("table.json", b'[{"code": "007", "name": "Bond"},\n {"code": 7, "name": "Seven"}]'),
        (
            "bom.jsonl",
            b'\xef\xbb\xbf{"code": "007", "name": "Bond"}\r\n{"code": "7", "name": "Seven"}',
        ),
    ],
)
def test_tables_as_people_save_them(work, file, content):
    work.write(file, content)
    got = through(work, SCHEMA, RECORDS, lookup(file, unmatched="drop"))
    assert names(got) == [(1, "Bond"), (2, "Seven")]


def test_a_large_table_from_several_files_with_a_readers_options(work):
    for part in range(2):
        lines = "".join(f"{number},01/02/2026\n" for number in range(part, 200_000, 2))
        work.write(f"days{part}.csv", "Exported today\nid,day\n" + lines)
    join = lookup("days*.csv", key="id", skiprows=1, dayfirst=True, schema="id:INT64, day:DATE")
    got = through(work, "id:INT64", [{"id": 0}, {"id": 199_999}, {"id": 200_000}], join)
    assert got.column("day") == ["2026-02-01", "2026-02-01", None]


def test_a_bad_record_in_the_table_stops_the_job_and_names_its_line(work):
    work.write("table.csv", "id,name\n1,One\nTotal,1\n")
    work.pipeline(read(work, SCHEMA, RECORDS), lookup(key="id"), to_table("out"))
    message = work.call("run", "pipeline.yaml", status=1).stderr
    assert "table.csv:3" in message
    assert "Total" in message


def test_a_table_from_a_query_with_other_names(work):
    work.write("table.csv", TABLE)
    work.pipeline(
        step("ReadFromCsv", path="table.csv", schema="code:STRING, name:STRING"),
        step("WriteToDuckDB", path="people.duckdb", table="people"),
    )
    work.run("--state", "loading")
    join = lookup(
        "people.duckdb",
        query="SELECT code AS agent, length(code) - 2 AS n, upper(name) AS loud FROM people;",
        key={"code": "agent", "id": "n"},
        fields={"name": "loud"},
    )
    got = through(work, SCHEMA, RECORDS[:2], join)
    assert got.rows == [{**RECORDS[0], "name": "BOND"}, {**RECORDS[1], "name": None}]


@pytest.mark.parametrize("many", [False, True])
def test_a_repeated_key_multiplies_rows_only_if_asked(work, many):
    work.write("table.csv", TABLE + "7,Sept\n")
    got = through(work, SCHEMA, RECORDS[:2], lookup(many=many))
    if many:
        assert names(got) == [(1, "Bond"), (2, "Sept"), (2, "Seven")]
    else:
        assert names(got) == [(1, "Bond")]
        assert got.reasons[0].startswith('2 rows of table.csv have the key {"code":"7"}')


def test_a_refresh_takes_the_new_table_and_outlives_a_missing_one(work):
    work.write("table.csv", TABLE)
    source = read(work, SCHEMA, [], watch=True)
    work.pipeline(source, lookup(refresh="1ms"), to_table("out"))
    work.start("run", "pipeline.yaml", "--checkpoint-interval", "50ms")

    def name_for(number):
        with open(work.path / "in.jsonl", "a") as file:
            file.write(f'{{"id": {number}, "code": "7"}}\n')
        query = f"SELECT name FROM out WHERE id = {number}"
        command = "sql", "warehouse.duckdb", query, "--format", "csv"
        return eventually(lambda: work.call(*command, status=None).stdout.split()[1:])

    assert name_for(1) == ["Seven"]
    os.replace(work.write("new.csv", "name,code\nSiete,7\n"), work.path / "table.csv")
    assert name_for(2) == ["Siete"]
    os.remove(work.path / "table.csv")
    assert name_for(3) == ["Siete"]
    assert "last reading serves" in (work.path / "job.log").read_text()


@pytest.mark.parametrize(
    ("wrong", "said"),
    [
        (lookup("absent.csv"), "cannot read the lookup table in absent.csv"),
        (lookup("table.xlsx"), "cannot tell the format"),
        (lookup(key="cdoe"), "Did you mean `code`?"),
        (lookup(fields=["nmae"]), "Did you mean `name`?"),
        (lookup(fields={"id": "name"}), "have a field `id` already"),
    ],
)
def test_a_wrong_lookup_is_refused(work, wrong, said):
    work.write("table.csv", TABLE)
    assert said in refused(work, SCHEMA, wrong)


def test_a_row_whose_new_version_matches_nothing_is_withdrawn(work):
    work.write("sizes.csv", "n,size\n1,single\n")
    work.pipeline(
        read(work, "k:STRING", [{"k": "a"}, {"k": "b"}, {"k": "a"}]),
        step(
            "Combine",
            windowing={"type": "global", "trigger": {"early": {"count": 1}}},
            group_by="k",
            combine={"n": {"value": "k", "fn": "count"}},
        ),
        step("LookupJoin", path="sizes.csv", key="n", unmatched="drop"),
        to_table("singles", key="k"),
    )
    work.run()
    assert work.rows("FROM singles") == [("b", 1, "single")]
