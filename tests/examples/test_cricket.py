import json
import random
import subprocess
from collections import Counter

import pytest
from support.workspace import BIN, ROOT

EXAMPLE = ROOT / "examples/cricket"
PIPELINE = EXAMPLE / "pipeline.yaml"
TABLES = {
    "deliveries": "*",
    "overs": "*",
    "bowlers": "*",
    "dead_letters": "* EXCLUDE (position, failed_at)",
}


@pytest.fixture
def lines(work):
    """One innings: 120 good deliveries, and 5 with nine runs."""
    work.write("matches.csv", work.call("generate", "matches").stdout)
    return work.call("generate", "deliveries").stdout.splitlines(keepends=True)


def deliver(work, lines, seed):
    """Runs the example on the lines, shuffled, and returns its tables."""
    work.write("deliveries.jsonl", "".join(random.Random(seed).sample(lines, len(lines))))
    work.call("run", PIPELINE)
    return {
        table: work.sql(f"SELECT {columns} FROM {table} ORDER BY ALL", "cricket.duckdb")
        for table, columns in TABLES.items()
    }


def good_deliveries(lines):
    return [event for event in map(json.loads, lines) if event["runs_scored"] != 9]


def test_an_innings_becomes_deliveries_overs_and_dead_letters(work, lines):
    good = good_deliveries(lines)
    assert (len(good), len(lines)) == (120, 125)

    tables = deliver(work, lines, seed=1)

    assert len(tables["deliveries"]) == 120
    for row, event in zip(
        tables["deliveries"], sorted(good, key=lambda event: event["delivery_id"]), strict=True
    ):
        assert row.items() >= event.items()
        assert row["is_boundary"] == (event["runs_scored"] in (4, 6))
        assert row["phase"] == (["powerplay"] * 6 + ["middle"] * 9 + ["death"] * 5)[row["over"] - 1]
    assert [letter["reason"] for letter in tables["dead_letters"]] == ["invalid runs: 9"] * 5
    assert [(row["over"], row["balls"]) for row in tables["overs"]] == [
        (over, 6) for over in range(1, 21)
    ]
    assert sum(row["runs"] for row in tables["overs"]) == sum(e["runs_scored"] for e in good)


def test_deliveries_gain_their_match_and_bowlers_their_economy(work, lines):
    conceded = Counter()
    for event in good_deliveries(lines):
        conceded[event["bowler"]] += event["runs_scored"]

    tables = deliver(work, lines, seed=2)

    assert {(r["venue"], r["batting_team"], r["bowling_team"]) for r in tables["deliveries"]} == {
        ("Ashford Oval", "Ashford", "Brindle")
    }
    assert {row["bowler"]: row["economy"] for row in tables["bowlers"]} == {
        bowler: runs / 4 for bowler, runs in conceded.items()
    }


def test_delivering_every_message_twice_changes_no_table(work, lines):
    assert deliver(work, lines, seed=3) == deliver(work, lines * 2, seed=4)


def test_its_own_tests_pass(work):
    assert "2 passed, 0 failed" in work.call("test", PIPELINE).stdout


def test_the_demo_ends_with_the_ledger_and_the_best_overs_however_often_it_runs(work):
    for _ in range(2):
        shown = subprocess.run(
            [EXAMPLE / "demo.sh", BIN / "millrace", work.path / "demo"],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=True,
        ).stdout
        assert "14,336 records read, 672 duplicates, 224 dead letters" in shown

    [overs] = work.sql("SELECT count(*) AS n, max(runs) AS best FROM overs", "demo/cricket.duckdb")
    assert overs["n"] == 112 * 20
    assert shown.split("The best overs")[1].splitlines()[4].split()[0] == str(overs["best"])
