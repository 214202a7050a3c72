"""Beam's tests hold their Pub/Sub messages in fakes. Here the emulator holds them."""

from typing import NamedTuple

from conformance.program import assert_same_rows


class PubsubMessage(NamedTuple):
    data: bytes
    attributes: dict
    publish_time: object = None


class FakedTopic:
    def __init__(self, messages, server):
        self.messages = messages
        self.topic = server.new_topic(brief_leases=False)
        self.id_attribute = None

    def connect(self, step):
        config = dict(step["config"])
        if step["type"] == "WriteToPubSub":
            self.id_attribute = config.get("id_attribute", "millrace_id")
            return {**step, "config": config | {"topic": self.topic.name}}
        for message in self.messages:
            self.topic.publish([message.data], **message.attributes)
        del config["topic"]
        return {**step, "config": config | {"subscription": self.topic.subscription}}

    def check_what_was_written(self):
        if self.id_attribute is None:
            return
        found = [PubsubMessage(each["Data"], each["Attributes"]) for each in self.topic.messages()]
        for message in found:
            # Beam adds its id below the point at which its test looks.
            del message.attributes[self.id_attribute]
        assert_same_rows(found, self.messages)
