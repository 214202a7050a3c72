"""Tells text that a template's author wrote, which may be YAML or code, from any other text."""

from collections.abc import ItemsView, Iterable, Iterator, KeysView, ValuesView
from typing import Any


class Written(str):
    """Made only by `as_written`."""

    def __new__(cls, text: object = "") -> Any:
        # Jinja gives the result of `format` the type of its pattern, whatever was put into it.
        return str(text)


class Joined(str):
    """Text that remembers its parts, of which some are Written and some are not."""

    parts: tuple[Any, ...]

    def __new__(cls, *parts: Any) -> "Joined":
        whole = super().__new__(cls, "".join(map(str, parts)))
        whole.parts = parts
        return whole


def as_written(value: Any) -> Any:
    if isinstance(value, str):
        return str.__new__(Written, value)
    if isinstance(value, dict):
        return {as_written(key): as_written(member) for key, member in value.items()}
    if isinstance(value, list | Iterator):
        return list(map(as_written, value))
    return tuple(map(as_written, value)) if type(value) is tuple else value


def is_written(value: Any) -> bool:
    if isinstance(value, dict):
        return is_written(value.items())
    if isinstance(value, list | tuple | KeysView | ValuesView | ItemsView):
        return all(map(is_written, value))
    return isinstance(value, Written | int | float | range | None)


def made_from(inputs: Iterable[Any], result: Any) -> Any:
    """What is made of written text alone is written too."""
    return as_written(result) if all(map(is_written, inputs)) else result


def joined(*parts: Any) -> Any:
    return made_from(parts, Joined(*parts))
