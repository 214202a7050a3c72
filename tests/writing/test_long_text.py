"""How the warehouse stores long text."""

import pytest
from support.workspace import step, to_table

ROWS = 130_000


@pytest.mark.parametrize(
    ("kinds", "file_format", "compression"),
    [(ROWS, None, "ZSTD"), (100, None, "DICT_FSST"), (ROWS, "v1.0.0", "FSST")],
)
def test_text_that_does_not_repeat_gets_zstd_if_the_file_allows(
    work, kinds, file_format, compression
):
    rows = f"SELECT id, {{'text': sha256((id % {kinds})::TEXT)}} AS note FROM range({ROWS}) t(id)"
    work.call("sql", ":memory:", f"COPY ({rows}) TO 'in.parquet'")
    if file_format:
        attach = f"ATTACH 'warehouse.duckdb' (STORAGE_VERSION '{file_format}')"
        work.call("sql", ":memory:", attach)
    work.pipeline(step("ReadFromParquet", path="in.parquet"), to_table("out"))
    work.run("--checkpoint-interval", "1h")

    assert work.rows(f"SELECT count(*) FROM (FROM out INTERSECT ALL {rows})") == [(ROWS,)]
    assert work.rows(
        """SELECT compression FROM pragma_storage_info('out') WHERE segment_type = 'VARCHAR'
           GROUP BY ALL ORDER BY sum(count) DESC LIMIT 1"""
    ) == [(compression,)]
