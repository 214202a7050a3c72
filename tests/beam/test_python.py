"""`language: python`."""

import json
import os
import random
import signal

import pytest
from support import every_type
from support.rows import read, refused, through
from support.workspace import eventually, step, to_table


def python(**fields):
    return step("MapToFields", language="python", fields=fields)


def test_every_type_comes_back_as_it_went(work):
    dice = random.Random(1)
    records = [every_type.random_record(dice, number) for number in range(200)]
    plain = through(work, every_type.SCHEMA, records, order="id").rows
    (work.path / "warehouse.duckdb").unlink()
    copies = {name: {"callable": f"lambda row: row.{name}"} for name in plain[0]}
    got = through(work, every_type.SCHEMA, records, python(**copies), order="id")
    assert (got.rows, got.reasons) == (plain, [])


TYPES = [
    ("n / 2", "FLOAT64", 1.5),
    ("n // 2", "INT64", 1),
    ("n if n > 5 else 0.5", "FLOAT64", 0.5),
    ("n if n > 5 else None", "INT64", None),
    ("[word.upper() for word in s.split()]", "ARRAY<STRING>", ["A", "B"]),
    ("{'n': n, 'odd': n % 2 == 1}", "STRUCT<n INT64, odd BOOL>", {"n": 3, "odd": True}),
    ("{s: n}", "STRING", '{"a b": 3}'),
    ({"callable": "len"}, "INT64", 3),
    ("next(iter([n]))", "INT64", 3),
    ({"callable": "import statistics\nlambda row: statistics.median([row.n, 2])"}, "FLOAT64", 2.5),
    ("at.date()", "DATE", "2026-03-20"),
    ("float('inf') > n", "BOOL", True),
    ({"callable": "import math\nlambda row: math.floor(row.n / 2)"}, "INT64", 1),
    ({"callable": "def f(row) -> int:\n  return eval('7')"}, "INT64", 7),
    ({"callable": "def f(r):\n  all = []\n  all.append(r.n)\n  return all"}, "ARRAY<INT64>", [3]),
    ({"expression": "eval('2')", "output_type": "number"}, "FLOAT64", 2),
    ({"path": "udf.py", "name": "twice"}, "INT64", 6),
]


def test_a_result_has_the_type_that_its_code_shows(work):
    work.write("udf.py", "def twice(row):\n  return 2 * row.n\ndef other(row):\n  return ''\n")
    fields = {f"f{place}": code for place, (code, _, _) in enumerate(TYPES)}
    record = {"n": 3, "s": "a b", "at": "2026-03-20T10:00:00Z"}
    got = through(work, "n:INT64, s:STRING, at:TIMESTAMP", [record], python(**fields))
    assert list(got.rows[0].values()) == [value for _, _, value in TYPES]
    checked = work.call("check", "pipeline.yaml")
    assert ", ".join(f"f{place}:{each[1]}" for place, each in enumerate(TYPES)) in checked.stdout
    assert checked.stderr.count("`MapToFields` runs Python a row at a time") == 1


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ({"expression": "at", "output_type": "DATE"}, "datetime, where DATE is expected"),
        ("2**53 + n if n else 0.5", "more digits than a FLOAT64 holds"),
    ],
)
def test_a_result_is_not_cut_down_to_its_type(work, code, words):
    record = {"n": 1, "at": "2026-03-20T10:00:00Z"}
    got = through(work, "n:INT64, at:TIMESTAMP", [record], python(value=code))
    assert got.rows == [] and words in got.reasons[0]


def test_a_result_that_is_json_has_no_python_spellings(work):
    record = {"s": "k", "at": "2026-03-20T10:00:00Z"}
    code = "{s: [{1}, map(int, '2'), b'x', at]}"
    [row] = through(work, "s:STRING, at:TIMESTAMP", [record], python(value=code)).rows
    assert json.loads(row["value"]) == {"k": [[1], [2], "eA==", "2026-03-20T10:00:00+00:00"]}


def test_checking_calls_none_of_the_users_functions(work):
    code = "seen = []\ndef f(row):\n  seen.append(open('called', 'w').name)\n  return len(seen)"
    work.pipeline(read(work, "n:INT64", [{}]), python(count={"callable": code}), to_table("out"))
    work.call("check", "pipeline.yaml")
    assert not (work.path / "called").exists()
    work.run()
    assert work.rows("FROM out") == [(1,)]


def test_a_failure_is_a_dead_letter_of_its_own_row(work):
    records = [{"n": n} for n in (-1, 1, 0, None, 64, 2)]
    keep = step("Filter", language="python", keep="n != -1")
    got = through(work, "n:INT64", records, keep, python(n="n", a="4 // n", b="2 ** n"))
    assert got.rows == [{"n": 1, "a": 4, "b": 2}, {"n": 2, "a": 2, "b": 4}]
    kinds = [reason.partition("(")[0] for reason in got.reasons]
    assert kinds == ["ZeroDivisionError", "TypeError", "OverflowError"]


def test_a_type_that_the_code_does_not_show_is_noted_and_never_forced(work):
    parse = python(value={"callable": "import json\nlambda row: json.loads(row.s)"})
    got = through(work, "s:STRING", [{"s": '"a"'}, {"s": "1"}], parse)
    assert got.column("value") == ["a"]
    assert "of the type int" in got.reasons[0] and "`output_type`" in got.reasons[0]
    assert "taken to be STRING" in work.call("check", "pipeline.yaml").stderr


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("rnus + 1", "Did you mean `runs`?"),
        ("runs +", "not valid Python"),
        ({"callable": "import no_such_module\nlambda row: 1"}, "no module `no_such_module`"),
        ({"callable": "x = 1"}, "gives no function"),
        ({"path": "missing.py", "name": "f"}, "no file `missing.py`"),
        ({"expression": "1", "callable": "str"}, "give one of"),
    ],
)
def test_wrong_code_is_refused_at_its_line(work, code, words):
    refusal = refused(work, "runs:INT64", python(x=code))
    assert words in refusal and "pipeline.yaml:" in refusal


def test_a_variable_stays_text(work):
    value = "'\"\n+ exit() \\ {x}"
    fields = python(bare="{{ v }}", quoted="'<{{ v }}>'", f='f"{n}{{ v }}"', more="n + {{ k }}")
    flags = ("--var", f"v={value}", "--var", "k=2")
    got = through(work, "n:INT64", [{"n": 1}], fields, flags=flags)
    assert got.rows == [{"bare": value, "quoted": f"<{value}>", "f": f"1{value}", "more": 3}]
    assert work.call("check", "pipeline.yaml", *flags).stderr.count("is taken as text") == 1


def test_what_python_prints_stays_out_of_the_results(work):
    work.pipeline(
        read(work, "n:INT64", [{"n": 1}]),
        python(n={"expression": "print('hello') or n", "output_type": "integer"}),
        step("WriteToJson", path="-"),
    )
    done = work.call("run", "pipeline.yaml")
    assert json.loads(done.stdout) == {"n": 1} and "hello" in done.stderr


def test_only_a_pipeline_with_python_needs_it(work):
    without = {"env": os.environ | {"MILLRACE_PYTHON": str(work.path / "absent")}}
    work.pipeline(read(work, "n:INT64", [{}]), python(m="n"), to_table("out"))
    work.call("check", "pipeline.yaml", **without)
    work.pipeline(read(work, "n:INT64", [{}]), python(m="n + 1"), to_table("out"))
    assert "MILLRACE_PYTHON" in work.call("check", "pipeline.yaml", status=2, **without).stderr


def test_a_job_whose_python_dies_fails_and_then_resumes(work):
    code = "import os\nlambda row: row.n if os.path.exists('mended') else os._exit(1)"
    fields = python(n={"callable": code, "output_type": "integer"})
    work.pipeline(read(work, "n:INT64", [{"n": 1}, {"n": 2}]), fields, to_table("out"))
    assert "Python ended" in work.call("run", "pipeline.yaml", status=1).stderr
    work.write("mended", "")
    work.run()
    assert work.rows("FROM out ORDER BY n") == [(1,), (2,)]


def test_ctrl_c_lets_python_finish_its_batch(work):
    code = """\
import os, time
def f(row):
  open('started', 'w').close()
  while not os.path.exists('go'): time.sleep(0.01)
  return row.n"""
    source = read(work, "n:INT64", [{"n": 1}], watch=True)
    work.pipeline(source, python(n={"callable": code}), to_table("out"))
    job = work.start("run", "pipeline.yaml", start_new_session=True)
    eventually((work.path / "started").exists)
    os.killpg(job.pid, signal.SIGINT)
    work.write("go", "")
    assert job.wait() == 0
    assert work.rows("FROM out") == [(1,)]


@pytest.mark.parametrize("language", ["python", "sql"])
def test_combine_takes_an_expression(work, language):
    records = [{"a": 6, "b": 2}, {"a": 1, "b": 0}, {"a": 8, "b": 2}]
    total = step("Combine", language=language, combine={"t": {"value": "a // b", "fn": "sum"}})
    got = through(work, "a:INT64, b:INT64", records, total)
    assert got.rows == [{"t": 7}] and len(got.reasons) == 1


def test_beams_top_can_be_reversed(work):
    top = {
        "type": "apache_beam.transforms.combiners.TopCombineFn",
        "config": {"n": 2, "reverse": True},
    }
    least = step("Combine", language="python", combine={"least": {"value": "n", "fn": top}})
    assert through(work, "n:INT64", [{"n": n} for n in (3, 1, 2)], least).column("least") == [
        [1, 2]
    ]


def test_an_edit_to_a_file_of_python_makes_a_new_run(work):
    source = step("Create", elements=[1])
    mapped = python(n={"path": "udf.py", "name": "f"})
    work.pipeline(source, mapped, step("WriteToJson", path="-"))
    for factor in (2, 3):
        work.write("udf.py", f"def f(row):\n  return {factor} * row.element\n")
        assert json.loads(work.call("run", "pipeline.yaml").stdout) == {"n": factor}


DAYS = [{"day": "2026-03-20"}, {"day": "2026-03-21"}]
ON_THE_20TH = step("Filter", name="Pick", language="python", keep="day == '2026-03-20'")


@pytest.mark.parametrize(
    "source",
    [
        step("Create", elements=DAYS),
        step("ReadFromJson", path="days.jsonl"),
        step("ReadFromCsv", path="days.csv"),
    ],
)
def test_a_date_that_no_schema_declares_is_text_as_in_beam(work, source):
    work.write("days.jsonl", DAYS)
    work.write("days.csv", "day\n2026-03-20\n2026-03-21\n")
    work.pipeline(source, ON_THE_20TH, step("WriteToJson", path="-"))
    assert json.loads(work.call("run", "pipeline.yaml").stdout) == DAYS[0]


@pytest.mark.parametrize("mocks", ["mock_outputs: [{name: Create", "mock_inputs: [{name: Pick"])
def test_a_date_in_a_mock_is_text_too(work, mocks):
    work.pipeline(step("Create", elements=[]), ON_THE_20TH)
    with open(work.path / "pipeline.yaml", "a") as file:
        expected = f"expected_outputs: [{{name: Pick, elements: {DAYS[:1]}}}]"
        file.write(f"tests: [{{{mocks}, elements: {DAYS}}}], {expected}}}]")
    assert "1 passed" in work.call("test", "pipeline.yaml").stdout


@pytest.mark.parametrize("option", [{"infer_times": True}, {"event_time": "day"}])
def test_a_source_can_ask_for_dates(work, option):
    work.pipeline(step("Create", elements=DAYS, **option), python(n="day.day"), to_table("out"))
    work.run()
    assert work.rows("FROM out ORDER BY n") == [(20,), (21,)]
