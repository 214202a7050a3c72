import gzip
import json
import random
import shlex

import pytest
import yaml
from services.bigquery import PROJECT


def init(work, *words):
    """Returns the config of each step that it writes, by type."""
    work.call("init", *words)
    written = yaml.safe_load((work.path / "pipeline.yaml").read_text())
    return {step["type"]: step["config"] for step in written["pipeline"]["transforms"]}


def table_from(work, name, content, table="things"):
    work.write(name, content)
    init(work, name)
    assert work.run()["dead_letters"].get("invalid", 0) == 0
    return work.sql(f"FROM {table} ORDER BY ALL")


@pytest.fixture
def deliveries(work):
    """120 deliveries, 3 of them twice, and a broken line."""
    faults = ("--invalid", 0, "--duplicates", 3, "--malformed", 1)
    return work.write("deliveries.jsonl", work.call("generate", "deliveries", *faults).stdout)


@pytest.mark.parametrize("route", ["files-to-duckdb", "files-to-parquet"])
def test_the_commands_that_it_suggests_lead_to_a_table(work, deliveries, route):
    told = work.call("init", "deliveries.jsonl", "--template", route).stderr
    assert "Event time: `event_ts`. Id: `delivery_id`." in told and "1 bad record" in told
    commands = [shlex.split(line)[1:] for line in told.splitlines() if line.startswith("  ")]
    preview, run, query = (work.call(*words) for words in commands)
    assert "Deduplicate: 120 rows" in preview.stdout
    assert "124 records read, 3 duplicates, 1 dead letter" in run.stderr
    assert len(query.stdout.splitlines()) == 12


def test_a_second_run_replaces_the_table_and_keeps_the_dead_letters_apart(work, deliveries):
    init(work, "deliveries.jsonl")
    work.run()
    work.run("--fresh")
    assert work.rows("SELECT count(*), typeof(min(event_ts)) FROM deliveries") == [
        (120, "TIMESTAMP")
    ]
    assert work.rows("SELECT kind FROM dead_letters") == [("malformed",)]


def test_it_overwrites_neither_a_pipeline_nor_a_warehouse(work, deliveries):
    work.write("warehouse.duckdb", "mine")
    assert init(work, "deliveries.jsonl")["WriteToDuckDB"]["path"] == "warehouse_2.duckdb"
    assert "--output" in work.call("init", "deliveries.jsonl", status=2).stderr
    printed = work.call("init", "deliveries.jsonl", "--output", "-").stdout
    assert printed == (work.path / "pipeline.yaml").read_text()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("things.json", '[\n {"n": 1, "s": "a"},\n {"n": 2, "s": "b"}\n]'),
        ("things.dat", "n|s\n1|a\n2|b\n"),
        ("things.csv.gz", gzip.compress(b"\xef\xbb\xbfn;s\r\n1;a\r\n2;b\r\n", mtime=0)),
    ],
    ids=["array", "unnamed", "packed"],
)
def test_it_tells_the_format(work, name, content):
    assert table_from(work, name, content) == [{"n": 1, "s": "a"}, {"n": 2, "s": "b"}]


@pytest.mark.parametrize(
    ("encoding", "flags"),
    [("utf-8-sig", ()), ("utf-16", ()), ("cp1252", ("--encoding", "windows-1252"))],
)
@pytest.mark.parametrize(
    "text",
    ["größe\tort\r1\tKöln\r", '{"größe": 1, "ort": "Köln"}\r\n'],
    ids=["table", "json"],
)
def test_it_reads_a_sample_in_any_encoding(work, text, encoding, flags):
    work.write("things.txt", text.encode(encoding))
    init(work, "things.txt", *flags)
    work.run()
    assert work.sql("FROM things") == [{"größe": 1, "ort": "Köln"}]


def test_it_names_a_column_that_a_few_odd_values_keep_as_text(work):
    work.write("things.csv", "n,runs\n" + "1,4\n" * 9 + "2,absent\n")
    assert '`runs` is read as text: "absent"' in work.call("init", "things.csv").stderr


def test_parquet_and_logs(work):
    work.call("sql", ":memory:", "COPY (SELECT 1 AS id, [1.5] AS xs) TO 'things.parquet'")
    init(work, "things.parquet")
    work.run()
    assert work.sql("FROM things") == [{"id": 1, "xs": [1.5]}]
    (work.path / "pipeline.yaml").unlink()
    work.write("app.log", "[12:00] up, well\n[12:01] down, alas\n")
    assert "ReadFromText" in init(work, "app.log")


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["03/04/2026", "20/04/2026"], ["2026-04-03", "2026-04-20"]),
        (["03/04/2026", "04/20/2026"], ["2026-03-04", "2026-04-20"]),
        (["1.234,5", "2,25"], [1234.5, 2.25]),
        (["1,234.5", "2.25"], [1234.5, 2.25]),
        (["NA", "2,5"], [None, 2.5]),
        (["007", "NA"], ["007", "NA"]),
        (["1774000800123", "1774000801000"], ["2026-03-20T10:00:00.123Z", "2026-03-20T10:00:01Z"]),
    ],
)
def test_it_sets_the_options_that_the_values_call_for(work, cells, values):
    lines = "".join(f"{n};{cell}\n" for n, cell in enumerate(cells))
    assert [row["at"] for row in table_from(work, "things.csv", "n;at\n" + lines)] == values


@pytest.mark.parametrize(("cell", "option"), [("03/04/2026", "dayfirst"), ("1,234", "decimal")])
def test_a_value_with_two_readings_stays_text(work, cell, option):
    assert table_from(work, "things.csv", f"n;v\n1;{cell}\n") == [{"n": 1, "v": cell}]
    assert f"# {option}: " in (work.path / "pipeline.yaml").read_text()


@pytest.mark.parametrize(
    "line",
    [
        '::1 - - [20/Mar/2026:13:55:36 +0000] "GET /" 200 "Mozilla (KHTML, like Gecko)"',
        "2026-03-20 10:00:00,123 INFO started",
        "Mar 20 10:00:00 host sshd: one; two",
    ],
)
def test_a_log_is_lines_whatever_its_name(work, line):
    lines = [f"{line} {n}" for n in range(3)]
    assert table_from(work, "things", "\n".join(lines)) == [{"line": each} for each in lines]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("1,a\n2,b\n", [(1, "a"), (2, "b")]),
        ("ann,red\nbob,red\n", [("ann", "red"), ("bob", "red")]),
    ],
)
def test_a_table_without_a_header_keeps_its_first_row(work, text, rows):
    work.write("things.csv", text)
    assert "--no-header" in work.call("init", "things.csv", "--output", "-").stderr
    init(work, "things.csv", "--no-header")
    work.run()
    assert work.rows("SELECT column_1, column_2 FROM things ORDER BY ALL") == rows


@pytest.mark.parametrize(("short", "rows"), [(1, 4), (3, 7)])
def test_short_records_are_rows_if_they_are_usual(work, short, rows):
    text = "n,name,until\n" + "1,a,2026-03-20\n" * 4 + "2,b\n" * short
    assert len(table_from(work, "things.csv", text)) == rows


def test_namibia_is_not_null(work):
    rows = table_from(work, "things.csv", "code,gdp\nFR,NA\nNA,0.1\n")
    assert rows == [{"code": "FR", "gdp": "NA"}, {"code": "NA", "gdp": "0.1"}]
    assert "list it in `na_values`" in (work.path / "pipeline.yaml").read_text()


@pytest.mark.parametrize("name", ["data", '3166-1 "`{{ x }}'])
def test_a_list_inside_one_object_gives_a_row_for_each_item(work, name):
    items = [{"n": 1, "it's": "a"}, {"n": 2, "it's": None}]
    rows = table_from(work, "things.json", json.dumps({"page": 7, name: items}, indent=1))
    assert rows == [{"page": 7} | item for item in items]


def test_a_type_holds_values_from_far_into_the_file(work):
    work.write("things.csv", "n,v\n" + "123456789,1\n" * 150_000 + "1,0.5\n")
    assert "v:FLOAT64" in init(work, "things.csv")["ReadFromCsv"]["schema"]


@pytest.mark.parametrize(
    ("rows", "key"),
    [
        ([{"customer_id": n, "order_id": n} for n in range(3)], "order_id"),
        ([{"ticketId": n} for n in range(200)], "ticketId"),
        ([{"customer_id": n} for n in range(3)], None),
        ([{"id": 1, "v": 1}, {"id": 1, "v": 2}], None),
        ([{"id": 1}, {"id": None}], None),
    ],
    ids=["its own", "many", "by chance", "versions", "missing"],
)
def test_it_drops_rows_only_by_a_sure_id(work, rows, key):
    work.write("orders.jsonl", rows)
    assert init(work, "orders.jsonl").get("Deduplicate", {}).get("key") == key


@pytest.mark.parametrize(("files", "extent"), [(30, "all 30"), (300, "the first 256")])
def test_a_sample_spans_many_small_files(work, files, extent):
    for n in range(files):
        work.write(f"Umsätze/2026/{n:03}.csv", f"n,v\n{n},1\n")
    assert init(work, "Umsätze/2026/*.csv")["WriteToDuckDB"]["table"] == "umsätze"
    assert f"From {extent} rows" in (work.path / "pipeline.yaml").read_text()


def test_the_event_time_is_a_field_that_every_row_has(work):
    day, time = "2026-03-20", "2026-03-20T10:00:00Z"
    row = {"day": day, "event_end": time, "started": time}
    work.write("things.jsonl", [row, row | {"event_end": None}])
    assert init(work, "things.jsonl")["ReadFromJson"]["event_time"] == "started"


@pytest.mark.parametrize("seed", range(6))
def test_any_names_stay_text(work, seed):
    pieces = [
        "a",
        "b c",
        ": ",
        " #",
        "'",
        '"',
        "{{ x }}",
        "{% x %}",
        "\n",
        "é",
        ",",
        "<",
        "\\",
        "`",
    ]
    chance = random.Random(seed)
    one, two, three = (f"{''.join(chance.sample(pieces, 3))}{n}" for n in range(3))
    row = {one: 1, two: {three: [True]}, f"{three} id": 5, f"{one} at": "2026-03-20T10:00:00Z"}
    name = f"{''.join(chance.sample(pieces, 3))}/things.jsonl".replace("\\", "")
    assert table_from(work, name, [row]) == [row]


def test_mixed_values_are_json(work):
    rows = table_from(work, "things.jsonl", [{"n": 1, "v": [1]}, {"n": 2, "v": {"a": 1}}])
    assert [json.loads(row["v"]) for row in rows] == [[1], {"a": 1}]


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ((), "name a sample file, or a --template"),
        (("nothing.csv",), "nothing.csv"),
        (("empty.csv",), "is empty"),
        (("book.xlsx",), "save it as CSV"),
        (("legacy.csv",), "--encoding NAME"),
        (("legacy.csv", "--encoding", "klingon"), "klingon"),
        (("--template", "kafka-to-duckdb", "--encoding", "latin-1"), "name one"),
        (("--template", "kafka-to-duck"), "Did you mean `kafka-to-duckdb`?"),
    ],
)
def test_refusals(work, words, reason):
    work.write("empty.csv", "")
    work.write("legacy.csv", "größe,n\n1,2\n".encode("cp1252"))
    work.write("book.xlsx", b"PK\3\4" + random.Random(1).randbytes(5000))
    assert reason in work.call("init", *words, status=2).stderr
    assert not (work.path / "pipeline.yaml").exists()


def variables(**values):
    return [f"--var={name}={value}" for name, value in values.items()]


def test_files_to_parquet_without_a_sample(work, deliveries):
    init(work, "--template", "files-to-parquet")
    work.run(*variables(input="deliveries.jsonl"))
    assert work.sql("SELECT count(*) AS n FROM 'out/events/*.parquet'", ":memory:") == [{"n": 123}]


def test_kafka_to_duckdb(work, kafka, deliveries):
    topic = kafka.new_topic()
    topic.publish(deliveries.read_text().splitlines())
    init(work, "deliveries.jsonl", "--template", "kafka-to-duckdb")
    work.run("--catch-up", *variables(servers=kafka.address, topic=topic.name))
    assert work.rows("SELECT count(*), (SELECT count(*) FROM dead_letters) FROM deliveries") == [
        (120, 1)
    ]


def test_messages_are_split_as_a_csv_sample_is(work, kafka):
    topic = kafka.new_topic()
    topic.publish(["1;2,5"])
    work.write("things.csv", "n;v\n1;2,5\n")
    init(work, "things.csv", "--template", "kafka-to-duckdb")
    work.run("--catch-up", *variables(servers=kafka.address, topic=topic.name))
    assert work.rows("SELECT n, v FROM things") == [(1, 2.5)]


def test_pubsub_to_bigquery(work, pubsub, bigquery):
    topic, dataset = pubsub.new_topic(), bigquery.new_dataset()
    topic.publish(['{"id": "a", "n": 1}', "{"])
    init(work, "--template", "pubsub-to-bigquery")
    names = variables(subscription=topic.subscription, dataset=f"{PROJECT}:{dataset.name}")
    work.run("--catch-up", *names)
    [(key, rest)] = dataset.rows("SELECT id, unknown_fields FROM {}.events")
    assert (key, json.loads(rest)) == ("a", {"n": 1})
    assert dataset.rows("SELECT kind FROM {}.dead_letters") == [("malformed",)]


def test_postgres_to_bigquery(work, postgres, bigquery):
    database, dataset = postgres.new_database(), bigquery.new_dataset()
    database.execute("CREATE TABLE teams AS SELECT 1 AS id, 'Otters' AS name")
    init(work, "--template", "postgres-to-bigquery")
    work.run(*variables(postgres=database.url, table="teams", dataset=f"{PROJECT}:{dataset.name}"))
    assert dataset.rows("SELECT id, name FROM {}.events") == [(1, "Otters")]
