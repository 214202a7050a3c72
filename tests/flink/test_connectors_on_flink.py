import pytest
from connectors.test_contract import Relay, system  # noqa: F401

FLINK = ("--runner", "flink", "--parallelism", 2, "--checkpoint-interval", "200ms")


@pytest.mark.long
def test_a_kill_and_an_outage_lose_and_double_nothing(work, system):  # noqa: F811
    relay = Relay(work, system)
    relay.start(*FLINK)
    relay.advance()
    if system.outage:
        relay.wait_out_an_outage()
    relay.supply()
    relay.job.kill()
    relay.job.wait()

    relay.start(*FLINK)
    relay.finish()
