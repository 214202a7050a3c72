"""The connectors' C++ forms. What the connectors themselves do is tested in tests/connectors."""

import json
import os

import pytest
from support.workspace import eventually

PLACE = {"city": "Łódź", "floors": [1, 2]}
SALES = [
    {"id": 1, "shop": "north", "till": "a", "sold_at": "2026-03-20T10:00:00Z", "place": PLACE},
    {"id": 2, "shop": "south", "till": None, "sold_at": "2026-03-20T10:00:01Z", "place": None},
]


def flags(source, target, **more):
    """Each end is a system, and a place in it."""
    named = {"from": source[0], "source": source[1], "to": target[0], "target": target[1], **more}
    return [f"--{name.replace('_', '-')}={value}" for name, value in named.items() if value]


def relay(work, source, target=("", ""), status=0, env=None, **more):
    given = flags(source, target, **more)
    environment = os.environ | (env or {})
    run = ("--fresh", "--catch-up")
    return work.call(*given, *run, program="sdk-relay", status=status, env=environment)


def load(work, target, sales=SALES, **options):
    work.write("sales.json", sales)
    return relay(work, ("file", "sales.json"), target, **options)


def printed(done):
    return sorted(map(json.loads, done.stdout.splitlines()), key=lambda sale: sale["id"])


def test_structs_go_through_kafka_with_keys_and_headers(work, kafka):
    topic = kafka.new_topic()
    load(work, ("kafka", topic.name), servers=kafka.address)
    first = topic.messages()[0]
    assert (first.key(), first.headers()) == (b"north", [("till", b"a")])
    assert first.timestamp()[1] == 1_774_000_800_000

    topic.publish([json.dumps(SALES[0] | {"place": {"floors": []}})], key="north")
    done = relay(work, ("kafka", topic.name), servers=kafka.address, env={"GROUP": "tills"})
    assert printed(done) == SALES
    [(reason,)] = work.rows("SELECT reason FROM dead_letters")
    assert "place.city" in reason
    assert topic.committed("tills")[0] > 0


def test_structs_go_through_pubsub_with_attributes(work, pubsub):
    topic = pubsub.new_topic()
    load(work, ("pubsub", topic.name))
    first = next(each for each in topic.messages() if json.loads(each["Data"])["id"] == 1)
    assert set(first["Attributes"]) == {"shop", "till", "receipt"}

    topic.publish([first["Data"]], **first["Attributes"])
    assert printed(relay(work, ("pubsub", topic.subscription))) == SALES


def test_a_string_is_a_whole_payload(work, pubsub):
    source, target = pubsub.new_topic(), pubsub.new_topic()
    source.publish(['not "JSON"'])
    work.start(*flags(("texts", source.subscription), ("", target.name)), program="sdk-relay")
    assert [each["Data"] for each in eventually(target.messages)] == [b'not "JSON"']


def test_structs_are_upserted_into_postgres(work, postgres):
    database = postgres.new_database()
    older = SALES[0] | {"shop": "old", "sold_at": "2020-01-01T00:00:00Z"}
    load(work, ("postgres", "sales"), [*SALES, older], url="${URL}", env={"URL": database.url})
    rows = database.rows("SELECT id, shop, place FROM sales ORDER BY id")
    assert rows == [(1, "north", PLACE), (2, "south", None)]


def test_a_bigquery_table_is_made_as_asked(work, bigquery):
    dataset = bigquery.new_dataset()
    load(work, ("bigquery", dataset.table("sales")))
    assert dataset.rows("SELECT id, till FROM {}.sales ORDER BY id") == [(1, "a"), (2, None)]
    table = dataset.describe("sales")
    assert table["timePartitioning"].items() >= {"field": "sold_at", "type": "MONTH"}.items()
    assert table["clustering"]["fields"] == ["shop"]


@pytest.mark.parametrize(
    ("target", "more", "words"),
    [
        (("kafka", ""), {"servers": "127.0.0.1:1"}, "WriteToKafka needs `topic`"),
        (("postgres", "t"), {"url": "${NO_SUCH_URL}"}, "the environment has no `NO_SUCH_URL`"),
        (("postgres", "t"), {"url": "host=127.0.0.1", "order_by": "sold"}, "no field `sold`"),
    ],
)
def test_options_are_checked_as_in_a_pipeline_file(work, target, more, words):
    work.write("sales.json", SALES)
    given = flags(("file", "sales.json"), target, **more)
    assert words in work.call("check", *given, program="sdk-relay", status=2).stderr


def test_a_job_without_connectors_loads_none(work):
    done = load(work, ("", ""), env={"LD_DEBUG": "files"})
    assert printed(done) == SALES
    assert "libarrow" in done.stderr
    for library in ("libmillrace-", "librdkafka", "libpq", "cpp_pubsub", "cpp_bigquery"):
        assert library not in done.stderr
