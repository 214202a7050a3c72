"""A Storage Write API that passes calls on to the emulator, except where a script says otherwise.

A dataset's script, and the log of its appends, are files in the current folder.
"""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
from bqemulator.streaming.proto_deserializer import ProtoRowDecoder
from google.cloud.bigquery_storage_v1 import types

SERVICE = "google.cloud.bigquery.storage.v1.BigQueryWrite"
LARGEST_REQUEST = 10_000_000
OPTIONS = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]
Request = types.AppendRowsRequest.pb()
Response = types.AppendRowsResponse.pb()


class Scripts:
    def __init__(self):
        self.by_dataset = {}

    def next_turn(self, dataset):
        file = Path(f"{dataset}.script")
        if file.exists():
            self.by_dataset[dataset] = json.loads(file.rename("taken").read_text())
        script = self.by_dataset.get(dataset, {})
        return (script["turns"].pop(0) if script.get("turns") else script.get("always")) or {}


def refusal(places):
    errors = [{"index": at, "code": "FIELDS_ERROR", "message": "a scripted fault"} for at in places]
    invalid = {"code": grpc.StatusCode.INVALID_ARGUMENT.value[0], "message": "Errors found"}
    return Response(error=invalid, row_errors=errors).SerializeToString()


class Front:
    def __init__(self, emulator):
        self.channel = grpc.insecure_channel(emulator, OPTIONS)
        self.scripts = Scripts()
        # The emulator has one connection to its database.
        self.lock = threading.Lock()

    def create_stream(self, request, context):
        try:
            return self.channel.unary_unary(f"/{SERVICE}/CreateWriteStream")(request)
        except grpc.RpcError as error:
            context.abort(error.code(), error.details())

    def append_rows(self, requests, context):
        schema = None
        for sent in requests:
            request = Request.FromString(sent)
            routing = dict(context.invocation_metadata()).get("x-goog-request-params")
            if routing != f"write_stream={request.write_stream}" or len(sent) > LARGEST_REQUEST:
                context.abort(grpc.StatusCode.INVALID_ARGUMENT, "misrouted, or too large")
            schema = schema or request.proto_rows.writer_schema
            request.proto_rows.writer_schema.CopyFrom(schema)
            with self.lock:
                response = self.append(request, context)
            yield response

    def append(self, request, context):
        dataset = request.write_stream.split("/")[3]
        decoder = ProtoRowDecoder(request.proto_rows.writer_schema.proto_descriptor)
        rows = [decoder.decode(row) for row in request.proto_rows.rows.serialized_rows]
        offset = request.offset.value if request.HasField("offset") else None
        entry = {"stream": request.write_stream, "offset": offset, "rows": rows}
        with open(f"{dataset}.appends", "a") as log:
            print(json.dumps(entry, default=repr), file=log)

        turn = self.scripts.next_turn(dataset)
        unwanted = turn.get("reject_ids", [])
        places = turn.get(
            "reject", [at for at, row in enumerate(rows) if row.get("id") in unwanted]
        )
        if places:
            return refusal(places)
        if turn.get("lands"):
            self.pass_on(request, context)
        if "status" in turn:
            context.abort(grpc.StatusCode[turn["status"]], f"a scripted {turn['status']}")
        return self.pass_on(request, context)

    def pass_on(self, request, context):
        call = self.channel.stream_stream(f"/{SERVICE}/AppendRows")
        try:
            return list(call(iter([request.SerializeToString()])))[0]
        except grpc.RpcError as error:
            context.abort(error.code(), error.details())


def serve(address, emulator):
    front = Front(emulator)
    methods = {
        "CreateWriteStream": grpc.unary_unary_rpc_method_handler(front.create_stream),
        "AppendRows": grpc.stream_stream_rpc_method_handler(front.append_rows),
    }
    handlers = [grpc.method_handlers_generic_handler(SERVICE, methods)]
    server = grpc.server(ThreadPoolExecutor(), handlers, options=OPTIONS)
    server.add_insecure_port(address)
    server.start()
    return server
