"""Sample values, which stand for types while a function's code is followed."""

import functools
import typing
from collections.abc import Iterable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import islice
from typing import Any

from millrace_values import UTC, Row, Shape, family_of, members_of


class Unknown:
    """A value of which nothing is known."""


UNKNOWN = Unknown()

# A bool is an int too, and a datetime a date, so the order matters.
SAMPLES: dict[str, Any] = {
    "BOOL": True,
    "INT64": 1,
    "FLOAT64": 1.5,
    "NUMERIC": Decimal("1.5"),
    "STRING": "1",
    "BYTES": b"1",
    "TIMESTAMP": datetime(2001, 2, 3, tzinfo=UTC),
    "DATE": date(2001, 2, 3),
    "TIME": time(1),
}
NUMBERS = ["BOOL", "INT64", "NUMERIC", "FLOAT64"]


def scalar_name(value: Any) -> str | None:
    return next((name for name, each in SAMPLES.items() if isinstance(value, type(each))), None)


def sample_of(shape: Shape) -> Any:
    if isinstance(shape, list):
        return [sample_of(shape[0])]
    if isinstance(shape, dict):
        return Row(**{name: sample_of(member) for name, member in shape.items()})
    return SAMPLES[family_of(shape)]


def sample_of_annotation(annotation: Any) -> Any:
    arguments = [each for each in typing.get_args(annotation) if each not in (type(None), ...)]
    origin = typing.get_origin(annotation)
    if origin is not None:
        samples = either(map(sample_of_annotation, arguments))
        if isinstance(origin, type) and issubclass(origin, Iterable):
            return UNKNOWN if issubclass(origin, Mapping) else [samples]
        return samples
    if hasattr(annotation, "_fields") and annotation is not Row:
        hints = typing.get_type_hints(annotation)
        return Row(**{name: sample_of_annotation(hint) for name, hint in hints.items()})
    return next((each for each in SAMPLES.values() if type(each) is annotation), UNKNOWN)


def typical(value: Any) -> Any:
    """Another value of its type, but not a zero or an empty text that would trip what follows."""
    if name := scalar_name(value):
        is_naive = isinstance(value, datetime) and value.tzinfo is None
        return SAMPLES[name].replace(tzinfo=None) if is_naive else SAMPLES[name]
    if isinstance(value, timedelta):
        return timedelta(1)
    if isinstance(value, tuple) and members_of(value) is None:
        return tuple(map(typical, value))
    if isinstance(value, Iterable) and members_of(value) is None and not isinstance(value, type):
        return [item_of(value)]
    return value


def item_of(value: Any) -> Any:
    if not isinstance(value, Iterable):
        return UNKNOWN
    return typical(either(islice(value, 100)))


def either(values: Iterable[Any]) -> Any:
    """A value whose type holds them all. None says nothing of a type."""
    return functools.reduce(either_of_two, values, None)


def either_of_two(one: Any, other: Any) -> Any:
    if one is None or other is None:
        return other if one is None else one
    names = {scalar_name(one), scalar_name(other)}
    if names != {None}:
        if names <= set(NUMBERS):
            return SAMPLES[max(map(str, names), key=NUMBERS.index)]
        return one if len(names) == 1 else UNKNOWN
    first, second = members_of(one), members_of(other)
    if first is not None and second is not None:
        merged = {
            key: either_of_two(first.get(key), second.get(key)) for key in {**first, **second}
        }
        return Row(**merged) if isinstance(one, Row) else merged
    if isinstance(one, tuple) and isinstance(other, tuple) and len(one) == len(other):
        return tuple(map(either_of_two, one, other))
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return [either([*one, *other])]
    return one if type(one) is type(other) else UNKNOWN


def shape_of(value: Any) -> tuple[Shape, bool]:
    """Its shape, and whether STRING was assumed for some part of it."""
    if name := scalar_name(value):
        return name, False
    members = members_of(value)
    if members is not None:
        # A sample among the keys means that the rows decide what they are.
        if not members or SAMPLES["STRING"] in members or {*map(type, members)} != {str}:
            return "JSON", False
        shapes = {name: shape_of(member) for name, member in members.items()}
        return {name: each[0] for name, each in shapes.items()}, any(
            each[1] for each in shapes.values()
        )
    if isinstance(value, list | tuple):
        shape, assumed = shape_of(either(value))
        return [shape], assumed
    return "STRING", value is not None
