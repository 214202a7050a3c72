"""A table with a key ends with what the steps made of each window's last version, and no more."""

import pytest
from support.workspace import step, to_table

# Each event makes a new version of its key's row: `a` has three, and `b` one.
EVENTS = [{"k": k, "v": v} for k, v in [("a", 1), ("b", 1), ("a", 2), ("a", 3)]]
READ = step("ReadFromJson", path="in.jsonl", schema="k:STRING, v:INT64", watch=True)
COUNT = step(
    "Combine",
    name="Count",
    windowing={"type": "global", "trigger": {"repeatedly": {"count": 1}}},
    group_by="k",
    combine={
        "n": "count(*)",
        "last_two": {"value": "v", "fn": {"type": "top", "config": {"n": 2}}},
    },
)
PANE = step("ExtractWindowingInfo", fields={"version": "pane_index"})


def add(**fields):
    return step("MapToFields", append=True, fields=fields)


def feed(work, runs):
    """In one run, or in two, so that a version must be withdrawn after a restart."""
    for count in (3, 4)[-runs:]:
        work.write("in.jsonl", EVENTS[:count])
        report = work.run("--catch-up")
    return report


@pytest.mark.parametrize("runs", [1, 2])
@pytest.mark.parametrize(
    ("steps", "key", "rows", "letters"),
    [
        ([add(x="6 // (3 - n)")], ["k"], [("b", 3)], 1),
        ([add(x="6 // (2 - n)")], ["k"], [("a", -6), ("b", 6)], 1),
        ([add(x="n * 10")], ["k", "x"], [("a", 30), ("b", 10)], 0),
        (
            [step("Explode", fields="last_two"), add(x="last_two")],
            ["k", "x"],
            [("a", 2), ("a", 3), ("b", 1)],
            0,
        ),
        ([PANE, step("Filter", keep="n < 3"), add(x="n")], ["k"], [("b", 1)], 0),
    ],
)
def test_no_row_outlasts_its_version(work, runs, steps, key, rows, letters):
    work.pipeline(READ, COUNT, *steps, to_table("out", key=key))
    report = feed(work, runs)
    assert work.rows("SELECT k, x FROM out ORDER BY ALL") == rows
    assert sum(report["dead_letters"].values()) == letters


def test_a_table_of_every_version_keeps_them_beside_one_of_the_last(work):
    work.pipeline(
        READ | {"name": "Read"},
        COUNT | {"input": "Read"},
        add(x="n * 10") | {"name": "Add", "input": "Count"},
        PANE | {"name": "Pane", "input": "Add"},
        to_table("latest", input="Pane", key=["k", "x"]),
        to_table("appended", input="Pane"),
        to_table("keyed", input="Pane", key=["k", "version"]),
        chain=False,
    )
    feed(work, 2)
    assert work.rows("SELECT x FROM latest ORDER BY x") == [(10,), (30,)]
    for table in ("appended", "keyed"):
        assert work.rows(f"SELECT x FROM {table} ORDER BY x") == [(10,), (10,), (20,), (30,)]


@pytest.mark.parametrize("runs", [1, 2])
@pytest.mark.parametrize("order", [["Few", "Many"], ["Many", "Few"]])
def test_a_row_that_moves_to_another_branch_stays_in_the_table_of_both(work, order, runs):
    work.pipeline(
        READ | {"name": "Read"},
        COUNT | {"input": "Read"},
        step("Filter", name="Few", input="Count", keep="n < 3"),
        step("Filter", name="Many", input="Count", keep="n >= 3"),
        to_table("out", input=order, key="k"),
        chain=False,
    )
    feed(work, runs)
    assert work.rows("SELECT k, n FROM out ORDER BY k") == [("a", 3), ("b", 1)]


@pytest.mark.parametrize(
    ("steps", "is_refused"),
    [
        ([step("MapToFields", fields={"n": "n"})], True),
        ([step("MapToFields", append=True, drop="version", fields={"x": "n"})], True),
        ([step("Sql", query="SELECT k, n FROM PCOLLECTION")], True),
        ([step("Sql", query="SELECT * FROM PCOLLECTION")], False),
        ([step("MapToFields", fields={"n": "n", "number": "version + 1"})], False),
        ([step("Filter", keep="version = 0"), step("MapToFields", fields={"n": "n"})], False),
    ],
)
def test_every_version_is_appended_only_with_its_pane(work, steps, is_refused):
    work.write("in.jsonl", EVENTS)
    work.pipeline(READ, COUNT, PANE, *steps, to_table("out"))
    done = work.call("check", "pipeline.yaml", status=2 if is_refused else 0)
    assert ("count events twice" in done.stderr) == is_refused


def test_a_programs_own_step_is_held_to_the_same_rules(work):
    def call(*words, status=0):
        return work.call(*words, "pipeline.yaml", program="example-custom-step", status=status)

    work.write("in.jsonl", EVENTS)
    # MaskCards fails on a card that is too short, as the third version of `a` has.
    cards = step("MapToFields", fields={"card": "repeat(k, 7 - n)", "cents": "ascii(k)"})
    work.pipeline(READ, COUNT, cards, step("MaskCards"), to_table("out", key="cents"))
    call("run", "--catch-up")
    assert work.rows("SELECT card FROM out") == [("**bbbb",)]

    cards = add(card="k", cents="n")
    work.pipeline(READ, COUNT, PANE, cards, step("MaskCards"), to_table("all"))
    assert "count events twice" in call("check", status=2).stderr
