import pytest
from support.workspace import step, to_table


def preview(work, rows=2, **options):
    """Returns each section's rows as lists of words, by its heading, and the closing words."""
    before = sorted(work.path.rglob("*"))
    done = work.call("run", "pipeline.yaml", "--preview", rows, **options)
    assert sorted(work.path.rglob("*")) == before
    sections = {}
    for block in done.stdout.strip().split("\n\n"):
        lines = block.splitlines()
        if len(lines) == 1:
            section = sections[block] = []
        else:
            section.extend(line.split() for line in lines[2:])
    return sections, done.stderr


def test_it_shows_the_first_rows_of_each_step_and_the_dead_letters(work):
    times = ["10:00:01", "10:00:02", "10:01:00", "10:01:01"]
    work.write("in.jsonl", [{"n": n, "at": f"2026-03-20T{at}Z"} for n, at in enumerate(times)])
    work.pipeline(
        step("ReadFromJson", path="in.jsonl", event_time="at"),
        step("MapToFields", name="Invert", fields={"v": "6 // n"}),
        step("Combine", windowing={"type": "fixed", "size": "1m"}, combine={"v": "sum(v)"}),
        to_table("sums"),
    )
    sections, told = preview(work)
    [letter] = sections.pop("dead_letters: 1 row")
    assert letter[:3] == ["Invert", "error", "1"]
    assert sections == {
        "ReadFromJson: 4 rows": [["0", "2026-03-20T10:00:01Z"], ["1", "2026-03-20T10:00:02Z"]],
        "Invert: 3 rows": [["6"], ["3"]],
        "Combine/WindowInto: 3 rows": [["6"], ["3"]],
        "Combine: 2 rows": [["6", "2026-03-20T10:00:00Z"], ["5", "2026-03-20T10:01:00Z"]],
    }
    assert "WriteToDuckDB" in told and "Nothing was written" in told and "partial" not in told


def test_it_reads_only_the_start_of_each_large_source(work):
    work.write("large.csv", "n\n" + "1234567890123456\n" * 600_000)
    work.write("small.csv", "n\n7\n")
    work.pipeline(
        step("ReadFromCsv", name="Large", path="large.csv"),
        step("ReadFromCsv", name="Small", path="small.csv"),
        step("WriteToJson", input=["Large", "Small"], path="out/"),
        chain=False,
    )
    sections, told = preview(work)
    [large] = (heading for heading in sections if heading.startswith("Large"))
    assert 100_000 <= int(large.split()[1].replace(",", "")) < 300_000
    assert sections["Small: 1 row"] == [["7"]] and "totals and joins are partial" in told


@pytest.mark.parametrize("source", [{"path": "in.jsonl", "watch": True}, {"path": "-"}], ids=str)
def test_watched_files_and_pipes(work, source):
    text = work.write("in.jsonl", [{"n": 1}]).read_text()
    work.pipeline(step("ReadFromJson", **source), step("WriteToJson", path="-"))
    sections, _ = preview(work, input=text)
    assert sections == {"ReadFromJson: 1 row": [["1"]], "dead_letters: 0 rows": []}


def test_it_runs_python_and_shows_the_rows_that_fail_a_job(work):
    invert = {"language": "python", "fields": {"n": "6 // element"}}
    strict = {"output": "failed", "threshold": 0.1}
    work.pipeline(
        step("Create", elements=[0, 2]),
        step("MapToFields", name="Invert", input="Create", error_handling=strict, **invert),
        step("WriteToJson", name="Good", input="Invert", path="good/"),
        step("WriteToJson", name="Bad", input="Invert.failed", path="bad/"),
        chain=False,
    )
    sections, told = preview(work, status=1)
    assert list(sections) == ["Create: 2 rows", "Invert: 1 row", "Invert.failed: 1 row"]
    assert sections["Invert: 1 row"] == [["3"]] and "`threshold`" in told


def test_it_leaves_a_finished_job_as_it_was(work):
    work.pipeline(step("Create", elements=[1]), to_table("ones"))
    work.run()
    assert preview(work)[0]["Create: 1 row"] == [["1"]]
    assert work.run()["phase"] == "already_finished"
    assert "leave out --report" in work.refusal("--preview", 1, "--report", "report.json")


def test_it_commits_no_offset_to_kafka(work, kafka):
    topic = kafka.new_topic()
    topic.publish(['{"n": 1}', '{"n": 2}'])
    source = {"bootstrap_servers": kafka.address, "topic": topic.name, "schema": "n:INT64"}
    group = {"group.id": topic.name}
    work.pipeline(step("ReadFromKafka", **source, consumer_config=group), to_table("rows"))
    untouched = topic.committed(topic.name)
    assert preview(work)[0]["ReadFromKafka: 2 rows"] == [["1"], ["2"]]
    assert topic.committed(topic.name) == untouched


def test_it_takes_no_message_from_pubsub_but_reads_the_archive(work, pubsub):
    topic = pubsub.new_topic()
    topic.publish(['{"n": 1}'])
    source = step("ReadFromPubSub", subscription=topic.subscription, schema="n:INT64")
    work.pipeline(source, to_table("rows"))
    assert "would keep its messages from any job" in work.refusal("--preview", 1)
    assert work.run("--catch-up")["read"] == 1
    topic.publish(['{"n": 2}'])
    assert preview(work)[0]["ReadFromPubSub: 1 row"] == [["1"]]
