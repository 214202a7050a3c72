"""The archive of standard input: where it goes, how long it stays, and what its gaps forbid."""

import json
import shutil
import subprocess

import pytest
from support.replays import (
    RIGHT,
    WRONG,
    add_to_pipeline,
    archive_files,
    archived,
    events,
    lines,
    piped,
    refused_replay,
    replay,
    score,
    tables,
    time_of,
)
from support.streaming import Running
from support.workspace import step, to_table

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def pipe_in_parts(work, *parts):
    """One run, whose archive has a file for each part."""
    job = Running(work, stdin=subprocess.PIPE)
    for count, part in enumerate(parts, 1):
        job.process.stdin.write(lines(part).encode())
        job.process.stdin.flush()
        job.until(lambda count=count: len(archive_files(work)) == count)
    job.process.stdin.close()
    job.report()


def backdate(file):
    day = file.parent.with_name("date=2020-01-01")
    day.mkdir(exist_ok=True)
    file.rename(day / file.name)


@pytest.mark.parametrize(
    ("kind", "text", "records"),
    [
        ("Csv", 'id;name\n1;"a\nb"\n\n2;c\n3\n', ['1;"a\nb"', "2;c", "3"]),
        ("Json", '[{"id": 1},\n {"id": 2, "name": "c"}]', ['{"id": 1}', '{"id": 2, "name": "c"}']),
        ("Text", "one\n\nthree", ["one", "", "three"]),
    ],
)
def test_a_pipe_is_replayed_with_the_schema_that_was_inferred(work, kind, text, records):
    work.pipeline(step(f"ReadFrom{kind}", path="-"), to_table("out"))
    work.run(input=text)
    queries = "FROM out ORDER BY ALL", "SELECT reason, source, position FROM dead_letters"
    live = [work.rows(query) for query in queries]
    assert archived(work, "decode(payload)") == [(record,) for record in records]

    work.sql("DELETE FROM out; DELETE FROM dead_letters")
    replay(work, input="this is never read")
    assert [work.rows(query) for query in queries] == live


def test_the_runs_of_a_pipe_are_replayed_in_turn(work):
    score(work, piped(), WRONG)
    work.run(input=lines(events(range(60))))
    report = work.run(input=lines(events(range(60, 120))))
    assert report["archive_bytes"] == sum(file.stat().st_size for file in archive_files(work))

    score(work, piped(), RIGHT)
    assert "--runs all" in refused_replay(work)
    replay(work, "--runs", "all")
    assert work.rows("SELECT count(*), sum(points - 2 * runs) FROM balls") == [(120, 0)]


def test_a_range_is_refused_over_runs_whose_positions_repeat(work):
    score(work, piped(), RIGHT, check="id % 60 <> 5")
    work.run(input=lines(events(range(60))))
    work.run(input=lines(events(range(60, 120))))

    assert "cannot be told" in refused_replay(work, "--runs", "all", "--from", time_of(60))
    replay(work, "--runs", "last", "--from", time_of(60))
    assert work.rows("SELECT element->>'id' FROM dead_letters ORDER BY 1") == [("5",), ("65",)]


def test_a_range_over_all_runs_doubles_no_letter_of_an_earlier_one(work):
    score(work, piped(), RIGHT, check="id <> 5")
    work.run(input=lines(events(range(60))))
    work.run(input=lines(events(range(60, 120))))

    replay(work, "--runs", "all", "--from", time_of(0))
    assert work.rows("SELECT position FROM dead_letters") == [(6,)]


def test_an_archive_elsewhere_outlives_the_state(work):
    score(work, piped(), RIGHT, more="archive: {path: raw}")
    work.run(input=lines(events(range(100))))
    live = tables(work)
    shutil.rmtree(work.path / ".millrace")
    (work.path / "warehouse.duckdb").unlink()

    assert len(archived(work, "payload", "raw/pipeline")) == 100
    replay(work)
    replay(work)
    assert tables(work) == live


def test_with_no_archive_there_is_nothing_to_replay(work):
    score(work, piped(), RIGHT, more="archive: false")
    work.run(input=lines(events(range(3))))

    assert archive_files(work) == []
    assert "has not been archiving" in refused_replay(work)


def test_a_missing_or_damaged_file_stops_a_replay(work):
    score(work, piped(), RIGHT)
    pipe_in_parts(work, events([0, 1]), events([2, 3]), events([4, 5]))
    live = tables(work)
    _, middle, last = archive_files(work)

    for file, numbers in ((middle, "2 to 3"), (last, "4 to 5")):
        file.rename(work.path / "aside")
        assert f"lacks the messages numbered {numbers}" in refused_replay(work)
        (work.path / "aside").rename(file)

    damaged = bytearray(middle.read_bytes())
    damaged[damaged.rindex(ZSTD_MAGIC) + 12] ^= 1
    middle.write_bytes(damaged)
    assert middle.name in replay(work, status=1).stderr
    assert tables(work) == live


def test_a_file_of_a_later_format_is_refused_as_such(work):
    score(work, piped(), RIGHT)
    work.run(input=lines(events([0])))
    (file,) = archive_files(work)
    work.sql(rf"COPY (SELECT 1 AS novelty, '\x02'::BLOB AS chunk) TO '{file}'", ":memory:")

    assert "has format 2, and this release reads format 1" in replay(work, status=1).stderr


def test_only_a_retention_deletes_and_then_the_lost_time_cannot_be_replayed(work):
    def run(year):
        return work.run(input=json.dumps({"id": year, "ts": f"{year}-01-01T00:00:00Z", "runs": 1}))

    score(work, piped(), WRONG)
    run(2020)
    backdate(*archive_files(work))
    run(2998)
    assert len(archive_files(work)) == 2

    score(work, piped(), WRONG, more="archive: {retention: 30d}")
    report = run(2999)
    assert len(archive_files(work)) == 2
    assert report["archive_bytes"] == sum(file.stat().st_size for file in archive_files(work))

    score(work, piped(), RIGHT)
    assert "Give a --from of" in refused_replay(work, "--runs", "all")
    assert "Give a --from of" in refused_replay(work, "--runs", "all", "--from", "2020-01-01")
    replay(work, "--runs", "all", "--from", "2998-01-01")
    assert work.rows("SELECT id, points FROM balls ORDER BY id") == [
        (2020, 3),
        (2998, 2),
        (2999, 2),
    ]


def test_a_total_for_all_time_cannot_be_replayed_without_the_beginning(work):
    work.pipeline(piped(), step("Combine", combine={"n": "count(*)"}), to_table("out"))
    pipe_in_parts(work, events([0]), events([1]))
    archive_files(work)[0].unlink()

    assert "lacks its beginning" in refused_replay(work)


def test_a_wrong_archive_option_is_shown_in_place(work):
    work.pipeline(piped(), to_table("out"))
    add_to_pipeline(work, "archive: {retension: 30d}")

    assert "Did you mean `retention`?" in work.refusal()
