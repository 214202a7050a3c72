"""Values on their way between JSON and Python.

A shape is a type's name, `[item]` for a list, or `{field: shape}` for a record.
"""

import base64
import json
import math
import numbers
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date, datetime, time, timedelta, timezone
from decimal import Context, Decimal
from typing import Any

Shape = Any
Convert = Callable[[Any], Any]

UTC = timezone(timedelta(0))
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Refusal(Exception):
    """The pipeline is wrong."""


class Misfit(Exception):
    """A result is not of its field's type."""


class Row:
    """Stands for `beam.Row`, and for the named tuples that Beam passes to functions."""

    def __init__(self, /, **fields: Any) -> None:
        self.__dict__ = fields

    def _asdict(self) -> dict[str, Any]:
        return dict(vars(self))

    as_dict = _asdict

    @property
    def _fields(self) -> tuple[str, ...]:
        return tuple(vars(self))

    def __iter__(self) -> Iterator[Any]:
        return iter(vars(self).values())

    def __len__(self) -> int:
        return len(vars(self))

    def __getitem__(self, place: int) -> Any:
        return tuple(self)[place]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Row) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        return f"Row({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"


def members_of(value: Any) -> Mapping[Any, Any] | None:
    """None unless it is some kind of record."""
    if isinstance(value, Mapping):
        return value
    return value._asdict() if hasattr(value, "_asdict") else None


def parse_time(text: str) -> datetime:
    if text.endswith("infinity"):
        return (datetime.min if text.startswith("-") else datetime.max).replace(tzinfo=UTC)
    return datetime.fromisoformat(text.replace("Z", "+00:00"))


READERS: dict[str, Convert] = {
    "FLOAT64": float,
    "NUMERIC": Decimal,
    "BYTES": base64.b64decode,
    "DATE": date.fromisoformat,
    "TIME": time.fromisoformat,
    "TIMESTAMP": parse_time,
}


def family_of(name: str) -> str:
    return "NUMERIC" if "NUMERIC" in name else name


def reader_of(shape: Shape) -> Convert | None:
    """Makes a Python value of a JSON one that is not null. None if JSON's will do."""
    if isinstance(shape, str):
        return READERS.get(family_of(shape))
    if isinstance(shape, list):
        item = reader_of(shape[0])
        return item and (lambda items: [None if each is None else item(each) for each in items])
    readers = [(name, read) for name, member in shape.items() if (read := reader_of(member))]

    def read_record(members: dict[str, Any]) -> Row:
        for name, read in readers:
            if members[name] is not None:
                members[name] = read(members[name])
        row = Row()
        row.__dict__ = members
        return row

    return read_record


def write_integer(value: Any) -> int:
    if not -(2**63) <= value < 2**63:
        raise OverflowError("the result does not fit in 64 bits")
    return int(value)


def write_real(value: Any) -> float | str:
    real = float(value)
    if isinstance(value, int) and real != value:
        raise Misfit(f"the result {value} has more digits than a FLOAT64 holds")
    return real if math.isfinite(real) else json.dumps(real)


def write_text(value: str) -> str:
    value.encode()  # Fails on half of a surrogate pair.
    return value


def write_bytes(value: bytes | bytearray) -> str:
    return base64.b64encode(value).decode()


def write_date(value: date) -> str:
    if isinstance(value, datetime):
        raise misfit(value, "DATE")
    return value.isoformat()


def write_timestamp(value: datetime) -> str:
    return (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)).isoformat()


def write_any(value: Any) -> str:
    def plain(other: Any) -> Any:
        if (members := members_of(other)) is not None:
            return dict(members)
        if isinstance(other, bytes | bytearray):
            return write_bytes(other)
        if isinstance(other, datetime):
            return write_timestamp(other)
        return list(other) if isinstance(other, Iterable) else str(other)

    return json.dumps(value, default=plain, allow_nan=False)


def decimal_writer(name: str) -> Convert:
    precision, scale = map(int, re.findall(r"\d+", name) or (38, 9))
    unit, context = Decimal(1).scaleb(-scale), Context(prec=precision)

    def write_decimal(value: Any) -> str:
        if not Decimal(value).is_finite():
            raise OverflowError(f"{value} is not a {name}")
        return format(Decimal(value).quantize(unit, context=context), "f")

    return write_decimal


WRITERS: dict[str, tuple[Any, Convert]] = {
    "BOOL": (bool, bool),
    "INT64": ((int, numbers.Integral), write_integer),
    "FLOAT64": ((float, numbers.Real, Decimal), write_real),
    "STRING": (str, write_text),
    "BYTES": ((bytes, bytearray), write_bytes),
    "DATE": (date, write_date),
    "TIME": (time, lambda value: value.replace(tzinfo=None).isoformat()),
    "TIMESTAMP": (datetime, write_timestamp),
    "JSON": (object, write_any),
}


def misfit(value: Any, wanted: str) -> Misfit:
    return Misfit(f"the result is of the type {type(value).__name__}, where {wanted} is expected")


def list_writer(write_item: Convert) -> Convert:
    def write_list(value: Any) -> Any:
        if value is None:
            return None
        if isinstance(value, str | bytes | Mapping | Row) or not isinstance(value, Iterable):
            raise misfit(value, "a list")
        return [write_item(item) for item in value]

    return write_list


def record_writer(writers: dict[str, Convert]) -> Convert:
    def write_record(value: Any) -> Any:
        if value is None:
            return None
        members = members_of(value)
        if members is None:
            raise misfit(value, "a record")
        if extra := [name for name in members if name not in writers]:
            raise Misfit(f"the result has a field `{extra[0]}` that is not expected")
        return {name: writers[name](member) for name, member in members.items()}

    return write_record


def writer_of(shape: Shape) -> Convert:
    """Makes a JSON value of a Python one, or raises Misfit."""
    if isinstance(shape, list):
        return list_writer(writer_of(shape[0]))
    if isinstance(shape, dict):
        return record_writer({name: writer_of(member) for name, member in shape.items()})
    is_decimal = family_of(shape) == "NUMERIC"
    kinds, write = ((Decimal, int, float), decimal_writer(shape)) if is_decimal else WRITERS[shape]

    def write_scalar(value: Any) -> Any:
        if value is None:
            return None
        if not isinstance(value, kinds):
            raise misfit(value, shape)
        return write(value)

    return write_scalar


def as_time(value: Any) -> Any:
    """What AssignTimestamps takes, as a datetime."""
    if isinstance(value, str):
        return parse_time(value)
    if isinstance(value, numbers.Real | Decimal):
        return EPOCH + timedelta(seconds=float(value))
    return datetime.combine(value, time()) if type(value) is date else value
