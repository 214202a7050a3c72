"""Each workload: Millrace's job, its input, and the questions that show its tables to be right.

A question is SQL that boils tables down to one row of numbers. The right numbers are tallied by the
generator or, for Nexmark, worked out by DuckDB from nexmark.sql.
"""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from measure import Failure

BENCH = Path(__file__).resolve().parent
BIN = Path(os.environ.get("MILLRACE_BIN", BENCH.parent / "build/bin"))
Numbers = dict[str, int]


class Csv(NamedTuple):
    """How a peer's files become a table like Millrace's."""

    columns: str
    select: str = "*"


@dataclass(frozen=True)
class Workload:
    name: str
    #: A workload of generate.py, or "nexmark".
    generator: str
    #: At full size.
    events: int
    #: A pipeline file, or a program and its first arguments.
    job: Path | tuple[str, ...]
    tables: dict[str, Csv]
    question: str
    #: About what only Millrace keeps. A number that the generator did not tally must be 0.
    own_question: str | None = None


class Input(NamedTuple):
    folder: Path
    expected: Numbers


def code(column: str) -> str:
    """As in generate.py."""
    return f"('0x' || md5({column})[:4])::BIGINT"


def deliveries(name: str, job: Path | tuple[str, ...], reason: str) -> Workload:
    return Workload(
        name,
        "deliveries",
        9_600_000,
        job,
        {
            "deliveries": Csv(
                "delivery_id BIGINT, match_id INT, innings INT, over INT, ball INT, runs_scored INT, is_wicket BOOL, "
                "bowler TEXT, batter TEXT, event_ts TIMESTAMP, phase TEXT, is_boundary BOOL"
            ),
            "overs": Csv(
                "window_start BIGINT, match_id INT, innings INT, over INT, balls INT, total_runs INT, wickets INT",
                "* REPLACE (epoch_ms(window_start) AS window_start)",
            ),
            "dead_letters": Csv("kind TEXT, line TEXT", "kind, encode(line) AS raw"),
        },
        f"""FROM (SELECT count(*) AS rows, count(*) - count(DISTINCT delivery_id) AS repeated_rows,
                        sum(runs_scored) AS runs, count_if(is_wicket) AS wickets,
                        count_if(is_boundary) AS boundaries, count_if(phase = 'powerplay') AS powerplay,
                        sum(delivery_id % 1009 * runs_scored) AS checksum,
                        sum(delivery_id % 1009 * (match_id + 3 * innings + 7 * "over" + 211 * ball
                            + epoch_us(event_ts) % 99991)) AS numbers_checksum FROM deliveries),
                (SELECT sum(weight * ({code("bowler")} + 3 * {code("batter")})) AS names_checksum
                 FROM (SELECT bowler, batter, sum(delivery_id % 1009) AS weight FROM deliveries GROUP BY ALL)),
                (SELECT count(*) AS overs, count_if(balls <> 6) AS short_overs, sum(total_runs) AS runs_in_overs,
                        sum(wickets) AS wickets_in_overs, sum("over" * total_runs) AS runs_by_over,
                        sum((match_id + 3 * innings) * (epoch_us(window_start) // 180000000 % 1009) * total_runs)
                            AS overs_checksum FROM overs),
                (SELECT count_if(kind = 'malformed' AND NOT json_valid(decode(raw))) AS malformed,
                        count_if(kind = 'invalid' AND json_valid(decode(raw))) AS invalid,
                        count_if(kind NOT IN ('malformed', 'invalid') OR raw IS NULL
                                 OR NOT starts_with(decode(raw), '{{"d')) AS wrong_dead_letters,
                        sum(octet_length(raw)) AS dead_bytes FROM dead_letters)
           SELECT * EXCLUDE (runs_in_overs, wickets_in_overs),
                  runs - runs_in_overs AS runs_in_no_over, wickets - wickets_in_overs AS wickets_in_no_over""",
        f"""FROM (SELECT count_if(run_rate <> total_runs) AS wrong_rates FROM overs),
                 (SELECT count_if(kind = 'invalid' AND reason <> '{reason}') AS wrong_reasons FROM dead_letters)""",
    )


SHARES = Workload(
    "shares",
    "shares",
    5_000_000,
    BENCH / "shares.yaml",
    {
        "hourly": Csv(
            "hour BIGINT, event_name TEXT, country TEXT, events BIGINT",
            "* REPLACE (epoch_ms(hour) AS hour)",
        )
    },
    f"""SELECT count(*) AS groups, sum(events) AS events, sum(events) FILTER (event_name = 'level_shared') AS shared,
              sum(epoch_us(hour) // 3600000000 % 1009 * events) AS checksum,
              sum(epoch_us(hour) // 3600000000 % 1009 * events * ({code("event_name")} + 3 * {code("country")}))
                  AS names_checksum FROM hourly""",
    """FROM (SELECT count_if(complete IS NOT TRUE) AS wrong_flags FROM hourly),
            (SELECT count_if(kind = 'late') AS late FROM dead_letters)""",
)

ORDERS = Workload(
    "orders",
    "orders",
    9_000_000,
    ("example-orders",),
    {"orders": Csv("session_id TEXT, items INT, total_cents BIGINT, payment_method TEXT")},
    f"""SELECT count(*) AS orders, sum(items) AS items, sum(total_cents) AS total_cents,
              sum({code("session_id")} * ({code("payment_method")} + items)) AS names_checksum,
              sum(('0x' || session_id[:4])::BIGINT * (total_cents % 1009)) AS checksum FROM orders""",
)


def nexmark(query: str, table: Csv, rows: str | None = None) -> Workload:
    """Every value of every row is checked, or of `rows` where the rest depends on timing."""
    file = BENCH.parent / f"examples/nexmark/{query}.yaml"
    rows = rows or f"SELECT unnest(t, recursive := true) FROM {query} t"
    return Workload(
        query,
        "nexmark",
        16_000_000,
        file if file.exists() else ("example-nexmark", "--query", query),
        {query: table},
        f"SELECT count(*) AS {query}_rows, sum(hash(*COLUMNS(*)) >> 32) AS {query}_digest FROM ({rows})",
    )


BID = "date_time BIGINT, auction BIGINT, bidder BIGINT, price BIGINT, extra TEXT"
BY_WINDOW = Csv("key BIGINT, value BIGINT, start BIGINT", "key, value, epoch_ms(start) AS start")
BY_BIDDER = Csv("bidder BIGINT, bids BIGINT")
NEXMARK = [
    nexmark(
        "q0",
        Csv(
            f"{BID}, auction_id BIGINT, item_name TEXT, description TEXT, initial_bid BIGINT, reserve BIGINT, "
            "expires BIGINT, seller BIGINT, category BIGINT, auction_extra TEXT, person_id BIGINT, name TEXT, "
            "email_address TEXT, credit_card TEXT, city TEXT, state TEXT, person_extra TEXT"
        ),
    ),
    nexmark("q1", Csv("auction BIGINT, bidder BIGINT, price BIGINT, date_time BIGINT, extra TEXT")),
    nexmark("q2", Csv("auction BIGINT, price BIGINT")),
    nexmark("q3", Csv("name TEXT, city TEXT, state TEXT, auction BIGINT")),
    nexmark("q4", BY_WINDOW),
    nexmark("q5", BY_WINDOW),
    # A seller's sales may come in any order, but each gives a pane, and the last pane is certain.
    nexmark(
        "q6",
        Csv("seller BIGINT, price BIGINT, pane_index BIGINT"),
        "SELECT seller, count(*), max(pane_index), arg_max(price, pane_index) FROM q6 GROUP BY seller",
    ),
    nexmark("q7", Csv(BID)),
    nexmark("q8", Csv("id BIGINT, name TEXT, reserve BIGINT")),
    nexmark("q11", BY_BIDDER),
    # The clock decides the panes, but each bid is in exactly one.
    nexmark("q12", BY_BIDDER, "SELECT bidder, sum(bids)::BIGINT FROM q12 GROUP BY bidder"),
]

DELIVERIES = deliveries("deliveries", BENCH / "deliveries.yaml", "invalid runs: 9")
DELIVERIES_IN_SDK = deliveries("deliveries-sdk", ("bench-deliveries",), "invalid runs or names")
STRAGGLERS = replace(SHARES, name="stragglers", generator="stragglers")
REFERENCE = [DELIVERIES, SHARES, ORDERS]
WORKLOADS = {each.name: each for each in (*REFERENCE, DELIVERIES_IN_SDK, STRAGGLERS, *NEXMARK)}


def ask(database: Path | str, questions: list[str], setup: str = "") -> Numbers:
    query = f"{setup} FROM {', '.join(f'({question})' for question in questions)}"
    command = [BIN / "millrace", "sql", database, query, "--format", "json"]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        raise Failure(f"the tables cannot be read: {done.stderr}")
    return {name: int(value or 0) for name, value in json.loads(done.stdout).items()}


def name_parts(folder: Path) -> str:
    """The statement that tells our SQL files where their input is."""
    return "SET VARIABLE parts = '{}';".format(str(folder / "*.jsonl").replace("'", "''"))


def nexmark_answers(folder: Path) -> Numbers:
    script = name_parts(folder) + (BENCH / "nexmark.sql").read_text()
    questions = [query.question for query in NEXMARK]
    version = hashlib.sha256(repr((script, questions)).encode()).hexdigest()[:12]
    kept = folder / f"answers-{version}.json"
    if not kept.exists():
        kept.write_text(json.dumps(ask(":memory:", questions, script)))
    answers: Numbers = json.loads(kept.read_text())
    return answers


def prepare(workload: Workload, events: int, seed: int = 1, parts: int = 2) -> Input:
    """Generates the input, unless an earlier run has."""
    name = f"{workload.generator}-{events}-{seed}-{parts}"
    if workload.generator != "nexmark":
        name += "-" + hashlib.sha256((BENCH / "generate.py").read_bytes()).hexdigest()[:8]
    folder = Path(tempfile.gettempdir(), "millrace-workloads", name)
    tally = folder / "expected.json"
    if workload.generator != "nexmark":
        if not tally.exists():
            flags = [f"--events={events}", f"--seed={seed}", f"--parts={parts}"]
            command = [sys.executable, BENCH / "generate.py", workload.generator, folder, *flags]
            subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, check=True)
        return Input(folder, json.loads(tally.read_text()))
    if parts != 2:
        raise Failure("Nexmark's events come in two parts")
    if not tally.exists():
        subprocess.run([BIN / "example-nexmark-events", folder, str(events), str(seed)], check=True)
        tally.write_text(json.dumps({"lines": events}))
    return Input(folder, json.loads(tally.read_text()) | nexmark_answers(folder))
