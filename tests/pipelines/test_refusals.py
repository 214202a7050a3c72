"""A wrong pipeline is refused with its file, line and text, before anything is written."""

import random

import pytest

GOOD = """\
pipeline:
  type: chain
  transforms:
    - type: ReadFromJson
      name: Read
      config:
        path: in.jsonl
        schema: id:INT64, runs:INT64, at:TIMESTAMP
        event_time: {field: at, max_delay: 2m}
    - type: Filter
      config:
        keep: runs > 0
    - type: Deduplicate
      config: {key: id}
    - type: Combine
      windowing: {type: fixed, size: 1m}
      config:
        combine: {runs: sum}
    - type: WriteToDuckDB
      config: {path: warehouse.duckdb, table: totals}
"""

# What to replace, with what, and then the line and the words of the refusal.
MISTAKES = [
    ("pipeline:", "pipelin:", 1, "Did you mean `pipeline`?"),
    ("type: chain", "type: chian", 2, "Did you mean `chain`?"),
    ("  transforms:", "  transform:", 3, "Did you mean `transforms`?"),
    ("Deduplicate", "Dedupicate", 13, "Did you mean `Deduplicate`?"),
    ("Deduplicate", "Dedup", 13, "Did you mean `Deduplicate`?"),
    ("ReadFromJson", "ReadFromOracle", 4, "lacks Beam's ReadFromOracle"),
    ("{key: id}", "{keys: id}", 14, "Did you mean `key`?"),
    ("{key: id}", "{key: idd}", 14, "Did you mean `id`?"),
    ("{key: id}", "{}", 14, "needs `key`"),
    ("config: {key: id}", "key: id", 14, "belongs inside the step's `config`"),
    ("{key: id}", "{key: id, key: runs}", 14, "`key` is given twice"),
    ("{key: id}", "{key: {id: 1}}", 14, "not a map"),
    ("runs > 0", "rnus > 0", 12, "Did you mean `runs`?"),
    ("runs > 0", "runs >", 12, "syntax error"),
    ("runs > 0", "runs > {{ least }}", 12, "--var least="),
    ("runs > 0", "'runs > 0", 20, "quote"),
    ("runs:INT64", "runs:INT46", 8, "Did you mean `INT64`?"),
    ("field: at", "field: att", 9, "Did you mean `at`?"),
    ("2m", "2 moons", 9, "not a duration"),
    ("type: fixed", "type: fixd", 16, "Did you mean `fixed`?"),
    ("runs: sum", "runs: summ", 18, "Did you mean `sum`?"),
    ("      name: Read", "\tname: Read", 5, "tab"),
    ("type: chain", "type:\u00a0chain", 2, "no-break space"),
    ("{key: id}", "{key:\u00a0id}", 14, "no-break space"),
    ("pipeline:", "```yaml\npipeline:", 1, "Markdown fence"),
    ("      name: Read", "       name: Read", 5, "indentation"),
    ("      name: Read", "      name: dead_letters", 5, "reserved"),
    ("- type: Filter", "- type: Filter\n      name: Read", 11, "two steps are named `Read`"),
    ("- type: Filter", "- type: Filter\n      input: Read", 11, "reads the one before it"),
    ("  type: chain\n", "", 9, "`Filter` has no input"),
    ("runs > 0", "runs > 0\n        error_handling: {output: bad}", 13, "nothing reads"),
    ("runs > 0", "runs > 0\n        language: java", 13, "lacks Beam's `java`"),
    ("size: 1m", "size: 1m, allowed_lateness: 1h", 20, "count events twice"),
    ("totals}\n", "totals}\nproviders: [{type: maven}]\n", 21, "lacks Beam's `maven` providers"),
    ("totals}\n", "totals}\ndead_letters: {type: Filter}\n", 21, "must be a sink"),
    ("totals}\n", "totals}\n---\npipeline: {}\n", 22, "second YAML document"),
]


@pytest.fixture(autouse=True)
def events(work):
    work.write("in.jsonl", [{"id": 1, "runs": 4, "at": "2026-03-20T10:00:00Z"}])


def assert_untouched(work):
    assert sorted(file.name for file in work.path.iterdir()) == ["in.jsonl", "pipeline.yaml"]


@pytest.mark.parametrize(("right", "wrong", "line", "words"), MISTAKES)
def test_a_mistake_is_shown_at_its_line(work, right, wrong, line, words):
    text = GOOD.replace(right, wrong)
    work.write("pipeline.yaml", text.encode())
    refusal = work.refusal()
    assert f"pipeline.yaml:{line}: " in refusal
    assert words in refusal
    assert text.splitlines()[line - 1].strip() in refusal
    assert_untouched(work)


def test_a_glob_that_matches_nothing_stops_a_run_but_not_a_check(work):
    work.write("pipeline.yaml", GOOD.replace("in.jsonl", "{{ day }}/*.jsonl"))
    work.call("check", "pipeline.yaml", "--var", "day=monday")
    assert "pipeline.yaml:7: no file matches `monday/*.jsonl`" in work.refusal(
        "--var", "day=monday"
    )


def test_the_culprit_is_underlined(work):
    work.write("pipeline.yaml", GOOD.replace("config: {key: id}", "config: {key: [id, żółw]}"))
    quoted, marks = work.refusal().splitlines()[-2:]
    assert quoted[marks.index("^") : len(marks)] == "żółw"


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ("{type: WriteToJson, input: Raed, config: {path: out/}}", "Did you mean `Read`?"),
        ("{type: WriteToJson, input: Read.bad, config: {path: out/}}", "has no output `bad`"),
        ("{type: Filter, input: Read, config: {keep: 'true'}}", "would be lost"),
        (
            "{type: Flatten, name: A, input: [Read, B]}, {type: Flatten, name: B, input: A}",
            "cycle: A -> B -> A",
        ),
        (
            "{type: WriteToJson, name: W, input: Read, config: {path: out/}},"
            "{type: Flatten, input: W}",
            "`W` is a sink",
        ),
    ],
)
def test_wrong_wiring(work, steps, words):
    read = "{type: ReadFromJson, name: Read, config: {path: in.jsonl}}"
    work.write("pipeline.yaml", f"pipeline:\n  transforms: [{read},\n    {steps}]\n")
    refusal = work.refusal()
    assert "pipeline.yaml:3: " in refusal and words in refusal
    assert_untouched(work)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "there is no pipeline here"),
        (b"just words", "there is no pipeline here"),
        (GOOD.encode("utf-16-le"), "Save the file as UTF-8"),
        (b"# caf\xe9\n" + GOOD.encode(), "pipeline.yaml:1: this is not UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_that_are_no_pipeline(work, content, words):
    work.write("pipeline.yaml", content)
    assert words in work.refusal()


def test_a_missing_file_is_named(work):
    assert "cannot read pipeline.yaml: No such file" in work.refusal()


def test_a_randomly_damaged_file_is_accepted_or_refused_with_a_place(work):
    dice = random.Random(1)
    for _ in range(25):
        start = dice.randrange(len(GOOD))
        damage = dice.choice(["", "\n", "- ", ": ", "{{", "*x", "&x ", "? ", *"'\"[]{},#|>!%\t"])
        text = GOOD[:start] + damage + GOOD[start + dice.randrange(6) :]
        work.write("pipeline.yaml", text.encode())
        checked = work.call("check", "pipeline.yaml", status=None)
        refused = checked.returncode == 2 and checked.stderr.startswith("error: pipeline.yaml:")
        assert checked.returncode == 0 or refused, text + checked.stderr
    assert_untouched(work)
