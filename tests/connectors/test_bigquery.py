import base64
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from services.server import HOST, run
from support.sinks import merge_two_sessions, read_ids, write_ids
from support.workspace import eventually, step

QUICKLY = ("--checkpoint-interval", "10ms")


@pytest.fixture
def dataset(bigquery):
    return bigquery.new_dataset()


def write(dataset, **config):
    return step("WriteToBigQuery", **{"table": dataset.table("t")} | config)


def load(work, dataset, fields, records, **config):
    work.write("in.json", records)
    work.pipeline(step("ReadFromJson", path="in.json", schema=fields), write(dataset, **config))


def column(name, kind, mode="NULLABLE"):
    return {"name": name, "type": kind, "mode": mode}


def ids(dataset):
    return sorted(row["id"] for row in dataset.sql("SELECT id FROM {}.t"))


def letters(work):
    found = work.sql(
        "SELECT reason, raw FROM dead_letters WHERE kind = 'rejected' ORDER BY position"
    )
    return [(base64.b64decode(letter["raw"]).decode(), letter["reason"]) for letter in found]


def log_of(work):
    return (work.path / "job.log").read_text()


def test_rows_refused_by_their_place_in_each_request(work, dataset):
    dataset.script({"reject": [1]}, {"reject": [2]})
    work.write("in/a.json", b'{"id": 1}\n{ "id":2 }\n{"id": 3}\n{"id":   4}\n')
    work.pipeline(read_ids(), write(dataset))
    assert work.run()["dead_letters"]["rejected"] == 2
    assert ids(dataset) == [1, 3]
    assert letters(work) == [
        ('{ "id":2 }', "a scripted fault"),
        ('{"id":   4}', "a scripted fault"),
    ]


def test_a_kill_after_rows_have_landed_unheard_doubles_none(work, dataset):
    dataset.script(always={"status": "UNAVAILABLE", "lands": True})
    write_ids(work, "a", [1, 2])
    work.pipeline(read_ids(watch=True), write(dataset))
    job = work.start("run", "pipeline.yaml", *QUICKLY)
    eventually(lambda: "Waiting" in log_of(work))
    job.kill()
    job.wait()
    assert ids(dataset) == [1, 2]

    dataset.script()
    write_ids(work, "b", [3])
    work.run("--catch-up")
    assert ids(dataset) == [1, 2, 3]


def test_replays_line_up_with_what_landed_after_a_rejection(work, dataset):
    """Without the large row, the small ones after it would fit in the request that has landed."""
    sizes = [1_500_000, 1_000_000, 10, 10, 1_500_000, 10]
    dataset.script(None, {"reject_ids": [1]}, None, always={"status": "UNAVAILABLE", "lands": True})
    load(
        work,
        dataset,
        "id:INT64, pad:STRING",
        [{"id": n, "pad": "x" * s} for n, s in enumerate(sizes)],
    )
    job = work.start("run", "pipeline.yaml")
    eventually(lambda: "Waiting" in log_of(work))
    job.kill()
    job.wait()
    dataset.script()
    assert work.run()["dead_letters"]["rejected"] == 1
    assert ids(dataset) == [0, 2, 3, 4, 5]


def test_401_for_a_while_loses_nothing(work, dataset):
    dataset.script(*[{"status": "UNAUTHENTICATED"}] * 3)
    write_ids(work, "a", [1, 2])
    work.pipeline(read_ids(), write(dataset))
    done = work.call("run", "pipeline.yaml", "--report", "report.json")
    assert "Waiting: BigQuery: a scripted UNAUTHENTICATED" in done.stderr
    assert not any(json.loads((work.path / "report.json").read_text())["dead_letters"].values())
    assert ids(dataset) == [1, 2]


def test_a_lasting_fault_ends_the_job_with_its_rows_kept(work, dataset):
    dataset.script({"status": "PERMISSION_DENIED"})
    write_ids(work, "a", [1])
    work.pipeline(read_ids(), write(dataset))
    assert "PERMISSION_DENIED" in work.call("run", "pipeline.yaml", status=1).stderr
    work.run()
    assert ids(dataset) == [1]


def test_a_quota_at_the_start_is_waited_out_but_a_401_is_not(work, dataset):
    answers = [(503, "backend error"), (403, "Quota exceeded: a scripted one"), (401, "expired")]

    class Refuser(BaseHTTPRequestHandler):
        def do_GET(self):
            status, reason = answers.pop(0)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps({"error": {"code": status, "message": reason}}).encode())

    load(work, dataset, "id:INT64", [{"id": 1}])
    with HTTPServer((HOST, 0), Refuser) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        environment = os.environ | {"BIGQUERY_EMULATOR_HOST": f"{HOST}:{server.server_port}"}
        said = work.call("run", "pipeline.yaml", status=1, env=environment).stderr
        server.shutdown()
    assert "Waiting: BigQuery: backend error" in said
    assert "Waiting: BigQuery: Quota exceeded" in said
    assert "expired. Check the credentials" in said


def test_a_table_dropped_under_the_job_ends_it(work, dataset):
    write_ids(work, "a", [1])
    work.pipeline(read_ids(watch=True), write(dataset))
    work.run("--catch-up")
    job = work.start("run", "pipeline.yaml", *QUICKLY)
    write_ids(work, "b", [2])
    eventually(lambda: ids(dataset) == [1, 2])
    dataset.script(always={"status": "NOT_FOUND"})
    dataset.drop("t")
    write_ids(work, "c", [3])
    assert job.wait() == 1
    assert "the table has been dropped" in log_of(work)
    assert "the table has been dropped" in work.refusal()


def test_it_can_hold_the_dead_letters_however_long(work, dataset):
    work.write("in/a.json", b'{"id": 1}\n' + b"x" * 11_000_000 + b"\n")
    pipeline = {"type": "chain", "transforms": [read_ids(), write(dataset)]}
    sink = write(dataset, table=dataset.table("letters"))
    work.write("pipeline.yaml", json.dumps({"pipeline": pipeline, "dead_letters": sink}))
    work.run()
    found = dataset.rows("SELECT kind, position, LENGTH(raw) AS size FROM {}.letters")
    assert found == [("malformed", 2, 2 * 2**20)]


def test_a_lost_stream_is_replaced_unless_rows_may_be_in_it(work, dataset):
    dataset.script({"status": "NOT_FOUND"})
    write_ids(work, "a", [1])
    work.pipeline(read_ids(watch=True), write(dataset))
    work.run("--catch-up")
    assert len({append["stream"] for append in dataset.appends()}) == 2

    dataset.script({"status": "UNAVAILABLE", "lands": True}, always={"status": "NOT_FOUND"})
    write_ids(work, "b", [2])
    assert "no telling" in work.call("run", "pipeline.yaml", "--catch-up", status=1).stderr
    assert ids(dataset) == [1, 2]


FINALIZE = """
import sys, grpc
from google.cloud.bigquery_storage_v1 import types
channel = grpc.insecure_channel(sys.argv[1], [("grpc.enable_http_proxy", 0)])
call = channel.unary_unary("/google.cloud.bigquery.storage.v1.BigQueryWrite/FinalizeWriteStream")
call(types.FinalizeWriteStreamRequest.pb()(name=sys.argv[2]).SerializeToString())
"""


def test_a_stream_finalized_while_the_job_is_idle_is_replaced(work, bigquery, dataset):
    def streams():
        return {append["stream"] for append in dataset.appends()}

    write_ids(work, "a", [1])
    work.pipeline(read_ids(watch=True), write(dataset))
    job = work.start("run", "pipeline.yaml", *QUICKLY)
    (stream,) = eventually(streams)
    run(bigquery.prefix / "bin/python", "-c", FINALIZE, f"{HOST}:{bigquery.inner_port}", stream)

    write_ids(work, "b", [2])

    # The emulator can fail a query that meets a write, so the table is read only at the end.
    eventually(lambda: job.poll() is not None or len(streams()) == 2)
    job.terminate()
    assert job.wait() == 0
    work.run("--catch-up")
    assert ids(dataset) == [1, 2]


def test_only_a_row_too_large_for_a_request_is_a_dead_letter(work, dataset):
    records = [{"id": 1}, {"id": 2, "pad": "x" * 11_000_000}, {"id": 3}]
    load(work, dataset, "id:INT64, pad:STRING", records)
    work.run()
    assert ids(dataset) == [1, 3]
    ((raw, reason),) = letters(work)
    assert json.loads(raw) == records[1]
    assert "the most that can go to BigQuery is 9" in reason


def test_nulls_that_it_cannot_hold_are_dead_letters(work, dataset):
    records = [{"id": 1, "tags": ["a"]}, {"tags": []}, {"id": 3, "tags": [None]}, {"id": 4}]
    fields = "id:INT64, tags:ARRAY<STRING>"
    load(work, dataset, fields, records, schema="id:INT64 NOT NULL, tags:ARRAY<STRING>")
    work.run()
    assert dataset.rows("SELECT * FROM {}.t ORDER BY id") == [(1, ["a"]), (4, [])]
    assert [reason.split()[0] for _, reason in letters(work)] == ["`id`", "`tags[]`"]


def test_a_new_table_follows_its_options(work, dataset):
    record = {"id": 1, "doc": '{"a":1}', "at": "2026-03-20T10:00:00Z", "grid": [[1], []]}
    load(
        work,
        dataset,
        "id:INT64, doc:STRING, at:TIMESTAMP, grid:ARRAY<ARRAY<INT64>>",
        [record],
        schema="id:INT NOT NULL, doc:JSON, at:TIMESTAMP, grid:JSON",
        time_partitioning={"field": "at", "type": "month"},
        clustering_fields=["id"],
        create_disposition="CREATE_IF_NEEDED",
    )
    work.run()
    table = dataset.describe("t")
    assert [(field["name"], field["mode"]) for field in table["schema"]["fields"]][0] == (
        "id",
        "REQUIRED",
    )
    assert table["timePartitioning"] == {"type": "MONTH", "field": "at"}
    assert table["clustering"] == {"fields": ["id"]}
    (row,) = dataset.sql("SELECT doc, grid FROM {}.t")
    assert [json.loads(text) for text in row.values()] == [{"a": 1}, [[1], []]]


def test_a_new_field_becomes_a_column(work, dataset):
    dataset.create("t", column("ID", "INTEGER"))
    load(work, dataset, "note:STRING, id:INT64", [{"id": 1, "note": "new"}])
    work.run()
    assert dataset.sql("SELECT * FROM {}.t") == [{"ID": 1, "note": "new"}]


@pytest.mark.parametrize(
    ("fields", "config", "words"),
    [
        ("id:STRING", {}, "column `id` is INT64 there but STRING in the rows"),
        ("id:ARRAY<INT64>", {}, "column `id` is INT64 there but ARRAY<INT64>"),
        ("other:INT64", {}, "column `id` is there but not in the rows"),
        ("id:INT64", {"key": "id"}, "PRIMARY KEY (id)"),
        ("id:INT64, ID:INT64", {}, "BigQuery ignores case"),
        ("id:INT64, n:INT64", {"schema": "id:INT64"}, "it lacks `n`"),
        ("id:INT64", {"time_partitioning": "id"}, "must be a TIMESTAMP or a DATE"),
        ("id:INT64", {"table": "dataset.table"}, "`project:dataset.table`"),
        ("id:INT64", {"table": "p:d.t`; DROP"}, "`project:dataset.table`"),
        ("id:INT64", {"table": "test-project:nowhere.t"}, "there is no dataset `nowhere`"),
        ("id:INT64", {"table": "p.d.t", "create_disposition": "CREATE_NEVER"}, "no such table"),
    ],
)
def test_what_does_not_suit_is_refused_untouched(work, dataset, fields, config, words):
    dataset.create("t", column("id", "INTEGER"))
    load(work, dataset, fields, [{}], **config)
    assert words in work.refusal()
    assert dataset.tables() == {"t"}


def test_reruns_follow_the_write_disposition(work, dataset):
    write_ids(work, 'it\'s "a"', [1, 2])
    work.pipeline(read_ids(), write(dataset))
    work.run()
    assert 'rows from in/it\'s "a".json, so this run would double them' in work.refusal("--fresh")
    work.pipeline(read_ids(), write(dataset, write_disposition="WRITE_EMPTY"))
    assert "has rows" in work.refusal()

    write_ids(work, "b", [3])
    work.pipeline(read_ids("in/b.json"), write(dataset))
    work.run()
    assert ids(dataset) == [1, 2, 3]

    sinks = [write(dataset, name=n, input="Read", write_disposition="WRITE_TRUNCATE") for n in "AB"]
    work.pipeline(read_ids("in/b.json", name="Read"), *sinks, chain=False)
    work.run()
    assert ids(dataset) == [3, 3]


def after_change_capture(dataset, key="id"):
    """What BigQuery makes of the changes sent, which the emulator merely appends."""

    def rank(row):
        return [int(part, 16) for part in row["_CHANGE_SEQUENCE_NUMBER"].split("/")]

    assert all(append["stream"].endswith("/_default") for append in dataset.appends())
    sent = [row for append in dataset.appends() for row in append["rows"]]
    latest = {row[key]: row for row in sorted(reversed(sent), key=rank)}
    return {each: row["n"] for each, row in latest.items() if row["_CHANGE_TYPE"] == "UPSERT"}


@pytest.mark.parametrize(
    ("config", "kept"), [({}, {1: -5, 2: 0}), ({"order_by": "n"}, {1: 3, 2: 7})]
)
def test_upserts_are_ranked_so_that_the_right_row_wins(work, dataset, config, kept):
    for pairs in ([(1, 3), (2, 7), (1, -5)], [(2, 1), (2, 0)]):
        dataset.script({"status": "UNAVAILABLE", "lands": True})
        records = [{"id": key, "n": n} for key, n in pairs]
        load(work, dataset, "id:INT64, n:INT64", records, key="id", **config)
        work.run()
    assert after_change_capture(dataset) == kept
    assert dataset.describe("t")["tableConstraints"] == {"primaryKey": {"columns": ["id"]}}


def test_a_merged_session_deletes_its_parts(work, dataset):
    merge_two_sessions(work, write(dataset, key=["k", "window_start"]))
    assert after_change_capture(dataset, "window_start") == {0: 3}
    sent = [row for append in dataset.appends() for row in append["rows"]]
    assert 18_000_000 in [row["window_start"] for row in sent if row["_CHANGE_TYPE"] == "DELETE"]


def test_check_creates_nothing(work, dataset):
    load(work, dataset, "id:INT64", [{"id": 1}])
    assert dataset.table("t") in work.call("check", "pipeline.yaml").stdout
    assert dataset.tables() == set()
