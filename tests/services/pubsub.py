"""Google's fake Pub/Sub, which pstest/main.go serves."""

import base64
import http.client
import itertools
import json
import os
import secrets
from pathlib import Path

from services.server import HOST, Server, free_port, listening, run

SOURCE = Path(__file__).with_name("pstest")
PROJECT = "projects/test"


class PubSub(Server):
    name = "pubsub"
    sources = tuple(SOURCE / name for name in ("main.go", "go.mod", "go.sum"))

    @classmethod
    def build(cls, prefix):
        # Optimising, debugging information and collecting garbage would only slow the build.
        flags = ("-gcflags=all=-N -l", "-ldflags=-s -w", "-buildvcs=false")
        settings = ("CGO_ENABLED=0", "GOTOOLCHAIN=local", "GOGC=400")
        run(
            "env",
            *settings,
            "go",
            "build",
            *flags,
            "-o",
            prefix / "bin/pstest",
            cwd=SOURCE,
        )

    def initialise(self):
        self.control_port = free_port()
        # For every job that this process starts from now on.
        os.environ["PUBSUB_EMULATOR_HOST"] = self.address

    def command(self):
        return [self.prefix / "bin/pstest", self.address, f"{HOST}:{self.control_port}"]

    def ready(self):
        return listening(self.control_port)

    def call(self, path, **request):
        connection = http.client.HTTPConnection(HOST, self.control_port)
        connection.request("POST", f"/{path}", json.dumps(request))
        reply = connection.getresponse()
        body = reply.read()
        connection.close()
        assert reply.status == 200, body
        return json.loads(body or "null")

    def refuse(self, method, code):
        """Answers a call with this gRPC status, until it is given 0."""
        self.call(f"Fail?method={method}&code={code}")

    def new_topic(self, brief_leases=True):
        return Topic(self, f"{'brief' if brief_leases else 'test'}-{secrets.token_hex(4)}")


class Topic:
    """A topic, with one subscription."""

    def __init__(self, server, name):
        self.server = server
        self.name = f"{PROJECT}/topics/{name}"
        self.subscription = f"{PROJECT}/subscriptions/{name}"
        server.call("CreateTopic", name=self.name)
        subscription = {"name": self.subscription, "topic": self.name, "ackDeadlineSeconds": 10}
        server.call("CreateSubscription", **subscription)

    def publish(self, values, **attributes):
        encoded = (value.encode() if isinstance(value, str) else value for value in values)
        for some in itertools.batched(encoded, 1000, strict=False):
            messages = [
                {"data": base64.b64encode(data).decode(), "attributes": attributes} for data in some
            ]
            self.server.call("Publish", topic=self.name, messages=messages)

    def bundle_backlog(self):
        """The next stream gets all that is waiting at once."""
        self.server.call(f"Bundle?subscription={self.subscription}")

    def messages(self):
        """All that has been published, each with its `Data`, `Attributes`, `Acks` and `Modacks`."""
        listed = self.server.call(f"Messages?topic={self.name}")
        return [each | {"Data": base64.b64decode(each["Data"] or "")} for each in listed]
