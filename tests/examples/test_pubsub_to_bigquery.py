from services.bigquery import PROJECT
from support.streaming import Running
from support.workspace import ROOT

START = 1_774_000_800


def test_rows_and_their_windows_reach_bigquery(work, pubsub, bigquery):
    topic, dataset = pubsub.new_topic(), bigquery.new_dataset()
    good = [("north", 1, 2, 3, START), ("south", 4, 5, 6, START + 10)]
    good += [("north", 10, 20, 30, START + 29), ("north", 7, 8, 9, START + 30)]
    topic.publish([",".join(map(str, row)) for row in good] + [f"north,one,2,3,{START}"])
    work.write("pipeline.yaml", (ROOT / "examples/pubsub_to_bigquery/pipeline.yaml").read_bytes())

    variables = (f"subscription={topic.subscription}", f"dataset={PROJECT}:{dataset.name}")
    job = Running(work, *(f"--var={each}" for each in variables))
    job.until_read(5)
    job.drain()

    numbers = "col1, col2, col3, col4"
    readings = f"SELECT {numbers}, UNIX_SECONDS(col5) AS s FROM {{}}.readings ORDER BY s"
    assert dataset.rows(readings) == good
    totals = f"SELECT {numbers}, UNIX_SECONDS(started_at) AS s FROM {{}}.totals ORDER BY s, col1"
    assert dataset.rows(totals) == [("north", 11, 22, 33, START), (*good[1][:4], START), good[3]]
    [(reason,)] = dataset.rows("SELECT reason FROM {}.dead_letters")
    assert "col2" in reason
