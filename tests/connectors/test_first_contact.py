"""A wrong address or protocol looks like an outage, and must not be waited for without end."""

import socket

from support.sinks import read_ids, write_ids
from support.streaming import Running
from support.workspace import PATIENCE_S, Workspace, step, to_table


def test_only_a_run_that_has_never_reached_its_server_gives_up(work, kafka):
    topic = kafka.new_topic()
    wants_tls = topic.where | {"bootstrap_servers": f"127.0.0.1:{kafka.secure_port}"}
    work.pipeline(step("ReadFromKafka", format="RAW", **topic.where), to_table("out"))
    work.run("--catch-up")
    work.pipeline(step("ReadFromKafka", format="RAW", **wants_tls), to_table("out"))
    resumed = Running(work)
    resumed.until(lambda: "Waiting" in resumed.log())

    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        table = {"url": f"postgresql://127.0.0.1:{not_listening.getsockname()[1]}/db", "table": "t"}
        pipelines = [
            (step("ReadFromKafka", format="RAW", **wants_tls), to_table("out")),
            (read_ids(), step("WriteToKafka", **wants_tls)),
            (step("ReadFromPostgres", schema="id:INT64", **table), to_table("out")),
            (read_ids(), step("WriteToPostgres", **table)),
        ]
        # All at once, since each takes half a minute.
        jobs = []
        for number, steps in enumerate(pipelines):
            own = Workspace(work.path / str(number))
            own.jobs = work.jobs
            write_ids(own, "a", [1])
            own.pipeline(*steps)
            jobs.append(Running(own))
        for job in jobs:
            assert job.process.wait(PATIENCE_S) == 1
            assert "has never reached the server" in job.log()
    assert resumed.process.poll() is None
