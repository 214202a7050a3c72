"""gs:// and s3:// paths in the file sources and sinks."""

import gzip
import json
import os
import random

import pytest
from support.sinks import output_bytes
from support.workspace import eventually, step

MIB = 1 << 20


@pytest.fixture(
    params=[pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in ("gcs", "s3")]
)
def bucket(request):
    return request.getfixturevalue(request.param).new_bucket()


def json_lines(ids):
    return "".join(f'{{"id": {each}}}\n' for each in ids).encode()


def ids_in(lines):
    return sorted(json.loads(line)["id"] for line in lines)


def read_ids(work, path, kind="ReadFromJson"):
    work.pipeline(step(kind, path=path), step("WriteToJson", path="-"))
    return ids_in(work.call("run", "pipeline.yaml", "--fresh").stdout.splitlines())


def bulky_lines(count):
    """A kilobyte each, which hardly packs."""
    dice = random.Random(3)
    records = ({"id": each, "noise": dice.randbytes(500).hex()} for each in range(count))
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def wait_for_outage(work, job):
    log = work.path / "job.log"
    eventually(lambda: job.poll() is not None or "Waiting: " in log.read_text())
    assert job.poll() is None, log.read_text()


def test_a_path_matches_the_objects_that_it_would_match_on_disk(work, bucket):
    names = [
        "a.json",
        "b é+.json",
        "_SUCCESS",
        ".hidden.json",
        "x/c.json",
        "x/y/d.json",
        ".x/e.json",
    ]
    for number, name in enumerate(names):
        bucket.put(f"in/{name}", json_lines([number]))
        work.write(f"in/{name}", json_lines([number]))
    bucket.put("in/empty.json", b"")
    bucket.put("inner.json", json_lines([99]))
    assert read_ids(work, f"{bucket.url}/in") == [0, 1]
    assert read_ids(work, bucket.url) == [99]
    for path in ("in/b é+.json", "in/x/", "in/*/*.json", "in/**/*.json", "in/**", "i?/[ac].json"):
        assert read_ids(work, f"{bucket.url}/{path}") == read_ids(work, path), path


@pytest.mark.parametrize("kind", ["Csv", "Parquet"])
def test_what_is_written_can_be_read(work, bucket, kind):
    work.write("in.json", json_lines(range(1000)))
    work.pipeline(step("ReadFromJson", path="in.json"), step(f"WriteTo{kind}", path=bucket.url))
    said = work.call("run", "pipeline.yaml").stderr
    assert said.splitlines()[-1].startswith("Finished")
    assert len(bucket.names("part-")) == 1
    assert read_ids(work, bucket.url, f"ReadFrom{kind}") == list(range(1000))


def test_a_rerun_is_refused_unless_it_truncates(work, bucket):
    bucket.put("in.json.gz", gzip.compress(json_lines(range(5))))
    source = step("ReadFromJson", path=f"{bucket.url}/in.json.gz")
    out = f"{bucket.url}/out/rows"
    work.pipeline(source, step("WriteToJson", path=out))
    work.run()
    assert "in.json.gz" in work.refusal("--fresh")
    first = bucket.names("out/rows-")

    work.pipeline(source, step("WriteToJson", path=out, write_disposition="WRITE_TRUNCATE"))
    work.run("--fresh")
    assert bucket.names("out/rows-") != first
    assert ids_in(bucket.lines("out/rows-")) == list(range(5))


def test_an_upload_that_is_cut_off_shows_nothing_and_is_made_again(work, bucket):
    # S3 takes it in parts of 10 MiB, so one part arrives.
    count = 14_000
    work.write("in.json", bulky_lines(count))
    out = step("WriteToJson", path=f"{bucket.url}/rows")
    work.pipeline(step("ReadFromJson", path="in.json"), out)
    with bucket.server.gate.shut(after_bytes=12 * MIB):
        job = work.start("run", "pipeline.yaml", "--checkpoint-interval", "1h")
        wait_for_outage(work, job)
        assert bucket.names("rows-") == []
    assert job.wait() == 0
    assert ids_in(bucket.lines("rows-")) == list(range(count))


def test_a_download_that_is_cut_off_goes_on_where_it_was(work, bucket):
    count = 10_000
    data = bulky_lines(count)
    bucket.put("in.json", data)
    source = step("ReadFromJson", path=f"{bucket.url}/in.json", schema="id:INT64")
    work.pipeline(source, step("WriteToJson", path="out/rows"))
    # The first pass over it is for its fingerprint.
    with bucket.server.gate.shut(after_bytes=len(data) + 7 * MIB):
        job = work.start("run", "pipeline.yaml")
        wait_for_outage(work, job)
    assert job.wait() == 0
    assert ids_in(output_bytes(work).splitlines()) == list(range(count))


def test_a_download_of_parquet_that_is_cut_off_is_waited_out(work, bucket):
    count = 3000
    work.write("in.json", bulky_lines(count))
    work.pipeline(step("ReadFromJson", path="in.json"), step("WriteToParquet", path="made/rows"))
    work.run("--checkpoint-interval", "1h")
    (made,) = work.path.glob("made/rows-*")
    bucket.put("in.parquet", made.read_bytes())
    source = step("ReadFromParquet", path=f"{bucket.url}/in.parquet", schema="id:INT64, noise")
    work.pipeline(source, step("WriteToJson", path="out/rows"))
    # Its fingerprint is taken twice before its pages are read.
    with bucket.server.gate.shut(after_bytes=made.stat().st_size * 2.5):
        job = work.start("run", "pipeline.yaml")
        wait_for_outage(work, job)
    assert job.wait() == 0
    assert ids_in(output_bytes(work).splitlines()) == list(range(count))


def test_a_lookup_table_is_read_whole_or_not_at_all(work, gcs):
    bucket = gcs.new_bucket()
    table = bulky_lines(1000)
    bucket.put("table.json", table)
    join = step("LookupJoin", path=f"{bucket.url}/table.json", key="id")
    work.pipeline(step("Create", elements=[{"id": 999}]), join, step("WriteToJson", path="-"))
    plenty = 100 * MIB
    with gcs.gate.shut(after_bytes=plenty):
        joined = work.call("run", "pipeline.yaml").stdout
        needed = plenty - gcs.gate.allowance
    assert json.loads(joined) == json.loads(table.splitlines()[-1])

    # How much of an abandoned read gets through varies, so the cut moves up until it is met.
    for allowance in range(needed - len(table) // 2, 0, -len(table) // 2):
        with gcs.gate.shut(after_bytes=allowance):
            failed = work.call("run", "pipeline.yaml", "--fresh", status=None)
        if failed.returncode != 0:
            break
        assert failed.stdout == joined
    assert failed.returncode == 1
    assert "cannot read the lookup table" in failed.stderr
    assert failed.stdout == ""


def test_a_job_that_starts_in_an_outage_waits(work, bucket):
    bucket.put("in.json", json_lines(range(5)))
    source = step("ReadFromJson", path=f"{bucket.url}/*.json", schema="id:INT64")
    work.pipeline(source, step("WriteToJson", path="out/rows"))
    with bucket.server.gate.shut():
        job = work.start("run", "pipeline.yaml")
        wait_for_outage(work, job)
    assert job.wait() == 0
    assert ids_in(output_bytes(work).splitlines()) == list(range(5))


def test_a_watched_object_may_grow_but_not_be_replaced_unannounced(work, gcs):
    bucket = gcs.new_bucket()

    def watch(ids, status=0, **options):
        bucket.put("in/latest.json", json_lines(ids))
        path = f"{bucket.url}/in"
        source = step("ReadFromJson", path=path, schema="id:INT64", watch=True, **options)
        work.pipeline(source, step("WriteToJson", path=f"{bucket.url}/out/rows"))
        return work.call("run", "pipeline.yaml", "--catch-up", status=status).stderr

    watch([0, 1])
    watch([0, 1, 2])
    assert "has been replaced" in watch([3], status=1)
    watch([3], assume_new=True)
    bucket.delete("in/latest.json")
    work.run("--catch-up")
    assert ids_in(bucket.lines("out/rows-")) == [0, 1, 2, 3]


def test_a_job_may_not_watch_its_own_output(work, bucket):
    source = step("ReadFromJson", path=f"{bucket.url}/in", schema="id:INT64", watch=True)
    work.pipeline(source, step("WriteToJson", path=f"{bucket.url}/in/rows"))
    assert "its own output" in work.refusal("--catch-up")


def test_an_object_that_the_server_would_unpack_is_refused_rather_than_cut_short(work, gcs):
    bucket = gcs.new_bucket()
    bucket.put("in.json", gzip.compress(json_lines(range(1000))), encoding="gzip")
    source = step("ReadFromJson", path=bucket.url, schema="id:INT64")
    work.pipeline(source, step("WriteToJson", path="-"))
    assert "Content-Encoding" in work.call("run", "pipeline.yaml", status=1).stderr


def test_a_missing_bucket_or_object_is_named(work, bucket):
    missing = f"{bucket.url}-missing"
    work.pipeline(step("Create", elements=[1]), step("WriteToJson", path=f"{missing}/rows"))
    assert f"no bucket {missing}" in work.call("run", "pipeline.yaml", status=1).stderr
    work.pipeline(step("ReadFromCsv", path=f"{bucket.url}/*.csv"), step("WriteToJson", path="-"))
    assert f"no file matches `{bucket.url}/*.csv`" in work.refusal("--fresh")


def test_check_needs_no_server_if_the_schema_is_declared(work, bucket):
    source = step("ReadFromJson", path=f"{bucket.url}/in", schema="id:INT64")
    work.pipeline(source, step("WriteToJson", path=f"{bucket.url}/out/rows"))
    with bucket.server.gate.shut():
        work.call("check", "pipeline.yaml")
        assert bucket.server.gate.allowance == 0


def test_a_wrong_key_fails_and_is_not_shown(work, s3):
    out = step("WriteToJson", path=f"{s3.new_bucket().url}/rows")
    work.pipeline(step("Create", elements=[1]), out)
    wrong = os.environ | {"AWS_SECRET_ACCESS_KEY": "hunter2"}
    said = work.call("run", "pipeline.yaml", status=1, env=wrong).stderr
    assert "ACCESS_DENIED" in said
    assert "hunter2" not in said


@pytest.mark.usefixtures("gcs", "s3")
@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("hdfs://rows", "gs:// or s3://"),
        ("gs:///rows", "a bucket's name"),
        ("s3://me:hunter2@rows/all", "Credentials come from the environment"),
        ("gs://rows//all", "two slashes"),
    ],
)
def test_a_bad_url_is_refused(work, path, cause):
    for steps in (
        (step("ReadFromText", path=path), step("WriteToText", path="-")),
        (step("Create", elements=[1]), step("WriteToJson", path=path)),
    ):
        work.pipeline(*steps)
        said = work.refusal()
        assert cause in said
        assert "hunter2" not in said
