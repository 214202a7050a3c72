"""Each query gives what DuckDB makes of the same events."""

import subprocess
import sys

import pytest
from support.workspace import BIN, PATIENCE_S, ROOT

# 25 seconds of event time, so that windows slide and sessions end.
EVENTS = 250_000
pytestmark = pytest.mark.xdist_group("nexmark")


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    return tmp_path_factory.mktemp("nexmark")


@pytest.mark.parametrize("query", [f"q{number}" for number in (*range(9), 11, 12)])
def test_a_query_agrees_with_duckdb(inputs, query):
    done = subprocess.run(
        [sys.executable, ROOT / "bench/check.py", query, f"--events={EVENTS}"],
        env={"TMPDIR": inputs, "MILLRACE_BIN": BIN},
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
    )
    assert done.returncode == 0, done.stderr


def test_the_events_have_nexmarks_shape(work):
    work.call("events", 100_000, program="example-nexmark-events")
    [found] = work.sql(
        """SELECT count(person) AS people, count(auction) AS auctions, count(bid) AS bids,
                  max(date_time) - min(date_time) + 1 AS span_ms,
                  avg(length(bid.extra) + 32) AS bid_bytes,
                  avg((bid.auction % 100 = 0)::INT) AS hot_auctions,
                  avg((bid.bidder % 100 = 1)::INT) AS hot_bidders,
                  avg((auction.seller % 100 = 0)::INT) AS hot_sellers
           FROM 'events/part-0.jsonl'""",
        database=":memory:",
    )
    counts = {"people": 1000, "auctions": 3000, "bids": 46_000, "span_ms": 10_000}
    means = {"bid_bytes": 100, "hot_auctions": 0.5, "hot_bidders": 0.75, "hot_sellers": 0.75}
    assert found == counts | {name: pytest.approx(mean, rel=0.04) for name, mean in means.items()}
