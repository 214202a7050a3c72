"""The events of soak.py, and a tally of what its job should make of them."""

import random
import time
from collections import Counter, deque
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

LIVE_MATCHES = 2000
#: Well within the job's `max_delay`, and beyond it and a window.
DISORDER_S, LATENESS_S = 10, 300
#: With the disorder, well within the job's `within` and `max_delay` together.
RESENT_WITHIN_S = 20
TICKS_A_SECOND = 10
#: Where each kind of event ends on a scale from 0 to 1. The rest are ordinary.
MALFORMED, INVALID, LATE, DUPLICATE = 0.0005, 0.0015, 0.002, 0.02


@dataclass(slots=True)
class Totals:
    balls: int = 0
    runs: int = 0
    ids: int = 0


#: By the minute since 1970, and the match.
Groups = dict[tuple[int, int], Totals]


@dataclass
class Tally:
    sent: int = 0
    duplicates: int = 0
    on_time: Groups = field(default_factory=dict)
    late: Groups = field(default_factory=dict)
    #: By kind and payload.
    letters: Counter[tuple[str, str]] = field(default_factory=Counter)


@lru_cache(maxsize=2 * LATENESS_S)
def iso(second: int) -> str:
    return datetime.fromtimestamp(second, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Producer:
    def __init__(self, topic: Any, per_second: int, seed: int) -> None:
        self.tally = Tally()
        self.is_stopped = False
        self.topic = topic
        self.per_second = per_second
        self.chance = random.Random(seed).random
        self.recent: deque[tuple[int, str]] = deque(maxlen=per_second * RESENT_WITHIN_S)
        self.client = topic.producer(enable_idempotence=True, linger_ms=100, compression_type="lz4")

    def run(self, seconds: int) -> Tally:
        began = time.time()
        for tick in range(seconds * TICKS_A_SECOND):
            if self.is_stopped:
                break
            due = began + tick / TICKS_A_SECOND
            time.sleep(max(0, due - time.time()))
            for _ in range(self.per_second // TICKS_A_SECOND):
                # Nothing can be late, or sent again, until its partition has had an event.
                self.send(*self.next_event(int(due), self.chance() if tick else 1))
        assert self.client.flush(300) == 0
        return self.tally

    def next_event(self, now: int, kind: float) -> tuple[int, str]:
        """Its match and its payload."""
        tally = self.tally
        if LATE <= kind < DUPLICATE and self.recent:
            tally.duplicates += 1
            return self.recent[int(self.chance() * len(self.recent))]

        is_invalid, is_late = MALFORMED <= kind < INVALID, INVALID <= kind < LATE
        number = tally.sent
        # A match ends, and another begins, every second.
        match = now + int(self.chance() * LIVE_MATCHES)
        runs = 9 if is_invalid else int(self.chance() * 7)
        second = now - (LATENESS_S if is_late else int(self.chance() * DISORDER_S))
        payload = (
            f'{{"delivery_id":{number},"match_id":{match},"runs_scored":{runs},'
            f'"bowler":"Bowler {number % 97}","batter":"Batter {number % 211}",'
            f'"event_ts":"{iso(second)}"}}'
        )
        if kind < MALFORMED:
            payload = payload[:-20]
            tally.letters["malformed", payload] += 1
        elif is_invalid:
            tally.letters["invalid", payload] += 1
        else:
            groups = tally.late if is_late else tally.on_time
            key = second // 60, match
            totals = groups.get(key) or groups.setdefault(key, Totals())
            totals.balls += 1
            totals.runs += runs
            totals.ids += number
            if is_late:
                tally.letters["late", payload] += 1
            else:
                self.recent.append((match, payload))
        return match, payload

    def send(self, match: int, payload: str) -> None:
        self.tally.sent += 1
        while True:
            try:
                self.client.produce(self.topic.name, payload, None, match % self.topic.partitions)
            except BufferError:
                self.client.poll(0.1)
            else:
                break
        if self.tally.sent % 1000 == 0:
            self.client.poll(0)
