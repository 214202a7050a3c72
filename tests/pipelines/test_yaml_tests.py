"""`millrace test`."""

import json

import pytest
from support.workspace import step, to_table

STEPS = [
    step("ReadFromJson", name="Read", path="{{ input }}", schema="key:STRING, n:INT64"),
    step("MapToFields", name="Invert", append=True, fields={"inverse": "1 / n"}),
    step(
        "Combine",
        name="Count",
        windowing={"type": "fixed", "size": "60s", "trigger": {"early": "10s"}},
        group_by="key",
        combine={"rows": "count(*)"},
    ),
    step("ExtractWindowingInfo", fields=["window_start", "pane_timing"]),
    to_table("counts", name="Write", key=["key", "window_start"]),
]
ROW = {"key": "a", "n": 2}


def run_test(work, status=0, *flags, **test):
    whole = {"pipeline": {"type": "chain", "transforms": STEPS}, "tests": [test]}
    work.write("pipeline.yaml", json.dumps(whole, indent=1))
    done = work.call("test", "pipeline.yaml", *flags, status=None)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def at(name, *elements):
    return [{"name": name, "elements": elements}]


def test_a_script_moves_the_clock_and_the_watermark_and_touches_nothing(work):
    script = [
        {"elements": [ROW], "at": 10},
        {"advance_clock": "9s"},
        {"elements": [ROW], "at": 20},
        {"advance_clock": "1s"},
        {"elements": [ROW], "at": 30},
        {"watermark": 60},
        {"elements": [ROW], "at": 40},
    ]
    start = "1970-01-01 01:00:00+01:00"
    shown = run_test(
        work,
        name="panes",
        mock_outputs=[{"name": "Read", "script": script}],
        expected_inputs=at(
            "Write",
            {"rows": 3, "pane_timing": "ON_TIME", "window_start": start},
            {"rows": 2, "pane_timing": "EARLY", "window_start": start},
        ),
        expected_dead_letters=[{"step": "Count", "kind": "late"}],
    )
    assert "pass  panes" in shown
    assert [file.name for file in work.path.iterdir()] == ["pipeline.yaml"]


def test_only_the_script_moves_the_watermark(work):
    script = [{"elements": [ROW | {"n": seconds}]} for seconds in (1000, 1)]
    run_test(
        work,
        mock_inputs=[
            {"name": "Count", "script": script, "event_time": {"field": "n", "unit": "s"}}
        ],
        expected_outputs=at("Count", {"rows": 1}, {"rows": 1}),
    )


def test_a_failure_lists_missing_and_unexpected_rows_and_dead_letters(work):
    shown = run_test(
        work,
        1,
        mock_outputs=at("Read", ROW, ROW, ROW | {"n": 0}),
        expected_outputs=at("Invert", {"inverse": 0.5}, {"inverse": 2}),
    )
    assert 'missing    {"inverse":2.0}\n    unexpected {"inverse":0.5}\n' in shown
    assert 'the dead letters:\n    unexpected {"step":"Invert","kind":"error"' in shown
    assert "0 passed, 1 failed" in shown


def test_a_real_source_is_read_only_if_allowed(work):
    work.write("in.jsonl", [ROW])
    test = {"expected_outputs": at("Read", ROW)}
    assert "would read the real `Read`" in run_test(work, 2, **test)
    run_test(work, 0, "--var", "input=in.jsonl", allowed_sources=["ReadFromJson"], **test)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"expected_outputs": []}, "expects nothing"),
        ({"expected_outputs": at("Invret")}, "Did you mean `Invert`?"),
        ({"expected_outputs": at("Invert", {"invers": 1})}, "Did you mean `inverse`?"),
        ({"expect_outputs": []}, "Did you mean `expected_outputs`?"),
        ({"mock_outputs": at("Read", {"n": "two"})}, "two"),
        ({"mock_outputs": at("Read") + at("Read")}, "mocked twice"),
        ({"mock_outputs": [{"name": "Read", "script": [{"elements": [ROW]}]}]}, "Add `at`"),
        (
            {"mock_outputs": [{"name": "Read", "script": [{"watermark": 2}, {"watermark": 1}]}]},
            "cannot go back",
        ),
    ],
)
def test_a_wrong_test_is_refused(work, change, words):
    good = {"mock_outputs": at("Read", ROW), "expected_outputs": at("Read", ROW)}
    refusal = run_test(work, 2, **(good | change))
    assert words in refusal and "pipeline.yaml:" in refusal
