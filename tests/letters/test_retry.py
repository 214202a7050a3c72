"""What a retry makes of each kind of letter."""

import json

import pytest
from support.letters import check, ledger, letters, retry, retry_edited, send_letters_to
from support.streams import WINDOWS, arrive, count_windows, read_events
from support.workspace import step, to_table

READ = step("ReadFromJson", name="Read", path="in.jsonl", schema="id:INT64, runs:INT64")
OUT = to_table("out", name="Out")
IDS = "SELECT id FROM out ORDER BY id"


def write_runs(work, *runs):
    work.write("in.jsonl", [{"id": n, "runs": each} for n, each in enumerate(runs)])


def ids(work):
    return [row["id"] for row in work.sql(IDS)]


STORES = {
    "state folder": None,
    "duckdb": to_table("dead_letters"),
    "json": step("WriteToJson", path="dead/letters"),
    "csv": step("WriteToCsv", path="dead/letters", delimiter=";", header=False),
    "postgres": "postgres",
    "gcs": "gcs",
    "s3": "s3",
}


@pytest.mark.parametrize("store", STORES)
def test_those_that_pass_leave_the_store_and_the_rest_get_their_new_reason(work, request, store):
    sink = STORES[store]
    if sink == "postgres":
        url = request.getfixturevalue("postgres").new_database().url
        sink = step("WriteToPostgres", url=url, table="letters")
    elif isinstance(sink, str):
        url = request.getfixturevalue(sink).new_bucket().url
        sink = step("WriteToParquet", path=f"{url}/dead/")

    def allow(most):
        everything = to_table("everything", input="Read")
        rule = check(f"runs <= {most}", input="Read")
        work.pipeline(READ, everything, rule, OUT | {"input": "Check"}, chain=False)
        send_letters_to(work, sink)

    write_runs(work, 1, 7, 8, 9)
    with open(work.path / "in.jsonl", "ab") as file:
        file.write(b'{"id": "a;\\"\xff\x00\n')
    allow(6)
    work.run(status=0 if sink else 3)
    [bystander] = letters(work, "--step", "Read")
    allow(8)

    assert "Retried 3 dead letters: 2 passed, 1 failed again." in retry(work, "--step", "Check")
    assert letters(work, "--step", "Read") == [bystander]
    [again] = letters(work, "--step", "Check")
    assert (again["reason"], again["position"]) == ("`runs <= 8` is not true", 4)
    assert "Retried 2 dead letters: 0 passed" in retry(work)
    assert ids(work) == [0, 1, 2]
    assert work.rows("SELECT count(*) FROM everything") == [(4,)]
    report = ledger(work)
    assert (report["read"], sum(report["dead_letters"].values())) == (5, 2)
    assert (report["phase"], len(letters(work))) == ("finished", 2)


def test_a_mend_before_the_step_counts_and_a_deduplicate_lets_the_letter_by(work):
    def scale(formula):
        fields = step("MapToFields", fields={"id": "id", "runs": formula})
        wanted = step("Filter", keep="runs <> 0")
        work.pipeline(READ, step("Deduplicate", key="id"), fields, wanted, check("runs < 7"), OUT)

    write_runs(work, 1, 4, 5)
    scale("runs * 2")
    work.run()
    scale("runs - 4")
    assert "2 passed" in retry(work)
    assert work.rows("FROM out ORDER BY id") == [(0, 2), (2, 1)]
    assert letters(work) == []
    assert ledger(work)["steps"]["Check"]["filtered"] == 1


@pytest.mark.parametrize(
    "between",
    [
        step("ValidateWithSchema", schema={"required": ["id"]}),
        step("LogForTesting"),
        step("Reshuffle"),
    ],
    ids=lambda between: between["type"],
)
def test_a_mend_counts_across_any_step_that_keeps_rows_whole(work, between):
    def scale(formula):
        fields = step("MapToFields", fields={"id": "id", "runs": formula})
        work.pipeline(READ, fields, between, check("runs < 7"), OUT)

    write_runs(work, 4)
    scale("runs * 2")
    work.run()
    scale("runs + 1")
    assert "1 passed" in retry(work)
    assert work.rows("FROM out") == [(0, 5)]


def test_a_csv_record_is_decoded_again_under_its_header(work):
    def read(**options):
        source = step("ReadFromCsv", path="in.csv", schema="id:INT64, day:DATE", **options)
        work.pipeline(source, OUT)

    work.write("in.csv", "day;id\n2026-01-01;1\n01/02/2026;2\n")
    read()
    work.run()
    read(dayfirst=True)
    (work.path / "in.csv").rename(work.path / "moved.csv")
    assert "needs the header of in.csv" in retry(work, status=1)
    (work.path / "moved.csv").rename(work.path / "in.csv")
    retry(work)
    assert work.rows("FROM out ORDER BY id") == [(1, "2026-01-01"), (2, "2026-02-01")]


def test_only_the_failed_rows_of_a_record_go_again(work):
    def allow(most):
        source = step("ReadFromJson", path="in.jsonl", schema="id:ARRAY<INT64>")
        work.pipeline(source, step("Explode", fields="id"), check(f"id <= {most}"), OUT)

    work.write("in.jsonl", [{"id": [1, 8, 8, 9, 2]}])
    allow(6)
    work.run()
    allow(8)
    assert "2 passed, 1 failed again" in retry(work)
    assert ids(work) == [1, 2, 8, 8]
    assert "several rows" in retry_edited(work, lambda _: {"raw": '{"id": [3]}'}, status=1)
    retry_edited(work, lambda _: {"element": '{"id": 3}'})
    assert (ids(work), letters(work)) == ([1, 2, 3, 8, 8], [])


def test_an_edited_file_is_fed_once(work):
    work.write("in.jsonl", '{"id": 1, "runs": 9}\n{"id": 2, "ru\n{"id": 3, "runs": 9}\n')
    work.pipeline(READ, check("runs < 7"), OUT)
    work.run()
    mended = [
        letter | {"raw": json.dumps({"id": letter["position"], "runs": 4})}
        for letter in letters(work)
        if letter["position"] < 3
    ]
    lines = work.write("edited.jsonl", mended + mended).read_text()
    assert "2 passed" in retry(work, "--from", "-", input=lines)
    work.write("edited.jsonl", lines.replace("\n", "\r\n").encode("utf-16"))
    assert "2 letters of the file that the store no" in retry(work, "--from", "edited.jsonl")
    assert work.rows("FROM out ORDER BY id") == [(1, 4), (2, 4)]
    assert [letter["position"] for letter in letters(work)] == [3]
    assert ledger(work)["read"] == 3
    assert work.run()["phase"] == "already_finished"


def test_an_edit_may_not_slip_another_key_past_a_deduplicate(work):
    write_runs(work, 1, 9)
    work.pipeline(READ, step("Deduplicate", key="id"), check("runs < 7"), OUT)
    work.run()
    before = letters(work)
    said = retry_edited(work, lambda _: {"raw": '{"id": 0, "runs": 4}'}, status=1)
    assert "changes the key" in said
    assert "fails at `Read`" in retry_edited(work, lambda _: {"raw": "{"}, status=1)
    assert (ids(work), letters(work)) == ([0], before)


def test_a_letter_joins_its_window_unless_that_has_expired(work):
    def allow(keys):
        work.pipeline(read_events(), check(f"k IN ({keys})"), *count_windows())

    arrive(work, "a@10", "b@20", "a@70", "b@80")
    allow("'a'")
    work.run("--catch-up")
    allow("'a', 'b'")
    arrive(work, "a@90")
    assert "1 passed, 1 failed again" in retry(work)
    assert ledger(work)["read"] == 4
    assert "0 passed, 1 failed again" in retry(work)
    [late] = letters(work)
    assert (late["step"], late["kind"], late["position"]) == ("Count", "late", 2)
    work.call("drain", "--pipeline", "pipeline.yaml")
    assert sorted(work.rows(WINDOWS)) == [(0, 1), (60, 1), (60, 2)]


@pytest.mark.parametrize(
    "keyed",
    [step("Deduplicate", key="runs", within="1h"), step("Combine", combine={"id": "count(*)"})],
    ids=lambda keyed: keyed["type"],
)
def test_a_finished_job_takes_nothing_more_into_its_state(work, keyed):
    write_runs(work, 1, 1)
    dated = READ | {"config": READ["config"] | {"event_time": {"field": "id", "unit": "s"}}}
    work.pipeline(dated, check("id = 0"), keyed, OUT)
    work.run()
    before = work.rows("FROM out")
    work.pipeline(dated, check("true"), keyed, OUT)
    assert "use `millrace replay`" in retry(work)
    assert work.rows("FROM out") == before
    assert [(each["step"], each["kind"]) for each in letters(work)] == [(keyed["type"], "late")]
    assert ledger(work)["dead_letters"]["late"] == 1


@pytest.mark.parametrize("idle_state", ["5m", "1ms"])
def test_a_finished_job_still_deduplicates_what_is_retried(work, idle_state):
    def allow(most):
        work.pipeline(READ, check(f"runs <= {most}"), step("Deduplicate", key="id"), OUT)

    records = [{"id": n, "runs": 1} for n in range(60_000)]
    records += [{"id": n, "runs": runs} for n, runs in [(0, 7), (-1, 7), (-1, 8), (-2, 8)]]
    work.write("in.jsonl", records)
    allow(6)
    work.run("--idle-state", idle_state, "--memory", "32MiB")
    assert work.run()["phase"] == "already_finished"
    for most in (7, 8):
        allow(most)
        assert "2 passed" in retry(work, "--threads", most - 5)
    assert work.rows("SELECT count(*), count(DISTINCT id) FROM out") == [(60_002, 60_002)]
    assert (ledger(work)["duplicates"], letters(work)) == (2, [])


def test_a_row_of_an_aggregation_goes_back_as_its_element(work):
    def invert(formula):
        totals = step("Combine", group_by="runs", combine={"n": "count(*)"})
        work.pipeline(READ, totals, step("MapToFields", fields={"id": formula}), OUT)

    write_runs(work, 0, 0, 2)
    invert("4 // runs")
    work.run()
    invert("n * 10")
    retry(work)
    assert (ids(work), letters(work)) == ([2, 20], [])


def test_a_row_that_needs_its_lost_window_stays(work):
    def allow(least):
        count, *rest = count_windows()
        work.pipeline(read_events(watch=False), count, check(f"n >= {least}"), *rest)

    arrive(work, "a@10")
    allow(2)
    work.run()
    before = letters(work)
    allow(1)
    assert "`ExtractWindowingInfo` needs its event time or window" in retry(work, status=1)
    assert letters(work) == before


def test_a_record_that_was_cut_short_does_not_pass_for_the_whole(work):
    work.write("in.txt", "short\n" + "long " * 10 + "\n")
    work.pipeline(step("ReadFromText", path="in.txt", max_record_size="16B"), OUT)
    work.run()
    assert "only the beginning of its record" in retry(work, status=1)
    assert work.rows("FROM out") == [("short",)]


def test_letters_of_other_runs_sources_and_steps_stay(work):
    def load(path, rule):
        source = step("ReadFromJson", name="Read", path=path, schema="id:INT64")
        work.pipeline(source, rule, OUT)

    for number, day in enumerate(["monday", "tuesday"]):
        work.write(day, [{"id": number}])
        load(day, check("false"))
        work.run()
    load("tuesday", check("true", name="Other"))
    assert "no longer has this step" in retry(work, status=1)
    load("monday", check("true"))
    assert "another pipeline's" in retry(work, status=1)
    load("tuesday", check("true"))
    assert "Passed over 1 letter from before this run" in retry(work)
    assert ids(work) == [1]
    retry(work, "--earlier-runs")
    assert (ids(work), letters(work)) == ([0, 1], [])


def test_a_new_run_replaces_the_letters_that_a_retry_made(work):
    write_runs(work, 9)
    work.pipeline(READ, check("runs < 7"), OUT)
    work.run()
    retry(work)
    work.run("--fresh")
    assert len(letters(work)) == 1


def test_rows_that_a_sink_rejected_go_to_that_sink_alone(work, postgres):
    database = postgres.new_database()
    database.execute("CREATE TABLE out (id bigint, runs bigint CONSTRAINT few CHECK (runs < 7))")
    write_runs(work, 1, 7, 9)
    server = step("WriteToPostgres", input="Read", url=database.url, table="out")
    work.pipeline(READ, server, OUT | {"input": "Read"}, chain=False)
    work.run()
    database.execute("ALTER TABLE out DROP CONSTRAINT few, ADD CONSTRAINT more CHECK (runs < 8)")
    assert "1 passed, 1 failed again" in retry(work)
    assert (database.rows(IDS), ids(work)) == ([(0,), (1,)], [0, 1, 2])
    [letter] = letters(work)
    assert letter["kind"] == "rejected" and "more" in letter["reason"]
    assert ledger(work)["dead_letters"]["rejected"] == 1


def test_a_program_built_on_the_library_retries_its_own(work):
    def orders(*words):
        flags = ["--input", "in.jsonl", "--watch", "--warehouse", "warehouse.duckdb"]
        return work.call(*words, *flags, program="example-orders").stdout

    work.write("in.jsonl", '{"session_id": "s", "ts": "soon", "type": "SUBMIT_ORDER"}\n')
    orders("run", "--catch-up")
    listed = orders("dead-letters", "list", "--format", "json")
    work.write("edited.jsonl", listed.replace('\\"soon\\"', "1774000000000"))
    assert "1 passed" in orders("dead-letters", "retry", "--from", "edited.jsonl")
    assert '"s"' in orders("state", "Checkout")
