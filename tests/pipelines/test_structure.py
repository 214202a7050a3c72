"""How a file's steps are wired, where their failures go, and what variables can do."""

import base64
import json
import random

import pytest
from support.workspace import step, to_table

NUMBERS = step("Create", name="Numbers", elements=[{"n": n} for n in range(1, 7)])


def test_steps_come_in_any_order_and_a_list_of_inputs_is_merged(work):
    work.pipeline(
        to_table("ends", input=["Low", "High"]),
        step("Filter", name="Low", input="Numbers", keep="n < 2"),
        step("Filter", name="High", input="Create", keep="n > 5"),
        NUMBERS,
        chain=False,
    )
    work.run()
    assert work.rows("FROM ends ORDER BY n") == [(1,), (6,)]


def test_groups_nest_and_name_their_steps_by_path(work):
    double = step("MapToFields", fields={"n": "n * 2"})
    work.pipeline(
        NUMBERS,
        {
            "type": "composite",
            "name": "Outer",
            "input": {"all": "Numbers"},
            "transforms": [
                {"type": "chain", "name": "Inner", "input": "all", "transforms": [double, double]},
                step("Filter", input="all", keep="n = 1"),
            ],
            "output": {"big": "Inner", "one": "Filter"},
        },
        to_table("big", input="Outer.big"),
        to_table("one", input="Outer.one"),
        chain=False,
    )
    steps = work.run()["steps"]
    assert work.rows("SELECT (SELECT sum(n) FROM big), n FROM one") == [(84, 1)]
    assert {"Outer/Inner/MapToFields_2", "Outer/Filter", "WriteToDuckDB_2"} <= steps.keys()


def test_an_unread_output_is_counted_as_filtered(work):
    work.pipeline(
        NUMBERS,
        step(
            "Partition", input="Numbers", by="if(n > 2, 'big', 'small')", outputs=["big", "small"]
        ),
        to_table("big", input="Partition.big"),
        chain=False,
    )
    assert work.run()["steps"]["Partition/Unread[small]"]["filtered"] == 2


def test_error_handling_takes_only_its_own_steps_failures(work):
    work.pipeline(
        NUMBERS,
        step("Validate", input="Numbers", rules=[{"check": "n < 6", "reason": "too big"}]),
        step(
            "MapToFields",
            input="Validate",
            fields={"share": "12 // (n - 1)"},
            error_handling={"output": "failed"},
        ),
        to_table("shares", input="MapToFields"),
        to_table("failed", input="MapToFields.failed"),
        chain=False,
    )
    work.run()
    assert work.rows("SELECT count(*) FROM shares") == [(4,)]
    assert work.rows("SELECT element.n, kind, msg = reason FROM failed") == [(1, "error", True)]
    assert work.rows("SELECT reason, element FROM dead_letters") == [("too big", '{"n":6}')]


def test_without_a_sink_dead_letters_go_to_the_state_folder_and_the_status_is_3(work):
    work.write("in.jsonl", b'{"n": 1}\n{"n": \xff\n')
    transforms = [step("ReadFromJson", path="in.jsonl", schema="n:INT64"), to_table("numbers")]
    whole = {"pipeline": {"type": "chain", "transforms": transforms}}
    work.write("job.yaml", json.dumps(whole | {"options": {"job_name": "nightly"}}))
    for _ in range(2):
        assert ".millrace/nightly/dead_letters" in work.call("run", "job.yaml", status=3).stderr
    [letter] = work.sql("FROM '.millrace/nightly/dead_letters/*.parquet'", ":memory:")
    assert (base64.b64decode(letter["raw"]), letter["position"]) == (b'{"n": \xff', 2)

    work.write("in.jsonl", [{"n": 2}])
    work.call("sql", "warehouse.duckdb", "DROP TABLE numbers")
    work.call("run", "job.yaml", status=0)


def test_a_variable_stays_text_in_yaml_and_in_sql(work):
    dice = random.Random(1)
    pieces = [*"'\"\\\n\t#:,[]{}&*-$=é ", "--", "/*", "{{ v0 }}", "' || 'x", "\n- type: Flatten"]
    values = ["x" + "".join(dice.choices(pieces, k=8)) for _ in range(25)]
    fields = "".join(
        f"""
                  quoted{n}: "'{{{{ v{n} }}}}'"
                  bare{n}: {{{{v{n}}}}}"""
        for n in range(len(values))
    )
    elements = ", ".join(f"plain{n}: {{{{ v{n} }}}}" for n in range(len(values)))
    work.write(
        "pipeline.yaml",
        f"""
        pipeline:
          type: chain
          transforms:
            - {{type: Create, config: {{elements: [{{ {elements} }}]}}}}
            - type: MapToFields
              config:
                append: true
                fields: {fields}
            - {{type: WriteToJson, config: {{path: "-"}}}}
        """,
    )
    flags = [f"--var=v{n}={value}" for n, value in enumerate(values)]
    assert json.loads(work.call("run", "pipeline.yaml", *flags).stdout) == {
        f"{place}{n}": value
        for n, value in enumerate(values)
        for place in ("plain", "quoted", "bare")
    }


def test_a_variable_can_be_a_number_in_sql_and_a_misspelt_one_is_refused(work):
    work.pipeline(NUMBERS, step("Filter", keep="n > 3-{{ less }}"), to_table("kept"))
    assert "Did you mean `less`?" in work.refusal("--var", "les=1")
    assert work.run("--var", "less=-2")["steps"]["Filter"]["accepted"] == 1


def test_the_value_of_a_variable_is_not_stored(work):
    work.pipeline(NUMBERS, step("Filter", keep="n::TEXT <> '{{ token }}'"), to_table("kept"))
    work.run("--var", "token=hunter2")
    stored = [file for file in work.path.rglob("*") if file.is_file()]
    assert len(stored) > 3 and not any(b"hunter2" in file.read_bytes() for file in stored)


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"),
        lambda text: b"# A comment\n---\n" + text.rstrip(),
    ],
    ids=["on Windows", "with a comment"],
)
def test_a_file_saved_another_way_is_the_same_job(work, resave):
    work.pipeline(NUMBERS, to_table("numbers"))
    work.run()
    work.write("pipeline.yaml", resave((work.path / "pipeline.yaml").read_bytes()))
    assert work.run()["phase"] == "already_finished"
