import json

import pytest
from support.sinks import read_ids, write_ids
from support.streaming import Running, counts
from support.workspace import step, to_table

PERMISSION_DENIED, FAILED_PRECONDITION, UNAVAILABLE, UNAUTHENTICATED = 7, 9, 14, 16
IDS = "SELECT id FROM out ORDER BY id"


@pytest.fixture
def topic(pubsub):
    yield pubsub.new_topic()
    for method in ("Acknowledge", "ModifyAckDeadline", "Publish", "StreamingPull"):
        pubsub.refuse(method, 0)


def read(topic, /, **config):
    usual = {"subscription": topic.subscription, "schema": "id:INT64", "resume_delay": "0s"}
    return step("ReadFromPubSub", **usual | config)


def write(topic, **config):
    return step("WriteToPubSub", topic=topic.name, **config)


def records(ids):
    return [json.dumps({"id": each}) for each in ids]


def ids_in(topic):
    return sorted(json.loads(message["Data"])["id"] for message in topic.messages())


def all_acknowledged(topic):
    return all(message["Acks"] for message in topic.messages())


def test_messages_are_leased_until_a_checkpoint_and_only_then_acknowledged(work, pubsub):
    topic = pubsub.new_topic(brief_leases=False)
    topic.publish(records(range(3)))
    work.pipeline(read(topic), to_table("out"))
    job = Running(work, "--checkpoint-interval", "1h")

    job.until(lambda: all(message["Modacks"] for message in topic.messages()))
    assert not any(message["Acks"] for message in topic.messages())

    assert job.stop()["read"] == 3
    assert all_acknowledged(topic)


def test_a_kill_between_the_commit_and_the_acknowledgement_doubles_nothing(work, pubsub, topic):
    topic.publish(records(range(3)))
    pubsub.refuse("Acknowledge", UNAVAILABLE)
    work.pipeline(read(topic), to_table("out"))
    job = Running(work)
    job.until_rows(IDS, 3)
    job.kill()

    pubsub.refuse("Acknowledge", 0)
    job = Running(work)
    job.until(lambda: all_acknowledged(topic))

    assert counts(job.stop(), "duplicate deliveries") >= 3
    assert work.rows(IDS) == [(0,), (1,), (2,)]


def test_messages_that_a_killed_job_held_are_not_overtaken(work, pubsub, topic):
    # However slow the machine, no lease is renewed, so each lapses within the delay.
    pubsub.refuse("ModifyAckDeadline", UNAVAILABLE)
    work.pipeline(
        read(topic, timestamp_attribute="at", resume_delay="1500ms"),
        step("Combine", windowing={"type": "fixed", "size": "60s"}, combine={"n": "count(*)"}),
        to_table("out"),
    )
    topic.publish(records([0]), at="0")
    job = Running(work)
    job.until(lambda: all_acknowledged(topic))
    job.stop()
    job = Running(work, "--checkpoint-interval", "1h")
    topic.publish(records([1]), at="1000")
    job.until(lambda: topic.messages()[1]["Deliveries"])
    job.kill()

    topic.publish(records([2]), at="3600000")
    topic.bundle_backlog()
    assert Running(work).until_rows("SELECT n FROM out") == [(2,)]


def test_attributes_identify_date_and_join_the_rows(work, topic):
    topic.publish(records([1, 1]), uid="a", at="61000", colour="red")
    topic.publish(records([2]), uid="b", at="1970-01-01T00:01:02.5Z")
    topic.publish(records([3]), at="soon")
    topic.publish(records([4]))
    fields = {"attributes": ["colour"], "attributes_map": "every"}
    work.pipeline(
        read(topic, id_attribute="uid", timestamp_attribute="at", **fields),
        step("ExtractWindowingInfo", fields={"at": "timestamp"}),
        to_table("out"),
    )
    job = Running(work)
    job.until(lambda: all_acknowledged(topic))
    job.stop()

    assert work.rows(
        "SELECT id, colour, every ->> 'uid', epoch_ms(\"at\") FROM out ORDER BY 1"
    ) == [
        (1, "red", "a", 61000),
        (2, None, "b", 62500),
    ]
    unreadable, missing = work.rows("SELECT reason FROM dead_letters ORDER BY raw")
    assert "`at` is `soon`" in unreadable[0] and "is missing" in missing[0]


def test_an_empty_id_makes_no_message_a_duplicate(work, topic):
    topic.publish(records([1, 2]), uid="")
    work.pipeline(read(topic, id_attribute="uid"), to_table("out"))
    job = Running(work)
    job.until(lambda: all_acknowledged(topic))
    job.stop()

    assert work.rows(IDS) == [(1,), (2,)]


def test_a_topic_gets_one_subscription_for_the_life_of_the_job(work, pubsub, topic):
    work.pipeline(read(topic, subscription=None, topic=topic.name), to_table("out"))
    job = Running(work)
    job.until(lambda: "Made the subscription" in job.log())
    job.kill()

    topic.publish(records([1]))

    assert Running(work).until_rows(IDS) == [(1,)]
    assert len(pubsub.call("ListTopicSubscriptions", topic=topic.name)["subscriptions"]) == 2


def test_a_sink_waits_out_a_spell_of_refused_credentials(work, pubsub, topic):
    write_ids(work, "a", range(3))
    pubsub.refuse("Publish", UNAUTHENTICATED)
    work.pipeline(read_ids(), write(topic))
    job = Running(work)
    job.until(lambda: "Waiting" in job.log())

    pubsub.refuse("Publish", 0)

    assert not any(job.report()["dead_letters"].values())
    assert ids_in(topic) == [0, 1, 2]


def test_a_source_waits_out_a_spell_of_refused_credentials(work, pubsub, topic):
    topic.publish(records([1]))
    work.pipeline(read(topic), to_table("out"))
    job = Running(work)
    job.until(lambda: all_acknowledged(topic))

    pubsub.refuse("StreamingPull", UNAUTHENTICATED)
    pubsub.call("Down")
    pubsub.call("Up")
    job.until(lambda: "refused for a test" in job.log())
    topic.publish(records([2]))
    pubsub.refuse("StreamingPull", 0)

    assert job.until_rows(IDS, 2) == [(1,), (2,)]


def test_only_rows_over_the_limits_are_dead_letters(work, topic):
    sizes = [(1, 1), (6_000_000, 1), (10_000_001, 1), (6_000_000, 1), (1, 1025)]
    lines = [{"id": n, "text": "x" * a, "tag": "y" * b} for n, (a, b) in enumerate(sizes)]
    schema = "id:INT64, text:STRING, tag:STRING"
    source = step("ReadFromJson", path=work.write("in.json", lines).name, schema=schema)
    work.pipeline(source, write(topic, attributes=["tag"], timestamp_attribute="at"))

    work.run()

    sent = topic.messages()
    assert [json.loads(message["Data"])["id"] for message in sent] == [0, 1, 3]
    assert json.loads(sent[0]["Data"]) == {"id": 0, "text": "x"}
    assert sent[0]["Attributes"].keys() == {"tag", "at", "millrace_id"}
    letters = work.rows("SELECT kind, position FROM dead_letters ORDER BY 2")
    assert letters == [("rejected", 3), ("rejected", 5)]


def test_an_attribute_that_is_not_text_is_a_dead_letter(work, topic):
    rows = [{"id": 1, "tag": "/w=="}, {"id": 2, "tag": "YQ=="}]
    source = step("Create", elements=rows, schema="id:INT64, tag:BYTES")
    work.pipeline(source, write(topic, attributes=["tag"]))

    work.run()

    assert ids_in(topic) == [2]
    assert work.rows("SELECT reason FROM dead_letters") == [("the attribute `tag` is not UTF-8",)]


def test_lasting_faults_end_the_job_and_are_named(work, pubsub, topic):
    def failure(*steps):
        work.pipeline(*steps)
        return work.call("run", "pipeline.yaml", "--fresh", status=1).stderr

    absent = "projects/test/subscriptions/absent"
    assert f"has no {absent}" in failure(read(topic, subscription=absent), to_table("out"))
    absent = "projects/test/topics/absent"
    write_ids(work, "a", [1])
    assert f"has no {absent}" in failure(read_ids(), step("WriteToPubSub", topic=absent))
    pubsub.refuse("StreamingPull", PERMISSION_DENIED)
    assert "Check the credentials" in failure(read(topic), to_table("out"))
    # As for a subscription that pushes, or a topic whose key has been disabled.
    for method in ("StreamingPull", "Publish"):
        pubsub.refuse(method, FAILED_PRECONDITION)
    assert "refused for a test" in failure(read(topic), to_table("out"))
    assert "refused for a test" in failure(read_ids(), write(topic))
