import contextlib
import datetime
import json

from support.workspace import step

from connectors.adapters import Adapter


class Postgres(Adapter):
    name = "postgres"
    server_name = "postgres"

    def __init__(self, work, server):
        super().__init__(work, server)
        self.database = server.new_database()

    def sink(self):
        return step("WriteToPostgres", url=self.database.url, table="out")

    def written_ids(self):
        return [row["id"] for row in self.database.sql("SELECT id FROM out")]

    def read_back(self, schema):
        """Records are kept as JSON, which the source gives as text. So this goes by a file."""
        source = step("ReadFromPostgres", url=self.database.url, table="out")
        self.work.pipeline(source, step("WriteToJson", path="read/rows"))
        self.work.run()
        (file,) = self.work.path.glob("read/rows-*")
        rows = [json.loads(line, parse_float=str) for line in file.read_bytes().splitlines()]
        for row in rows:
            row |= {name: row[name] and json.loads(row[name]) for name in ("geo", "items")}
        self.work.write("export.json", rows)
        return step("ReadFromJson", path="export.json", schema=schema)

    def holds(self, record):
        return json.loads(json.dumps(record).replace("\\u0000", "0"))


class PostgresSource(Postgres, Adapter):
    name = "postgres-source"
    bounded_size = 400_000

    def source(self, schema):
        return step("ReadFromPostgres", url=self.database.url, table="supplied", schema=schema)

    def supply(self, ids):
        series = f"generate_series({ids[0]}, {ids[-1]})"
        self.database.execute(f"CREATE TABLE supplied AS SELECT {series} AS id")


class BigQuery(Adapter):
    name = "bigquery"
    server_name = "bigquery"

    def __init__(self, work, server):
        super().__init__(work, server)
        self.dataset = server.new_dataset()

    def sink(self):
        return step("WriteToBigQuery", table=self.dataset.table("out"))

    def written_ids(self):
        return [row["id"] for row in self.dataset.sql("SELECT id FROM {}.out")]

    def read_back(self, schema):
        rows = self.dataset.sql("SELECT * FROM {}.out")
        for row in rows:
            if row["moment"]:
                since = datetime.timedelta(microseconds=int(row["moment"]))
                row["moment"] = (datetime.datetime(1970, 1, 1) + since).isoformat()
        self.work.write("export.json", rows)
        return step("ReadFromJson", path="export.json", schema=schema)

    def holds(self, record):
        """An array in BigQuery is never NULL, and holds none."""

        def present(items):
            return [item for item in items or [] if item is not None]

        geo = record["geo"] and record["geo"] | {"tags": present(record["geo"]["tags"])}
        return record | {"geo": geo, "items": present(record["items"])}

    @contextlib.contextmanager
    def outage(self):
        self.dataset.script(
            {"status": "UNAVAILABLE", "lands": True}, always={"status": "UNAVAILABLE"}
        )
        yield
        self.dataset.script()
