"""The sweep's inputs. DuckDB makes them, and they are kept for the next run."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from .programs import run, sql

KEPT = Path(tempfile.gettempdir(), "millrace-workloads", "sweep")


def pick(salt: int, choices: int) -> str:
    """SQL for a number below `choices` that is random, but the same in every run."""
    return f"(hash(id * 256 + {salt}) % {choices})::BIGINT"


SPOILED = f"(id > 0 AND {pick(0, 10)} < 3)"
ISO = "'%Y-%m-%dT%H:%M:%S.%gZ'"

#: Each field's type, and its SQL.
Fields = dict[str, tuple[str, str]]

SALE: Fields = {
    "id": ("INT64", "id"),
    "basket": ("INT64", "id // 4"),
    "shop": ("INT64", pick(1, 1000)),
    "till": ("INT64", pick(2, 10)),
    "item": ("INT64", f"if({pick(3, 10)} < 9, 0, {pick(4, 100_000)})"),
    "customer": ("STRING", f"'customer-' || {pick(5, 100_000)}"),
    "amount": ("INT64", pick(6, 1000)),
    "price": ("FLOAT64", f"{pick(7, 100_000)} / 100"),
    "paid": ("BOOL", f"{pick(8, 2)} = 0"),
    "placed_at": ("TIMESTAMP", "TIMESTAMP '2025-03-01 23:30:00' + to_milliseconds(id)"),
}
NARROW = {name: SALE[name] for name in ("id", "amount")}
KINDS = [("INT64", "{}"), ("STRING", "'v' || {}"), ("FLOAT64", "{} / 8"), ("BOOL", "{} < 500")]
WIDE = SALE | {
    f"column_{n}": (KINDS[n % 4][0], KINDS[n % 4][1].format(pick(n, 1000))) for n in range(10, 200)
}
NESTED = SALE | {
    "address": (
        "STRUCT<city STRING, place STRUCT<lat FLOAT64, lon FLOAT64>>",
        f"{{city: 'city-' || {pick(10, 50)}, place: {{lat: {pick(11, 9000)} / 100, lon: {pick(12, 9000)} / 100}}}}",
    ),
    "lines": (
        "ARRAY<STRUCT<sku STRING, units INT64>>",
        f"[{{sku: 'sku-' || (id + n) % 5000, units: n}} FOR n IN range({pick(13, 7)})]",
    ),
}


def with_note(sentence: str, times: int) -> Fields:
    return SALE | {"note": ("STRING", f"repeat('{sentence} ' || id, {times})")}


Writer = Callable[[str, Path], object]


def copy(*options: str) -> Writer:
    return lambda rows, file: sql(f"COPY ({rows}) TO '{file}' ({', '.join(options)})")


def json_with(*options: str) -> Writer:
    return copy("FORMAT json", f"TIMESTAMPFORMAT {ISO}", *options)


def csv_with(*options: str) -> Writer:
    return copy("FORMAT csv", f"TIMESTAMPFORMAT {ISO}", *options)


def edited(line: str) -> Writer:
    """Writes what the SQL makes of each row's `json`."""
    verbatim = copy("FORMAT csv, HEADER false, QUOTE '', ESCAPE ''")
    dated = f"SELECT * REPLACE (strftime(placed_at, {ISO}) AS placed_at)"
    return lambda rows, file: verbatim(
        f"SELECT {line} FROM (SELECT *, to_json(e)::VARCHAR AS json FROM ({dated} FROM ({rows})) e)",
        file,
    )


def passed_through(*command: str) -> Writer:
    """Writes JSON lines, and then what the command makes of them."""

    def write(rows: str, file: Path) -> None:
        lines = file.with_name("lines")
        json_with()(rows, lines)
        run(*(word.format(lines=lines, file=file) for word in command))
        lines.unlink()

    return write


@dataclass(frozen=True)
class Input:
    name: str
    fields: Fields
    events: int = 4_000_000
    write: Writer = json_with()
    #: Its bytes are counted as those of the same rows in JSON lines.
    packed: bool = False

    @property
    def schema(self) -> str:
        return ", ".join(f"{name}:{kind}" for name, (kind, _) in self.fields.items())

    @property
    def rows(self) -> str:
        columns = ", ".join(f"{value} AS {name}" for name, (_, value) in self.fields.items())
        return f"SELECT {columns} FROM range({self.events}) AS numbers(id)"

    @property
    def folder(self) -> Path:
        return KEPT / f"{self.name}-{self.events}-{digest(self.rows)}"

    def files(self) -> Path:
        """The folder that holds them. They are made if they are missing."""
        whole, partial = self.folder / "files", self.folder / "partial"
        if not whole.exists():
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(parents=True)
            self.write(self.rows, partial / "events")
            partial.rename(whole)
            run("sync", "--file-system", whole)
        return whole

    def as_json(self) -> Input:
        return replace(INPUTS["plain"], events=self.events)

    def size(self) -> int:
        files = (self.as_json() if self.packed else self).files()
        return sum(file.stat().st_size for file in files.iterdir())

    def ask(self, query: str) -> dict[str, int]:
        """The one row that DuckDB makes of `events`, which it generates again and does not read."""
        kept = self.folder / f"answer-{digest(query)}.json"
        if not kept.exists():
            macro = f"CREATE MACRO spoiled(id) AS {SPOILED}"
            self.folder.mkdir(parents=True, exist_ok=True)
            kept.write_text(sql(f"{macro}; CREATE VIEW events AS {self.rows}; {query}"))
        answer: dict[str, int] = json.loads(kept.read_text())
        return answer


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def spoiled(field: str, value: str) -> Fields:
    kind, usual = SALE[field]
    return SALE | {field: (kind, f"if({SPOILED}, {value}, {usual})")}


ROTATED = """'{' || json[cut + 1:-2] || ',' || json[2:cut - 1] || '}'""".replace(
    "cut", f"""instr(json, [',"shop', ',"item', ',"amount', ',"paid'][1 + {pick(9, 4)}])"""
)
INDENTED = """replace(replace(replace(json, ',"', E',\\n  "'), '{', E'{\\n  '), '}', E'\\n}')"""

INPUTS = {
    each.name: each
    for each in (
        Input("plain", SALE),
        Input("narrow", NARROW, 16_000_000),
        Input("wide", WIDE, 200_000),
        Input("nested", NESTED, 2_000_000),
        Input("long", with_note("The parcel was left with a neighbour at", 200), 100_000),
        Input("escaped", with_note('Zoë said "до свидания"\n\tat C:\\', 10), 1_000_000),
        Input("shuffled", SALE, write=edited(ROTATED)),
        Input("malformed", SALE, write=edited(f"if({SPOILED}, json[:-20], json)")),
        Input("mistyped", SALE, write=edited(f"""if({SPOILED}, replace(json, '"amount":', '"amount":0.5'), json)""")),
        Input("late", spoiled("placed_at", "TIMESTAMP '2025-01-01'")),
        Input("split", SALE, write=passed_through("split", "-dn", "l/10000", "{lines}", "{file}")),
        Input("array", SALE, write=json_with("ARRAY true")),
        Input("indented", SALE, write=edited(INDENTED)),
        Input("gzip", SALE, write=json_with("COMPRESSION gzip"), packed=True),
        Input("zstd", SALE, write=json_with("COMPRESSION zstd"), packed=True),
        Input("utf-16", SALE, 2_000_000, passed_through("iconv", "-t", "UTF-16", "{lines}", "-o", "{file}"), packed=True),
        Input("csv", SALE, 6_000_000, csv_with()),
        Input("quoted", SALE, 6_000_000, csv_with("FORCE_QUOTE *")),
        Input("parquet", SALE, write=copy("FORMAT parquet"), packed=True),
    )
}  # fmt: skip
