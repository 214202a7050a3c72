import json

from connectors.adapters import Adapter
from support.workspace import step


class Gcs(Adapter):
    name = server_name = "gcs"

    def __init__(self, work, server):
        super().__init__(work, server)
        self.bucket = server.new_bucket()

    def source(self, schema):
        return step("ReadFromJson", path=f"{self.bucket.url}/in", schema=schema, watch=True)

    def supply(self, ids):
        lines = "".join(json.dumps({"id": each}) + "\n" for each in ids)
        self.bucket.put(f"in/{ids[0]}.json", lines.encode())

    def sink(self):
        return step("WriteToJson", path=f"{self.bucket.url}/out/rows")

    def written_ids(self):
        return [json.loads(line)["id"] for line in self.bucket.lines("out/rows-")]

    def read_back(self, schema):
        return step("ReadFromJson", path=f"{self.bucket.url}/out/rows-*", schema=schema)

    def outage(self):
        return self.server.gate.shut()


class S3(Gcs, Adapter):
    name = server_name = "s3"
