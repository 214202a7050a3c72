import contextlib
import json

from connectors.adapters import Adapter
from support.workspace import step


def payloads(ids):
    return [json.dumps({"id": each}) for each in ids]


class Kafka(Adapter):
    name = server_name = "kafka"

    def __init__(self, work, server):
        super().__init__(work, server)
        self.input, self.output = server.new_topic(3), server.new_topic(2)

    def source(self, schema):
        return step("ReadFromKafka", schema=schema, **self.input.where)

    def supply(self, ids):
        self.input.publish(payloads(ids))

    def sink(self):
        return step("WriteToKafka", **self.output.where)

    def written_ids(self):
        return [json.loads(message.value())["id"] for message in self.output.messages()]

    def read_back(self, schema):
        return step("ReadFromKafka", schema=schema, **self.output.where)


class PubSub(Adapter):
    name = server_name = "pubsub"

    def __init__(self, work, server):
        super().__init__(work, server)
        self.input, self.output = server.new_topic(), server.new_topic()

    def source(self, schema):
        where = self.input.subscription
        return step("ReadFromPubSub", subscription=where, schema=schema, resume_delay="0s")

    def supply(self, ids):
        self.input.publish(payloads(ids))

    def sink(self):
        return step("WriteToPubSub", topic=self.output.name)

    def written_ids(self):
        """A message may be repeated, but only whole and under its own id."""
        sent = {(m["Attributes"]["millrace_id"], m["Data"]) for m in self.output.messages()}
        assert len(sent) == len(dict(sent))
        return [json.loads(data)["id"] for _, data in sent]

    def read_back(self, schema):
        return step("ReadFromPubSub", subscription=self.output.subscription, schema=schema)

    @contextlib.contextmanager
    def outage(self):
        self.server.call("Down")
        try:
            yield
        finally:
            self.server.call("Up")
