from support.workspace import ROOT

EXAMPLE = ROOT / "examples/shares"
FIVE_O_CLOCK = """SELECT events, complete FROM hourly
                  WHERE hour = '2026-03-20 17:00:00Z' AND event_name = 'level_shared'"""


def test_a_late_event_counts_in_its_own_hour_once(work):
    job = EXAMPLE / "pipeline.yaml", "--var", "input=uploads/*.jsonl", "--catch-up"

    def after_upload(name, content):
        work.write(f"uploads/{name}.jsonl", content)
        work.call("run", *job)
        [row] = work.sql(FIVE_O_CLOCK, "shares.duckdb")
        return row["events"], row["complete"]

    def after(name):
        return after_upload(name, (EXAMPLE / f"uploads/{name}.jsonl").read_bytes())

    assert after("1815") == (2, False)
    assert after("1920") == (3, False)
    assert after("1925") == (3, False)
    days_later = {
        "event_id": "d1",
        "event_name": "level_won",
        "happened_at": "2026-03-24T00:00:00Z",
    }
    assert after_upload("later", [days_later]) == (3, True)
    assert work.sql("FROM dead_letters", "shares.duckdb") == []
