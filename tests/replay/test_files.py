"""Files are their own archive. They are also the quickest way to try ranges and dry runs."""

import json

import pytest
from support.letters import retry_edited
from support.replays import (
    RIGHT,
    SCHEMA,
    WRONG,
    events,
    lines,
    refused_replay,
    replay,
    score,
    tables,
    time_of,
)
from support.workspace import step, to_table

TOTALS = "SELECT sum(n) FROM totals GROUP BY start ORDER BY start"


def read(path="in/*.json", **config):
    return step("ReadFromJson", path=path, schema=SCHEMA, event_time="ts", **config)


def runs_in(minute):
    return sum(second % 7 for second in range(60 * minute, 60 * minute + 60))


def differences(work, *flags):
    rows = [line.split() for line in replay(work, "--dry-run", *flags).stdout.splitlines()[2:]]
    return {sink: counts for sink, _, *counts in rows}


def send_letters(work, sink):
    """With no sink, they go to the state folder."""
    text = (work.path / "pipeline.yaml").read_text().partition("dead_letters:")[0]
    work.write("pipeline.yaml", text + (f"dead_letters: {json.dumps(sink)}" if sink else ""))


@pytest.fixture
def loaded(work):
    work.write("in/a.json", lines(events(range(180))))
    return work


def test_an_appending_table_is_replaced_where_a_new_run_is_refused(loaded):
    score(loaded, read(), WRONG)
    loaded.run()
    score(loaded, read(), RIGHT)
    assert "would double" in loaded.refusal()

    replay(loaded)
    assert loaded.rows(TOTALS) == [(2 * runs_in(minute),) for minute in range(3)]
    assert loaded.run()["phase"] == "already_finished"


def test_a_large_replay_leaves_no_deleted_rows_in_the_warehouse(work):
    count = 260_000
    times = ({"id": n, "ts": time_of(n % 120)} for n in range(count))
    work.write("in/a.json", "".join(json.dumps(each) + "\n" for each in times))
    work.pipeline(read(), to_table("balls"))
    work.run()

    replay(work, "--to", time_of(90))
    stored = "SELECT sum(count) FROM pragma_storage_info('balls') WHERE column_path = '[0]'"
    assert work.rows(stored) == [(count,)]


def test_a_file_that_was_loaded_and_would_not_be_read_is_refused(loaded):
    score(loaded, read("in/a.json"), WRONG)
    loaded.run()
    loaded.write("in/b.json", lines(events(range(180, 240))))
    score(loaded, read("in/b.json"), WRONG)
    loaded.run()

    assert "rows from in/a.json, which this replay would not read" in refused_replay(loaded)
    score(loaded, read(), RIGHT)
    replay(loaded)
    assert loaded.rows(TOTALS) == [(2 * runs_in(minute),) for minute in range(4)]


def test_a_watching_job_carries_on_and_misses_a_file_that_has_gone(loaded):
    score(loaded, read(watch=True), WRONG)
    loaded.run("--catch-up")
    score(loaded, read(watch=True), RIGHT)
    replay(loaded)
    loaded.write("in/b.json", lines(events(range(180, 241))))
    assert "has not read" in refused_replay(loaded, "--to", time_of(60))
    loaded.run("--catch-up")
    assert loaded.rows(TOTALS) == [(2 * runs_in(minute),) for minute in range(4)]

    (loaded.path / "in/a.json").unlink()
    assert "Put back the files" in refused_replay(loaded)


@pytest.mark.parametrize("moved_to", ["a.json", "in/a.json.1"])
def test_new_files_do_not_make_up_for_a_watched_one_that_has_gone(loaded, moved_to):
    score(loaded, read(watch=True), WRONG)
    loaded.run("--catch-up")
    (loaded.path / "in/a.json").rename(loaded.path / moved_to)
    loaded.write("in/b.json", lines(events(range(180, 361))))
    score(loaded, read(watch=True), RIGHT)
    assert "the job has read in/a.json" in refused_replay(loaded)

    (loaded.path / moved_to).rename(loaded.path / "in/renamed.json")
    replay(loaded)
    assert loaded.rows(TOTALS) == [(2 * runs_in(minute),) for minute in range(6)]


def test_a_watched_file_is_missed_by_a_replay_that_does_not_watch(loaded):
    loaded.write("in/b.json", lines(events(range(180, 240))))
    score(loaded, read(watch=True), RIGHT)
    loaded.run("--catch-up")
    (loaded.path / "in/a.json").unlink()
    score(loaded, read(), RIGHT)

    assert "Put back the files" in refused_replay(loaded)


@pytest.mark.parametrize(("name", "first"), [("in/b.json", 180), ("in/a.json", 0)])
def test_a_range_is_refused_over_records_that_were_never_loaded(loaded, name, first):
    score(loaded, read(), RIGHT)
    loaded.run()
    loaded.write(name, lines(events(range(first, 240))))

    assert f"{name} has records that" in refused_replay(loaded, "--to", time_of(60))
    replay(loaded)
    replay(loaded, "--to", time_of(60))
    assert loaded.rows(TOTALS) == [(2 * runs_in(minute),) for minute in range(4)]


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [("id <> 5", "id <> 130", "now fails"), ("id <> 130", "id <> 5", "now passes")],
)
def test_a_range_may_not_change_what_fails_in_an_open_window(loaded, before, after, verdict):
    score(loaded, read(watch=True), RIGHT, check=before)
    loaded.run("--catch-up")
    score(loaded, read(watch=True), RIGHT, check=after)

    said = refused_replay(loaded, "--to", time_of(60))
    assert "in/a.json:131 lies outside the range" in said
    assert verdict in said
    replay(loaded, "--from", time_of(120))
    replay(loaded, "--to", time_of(60))
    assert loaded.rows(
        "SELECT count(*) FROM dead_letters UNION ALL SELECT count(*) FROM balls"
    ) == [
        (1,),
        (179,),
    ]


def test_a_range_may_not_take_an_edited_letter_out_of_its_open_window(loaded):
    score(loaded, read(watch=True), RIGHT, check="id <> 130")
    loaded.run("--catch-up")
    retry_edited(loaded, lambda letter: {"raw": letter["raw"].replace("130", "1300")})

    assert "with no dead letter" in refused_replay(loaded, "--to", time_of(60))


def test_a_range_is_widened_to_whole_windows_and_takes_its_own_dead_letters(loaded):
    records = events(range(180))
    for place in (150, 90, 30):
        records.insert(place, "broken")
    loaded.write("in/a.json", lines(records))
    score(loaded, read(), WRONG, check="id % 60 <> 5")
    loaded.run()

    score(loaded, read(), RIGHT, check="id % 60 <> 7")
    said = replay(loaded, "--from", time_of(70), "--to", time_of(80)).stderr
    assert f"from {time_of(60)} to {time_of(120)}" in said
    mended = "SELECT min(id), max(id), count(*) FROM balls WHERE points = 2 * runs AND runs > 0"
    assert loaded.rows(mended) == [(60, 118, 50)]
    assert loaded.rows(TOTALS) == [
        (3 * (runs_in(0) - 5),),
        (2 * (runs_in(1) - 67 % 7),),
        (3 * (runs_in(2) - 125 % 7),),
    ]
    letters = "SELECT coalesce(element->>'id', kind) FROM dead_letters ORDER BY position"
    assert [each for (each,) in loaded.rows(letters)] == [
        *("5", "malformed", "67", "malformed", "125", "malformed")
    ]


def test_a_range_replaces_its_own_dead_letters_in_the_state_folder(loaded):
    def write(check):
        score(loaded, read(), RIGHT, check=check)
        send_letters(loaded, None)

    def letters():
        return loaded.sql("FROM '.millrace/pipeline/dead_letters/*.parquet' ORDER BY position")

    write("id % 60 <> 5")
    loaded.run(status=3)
    first, _, last = letters()

    write("id % 60 NOT IN (7, 8)")
    minute = "--from", time_of(60), "--to", time_of(120)
    assert differences(loaded, *minute)["dead_letters"] == ["2", "0", "1"]
    for _ in range(2):
        replay(loaded, *minute, status=3)
        assert [letter["position"] for letter in letters()] == [6, 68, 69, 126]
        assert letters()[::3] == [first, last]


def test_a_range_of_sliding_windows_replaces_each_that_it_touches(loaded):
    def slide(formula):
        windowing = {"type": "sliding", "size": "60s", "period": "30s"}
        loaded.pipeline(
            read(),
            step("MapToFields", fields={"points": formula}),
            step("Combine", windowing=windowing, combine={"n": "max(points)"}),
            step("ExtractWindowingInfo", fields=["window_end", "window_start"]),
            to_table("out", key="window_start"),
        )

    slide(WRONG)
    loaded.run()
    slide(RIGHT)
    replay(loaded, "--from", time_of(70), "--to", time_of(80))
    most = loaded.rows("SELECT n FROM out ORDER BY window_start")
    assert [n for (n,) in most] == [18, 18, 12, 12, 18, 18, 18]


def count(windowing):
    return step("Combine", windowing=windowing, combine={"n": "count(*)"})


def extract(field):
    return step("ExtractWindowingInfo", fields=[field])


MINUTES = count({"type": "fixed", "size": "60s"})


@pytest.mark.parametrize(
    ("steps", "reason"),
    [
        ([count({"type": "sessions", "gap": "5s"}), to_table("out")], "have no bounds"),
        ([count({"type": "global"}), to_table("out")], "have no bounds"),
        ([MINUTES, to_table("out")], "its rows have no time"),
        ([MINUTES, extract("window_end"), to_table("out")], "is not the window's start"),
        ([to_table("out", key="runs")], "its `key` lacks `ts`"),
        ([step("WriteToJson", path="out/rows")], "files are replaced whole"),
    ],
)
def test_a_range_that_cannot_be_right_is_refused(loaded, steps, reason):
    loaded.pipeline(read(), *steps)
    loaded.run()

    assert reason in refused_replay(loaded, "--from", time_of(70))


def test_a_range_is_refused_once_the_windows_have_changed(loaded):
    score(loaded, read(), RIGHT)
    loaded.run()
    score(loaded, read(), RIGHT, size="10s")

    assert "have changed" in refused_replay(loaded, "--from", time_of(70))
    assert "is not a time" in refused_replay(loaded, "--from", "Tuesday")


def test_a_dry_run_counts_and_changes_nothing(loaded):
    def keyed(table, **config):
        return to_table(table, key="ts" if table == "balls" else [], **config)

    score(loaded, read(), "runs", sink=keyed, check="id <> 0")
    loaded.run()
    before = tables(loaded)
    checkpoint = (loaded.path / ".millrace/pipeline/checkpoint").read_bytes()

    score(loaded, read(), "runs + (id >= 175)::INT", sink=keyed, check="id NOT IN (7, 14)")
    assert differences(loaded) == {
        "Balls": ["1", "5", "2"],
        "Totals/Write": ["1", "0", "1"],
        "dead_letters": ["2", "0", "1"],
    }
    assert differences(loaded, "--from", time_of(120))["Balls"] == ["0", "5", "0"]
    assert tables(loaded) == before
    assert (loaded.path / ".millrace/pipeline/checkpoint").read_bytes() == checkpoint


@pytest.mark.parametrize("kind", ["Parquet", "Json", "Csv"])
def test_a_dry_run_compares_files_and_the_letters_in_the_state_folder(loaded, kind):
    def write(formula, check):
        loaded.pipeline(
            read(),
            step("Validate", rules=[{"check": check, "reason": "unwanted"}]),
            step("MapToFields", fields={"id": "id", "note": f"({formula}) || chr(10) || ','"}),
            step(f"WriteTo{kind}", name="Write", path="out/rows"),
        )
        send_letters(loaded, None)

    write("runs", "id > 1")
    loaded.run(status=3)
    write("runs + (id >= 175)::INT", "id NOT IN (1, 7, 14)")
    assert differences(loaded) == {"Write": ["6", "0", "7"], "dead_letters": ["2", "0", "1"]}


def test_a_dry_run_on_postgres_counts_and_uses_up_no_serial_number(loaded, postgres):
    database = postgres.new_database()
    database.execute("CREATE TABLE t (n serial, id bigint, ts timestamptz, points bigint)")

    def write(formula, check, **more):
        loaded.pipeline(
            read(),
            step("Filter", keep=check),
            step("MapToFields", fields={"id": "id", "ts": "ts", "points": formula} | more),
            step("WriteToPostgres", name="Write", url=database.url, table="t", key="ts"),
        )

    write("runs", "id <> 0")
    loaded.run()
    write("runs + (id >= 175)::INT", "id NOT IN (7, 14)", remark="if(id = 3, 'new', NULL)")
    assert differences(loaded)["Write"] == ["1", "6", "2"]
    assert differences(loaded, "--from", time_of(120))["Write"] == ["0", "5", "0"]
    assert database.rows("SELECT count(*), nextval('t_n_seq') FROM t") == [(179, 180)]


def test_bigquery_is_replaced_whole(loaded, bigquery):
    dataset = bigquery.new_dataset()

    def write(formula):
        loaded.pipeline(
            read(),
            step("MapToFields", fields={"ts": "ts", "points": formula}),
            step("WriteToBigQuery", table=dataset.table("t")),
        )

    write(WRONG)
    loaded.run()
    write(RIGHT)
    assert "a range cannot be replayed" in refused_replay(loaded, "--from", time_of(60))
    replay(loaded)
    points = [row["points"] for row in dataset.sql("SELECT points FROM {}.t")]
    assert sorted(points) == sorted(2 * (second % 7) for second in range(180))


def test_postgres_is_replaced_whole_or_by_range(loaded, postgres):
    database = postgres.new_database()

    def write(formula):
        score(loaded, read(), formula, sink=to_postgres, check="id <> 65")
        send_letters(loaded, to_postgres("letters"))

    def to_postgres(table, **config):
        return step("WriteToPostgres", url=database.url, table=table, **config)

    def factors():
        assert database.rows("SELECT position FROM letters") == [(66,)]
        return [
            n
            for (n,) in database.rows(
                "SELECT max(points) / 6 AS n FROM balls GROUP BY id / 60 ORDER BY id / 60"
            )
        ]

    write(WRONG)
    loaded.run()
    write(RIGHT)
    replay(loaded, "--from", time_of(60), "--to", time_of(120))
    assert factors() == [3, 2, 3]
    replay(loaded)
    assert factors() == [2, 2, 2]
    assert database.rows("SELECT count(*) FROM totals") == [(3,)]
