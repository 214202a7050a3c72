import json

from support.letters import check
from support.replays import RIGHT, SCHEMA, events, score
from support.streaming import Running
from support.streams import arrive, count_windows, read_events
from support.workspace import step, to_table


def traced_events(work, *flags):
    done = work.call("trace", "pipeline.yaml", "--format", "json", *flags)
    return [json.loads(line) for line in done.stdout.splitlines()]


def trace(work, *flags):
    """By position, each event's lines of step, verdict and detail."""
    found = traced_events(work, *flags)
    return {each["position"]: [tuple(line.values()) for line in each["steps"]] for each in found}


def last_verdicts(traced):
    return {position: lines[-1][:2] for position, lines in traced.items()}


def write_pipeline(work, watch=False):
    arrive(work, "a@10", "a@10", "b@11", "c@12", "a@70", "a@20")
    with open(work.path / "in/events.jsonl", "a") as file:
        file.write('{"k": "broken\n')
    work.pipeline(
        read_events(watch=watch),
        step("Deduplicate", key=["k", "t"]),
        step("Filter", keep="k <> 'b'"),
        check("k <> 'c'"),
        step("MapToFields", fields={"k": "upper(k)", "t": "t", "twice": "t * 2"}),
        *count_windows(),
    )


def test_it_shows_each_steps_verdict_and_writes_nothing(work):
    write_pipeline(work)
    traced = trace(work, "--where", "t < 60", "--threads", 3)
    assert traced[1] == [
        ("Read", "read", 'k = "a", t = 10; event time 1970-01-01T00:00:10Z'),
        ("Deduplicate", "passed", ""),
        ("Filter", "passed", ""),
        ("Check", "passed", ""),
        ("MapToFields", "changed", 'k = "A" (was "a"), twice = 20'),
        ("Count/WindowInto", "passed", ""),
        ("Count", "grouped", "in the window [1970-01-01T00:00:00Z, 1970-01-01T00:01:00Z)"),
        ("WriteToDuckDB", "fed", "with the results of `Count`: table counts in warehouse.duckdb"),
    ]
    assert last_verdicts(traced) == {
        1: ("WriteToDuckDB", "fed"),
        2: ("Deduplicate", "duplicate"),
        3: ("Filter", "filtered"),
        4: ("Check", "invalid"),
        6: ("Count", "late"),
    }
    assert sorted(path.name for path in work.path.iterdir()) == ["in", "pipeline.yaml"]


def test_it_finds_malformed_records_and_keeps_to_its_limit_beside_a_running_job(work):
    write_pipeline(work, watch=True)
    job = Running(work)
    job.until_read(7)
    assert last_verdicts(trace(work, "--contains", "broken")) == {7: ("Read", "malformed")}
    done = work.call("trace", "pipeline.yaml", "--where", "k = 'a'", "--limit", 2)
    assert "4 of 7 records matched. These are the first 2" in done.stderr
    assert done.stdout.startswith('in/events.jsonl:1  {"k": "a", "t": 10}\n')
    assert job.stop()["read"] == 7


def test_it_follows_rows_through_forks_and_error_outputs(work):
    work.write("in.jsonl", [{"n": [2, 0]}])
    work.pipeline(
        step("ReadFromJson", name="Read", path="in.jsonl", schema="n:ARRAY<INT64>"),
        step("Explode", input="Read", fields="n"),
        step(
            "MapToFields",
            name="Halve",
            input="Explode",
            fields={"m": "4 // n"},
            error_handling={"output": "bad"},
        ),
        to_table("good", name="Good", input="Halve"),
        to_table("bad", name="Bad", input="Halve.bad"),
        chain=False,
    )
    lines = trace(work, "--where", "len(n) = 2")[1]
    assert sorted(line[:2] for line in lines) == [
        ("Bad", "written"),
        ("Explode", "changed"),
        ("Explode", "changed"),
        ("Good", "written"),
        ("Halve", "changed"),
        ("Halve", "error"),
        ("Read", "read"),
    ]


def test_a_wrong_query_is_refused(work):
    write_pipeline(work)
    assert "--where" in work.call("trace", "pipeline.yaml", status=2).stderr
    assert "`Read`" in work.call("trace", "pipeline.yaml", "--where", "z = 1", status=2).stderr


def test_a_program_built_on_the_library_traces_its_own(work):
    flags = ["--num-events", 60, "--where", "type = 'SUBMIT_ORDER'", "--format", "json"]
    lines = work.call("trace", *flags, program="example-orders").stdout.splitlines()
    verdicts = [{each["verdict"] for each in json.loads(line)["steps"]} for line in lines]
    assert len(verdicts) == 2 and all("read" in each and len(each) > 1 for each in verdicts)


def test_it_finds_a_brokers_events_in_the_archive_and_judges_them_as_the_job_did(work, kafka):
    topic = kafka.new_topic(1)
    time = {"field": "ts", "max_delay": "5s"}
    score(work, step("ReadFromKafka", **topic.where, schema=SCHEMA, event_time=time), RIGHT)
    assert (
        "archived nothing"
        in work.call("trace", "pipeline.yaml", "--where", "true", status=2).stderr
    )
    topic.publish([*events([1, 1, 200, 2]), "not JSON"])
    job = Running(work)
    job.until_rows("FROM dead_letters", 2)
    job.until(lambda: trace(work, "--contains", "not JSON"))
    job.stop()
    # The job has not read this one, so it is no raw event yet.
    topic.publish(events([3]))

    assert last_verdicts(trace(work, "--where", "id < 100")) == {
        0: ("Totals/Write", "fed"),
        1: ("Deduplicate", "duplicate"),
        3: ("Totals/Combine", "late"),
    }
    assert work.run("--catch-up")["read_this_run"] == 1


def test_it_finds_what_was_piped_in_the_last_run_or_in_all(work):
    work.pipeline(step("ReadFromCsv", path="-"), step("Filter", keep="id > 1"), to_table("out"))
    for ids in ("1\n2\n", "3\n"):
        work.run(input="id\n" + ids)

    last = work.call("trace", "pipeline.yaml", "--where", "id < 3").stderr
    assert "0 of 1 record matched" in last and "--runs all" in last
    found = traced_events(work, "--where", "id <> 2", "--runs", "all")
    verdicts = {each["raw"]: [line["verdict"] for line in each["steps"]] for each in found}
    assert verdicts == {"1": ["read", "filtered"], "3": ["read", "passed", "written"]}
