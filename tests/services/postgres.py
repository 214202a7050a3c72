"""PostgreSQL, with one user who has a password."""

import contextlib
import json
import os
import secrets
import signal
import subprocess

from services.server import HOST, Server, run

# PostgreSQL will not run as root, and another user could not reach root's cache. In a user
# namespace, root has another number and keeps its own files.
AS_A_USER = ["unshare", "--user", "--map-user=1000"] if os.geteuid() == 0 else []


class Postgres(Server):
    name = "postgres"
    packages = ("postgresql=18",)
    # Its children end too, and it recovers from its log when it next starts.
    stop_signal = signal.SIGQUIT
    user = "millrace"

    def initialise(self):
        self.password = secrets.token_hex(8)
        (self.folder / "password").write_text(self.password)
        access = (f"--username={self.user}", "--pwfile=password", "--auth=scram-sha-256")
        storage = ("--pgdata=data", "--encoding=UTF8", "--no-locale", "--no-sync")
        run(*AS_A_USER, self.prefix / "bin/initdb", *access, *storage, cwd=self.folder)

    def command(self):
        where = ("-h", HOST, "-p", self.port, "-k", "")
        return [*AS_A_USER, self.prefix / "bin/postgres", "-D", "data", *where]

    def ready(self):
        probe = [self.prefix / "bin/pg_isready", "--quiet", "--dbname", self.address]
        return subprocess.run(probe).returncode == 0

    @property
    def address(self):
        return self.url("postgres")

    def url(self, database):
        return f"postgresql://{self.user}:{self.password}@{HOST}:{self.port}/{database}"

    def new_database(self):
        """An empty database, so that tests can share the server."""
        name = f"test_{secrets.token_hex(4)}"
        Database(self, "postgres").execute(f"CREATE DATABASE {name}")
        return Database(self, name)


class Database:
    def __init__(self, server, name):
        self.server = server
        self.name = name
        self.url = server.url(name)

    def psql(self):
        flags = ("--no-psqlrc", "--quiet", "--tuples-only", "--no-align", "--set=ON_ERROR_STOP=1")
        return [self.server.prefix / "bin/psql", *flags, "--dbname", self.url]

    def execute(self, statements):
        """Returns what psql prints."""
        environment = {**os.environ, "PGTZ": "UTC", "PGCLIENTENCODING": "UTF8"}
        return run(*self.psql(), input=statements, env=environment)

    @contextlib.contextmanager
    def session(self, statements):
        """Runs them, and stays connected meanwhile."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(self.psql(), text=True, **pipes) as psql:
            print(f"{statements}; SELECT 'done';", file=psql.stdin, flush=True)
            assert psql.stdout.readline() == "done\n"
            yield

    def sql(self, query):
        """The answer's rows, as dictionaries."""
        as_json = f"SELECT coalesce(json_agg(answer), '[]') FROM ({query}) answer"
        return json.loads(self.execute(as_json))

    def rows(self, query):
        """The answer's rows, as tuples. Its columns need different names."""
        return [tuple(row.values()) for row in self.sql(query)]
