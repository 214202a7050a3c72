import contextlib
import fcntl
import json

from connectors.adapters import Adapter
from support.sinks import Files, output_bytes
from support.workspace import step


class Json(Adapter):
    name = "json"
    outage = None

    def sink(self):
        return step("WriteToJson", path="out/rows")

    def written_ids(self):
        return [json.loads(line)["id"] for line in output_bytes(self.work).splitlines()]

    def read_back(self, schema):
        return step("ReadFromJson", path="out/rows-*", schema=schema)


class Tabular:
    """Files in the format `name`, which DuckDB makes and reads for the tests."""

    outage = None

    def source(self, schema):
        (self.work.path / "in").mkdir(exist_ok=True)
        return step(f"ReadFrom{self.name.title()}", path="in", schema=schema, watch=True)

    def supply(self, ids):
        rows = f"FROM generate_series({ids[0]}, {ids[-1]}) AS series(id)"
        self.work.sql(f"COPY ({rows}) TO 'staged' (FORMAT {self.name})", ":memory:")
        (self.work.path / "staged").rename(self.work.path / f"in/{ids[0]}.{self.name}")

    def sink(self):
        return Files(self.name).sink()

    def written_ids(self):
        return [row["id"] for row in self.work.sql(f"FROM 'out/rows-*.{self.name}'", ":memory:")]

    def read_back(self, schema):
        return step(f"ReadFrom{self.name.title()}", path="out/rows-*", schema=schema)


class Csv(Tabular, Adapter):
    name = "csv"


class Parquet(Tabular, Adapter):
    name = "parquet"


class DuckDb(Adapter):
    name = "duckdb"

    def sink(self):
        return step("WriteToDuckDB", path="out.duckdb", table="out")

    def written_ids(self):
        return [row["id"] for row in self.work.sql("SELECT id FROM out", "out.duckdb")]

    def read_back(self, schema):
        exported = self.work.call("sql", "out.duckdb", "FROM out", "--format", "json").stdout
        self.work.write("export.json", exported.encode())
        return step("ReadFromJson", path="export.json", schema=schema)

    @contextlib.contextmanager
    def outage(self):
        """Another program has the file, as soon as the job lets go of it."""
        with open(self.work.path / "out.duckdb", "r+b") as database:
            fcntl.lockf(database, fcntl.LOCK_EX)
            yield
