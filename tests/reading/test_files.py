import gzip
import subprocess

import pytest
from support.reading import count_so_far, letters_of, read, source_pipeline
from support.workspace import eventually, step, to_table


def numbered(numbers):
    return b"".join(b'{"n": %d}\n' % n for n in numbers)


def zstd_frame(content):
    """One stored block, which needs no library to write."""
    return b"\x28\xb5\x2f\xfd\x00\x58" + (len(content) << 3 | 1).to_bytes(3, "little") + content


@pytest.mark.parametrize(
    ("path", "numbers"),
    [
        ("in", [1, 2]),
        ("in/?.jsonl", [1]),
        ("in/b[1].jsonl", [2]),
        ("in/*/*.jsonl", [3]),
        ("in/**/[a-z].jsonl", [1, 3, 4]),
        ("in/x/**", [3, 4]),
    ],
)
def test_a_path_is_a_file_a_folder_or_a_glob(work, path, numbers):
    for n, name in enumerate(["a", "b[1]", "x/c", "x/y/d", ".hidden", "_SUCCESS"], start=1):
        work.write(f"in/{name}.jsonl", [{"n": n}])
    assert read(work, "ReadFromJson", path=path).column("n") == numbers


@pytest.mark.parametrize("schema", ["n:INT64", None])
def test_a_glob_that_matches_nothing_is_an_error(work, schema):
    source_pipeline(work, "ReadFromJson", path="in/*.jsonl", schema=schema)
    assert "no file matches `in/*.jsonl`" in work.refusal()
    assert not (work.path / "warehouse.duckdb").exists()


def test_byte_order_marks_and_line_ends_are_no_part_of_a_record(work):
    work.write("in/a", b'\xef\xbb\xbf{"n": 1}\r\n{"n": 2}\r\n')
    work.write("in/b", b'\xef\xbb\xbf{"n": 3}\r\n{"n": 4}')
    work.write("in/empty", b"")
    got = read(work, "ReadFromJson", path="in")
    assert (got.column("n"), got.letters) == ([1, 2, 3, 4], [])


def test_text_keeps_blank_lines(work):
    work.write("in.txt", b"\xef\xbb\xbfa\r\n\n\xff\n b ")
    got = read(work, "ReadFromText", path="in.txt")
    assert got.column("line") == ["a", "", " b "]
    assert [(letter.position, letter.raw) for letter in got.letters] == [(3, b"\xff")]


@pytest.mark.parametrize("pack", [gzip.compress, zstd_frame])
def test_packed_files_are_known_by_their_content(work, pack):
    work.write("whole", pack(numbered([1, 2])) + pack(numbered([3])))
    assert read(work, "ReadFromJson", path="whole").column("n") == [1, 2, 3]
    work.write("cut", pack(numbered(range(1000)))[:-20])
    source_pipeline(work, "ReadFromJson", path="cut", schema="n:INT64")
    assert "cannot unpack cut" in work.call("run", "pipeline.yaml", status=1).stderr


@pytest.mark.parametrize(("content", "complaint"), [(b"BZh91AY", "bzip2"), (b"PK\x03\x04", "zip")])
def test_a_file_of_another_kind_is_named_as_such(work, content, complaint):
    work.write("in.jsonl", content)
    source_pipeline(work, "ReadFromJson", path="in.jsonl")
    assert complaint in work.refusal()


def test_standard_input_loses_nothing_to_inference(work):
    source_pipeline(work, "ReadFromJson", path="-")
    work.run(input=numbered(range(200_000)).decode())
    assert work.rows("SELECT count(DISTINCT n), count(*) FROM records") == [(200_000, 200_000)]


def test_a_slow_pipe_is_read_as_it_comes(work):
    work.pipeline(step("ReadFromJson", path="-"), step("WriteToJson", path="out/rows"))
    job = work.start("run", "pipeline.yaml", "--checkpoint-interval", "50ms", stdin=subprocess.PIPE)
    job.stdin.write(numbered([1]))
    job.stdin.flush()
    eventually(lambda: list(work.path.glob("out/rows*")))
    job.stdin.close()
    assert job.wait() == 0


def test_more_files_than_can_be_open_at_once(work):
    for n in range(200):
        work.write(f"in/{n:03}", [{"n": n}])
    event_time = {"field": "n", "unit": "s", "max_delay": "1s"}
    got = read(work, "ReadFromJson", path="in", event_time=event_time)
    assert sorted(got.column("n")) == list(range(200))


def test_a_large_file_keeps_its_order_and_line_numbers_on_many_threads(work):
    lines = [b"broken\n" if n % 50_000 == 0 else numbered([n]) for n in range(1, 300_001)]
    work.write("in.jsonl", b"".join(lines))
    source_pipeline(work, "ReadFromJson", path="in.jsonl")
    work.run("--threads", "4", "--memory", "128MiB")
    assert work.rows("SELECT count_if(n = rowid + 1 + n // 50000) FROM records") == [(299_994,)]
    assert [letter.position for letter in letters_of(work)] == list(range(50_000, 300_001, 50_000))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_resumed_job_names_a_file_that_changed(work, pack):
    original = pack(numbered(range(5)))
    work.write("in.jsonl", original)
    work.pipeline(
        step("ReadFromJson", name="File", path="in.jsonl", schema="n:INT64"),
        step("ReadFromJson", name="Pipe", path="-", schema="n:INT64"),
        to_table("records", input=["File", "Pipe"]),
        chain=False,
    )
    job = work.start("run", "pipeline.yaml", "--checkpoint-interval", "50ms", stdin=subprocess.PIPE)
    job.stdin.write(numbered([5, 6]))
    job.stdin.flush()
    eventually(lambda: count_so_far(work) == 7)
    work.kill_jobs()

    def resume(numbers, status):
        return work.call("run", "pipeline.yaml", input=numbered(numbers).decode(), status=status)

    work.write("in.jsonl", pack(numbered([0, 1, 9, 3, 4])))
    assert "in.jsonl has changed" in resume([5, 6, 7], status=1).stderr
    work.write("in.jsonl", original)
    assert "standard input has changed" in resume([5, 9, 7], status=1).stderr
    resume([5, 6, 7], status=0)
    assert work.rows("FROM records ORDER BY n") == [(n,) for n in range(8)]


def test_an_edit_anywhere_in_a_large_file_makes_a_new_run(work):
    lines = [b"a" * 999] * 20_000
    work.pipeline(
        step("ReadFromText", path="in.txt"), to_table("records", write_disposition="WRITE_TRUNCATE")
    )
    for edited in (b"b" * 999, b"c" * 999):
        lines[10_200] = edited
        work.write("in.txt", b"\n".join(lines))
        assert work.run()["read_this_run"] == len(lines)


def write_parquet(work, query):
    work.pipeline(step("Create", elements=[1]), to_table("seed"))
    work.run()
    work.call("sql", "warehouse.duckdb", f"COPY ({query}) TO 'in.parquet'")


def test_parquet_types_are_widened(work):
    write_parquet(
        work,
        """SELECT range::SMALLINT AS n, 1.5::FLOAT AS x, 1.25::DECIMAL(4, 2) AS d,
                  DATE '2026-03-20' AS day, [{'k': 1::TINYINT}] AS items FROM range(20000)""",
    )
    got = read(work, "ReadFromParquet", path="in.parquet")
    assert got.column("n") == list(range(20_000))
    assert got.rows[0] == {"n": 0, "x": 1.5, "d": 1.25, "day": "2026-03-20", "items": [{"k": 1}]}


def test_parquet_with_none_of_the_fields_gives_no_rows_of_nulls(work):
    write_parquet(work, "SELECT 1 AS other")
    got = read(work, "ReadFromParquet", path="in.parquet", schema="n:INT64")
    assert [letter.raw for letter in got.letters] == [b'{"other":1}']


def test_parquet_is_held_to_a_declared_schema(work):
    write_parquet(work, "FROM (VALUES ('1', 0), ('x', 0), (NULL, 0)) AS given(n, other)")
    got = read(work, "ReadFromParquet", path="in.parquet", schema="n:INT64 NOT NULL")
    assert got.rows == [{"n": 1}]
    assert [letter.position for letter in got.letters] == [2, 3]
    assert got.counts == {"unknown field other": 3}
