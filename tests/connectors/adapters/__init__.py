"""What the contract suite needs of each system. Each module here defines one or more Adapters."""

import contextlib
import importlib
import pkgutil

from support import every_type
from support.workspace import step


class Adapter:
    """One place for a job to read from and another for it to write to, both empty at first."""

    name = ""
    #: The fixture of its server, if it has one.
    server_name = None
    #: The fields, of those in every_type, that it can hold.
    schema = every_type.SCHEMA

    def __init__(self, work, server):
        self.work = work
        self.server = server

    def source(self, schema):
        """The step that reads what is supplied. A system with no source leaves these to files."""
        (self.work.path / "in").mkdir(exist_ok=True)
        return step("ReadFromJson", path="in", schema=schema, watch=True)

    def supply(self, ids):
        """Adds a record `{"id": n}` for each."""
        staged = self.work.write("staged", [{"id": each} for each in ids])
        staged.rename(self.work.path / f"in/{ids[0]}.json")

    def end(self, job):
        """Everything has been supplied and written."""
        job.terminate()

    @property
    def source_is_files(self):
        return type(self).source is Adapter.source

    def sink(self):
        raise NotImplementedError

    def written_ids(self):
        """Each row that the sink has shown, as another client sees it. The job may be running."""
        raise NotImplementedError

    def read_back(self, schema):
        """A source of what the sink wrote. A system with none exports a file, and reads that."""
        raise NotImplementedError

    def holds(self, record):
        """The record as near as it can be held, for a system that cannot take some values."""
        return record

    @contextlib.contextmanager
    def outage(self):
        """The job cannot reach it meanwhile."""
        self.server.stop()
        try:
            yield
        finally:
            self.server.start()


def all_adapters():
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return sorted(Adapter.__subclasses__(), key=lambda kind: kind.name)
