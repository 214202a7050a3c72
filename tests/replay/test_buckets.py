"""An archive on gs:// or s3://."""

from support.replays import RIGHT, WRONG, events, lines, piped, replay, score


def archive_and_replay(work, bucket):
    old = "raw/pipeline/Read/date=2020-01-01/1-000000000000000-1.parquet"
    bucket.put(old, b"past its retention")
    archive = f"archive: {{path: {bucket.url}/raw, retention: 30d}}"
    score(work, piped(), WRONG, more=archive)
    report = work.run(input=lines(events(range(100))))

    names = bucket.names("raw/pipeline/Read/date=")
    assert names and old not in names
    assert report["archive_bytes"] == sum(len(bucket.get(name)) for name in names)

    score(work, piped(), RIGHT, more=archive)
    replay(work, "--runs", "last")
    assert work.rows("SELECT count(*), sum(points - 2 * runs) FROM balls") == [(100, 0)]


def test_on_cloud_storage(work, gcs):
    archive_and_replay(work, gcs.new_bucket())


def test_on_s3(work, s3):
    archive_and_replay(work, s3.new_bucket())
