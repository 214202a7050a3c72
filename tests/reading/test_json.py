import json
import os
import random
from decimal import Decimal

import pytest
from support.reading import read, read_json
from support.workspace import public_data


def test_a_broken_record_is_one_dead_letter_with_its_bytes_and_line(work):
    broken = [
        b'{"id": 1, "name": "cut',
        b'{"id": 1,}',
        b'{, "id": 1}',
        b'{"name": "a", "id": 1, "name": "b"{"id": 2}',
        b'{"id": NaN}',
        b'{"id": 01}',
        b"{'id': 1}",
        b'{"id": 1} {"id": 2}',
        b'{"id": 1, "other": [1, 2}',
        b'{"id": 1, "name": "\\x"}',
        b'{"id": 1, "name": "a\tb"}',
        b'{"id": 1, "flag": truely}',
        b"[1]",
        b"plain words",
    ]
    lines = [line for n, bad in enumerate(broken) for line in (b'{"id": %d}' % n, bad, b"")]
    got = read_json(work, b"\n".join(lines), schema="id:INT64, name:STRING, flag:BOOL")
    assert got.column("id") == list(range(len(broken)))
    assert [(each.raw, each.position, each.kind, each.source) for each in got.letters] == [
        (bad, 3 * n + 2, "malformed", "in.jsonl") for n, bad in enumerate(broken)
    ]
    assert "cut short" in got.letters[0].reason


def test_text_survives_any_locale_and_bad_bytes_are_kept(work):
    bad = b'{"s": "a\xffb"}'
    work.write("in.jsonl", '{"s": "żółw"}\n'.encode() + bad + b'\n{"s": "\\ud83d\\ude00"}\n')
    environment = {"env": {**os.environ, "LC_ALL": "C"}}
    got = read(work, "ReadFromJson", path="in.jsonl", schema="s:STRING", run=environment)
    assert got.column("s") == ["żółw", "😀"]
    assert [letter.raw for letter in got.letters] == [bad]
    assert "byte 9 of the record is not UTF-8" in got.letters[0].reason


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("as_array", [True, False])
def test_arrays_and_pretty_printed_objects_are_records(work, indent, as_array):
    records = [{"id": n, "note": '}],{"', "tags": [n]} for n in range(3)]
    values = [records] if as_array else records
    text = "\n".join(json.dumps(value, indent=indent) for value in values)
    assert read_json(work, text.encode()).rows == records


@pytest.mark.parametrize("indent", [None, 1])
def test_brackets_and_quotes_in_random_text_do_not_end_a_record(work, indent):
    dice = random.Random(9)

    def text():
        return "".join(dice.choices('{}[]",:\\\n é|zzzzzzzz', k=dice.randrange(30)))

    records = [{"a": text(), "b": {"c": [text() for _ in range(n % 3)]}} for n in range(3000)]
    content = json.dumps(records, indent=indent, ensure_ascii=False).encode()
    assert read_json(work, content, schema="a, b:STRUCT<c ARRAY<STRING>>").rows == records


def test_a_lost_quote_or_brace_in_an_array_spoils_only_its_record(work):
    whole = '{"id": 1, "note": "' + "x" * 20 + '"}'
    broken = [f'{{"id": 2, "note": "{"x" * size}{end}' for size in range(9) for end in (":", '"')]
    lines = ["[", *(line for each in broken for line in (each, whole + ",")), whole, "]"]
    got = read_json(work, "\n".join(lines), schema="id:INT64, note")
    assert got.column("id") == [1] * (len(broken) + 1)
    assert [letter.raw.decode() for letter in got.letters] == broken


@pytest.mark.parametrize(
    ("above", "below"), [(["// Exported today"], []), (["```json"], ["```"])], ids=["note", "fence"]
)
def test_a_remark_above_an_array_costs_only_itself(work, above, below):
    records = [{"id": 1}, {"id": 2}]
    got = read_json(work, "\n".join([*above, json.dumps(records, indent=2), *below]))
    assert got.rows == records
    assert [letter.raw.decode() for letter in got.letters] == above + below


def test_files_that_were_joined_may_each_have_had_a_byte_order_mark(work):
    got = read_json(work, '\ufeff{"a": 1}\n\ufeff{"a": 2.5}\n\ufeff\ufeff{"a": 3}\n')
    assert got.column("a") == [1, 2.5]
    assert got.reasons() == ["the record does not begin with `{`"]


@pytest.mark.parametrize("mode", ["count", "keep", "dead_letter"])
def test_unknown_fields(work, mode):
    records = [{"id": 1}, {"id": 2, "geo": {"lat": 1, "alt": [3]}, "note": "x"}]
    got = read_json(work, records, schema="id:INT64, geo:STRUCT<lat INT64>", unknown_fields=mode)
    if mode == "count":
        assert got.counts == {"unknown field geo.alt": 1, "unknown field note": 1}
    elif mode == "keep":
        assert got.column("unknown_fields") == [None, '{"geo.alt":[3],"note":"x"}']
    else:
        assert got.column("id") == [1]
        assert "no field `geo.alt`" in got.letters[0].reason


def test_an_unknown_field_is_checked_though_it_is_not_kept(work):
    values = '0 7 -7 1.5 2e3 2E3 1234567890123456 00 07 7. 7e 7x 7: 7/ - "é" "\\n" "\\x" "a'.split()
    places = [
        '{"id":1,"u":%s}',
        '{"u":%s ,"id":1}',
        '{"u":[%s,1]}',
        '{"u":{"v":%s}}',
        '{"u":{%s:1}}',
    ]
    lines = [(place % value).encode() for place in places for value in values]
    got = read_json(work, b"\n".join(lines), schema="id:INT64", unknown_fields="count")
    good = [line for line in lines if is_strict_object(line)]
    assert [letter.raw for letter in got.letters] == [line for line in lines if line not in good]
    assert got.counts == {"unknown field u": len(good)}


def test_nesting_has_a_limit(work):
    lines = [b'{"v": %s}' % (b"[" * depth + b"]" * depth) for depth in (127, 128, 500_000)]
    got = read_json(work, b"\n".join(lines), schema="v:JSON")
    assert len(got.rows) == 1
    assert ["nested more than 128 deep" in reason for reason in got.reasons()] == [True, True]


@pytest.mark.parametrize("size", [2_000, 5_000_000])
def test_a_record_past_the_size_limit_costs_only_itself(work, size):
    records = [{"s": "a"}, {"s": "x" * size}, {"s": "b"}, {"s": []}]
    got = read_json(work, records, schema="s:STRING", max_record_size="1KiB")
    assert got.column("s") == ["a", "b"]
    assert [letter.position for letter in got.letters] == [2, 4]
    assert got.letters[0].raw == json.dumps(records[1]).encode()[:1024]
    assert "max_record_size" in got.letters[0].reason


def random_record(dice):
    def text():
        return "".join(dice.choices('ab "\\\n{}[],:é😀', k=dice.choice([0, 1, 7, 15, 16, 17, 40])))

    def number():
        return dice.choice([1, -1]) * dice.randrange(10 ** dice.randrange(1, 19))

    members = [
        ("n", number()),
        ("a_name_that_is_longer_than_thirty_two_bytes", "x" * dice.randrange(40)),
        ("s", text()),
        ("ok", dice.choice([True, False, None])),
        ("items", [{"n": number()} for _ in range(dice.randrange(3))]),
        ("extra", {text(): [1.5e-7, None, {}]}),
    ]
    return dict(dice.sample(members, dice.randrange(len(members) + 1)))


def is_strict_object(line):
    try:
        value = json.loads(line.decode(), parse_constant=int)
        json.dumps(value, ensure_ascii=False).encode()  # Refuses half of a surrogate pair.
    except ValueError:
        return False
    return isinstance(value, dict)


def test_random_and_damaged_records_agree_with_python(work):
    dice = random.Random(1)
    lines = [b"{}"]
    for _ in range(20_000):
        separators = dice.choice([(",", ":"), (", ", ": "), (" ,\t", " : ")])
        ascii_only = dice.random() < 0.5
        line = json.dumps(random_record(dice), separators=separators, ensure_ascii=ascii_only)
        line = bytearray(line.encode())
        if dice.random() < 0.4:
            at = dice.randrange(1, len(line))
            insert = dice.choices(b'"\\{}[],:0-.e \x00\xff', k=dice.randrange(2))
            line[at : at + dice.choice([0, 1, 1, 999])] = insert
        lines.append(bytes(line))
    names = ["n", "a_name_that_is_longer_than_thirty_two_bytes", "s", "ok", "items"]
    types = ["INT64", "STRING", "STRING", "BOOL", "ARRAY<STRUCT<n INT64>>"]
    schema = ", ".join(map(":".join, zip(names, types, strict=True)))
    got = read_json(work, b"\n".join(lines), schema=schema, unknown_fields="count")

    malformed = [letter.raw for letter in got.letters if letter.kind == "malformed"]
    assert malformed == [line for line in lines if not is_strict_object(line)]
    refused = {letter.position - 1: letter for letter in got.letters}
    assert all("which" in each.reason for each in refused.values() if each.kind == "invalid")
    kept = [
        json.loads(line, parse_float=Decimal) for n, line in enumerate(lines) if n not in refused
    ]
    for row, record in zip(got.rows, kept, strict=True):
        if record.get("items"):
            record["items"] = [{"n": item.get("n")} for item in record["items"]]
        assert row == {name: record.get(name) for name in names}


def test_every_document_of_the_json_test_suite_is_kept_as_it_is(work):
    texts = [file.read_bytes() for file in sorted(public_data("jsontestsuite").glob("y_*.json"))]
    lines = [b'{"v": %s}' % text.replace(b"\n", b" ") for text in texts]
    got = read_json(work, b"\n".join(lines), schema="v:JSON")
    assert [json.loads(text or "null") for text in got.column("v")] == list(map(json.loads, texts))


@pytest.mark.parametrize("indent", [None, 2])
def test_a_record_with_none_of_the_fields_is_no_row_of_nulls(work, indent):
    text = json.dumps({"data": [{"id": 1}]}, indent=indent) + '\n{}\n{"id": null, "x": 1}\n'
    got = read_json(work, text, schema="id:INT64")
    assert got.column("id") == [None, None]
    assert ["none of the schema's fields" in reason for reason in got.reasons()] == [True]
    (work.path / "warehouse.duckdb").unlink()
    assert len(read_json(work, text, schema="id:INT64", unknown_fields="count").rows) == 3
