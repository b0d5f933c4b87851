"""JSON Lines, for records and for questions."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from rag.text.encoding import clean

_ID_KEYS = ("_id", "id")


class JsonLine(NamedTuple):
    """One line's object, or what is wrong with the line."""

    number: int
    fields: dict[str, Any]
    problem: str = ""

    @property
    def id(self) -> str:
        """The line's `_id` (or `id`) as text; empty where it has none."""
        values = (self.fields.get(key) for key in _ID_KEYS)
        return next((str(value).strip() for value in values if value is not None), "")


def read_lines(text: str) -> Iterator[JsonLine]:
    """Parse each line that is not blank."""
    for number, line in enumerate(text.split("\n"), start=1):
        if line.strip():
            try:
                yield line_of(number, parse_json(line))
            except ValueError:
                yield JsonLine(number, {}, "is not valid JSON")


def parse_json(text: str) -> Any:
    """Parse JSON and clean its strings, or raise a ValueError."""
    try:
        return _cleaned(json.loads(text, strict=False))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def line_of(number: int, value: Any) -> JsonLine:
    """Take a parsed value as a record, with its field names in lower case."""
    if not isinstance(value, dict):
        return JsonLine(number, {}, "is not a JSON object")
    return JsonLine(number, {key.strip().lower(): item for key, item in value.items()})


def _cleaned(value: Any) -> Any:
    if isinstance(value, dict):
        return {clean(key): _cleaned(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_cleaned(item) for item in value]
    return clean(value) if isinstance(value, str) else value
