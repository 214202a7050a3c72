"""What every source and sink promises. To hold another to it, add a file to adapters/."""

import json
import random
import time

import pytest
from connectors.adapters import all_adapters
from support.every_type import random_record
from support.sinks import output_bytes
from support.workspace import eventually, step

KILLS = 20
BURST = 25


@pytest.fixture(params=all_adapters(), ids=lambda kind: kind.name)
def system(request, work):
    kind = request.param
    return kind(work, kind.server_name and request.getfixturevalue(kind.server_name))


def printed_rows(work, source):
    work.pipeline(source, step("WriteToJson", path="-"))
    printed = work.call("run", "pipeline.yaml", "--fresh", "--catch-up").stdout
    return sorted(printed.split("\n"))


def test_every_type_comes_back_as_it_went(work, system):
    dice = random.Random(11)
    work.write("typed.json", [system.holds(random_record(dice, number)) for number in range(300)])
    original = step("ReadFromJson", path="typed.json", schema=system.schema)
    work.pipeline(original, system.sink())
    assert not any(work.run()["dead_letters"].values())

    expected = printed_rows(work, original)
    assert len(expected) > 300
    assert printed_rows(work, system.read_back(system.schema)) == expected


class Relay:
    """A job from the system's source to its sink, and also to files that show how far it is."""

    def __init__(self, work, system):
        self.work = work
        self.system = system
        self.supplied = 0
        source = system.source("id:INT64") | {"name": "Read"}
        witness = step("WriteToJson", name="Witness", input="Read", path="witness/rows")
        work.pipeline(source, witness, system.sink() | {"input": "Read"}, chain=False)

    def supply(self):
        self.system.supply(range(self.supplied, self.supplied + BURST))
        self.supplied += BURST

    def start(self, *flags):
        usual = ("--checkpoint-interval", "10ms", "--report", "report.json")
        self.job = self.work.start("run", "pipeline.yaml", *usual, *flags)

    def until(self, condition):
        def holds():
            assert self.job.poll() is None, self.log()
            return condition()

        eventually(holds)

    def advance(self):
        """Returns as a commit begins."""
        before = self.commits()
        self.supply()
        self.until(lambda: self.commits() > before)

    def commits(self):
        return len(list(self.work.path.glob("witness/rows-*")))

    def log(self):
        return (self.work.path / "job.log").read_text()

    def witnessed(self):
        lines = output_bytes(self.work, "witness/rows-*").splitlines()
        return [json.loads(line)["id"] for line in lines]

    def wait_out_an_outage(self):
        self.advance()
        told = len(self.log())
        with self.system.outage():
            # A source that shares the server has nothing to offer, and notices by itself.
            if self.system.source_is_files:
                self.supply()
            self.until(lambda: "Waiting" in self.log()[told:])
        self.advance()

    def finish(self):
        """Ends the job, and checks that each record has been written once."""
        self.advance()
        self.until(lambda: len(self.witnessed()) >= self.supplied)
        self.until(lambda: len(self.system.written_ids()) >= self.supplied)
        self.system.end(self.job)
        assert self.job.wait() == 0, self.log()

        everything = list(range(self.supplied))
        assert sorted(self.witnessed()) == everything
        assert sorted(self.system.written_ids()) == everything
        report = json.loads((self.work.path / "report.json").read_text())
        assert report["read"] == self.supplied
        assert not any(report["dead_letters"].values())


def test_kills_and_an_outage_lose_and_double_nothing(work, system):
    dice = random.Random(5)
    relay = Relay(work, system)
    for life in range(KILLS):
        relay.start()
        relay.advance()
        if life == KILLS // 2 and system.outage:
            relay.wait_out_an_outage()
        # So that kills land in recovery, in reading, and in a later commit.
        dice.choice([lambda: None, relay.supply, relay.advance])()
        time.sleep(dice.uniform(0, 0.04))
        relay.job.kill()
        relay.job.wait()

    relay.start()
    relay.finish()
