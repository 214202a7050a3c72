"""Small streaming pipelines over watched files, with event times in seconds."""

import json

from support.workspace import step, to_table

WINDOWS = "SELECT epoch(window_start)::BIGINT AS start, n FROM counts ORDER BY 1"


def read_events(watch=True, max_delay="0s"):
    """Reads in/*.jsonl, whose records are like {"k": "a", "t": 10}."""
    return step(
        "ReadFromJson",
        name="Read",
        path="in/*.jsonl",
        watch=watch,
        schema="k:STRING, t:INT64",
        event_time={"field": "t", "unit": "s", "max_delay": max_delay},
    )


def count_windows(size="60s"):
    """Steps that count each key's events by window, into the table `counts`."""
    return [
        step(
            "Combine",
            name="Count",
            windowing={"type": "fixed", "size": size},
            group_by="k",
            combine={"n": {"value": "t", "fn": "count"}},
        ),
        step("ExtractWindowingInfo", fields=["window_start"]),
        to_table("counts"),
    ]


def arrive(work, *events, file="in/events.jsonl"):
    """Appends events written as "a@10"."""
    path = work.path / file
    path.parent.mkdir(exist_ok=True)
    with open(path, "a") as out:
        for event in events:
            key, seconds = event.split("@")
            out.write(json.dumps({"k": key, "t": int(seconds)}) + "\n")


def status(work):
    """What the job says of itself; nothing if it has not started yet."""
    answer = work.call("status", "--state", ".millrace/pipeline", "--format", "json", status=None)
    return json.loads(answer.stdout or "{}")
