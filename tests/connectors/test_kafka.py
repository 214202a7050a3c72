import fcntl
import json
import os
import shutil
import signal
import socket
import time

import pytest
from support.sinks import read_ids, write_ids
from support.streaming import Running, counts
from support.watched import Watched
from support.workspace import step, to_table

MINUTES = (
    step("Combine", windowing={"type": "fixed", "size": "60s"}, combine={"n": "count(*)"}),
    step("ExtractWindowingInfo", fields={"start": "window_start"}),
    to_table("out"),
)
COUNTS = "SELECT epoch(start)::INT AS second, n FROM out ORDER BY 1"
IDS = "SELECT id FROM out ORDER BY id"


def read(topic, /, **config):
    return step("ReadFromKafka", **{"schema": "id:INT64", **topic.where, **config})


def read_times(topic):
    return read(topic, schema="at:INT64", event_time={"field": "at", "unit": "s"})


def write(topic, **config):
    return step("WriteToKafka", **topic.where | config)


def records(field, values):
    return [json.dumps({field: value}) for value in values]


def ids_in(topic):
    return sorted(json.loads(message.value())["id"] for message in topic.messages())


def test_a_partition_that_stays_empty_holds_no_window_open(work, kafka):
    topic = kafka.new_topic(2)
    topic.publish(records("at", [5, 15, 200]), partition=0)
    work.pipeline(read_times(topic), *MINUTES)

    assert Running(work).until_rows(COUNTS) == [(0, 2)]


def test_a_backlog_behind_a_blocked_sink_is_not_idleness(work, kafka):
    topic = kafka.new_topic(2)
    padding = " " * 2000
    for partition, start in enumerate((3600, 0)):
        seconds = records("at", range(start, start + 3600))
        topic.publish([each + padding for each in seconds], partition=partition)
    # Nobody reads the pipe, so printing blocks, and the job soon stops reading.
    source = read_times(topic) | {"name": "Read"}
    source["config"]["consumer_config"] = {"queued.max.messages.kbytes": 64}
    printer = step("WriteToJson", input="Read", path="-")
    minutes = {"type": "chain", "input": "Read", "transforms": list(MINUTES)}
    work.pipeline(source, printer, minutes, chain=False)
    reader, writer = os.pipe()
    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)

    job = Running(work, "--catch-up", "--memory", "128MiB", stdout=writer)
    os.close(writer)
    with open(reader, "rb") as printed:
        printed.read(1)
        time.sleep(5)
        assert printed.read().count(b"\n") == 7200

    assert not any(job.report()["dead_letters"].values())
    assert work.rows(COUNTS) == [(60 * minute, 60) for minute in range(119)]


def test_the_backlog_is_estimated_from_the_offsets(work, kafka):
    topic = kafka.new_topic(2)
    topic.publish(records("id", range(10_000, 60_000)))
    slow = "list_max(list_transform(range(200), n -> md5((id + n)::TEXT)))"
    work.pipeline(read(topic), step("MapToFields", fields={"n": slow}), to_table("out"))

    job = Watched(work, "--threads", "1", "--memory", "16MiB")
    # The size of a record is unknown until a chunk has been read.
    view = job.until_view(lambda view: view["bytesLeft"] is not None)
    # The source is asked just before each chunk, which this budget holds under 8,200 records.
    unread = (50_000 - view["read"]) * len('{"id": 10000}')
    assert unread <= view["bytesLeft"] <= unread + 8_200 * len('{"id": 10000}')


def test_tombstones_are_counted_and_bad_records_keep_their_place(work, kafka):
    topic = kafka.new_topic()
    topic.publish(['{"id":1}', None, "", b"\xff{", '{"id":2}'])
    work.pipeline(read(topic), to_table("out"))

    report = work.run("--catch-up")

    assert counts(report, "tombstones") == 1
    assert work.rows(IDS) == [(1,), (2,)]
    assert work.rows("SELECT kind, hex(raw), source, position FROM dead_letters ORDER BY 4") == [
        ("malformed", "", f"{topic.name}/0", 2),
        ("malformed", "FF7B", f"{topic.name}/0", 3),
    ]


def test_a_live_job_finds_new_partitions_and_tells_its_group(work, kafka):
    topic = kafka.new_topic()
    topic.publish(records("id", [1, 2]))
    work.pipeline(read(topic, consumer_config={"group.id": topic.name}), to_table("out"))
    job = Running(work)
    job.until_rows(IDS, 2)

    topic.grow(2)
    topic.publish(records("id", [3]), partition=1)

    assert job.until_rows(IDS, 3) == [(1,), (2,), (3,)]
    job.until(lambda: topic.committed(topic.name) == [2, 1])


def test_latest_skips_only_what_came_before_the_first_run(work, kafka):
    topic = kafka.new_topic(2)
    topic.publish(records("id", [1, 2]))
    work.pipeline(read(topic, auto_offset_reset_config="latest"), to_table("out"))
    assert work.run("--catch-up")["read"] == 0

    topic.publish(records("id", [3, 4]))
    work.run("--catch-up")

    assert work.rows(IDS) == [(3,), (4,)]


def test_aborted_transactions_are_not_read(work, kafka):
    topic = kafka.new_topic()
    producer = topic.producer(transactional_id=topic.name, retry_backoff_ms=10)
    producer.init_transactions()
    for number, end in enumerate((producer.commit_transaction, producer.abort_transaction)):
        producer.begin_transaction()
        producer.produce(topic.name, json.dumps({"id": number}))
        producer.flush()
        end()
    work.pipeline(read(topic), to_table("out"))

    work.run("--catch-up")

    assert work.rows(IDS) == [(0,)]


def test_records_that_expired_unread_stop_the_job(work, kafka):
    topic = kafka.new_topic()
    topic.publish(records("id", [1]))
    work.pipeline(read(topic), to_table("out"))
    work.run("--catch-up")
    topic.publish(records("id", [2, 3]))
    kafka.administer("delete_records", *topic.places(2))

    assert "no longer has offset 1" in work.call("run", "pipeline.yaml", status=1).stderr

    work.pipeline(read(topic, topic="another"), to_table("out"))
    assert "cannot resume on `another`" in work.refusal()


def test_a_topic_that_was_made_anew_is_not_taken_for_the_old_one(work, kafka):
    topic = kafka.new_topic()
    topic.publish(records("id", [1]))
    work.pipeline(read(topic), to_table("out"))
    work.run("--catch-up")

    kafka.administer("delete_topics", topic.name)
    kafka.new_topic(name=topic.name).publish(records("id", [2, 3]))

    assert "made anew" in work.call("run", "pipeline.yaml", "--catch-up", status=1).stderr
    assert work.rows(IDS) == [(1,)]


def test_keys_headers_and_timestamps_go_both_ways(work, kafka):
    topic = kafka.new_topic()
    rows = [
        {"body": "a", "who": "ann", "trace": "t1", "at": "2026-03-20T10:00:00.250Z"},
        {"body": None, "who": "bob", "trace": None, "at": "2026-03-20T10:00:01Z"},
    ]
    work.write("in.json", rows)
    schema = "body:STRING, who:STRING, trace:STRING, at:TIMESTAMP"
    envelope = {"key_field": "who", "headers": ["trace"], "publish_time_field": "at"}
    source = step("ReadFromJson", path="in.json", schema=schema)
    work.pipeline(source, write(topic, format="STRING", **envelope))
    work.run()
    assert [(m.value(), m.key(), m.headers(), m.timestamp()[1]) for m in topic.messages()] == [
        (b"a", b"ann", [("trace", b"t1")], 1774000800250),
        (None, b"bob", None, 1774000801000),
    ]

    topic.publish(["c"], key=b"\xff")
    work.pipeline(read(topic, schema=None, format="STRING", **envelope), to_table("out"))
    work.run("--fresh", "--catch-up")

    assert work.rows("FROM out") == [tuple(rows[0].values())]
    assert work.rows("SELECT reason FROM dead_letters") == [("the value of `who` is not UTF-8",)]


def test_only_the_rows_that_the_topic_would_refuse_are_dead_letters(work, kafka):
    topic = kafka.new_topic(max_message_bytes=20_000, cleanup_policy="compact")
    oddities = [
        {"text": "x" * 19_000},
        {"text": "x" * 21_000},
        {"who": None},
        {"at": "9000-01-01T00:00:00Z"},
        {"at": "1969-01-01T00:00:00Z"},
        {"text": "x" * 19_000, "at": "2020-01-01T00:00:00Z"},
    ]
    lines = [{"id": number, "who": "ann", **odd} for number, odd in enumerate(oddities)]
    schema = "id:INT64, who:STRING, text:STRING, at:TIMESTAMP"
    source = step("ReadFromJson", path=work.write("in.json", lines).name, schema=schema)
    work.pipeline(source, write(topic, key_field="who", publish_time_field="at"))

    work.run()

    assert ids_in(topic) == [0, 5]
    letters = work.rows("SELECT kind, decode(raw), reason FROM dead_letters ORDER BY position")
    causes = ("too large", "needs a `key_field`", "over 1h in the future", "1970")
    for (kind, raw, reason), line, cause in zip(letters, lines[1:5], causes, strict=True):
        assert (kind, json.loads(raw)) == ("rejected", line) and cause in reason


def test_a_kill_after_a_commit_repeats_nothing_and_older_state_is_refused(work, kafka):
    topic = kafka.new_topic()
    write_ids(work, "a", range(5))
    work.pipeline(read_ids(watch=True), write(topic))
    job = Running(work, "--checkpoint-interval", "1s")
    job.until(topic.messages)
    job.kill()
    shutil.copytree(
        work.path / ".millrace", work.path / "old", ignore=shutil.ignore_patterns("socket")
    )

    write_ids(work, "b", [5])
    work.run("--catch-up")
    assert ids_in(topic) == list(range(6))

    shutil.rmtree(work.path / ".millrace")
    (work.path / "old").rename(work.path / ".millrace")
    assert "newer than the state" in work.refusal("--catch-up")


def test_windows_close_again_after_the_broker_has_hung(work, kafka):
    topic = kafka.new_topic(4)
    work.pipeline(read_times(topic), *MINUTES)
    job = Running(work)
    topic.publish(records("at", [1, 2, 3, 4]))
    job.until_read(4)

    kafka.process.send_signal(signal.SIGSTOP)
    try:
        job.until(lambda: "Waiting" in job.log())
    finally:
        kafka.process.send_signal(signal.SIGCONT)
    topic.publish(records("at", [3600] * 4))
    assert job.until_rows(COUNTS)[0] == (0, 4)


def secured(kafka):
    return {
        "security.protocol": "SASL_SSL",
        "ssl.ca.location": str(kafka.certificate),
        "sasl.mechanism": "PLAIN",
        "sasl.username": kafka.user,
        "sasl.password": "${KAFKA_PASSWORD}",
    }


def test_tls_and_a_password_that_is_never_shown_or_kept(work, kafka):
    source, target = kafka.new_topic(), kafka.new_topic()
    source.publish(records("id", [1]))
    servers = {"bootstrap_servers": f"127.0.0.1:{kafka.secure_port}"}
    work.pipeline(
        read(source, consumer_config=secured(kafka), **servers),
        write(target, producer_config_updates=secured(kafka), **servers),
    )

    def told(password, *command, status):
        done = work.call(*command, status=status, env=os.environ | {"KAFKA_PASSWORD": password})
        kept = [file.read_bytes() for file in work.path.rglob("*") if file.is_file()]
        assert password.encode() not in b"".join([(done.stdout + done.stderr).encode(), *kept])
        return done.stderr

    assert "Invalid username or password" in told("hunter2", "run", "pipeline.yaml", status=1)
    told(kafka.password, "check", "pipeline.yaml", status=0)
    told(kafka.password, "run", "pipeline.yaml", "--catch-up", "--report", "report", status=0)
    assert ids_in(target) == [1]


def test_a_listener_that_hangs_up_on_plain_text_is_explained(work, kafka):
    secure = f"127.0.0.1:{kafka.secure_port}"
    work.pipeline(read(kafka.new_topic(), bootstrap_servers=secure), to_table("out"))
    job = Running(work)
    job.until(lambda: "Waiting" in job.log())
    assert "`security.protocol`" in job.log()


@pytest.mark.parametrize("side", ["source", "sink"])
def test_a_missing_topic_is_named(work, kafka, side):
    where = {"bootstrap_servers": kafka.address, "topic": "absent"}
    write_ids(work, "a", [1])
    if side == "source":
        work.pipeline(step("ReadFromKafka", format="RAW", **where), to_table("out"))
    else:
        work.pipeline(read_ids(), step("WriteToKafka", **where))

    assert "has no topic `absent`" in work.call("run", "pipeline.yaml", status=1).stderr


@pytest.mark.parametrize("side", ["source", "sink"])
def test_a_user_who_may_only_describe_the_topic_is_told_so(work, kafka, side):
    topic = kafka.new_topic()
    topic.allow("DESCRIBE")
    topic.publish(records("id", [1]))
    write_ids(work, "a", [1])
    login = secured(kafka) | {"sasl.password": kafka.password}
    servers = {"bootstrap_servers": f"127.0.0.1:{kafka.secure_port}"}
    if side == "source":
        work.pipeline(read(topic, consumer_config=login, **servers), to_table("out"))
    else:
        work.pipeline(read_ids(), write(topic, producer_config_updates=login, **servers))

    assert "an ACL on the topic" in work.call("run", "pipeline.yaml", status=1).stderr


def test_a_job_that_is_waiting_for_its_cluster_says_so_and_can_be_stopped(work):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        where = {"bootstrap_servers": f"127.0.0.1:{deaf.getsockname()[1]}", "topic": "orders"}
        work.pipeline(step("ReadFromKafka", format="RAW", **where), to_table("out"))
        job = Running(work)
        job.until(lambda: "Connection refused" in job.log())

        assert job.stop()["read"] == 0
