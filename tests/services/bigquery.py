"""The BigQuery emulator bqemulator, behind a gRPC server that gives the errors that it lacks."""

import http.client
import json
import os
import secrets
from pathlib import Path

from services.server import HOST, PYTHON, Server, free_port, listening, run

SOURCE = Path(__file__).with_name("bigquery_emulator")
PROJECT = "test-project"


class BigQuery(Server):
    """It keeps its tables in memory, so an outage is scripted: see Dataset.script."""

    name = "bigquery"
    packages = (f"python={PYTHON}", "pip")
    sources = (SOURCE / "requirements.txt",)

    @classmethod
    def build(cls, prefix):
        flags = ("--quiet", "--no-compile", "--only-binary=:all:")
        run(prefix / "bin/python", "-m", "pip", "install", *flags, "-r", cls.sources[0])

    def initialise(self):
        self.rest_port = free_port()
        self.inner_port = free_port()
        # Every job that this process starts from now on is kept from the real BigQuery.
        os.environ.update(self.variables)

    def command(self):
        ports = (self.rest_port, self.inner_port, self.port)
        return [self.prefix / "bin/python", SOURCE / "main.py", HOST, *ports]

    def ready(self):
        return all(map(listening, (self.rest_port, self.inner_port, self.port)))

    @property
    def variables(self):
        """What points a job at it."""
        return {
            "BIGQUERY_EMULATOR_HOST": f"{HOST}:{self.rest_port}",
            "BIGQUERY_STORAGE_EMULATOR_HOST": f"{HOST}:{self.port}",
        }

    @property
    def address(self):
        return " ".join(f"{name}={value}" for name, value in self.variables.items())

    def call(self, method, path, body=None):
        """Calls the REST API, under the project's path."""
        connection = http.client.HTTPConnection(HOST, self.rest_port)
        headers = {"content-type": "application/json"}
        connection.request(
            method, f"/bigquery/v2/projects/{PROJECT}/{path}", body and json.dumps(body), headers
        )
        reply = connection.getresponse()
        answer = json.loads(reply.read() or "{}")
        connection.close()
        # The emulator has one connection to its store, and fails a query that meets a write.
        if path == "queries" and "connection is busy" in json.dumps(answer):
            return self.call(method, path, body)
        assert reply.status < 300 and not answer.get("errors"), answer
        return answer

    def new_dataset(self, name=None):
        return Dataset(self, name or f"test_{secrets.token_hex(4)}")


class Dataset:
    def __init__(self, server, name):
        self.server = server
        self.name = name
        server.call("POST", "datasets", {"datasetReference": {"datasetId": name}})

    def table(self, name):
        """As a pipeline names it."""
        return f"{PROJECT}:{self.name}.{name}"

    def create(self, name, *fields, **more):
        table = {"tableReference": {"tableId": name}, "schema": {"fields": fields}, **more}
        self.server.call("POST", f"datasets/{self.name}/tables", table)

    def drop(self, name):
        self.server.call("DELETE", f"datasets/{self.name}/tables/{name}")

    def describe(self, name):
        return self.server.call("GET", f"datasets/{self.name}/tables/{name}")

    def tables(self):
        listed = self.server.call("GET", f"datasets/{self.name}/tables")["tables"]
        return {table["tableReference"]["tableId"] for table in listed}

    def sql(self, query):
        """The answer's rows, as dictionaries. Write `{}.name` for a table of this dataset."""
        query = query.replace("{}", f"`{PROJECT}`.{self.name}")
        answer = self.server.call("POST", "queries", {"query": query, "useLegacySql": False})
        return [record_of(answer["schema"], row) for row in answer.get("rows", [])]

    def rows(self, query):
        return [tuple(row.values()) for row in self.sql(query)]

    def script(self, *turns, always=None):
        """Sets what becomes of the next appends to this dataset, and then of all later ones.

        A turn is None, which lets the append through, or one of:
          {"status": "UNAVAILABLE"}        ends the call with this gRPC status
          {"status": ..., "lands": True}   lets the rows land first
          {"reject": [1]}                  refuses the rows at these places in the request
          {"reject_ids": [7]}              refuses the rows with these ids, if it has any
        """
        staged = self.server.folder / "staged"
        staged.write_text(json.dumps({"turns": turns, "always": always}))
        staged.rename(self.server.folder / f"{self.name}.script")

    def appends(self):
        """Each request so far: its `stream`, `offset` and decoded `rows`."""
        log = self.server.folder / f"{self.name}.appends"
        lines = log.read_text().split("\n")[:-1] if log.exists() else []
        return [json.loads(line) for line in lines]


def record_of(shape, row):
    cells = zip(shape["fields"], row["f"], strict=True)
    return {field["name"]: value_of(field, cell["v"]) for field, cell in cells}


def value_of(field, value):
    """The API sends every value as text. Those that JSON has no type for stay so."""
    if value is None:
        return None
    if field.get("mode") == "REPEATED":
        return [value_of(field | {"mode": "NULLABLE"}, item["v"]) for item in value]
    if "fields" in field:
        return record_of(field, value)
    return json.loads(value) if field["type"] in ("INTEGER", "FLOAT", "BOOLEAN") else value
