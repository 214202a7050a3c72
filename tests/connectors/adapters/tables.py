import contextlib
import datetime
import json

from connectors.adapters import Adapter
from support.workspace import step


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
        return step("ReadFromPostgres", url=self.database.url, table="out", schema=schema)

    def holds(self, record):
        return json.loads(json.dumps(record).replace("\\u0000", "0"))


class PostgresSource(Postgres, Adapter):
    """One long query, which waits for each row to be supplied, so that kills land inside it."""

    name = "postgres-source"

    def source(self, schema):
        # A notice makes the server send the rows that it has so far.
        self.database.execute("""
            CREATE TABLE gate AS SELECT 0 AS supplied, false AS ended;
            CREATE FUNCTION arrives(id integer) RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN
                IF id >= supplied AND NOT ended FROM gate THEN RAISE NOTICE 'waiting'; END IF;
                WHILE id >= supplied AND NOT ended FROM gate LOOP PERFORM pg_sleep(0.02); END LOOP;
                RETURN id < supplied FROM gate;
            END $$""")
        query = "SELECT id FROM generate_series(0, 9999) AS id WHERE arrives(id)"
        return step("ReadFromPostgres", url=self.database.url, query=query, schema=schema)

    def supply(self, ids):
        self.database.execute(f"UPDATE gate SET supplied = {ids[-1] + 1}")

    def end(self, job):
        self.database.execute("UPDATE gate SET ended = true")


class BigQuery(Adapter):
    name = "bigquery"
    server_name = "bigquery"

    def __init__(self, work, server):
        super().__init__(work, server)
        self.dataset = server.new_dataset()

    def sink(self):
        return step("WriteToBigQuery", table=self.dataset.table("t"))

    def written_ids(self):
        return [row["id"] for row in self.dataset.sql("SELECT id FROM {}.t")]

    def read_back(self, schema):
        rows = self.dataset.sql("SELECT * FROM {}.t")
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
