"""The formats and options that the brokers share."""

import os
import re
import subprocess

import pytest
from support.streaming import counts
from support.workspace import ROOT, step, to_table

ORDER = """
syntax = "proto3";
package shop;
import "google/protobuf/timestamp.proto";
message Order {
  enum State { NEW = 0; PAID = 1; }
  message Line { string sku = 1; double price = 2; }
  int64 id = 1;
  uint64 serial = 2;
  int32 count = 3;
  State state = 4;
  optional string note = 5;
  bytes token = 6;
  google.protobuf.Timestamp placed_at = 7;
  repeated Line lines = 8;
  map<string, string> labels = 9;
  Order parent = 10;
}
"""
KINDS = """
enum Colour { RED = 0; BLUE = 1; }
message Tree { repeated Tree branches = 1; int64 height = 2; }
message Kinds {
  message Inner { optional sint32 small = 1; repeated bool flags = 2; }
  repeated int64 longs = 1;
  fixed64 serial = 2;
  uint32 count = 3;
  repeated float floats = 4;
  repeated double doubles = 5;
  repeated Colour colours = 6;
  repeated string texts = 7;
  bytes token = 8;
  repeated google.protobuf.Timestamp times = 9;
  Inner inner = 10;
  oneof choice { string left = 11; int32 right = 12; }
  Tree tree = 13;
  MORE
}
"""
PROTO = {"format": "PROTO", "file_descriptor_path": "order.pb", "message_name": "shop.Order"}
# `check` connects to nothing.
KAFKA = {"bootstrap_servers": "127.0.0.1:1", "topic": "orders"}


@pytest.fixture
def protoc(work):
    def call(*flags, given=b""):
        command = ["protoc", *flags, "order.proto"]
        return subprocess.check_output(command, cwd=work.path, input=given)

    work.write("order.proto", ORDER)
    call("--include_imports", "--descriptor_set_out=order.pb")
    return call


def read(work, topic, **config):
    work.pipeline(step("ReadFromKafka", **topic.where, **config), to_table("out"))
    return work.run("--fresh", "--catch-up")


def test_protobuf_messages_become_typed_rows(work, kafka, protoc):
    text = b"""id: -9223372036854775808 serial: 18446744073709551615 state: PAID token: "\\377"
        placed_at {seconds: 60 nanos: 5000} lines {sku: "a" price: 0.1} lines {}
        labels {key: "k" value: "v"} parent {id: 7}"""
    topic = kafka.new_topic()
    topic.publish([protoc("--encode=shop.Order", given=text), b"\x0a\xff"])

    read(work, topic, **PROTO)

    assert work.rows(
        "SELECT id, serial::TEXT, count, state, note, hex(token), epoch_us(placed_at), lines,"
        " labels ->> 'k', parent ->> 'id' FROM out"
    ) == [
        (-(2**63), str(2**64 - 1), 0, "PAID", None, "FF", 60_000_005)
        + ([{"sku": "a", "price": 0.1}, {"sku": "", "price": 0.0}], "v", "7")
    ]
    assert work.rows("SELECT kind, hex(raw) FROM dead_letters") == [("malformed", "0AFF")]


def test_protobuf_reads_alike_with_and_without_a_map(work, kafka, protoc):
    """A message with a map is spelled by Protobuf's own printer."""
    texts = [
        b"",
        b"inner {} right: 0 tree {}",
        b"""longs: [-9223372036854775808, 7] serial: 18446744073709551615 count: 4294967295
            floats: [0.1, 3.4e38, -inf, nan] doubles: [0.1, 1e300, 5e-324, 3, inf, nan]
            colours: [BLUE, RED, 7] texts: ["", "\\"<\\n\\303\\251"] token: "\\377\\376"
            times {seconds: -62135596800} times {seconds: -1 nanos: 999999999}
            times {seconds: 253402300799} inner {small: -1 flags: [true, false]} left: "l"
            tree {height: 1 branches {height: 2 branches {}}}""",
        b"times {seconds: 253402300800}",
    ]
    topic = kafka.new_topic()
    tables = []
    for more in ("", "map<string, string> labels = 14;"):
        work.write("order.proto", ORDER + KINDS.replace("MORE", more))
        protoc("--include_imports", "--descriptor_set_out=order.pb")
        if not more:
            topic.publish([protoc("--encode=shop.Kinds", given=text) for text in texts])
        source = step("ReadFromKafka", **topic.where, **PROTO | {"message_name": "shop.Kinds"})
        work.pipeline(source, to_table("out", write_disposition="WRITE_TRUNCATE"))
        assert work.run("--fresh", "--catch-up")["dead_letters"]["malformed"] == 1
        tables.append(work.sql("SELECT COLUMNS(lambda c: c <> 'labels') FROM out ORDER BY ALL"))

    assert len(tables[0]) == 3
    assert tables[0] == tables[1]


def test_protobuf_from_a_newer_producer_loses_nothing_unseen(work, kafka, protoc):
    newer = ORDER.replace("PAID = 1;", "PAID = 1; SENT = 2;").replace(
        "2; }\n  int64", "2; bool gift = 3; }\n  int64"
    )
    work.write("order.proto", newer.replace("= 10;", "= 10; int32 tip = 11;"))
    topic = kafka.new_topic()
    topic.publish([protoc("--encode=shop.Order", given=b"state: SENT tip: 5 lines {gift: true}")])

    report = read(work, topic, **PROTO)

    assert work.rows("SELECT state FROM out") == [("2",)]
    assert counts(report, "unknown field #11") == counts(report, "unknown field lines.#3") == 1


def test_a_json_message_is_not_completed_by_the_next(work, kafka):
    topic = kafka.new_topic()
    whole = '{"id":12,"text":"ab","real":1.5,"flag":true}'
    halves = [half for cut in range(1, len(whole)) for half in (whole[:cut], whole[cut:])]
    topic.publish([*halves, whole + whole, f" {whole}\n"])

    report = read(work, topic, schema="id:INT64, text:STRING, real:FLOAT64, flag:BOOL")

    assert work.rows("FROM out") == [(12, "ab", 1.5, True)]
    assert sum(report["dead_letters"].values()) == len(halves) + 1


def test_rows_become_protobuf_unless_they_do_not_fit(work, kafka, protoc):
    topic = kafka.new_topic()
    rows = [{"count": 2**31}, {"count": 5, "placed_at": "1970-01-01T00:01:00Z"}]
    source = step("Create", elements=rows, schema="count:INT64, placed_at:TIMESTAMP")
    work.pipeline(source, step("WriteToKafka", **topic.where, **PROTO))

    assert work.run()["dead_letters"]["rejected"] == 1

    [message] = topic.messages()
    decoded = protoc("--decode=shop.Order", given=message.value())
    assert decoded.split() == b"count: 5 placed_at { seconds: 60 }".split()


def test_a_csv_message_is_one_record(work, kafka):
    topic = kafka.new_topic()
    rows = [{"id": 1, "text": 'a;"b"\nc'}, {"id": 2, "text": None}]
    options = {"format": "CSV", "delimiter": ";"}
    work.pipeline(step("Create", elements=rows), step("WriteToKafka", **topic.where, **options))
    work.run()
    assert [message.value() for message in topic.messages()] == [b'1;"a;""b""\nc"', b"2;"]
    topic.publish(["", "3;d\r\n", "4;e\n5;f", "6;g\n7"], key="k")

    report = read(work, topic, schema="id:INT64, text:STRING", key_field="who", **options)

    assert work.rows("FROM out ORDER BY id") == [
        (1, 'a;"b"\nc', None),
        (2, None, None),
        (3, "d", "k"),
    ]
    assert (report["dead_letters"]["malformed"], counts(report, "empty rows")) == (2, 1)


def test_raw_payloads_are_kept_byte_for_byte(work, kafka):
    topic = kafka.new_topic()
    topic.publish([b"\x00\xff\r\n", b""])

    read(work, topic, format="RAW")

    assert work.rows("SELECT hex(payload) FROM out ORDER BY 1") == [("",), ("00FF0D0A",)]


def from_kafka(**config):
    return [step("ReadFromKafka", **KAFKA | config), to_table("out")]


def to_kafka(**config):
    return [step("Create", elements=[{"id": 1, "nope": 2}]), step("WriteToKafka", **KAFKA | config)]


def to_pubsub(**config):
    sink = step("WriteToPubSub", topic="projects/p/topics/t", **config)
    return [step("Create", elements=[{"id": 1, "text": "a"}]), sink]


def from_pubsub(**config):
    return [step("ReadFromPubSub", format="RAW", **config), to_table("out")]


@pytest.mark.parametrize(
    ("steps", "complaint"),
    [
        (from_kafka(), "need a `schema`"),
        (from_kafka(format="RAW", schema="a:INT64"), "only JSON and CSV"),
        (from_kafka(format="RAW", key_field="payload"), "have one already"),
        (from_kafka(format="RAW", consumer_config={"sasl.jaas.config": "x"}), "`sasl.username`"),
        (from_kafka(format="RAW", consumer_config={"enable.auto.commit": True}), "itself"),
        (from_kafka(format="PROTO"), "go together"),
        (from_kafka(**PROTO | {"message_name": "shop.Ordr"}), "Did you mean `shop.Order`?"),
        (from_kafka(**PROTO | {"file_descriptor_path": "order.proto"}), "--descriptor_set_out"),
        (to_kafka(**PROTO), "has no field `nope`"),
        (to_kafka(format="RAW"), "is one field"),
        (to_kafka(publish_time_field="id"), "must be a TIMESTAMP"),
        (to_pubsub(attributes=["id"], id_attribute="id"), "would hide the field"),
        (from_pubsub(), "either a `subscription` or a `topic`"),
        (from_pubsub(subscription="orders"), "projects/PROJECT/subscriptions/NAME"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_check_refuses_what_cannot_work(work, protoc, steps, complaint):
    work.pipeline(*steps)

    assert complaint in work.call("check", "pipeline.yaml", status=2).stderr


@pytest.mark.parametrize("page", ["kafka.md", "pubsub.md", "postgres.md", "bigquery.md"])
def test_the_manuals_pipeline_is_valid(work, page):
    manual = (ROOT / "docs/connectors" / page).read_text()
    work.write("pipeline.yaml", re.search("```yaml\n(.*?)```", manual, re.DOTALL)[1])
    work.write("orders/a.json", [{"id": 1}])
    passwords = {"KAFKA_PASSWORD": "secret", "SHOP_PASSWORD": "secret"}

    plan = work.call("check", "pipeline.yaml", env=os.environ | passwords)

    assert "total" in plan.stdout
