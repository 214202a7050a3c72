"""A streaming pipeline.yaml, run in the background."""

import json

from support.workspace import eventually


class Running:
    def __init__(self, work, *flags, **options):
        self.work = work
        self.told = len(self.whole_log())
        usual = ("--checkpoint-interval", "20ms", "--report", "report.json")
        self.process = work.start("run", "pipeline.yaml", *usual, *flags, **options)

    def whole_log(self):
        log = self.work.path / "job.log"
        return log.read_text() if log.exists() else ""

    def log(self):
        return self.whole_log()[self.told :]

    def until(self, condition):
        """Like eventually(), but fails as soon as the job ends."""

        def holds():
            assert self.process.poll() is None, self.log()
            return condition()

        return eventually(holds)

    def until_rows(self, query, count=1):
        """The answer as tuples, once it has that many. Its table need not exist yet."""

        def answer():
            done = self.work.call("sql", "warehouse.duckdb", query, "--format", "json", status=None)
            rows = [tuple(json.loads(line).values()) for line in done.stdout.split("\n") if line]
            return len(rows) >= count and rows

        return self.until(answer)

    def until_read(self, count):
        def read():
            status = self.work.call("status", "--format", "json", status=None).stdout
            return json.loads(status)["read"] if status else 0

        self.until(lambda: read() >= count)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        """Returns the report."""
        self.process.terminate()
        return self.report()

    def drain(self):
        """Closes its windows, and returns the report."""
        self.work.call("drain")
        return self.report()

    def report(self):
        assert self.process.wait() == 0, self.log()
        return json.loads((self.work.path / "report.json").read_text())


def counts(report, name):
    """The ledger's named count, over all steps."""
    return sum(line["counts"].get(name, 0) for line in report["steps"].values())
