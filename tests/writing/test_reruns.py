"""Running again, or after a crash, never doubles or loses rows."""

import json
import random
import shutil
import time

import pytest
from support.sinks import TARGETS, Files, Table, ids_in, name_of, read_ids, replaced, write_ids
from support.workspace import eventually, step, to_table

each_target = pytest.mark.parametrize("target", TARGETS, ids=name_of)
each_kind = pytest.mark.parametrize("target", [Table(), Files("json")], ids=name_of)


@pytest.fixture
def first_run(work, target):
    write_ids(work, "monday", [1, 2])
    work.pipeline(read_ids(), target.sink())
    work.run()


@each_target
def test_the_same_command_changes_nothing(work, target, first_run):
    assert work.run()["read_this_run"] == 0
    assert ids_in(work, target) == [1, 2]


@each_kind
@pytest.mark.parametrize("change", ["none", "renamed", "grown", "joined"])
def test_appending_a_file_twice_is_refused(work, target, first_run, change):
    if change == "renamed":
        (work.path / "in/monday.json").rename(work.path / "in/copy.json")
    elif change == "grown":
        write_ids(work, "monday", [1, 2, 3])
    elif change == "joined":
        write_ids(work, "tuesday", [3])
    refusal = work.refusal("--fresh")
    assert "monday.json" in refusal and "WRITE_TRUNCATE" in refusal
    assert ids_in(work, target) == [1, 2]


@each_target
def test_a_new_file_is_appended(work, target, first_run):
    write_ids(work, "tuesday", [3])
    work.pipeline(read_ids("in/tuesday.json"), target.sink())
    work.run()
    assert ids_in(work, target) == [1, 2, 3]


@each_kind
def test_truncating_replaces_and_counts_the_rows(work, target, first_run):
    write_ids(work, "monday", [7])
    work.pipeline(read_ids(), target.sink(write_disposition="WRITE_TRUNCATE"))
    assert replaced(work.run()) == 2
    assert ids_in(work, target) == [7]

    (work.path / "in/monday.json").unlink()
    write_ids(work, "tuesday", [1, 2])
    work.pipeline(read_ids(), target.sink())
    work.run()
    assert ids_in(work, target) == [1, 2, 7]


@each_kind
def test_write_empty_refuses_a_target_with_rows(work, target, first_run):
    write_ids(work, "monday", [3])
    work.pipeline(read_ids(), target.sink(write_disposition="WRITE_EMPTY"))
    assert "has rows" in work.refusal()


@each_kind
def test_a_run_that_wrote_no_rows_blocks_nothing(work, target):
    write_ids(work, "monday", [1, 2])
    for keep in ("id > 5", "id > 1"):
        work.pipeline(read_ids(), step("Filter", language="sql", keep=keep), target.sink())
        work.run()
    assert ids_in(work, target) == [2]


@each_kind
def test_a_target_that_was_deleted_is_noticed(work, target, first_run):
    if target == Table():
        work.sql("DROP TABLE out")
    else:
        shutil.rmtree(work.path / "out")
    assert "--fresh" in work.refusal()
    work.run("--fresh")
    assert ids_in(work, target) == [1, 2]


@each_kind
def test_state_older_than_its_target_is_refused(work, target):
    work.pipeline(read_ids(watch=True), target.sink())
    write_ids(work, "monday", [1])
    work.run("--catch-up")
    shutil.copytree(work.path / ".millrace/pipeline", work.path / "backup")
    write_ids(work, "tuesday", [2])
    work.run("--catch-up")
    assert "newer than the state" in work.refusal("--catch-up", "--state", "backup")
    assert ids_in(work, target) == [1, 2]


@each_kind
def test_a_new_streaming_run_says_that_it_appends(work, target, first_run):
    (work.path / "in/monday.json").unlink()
    work.pipeline(read_ids(watch=True), target.sink())
    assert "already has rows" in work.call("run", "pipeline.yaml", "--catch-up").stderr
    assert "already has rows" not in work.call("run", "pipeline.yaml", "--catch-up").stderr


def test_a_rerun_replaces_the_dead_letters_of_what_it_reads_again(work):
    for day in ("monday", "tuesday"):
        work.write(f"in/{day}.json", f'{{"id": 1}}\n{day}\n')
    for path in ("in/*.json", "in/tuesday.json"):
        work.pipeline(read_ids(path), to_table("out", key="id"))
        work.run()
    letters = work.rows("SELECT decode(raw) FROM dead_letters ORDER BY 1")
    assert letters == [("monday",), ("tuesday",)]


@each_kind
def test_pipelines_that_share_dead_letters_keep_each_others(work, target):
    work.write("in/monday.json", '{"id": 1}\noops\n')
    pipeline = {"type": "chain", "transforms": [read_ids(), to_table("kept", key="id")]}
    for name in ("a", "b", "a"):
        work.write(
            f"{name}.yaml", json.dumps({"pipeline": pipeline, "dead_letters": target.sink()})
        )
        work.call("run", f"{name}.yaml", "--fresh")
    assert target.query(work, "count(*) AS letters") == [{"letters": 2}]


def test_a_rerun_replaces_its_files_of_dead_letters(work):
    work.write("in/monday.json", '{"id": 1}\noops\n')
    work.pipeline(read_ids(), to_table("out", key="id"))
    whole = (work.path / "pipeline.yaml").read_text()
    body = whole[: whole.index("dead_letters:")]
    work.write("pipeline.yaml", body + "dead_letters: {type: WriteToJson, config: {path: bad/}}")
    work.run()
    work.run("--fresh")
    assert work.rows("SELECT count(*) FROM 'bad/*.json'") == [(1,)]


def test_every_sink_ends_right_however_often_it_is_killed(work):
    sinks = [target.sink() for target in TARGETS] + [to_table("keyed", key="id")]
    named = [sink | {"name": f"Sink{i}", "input": "Read"} for i, sink in enumerate(sinks)]
    work.pipeline(read_ids(name="Read", watch=True), *named, chain=False)

    def shown():
        return work.path.glob("out/rows-*")

    dice = random.Random(3)
    rows = 0
    for kill in range(10):
        files = {*work.path.glob("**/*.staged"), *shown()}
        write_ids(work, str(kill), range(rows, rows := rows + dice.choice([10, 30_000])))
        job = work.start("run", "pipeline.yaml", "--checkpoint-interval", "5ms")
        # Kill it from the moment that it has staged a file, or from that of its first commit.
        sign = dice.choice([".millrace/**/*.staged", "out/rows-*"])
        eventually(lambda sign=sign, old=files: {*work.path.glob(sign), *shown()} - old)
        time.sleep(dice.random() * 0.03)
        assert job.poll() is None, (work.path / "job.log").read_text()
        work.kill_jobs()
    work.run("--catch-up")

    tally = "count(*) AS rows, count(DISTINCT id) AS ids"
    for target in TARGETS:
        assert target.query(work, tally) == [{"rows": rows, "ids": rows}]
    assert work.rows(f"SELECT {tally} FROM keyed") == [(rows, rows)]
    assert list(work.path.glob("**/*.staged")) + list(work.path.glob("**/*.spool")) == []
