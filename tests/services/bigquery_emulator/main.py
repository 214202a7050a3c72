"""Runs bqemulator, with what it lacks filled in, and the scripted server in front of it."""

import sys

from bqemulator.api.routes import tabledata, tables
from bqemulator.config import Settings
from bqemulator.grpc_api import write_servicer
from bqemulator.server import run_forever
from bqemulator.storage.engine import DuckDBEngine
from scripted import serve


def keep_primary_keys():
    keys = {}
    parse, present = tables._rest_to_table_meta, tables._table_to_rest

    def parse_with_key(project, dataset, body, *more):
        table = parse(project, dataset, body, *more)
        if "tableConstraints" in body:
            keys[dataset, table.table_id] = {"tableConstraints": body["tableConstraints"]}
        return table

    tables._rest_to_table_meta = parse_with_key
    tables._table_to_rest = lambda t: present(t) | keys.get((t.dataset_id, t.table_id), {})


def keep_fields_of_records():
    write_servicer._table_arrow_schema = lambda table: tabledata._build_arrow_schema(
        [tables._field_to_rest(field) for field in table.schema_.fields]
    )


def store_added_columns():
    """A PATCH changes only its catalogue, so the stored table catches up before each write."""
    flush = write_servicer.BigQueryWriteHandler._flush_to_target

    def widen_and_flush(self, stream, rows):
        path = (stream.project_id, stream.dataset_id, stream.table_id)
        fields = map(tables._field_to_rest, self._ctx.catalog.get_table(*path).schema_.fields)
        target = tables.quoted_table_ref(*path)
        for name, kind in tables.bq_schema_to_duckdb_columns(list(fields)):
            self._ctx.engine.execute(
                f'ALTER TABLE {target} ADD COLUMN IF NOT EXISTS "{name}" {kind}'
            )
        flush(self, stream, rows)

    write_servicer.BigQueryWriteHandler._flush_to_target = widen_and_flush


def main(host, rest_port, grpc_port, front_port):
    # It would download this extension, which only GEOGRAPHY needs.
    DuckDBEngine._load_spatial = lambda self: None
    keep_primary_keys()
    keep_fields_of_records()
    store_added_columns()
    front = serve(f"{host}:{front_port}", f"{host}:{grpc_port}")
    run_forever(
        Settings(
            rest_host=host,
            rest_port=rest_port,
            grpc_host=host,
            grpc_port=grpc_port,
            enable_format_extensions=False,
            log_level="warning",
        )
    )
    front.stop(None)


main(*sys.argv[1:])
