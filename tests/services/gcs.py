"""fake-gcs-server, built from its makers' Go module."""

import json
import os
from urllib.parse import quote

from services.objects import Bucket, Gate
from services.server import HOST, Server, run


class Gcs(Server):
    name = "gcs"

    @classmethod
    def build(cls, prefix):
        # Without optimisation it compiles in half the time.
        module = ("-gcflags=all=-N -l", "github.com/fsouza/fake-gcs-server@v1.56.1")
        settings = ("CGO_ENABLED=0", "GOTOOLCHAIN=local", f"GOBIN={prefix}/bin")
        run("env", *settings, "go", "install", *module)

    def initialise(self):
        self.gate = Gate(self.port)
        # For every job that this process starts from now on. It then sends no credentials.
        os.environ["STORAGE_EMULATOR_HOST"] = self.gate.url

    def command(self):
        where = ("-scheme=http", f"-host={HOST}", f"-port={self.port}")
        names = (f"-external-url={self.gate.url}", f"-public-host={HOST}")
        return [self.prefix / "bin/fake-gcs-server", *where, *names, "-backend=memory"]

    @property
    def address(self):
        return f"STORAGE_EMULATOR_HOST={self.gate.url}"

    def new_bucket(self):
        return GcsBucket(self)


class GcsBucket(Bucket):
    scheme = "gs"

    def __init__(self, server):
        super().__init__(server)
        self.objects = f"/storage/v1/b/{self.name}/o"
        self.request("POST", "/storage/v1/b", json.dumps({"name": self.name}))

    def put(self, name, data, encoding=""):
        query = f"uploadType=media&name={quote(name)}&contentEncoding={encoding}"
        self.request("POST", f"/upload{self.objects}?{query}", data)

    def get(self, name):
        return self.request("GET", f"{self.objects}/{quote(name, safe='')}?alt=media")

    def delete(self, name):
        self.request("DELETE", f"{self.objects}/{quote(name, safe='')}")

    def names(self, prefix=""):
        listing = json.loads(self.request("GET", f"{self.objects}?prefix={quote(prefix)}"))
        return sorted(item["name"] for item in listing.get("items", []))
