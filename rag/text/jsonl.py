"""JSON Lines, for records and for questions."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from rag.text.encoding import clean

_ID_KEYS = ("_id", "id")


class Line(NamedTuple):
    """One line's object, or what is wrong with the line."""

    number: int
    fields: dict[str, Any]
    problem: str = ""

    @property
    def id(self) -> str:
        """The line's `_id` (or `id`) as text; empty where it has none."""
        values = (self.fields.get(key) for key in _ID_KEYS)
        return next((str(value).strip() for value in values if value is not None), "")


def read_lines(text: str) -> Iterator[Line]:
    """Parse each line that is not blank. Field names are lower-cased and strings cleaned."""
    for number, line in enumerate(text.split("\n"), start=1):
        if not line.strip():
            continue
        try:
            value = _cleaned(json.loads(line, strict=False))
        except (ValueError, RecursionError):
            yield Line(number, {}, "is not valid JSON")
            continue
        if isinstance(value, dict):
            yield Line(number, {key.strip().lower(): item for key, item in value.items()})
        else:
            yield Line(number, {}, "is not a JSON object")


def _cleaned(value: Any) -> Any:
    if isinstance(value, dict):
        return {clean(key): _cleaned(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_cleaned(item) for item in value]
    return clean(value) if isinstance(value, str) else value
