import contextlib
import fcntl
import json

from connectors.adapters import Adapter
from support.sinks import output_bytes
from support.workspace import step


class Files(Adapter):
    name = "files"
    outage = None

    def sink(self):
        return step("WriteToJson", path="out/rows")

    def written_ids(self):
        return [json.loads(line)["id"] for line in output_bytes(self.work).splitlines()]

    def read_back(self, schema):
        return step("ReadFromJson", path="out/rows-*", schema=schema)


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
