"""/metrics, /healthz, the verdict on a job, and the log as JSON."""

import json
import re
from datetime import UTC, datetime

import pytest
from prometheus_client import parser
from support.watched import (
    Watched,
    announced_port,
    fetch,
    parse_metrics,
    scores,
    scores_behind_a_lock,
)
from support.workspace import ROOT, eventually, step, to_table


def test_metrics_agree_with_the_ledger_the_manual_and_prometheus(work):
    scores(work)
    awkward = 'a "b"\\\n'
    work.write("in/2.jsonl", [{"id": 6, "team": "a", "runs": 1, "at": 60, awkward: 1}])
    job = Watched(work)
    job.until_metric("records_read_total", lambda read: read == 7)
    metrics = job.until_metric('sink_commit_seconds_total{step="dead_letters"}', lambda s: s > 0)
    expected = {
        'step_in_total{step="Validate"}': 7,
        'step_dead_letters_total{step="Validate",kind="invalid"}': 2,
        'step_duplicates_total{step="Deduplicate"}': 1,
        'step_filtered_total{step="Filter"}': 1,
        'step_emitted_total{step="Filter"}': 3,
        'step_held{step="Combine"}': 2,
        'source_backlog_bytes{step="Read"}': 0,
        'state_bytes{tier="disk"}': 0,
        "stalled": 0,
    }
    assert {series: metrics[series] for series in expected} == expected
    assert metrics['step_busy_seconds_total{step="Read"}'] > 0
    assert metrics["checkpoint_seconds_total"] > 0 and metrics['state_bytes{tier="memory"}'] > 0
    assert metrics["watermark_lag_seconds"] == pytest.approx(datetime.now(UTC).timestamp(), 1e-5)

    text = job.get("/metrics").text
    families = {each.name: each for each in parser.text_string_to_metric_families(text)}
    assert sum(len(each.samples) for each in families.values()) == len(parse_metrics(text))
    [counted] = families["millrace_step_counted"].samples
    assert awkward in counted.labels["name"] and counted.value == 1
    manual = (ROOT / "docs/monitoring.md").read_text()
    listed = re.findall(r"^\| `(\w+)` \|[^|]*\| (counter|gauge) \|", manual, re.MULTILINE)
    assert set(re.findall(r"# TYPE millrace_(\w+) (\w+)", text)) == set(listed)
    alerts = (ROOT / "docs/operations.md").read_text()
    assert set(re.findall(r"millrace_(\w+)", alerts)) <= {name for name, _ in listed}


def test_a_programs_own_counters_are_metrics(work):
    work.start("--ui", "0", program="sdk-metronome")
    port = eventually(lambda: announced_port((work.path / "job.log").read_text()))
    series = 'step_counted_total{step="Tick",name="ticks"}'
    assert eventually(lambda: parse_metrics(fetch(port, "/metrics").text).get(series, 0) > 1)


def test_health_follows_a_sink_that_goes_down_and_comes_back(work):
    work.start("--ui", "0", "--checkpoint-interval", "20ms", program="sdk-metronome")
    (work.path / "down").touch()
    port = eventually(lambda: announced_port((work.path / "job.log").read_text()))
    eventually(lambda: fetch(port, "/healthz").text == "stalled\n")
    assert fetch(port, "/healthz").status == 503
    assert parse_metrics(fetch(port, "/metrics").text)["stalled"] == 1
    (work.path / "down").unlink()
    eventually(lambda: fetch(port, "/healthz").status == 200)


def test_a_job_with_a_backlog_names_its_slowest_step(work):
    work.write("in/1.txt", "word\n" * 2_000_000)
    slow = "list_sum(list_transform(range(length(line) * 20), n -> hash(md5(n::TEXT)) % 2))"
    work.pipeline(
        step("ReadFromText", path="in/*.txt", watch=True),
        step("MapToFields", name="Quick", fields={"line": "upper(line)"}),
        step("MapToFields", name="Slow", fields={"n": slow}),
        to_table("out"),
    )
    job = Watched(work, "--threads", "1", "--memory", "16MiB")
    view = job.until_view(lambda view: view["state"] == "catching_up")
    assert json.loads(job.get("/api/plan").text)["steps"][view["bottleneck"]]["name"] == "Slow"
    assert view["secondsLeft"] > 0 and view["bytesLeft"] > 0


def test_reasons_are_grouped_counted_exactly_and_bounded(work):
    words = [first + second for first in "abcdefghij" for second in "abcdefghij"]
    records = [{"word": "x" * 5000, "n": n} for n in range(1, 101)]
    work.write("in/1.jsonl", [*records, *({"word": word, "n": 0} for word in words)])
    work.pipeline(
        step("ReadFromJson", path="in/*.jsonl", watch=True),
        step("Validate", name="Numbers", rules=[{"check": "n = 0", "reason": "n is {n}"}]),
        step("Validate", name="Words", rules=[{"check": "n > 0", "reason": "no {word}"}]),
        to_table("out"),
    )
    letters = Watched(work).until_view(lambda view: view["read"] == 200)["letters"]
    [numbers] = [group for group in letters if group["step"] == "Numbers"]
    assert numbers["count"] == 100
    assert [sample["position"] for sample in numbers["samples"]] == [100, 99, 98]
    assert all(sample["isCut"] and len(sample["text"]) == 1000 for sample in numbers["samples"])
    rest = [(group["count"], group["isRest"]) for group in letters if group["step"] == "Words"]
    assert rest == [(1, False)] * 20 + [(80, True)]


def test_every_line_of_a_json_log_is_an_object(work):
    lock = scores_behind_a_lock(work)
    job = Watched(work, "--log-format", "json")
    job.until(lambda: "is locked" in job.log())
    lock.close()
    job.until(lambda: job.get("/healthz").status == 200)
    report = job.stop()
    lines = [json.loads(line) for line in job.log().splitlines()]
    assert [line["level"] for line in lines] == ["info", "warning", "info", "info"]
    assert lines[-1]["report"] == report
    age = datetime.now(UTC) - datetime.fromisoformat(lines[-1]["time"])
    assert 0 <= age.total_seconds() < 600


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(["no\nsuch.yaml"], "no\nsuch.yaml"), (["p.yaml", "--thread", "2"], "`--threads`")],
)
def test_a_refusal_is_json_too(work, arguments, words):
    [line] = work.call("run", *arguments, "--log-format", "json", status=2).stderr.splitlines()
    assert json.loads(line)["level"] == "error" and words in json.loads(line)["message"]
    assert "Did you mean `json`" in work.call("status", "--log-format", "jsn", status=2).stderr
