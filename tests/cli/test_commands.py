"""The commands that end by themselves."""

import json
import subprocess
from collections import Counter

import pytest
from support.workspace import BIN, step, to_table

QUERY = """SELECT * FROM (VALUES ('żółw', 1.50, NULL), ('a,"b"' || chr(10), 12.25, [1]))
           AS t(name, price, tags)"""


@pytest.fixture
def job(work):
    work.write("in.jsonl", b'{"id":1}\n{"id":1}\n{"id":2,"extra":0}\n{"id":3}\n{"id"\n')
    work.pipeline(
        step("ReadFromJson", name="Read", path="in.jsonl", schema="id:INT64"),
        step("Deduplicate", key="id"),
        step("Filter", keep="id < 3"),
        step("MapToFields", append=True, fields={"half": "id / 2"}),
        to_table("ids", key="id"),
    )
    return work


@pytest.mark.parametrize(
    "line",
    [
        "run pipeline.yaml --var password= hunter2",
        "run pipeline.yaml password=hunter2",
        "run pipeline.yaml --password hunter2",
        "run pipeline.yaml --password=hunter2",
        "run pipeline.yaml --password:hunter2",
        "run pipeline.yaml -phunter2",
        "run pipeline.yaml --fresh=hunter2",
        "run pipeline.yaml -- hunter2",
        "postgresql://user:hunter2@db",
    ],
)
def test_a_stray_argument_is_not_repeated(job, line):
    assert "hunter" not in job.call(*line.split(), status=2).stderr


def test_help_and_version_go_to_stdout(work):
    assert work.call("--version").stdout.startswith("millrace 0.")
    assert "--checkpoint-interval" in work.call("run", "--help").stdout


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("", "name a command"),
        ("rnu pipeline.yaml", "Did you mean `run`?"),
        ("run", "PIPELINE is required"),
        ("run pipeline.yaml --thread 2", "Did you mean `--threads`?"),
        ("run pipeline.yaml other.yaml", "did not expect its argument number 2"),
        ("run pipeline.yaml --threads 0", "--threads: `0` is not a whole number from 1"),
        ("run pipeline.yaml --memory 512", "at least 16 MiB"),
        ("run pipeline.yaml --memory lots", "--memory: `lots` is not a size"),
        ("run pipeline.yaml --checkpoint-interval 0", "too short"),
        ("run pipeline.yaml --idle-state soon", "not a duration"),
        ("run pipeline.yaml --var input", "NAME=VALUE"),
        ("run pipeline.yaml --report nowhere/report.json", "no such folder"),
        ("test pipeline.yaml", "has no `tests`"),
        ("sql none.duckdb FROM", "no warehouse at none.duckdb"),
        ("sql :memory: SELEC", "syntax error"),
        ("sql :memory: FROM --format jsno", "Did you mean `json`?"),
        ("status", "no job has its state in this folder"),
        ("drain --pipeline pipeline.yaml", "no job is running on .millrace/pipeline"),
        ("state Deduplicate --state nowhere", "no job is running on nowhere"),
        ("steps Combin", "Did you mean `Combine`?"),
        ("generate delivery", "deliveries"),
    ],
)
def test_wrong_usage_is_refused_and_touches_nothing(job, line, words):
    done = job.call(*line.split(), status=2)
    assert words in done.stderr and done.stdout == ""
    assert len(list(job.path.iterdir())) == 2


def test_a_run_prints_its_ledger_and_writes_its_report(job):
    done = job.call("run", "pipeline.yaml", "--report", "report.json")
    lines = [" ".join(line.split()) for line in done.stderr.splitlines()]
    assert {"Read 5 4 - - 1 4 -", "Deduplicate 4 3 - 1 - 3 3", "Filter 3 2 1 - - 2 -"} <= set(lines)
    assert any(line.startswith("Read: ") and "extra" in line for line in lines)
    assert "5 records read, 1 duplicate, 1 dead letter (1 malformed)" in lines[-1]
    assert done.stdout == "" and "\33" not in done.stderr

    report = json.loads((job.path / "report.json").read_text())
    assert (report["read"], report["read_this_run"], report["duplicates"]) == (5, 5, 1)
    assert report["dead_letters"]["malformed"] == 1
    for line in report["steps"].values():
        verdicts = ("accepted", "filtered", "duplicate", "dead_letters")
        assert line["in"] == sum(line[verdict] for verdict in verdicts)
    assert {"from": "Read", "to": "Deduplicate", "sent": 4, "received": 4} in report["edges"]


def test_a_finished_job_says_so_until_it_is_run_fresh(job):
    job.run()
    assert "Already finished" in job.call("run", "pipeline.yaml").stderr
    assert job.call("status").stdout.startswith("finished: 5 records read")
    assert job.run("--fresh")["read_this_run"] == 5


def test_drain_and_state_leave_a_finished_job_alone_though_its_input_has_changed(job):
    job.run()
    job.write("in.jsonl", [{"id": 0}])
    assert "finished: 5 records read" in job.call("drain", "--pipeline", "pipeline.yaml").stdout
    assert "holds no state" in job.call("state", "Deduplicate").stderr
    assert job.run()["read"] == 1


def test_a_job_whose_records_all_fail_stops_unless_told_to_keep_going(job):
    job.write("in.jsonl", [{"id": "seven"}] * 2000)
    assert "--keep-going" in job.call("run", "pipeline.yaml", status=1).stderr
    assert job.run("--keep-going")["dead_letters"]["invalid"] == 2000


def test_check_prints_the_plan_and_writes_nothing(job):
    plan = job.call("check", "pipeline.yaml").stdout
    assert "Read (ReadFromJson)\n  gives    id:INT64\n" in plan
    assert "MapToFields\n  reads    Filter\n  gives    the same fields, half:FLOAT64\n" in plan
    assert len(list(job.path.iterdir())) == 2


@pytest.mark.parametrize(
    ("form", "shown"),
    [
        (
            "table",
            "name     price  tags\n-------  -----  ----\n"
            'żółw      1.50  NULL\na,"b"\\n  12.25  [1]\n',
        ),
        ("csv", 'name,price,tags\nżółw,1.50,\n"a,""b""\n",12.25,[1]\n'),
        (
            "json",
            '{"name":"żółw","price":1.50,"tags":null}\n'
            '{"name":"a,\\"b\\"\\n","price":12.25,"tags":[1]}\n',
        ),
    ],
)
def test_sql_formats(work, form, shown):
    assert work.call("sql", ":memory:", QUERY, "--format", form).stdout == shown


def test_a_long_answer_has_one_heading_and_a_reader_may_leave_early(work):
    query = ["sql", ":memory:", "FROM range(200000)"]
    assert len(work.call(*query).stdout.splitlines()) == 200_002
    with subprocess.Popen(
        [BIN / "millrace", *query], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_steps_lists_types_and_their_options(work):
    assert "Keeps the first row of each key." in work.call("steps").stdout
    assert "Required. The fields that identify a row." in work.call("steps", "Deduplicate").stdout


def test_generate_makes_the_faults_asked_for_and_repeats_itself(work):
    flags = "generate deliveries --innings 3 --invalid 2 --duplicates 4 --malformed 1".split()
    text = work.call(*flags).stdout
    assert text == work.call(*flags).stdout != work.call(*flags, "--seed", 2).stdout

    events = [json.loads(line) for line in text.splitlines() if line.endswith("}")]
    assert len(text.splitlines()) - len(events) == 3
    assert len(events) - len({event["delivery_id"] for event in events}) == 12
    assert Counter(event["runs_scored"] for event in events)[9] == 6
    assert len(work.call("generate", "matches", "--innings", 3).stdout.splitlines()) == 1 + 2
