"""Beam's command line and `options`."""

import os

import pytest
from services.server import HOST, free_port

PIPELINE = """\
pipeline:
  type: chain
  source: {type: Create, config: {elements: ["{{ word }}"]}}
  sink: {type: WriteToText, config: {path: "-"}}
"""


@pytest.mark.parametrize("job_name", [["--job_name=nightly"], ["--jobName", "nightly"]])
def test_a_command_line_written_for_beam_runs(work, job_name):
    work.write("pipeline.yaml", PIPELINE)
    done = work.call(
        *("--yaml_pipeline_file=pipeline.yaml", "--jinja_variables", '{"word": "hello"}'),
        *("--runner=DirectRunner", "--streaming", "--project", "mine", *job_name),
        *("--region", "europe-west1", "--tempLocation=somewhere"),
    )
    assert done.stdout == "hello\n"
    assert [folder.name for folder in (work.path / ".millrace").iterdir()] == ["nightly"]
    for flag in ("--streaming", "--region", "--tempLocation"):
        assert f"{flag} has no effect here" in done.stderr


def test_the_pipeline_can_be_on_the_command_line(work):
    assert (
        work.call("--yaml_pipeline", PIPELINE, '--jinja_variables={"word": "hi"}').stdout == "hi\n"
    )


@pytest.mark.parametrize(("word", "status"), [("hi", 0), ("ho", 1)])
def test_tests_can_be_in_a_file_of_their_own(work, word, status):
    work.write("pipeline.yaml", PIPELINE)
    work.write("suite.yaml", "tests: [expected_inputs: [{name: WriteToText, elements: [hi]}]]")
    flags = ("--yaml_pipeline_file=pipeline.yaml", "--tests", "--test_suite=suite.yaml")
    done = work.call(*flags, f"--var=word={word}", status=status)
    assert f"{status} failed" in done.stdout


def test_flags_can_be_named_as_variables(work):
    work.write("pipeline.yaml", PIPELINE)
    done = work.call("run", "pipeline.yaml", "--word", "hi", "--jinja_variable_flags=word,other")
    assert done.stdout == "hi\n"


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--runner=DataflowRunner", "lacks Beam's DataflowRunner"),
        ("--update", "lacks Beam's --update"),
        ("--dataflow_kms_key=key", "no flag `--dataflow_kms_key`"),
        ("--jinja_variables=[]", "give a JSON object"),
        ("--job_name=../up", "names a folder"),
        ("--region", "needs a value"),
    ],
)
def test_other_flags_are_refused_by_name(work, flag, words):
    work.write("pipeline.yaml", PIPELINE)
    assert words in work.refusal("--var", "word=a", flag)


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (
            "{streaming: true, runner: DirectRunner}",
            0,
            "pipeline.yaml:5: `streaming` has no effect",
        ),
        ("{runner: DataflowRunner}", 2, "pipeline.yaml:5: Millrace lacks Beam's DataflowRunner"),
        ("{shuffle_mode: service}", 2, "lacks the pipeline option `shuffle_mode`"),
    ],
)
def test_no_option_is_ignored_unseen(work, options, status, words):
    work.write("pipeline.yaml", f"{PIPELINE}options: {options}\n")
    assert words in work.call("check", "pipeline.yaml", "--var", "word=a", status=status).stderr


@pytest.mark.parametrize(
    ("table", "flags", "written"),
    [
        ("sales.orders", [], "of-file"),
        ("sales.orders", ["--project=of-flag"], "of-flag"),
        ("of-table:sales.orders", ["--project=of-flag"], "of-table"),
    ],
)
def test_the_project_completes_a_tables_name(work, table, flags, written):
    work.write(
        "pipeline.yaml",
        f"""\
        pipeline:
          type: chain
          source: {{type: Create, config: {{elements: [1]}}}}
          sink: {{type: WriteToBigQuery, config: {{table: "{table}"}}}}
        dead_letters: {{type: WriteToBigQuery, config: {{table: "{table}_failed"}}}}
        options: {{project: of-file}}
        """,
    )
    nowhere = dict.fromkeys(
        ("BIGQUERY_EMULATOR_HOST", "BIGQUERY_STORAGE_EMULATOR_HOST"), f"{HOST}:{free_port()}"
    )
    plan = work.call("check", "pipeline.yaml", *flags, env=os.environ | nowhere).stdout
    assert f"{written}:sales.orders " in plan and f"{written}:sales.orders_failed " in plan
