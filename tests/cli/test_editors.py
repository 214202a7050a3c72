"""The JSON Schema and the completions."""

import json
import os
import random
import re
import subprocess

import jsonschema
import pytest
import yaml
from support.workspace import BIN, ROOT, Workspace

BLOCK = re.compile(r"^```yaml.*?\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def schema(tmp_path_factory):
    printed = Workspace(tmp_path_factory.mktemp("schema")).call("steps", "--json-schema").stdout
    jsonschema.Draft7Validator.check_schema(json.loads(printed))
    return json.loads(printed)


def complaints(schema, pipeline):
    return [error.message for error in jsonschema.Draft7Validator(schema).iter_errors(pipeline)]


def words_listed_in(refusal):
    return set(re.search(r"qqq`\. [^:]*: (.*)\.", refusal)[1].split(", "))


def configs_in(schema):
    return {
        rule["if"]["properties"]["type"]["const"]: rule["then"]["properties"]["config"]
        for rule in schema["definitions"]["step"]["allOf"]
    }


def test_it_takes_every_pipeline_of_the_manual_and_the_examples(schema):
    texts = [file.read_text() for file in ROOT.glob("examples/**/*.yaml")]
    texts += [
        text for page in ROOT.glob("docs/**/*.md") for text in BLOCK.findall(page.read_text())
    ]
    texts = [text for text in texts if re.search("^pipeline:", text, re.MULTILINE)]
    # A Jinja template is YAML only once it is rendered.
    pipelines = [yaml.safe_load(text) for text in texts if not re.search(r"{%|[^\"'] {{", text)]
    assert len(pipelines) > 20
    assert [problem for each in pipelines for problem in complaints(schema, each)] == []


@pytest.mark.parametrize(
    "step",
    [
        {"type": "Dedupicate", "config": {"key": "id"}},
        {"type": "Deduplicate"},
        {"type": "Deduplicate", "config": {"key": "id", "inside": "1h"}},
        {"type": "Deduplicate", "config": {"key": "id", "within": "soon"}},
        {"type": "WriteToParquet", "config": {"path": "out", "compression": "rar"}},
    ],
    ids=["type", "required", "option", "duration", "choice"],
)
def test_it_finds_a_mistake_at_any_depth(schema, step):
    assert complaints(schema, {"pipeline": {"transforms": [{"type": "chain", "sink": step}]}})


def test_it_has_the_steps_and_options_of_the_reference(work, schema):
    def first_words(*words):
        table = work.call("steps", *words).stdout.split("--\n")[1]
        return [line.split()[0] for line in table.splitlines()]

    configs = configs_in(schema)
    assert list(configs) == first_words()
    assert list(configs["ReadFromKafka"]["properties"]) == first_words("ReadFromKafka")


def test_it_takes_windowing_on_either_side_of_config(schema):
    windows = {"windowing": {"type": "fixed", "size": "1m"}}
    steps = [{"type": "WindowInto"} | place for place in (windows, {"config": windows})]
    assert complaints(schema, {"pipeline": steps}) == []


def chain_of(*steps, **source):
    first = {"type": "Create", "config": {"elements": [{"t": 1}], **source}}
    return {"type": "chain", "transforms": [first, *steps, {"type": "LogForTesting"}]}


@pytest.mark.parametrize(
    ("place", "around"),
    [
        ("", lambda value: value),
        ("properties/tests/items", lambda value: {"tests": [value]}),
        ("properties/archive", lambda value: {"archive": value}),
        ("definitions/inside/event_time", lambda value: {"pipeline": chain_of(event_time=value)}),
        (
            "definitions/inside/error_handling",
            lambda value: {"pipeline": chain_of(error_handling=value)},
        ),
    ],
)
def test_it_offers_the_keys_that_the_program_lists(work, schema, place, around):
    for name in filter(None, place.split("/")):
        schema = schema[name]
    work.write("pipeline.yaml", json.dumps({"pipeline": chain_of()} | around({"qqqqqqqqq": 1})))
    refusal = work.call("test" if "tests" in place else "run", "pipeline.yaml", status=2).stderr
    assert words_listed_in(refusal) == set(schema["properties"])


def test_it_offers_the_windows_that_the_program_lists(work, schema):
    def listed(**windowing):
        pipeline = chain_of({"type": "WindowInto", "windowing": windowing})
        work.write("pipeline.yaml", json.dumps({"pipeline": pipeline}))
        return words_listed_in(work.refusal())

    offered = schema["definitions"]["inside"]["windowing"]["properties"]
    kinds = offered["type"]["examples"]
    assert listed(type="qqqqqqqqq") == set(kinds)
    assert {key for kind in kinds for key in listed(type=kind, qqqqqqqqq=1)} == set(offered)


def test_it_refuses_no_value_that_the_program_takes(work, schema):
    work.write("in.csv", "n\n1\n")
    values = ["ON", True, 2, "2", 1.5, "2 MiB", "Keep", ",", None, ["NA"], [["NA"]], {"a": 1}]
    options = [name for name in configs_in(schema)["ReadFromCsv"]["properties"] if name != "path"]
    verdicts = set()
    for option, value in random.Random(1).sample([(o, v) for o in options for v in values], 40):
        source = {"type": "ReadFromCsv", "config": {"path": "in.csv", option: value}}
        work.pipeline(source, {"type": "WriteToJson", "config": {"path": "-"}})
        is_taken = work.call("check", "pipeline.yaml", status=None).returncode == 0
        verdicts.add((is_taken, not complaints(schema, {"pipeline": [source]})))
        assert (True, False) not in verdicts, (option, value)
    assert verdicts >= {(True, True), (False, False)}


@pytest.mark.parametrize(
    ("line", "offers"),
    [
        ("millrace ste", ["steps"]),
        ("millrace run p.yaml --pre", ["--preview"]),
        ("millrace steps ReadFromP", ["ReadFromParquet", "ReadFromPostgres", "ReadFromPubSub"]),
        ("millrace init  a.csv --template kafka-to-d", ["kafka-to-duckdb"]),
        ("millrace sql a.duckdb 'FROM t' --format ", ["csv", "json", "spreadsheet", "table"]),
        ("millrace check --j", ["--jinja-variables", "--job-name"]),
        ("millrace run p.yaml --runner ", ["flink", "local"]),
        ("millrace status --log-format j", ["json"]),
        ("millrace generate --seed 1 m", ["matches"]),
        ("millrace run ", []),
        ("millrace run --state ", []),
        ("millrace", []),
    ],
)
def test_bash_completes(line, offers):
    script = """
        source <(millrace completions bash)
        COMP_POINT=${#COMP_LINE}
        _millrace
        echo "${COMPREPLY[@]}"
    """
    variables = {"PATH": f"{BIN}{os.pathsep}{os.defpath}", "COMP_LINE": line}
    printed = subprocess.check_output(["bash", "-ec", script], env=variables, text=True)
    assert sorted(printed.split()) == offers
