import http.server
import json
import os
import threading

import pytest
from services.server import HOST, free_port
from support.streams import arrive, read_events
from support.workspace import step, to_table

FLINK = ("--runner", "flink", "--parallelism", 2)


@pytest.fixture
def copying(work):
    arrive(work, "a@1")
    work.pipeline(read_events(watch=False), to_table("events", name="Store"))
    return work


@pytest.fixture
def distant_cluster():
    """Answers as a cluster does whose one TaskManager is on another machine, and takes no job."""

    class Master(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            path = "pekko.tcp://flink@worker-7:6122/user/rpc/taskmanager_0"
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"taskmanagers": [{"path": path}]}).encode())

    with http.server.HTTPServer((HOST, 0), Master) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"{HOST}:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--runner", "flunk"], "Did you mean `flink`?"),
        (["--parallelism", 2], "--parallelism needs --runner flink"),
        (["--runner", "flink", "--parallelism", 257], "from 1 to 256"),
        ([*FLINK, "--flink-master", HOST], "HOST:PORT"),
        ([*FLINK, "--ui"], "Flink's own UI"),
        (["--runner", "flink", "--flink-master", f"{HOST}:1"], "needs --parallelism"),
    ],
)
def test_wrong_flags(copying, flags, complaint):
    assert complaint in copying.refusal(*flags)


@pytest.mark.parametrize(
    ("source", "sink", "complaint"),
    [
        ("-", "out/rows", "`Read` uses standard input or output"),
        ("pipe", "out/rows", "`Read` uses a pipe"),
        ("in/events.jsonl", "-", "`Write` uses standard input or output"),
    ],
)
def test_what_only_the_command_can_reach(copying, source, sink, complaint):
    os.mkfifo(copying.path / "pipe")
    copying.pipeline(
        step("ReadFromJson", name="Read", path=source, schema="k:STRING"),
        step("WriteToJson", name="Write", path=sink),
    )
    assert complaint in copying.refusal(*FLINK)
    assert not (copying.path / ".millrace").exists()


def test_paths_that_the_clusters_machines_cannot_share(copying, distant_cluster):
    refusal = copying.refusal(*FLINK, "--flink-master", distant_cluster)
    assert "the cluster runs on worker-7" in refusal
    assert "in/*.jsonl, the `path` of `Read`" in refusal
    assert "warehouse.duckdb, the `path` of `Store`" in refusal
    assert ".millrace/pipeline, the state folder" in refusal
    assert "network file system" in refusal
    assert copying.run()["read"] == 1


def test_a_replay_runs_on_this_machine(copying):
    refused = copying.call("replay", "pipeline.yaml", *FLINK, status=2)
    assert "Leave out --runner flink" in refused.stderr


def test_a_master_that_does_not_answer(copying):
    master = f"{HOST}:{free_port()}"
    failed = copying.call("run", "pipeline.yaml", *FLINK, "--flink-master", master, status=1)
    assert f"no cluster answers at {master}" in failed.stderr
