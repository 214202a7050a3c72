"""The Sql step, a row at a time and a window at a time."""

import pytest
from support.rows import read, refused, through
from support.workspace import step, to_table

SCHEMA = "k:STRING, n:INT64"
RECORDS = [{"k": "a", "n": 1}, {"k": "a", "n": 0}, {"k": "b", "n": 4}]


def query(text, **beside):
    return step("Sql", query=text, **beside)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("SELECT k, 8 // n AS q FROM PCOLLECTION;", [{"k": "a", "q": 8}, {"k": "b", "q": 2}]),
        ("FROM pcollection WHERE 8 // n < 8 -- small", [{"k": "b", "n": 4}]),
        ("SELECT * EXCLUDE (k) REPLACE (8 // n AS n) FROM PCOLLECTION", [{"n": 2}, {"n": 8}]),
        ("SELECT t.* FROM PCOLLECTION t WHERE 8 // t.n = 8", [{"k": "a", "n": 1}]),
        ("SELECT 8 // n AS q, q + 1 AS r FROM PCOLLECTION WHERE r > 3", [{"q": 8, "r": 9}]),
    ],
)
def test_a_row_wise_query_streams_and_fails_by_the_row(work, text, expected):
    work.pipeline(read(work, SCHEMA, RECORDS, watch=True), query(text), to_table("out"))
    work.run("--catch-up")
    assert work.sql("FROM out ORDER BY ALL") == expected
    assert work.rows("SELECT decode(raw) FROM dead_letters") == [('{"k": "a", "n": 0}',)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("SELECT k, sum(n) FROM PCOLLECTION GROUP BY k", [("a", 1), ("b", 4)]),
        ("SELECT count(*) FROM PCOLLECTION", [(3,)]),
        ("SELECT DISTINCT k FROM PCOLLECTION", [("a",), ("b",)]),
        ("SELECT n FROM PCOLLECTION ORDER BY n DESC LIMIT 1", [(4,)]),
        ("SELECT sum(n) OVER (ORDER BY n) AS s FROM PCOLLECTION", [(0,), (1,), (5,)]),
        ("SELECT k FROM PCOLLECTION WHERE n = (SELECT max(n) FROM PCOLLECTION)", [("b",)]),
        ("WITH t AS (FROM PCOLLECTION) SELECT k FROM t UNION SELECT 'c'", [("a",), ("b",), ("c",)]),
        ("SELECT unnest([n, -n]) AS m FROM PCOLLECTION WHERE n > 1", [(-4,), (4,)]),
        ("SELECT k, 1 / min(n) FROM PCOLLECTION GROUP BY k", [("a", None), ("b", 0.25)]),
    ],
)
def test_any_other_query_sees_the_whole_window(work, text, expected):
    got = through(work, SCHEMA, RECORDS, query(text))
    assert [tuple(row.values()) for row in got.rows] == expected


def test_named_inputs_are_joined_window_by_window(work):
    timed = {"event_time": {"field": "t", "unit": "s"}}
    sales = [{"t": 1, "n": 2}, {"t": 2, "n": 3}, {"t": 61, "n": 4}, {"t": 121, "n": 5}]
    prices = [{"t": 5, "price": "10"}, {"t": 65, "price": "free"}]
    work.pipeline(
        read(work, "t:INT64, n:INT64", sales, "sales.jsonl", name="A", **timed),
        read(work, "t:INT64, price:STRING", prices, "prices.jsonl", name="B", **timed),
        query(
            "SELECT sum(n), sum(n * price::INT) AS taken FROM sales LEFT JOIN prices ON true",
            name="Takings",
            input={"sales": "A", "prices": "B"},
            windowing={"type": "fixed", "size": "1m"},
        ),
        to_table("out", input="Takings"),
        chain=False,
    )
    work.run()
    assert work.rows("FROM out ORDER BY taken") == [(5, 50), (5, None)]
    [(reason,)] = work.rows("SELECT DISTINCT reason FROM dead_letters")
    assert "free" in reason


def test_a_stream_needs_windows_for_a_query_over_many_rows(work):
    source = read(work, SCHEMA, RECORDS, watch=True)
    work.pipeline(source, query("SELECT count(*) FROM PCOLLECTION"), to_table("out"))
    assert "windowing" in work.refusal()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("SELECT runs FROM PCOLECTION", "Did you mean `PCOLLECTION`?"),
        ("SELECT rnus FROM PCOLLECTION", "Did you mean `runs`?"),
        ("SELECT runs, runs FROM PCOLLECTION", "Rename one with AS"),
        ("SELECT runs FORM PCOLLECTION", "syntax error"),
        ("SELECT $1 FROM PCOLLECTION", "parameter"),
        ("SELECT 1; SELECT 2", "exactly one query"),
        ("COPY PCOLLECTION TO 'copy.csv'", "other than SELECT"),
        ("SET enable_external_access = true", "other than SELECT"),
        ("FROM read_json('in.jsonl')", "cannot reach files"),
        ("FROM 'in.jsonl'", "cannot reach files"),
        ("SELECT (FROM glob('*'))", "cannot reach files"),
        ("FROM enable_logging()", "cannot follow FROM"),
    ],
)
def test_a_wrong_query_is_refused(work, text, said):
    message = refused(work, "runs:INT64", query(text))
    assert said in message
    assert text in message


def test_a_query_over_sessions_is_refused_since_it_has_no_key(work):
    query = "SELECT k, count(*) AS n FROM PCOLLECTION GROUP BY k"
    work.pipeline(
        read(work, "k:STRING, t:TIMESTAMP", [{}], event_time="t"),
        step("Sql", windowing={"type": "sessions", "gap": "1m"}, query=query),
        to_table("out"),
    )
    assert "a session belongs to one key" in work.refusal()
