import pytest
from support.workspace import public_data

SHOP = """
CREATE TABLE artist (artist_id int, name text);
CREATE TABLE album (album_id int, title text, artist_id int);
INSERT INTO artist VALUES (1, 'Żółw'), (2, NULL);
INSERT INTO album VALUES (1, 'Shells', 1), (2, 'Slowly [Disc 2] [Live]', 1), (3, NULL, 1),
  (4, 'Nameless', 2), (5, 'Orphan', 9), (6, repeat('x', 10000000), 1);
"""


@pytest.fixture
def shop(postgres):
    return postgres.new_database()


@pytest.fixture
def load(work, shop, bigquery, gcs):
    """Runs the example, and gives the table's rows and the lines of failures."""
    dataset, bucket = bigquery.new_dataset(), gcs.new_bucket()
    places = (f"--postgres={shop.url}", f"--table={dataset.table('albums')}")

    def run():
        work.call(*places, f"--failures={bucket.url}/failed", program="example-albums")
        rows = dataset.rows("SELECT album_id, title, artist, disc FROM {}.albums ORDER BY 1")
        return rows, sorted(line.decode() for line in bucket.lines("failed-"))

    return run


def test_every_album_ends_in_bigquery_or_in_the_bucket(shop, load):
    shop.execute(SHOP)
    rows, failures = load()
    assert rows == [(1, "Shells", "Żółw", None), (2, "Slowly [Live]", "Żółw", 2)]
    unknown = ["album 4: its artist is unknown", "album 5: its artist is unknown"]
    assert failures[:3] == ["album 3: it has no title", *unknown]
    (too_large,) = failures[3:]
    assert too_large.startswith("album 6: ") and "MiB" in too_large

    shop.execute("UPDATE album SET title = 'Mended' WHERE album_id IN (3, 6)")
    rows, failures = load()
    assert [row[0] for row in rows] == [1, 2, 3, 6]
    assert failures == unknown


def test_chinook(shop, load):
    script = (public_data("chinook") / "Chinook_PostgreSql.sql").read_text(encoding="utf-8")
    shop.execute(script.partition("\\c chinook;")[2])
    rows, failures = load()
    assert failures == []
    assert [row[0] for row in rows] == list(range(1, 348))
    discs = shop.rows(r"SELECT album_id FROM album WHERE title ~ ' \[Disc \d\]' ORDER BY 1")
    assert discs and [(row[0],) for row in rows if row[3]] == discs
