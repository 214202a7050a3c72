"""Just enough of Beam's Python SDK for its own YAML tests to run their pipelines on Millrace."""

import json
import re
import subprocess
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import yaml

from support.workspace import BIN, PATIENCE_S

LOCAL_IO = re.compile(r"(ReadFrom|WriteTo)(Csv|Json|Text|Parquet)")


class Lacking(BaseException):
    """The test needs something that Millrace lacks. No `assertRaises` takes this for a success."""


class Failed(ValueError):
    """Millrace refused the pipeline, or the job or one of its records failed."""


class Row:
    def __init__(self, /, **fields):
        self.__dict__ = fields

    def _asdict(self):
        return dict(vars(self))

    def __eq__(self, other):
        return vars(self) == (vars(other) if isinstance(other, Row) else {"element": other})

    def __repr__(self):
        return f"Row({vars(self)})"


class Timestamp:
    """A time, as Millrace writes it in JSON."""

    def __init__(self, seconds):
        self.time = datetime.fromtimestamp(seconds, UTC)

    @classmethod
    def from_rfc3339(cls, text):
        return cls(datetime.fromisoformat(text).timestamp())

    def __eq__(self, other):
        return isinstance(other, str) and self.time == datetime.fromisoformat(other)


def stand_in_for(step):
    """Beam's tests define some steps in Python, and fake others. These do the same in YAML."""
    config = step.get("config") or {}
    create = {"type": "Create", "config": config}
    match step["type"]:
        case "PyMap":
            argument = "row" if re.search(r"\w\.[a-z]", config["fn"]) else "row.element"
            element = {"callable": f"lambda row: ({config['fn']})({argument})"}
            fields = {"language": "python", "fields": {"element": element}}
            return {"type": "MapToFields", "config": fields}
        case "CreateInts":
            return create
        case "CreateTimestamped":
            return {**create, "config": {**config, "event_time": {"field": "element", "unit": "s"}}}
        case "SumGlobally":
            return {"type": "Combine", "config": {"combine": {"element": "sum"}}}
        case "SomeGroupingTransform":
            return {"type": "Combine", "config": {"combine": {"count": "count"}}}
        case "ReadFromPubSub":
            row = {"col1": "a", "col2": 1, "col3": 0.5, "at": "2026-01-01T00:00:00Z"}
            return {"type": "Create", "config": {"elements": [row], "event_time": "at"}}
        case "WriteToPubSub" | "SomeTransform" | "AnotherTransform":
            return {"type": "LogForTesting"}
    if re.match("ReadFrom|WriteTo", step["type"]) and not LOCAL_IO.fullmatch(step["type"]):
        raise Lacking(f"a server for {step['type']}")
    return None


def with_stand_ins(step, siblings=()):
    step = dict(step)
    children = [*step.get("transforms", []), step.get("source", {}), step.get("sink", {})]
    for key in ("transforms", "extra_transforms"):
        if key in step:
            step[key] = [with_stand_ins(each, children) for each in step[key]]
    for key in ("source", "sink"):
        if key in step:
            step[key] = with_stand_ins(step[key], children)
    if "type" in step and (other := stand_in_for(step)):
        step.pop("config", None)
        # Other steps may refer to it by its type, unless that is ambiguous.
        is_alone = [each.get("type") for each in siblings].count(step["type"]) == 1
        return {**({"name": step["type"]} if is_alone else {}), **step, **other}
    return step


class Millrace:
    """Runs the program, and remembers whether it was asked to."""

    asked = False

    @classmethod
    def call(cls, *words, folder):
        cls.asked = True
        done = subprocess.run(
            [BIN / "millrace", *words],
            cwd=folder,
            capture_output=True,
            text=True,
            timeout=PATIENCE_S,
        )
        assert done.returncode in (0, 1, 2, 3), done.stderr
        if re.search("Millrace('s \\w+)? lacks|there is no transform", done.stderr):
            raise Lacking(done.stderr)
        if done.returncode != 0:
            raise Failed(done.stdout + done.stderr)

    @classmethod
    def call_on(cls, command, file, folder):
        text = yaml.safe_dump(file, sort_keys=False)
        if "://" in text and (command == "run" or "allowed_sources" in text):
            raise Lacking("a server")
        Path(folder, "pipeline.yaml").write_text(text)
        cls.call(
            command, "pipeline.yaml", "--threads=1" if command == "run" else "--", folder=folder
        )

    @classmethod
    def run(cls, file, folder):
        """An example may stop short of a sink, so rows that nothing reads are given one."""
        pipeline = file["pipeline"]
        is_chain = pipeline.get("type") == "chain"
        steps = pipeline.setdefault("extra_transforms" if is_chain else "transforms", [])
        while True:
            try:
                return cls.call_on("run", file, folder)
            except Failed as failure:
                if unread := re.search("nothing reads the rows of `(.*?)`", str(failure)):
                    steps.append({"type": "LogForTesting", "input": unread[1]})
                elif port := re.search(r"Name one, as in `.*(\..*?)`", str(failure)):
                    if steps[-1]["type"] != "LogForTesting" or "." in steps[-1]["input"]:
                        raise
                    steps[-1]["input"] += port[1]
                else:
                    raise


class Pipeline:
    def __init__(self, *_, **__):
        self.file = {"pipeline": {"transforms": []}, "providers": []}
        self.expectations = []

    def add(self, step):
        steps = self.file["pipeline"]["transforms"]
        steps.append({**step, "name": f"Step{len(steps)}"})
        return Collection(self, steps[-1]["name"])

    def __enter__(self):
        return self

    def __exit__(self, error, *_):
        if error is None:
            self.wait_until_finish()

    def run(self):
        return self

    def wait_until_finish(self):
        with tempfile.TemporaryDirectory() as folder:
            Millrace.run(self.file, folder)
            for path, collection, expected in self.expectations:
                lines = (line for file in Path(folder, path).glob("*.json") for line in file.open())
                found = [json.loads(line, object_hook=lambda row: Row(**row)) for line in lines]
                for function in collection.maps:
                    found = list(map(function, found))
                assert len(found) == len(expected), (found, expected)
                for row in expected:
                    assert row in found, (found, expected)
                    found.remove(row)

    def to_runner_api(self):
        raise Lacking("Python SDK")


class Collection:
    """`maps` are applied to its rows here, after the run."""

    def __init__(self, pipeline, name, maps=()):
        self.pipeline, self.name, self.maps = pipeline, name, maps

    def __getitem__(self, output):
        return Collection(self.pipeline, f"{self.name}.{output}")

    @property
    def element_type(self):
        raise Lacking("Python SDK")

    @element_type.setter
    def element_type(self, _):
        raise Lacking("Python SDK")


class PTransform:
    def __rrshift__(self, _label):
        return self

    def __ror__(self, source):
        return self.expand(source)


class Create(PTransform):
    def __init__(self, elements):
        self.elements = json.loads(json.dumps(list(elements), default=vars))

    def expand(self, pipeline):
        return pipeline.add({"type": "Create", "config": {"elements": self.elements}})


class Map(PTransform):
    def __init__(self, function):
        self.function = function

    def with_input_types(self, _):
        raise Lacking("Python SDK")

    def expand(self, rows):
        return Collection(rows.pipeline, rows.name, (*rows.maps, self.function))


class YamlTransform(PTransform):
    def __init__(self, spec, providers=()):
        Millrace.asked = True
        self.step = with_stand_ins(yaml.safe_load(spec))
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
        pipeline.file["providers"] += self.providers
        return pipeline.add(step)


def assert_that(collection, expected, label=None):
    pipeline = collection.pipeline
    path = f"out{len(pipeline.expectations)}/"
    pipeline.add({"type": "WriteToJson", "input": collection.name, "config": {"path": path}})
    pipeline.expectations.append((path, collection, expected))


def expand_pipeline(pipeline, text, _providers):
    Millrace.asked = True
    pipeline.file = yaml.safe_load(text)
    pipeline.file["pipeline"] = with_stand_ins(pipeline.file["pipeline"])


def run_test(text, test, fix_failures=False):
    """Runs only what lies between the test's mocks and its expectations."""
    Millrace.asked = True
    if fix_failures:
        raise Lacking("--fix_tests")
    with tempfile.TemporaryDirectory() as folder:
        Millrace.call_on("test", yaml.safe_load(text) | {"tests": [test]}, folder)


def run_main(words, **_):
    with tempfile.TemporaryDirectory() as folder:
        Millrace.call(*words, folder=folder)
