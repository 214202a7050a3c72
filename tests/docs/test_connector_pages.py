"""Each connector's example runs as written, but for the addresses, which are of test servers."""

import gzip
import json
import os
import shutil

from support.manual import DOCS, blocks_in

SMALL = {"id": 1, "customer": "Asha", "total": 5, "placed_at": "2026-03-20T10:00:00Z"}
LARGE = {"id": 2, "customer": "Bo", "total": 250, "placed_at": "2026-03-20T10:00:01Z"}
MESSAGES = [json.dumps(SMALL), json.dumps(LARGE)]


def run_example(work, page, addresses, **environment):
    [text] = [block.text for block in blocks_in(DOCS / f"connectors/{page}.md")]
    for written, local in addresses.items():
        assert written in text
        text = text.replace(written, local)
    work.write("pipeline.yaml", text)
    work.run("--catch-up", env=os.environ | environment)


def test_kafka(work, kafka):
    kafka.new_topic(name="orders").publish(MESSAGES)
    large = kafka.new_topic(name="large-orders")
    shutil.copy(kafka.certificate, work.path / "ca.pem")
    addresses = {"kafka:9093": f"127.0.0.1:{kafka.secure_port}"}
    run_example(work, "kafka", addresses, KAFKA_PASSWORD=kafka.password)
    assert [(each.key(), json.loads(each.value())) for each in large.messages()] == [(b"Bo", LARGE)]


def test_pubsub(work, pubsub):
    orders, large = pubsub.new_topic(), pubsub.new_topic()
    for order in (SMALL, LARGE):
        payload = json.dumps({"id": order["id"], "total": order["total"]})
        attributes = {"order_id": str(order["id"]), "placed_at": order["placed_at"]}
        orders.publish([payload], region="north", **attributes)
    addresses = {
        "projects/shop/subscriptions/orders": orders.subscription,
        "projects/shop/topics/large-orders": large.name,
    }
    run_example(work, "pubsub", addresses)
    [sent] = large.messages()
    assert json.loads(sent["Data"]) == {"id": 2, "total": 250}
    assert sent["Attributes"]["region"] == "north"


def test_postgres(work, postgres):
    shop, sales = postgres.new_database(), postgres.new_database()
    shop.execute(
        "CREATE TABLE orders (id bigint, customer text, total numeric(10, 2));"
        "INSERT INTO orders VALUES (1, 'Asha', 5), (2, 'Bo', 250)"
    )
    addresses = {
        "db:5432/shop": f"127.0.0.1:{postgres.port}/{shop.name}",
        "reader": postgres.user,
        "postgresql://writer@warehouse/sales?sslmode=verify-full": sales.url,
    }
    run_example(work, "postgres", addresses, SHOP_PASSWORD=postgres.password)
    assert sales.rows("SELECT * FROM large_orders") == [(2, "Bo", 250)]


def test_bigquery(work, bigquery):
    sales = bigquery.new_dataset()
    work.write("orders/today.json", [SMALL, LARGE])
    run_example(work, "bigquery", {"my-project:sales.orders": sales.table("orders")})
    assert sales.rows("SELECT id, customer FROM {}.orders ORDER BY id") == [(1, "Asha"), (2, "Bo")]


def test_object_storage(work, gcs, s3):
    exports, lake = s3.new_bucket(), gcs.new_bucket()
    exports.put("orders/2026/03.csv.gz", gzip.compress(b"id,customer\n2,Bo\n"))
    run_example(work, "object-storage", {"s3://exports": exports.url, "gs://lake": lake.url})
    [name] = lake.names("orders/part")
    work.write("copy.parquet", lake.get(name))
    assert work.sql("FROM 'copy.parquet'", ":memory:") == [{"id": 2, "customer": "Bo"}]
