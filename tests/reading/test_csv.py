import csv
import io
import json
import random

import pytest
from support.reading import read, read_csv, source_pipeline
from support.workspace import public_data

SCHEMA = "id:INT64, name:STRING"
CLEAN = [{"id": 1, "name": "Ann"}, {"id": 2, "name": "Bo"}]
SAVED_AS = {
    "by Windows": b"\xef\xbb\xbfid,name\r\n1,Ann\r\n2,Bo",
    "by an old Mac": b"id,name\r1,Ann\r2,Bo\r",
    "with semicolons": b"sep=;\nid;name\n1;Ann\n2;Bo\n",
    "with tabs": b"id\tname\n1\tAnn\n2\tBo\n",
    "with spaces": b"id, name\n1, Ann\n2, Bo\n",
    "with a title and empty rows": b"Players\n\nid,name\n1,Ann\n,\n\n2,Bo\n",
    "with a delimiter after each line": b"id,name,\n1,Ann,\nid,name,\n2,Bo,\n",
    "with a title just above": b"Players\nid,name\n1,Ann\n2,Bo\n",
    "with a title in a sheet": b"Players,\nid,name\n1,Ann\n2,Bo\n",
    "by PowerShell": b'#TYPE Player\r\n"id","name"\r\n"1","Ann"\r\n"2","Bo"\r\n',
    "all quoted": b'"id","name"\n"1","Ann"\n"2","Bo"\n',
    "joined end to end": b"id,name\n1,Ann\nid,name\n2,Bo\n",
    "joined with their marks": b"\xef\xbb\xbfid ,name\n1,Ann\n\xef\xbb\xbfid ,name\n2,Bo\n",
}


@pytest.mark.parametrize("schema", [SCHEMA, None])
@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_reads_the_same_however_it_was_saved(work, way, schema):
    assert read_csv(work, SAVED_AS[way], schema=schema).rows == CLEAN


@pytest.mark.parametrize("padding", ["", ","])
def test_details_of_an_export_are_not_taken_for_the_header(work, padding):
    details = "".join(f"{line}{padding}\n" for line in ["Report,Players", "Date,2026-03-20", ","])
    got = read_csv(work, details + "id,name,runs\n1,Ann,\n\n2,Bo,4\n")
    assert got.rows == [{**CLEAN[0], "runs": None}, {**CLEAN[1], "runs": 4}]
    assert got.counts["lines above a header"] == 2


def test_each_file_has_its_own_header(work):
    work.write("a.csv", "Name,ID\nAnn,1\n")
    work.write("b.csv", "id,age\n2,30\n")
    got = read(work, "ReadFromCsv", path="*.csv", schema=SCHEMA, filename_column="file")
    assert got.rows == [{**CLEAN[0], "file": "a.csv"}, {"id": 2, "name": None, "file": "b.csv"}]
    assert got.counts == {"missing column name": 1, "unknown field age": 1}


@pytest.mark.parametrize("schema", ["id:INT64, n:FLOAT64, name:STRING", None])
def test_a_short_record_is_read_only_if_that_is_allowed(work, schema):
    text = "id,n,name\n1,2,Ann\n2,0.5\n3\n4,4,Bo,Cy\n"
    got = read_csv(work, text, schema=schema, allow_jagged_rows=True)
    assert [tuple(row.values()) for row in got.rows] == [
        (1, 2, "Ann"),
        (2, 0.5, None),
        (3, None, None),
    ]
    assert [letter.position for letter in got.letters] == [5]


def test_a_short_record_names_the_option_and_needs_its_required_fields(work):
    assert "`allow_jagged_rows: true`" in read_csv(work, "id,name\n1,Ann\n2\n").reasons()[0]
    (work.path / "warehouse.duckdb").unlink()
    got = read(
        work, "ReadFromCsv", path="in.csv", schema=f"{SCHEMA} NOT NULL", allow_jagged_rows=True
    )
    assert got.rows == CLEAN[:1] and "`name`" in got.reasons()[0]


def test_options_override_what_would_be_found(work):
    text = "a note\n# it's a comment\n1:'A:n'\n# so is this\n2:NA\n"
    options = {"delimiter": ":", "quotechar": "'", "comment": "#", "na_values": ["NA"]}
    got = read_csv(work, text, schema=SCHEMA, header=False, skiprows=1, **options)
    assert got.rows == [{"id": 1, "name": "A:n"}, {"id": 2, "name": None}]


def test_a_header_that_fits_nothing_says_so(work):
    got = read_csv(work, "1,Ann\n2,Bo\n", schema=SCHEMA)
    assert "`header: false`" in got.letters[0].reason


def test_empty_is_null_unless_it_is_quoted_text(work):
    text = 'code,qty\n"00420",5\n"1e3","6"\n"",""\n,7\n"b","7kg"\n'
    got = read_csv(work, text, schema="code:STRING, qty:INT64")
    assert [tuple(row.values()) for row in got.rows] == [
        ("00420", 5),
        ("1e3", 6),
        ("", None),
        (None, 7),
    ]
    assert [letter.raw for letter in got.letters] == [b'"b","7kg"']


@pytest.mark.parametrize("schema", ["id:INT64, name:STRING, runs:INT64", None])
def test_quotes_around_everything_do_not_turn_null_into_text(work, schema):
    text = '"id","name","runs"\n"1","","NA"\n"2","Bo","4"\n3,"",5\n'
    got = read_csv(work, text, schema=schema, na_values=["NA"])
    assert [tuple(row.values()) for row in got.rows] == [(1, None, None), (2, "Bo", 4), (3, "", 5)]


@pytest.mark.parametrize(
    "text",
    [
        "1,Ann,2026-03-20\n2,Bo,2026-03-21\n",
        "Ann,Paris\nBo,New York\n",
        "ann@example.com,user\nbo@example.com,admin\ncy@example.com,user\n",
        "cat\ndog\n",
    ],
)
def test_a_first_line_that_may_be_a_record_is_not_guessed_at(work, text):
    work.write("in.csv", text)
    source_pipeline(work, "ReadFromCsv", path="in.csv")
    assert "`header: true` or `header: false`" in work.refusal()
    for header in (False, True):
        assert len(read_csv(work, text, header=header).rows) == text.count("\n") - header
        (work.path / "warehouse.duckdb").unlink()


@pytest.mark.parametrize(
    "text",
    [
        "id,2026\n1,5\n",
        "Country,2025,2026\nPeru,4,5\n",
        "First name,Town\nAnn,Paris\n",
        "batter,bowler\nAnn,Bo\n",
        "Batter,Rate\nAnn,NaN\nBo,1.5\nCy,2\nDi,4\n",
        "Batter,Runs\nAnn,4\nBo,absent\nCy,5\nDi,6\n",
        "Batter,Runs\n\nAnn,n/a\n\nBo,5\n",
    ],
)
def test_a_header_that_stands_out_needs_no_option(work, text):
    assert list(read_csv(work, text).rows[0]) == text.split("\n")[0].split(",")


@pytest.mark.parametrize(
    "preamble",
    ["Report,Players\n", "Report,Players\nDate,2026-03-20\n\n", "Title,Players\nRows,2\n,\n"],
)
def test_a_preamble_as_wide_as_the_table_is_not_taken_for_its_header(work, preamble):
    text = preamble + "id,name\n1,Ann\n2,Bo\n"
    work.write("in.csv", text)
    source_pipeline(work, "ReadFromCsv", path="in.csv")
    lines = preamble.count("\n")
    assert f"`skiprows: {lines}`" in work.refusal()
    assert read_csv(work, text, skiprows=lines).rows == CLEAN


@pytest.mark.parametrize(
    ("name", "written", "values"),
    [
        ("v", "1.9 1.10 2", ["1.9", "1.10", "2"]),
        ("App version", "1.10 1.20", ["1.10", "1.20"]),
        ("release", "1.1 1.2", ["1.1", "1.2"]),
        ("price", "1.10 12.50", [1.1, 12.5]),
        ("price", "1.5 1.10 4.00", [1.5, 1.1, 4]),
        ("version", "1 10", [1, 10]),
    ],
)
def test_a_version_is_not_taken_for_an_amount(work, name, written, values):
    assert read_csv(work, "\n".join([name, *written.split()])).column(name) == values


def test_an_exponent_is_an_integer_unless_a_spreadsheet_may_have_rounded_it(work):
    text = "n\t_\n" + "\t\n".join(
        ["1e+05", "1.2E+02", "1.234567891E+09", "1,5E+01", "1.23E+09", "1,23E+15", ""]
    )
    got = read_csv(work, text, schema="n:INT64")
    assert got.column("n") == [100_000, 120, 1_234_567_891, 15]
    assert ["may be rounded" in reason for reason in got.reasons()] == [True, True]


def test_a_year_of_two_digits_is_read_only_when_asked_for(work):
    text = "at\n20/03/26\n20-Mar-26 2:30\u202fPM\n01.02.69\n26-03-20\n46101.5\n"
    *short, hyphens, serial = read_csv(work, text, schema="at:TIMESTAMP").reasons()
    assert ["two digits. Set `dayfirst`" in reason for reason in short] == [True] * 3
    assert "Write it like" in hyphens
    assert "spreadsheet's count of days" in serial
    (work.path / "warehouse.duckdb").unlink()
    got = read_csv(work, text, schema="at:TIMESTAMP", dayfirst=True)
    days = ["2026-03-20T00:00:00Z", "2026-03-20T14:30:00Z", "1969-02-01T00:00:00Z"]
    assert got.column("at") == days


def test_a_broken_record_swallows_no_neighbour(work):
    text = b'id,name\n1,"two\nlines"\n2,"open\n3,ok\n4,a,b\n5\n6,"a"b\n7,\xe9\n8,"ok"\n9,"open'
    got = read_csv(work, text, schema=SCHEMA)
    assert got.column("id") == [1, 3, 8]
    assert [(letter.position, letter.raw) for letter in got.letters] == [
        (4, b'2,"open'),
        (6, b"4,a,b"),
        (7, b"5"),
        (8, b'6,"a"b'),
        (9, b"7,\xe9"),
        (11, b'9,"open'),
    ]


def test_a_point_among_semicolons_is_not_guessed_at(work):
    text = "id;price\n1;12.000\n2;0.125\n"
    assert read_csv(work, text).column("price") == ["12.000", "0.125"]


@pytest.mark.parametrize(
    ("options", "prices"),
    [
        ({}, [0.125]),
        ({"decimal": "."}, [12, 0.125]),
        ({"decimal": ",", "thousands": "."}, [12_000, 1234.5]),
    ],
)
def test_marks_in_numbers_are_options(work, options, prices):
    text = "id;price\n1;12.000\n2;0.125\n3;1.234,5\n4;1.23,5\n5;n/a\n"
    got = read_csv(work, text, schema="id:INT64, price:FLOAT64", **options)
    assert got.column("price") == prices
    *marks, missing = got.reasons()
    assert all("`thousands`" in reason for reason in marks)
    assert "`na_values`" in missing


@pytest.mark.parametrize("schema", ["day:DATE, at:TIMESTAMP, price:FLOAT64", None])
def test_spellings_that_can_mean_only_one_thing_need_no_option(work, schema):
    days = ["2026-03-20", "2026/03/20", "20.03.2026", "20/03/2026", "3/20/2026", "20 Mar 2026"]
    prices = ["1234,5", "1234.5", "1234,500", "1,2345e3", "1234,50", "1234.500"]
    lines = [f"{day};{day} 2:30 PM;{price}" for day, price in zip(days, prices, strict=True)]
    got = read_csv(work, "\n".join(["day;at;price", *lines]), schema=schema)
    assert got.rows == [{"day": "2026-03-20", "at": "2026-03-20T14:30:00Z", "price": 1234.5}] * 6


def test_a_comma_that_may_set_thousands_apart_is_not_guessed_at(work):
    got = read_csv(work, 'price\n"1,5"\n"1,500"\n"1,2,3"\n', schema="price:FLOAT64")
    assert got.column("price") == [1.5]
    assert "`decimal` or `thousands`" in got.letters[0].reason


def test_thousands_may_be_set_apart_by_a_space_that_does_not_break(work):
    text = "id;price\n1;1 234,5\n2;1\u00a0234,5\n3;1\u202f234,500\n"
    assert read_csv(work, text, thousands=" ").column("price") == [1234.5] * 3
    (work.path / "warehouse.duckdb").unlink()
    reasons = read_csv(work, text, schema="id, price:FLOAT64").reasons()
    assert ["`thousands`" in reason for reason in reasons] == [True] * 3


@pytest.mark.parametrize(
    ("values", "words"),
    [
        (["20/03/2026", "03/04/2026"], "03/04/2026 could have the day or the month first"),
        (["7", "1,234.50"], "1,234.50 is a number only once `decimal` or `thousands`"),
        (["10,5", "3,12"], "10,5 is a number only once"),
        (["2\u00a0024", "7"], "is a number only once"),
        (["3/20/26", "3/21/26"], "3/20/26 may be a date with a year of two digits"),
        (["1", "2", "3", "Total"], '"Total" is unlike most of its values'),
        (["1.5", "n/a", "2", "3"], "list it in `na_values`"),
        (["2026.3.1", "2026.10.2"], None),
        (["10115", "10117", "10119", "00420"], None),
        (["Ann", "7"], None),
    ],
)
def test_inference_says_why_a_column_is_text(work, values, words):
    work.write("in.csv", "id\tv\n" + "".join(f"1\t{value}\n" for value in values))
    source_pipeline(work, "ReadFromCsv", path="in.csv")
    told = work.call("run", "pipeline.yaml").stderr
    assert work.rows("SELECT v FROM records") == [(value,) for value in values]
    assert ("`v` is read as text" in told) == bool(words)
    assert (words or "") in told


def test_a_field_can_hold_json(work):
    got = read_csv(work, 'id,tags\n1,"[1, 2]"\n2,[1\n', schema="id:INT64, tags:ARRAY<INT64>")
    assert got.rows == [{"id": 1, "tags": [1, 2]}]
    assert got.reasons() == ["`tags` is [1, which is not valid JSON"]


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_random_fields_survive_being_cut_into_chunks(work, quoting):
    dice = random.Random(quoting)

    def field():
        return "".join(
            dice.choices(["a", "é", '"', ",", "\n", "\r\n", " "], k=dice.randrange(1, 30))
        )

    rows = [{"id": n, "a": field(), "b": field()} for n in range(30_000)]
    text = io.StringIO()
    writer = csv.DictWriter(text, ["id", "a", "b"], quoting=quoting)
    writer.writeheader()
    writer.writerows(rows)
    work.write("in.csv", text.getvalue().encode())
    flags = ["--threads", "4", "--memory", "128MiB"]
    assert read(work, "ReadFromCsv", *flags, path="in.csv", schema="id:INT64, a, b").rows == rows


def test_csv_spectrum(work):
    folder = public_data("csv-spectrum")
    files = sorted(folder.glob("csvs/*.csv"))
    assert files
    for file in files:
        expected = json.loads((folder / "json" / f"{file.stem}.json").read_bytes())
        (work.path / "warehouse.duckdb").unlink(missing_ok=True)
        got = read(work, "ReadFromCsv", path=str(file), schema=", ".join(expected[0]))
        assert got.rows == expected, file.name


def test_cricsheet_needs_no_schema(work):
    folder = public_data("cricsheet")
    expected = [
        (int(row["match_id"]), row["striker"], int(row["runs_off_bat"]))
        for file in sorted(folder.glob("*.csv"))
        for row in csv.DictReader(file.read_text().splitlines())
    ]
    got = read(work, "ReadFromCsv", path=str(folder / "*.csv"))
    assert [(row["match_id"], row["striker"], row["runs_off_bat"]) for row in got.rows] == expected
