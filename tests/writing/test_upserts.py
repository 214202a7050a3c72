"""A table with a key holds one row for each."""

import random

import pytest
from support.sinks import replaced
from support.workspace import step, to_table

SOURCE = step("ReadFromJson", path="in/*.json", schema="k:STRING, version:INT64, v:INT64")


def load(work, rows, *flags, **config):
    work.write("in/rows.json", [{"k": k, "version": version, "v": v} for k, version, v in rows])
    work.pipeline(SOURCE, to_table("out", key="k", **config))
    return work.run(*flags)


def stored(work):
    return dict(work.rows("SELECT k, v FROM out"))


def test_the_later_row_wins(work):
    assert replaced(load(work, [("a", 2, 1), ("a", 1, 2), (None, 1, 3), (None, 1, 4)])) == 2
    assert stored(work) == {"a": 2, None: 4}
    assert replaced(load(work, [(None, 0, 5), ("b", 0, 6)])) == 1
    assert stored(work) == {"a": 2, None: 5, "b": 6}


def test_a_key_may_name_its_columns_in_any_order(work):
    work.write("in/rows.json", [{"k": "a", "version": 1, "v": 2}, {"k": "b", "version": 3, "v": 4}])
    work.pipeline(SOURCE, to_table("out", key=["v", "k", "version"]))
    work.run()
    assert work.rows("SELECT k, version, v FROM out ORDER BY k") == [("a", 1, 2), ("b", 3, 4)]


def test_with_order_by_an_old_version_never_replaces_a_newer(work):
    load(work, [("a", 2, 1), ("a", 1, 2), ("b", 1, 3), ("b", None, 4)], order_by="version")
    assert stored(work) == {"a": 1, "b": 3}
    load(work, [("a", 1, 5), ("b", 1, 6)], order_by="version")
    assert stored(work) == {"a": 1, "b": 6}


@pytest.mark.parametrize("config", [{}, {"order_by": "version"}], ids=["later", "greater"])
def test_a_table_ends_as_if_rows_were_applied_one_at_a_time(work, config):
    dice = random.Random(21)
    model = {}
    for flags in (["--memory", "32MiB"], ["--checkpoint-interval", "1ms"]):
        rows = [(f"k{dice.randrange(9000)}", dice.randrange(9), v) for v in range(60_000)]
        load(work, rows, *flags, **config)
        for k, version, v in rows:
            if not config or k not in model or version >= model[k][0]:
                model[k] = (version, v)
        assert stored(work) == {k: v for k, (_, v) in model.items()}
    assert work.rows("SELECT count(*) FROM out") == [(len(model),)]


@pytest.mark.parametrize("config", [{}, {"order_by": "n"}], ids=["later", "greater"])
@pytest.mark.parametrize("commits", [1, 2])
def test_a_merged_session_replaces_its_parts(work, config, commits):
    work.pipeline(
        step(
            "ReadFromJson",
            path="in/*.json",
            watch=True,
            schema="k:STRING, t:INT64",
            event_time={"field": "t", "unit": "s", "max_delay": "0s"},
        ),
        step(
            "Combine",
            windowing={"type": "sessions", "gap": "10s", "allowed_lateness": "60s"},
            group_by="k",
            combine={"n": {"value": "t", "fn": "count"}},
        ),
        step("ExtractWindowingInfo", fields=["window_start", "window_end"]),
        to_table("out", key=["k", "window_start"], **config),
    )
    events = [{"k": k, "t": t} for k, t in [("a", 0), ("a", 18), ("b", 30), ("a", 9)]]
    sessions = "SELECT epoch(window_start), epoch(window_end), n FROM out WHERE k = 'a' ORDER BY 1"
    if commits == 2:
        work.write("in/events.json", events[:3])
        work.run("--catch-up")
        assert work.rows(sessions) == [(0, 10, 1), (18, 28, 1)]
    work.write("in/events.json", events)
    work.run("--catch-up")
    assert work.rows(sessions) == [(0, 28, 3)]


def test_a_key_may_be_every_column_or_a_nested_one(work):
    work.write("in.json", [{"tags": ["a"]}, {"tags": ["a", None]}, {"tags": ["a", None]}])
    source = step("ReadFromJson", path="in.json", schema="tags:ARRAY<STRING>")
    work.pipeline(source, to_table("out", key="tags"))
    work.run()
    work.run("--fresh")
    assert work.rows("FROM out ORDER BY len(tags)") == [(["a"],), (["a", None],)]
