import csv
import io

from support.letters import send_letters_to
from support.reading import read
from support.workspace import step, to_table

FORMULAS = ["=1+1", "+1", "-2+3", "@SUM(A1)", "\t=1", " =1", "\uff1d1", '=A1&",x"']
PLAIN = ["Zoë", "a=b", "x;=1+1"]


def write(work, sink):
    work.write("in.jsonl", [{"=text": text, "n": -1.5} for text in FORMULAS + PLAIN])
    work.pipeline(step("ReadFromJson", path="in.jsonl"), sink)
    work.run()


def assert_fit_for_a_spreadsheet(text):
    assert text.startswith("\ufeff")
    assert list(csv.reader(io.StringIO(text[1:]))) == [
        ["'=text", "n"],
        *(["'" + formula, "-1.5"] for formula in FORMULAS),
        *([plain, "-1.5"] for plain in PLAIN),
    ]
    assert '"x;=1+1"' in text


def test_a_file_for_a_spreadsheet_keeps_formulas_as_text(work):
    write(work, step("WriteToCsv", path="out/rows", spreadsheet=True))
    (file,) = work.path.glob("out/rows*")
    assert_fit_for_a_spreadsheet(file.read_text())


def test_so_does_an_answer_for_a_spreadsheet(work):
    write(work, to_table("records"))
    answer = work.call("sql", "warehouse.duckdb", "FROM records", "--format", "spreadsheet")
    assert_fit_for_a_spreadsheet(answer.stdout)


def test_plain_csv_alters_nothing(work):
    write(work, step("WriteToCsv", path="out/rows"))
    assert read(work, "ReadFromCsv", path="out").column("=text") == FORMULAS + PLAIN


def test_dead_letters_are_never_altered(work):
    work.pipeline(step("Create", elements=[1]), to_table("records"))
    send_letters_to(work, step("WriteToCsv", path="dead/", spreadsheet=True))
    assert "Leave out `spreadsheet`" in work.refusal()
