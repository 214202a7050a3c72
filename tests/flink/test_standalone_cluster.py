"""From Kafka into Postgres, on a JobManager and two TaskManagers."""

import collections
import json
import os
import random
import shutil
import signal
import time
import urllib.parse
from pathlib import Path

import pytest
from support.replays import archived, replay
from support.streaming import Running
from support.workspace import eventually, step

REFUSED_ID = 1234
WAVE = 3000
COUNTS = "SELECT extract(epoch FROM window_start)::int AS start, k, n FROM counts ORDER BY 1, 2"


def workers_of(task_manager):
    tasks = Path(f"/proc/{task_manager.pid}/task").glob("*")
    return [int(pid) for task in tasks for pid in read(task / "children").split()]


def read(path):
    try:
        return Path(path).read_text()
    except OSError:
        return ""


def is_alive(pid):
    return read(f"/proc/{pid}/cmdline") != ""


class Stream:
    """Sends waves of events through a job, and knows what Postgres should then hold."""

    def __init__(self, work, flink, topic, db):
        self.work, self.flink, self.topic, self.db = work, flink, topic, db
        self.sent = 0
        self.earlier_jobs = len(flink.ask("jobs/overview")["jobs"])
        db.execute(f"CREATE TABLE events (id bigint CHECK (id <> {REFUSED_ID}), k int, at int)")
        # Longer than a wave, which reaches its partitions one by one.
        dating = {"field": "at", "unit": "s", "max_delay": f"{WAVE + 1000}s"}
        schema = "id:INT64, k:INT64, at:INT64"
        counting = {"windowing": {"type": "fixed", "size": "10000s"}, "combine": {"n": "count(*)"}}
        work.pipeline(
            step("ReadFromKafka", name="Read", schema=schema, event_time=dating, **topic.where),
            step("Deduplicate", name="Once", input="Read", key="id"),
            step("WriteToPostgres", name="Events", input="Once", url=db.url, table="events"),
            step("Combine", name="Count", input="Once", group_by="k", **counting),
            step("ExtractWindowingInfo", name="Dated", input="Count", fields=["window_start"]),
            step("WriteToPostgres", name="Counts", input="Dated", url=db.url, table="counts"),
            chain=False,
        )

    def flags(self, parallelism):
        cluster = ("--runner", "flink", "--flink-master", self.flink.address)
        return (*cluster, "--parallelism", parallelism, "--checkpoint-interval", "500ms")

    def submit(self, parallelism):
        self.job = Running(self.work, *self.flags(parallelism))
        self.job.until(lambda: "Running on Flink" in self.job.log())
        self.carries_on()

    def send(self):
        ids = range(self.sent, self.sent + WAVE)
        # The repeats are of every wave so far, and the last partition stays empty.
        repeats = range(0, ids.stop, 50)
        for partition in range(self.topic.partitions - 1):
            own = [n for n in [*ids, *repeats] if n % (self.topic.partitions - 1) == partition]
            events = [json.dumps({"id": n, "k": n % 7, "at": n}) for n in own]
            self.topic.publish(events, partition=partition)
        self.sent = ids.stop

    def carries_on(self, mishap=lambda: None):
        self.send()
        mishap()
        self.job.until(self.has_arrived)

    def count(self, table):
        exists = self.db.rows(f"SELECT to_regclass('{table}')") != [(None,)]
        return exists and self.db.rows(f"SELECT count(*) FROM {table}")[0][0]

    def has_arrived(self):
        return self.count("events") >= self.sent - 1

    def workers(self):
        return [pid for process in self.flink.task_managers for pid in workers_of(process)]

    def kill_a_task_manager(self):
        victim = max(self.flink.task_managers, key=lambda process: len(workers_of(process)))
        orphans = workers_of(victim)
        assert orphans
        victim.kill()
        self.flink.add_task_manager()
        eventually(lambda: not any(map(is_alive, orphans)))

    def flink_jobs(self):
        found = self.flink.ask("jobs/overview")["jobs"]
        return sorted(found, key=lambda job: job["start-time"])[self.earlier_jobs :]

    def check_tables(self):
        ids = [(n,) for n in range(self.sent) if n != REFUSED_ID]
        assert self.db.rows("SELECT id FROM events ORDER BY 1") == ids
        counts = collections.Counter((n // 10_000 * 10_000, n % 7) for n in range(self.sent))
        assert self.db.rows(COUNTS) == sorted((*group, n) for group, n in counts.items())
        letters = "SELECT kind, raw::VARCHAR LIKE '%1234%' FROM dead_letters"
        assert self.work.rows(letters) == [("rejected", True)]

    def drain_and_check(self):
        report = self.job.drain()
        self.check_tables()
        messages = self.topic.messages()
        assert (report["read"], report["duplicates"]) == (len(messages), len(messages) - self.sent)
        kept = archived(self.work, "sequence, source, position, decode(payload)")
        assert [row[0] for row in kept] == list(range(len(messages)))
        assert sorted(row[1:] for row in kept) == sorted(
            (f"{each.topic()}/{each.partition()}", each.offset(), each.value().decode())
            for each in messages
        )


@pytest.fixture
def stream(work, flink, kafka, postgres):
    return Stream(work, flink, kafka.new_topic(4), postgres.new_database())


def test_deaths_and_rescaling_leave_the_right_tables_and_archive(work, flink, stream):
    stream.submit(2)
    worker = stream.workers()[0]
    program = Path(os.readlink(f"/proc/{worker}/exe"))
    assert "flink/programs/" in str(program)
    shipped = {path.name for path in program.parent.iterdir()}
    modules = {f"libmillrace-{name}.so" for name in ("kafka", "postgres", "rocksdb")}
    assert modules | {"libstdc++.so.6"} <= shipped

    stream.carries_on(lambda: os.kill(worker, signal.SIGKILL))
    first = f"jobs/{stream.flink_jobs()[0]['jid']}"
    eventually(lambda: "ended with status 137" in str(flink.ask(f"{first}/exceptions")))
    stream.carries_on()
    stream.carries_on(stream.kill_a_task_manager)
    stream.carries_on()
    # The watermark has passed the first window, though one partition has never had a record.
    stream.job.until(lambda: stream.count("counts") == 7)

    sinks = next(each for each in flink.ask(first)["vertices"] if each["name"] == "sinks")
    gauge = urllib.parse.quote("0.sinks.millrace.Events_dead_letters")
    metric = f"{first}/vertices/{sinks['id']}/metrics?get={gauge}"
    eventually(lambda: [each["value"] for each in flink.ask(metric)] == ["1"])
    retry = ("dead-letters", "retry", "pipeline.yaml")
    assert "use `millrace replay`" in work.call(*retry, status=2).stderr
    assert stream.job.stop()["phase"] == "stopped"
    assert list(work.path.glob(".millrace/*/flink/runs/*/1/savepoints/*/_metadata"))
    assert "use `millrace replay`" in work.call(*retry, status=2).stderr

    stream.submit(3)
    assert stream.job.stop()["resumed"]
    stream.submit(1)
    stream.drain_and_check()
    assert [each["state"] for each in stream.flink_jobs()] == ["FINISHED"] * 3

    stream.db.execute("DELETE FROM events; UPDATE counts SET n = 0")
    replay(work)
    stream.check_tables()


@pytest.mark.long
def test_a_job_outlives_its_command_until_the_next_takes_it_over(work, stream):
    stream.submit(1)
    stream.job.kill()
    stream.send()
    eventually(stream.has_arrived)
    assert json.loads(work.call("status", "--format", "json").stdout)["phase"] == "running"
    assert "is running on Flink" in work.refusal()
    assert "has not stopped cleanly" in replay(work, status=2).stderr
    stream.submit(2)
    stream.drain_and_check()
    assert [each["state"] for each in stream.flink_jobs()] == ["FAILED", "FINISHED"]


@pytest.mark.long
def test_a_job_that_flink_stopped_resumes_from_that_savepoint_and_no_older(work, flink, stream):
    def failure():
        return work.call("run", "pipeline.yaml", *stream.flags(1), status=1).stderr

    stream.submit(1)
    stream.job.stop()
    (run,) = work.path.glob(".millrace/*/flink/runs/*")
    older = shutil.copytree(run / "1/savepoints", work.path / "older")
    stream.submit(1)
    stop = f"jobs/{stream.flink_jobs()[-1]['jid']}/stop"
    flink.ask(stop, targetDirectory=(work.path / "last").as_uri())
    assert stream.job.process.wait() == 1

    assert f"move that into {run}/2/savepoints" in failure()
    shutil.copytree(older, run / "2/savepoints", dirs_exist_ok=True)
    assert f"Move its last savepoint into {run}/3/savepoints" in failure()
    shutil.copytree(work.path / "last", run / "3/savepoints", dirs_exist_ok=True)
    stream.submit(1)
    stream.drain_and_check()


@pytest.mark.long
def test_a_task_manager_that_cannot_reach_the_program_says_so(work, stream):
    stream.submit(1)
    shutil.rmtree(next(work.path.glob(".millrace/*/flink/programs")))
    os.kill(stream.workers()[0], signal.SIGKILL)
    assert stream.job.process.wait() == 1
    assert "error: a TaskManager cannot enter" in stream.job.log()


@pytest.mark.long
def test_mishaps_at_random_moments(work, stream):
    dice = random.Random(3)

    def kill_a_worker():
        os.kill(dice.choice(stream.workers()), signal.SIGKILL)

    def rescale(end):
        end()
        stream.submit(dice.randint(1, 4))

    def stop_and_replay():
        stream.job.stop()
        replay(work)

    def at_some_moment(mishap):
        time.sleep(dice.uniform(0, 0.7))
        mishap()

    mishaps = [kill_a_worker] * 6 + [stream.kill_a_task_manager] * 2
    mishaps += [lambda: rescale(stream.job.stop), lambda: rescale(stream.job.kill)] * 2
    mishaps.append(lambda: rescale(stop_and_replay))
    dice.shuffle(mishaps)
    stream.submit(2)
    for mishap in mishaps:
        stream.carries_on(lambda mishap=mishap: at_some_moment(mishap))
        stream.carries_on()
    stream.drain_and_check()
