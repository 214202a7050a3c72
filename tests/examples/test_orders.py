import json
import random
import signal

import pytest
from support.workspace import eventually

FILES = ["--input", "in/*.jsonl", "--warehouse", "warehouse.duckdb"]
OPENING_MS = 1_774_000_000_000


def session(name, rng):
    """A session's 30 events in order, and the order that they make."""
    events, cart = [], {}
    for _ in range(28):
        item, quantity = rng.randrange(8), rng.randrange(1, 4)
        if rng.random() < 0.3:
            cart.pop(item, None)
            events.append({"type": "REMOVE_FROM_CART", "item_id": f"sku-{item}"})
        else:
            cart[item] = cart.get(item, 0) + quantity * (item + 99)
            added = {"item_id": f"sku-{item}", "quantity": quantity, "price_cents": item + 99}
            events.append({"type": "ADD_TO_CART", **added})
    events += [{"type": "ADD_PAYMENT", "payment_method": "card"}, {"type": "SUBMIT_ORDER"}]
    dated = [{"session_id": name, "ts": OPENING_MS + n, **each} for n, each in enumerate(events)]
    return dated, (name, len(cart), sum(cart.values()), "card")


def write_sessions(work, count):
    rng = random.Random(count)
    sessions = [session(f"s{number:05}", rng) for number in range(count)]
    events = [event for each, _ in sessions for event in each]
    rng.shuffle(events)
    work.write("in/a.jsonl", events[::2])
    work.write("in/b.jsonl", events[1::2])
    return [order for _, order in sessions]


def orders(work, *args, **options):
    return work.call(*args, program="example-orders", **options)


def json_lines(text):
    return [json.loads(line) for line in text.splitlines() if line.startswith("{")]


@pytest.mark.parametrize("threads", [1, 2, 4])
def test_shuffled_sessions_become_one_order_each(work, threads):
    expected = write_sessions(work, 300)
    orders(work, *FILES, "--threads", threads)
    assert work.rows("FROM orders ORDER BY 1") == expected


def test_made_up_orders_go_to_stdout_and_failures_to_stderr(work):
    done = orders(work, "--num-events", 310)
    printed = json_lines(done.stdout)
    assert sorted(order["session_id"] for order in printed) == [f"session-{n}" for n in range(10)]
    assert list(printed[0]) == ["session_id", "items", "total_cents", "payment_method"]
    [incomplete] = json_lines(done.stderr)
    assert (incomplete["session_id"], len(incomplete["actions"])) == ("session-10", 10)


def test_a_bad_event_is_a_dead_letter_and_does_not_count_towards_its_session(work):
    events, order = session("s", random.Random(1))
    bad = [{**events[0], "type": "WAVE"}, {**events[0], "quantity": 2**40}, {"session_id": "s"}]
    work.write("in/a.jsonl", [*events[:10], *bad, *events[10:]])
    orders(work, *FILES)
    assert work.rows("FROM orders") == [order]
    letters = work.rows("SELECT step, kind, decode(raw) FROM dead_letters ORDER BY position")
    assert [(step, kind, json.loads(raw)) for step, kind, raw in letters] == [
        ("Checkout", "error", bad[0]),
        ("Checkout", "invalid", bad[1]),
        ("Events", "invalid", bad[2]),
    ]


def test_an_idle_session_moves_to_disk_survives_a_kill_and_comes_back(work):
    events, order = session("s", random.Random(2))
    work.write("in/a.jsonl", events[:29])
    flags = [*FILES, "--watch"]
    quickly = ["--idle-state", "50ms", "--checkpoint-interval", "20ms"]
    job = work.start(*flags, *quickly, program="example-orders")

    def on_disk():
        shown = json_lines(orders(work, "state", "Checkout", *flags, status=None).stdout)
        return [entry for entry in shown if entry["tier"] == "disk"]

    eventually((work.path / "warehouse.duckdb").exists)
    [entry] = eventually(on_disk)
    assert entry["key"] == {"session_id": "s"}
    assert entry["state"]["count"] == len(entry["state"]["actions"]) == 29
    assert entry["state"]["deadline"] == "2026-03-20T10:46:40Z"

    job.send_signal(signal.SIGKILL)
    job.wait()
    work.write("in/b.jsonl", events[29:])
    orders(work, *flags, "--catch-up", "--threads", 3)
    assert work.rows("FROM orders") == [order]
    assert orders(work, "state", "Checkout", *flags).stdout == ""


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--num-events", "many"], '--num-events: `num_events` is "many"'),
        (["--watch"], "--watch needs an --input"),
        (["--input", "absent/*.jsonl"], "no file matches"),
    ],
)
def test_a_wrong_flag_is_refused(work, flags, words):
    assert words in orders(work, *flags, status=2).stderr
