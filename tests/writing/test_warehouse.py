"""Tables, and sharing their file with other programs."""

import fcntl
import os
import signal

import pytest
from support.sinks import Table, ids_in, read_ids, write_ids
from support.workspace import eventually, step, to_table


def create(*elements, **config):
    return step("Create", elements=list(elements), **config)


def log_of(work):
    return (work.path / "job.log").read_text()


def test_a_table_is_created_even_when_no_row_comes(work):
    work.pipeline(create({"id": 1}), step("Filter", language="sql", keep="id > 1"), to_table("out"))
    work.run()
    assert work.rows("SELECT column_name, column_type FROM (DESCRIBE out)") == [("id", "BIGINT")]
    assert work.rows("SELECT count(*) FROM dead_letters") == [(0,)]


def test_names_stay_names(work):
    odd = "x\"; DROP TABLE y; --{}#'"
    work.pipeline(create({odd: 1, "select": 2}), to_table(f"warehouse.{odd}", key=odd))
    work.run()
    quoted = odd.replace('"', '""')
    assert work.sql(f'FROM warehouse.warehouse."{quoted}"') == [{odd: 1, "select": 2}]


@pytest.mark.parametrize(
    ("element", "sink", "words"),
    [
        ({"userId": 1, "userid": 2}, to_table("out"), "`userId` and `userid`"),
        ({"user": {"Id": 1, "id": 2}}, to_table("out"), "`Id` and `id`"),
        ({"id": 1}, to_table("out", key="idd"), "Did you mean `id`"),
        ({"id": 1}, to_table("out", order_by="id"), "`key`"),
        ({"id": 1}, to_table("a.b.c"), "`schema.name`"),
        ({"id": 1}, to_table("millrace.progress"), "own records"),
        ({"id": 1}, step("WriteToDuckDB", path=":memory:", table="out"), "not a local file"),
    ],
)
def test_a_wrong_sink_is_refused_before_the_run(work, element, sink, words):
    work.pipeline(create(element), sink)
    refusal = work.refusal()
    assert words in refusal and "pipeline.yaml:" in refusal
    assert not (work.path / "warehouse.duckdb").exists()


def test_a_new_field_becomes_a_column(work):
    for element in ({"id": 1}, {"note": "new", "ID": 2}):
        work.pipeline(create(element), to_table("out"))
        work.run()
    assert work.rows("FROM out ORDER BY id") == [(1, None), (2, "new")]


@pytest.mark.parametrize(
    ("element", "words"), [({"id": 2.5, "n": 1}, "BIGINT there"), ({"id": 2}, "`n` is there")]
)
def test_a_table_of_another_shape_is_refused_unless_truncated(work, element, words):
    work.pipeline(create({"id": 1, "n": 1}), to_table("out"))
    work.run()
    work.pipeline(create(element), to_table("out"))
    assert words in work.refusal()
    work.pipeline(create(element), to_table("out", write_disposition="WRITE_TRUNCATE"))
    work.run()
    assert work.sql("FROM out") == [element]


def test_a_file_that_is_no_database_is_left_alone(work):
    notes = work.write("warehouse.duckdb", "my notes")
    work.pipeline(create({"id": 1}), to_table("out"))
    assert "warehouse.duckdb" in work.call("run", "pipeline.yaml", status=1).stderr
    assert notes.read_text() == "my notes"


def test_all_tables_commit_together_or_not_at_all(work):
    work.pipeline(create({"id": 0}), to_table("strict"))
    work.run()
    work.sql("CREATE OR REPLACE TABLE strict (id BIGINT CHECK (id < 2 OR error('broken')))")
    write_ids(work, "rows", [1, 2])
    work.pipeline(
        read_ids(name="Read"),
        to_table("out", name="Out", input="Read"),
        to_table("strict", name="Strict", input="Read"),
        chain=False,
    )
    assert "broken" in work.call("run", "pipeline.yaml", status=1).stderr
    assert work.rows("FROM duckdb_tables() WHERE table_name = 'out' AND estimated_size > 0") == []

    work.sql("CREATE OR REPLACE TABLE strict (id BIGINT)")
    work.run()
    assert work.rows("FROM out JOIN strict USING (id) ORDER BY id") == [(1,), (2,)]


def test_a_locked_warehouse_makes_the_job_wait_and_say_why(work):
    work.pipeline(create({"id": 1}), to_table("out"))
    work.run()
    write_ids(work, "rows", [2])
    work.pipeline(read_ids(), to_table("out"))
    with (work.path / "warehouse.duckdb").open("rb") as reader:
        fcntl.lockf(reader, fcntl.LOCK_SH)
        job = work.start("run", "pipeline.yaml")
        eventually(lambda: "warehouse.duckdb is locked" in log_of(work))
        assert str(os.getpid()) in log_of(work)
    assert job.wait() == 0
    assert ids_in(work, Table()) == [1, 2]


def test_a_job_answers_queries_while_it_writes_and_lets_go_when_idle(work):
    write_ids(work, "0", [0])
    work.pipeline(read_ids(watch=True), to_table("out"))
    job = work.start("run", "pipeline.yaml", "--checkpoint-interval", "10ms")
    eventually((work.path / "warehouse.duckdb").exists)
    socket = work.path / "warehouse.duckdb.sock"
    for number in range(1, 4):
        write_ids(work, str(number), [number])
        eventually(lambda last=number: ids_in(work, Table()) == list(range(last + 1)))
    assert "nosuch" in work.call("sql", "warehouse.duckdb", "FROM nosuch", status=2).stderr

    eventually(lambda: not socket.exists())
    work.sql("DELETE FROM out WHERE id = 0")
    write_ids(work, "4", [4])
    eventually(lambda: ids_in(work, Table()) == [1, 2, 3, 4])
    job.send_signal(signal.SIGTERM)
    assert job.wait() == 0
    assert sorted(file.name for file in work.path.glob("warehouse*")) == ["warehouse.duckdb"]


def test_a_damaged_spool_is_refused_and_commits_once_restored(work):
    work.pipeline(create({"id": 0}), to_table("out"))
    work.run()
    work.sql("CREATE OR REPLACE TABLE out (id BIGINT CHECK (id < 0 OR error('broken')))")
    write_ids(work, "rows", range(50_000))
    work.pipeline(read_ids(), to_table("out"))
    work.call("run", "pipeline.yaml", "--checkpoint-interval", "1h", status=1)
    work.sql("CREATE OR REPLACE TABLE out (id BIGINT)")

    [spool] = work.path.glob(".millrace/**/*.spool")
    sound = spool.read_bytes()
    for damaged in (sound[:-1], sound[:9000] + bytes([sound[9000] ^ 1]) + sound[9001:]):
        spool.write_bytes(damaged)
        assert f"{spool.name} is damaged" in work.call("run", "pipeline.yaml", status=1).stderr
    spool.write_bytes(sound)
    work.run()
    assert work.rows("SELECT count(*) FROM out") == [(50_000,)]


def test_a_warehouse_can_be_made_in_a_folder_whose_name_is_not_utf8(work):
    work.path /= os.fsdecode(b"caf\xe9")
    work.path.mkdir()
    work.pipeline(step("Create", elements=[1, 2]), to_table("numbers"))
    work.run()
    assert work.rows("SELECT sum(element) FROM numbers") == [(3,)]


@pytest.mark.parametrize(("folder", "path"), [("", "what?.duckdb"), ("what?", "warehouse.duckdb")])
def test_a_path_that_duckdb_would_take_for_a_url_is_refused(work, folder, path):
    work.path /= folder
    work.pipeline(create({"id": 1}), step("WriteToDuckDB", path=path, table="out"))
    assert "Give a `path` without one" in work.refusal()
