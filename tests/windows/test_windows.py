"""Which windows a row falls in, and when it is late for them."""

import random
from collections import Counter
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from support.workspace import eventually, step, to_table

SUMS = (
    "SELECT k, epoch(window_start)::BIGINT, epoch(window_end)::BIGINT, v FROM result ORDER BY ALL"
)


def read(path="in.jsonl", max_delay=None, **config):
    event_time = {"field": "t", "unit": "s", **({"max_delay": max_delay} if max_delay else {})}
    schema = "k:STRING, t:INT64, v:INT64"
    return step("ReadFromJson", path=path, schema=schema, event_time=event_time, **config)


def total(windowing, **config):
    return step("Combine", windowing=windowing, group_by="k", combine={"v": "sum"}, **config)


def extract(*fields):
    return step("ExtractWindowingInfo", fields=["window_start", "window_end", *fields])


def keyed_table():
    return to_table("result", key=["k", "window_start", "window_end"])


def events(count, keys, disorder):
    rng = random.Random(count + keys)
    return [
        {"k": f"k{rng.randrange(keys)}", "t": n // 20 - 100 - rng.randrange(disorder), "v": n % 10}
        for n in range(count)
    ]


def windows_of(time, size, period, offset):
    last = time - (time - offset) % period
    return [(start, start + size) for start in range(last, time - size, -period)]


def sessions_of(rows, gap):
    sessions = []
    for row in sorted(rows, key=lambda row: (row["k"], row["t"])):
        key, start, end, value = row["k"], row["t"], row["t"] + gap, row["v"]
        if sessions and sessions[-1][0] == key and start < sessions[-1][2]:
            _, start, _, earlier = sessions.pop()
            value += earlier
        sessions.append((key, start, end, value))
    return sessions


@pytest.mark.parametrize("keys", [2, 300])
@pytest.mark.parametrize(
    ("size", "period", "offset", "trigger"),
    [
        (60, 60, 7, "watermark"),
        (60, 20, 0, "watermark"),
        (50, 20, 3, {"early": "0s"}),
        (50, 20, 3, {"early": {"count": 40}}),
        (10, 25, 0, "watermark"),
    ],
)
def test_fixed_and_sliding_windows_match_a_model(work, keys, size, period, offset, trigger):
    rows = events(30_000, keys, disorder=120)
    work.write("in.jsonl", rows)
    kind = {"type": "fixed"} if size == period else {"type": "sliding", "period": period}
    windowing = {**kind, "size": size, "offset": offset, "trigger": trigger, "allowed_lateness": 30}
    work.pipeline(read(max_delay="10s"), total(windowing), extract("complete"), keyed_table())
    report = work.run("--threads", 3)

    sums, late, watermark = Counter(), 0, -(10**9)
    for row in rows:
        windows = windows_of(row["t"], size, period, offset)
        still_open = [window for window in windows if watermark < window[1] + 30]
        late += bool(windows) and not still_open
        for window in still_open:
            sums[row["k"], *window] += row["v"]
        watermark = max(watermark, row["t"] - 10)
    assert work.rows(SUMS) == sorted((*group, value) for group, value in sums.items())
    assert report["dead_letters"]["late"] == late > 0
    assert work.rows("SELECT bool_and(complete) FROM result") == [(True,)]


@pytest.mark.parametrize("trigger", ["watermark", {"early": {"count": 2}}])
def test_merged_sessions_replace_their_parts(work, trigger):
    rows = events(30_000, keys=100, disorder=400)
    work.write("in.jsonl", rows)
    windowing = {"type": "sessions", "gap": 10, "allowed_lateness": "1h", "trigger": trigger}
    work.pipeline(read(max_delay="1s"), total(windowing), extract(), keyed_table())
    work.run("--threads", 3)
    assert work.rows(SUMS) == sessions_of(rows, gap=10)


def test_one_key_has_many_sessions_open_in_any_order(work):
    rows = [{"k": "a", "t": 100 * n, "v": 1} for n in range(50_000)]
    random.Random(1).shuffle(rows)
    work.write("in.jsonl", rows)
    work.pipeline(read(), total({"type": "sessions", "gap": 10}), extract(), to_table("result"))
    work.run()
    assert work.rows(SUMS) == sessions_of(rows, gap=10)


@pytest.mark.parametrize("zone", ["Europe/Warsaw", "America/Sao_Paulo", "Asia/Kolkata"])
def test_calendar_days_follow_the_clocks(work, zone):
    # São Paulo's clocks changed at midnight that year.
    first = datetime(2017, 1, 1, tzinfo=UTC)
    times = [first + timedelta(minutes=30 * n) for n in range(365 * 48)]
    work.write("in.jsonl", [{"k": "a", "t": int(time.timestamp()), "v": 1} for time in times])
    windowing = {"type": "calendar_days", "time_zone": zone}
    work.pipeline(read(), total(windowing), extract(), to_table("result"))
    work.run()
    found = {
        datetime.fromtimestamp(start, ZoneInfo(zone)).date(): count
        for _, start, _, count in work.rows(SUMS)
    }
    assert found == Counter(time.astimezone(ZoneInfo(zone)).date() for time in times)


def test_a_row_shows_each_of_its_sliding_windows(work):
    work.write("in.jsonl", [{"k": "a", "t": 25, "v": 1}])
    sliding = step("WindowInto", windowing={"type": "sliding", "size": 20, "period": 10})
    work.pipeline(read(), sliding, extract(), to_table("result"))
    work.run()
    assert work.rows(SUMS) == [("a", 10, 30, 1), ("a", 20, 40, 1)]


def test_discarded_panes_can_be_grouped_again(work):
    rows = events(30_000, keys=20, disorder=100)
    work.write("in.jsonl", rows)
    minutes = {"type": "fixed", "size": "1m", "allowed_lateness": "1h"}
    minutes |= {"trigger": {"early": {"count": 7}}, "accumulation": "discarding"}
    tens = {"type": "fixed", "size": "10m", "allowed_lateness": "1h"}
    steps = total(minutes, name="Minutes"), total(tens, name="Tens")
    work.pipeline(read(max_delay="1s"), *steps, extract(), keyed_table())
    work.run("--threads", 2)
    sums = Counter()
    for row in rows:
        sums[row["k"], *windows_of(row["t"], 600, 600, 0)[0]] += row["v"]
    assert work.rows(SUMS) == sorted((*group, value) for group, value in sums.items())


def test_a_later_run_merges_sessions_that_an_earlier_one_wrote(work):
    windowing = {"type": "sessions", "gap": "10s", "allowed_lateness": "1h"}
    source = read("in/*.jsonl", max_delay="1s", watch=True)
    work.pipeline(source, total(windowing), extract(), keyed_table())
    rows = [{"k": key, "t": time, "v": 1} for key, time in [("a", 0), ("a", 18), ("b", 31)]]
    work.write("in/1.jsonl", rows)
    work.run("--catch-up", "--threads", 1)
    assert work.rows(SUMS) == [("a", 0, 10, 1), ("a", 18, 28, 1)]
    work.write("in/2.jsonl", [{"k": "a", "t": 9, "v": 1}])
    work.run("--catch-up", "--threads", 3)
    assert [row for row in work.rows(SUMS) if row[0] == "a"] == [("a", 0, 28, 3)]


@pytest.mark.parametrize(
    "trigger",
    [
        {"repeatedly": {"count": 100}},
        {"repeatedly": {"all": [{"count": 100}, {"repeatedly": "1ms"}]}},
    ],
)
def test_drain_emits_a_window_whose_trigger_never_fired(work, trigger):
    work.write("in/1.jsonl", [{"k": "a", "t": time, "v": 1} for time in (1, 2, 3)])
    windowing = {"type": "fixed", "size": "1h", "trigger": trigger}
    source = read("in/*.jsonl", max_delay="1s", watch=True)
    work.pipeline(source, total(windowing), extract(), keyed_table())
    assert work.run("--catch-up")["read"] == 3
    job = work.start("run", "pipeline.yaml")
    eventually(lambda: work.call("drain", status=None).returncode == 0)
    assert job.wait(timeout=60) == 0
    assert work.rows(SUMS) == [("a", 0, 3600, 3)]


LATE = {"type": "fixed", "size": "1m", "allowed_lateness": "1h"}


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ([total(LATE)], "Write to a table with a `key`"),
        (
            [total({"type": "fixed", "size": "1m", "trigger": {"early": "1s"}})],
            "count events twice",
        ),
        ([total(LATE, name="A"), total(LATE, name="B")], "accumulation: discarding"),
        ([total({**LATE, "type": "fixd"})], "Did you mean `fixed`?"),
        ([total({**LATE, "size": 0})], "`size` must be longer than zero"),
        ([total({**LATE, "gap": "1s"})], "`gap`"),
        ([total({**LATE, "trigger": {"early": 100}})], "`{count: 100}` or `100s`"),
        ([total({**LATE, "trigger": {"count": 0}})], "at least 1"),
        ([total({**LATE, "trigger": {"first": []}})], "lacks a part"),
        ([total({**LATE, "trigger": {"count": 1, "late": "1s"}})], "are two triggers"),
        ([total({"type": "sliding", "size": "9d", "period": "1s"})], "Use a longer `period`"),
        ([total({"type": "calendar_days", "time_zone": "Mars"})], "no time zone `Mars`"),
        ([extract("window_strat")], "Did you mean `window_start`?"),
    ],
)
def test_a_wrong_plan_is_refused_with_the_mend(work, steps, words):
    work.write("in.jsonl", [{"k": "a", "t": 1, "v": 1}])
    work.pipeline(read(max_delay="1s"), *steps, to_table("result"))
    refusal = work.refusal()
    assert words in refusal
    assert "pipeline.yaml:" in refusal


def test_discarding_panes_need_the_pane_in_a_sinks_key(work):
    work.write("in.jsonl", [{"k": "a", "t": t, "v": 1} for t in (1, 100, 2)])
    steps = [
        read(max_delay="1s"),
        total({**LATE, "accumulation": "discarding"}),
        extract("pane_index"),
    ]
    work.pipeline(*steps, keyed_table())
    assert "would keep only the last" in work.refusal()
    work.pipeline(*steps, to_table("result", key=["k", "window_start", "pane_index"]))
    work.run()
    assert work.rows("SELECT sum(v)::BIGINT FROM result") == [(3,)]


def test_windows_need_an_event_time(work):
    work.pipeline(step("Create", elements=[{"k": "a", "v": 1}]), total(LATE), to_table("result"))
    assert "Give the source an `event_time`" in work.refusal()


def test_an_endless_global_window_needs_a_trigger(work):
    work.write("in/1.jsonl", [])
    work.pipeline(read("in/*.jsonl", watch=True), total({"type": "global"}), to_table("result"))
    assert "would never be emitted" in work.refusal()
