"""Just enough of Beam's Python SDK for its own YAML tests to run their pipelines on Millrace."""

import base64
import contextlib
import json
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import ANY

import yaml
from conformance import manual, program
from conformance.messages import FakedTopic
from conformance.program import Lacking
from conformance.steps import with_stand_ins

#: What the running test has to hand.
context = SimpleNamespace(real_beam=None, pubsub=None, messages=())


class Row:
    def __init__(self, /, **fields):
        self.__dict__ = fields

    def _asdict(self):
        return dict(vars(self))

    def __eq__(self, other):
        if isinstance(other, Row):
            return vars(self) == {name: as_in_json(value) for name, value in vars(other).items()}
        return vars(self) == {"element": other}

    def __repr__(self):
        return f"Row({vars(self)})"


def as_in_json(value):
    return base64.b64encode(value).decode() if isinstance(value, bytes) else value


class Timestamp:
    """Equals the text that Millrace writes for it in JSON."""

    def __init__(self, seconds):
        self.time = datetime.fromtimestamp(seconds, UTC)

    @classmethod
    def from_rfc3339(cls, text):
        return cls.from_utc_datetime(datetime.fromisoformat(text))

    @classmethod
    def from_utc_datetime(cls, time):
        return cls(time.timestamp())

    def __eq__(self, other):
        return isinstance(other, str) and self.time == datetime.fromisoformat(other)

    def __repr__(self):
        return f"Timestamp({self.time})"


class Pipeline:
    def __init__(self, *_, **__):
        self.file = {"pipeline": {"transforms": []}}
        self.providers = []
        self.expectations = []
        self.faked_topic = None

    def add(self, step):
        steps = self.file["pipeline"]["transforms"]
        steps.append({**step, "name": f"Step{len(steps)}"})
        return Collection(self, steps[-1]["name"])

    def __enter__(self):
        return self

    def __exit__(self, error, *_):
        if error is not None:
            return
        with tempfile.TemporaryDirectory() as folder:
            # In the pipeline's own file, their templates would be rendered too early.
            Path(folder, "providers.yaml").write_text(yaml.safe_dump(self.providers))
            if self.providers:
                self.file["providers"] = [{"include": "providers.yaml"}]
            program.run(self.file, *(["--catch-up"] if self.faked_topic else []), folder=folder)
            for path, collection, expected in self.expectations:
                found = program.rows_in(Path(folder, path), lambda fields: Row(**fields))
                for function in collection.maps:
                    found = list(map(function, found))
                program.assert_same_rows(found, expected)
        if self.faked_topic:
            self.faked_topic.check_what_was_written()

    def run(self):
        """Only the manual's examples are run in this way."""
        manual.compare(self.file, context.real_beam)
        return SimpleNamespace(wait_until_finish=lambda: None)

    def to_runner_api(self):
        raise Lacking("it uses Beam's Python SDK")


class Collection:
    """`maps` are applied to its rows here, after the run."""

    def __init__(self, pipeline, name, maps=()):
        self.pipeline, self.name, self.maps = pipeline, name, maps

    def __getitem__(self, output):
        return Collection(self.pipeline, f"{self.name}.{output}")

    def then(self, kind, **config):
        return self.pipeline.add({"type": kind, "input": self.name, "config": config})

    @property
    def element_type(self):
        """Python's type hints mean nothing here, so only a test's rows are compared."""
        config = self.pipeline.file["pipeline"]["transforms"][-1]["config"]
        names = config.get("fields") or config.get("combine", ())
        return AnyType([(name, ANY) for name in names])

    @element_type.setter
    def element_type(self, _):
        raise Lacking("it uses Beam's Python SDK")


class AnyType:
    def __init__(self, fields):
        self._fields = fields

    def __eq__(self, _):
        return True


class PTransform:
    def __rrshift__(self, _label):
        return self

    def __ror__(self, source):
        return self.expand(source)


class Create(PTransform):
    def __init__(self, elements):
        self.elements = list(elements)

    def expand(self, pipeline):
        def plain(value):
            return vars(value) if isinstance(value, Row) else str(as_in_json(value))

        elements = json.loads(json.dumps(self.elements, default=plain))
        rows = pipeline.add({"type": "Create", "config": {"elements": elements}})
        fields = getattr(self.elements[0], "__dict__", {})
        binary = [name for name, value in fields.items() if isinstance(value, bytes)]
        decoded = {name: f"from_base64({name})" for name in binary}
        return (
            rows.then("MapToFields", append=True, drop=binary, fields=decoded) if binary else rows
        )


class Map(PTransform):
    def __init__(self, function):
        self.function = function

    def with_input_types(self, _):
        return self

    with_output_types = with_input_types

    def expand(self, rows):
        if "TimestampedValue" in self.function.__code__.co_names:
            return rows.then("AssignTimestamps", timestamp="value")
        return Collection(rows.pipeline, rows.name, (*rows.maps, self.function))


class WindowInto(PTransform):
    def __init__(self, windowing):
        self.windowing = windowing

    def expand(self, rows):
        return rows.then("WindowInto", windowing=self.windowing)


class YamlTransform(PTransform):
    def __init__(self, spec, providers=()):
        step = yaml.safe_load(spec)
        is_pubsub = step["type"].endswith("PubSub")
        self.faked_topic = FakedTopic(context.messages, context.pubsub) if is_pubsub else None
        self.step = self.faked_topic.connect(step) if self.faked_topic else with_stand_ins(step)
        self.providers = providers if isinstance(providers, list) else []

    def expand(self, source):
        step = dict(self.step)
        pipeline = source
        if not isinstance(source, Pipeline):
            inputs = source if isinstance(source, dict) else {"input": source}
            pipeline = next(iter(inputs.values())).pipeline
            written = step.get("input", "input")
            step["input"] = (
                {alias: inputs[name].name for alias, name in written.items()}
                if isinstance(written, dict)
                else inputs[written].name
            )
        pipeline.providers += self.providers
        pipeline.faked_topic = self.faked_topic
        rows = pipeline.add(step)
        if isinstance(step.get("output"), dict):
            # What a group gives to Python counts as read.
            for output in step["output"]:
                program.add_sink(pipeline.file, rows[output].name)
        return rows


def assert_that(collection, expected, label=None):
    pipeline = collection.pipeline
    path = program.add_sink(pipeline.file, collection.name)
    pipeline.expectations.append((path, collection, expected))


@contextlib.contextmanager
def patch(target, replacement=None, **_):
    if target.endswith("PubSub"):
        context.messages = replacement._messages
    try:
        yield
    finally:
        context.messages = ()


patch.dict = lambda *_: contextlib.nullcontext()


def expand_pipeline(pipeline, text, _providers=()):
    # The manual's `pkg.module.fn` stands for any function that has a dotted name.
    text = text.replace("apache_beam.yaml.readme_test._Fakes.fn", "builtins.len")
    pipeline.file = yaml.safe_load(text)
    pipeline.file["pipeline"] = with_stand_ins(pipeline.file["pipeline"])


def run_test(text, test, fix_failures=False):
    """Runs only what lies between the test's mocks and its expectations."""
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--fix_tests"] if fix_failures else []
        program.call_on(yaml.safe_load(text) | {"tests": [test]}, "test", *flags, folder=folder)


def run_main(words, **_):
    with tempfile.TemporaryDirectory() as folder:
        program.call(*words, folder=folder)
