"""Text in any encoding, with any line end, reads as its plain UTF-8 twin does."""

import gzip
import json
import random
import subprocess

import pytest
from support.letters import check, retry
from support.reading import count_so_far, letters_of, read, read_csv, read_json, source_pipeline
from support.streaming import Running
from support.workspace import eventually, step, to_table

ROWS = [{"größe": 1, "name": "Zoë €"}, {"größe": 2, "name": "Ann"}]
CSV = "größe,name\n1,Zoë €\n2,Ann\n"
JSON_LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
PRETTY = json.dumps(ROWS, ensure_ascii=False, indent=2)


def marked(text, encoding="utf-16-le"):
    return ("\ufeff" + text).encode(encoding)


@pytest.mark.parametrize(
    ("kind", "text"),
    [("Csv", CSV), ("Json", JSON_LINES), ("Json", PRETTY)],
    ids=["csv", "lines", "pretty"],
)
def test_each_file_has_its_own_encoding_and_line_end(work, kind, text):
    encodings = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]
    texts = [text.replace("\n", end) for end in ["\n", "\r\n", "\r", "\r\r\n"]]
    files = [marked(each, encoding) for each in texts for encoding in encodings]
    files += [text.encode("cp1252"), gzip.compress(marked(text)), marked("")]
    for number, content in enumerate(files):
        work.write(f"in/{number}", content)
    got = read(work, f"ReadFrom{kind}", path="in", encoding="windows-1252")
    assert sorted(got.rows, key=str) == sorted(ROWS * (len(files) - 1), key=str)
    assert got.letters == []


def test_lines_of_text_may_end_in_a_carriage_return(work):
    work.write("in/mac", marked("a\r\rb\r"))
    work.write("in/progress", b"10%\r20%\n")
    assert read(work, "ReadFromText", path="in").column("line") == ["a", "", "b", "10%\r20%"]


def test_a_cell_may_hold_a_line_feed_where_rows_end_in_a_carriage_return(work):
    got = read_csv(work, b'id,note\r1,"two\nlines"\r2,b\r')
    assert got.column("note") == ["two\nlines", "b"]


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("latin-1", "Zoë"),
        ("mac_roman", "Zoë"),
        ("CP1251", "Зоя"),
        ("cp1255", "דן"),
        ("shift_jis", '表 "ソ" \\'),
        ("iso-2022-jp", "山田"),
        ("gb18030", "王 🏏"),
        ("utf-16-be", "🏏"),
    ],
)
def test_a_declared_encoding_has_the_name_that_python_gives_it(work, encoding, name):
    record = json.dumps({"name": name}, ensure_ascii=False).encode(encoding)
    assert read_json(work, record, encoding=encoding).column("name") == [name]


@pytest.mark.parametrize(
    ("content", "config", "words"),
    [
        (CSV.encode("cp1252"), {}, "`encoding: windows-1252`"),
        (CSV.encode("utf-16-le"), {}, "`encoding: utf-16le`"),
        (CSV.encode("utf-16-be"), {}, "`encoding: utf-16be`"),
        (CSV.encode(), {"encoding": "ansi"}, "no encoding `ansi`"),
    ],
    ids=["header", "little", "big", "name"],
)
def test_an_encoding_is_never_guessed(work, content, config, words):
    work.write("in.csv", content)
    source_pipeline(work, "ReadFromCsv", path="in.csv", **config)
    assert words in work.refusal()


@pytest.mark.parametrize(
    ("content", "encoding", "letters"),
    [
        (b"n,s\n1,a\n2,\x81\n3,b\n", "cp1252", [(3, b"2,\xff81")]),
        (b"n,s\n1,a\n2,\x81\n3,b\n", "cp1252//IGNORE", [(3, b"2,\xff81")]),
        (
            marked("n,s\n1,a\n2,") + b"\x0a\xd8" + "\n3,b\n4,".encode("utf-16-le") + b"c",
            None,
            [(3, b"2,\xff0A\xffD8"), (5, b"4,\xff63")],
        ),
    ],
    ids=["unassigned", "ignored", "halves"],
)
def test_bytes_that_are_no_text_spoil_only_their_record(work, content, encoding, letters):
    got = read_csv(work, content, schema="n:INT64, s", encoding=encoding)
    assert got.column("n") == [1, 3]
    assert [(letter.position, letter.raw) for letter in got.letters] == letters
    assert all("`encoding" in reason for reason in got.reasons())


def random_lines(count):
    dice = random.Random(count)
    return ["".join(dice.choices("aé表🏏", k=dice.randrange(40))) for _ in range(count)]


def test_a_large_file_keeps_its_characters_and_line_numbers(work):
    lines = [f"{n},{text}" for n, text in enumerate(random_lines(50_000))]
    lines[40_000] = "é"
    work.write("in.csv", marked("\r\n".join(["n,s", *lines])))
    flags = ["--threads", "4", "--memory", "128MiB"]
    got = read(work, "ReadFromCsv", *flags, path="in.csv", schema="n:INT64, s")
    assert [(letter.position, letter.raw) for letter in got.letters] == [(40_002, "é".encode())]
    del lines[40_000]
    assert [f"{row['n']},{row['s'] or ''}" for row in got.rows] == lines


def test_a_killed_job_resumes_in_the_middle_of_utf16(work):
    lines = random_lines(5000)
    content = marked("".join(line + "\n" for line in lines))
    first = len(marked("".join(line + "\n" for line in lines[:4000])))
    source_pipeline(work, "ReadFromText", path="-")
    job = work.start("run", "pipeline.yaml", "--checkpoint-interval", "50ms", stdin=subprocess.PIPE)
    job.stdin.write(content[: first + 1])
    job.stdin.flush()
    eventually(lambda: count_so_far(work) == 4000)
    work.kill_jobs()
    again = work.start("run", "pipeline.yaml", stdin=subprocess.PIPE)
    again.communicate(content)
    assert again.returncode == 0
    assert work.rows("FROM records") == [(line,) for line in lines]


@pytest.mark.parametrize("restarts", [False, True])
def test_a_watched_file_may_grow_by_half_a_character(work, restarts):
    lines = ["n,s", "1,🏏", "2,é", "broken", "3,表", "4,a"]
    content = marked("".join(line + "\r\n" for line in lines))
    ends = [len(marked("".join(line + "\r\n" for line in lines[:n]))) for n in range(7)]
    # Each cut, and how many rows lie whole before it.
    cuts = [(1, 0), (ends[1] + 6, 0), (ends[2] + 1, 1), (ends[5] - 1, 2), (ends[6], 4)]
    source_pipeline(work, "ReadFromCsv", path="log", schema="n:INT64, s", watch=True)
    log = work.write("log", b"")
    job = None if restarts else Running(work)
    for size, rows in cuts:
        with open(log, "ab") as file:
            file.write(content[file.tell() : size])
        if restarts:
            work.run("--catch-up")
        elif rows:
            job.until_rows("FROM records", rows)
    if job:
        job.stop()
    assert work.rows("FROM records") == [(1, "🏏"), (2, "é"), (3, "表"), (4, "a")]
    assert [(letter.position, letter.raw) for letter in letters_of(work)] == [(4, b"broken")]


def test_a_watched_file_that_is_written_anew_is_not_taken_to_have_grown(work):
    source_pipeline(work, "ReadFromText", path="log", watch=True, assume_new=True)
    log = work.write("log", marked("a\n"))
    job = Running(work)
    job.until_rows("FROM records")
    with open(log, "r+b") as file:
        file.write(marked("b\nc\n"))
    assert job.until_rows("FROM records", 3) == [("a",), ("b",), ("c",)]


@pytest.mark.parametrize("path", ["in.csv", "-"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_dead_letter_is_retried_as_the_text_that_it_was(work, path, encoding):
    content = "größe,name\r1,Zoë €\rgroß,Ann\r".encode(encoding)
    work.write("in.csv", content)
    source = {"path": path, "encoding": encoding, "schema": "größe:STRING, name:STRING"}

    def keep(rule):
        work.pipeline(step("ReadFromCsv", **source), check(rule), to_table("records"))

    keep("name = 'Ann'")
    job = work.start("run", "pipeline.yaml", stdin=subprocess.PIPE)
    job.communicate(content)
    keep("true")
    assert "1 passed" in retry(work)
    assert work.rows("FROM records ORDER BY 1") == [("1", "Zoë €"), ("groß", "Ann")]
    if path == "-":
        work.sql("DELETE FROM records")
        work.call("replay", "pipeline.yaml")
        assert work.rows("FROM records") == [("1", "Zoë €"), ("groß", "Ann")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_pipeline_its_schema_and_its_lookup_table_may_be_saved_so_too(work, encoding):
    pipeline = """\
pipeline:
  type: chain
  transforms:
    - type: ReadFromJson
      config: {path: in.jsonl, schema: schema.json}
    - type: Filter
      config:
        keep: >-
          name =
          'Zoë €'
    - type: LookupJoin
      config: {path: sizes.csv, key: name, encoding: cp1252}
    - type: WriteToDuckDB
      config: {path: warehouse.duckdb, table: records}
""".replace("\n", "\r\n")
    work.write("in.jsonl", JSON_LINES)
    work.write("sizes.csv", CSV.encode("cp1252"))
    work.write("schema.json", marked('[{"name": "name", "type": "STRING"}]', encoding))
    work.write("pipeline.yaml", marked(pipeline.replace("Filter", "Filtre"), encoding))
    assert "pipeline.yaml:6: there is no transform `Filtre`" in work.refusal()
    work.write("pipeline.yaml", marked(pipeline, encoding))
    work.run()
    assert work.sql("FROM records") == ROWS[:1]
