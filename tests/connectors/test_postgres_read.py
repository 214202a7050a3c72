import json
import os
import random
from decimal import Decimal

import pytest
from services.server import HOST, free_port
from support.workspace import eventually, step, to_table


@pytest.fixture
def db(postgres):
    return postgres.new_database()


def read(db, **config):
    return step("ReadFromPostgres", **{"url": db.url} | config)


def printed(work, source, **options):
    work.pipeline(source, step("WriteToJson", path="-"))
    lines = work.call("run", "pipeline.yaml", **options).stdout.split("\n")[:-1]
    return [json.loads(line, parse_float=Decimal) for line in lines]


COMMON_TYPES = [
    ("smallint", "-32768", -32768),
    ("integer", "2147483647", 2147483647),
    ("real", "0.1", Decimal("0.1")),
    ("numeric(5, 2)", "-1.5", Decimal("-1.50")),
    ("numeric", "1e-9", Decimal("1e-9")),
    ("numeric(50, 0)", "1" * 50, "1" * 50),
    ("varchar(9)", "żółw", "żółw"),
    ("char(3)", "a", "a  "),
    ("timestamp", "1999-12-31 23:59:59.999999", "1999-12-31T23:59:59.999999Z"),
    ("timestamptz", "2026-03-20 12:00+02", "2026-03-20T10:00:00Z"),
    ("timestamptz", "infinity", "infinity"),
    ("uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
    ("json", '{"a":  1}', '{"a":  1}'),
    ("jsonb", '{"a":1}', '{"a": 1}'),
    ("interval", "1 day 02:00:00", "1 day 02:00:00"),
    ("inet", "10.0.0.0/8", "10.0.0.0/8"),
    ("mood", "glad", "glad"),
    ("positive", "7", 7),
    ("integer[]", "{1,NULL,3}", [1, None, 3]),
    ("varchar(3)[]", "{}", []),
    ("mood[]", "{sad}", ["sad"]),
    ("numeric(3, 1)[]", "{1.5}", [Decimal("1.5")]),
]


def test_common_types_are_read_and_go_back_into_their_own_columns(work, db):
    columns = ", ".join(f"c{n} {kind}" for n, (kind, _, _) in enumerate(COMMON_TYPES))
    values = ", ".join(f"'{text}'" for _, text, _ in COMMON_TYPES)
    db.execute(f"""
        CREATE TYPE mood AS ENUM ('sad', 'glad');
        CREATE DOMAIN positive AS integer CHECK (VALUE > 0);
        CREATE TABLE t ({columns}); CREATE TABLE twin (LIKE t);
        INSERT INTO t VALUES ({values}); INSERT INTO t DEFAULT VALUES""")
    full, empty = printed(work, read(db, table="t"))
    assert list(full.values()) == [value for _, _, value in COMMON_TYPES]
    assert set(empty.values()) == {None}

    work.pipeline(read(db, table="t"), step("WriteToPostgres", url=db.url, table="twin"))
    assert not any(work.run()["dead_letters"].values())
    assert db.execute("TABLE twin") == db.execute("TABLE t")


def test_numerics_of_every_scale_are_exact_both_ways(work, db):
    dice = random.Random(3)
    scales = [0, 1, 2, 3, 4, 5, 8, 19, 37, 38]

    def number(scale):
        digits = dice.choice([0, 10**38 - 1, dice.randrange(10 ** dice.randint(1, 38))])
        return f"{dice.choice('+-')}{digits // 10 ** (z := dice.randrange(6)) * 10**z}e-{scale}"

    rows = [[number(scale) for scale in scales] for _ in range(300)]
    columns = ", ".join(f"s{scale} numeric(38, {scale})" for scale in scales)
    values = ", ".join(f"({', '.join(row)})" for row in rows)
    db.execute(f"CREATE TABLE t ({columns}); INSERT INTO t VALUES {values}")
    got = [list(row.values()) for row in printed(work, read(db, table="t"))]
    assert sorted(got) == sorted([Decimal(text) for text in row] for row in rows)

    work.pipeline(read(db, table="t"), step("WriteToPostgres", url=db.url, table="twin"))
    work.run()
    assert sorted(db.execute("TABLE twin").split()) == sorted(db.execute("TABLE t").split())


def test_a_value_that_would_change_is_a_dead_letter(work, db):
    query = """SELECT * FROM (VALUES
        (1, 1.5, date '2026-01-01', '{1}'::int[]), (2, 1.0 / 3, NULL, NULL), (3, 'NaN', NULL, NULL),
        (4, 1e29, NULL, NULL), (5, 0, 'infinity', NULL), (6, 0, NULL, '{{1}}'), (7, 0, NULL, '{2}')
        ) AS v(id, n, day, list); """
    work.pipeline(read(db, query=query), to_table("out"))
    work.run()
    assert work.rows("SELECT id, list FROM out ORDER BY id") == [(1, [1]), (7, [2])]
    letters = work.rows("SELECT position, split_part(reason, '`', 2) FROM dead_letters ORDER BY 1")
    assert letters == [(2, "n"), (3, "n"), (4, "n"), (5, "day"), (6, "list")]
    # As COPY sends it: four columns, then the length and the value of `id`.
    (raw,) = work.rows("SELECT hex(raw) FROM dead_letters WHERE position = 6")[0]
    assert raw.startswith("0004" + "00000004" + "00000006")


@pytest.mark.parametrize("kind", ["json", "jsonb"])
def test_json_is_read_into_a_declared_record(work, db, kind):
    db.execute(f"""CREATE TABLE t (geo {kind});
        INSERT INTO t VALUES ('{{"lat": 1.5, "more": 1}}'), ('{{"lat": "north"}}'), (NULL)""")
    work.pipeline(read(db, table="t", schema="geo:STRUCT<lat FLOAT64>"), to_table("out"))
    assert work.run()["dead_letters"]["invalid"] == 1
    assert work.rows("SELECT geo FROM out ORDER BY geo") == [({"lat": 1.5},), (None,)]
    assert "`geo.lat`" in work.rows("SELECT reason FROM dead_letters")[0][0]


def test_a_schema_picks_columns_and_lets_check_work_offline(work, db):
    db.execute('CREATE TABLE "T" AS SELECT 1 AS id, 0.25 AS share, now() AS at')
    source = read(db, table='public."T"', schema="share:FLOAT64, id:STRING")
    assert printed(work, source) == [{"share": Decimal("0.25"), "id": "1"}]

    nowhere = f"postgresql://{HOST}:{free_port()}/none"
    source["config"]["url"] = nowhere
    work.pipeline(source, step("WriteToPostgres", url=nowhere, table="out"))
    assert "FLOAT64" in work.call("check", "pipeline.yaml").stdout


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"table": "missing"}, 'relation "missing" does not exist'),
        ({"table": "t; DROP TABLE t"}, "does not exist"),
        ({"table": "t", "query": "TABLE t"}, "either `table` or `query`"),
        ({"query": "SELECT 1 AS a, 2 AS a"}, "two columns named `a`"),
        ({"table": "t", "schema": "idd:INT64"}, "Did you mean `id`"),
        ({"table": "t", "schema": "id:DATE"}, "is integer, which cannot be read as DATE"),
    ],
)
def test_a_wrong_source_is_refused(work, db, config, words):
    db.execute("CREATE TABLE t (id integer)")
    work.pipeline(read(db, **config), to_table("out"))
    assert words in work.refusal()


def test_a_jdbc_url_with_a_password_from_the_environment(work, db, postgres):
    db.execute("CREATE SCHEMA shop; CREATE TABLE shop.t AS SELECT 1 AS id")
    url = f"jdbc:postgresql://{HOST}:{postgres.port}/{db.name}?currentSchema=shop&ssl=false"
    source = read(db, url=url, username=postgres.user, password="${SECRET}", table="t")
    assert printed(work, source, env=os.environ | {"SECRET": postgres.password}) == [{"id": 1}]
    assert "the environment has no `SECRET`" in work.refusal()

    wrong = work.call("run", "pipeline.yaml", status=1, env=os.environ | {"SECRET": "hunter2"})
    assert "password authentication failed" in wrong.stderr
    assert "hunter2" not in wrong.stderr


@pytest.mark.parametrize(
    "url",
    [
        f"postgresql://user:hunter2%zz@{HOST}/shop",
        f"postgresql://user:hunter2@hunter2@{HOST}/shop",
        f"postgresql://user:hunter2/hunter2@{HOST}/shop",
        f"jdbc:postgresql://{HOST}/shop&password=hunter2",
        f"jdbc:postgresql://{HOST}/shop;user=me;password=hunter2",
    ],
)
def test_a_url_that_is_refused_does_not_show_its_password(work, url):
    work.pipeline(step("ReadFromPostgres", url=url, table="t", schema="id:INT64"), to_table("out"))
    refusal = work.call("check", "pipeline.yaml", status=2).stderr
    assert "`url` is not an address" in refusal
    assert "hunter2" not in refusal


def test_a_password_is_not_taken_for_a_port_when_the_host_is_left_out(work):
    source = step("ReadFromPostgres", url="postgresql://me:${WORD}/db", table="t", schema="n:INT64")
    work.pipeline(source, to_table("out"))
    refusal = work.call("check", "pipeline.yaml", status=2, env=os.environ | {"WORD": "hunter2"})
    assert "`url` is not an address" in refusal.stderr
    assert "hunter2" not in refusal.stderr


def test_a_wrong_password_is_named_when_only_the_second_address_answers(work, postgres):
    url = f"postgresql://{HOST}:{free_port()},{HOST}:{postgres.port}/postgres"
    source = step("ReadFromPostgres", url=url, username=postgres.user, password="wrong", table="t")
    work.pipeline(source, to_table("out"))
    assert "password authentication failed" in work.call("run", "pipeline.yaml", status=1).stderr


def test_the_password_reaches_no_output_and_no_state(work, db, postgres):
    source = read(db, query="SELECT 'NaN'::numeric AS n UNION ALL SELECT 1")
    work.pipeline(source, step("WriteToPostgres", url=db.url, table="out"))
    for done in (work.call("check", "pipeline.yaml"), work.call("run", "pipeline.yaml")):
        assert postgres.password not in done.stdout + done.stderr
    files = [file for file in work.path.rglob("*") if file.is_file()]
    holders = [file.name for file in files if postgres.password.encode() in file.read_bytes()]
    assert holders == ["pipeline.yaml"]


def test_a_rerun_reads_afresh_but_never_doubles(work, db):
    db.execute("CREATE TABLE t AS SELECT 1 AS id")
    work.pipeline(read(db, table="t"), to_table("out"))
    work.run()
    assert "would double them" in work.refusal()

    work.pipeline(read(db, table="t"), to_table("out", key="id"))
    work.run()
    db.execute("INSERT INTO t VALUES (2)")
    work.run()
    assert work.rows("SELECT id FROM out ORDER BY id") == [(1,), (2,)]


def test_a_read_resumes_only_over_the_rows_that_it_had_seen(work, db):
    db.execute("CREATE TABLE t AS SELECT generate_series(1, 50000) AS id; CREATE TABLE pause ()")
    db.execute("INSERT INTO pause DEFAULT VALUES")
    query = """SELECT id FROM t WHERE CASE WHEN id = 40000 AND EXISTS (TABLE pause)
               THEN pg_sleep(600) IS NULL ELSE true END"""
    work.pipeline(read(db, query=query), step("WriteToJson", path="out/rows"))
    job = work.start("run", "pipeline.yaml", "--checkpoint-interval", "10ms")
    eventually(lambda: list(work.path.glob("out/rows-*")))
    job.kill()
    job.wait()
    db.execute("DELETE FROM pause; ALTER TABLE t RENAME TO original")

    db.execute("CREATE TABLE t AS SELECT id FROM original WHERE id <> 5")
    assert "no longer begins with" in work.call("run", "pipeline.yaml", status=1).stderr

    db.execute("DROP TABLE t; ALTER TABLE original RENAME TO t")
    assert work.run()["read_this_run"] < 50000
    ids = work.rows("SELECT count(*), count(DISTINCT id) FROM 'out/rows-*.json'")
    assert ids == [(50000, 50000)]


def test_a_query_that_fails_half_way_is_no_finished_job(work, db):
    query = "SELECT 1 / (n - 30000) AS n FROM generate_series(1, 40000) AS n"
    work.pipeline(read(db, query=query), to_table("out"))
    for _ in range(2):
        assert "division by zero" in work.call("run", "pipeline.yaml", status=1).stderr


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("SELECT nextval('counter') AS n", "must only read"),
        ("SELECT n FROM generate_series(1, 20000) AS n ORDER BY -n", "temp_file_limit"),
    ],
)
def test_a_query_that_can_never_work_is_not_run_again_and_again(work, db, query, words):
    db.execute(f"""CREATE SEQUENCE counter; ALTER DATABASE {db.name} SET work_mem = '64kB';
                   ALTER DATABASE {db.name} SET temp_file_limit = '64kB'""")
    work.pipeline(read(db, query=query), to_table("out"))
    assert words in work.call("run", "pipeline.yaml", status=1).stderr


def test_stopping_does_not_wait_for_a_slow_query_or_leave_it_running(work, db):
    def sleepers():
        return db.rows("SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'")

    work.pipeline(read(db, query="SELECT 1 AS id FROM pg_sleep(600)"), to_table("out"))
    job = work.start("run", "pipeline.yaml")
    eventually(sleepers)
    job.terminate()
    eventually(lambda: job.poll() is not None and not sleepers())


@pytest.mark.parametrize(
    ("suffix", "words"), [("_gone", "does not exist"), ("?sslmode=require", "SSL was required")]
)
def test_a_login_that_can_never_work_is_not_waited_for(work, db, suffix, words):
    url = db.url + suffix
    for steps in (
        (read(db, url=url, table="t", schema="id:INT64"), to_table("out")),
        (step("Create", elements=[{"id": 1}]), step("WriteToPostgres", url=url, table="t")),
    ):
        work.pipeline(*steps)
        assert words in work.call("run", "pipeline.yaml", status=1).stderr
