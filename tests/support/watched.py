"""A job that runs with --ui, and pipelines to watch."""

import fcntl
import http.client
import json
import re

from support.streaming import Running
from support.workspace import PATIENCE_S, step, to_table


def announced_port(log):
    found = re.search(r"http://127\.0\.0\.1:(\d+)/", log)
    return found and int(found[1])


def fetch(port, path, method="GET", **headers):
    """The response, with its body as `text`."""
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE_S)
    connection.request(method, path, headers=headers)
    response = connection.getresponse()
    response.text = response.read().decode()
    connection.close()
    return response


def parse_metrics(text):
    """Values by the name and labels as they are written, without `millrace_`."""
    samples = re.findall(r"^millrace_(.+) (\S+)$", text, re.MULTILINE)
    return {series: float(value) for series, value in samples}


class Watched(Running):
    def __init__(self, work, *flags, ui=("--ui", "0"), **options):
        super().__init__(work, *flags, *ui, **options)
        self.port = self.until(lambda: announced_port(self.log()))
        self.url = f"http://127.0.0.1:{self.port}/"

    def get(self, path, **options):
        return fetch(self.port, path, **options)

    def until_metric(self, series, condition):
        """All the metrics, once that one meets the condition."""

        def found():
            metrics = parse_metrics(self.get("/metrics").text)
            return series in metrics and condition(metrics[series]) and metrics

        return self.until(found)

    def until_view(self, condition):
        def found():
            response = self.get("/api/view")
            view = response.status == 200 and json.loads(response.text)
            return view and condition(view) and view

        return self.until(found)


def scores(work):
    """Six records: one twice, two with too many runs, and two in windows that stay open."""
    events = [(1, "a", 4), (2, "b", 6), (2, "b", 6), (3, "a", 9), (4, "a", 77), (5, "a", 0)]
    records = [{"id": id, "team": team, "runs": runs, "at": 60} for id, team, runs in events]
    work.write("in/1.jsonl", records)
    work.pipeline(
        step(
            "ReadFromJson",
            name="Read",
            path="in/*.jsonl",
            schema="id:INT64, team:STRING, runs:INT64, at:INT64",
            watch=True,
            event_time={"field": "at", "unit": "s"},
        ),
        step("Validate", rules=[{"check": "runs <= 6", "reason": "too many runs: {runs}"}]),
        step("Deduplicate", key="id"),
        step("Filter", keep="runs > 0"),
        step(
            "Combine",
            windowing={"type": "fixed", "size": "1d"},
            group_by="team",
            combine={"runs": "sum(runs)"},
        ),
        to_table("totals", name="Write"),
    )


def scores_behind_a_lock(work):
    """The job has windows to write. Returns the warehouse, locked until it is closed."""
    scores(work)
    work.run("--catch-up")
    work.write("in/2.jsonl", [{"id": 6, "team": "a", "runs": 1, "at": 100_000}])
    lock = open(work.path / "warehouse.duckdb", "r+b")
    fcntl.lockf(lock, fcntl.LOCK_EX)
    return lock
