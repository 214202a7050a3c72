import json
import random
import shutil

import pytest
from support.replays import RIGHT, SCHEMA, WRONG, events, replay, score, tables, time_of
from support.streaming import Running
from support.streams import WINDOWS, arrive, count_windows, read_events
from support.workspace import step, to_table


def flink(parallelism):
    return ("--runner", "flink", "--parallelism", parallelism)


def write_messy_events(work):
    """Three files with repeats, broken lines and stragglers. A key keeps to one file."""
    rng = random.Random(7)
    for file in "abc":
        lines = []
        for number in range(20_000):
            second = number // 4 - rng.choice([0] * 50 + [40, 400])
            event = {"id": f"{file}{number}", "k": f"{file}{rng.randrange(9)}", "t": second}
            lines += [json.dumps(event)] * rng.choice([1] * 20 + [2])
            if number % 1000 == 0:
                lines.append("{broken é")
        work.write(f"in/{file}.jsonl", "\n".join(lines) + "\n")


def test_a_bounded_job_ends_as_it_does_locally_and_then_stays_finished(work):
    write_messy_events(work)
    source = read_events(watch=False, max_delay="5s")
    source["config"]["schema"] = "id:STRING, k:STRING, t:INT64"
    totals = step(
        "Combine",
        windowing={"type": "fixed", "size": "60s", "allowed_lateness": "60s"},
        group_by="k",
        combine={"n": {"value": "t", "fn": "count"}},
    )
    windows = step("ExtractWindowingInfo", fields=["window_start", "complete"])
    branches = {
        "Totals": [totals, windows, to_table("totals", key=["k", "window_start"])],
        "Latest": [to_table("latest", key=["k"])],
    }
    count = {"n": {"value": "t", "fn": "count"}}
    sessions = {"type": "sessions", "gap": "20s"}
    work.pipeline(
        source,
        step(
            "Combine", name="Visits", input="Read", windowing=sessions, group_by="k", combine=count
        ),
        to_table("visits", name="StoreVisits", input="Visits"),
        step("Combine", name="All", input="Read", combine=count),
        step("WriteToJson", input="All", path="out/all"),
        *(
            {"type": "chain", "name": name, "input": "Read"}
            | {"transforms": [step("Deduplicate", key="id"), *steps]}
            for name, steps in branches.items()
        ),
        chain=False,
    )
    letters = "SELECT step, kind, reason, raw, element, source, position FROM dead_letters"
    outputs = ("FROM totals", "FROM latest", "FROM visits", "FROM 'out/all-*.json'", letters)
    queries = [f"{query} ORDER BY ALL" for query in outputs]
    local = work.run("--state", "local")
    expected = [work.rows(query) for query in queries]
    assert local["dead_letters"]["late"] > 0 and local["dead_letters"]["malformed"] == 60
    (work.path / "warehouse.duckdb").unlink()
    shutil.rmtree(work.path / "out")

    # Awkward bytes in the command must reach the workers as they are.
    flags = (*flink(2), "--state", "état 'sur' $Flink")
    report = work.run(*flags)
    assert [work.rows(query) for query in queries] == expected
    for member in ("phase", "read", "read_this_run", "duplicates", "dead_letters"):
        assert report[member] == local[member]

    again = work.run(*flags)
    assert (again["phase"], again["read"]) == ("already_finished", local["read"])


def test_a_job_moves_to_flink_with_both_tiers_of_its_state_and_survives_a_kill(work):
    keys = [f"a-rather-long-identifier-{n}" for n in range(200_000)]
    once = step("Deduplicate", name="Once", key="k")
    everyone = step("MapToFields", fields={"k": "'all'", "t": "t"})
    work.pipeline(read_events(), once, everyone, *count_windows())
    small = ("--memory", "16MiB")
    arrive(work, *(f"{key}@10" for key in keys))
    assert work.run("--catch-up", *small)["state_on_disk"] > 0

    arrive(work, *(f"{key}@20" for key in keys[::100]), "moved@20")
    moved = work.run("--catch-up", *flink(2), *small)
    assert (moved["phase"], moved["resumed"]) == ("stopped", True)
    assert (moved["read_this_run"], moved["duplicates"]) == (2001, 2000)
    assert moved["state_on_disk"] > 0
    assert "Run it with --runner flink" in work.refusal()
    assert "the job is on Flink" in work.call("state", "Once", status=2).stderr

    job = Running(work, *flink(3), *small, "--checkpoint-interval", "200ms")
    arrive(work, "moved@30", "closes@70")
    assert job.until_rows(WINDOWS) == [(0, 200_001)]
    job.kill()

    arrive(work, *(f"{key}@80" for key in keys[1::100]), "late@5", "last@90")
    job = Running(work, *flink(1), "--checkpoint-interval", "1h")
    job.until_read(204_005)
    report = job.drain()
    assert (report["phase"], report["duplicates"]) == ("finished", 4001)
    assert report["dead_letters"]["late"] == 1
    assert work.rows(WINDOWS) == [(0, 200_001), (60, 2)]


def test_a_program_is_its_own_worker(work):
    def orders(name, *flags):
        where = ("--warehouse", f"{name}.duckdb", "--state", name)
        work.call("--num-events", 3000, *where, *flags, program="example-orders")
        return work.sql("FROM orders ORDER BY session_id", f"{name}.duckdb")

    expected = orders("local")
    assert len(expected) == 100
    assert orders("flink", *flink(2)) == expected


def test_a_workers_error_is_the_commands(work):
    work.write("in/events.jsonl", "not JSON\n" * 2000)
    work.pipeline(read_events(watch=False), to_table("events"))
    failed = work.call("run", "pipeline.yaml", *flink(1), "--log-format", "json", status=1)
    log = [json.loads(line) for line in failed.stderr.splitlines()]
    assert [line["level"] for line in log] == ["info", "error"]
    assert log[1]["message"].startswith("stopped early, because 2,000 of the first 2,000")


@pytest.mark.long
def test_a_sink_refuses_as_it_does_locally(work):
    arrive(work, "a@1")
    work.pipeline(read_events(watch=False), to_table("events"))
    work.run()
    assert work.refusal("--fresh") in work.refusal("--fresh", *flink(1))
    assert work.run()["phase"] == "already_finished"


@pytest.mark.long
def test_a_replay_finds_late_what_several_readers_did_and_the_job_moves_back(work, kafka):
    topic = kafka.new_topic(2)
    dating = {"field": "ts", "max_delay": "5s"}
    source = step("ReadFromKafka", **topic.where, schema=SCHEMA, event_time=dating)
    score(work, source, WRONG)
    topic.publish(events(range(0, 118, 2)), partition=0)
    topic.publish(events(range(1, 50, 2)), partition=1)
    job = Running(work, *flink(2), "--checkpoint-interval", "200ms")
    # Only idleness closes the second window, and makes this late on a partition that is behind it.
    job.until_rows("FROM totals", 2)
    topic.publish([json.dumps({"id": -1, "ts": time_of(100), "runs": 1})], partition=1)
    assert job.until_rows("SELECT kind FROM dead_letters") == [("late",)]
    job.stop()

    # Each reader times idleness itself, so the watermark in the letter's reason may differ.
    letters = "SELECT step, kind, raw, position FROM dead_letters"
    live = (tables(work) | {"dead_letters": None}, work.rows(letters))
    replay(work)
    assert (tables(work) | {"dead_letters": None}, work.rows(letters)) == live

    score(work, source, RIGHT)
    replay(work)
    topic.publish(events([0, 1, 3000, 3100]), partition=0)
    report = work.run("--catch-up", *flink(2))
    assert (report["read_this_run"], report["duplicates"]) == (4, 2)
    seconds = [*range(0, 118, 2), *range(1, 50, 2), 3000]
    assert work.rows("SELECT sum(n)::INT FROM totals") == [(sum(s % 7 * 2 for s in seconds),)]


def test_a_row_that_breaks_a_constraint_is_a_dead_letter(work):
    work.write("in.jsonl", "".join(json.dumps({"id": n % 50, "n": n}) + "\n" for n in range(100)))
    source = step("ReadFromJson", path="in.jsonl", schema="id:INT64, n:INT64")
    work.pipeline(source, to_table("seed"))
    work.run()
    work.sql("CREATE TABLE latest (id BIGINT, n BIGINT CHECK (n <> 70))")
    work.pipeline(source, to_table("latest", key=["id"]))
    report = work.run(*flink(2))
    assert report["dead_letters"]["rejected"] == 1
    assert work.rows("SELECT count(*), sum(n) FROM latest") == [(50, sum(range(50, 100)) - 50)]
