"""SeaweedFS's S3 gateway. Jobs sign their requests, and the tests' own client need not."""

import json
import os
import secrets
from pathlib import Path
from urllib.parse import quote
from xml.etree import ElementTree

from services.objects import Bucket, Gate
from services.server import HOST, Server, free_port


class S3(Server):
    name = "s3"
    packages = ("seaweedfs=4.18",)

    def initialise(self):
        self.gate = Gate(self.port)
        self.bucket = None
        self.settings = {
            "AWS_ENDPOINT_URL_S3": self.gate.url,
            "AWS_ACCESS_KEY_ID": "millrace",
            "AWS_SECRET_ACCESS_KEY": secrets.token_hex(8),
            "AWS_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        # For every job that this process starts from now on.
        os.environ.pop("AWS_SESSION_TOKEN", None)
        os.environ.update(self.settings)
        key = {"accessKey": "millrace", "secretKey": self.settings["AWS_SECRET_ACCESS_KEY"]}
        identities = [
            {"name": "job", "credentials": [key], "actions": ["Read", "Write", "List"]},
            {"name": "anonymous", "actions": ["Admin", "Read", "Write", "List"]},
        ]
        (self.folder / "access.json").write_text(json.dumps({"identities": identities}))
        inner = [f"{part}.port" for part in ("master", "volume", "filer")]
        self.ports = {flag: free_port() for flag in (*inner, *(f"{each}.grpc" for each in inner))}
        self.ports |= {"s3.port": self.port, "s3.port.grpc": free_port(), "s3.port.iceberg": 0}

    def command(self):
        master = ("-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=64")
        volume = ("-dir=.", "-volume.minFreeSpace=0")
        sockets = ("-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock")
        ports = (f"-{flag}={port}" for flag, port in self.ports.items())
        gateway = ("-s3", "-s3.config=access.json", f"-ip={HOST}")
        return [self.prefix / "bin/weed", "server", *master, *volume, *sockets, *ports, *gateway]

    def stop(self):
        super().stop()
        # It has no flag to put these elsewhere.
        for flag, port in self.ports.items():
            Path(f"/tmp/seaweedfs-{flag.split('.')[0]}-grpc-{port}.sock").unlink(missing_ok=True)

    def ready(self):
        try:
            self.new_bucket().put("probe", b"x")
        except OSError, AssertionError:
            return False
        return True

    @property
    def address(self):
        return " ".join(f"{name}={value}" for name, value in self.settings.items())

    def new_bucket(self):
        """The one bucket, emptied. SeaweedFS would make a second wait until it had run for 15 s."""
        self.bucket = self.bucket or S3Bucket(self)
        for name in self.bucket.names():
            self.bucket.delete(name)
        return self.bucket


class S3Bucket(Bucket):
    scheme = "s3"

    def __init__(self, server):
        super().__init__(server)
        self.request("PUT", f"/{self.name}")

    def put(self, name, data):
        self.request("PUT", f"/{self.name}/{quote(name)}", data)

    def get(self, name):
        return self.request("GET", f"/{self.name}/{quote(name)}")

    def delete(self, name):
        self.request("DELETE", f"/{self.name}/{quote(name)}")

    def names(self, prefix=""):
        listing = self.request("GET", f"/{self.name}?list-type=2&prefix={quote(prefix)}")
        return sorted(key.text for key in ElementTree.fromstring(listing).findall(".//{*}Key"))
