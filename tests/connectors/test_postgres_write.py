import base64
import json
import random

import pytest
from support.sinks import merge_two_sessions, read_ids, replaced, write_ids
from support.workspace import eventually, step, to_table


@pytest.fixture
def db(postgres):
    return postgres.new_database()


def write(db, **config):
    return step("WriteToPostgres", **{"url": db.url, "table": "t"} | config)


def load(work, db, schema, records, **config):
    work.write("in.json", records)
    work.pipeline(step("ReadFromJson", path="in.json", schema=schema), write(db, **config))


def ids(db):
    return [row["id"] for row in db.sql("SELECT id FROM t ORDER BY id")]


def ids_if_any(db):
    return db.rows("SELECT to_regclass('t')") != [(None,)] and ids(db)


def letters(work):
    found = work.sql("SELECT kind, position, reason, raw FROM dead_letters ORDER BY position")
    return [letter | {"raw": base64.b64decode(letter["raw"]).decode()} for letter in found]


def test_two_refused_rows_of_a_hundred_are_dead_letters_once(work, db):
    db.execute("CREATE TABLE t (id bigint CHECK (id <> 17), note text)")
    records = [{"id": n, "note": "a\0b" if n == 71 else "fine"} for n in range(100)]
    load(work, db, "id:INT64, note:STRING", records)
    for _ in range(2):
        assert work.run()["dead_letters"]["rejected"] == 2
        assert ids(db) == [n for n in range(100) if n not in (17, 71)]
        check, nul = letters(work)
        assert (check["position"], check["raw"]) == (18, json.dumps(records[17]))
        assert "t_id_check" in check["reason"]
        assert (nul["kind"], nul["raw"]) == ("rejected", json.dumps(records[71]))


def test_every_kind_of_refusal_costs_only_its_row(work, db):
    db.execute("""
        CREATE TABLE parents (id bigint PRIMARY KEY); INSERT INTO parents VALUES (1);
        CREATE TABLE t (id bigint PRIMARY KEY, small smallint, code varchar(2), token uuid,
                        parent bigint REFERENCES parents DEFERRABLE INITIALLY DEFERRED)""")
    faults = [{"id": 0}, {"id": None}, {"small": 2**15}, {"code": "abc"}, {"token": "x"}]
    faults.append({"parent": 2})
    good = [{"id": n, "code": "ab", "parent": 1} for n in range(len(faults))]
    bad = [{"id": 100 + n} | fault for n, fault in enumerate(faults)]
    mixed = [record for pair in zip(good, bad, strict=True) for record in pair]
    load(work, db, "id:INT64, small:INT64, code:STRING, token:STRING, parent:INT64", mixed)
    work.run()
    assert ids(db) == [record["id"] for record in good]
    assert [json.loads(letter["raw"]) for letter in letters(work)] == bad


def test_refused_rows_can_go_to_an_output_of_their_own(work, db):
    db.execute("CREATE TABLE t (id bigint CHECK (id <> 2))")
    write_ids(work, "a", [1, 2, 3])
    sink = write(db, name="Write", input="Read", error_handling={"output": "refused"})
    work.pipeline(read_ids(name="Read"), sink, chain=False)
    assert "nothing reads `Write.refused`" in work.refusal()

    work.pipeline(read_ids(name="Read"), sink, to_table("out", input="Write.refused"), chain=False)
    work.run()
    assert work.rows("SELECT element.id FROM out") == [(2,)]


def test_refusals_amid_kills_are_each_one_dead_letter(work, db):
    db.execute("CREATE TABLE t (id bigint CHECK (id % 10 <> 3))")
    dice = random.Random(2)
    (work.path / "in").mkdir()
    work.pipeline(read_ids(watch=True), write(db))
    for life in range(12):
        write_ids(work, life, range(life * 20, life * 20 + 20))
        job = work.start("run", "pipeline.yaml", "--checkpoint-interval", "5ms")
        wanted = dice.choice([life, life + 1]) * 18
        eventually(lambda: len(ids(db)) >= wanted)  # noqa: B023
        job.kill()
        job.wait()
    assert work.run("--catch-up")["dead_letters"]["rejected"] == 24
    assert ids(db) == [n for n in range(240) if n % 10 != 3]
    refused = sorted(json.loads(letter["raw"])["id"] for letter in letters(work))
    assert refused == list(range(3, 240, 10))


@pytest.mark.parametrize("order_by", [None, "version"])
def test_upserts_match_a_row_at_a_time(work, db, order_by):
    dice = random.Random(7)
    options = {"key": ["a", "b"]} | ({"order_by": order_by} if order_by else {})
    model = {}
    for run in range(3):
        before = len(model)
        records = [
            {"a": dice.choice([None, *range(9)]), "b": dice.choice([None, "x", ""])}
            | {"version": dice.randrange(5), "id": run * 40 + n}
            for n in range(40)
        ]
        for record in records:
            old = model.get(key := (record["a"], record["b"]))
            if not (order_by and old and old["version"] > record["version"]):
                model[key] = record
        load(work, db, "a:INT64, b:STRING, version:INT64, id:INT64", records, **options)
        assert replaced(work.run()) == before + len(records) - len(model)
        assert db.sql("SELECT * FROM t ORDER BY id") == sorted(
            model.values(), key=lambda r: r["id"]
        )


def test_a_merged_session_deletes_its_parts(work, db):
    merge_two_sessions(work, write(db, key=["k", "window_start"]))
    assert db.rows("SELECT k, n FROM t") == [("a", 3)]


def test_a_refused_version_leaves_the_one_before_it(work, db):
    db.execute("CREATE TABLE t (id integer PRIMARY KEY, n integer CHECK (n > 0))")
    load(work, db, "id:INT64, n:INT64", [{"id": 1, "n": n} for n in (1, 2, -3)], key="id")
    assert work.run()["dead_letters"]["rejected"] == 1
    assert db.rows("TABLE t") == [(1, 2)]


def test_a_new_field_becomes_a_column_and_defaults_fill_the_rest(work, db):
    db.execute("CREATE TABLE t (serial bigint GENERATED ALWAYS AS IDENTITY, userid integer)")
    load(work, db, "userId:INT64, note:STRING", [{"userId": 5, "note": "new"}])
    work.run()
    assert db.sql("TABLE t") == [{"serial": 1, "userid": 5, "note": "new"}]


@pytest.mark.parametrize(
    ("columns", "config", "words"),
    [
        ("id text, price numeric", {}, "column `id` is text there but INT64 in the rows"),
        ("id bigint, price numeric(9, 1)", {}, "column `price` is numeric(9,1) there"),
        ("id bigint, other text", {}, "column `other` is there but not in the rows"),
        ("id bigint GENERATED ALWAYS AS (1) STORED", {}, '"id" is a generated column'),
        ("price numeric", {"key": "id"}, "column `id` is not there"),
        ("", {"table": "u", "create_disposition": "CREATE_NEVER"}, "there is no such table"),
        ("", {"table": "nowhere.t"}, "there is no schema `nowhere`"),
    ],
)
def test_a_table_that_does_not_suit_is_refused_untouched(work, db, columns, config, words):
    db.execute(f"CREATE TABLE t ({columns})")
    load(work, db, "id:INT64, price:NUMERIC(9, 2)", [{"id": 1}], **config)
    assert words in work.refusal()
    assert db.rows("SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == [("t",)]


def test_missing_privileges_are_refused_before_the_run(work, db):
    db.execute(f"""CREATE ROLE {db.name} LOGIN PASSWORD 'word'; CREATE TABLE t (id bigint);
                   GRANT SELECT ON t TO {db.name}""")
    load(work, db, "id:INT64", [{"id": 1}], username=db.name, password="word")
    assert "permission denied for schema public" in work.refusal()
    db.execute(f"GRANT CREATE ON SCHEMA public TO {db.name}")
    assert "permission denied for table t" in work.refusal()
    db.execute(f"GRANT INSERT ON t TO {db.name}")
    work.run()
    assert ids(db) == [1]


def test_reruns_follow_the_write_disposition(work, db):
    write_ids(work, "a", [1, 2])
    work.pipeline(read_ids(), write(db))
    work.run()
    assert "would double them" in work.refusal("--fresh")
    work.pipeline(read_ids(), write(db, write_disposition="WRITE_EMPTY"))
    assert "has rows" in work.refusal()

    write_ids(work, "b", [3])
    work.pipeline(read_ids("in/b.json"), write(db))
    work.run()
    assert ids(db) == [1, 2, 3]
    work.pipeline(read_ids("in/a.json"), write(db, write_disposition="WRITE_TRUNCATE"))
    assert replaced(work.run()) == 3
    assert ids(db) == [1, 2]


def test_a_database_that_has_lost_commits_is_refused(work, db):
    write_ids(work, "a", [1])
    work.pipeline(read_ids(watch=True), write(db))
    work.run("--catch-up")
    db.execute("DROP TABLE t")
    assert "the table has been dropped" in work.refusal("--catch-up")
    db.execute("DROP TABLE millrace_progress")
    assert "lacks rows" in work.refusal("--catch-up")


def test_names_stay_names(work, db):
    field = 'a"; DROP TABLE t; --'
    schema = [{"name": field, "type": "INT64"}]
    load(work, db, schema, [{field: 1}], table='"Odd ""one"".x"', key=field)
    work.run()
    assert db.sql('TABLE "Odd ""one"".x"') == [{field: 1}]


def test_it_can_hold_the_dead_letters(work, db):
    work.write("in/a.json", b'{"id": 1}\n{"id": "\\u0000"}\n\xff\0\n')
    pipeline = {"type": "chain", "transforms": [read_ids(), write(db)]}
    whole = {"pipeline": pipeline, "dead_letters": write(db, table="letters")}
    work.write("pipeline.yaml", json.dumps(whole))
    work.run()
    assert db.rows("SELECT position, raw FROM letters WHERE position = 3") == [(3, "\\xff00")]
    assert db.rows("SELECT count(*) FROM letters") == [(2,)]


def test_a_login_that_stops_working_is_waited_out(work, db):
    db.execute(f"""CREATE ROLE {db.name} LOGIN PASSWORD 'old';
                   GRANT ALL ON SCHEMA public TO {db.name}; CREATE TABLE t (id bigint);
                   GRANT ALL ON t TO {db.name}""")
    write_ids(work, "a", [1])
    work.pipeline(read_ids(watch=True), write(db, username=db.name, password="old"))
    job = work.start("run", "pipeline.yaml", "--checkpoint-interval", "10ms")
    eventually(lambda: ids(db) == [1])
    db.execute(f"""ALTER ROLE {db.name} PASSWORD 'new';
        SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = '{db.name}'""")
    write_ids(work, "b", [2])
    eventually(lambda: "authentication failed" in (work.path / "job.log").read_text())
    db.execute(f"ALTER ROLE {db.name} PASSWORD 'old'")
    eventually(lambda: ids(db) == [1, 2])
    job.terminate()
    assert job.wait() == 0


def test_a_table_can_gain_a_column_from_its_own_rows(work, db):
    db.execute("CREATE TABLE t AS SELECT generate_series(1, 100000) AS id; CREATE INDEX ON t (id)")
    source = step("ReadFromPostgres", url=db.url, query="SELECT id, -id AS twin FROM t")
    work.pipeline(source, write(db, key="id"))
    work.run()
    assert db.rows("SELECT count(*), sum(id + twin), count(twin) AS n FROM t") == [
        (100000, 0, 100000)
    ]


@pytest.mark.parametrize("reading", [{"table": "public.t"}, {"query": "SELECT id FROM seen"}])
def test_a_table_is_not_emptied_under_its_own_reader(work, db, reading):
    db.execute("CREATE TABLE t AS SELECT 1 AS id; CREATE VIEW seen AS SELECT * FROM t")
    source = step("ReadFromPostgres", url=db.url, **reading)
    work.pipeline(source, write(db, write_disposition="WRITE_TRUNCATE"))
    assert "while the job still reads it" in work.refusal()
    assert db.rows("SELECT id FROM t") == [(1,)]

    work.pipeline(source, write(db, table="copied", write_disposition="WRITE_TRUNCATE"))
    work.run()
    assert db.rows("SELECT id FROM copied") == [(1,)]


def test_a_locked_table_is_waited_for_and_the_status_says_so(work, db):
    write_ids(work, "a", [1])
    work.pipeline(read_ids(watch=True), write(db))
    work.start("run", "pipeline.yaml", "--checkpoint-interval", "10ms")
    eventually(lambda: ids_if_any(db) == [1])
    with db.session("BEGIN; LOCK TABLE t"):
        write_ids(work, "b", [2])
        eventually(
            lambda: "lock timeout" in work.call("status", "--pipeline", "pipeline.yaml").stdout
        )
    eventually(lambda: ids(db) == [1, 2])


def test_a_trigger_that_refuses_every_write_makes_no_dead_letters(work, db):
    write_ids(work, "a", [1])
    work.pipeline(read_ids(watch=True), write(db))
    job = work.start("run", "pipeline.yaml", "--checkpoint-interval", "10ms")
    eventually(lambda: ids_if_any(db) == [1])
    db.execute("""CREATE FUNCTION no() RETURNS trigger LANGUAGE plpgsql
                    AS $$ BEGIN RAISE 'the books are closed'; END $$;
                  CREATE TRIGGER no BEFORE INSERT ON t EXECUTE FUNCTION no()""")
    write_ids(work, "b", [2])
    assert job.wait() == 1
    assert "the books are closed" in (work.path / "job.log").read_text()

    db.execute("DROP TRIGGER no ON t")
    assert not any(work.run("--catch-up")["dead_letters"].values())
    assert ids(db) == [1, 2]


def test_commits_are_durable_whatever_the_database_defaults_to(work, db):
    db.execute(f"""ALTER DATABASE {db.name} SET synchronous_commit = off;
        CREATE TABLE t (id bigint, mode text DEFAULT current_setting('synchronous_commit'))""")
    load(work, db, "id:INT64", [{"id": 1}])
    work.run()
    assert db.rows("TABLE t") == [(1, "local")]


def test_upserts_bring_their_own_identity(work, db):
    db.execute("CREATE TABLE t (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n bigint)")
    load(work, db, "id:INT64, n:INT64", [{"id": 7, "n": 1}, {"id": 7, "n": 2}], key="id")
    work.run()
    assert db.rows("TABLE t") == [(7, 2)]


def test_keys_that_their_column_rounds_replace_their_rows(work, db):
    db.execute("CREATE TABLE t (at timestamp(0), n bigint)")
    for times in (["00.3", "00.4"], ["00.3"]):
        records = [{"at": f"2026-03-20T10:00:{time}Z", "n": len(times)} for time in times]
        load(work, db, "at:TIMESTAMP, n:INT64", records, key="at")
        work.run()
        assert db.rows("TABLE t") == [("2026-03-20T10:00:00", len(times))]


def check_each_row(db, statement):
    db.execute(f"""CREATE OR REPLACE FUNCTION vet() RETURNS trigger LANGUAGE plpgsql
                     AS $$ BEGIN {statement}; RETURN NEW; END $$;
        CREATE OR REPLACE TRIGGER vet BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION vet()""")


def test_a_row_is_refused_whatever_the_code_but_not_for_a_broken_trigger(work, db):
    db.execute("CREATE TABLE t (id bigint, words tsvector)")
    records = [{"id": 1, "words": "fine"}, {"id": 2}, {"id": 3}, {"id": 4, "words": "'unclosed"}]
    load(work, db, "id:INT64, words:STRING", records)
    check_each_row(db, "EXECUTE 'SELEKT 1'")
    assert "SELEKT" in work.call("run", "pipeline.yaml", status=1).stderr

    check_each_row(db, "ASSERT NEW.id <> 2; IF NEW.id = 3 THEN RAISE SQLSTATE 'AB123'; END IF")
    work.run()
    assert ids(db) == [1]
    assert [json.loads(letter["raw"]) for letter in letters(work)] == records[1:]


def test_a_read_only_database_is_waited_for_only_once_the_job_has_started(work, db):
    def make_read_only(setting):
        db.execute(f"""SET default_transaction_read_only = off;
            ALTER DATABASE {db.name} SET default_transaction_read_only = {setting};
            SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
            WHERE datname = '{db.name}' AND application_name = 'millrace'""")

    write_ids(work, "a", [1])
    work.pipeline(read_ids(watch=True), write(db))
    make_read_only("on")
    assert "the primary server" in work.call("run", "pipeline.yaml", status=1).stderr

    make_read_only("off")
    work.start("run", "pipeline.yaml", "--checkpoint-interval", "10ms")
    eventually(lambda: ids_if_any(db) == [1])
    make_read_only("on")
    write_ids(work, "b", [2])
    eventually(lambda: "read-only transaction" in (work.path / "job.log").read_text())
    make_read_only("off")
    eventually(lambda: ids(db) == [1, 2])
