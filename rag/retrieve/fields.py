"""An index of documents' metadata, for filters."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

Fields = dict[str, dict[str, list[int]]]


def index_fields(metadata: Iterable[str]) -> Fields:
    """List the rows that have each value of each field, given each row's metadata as JSON."""
    fields: Fields = {}
    for row, stored in enumerate(metadata):
        for name, value in _flattened("", json.loads(stored)):
            fields.setdefault(name, {}).setdefault(value, []).append(row)
    return fields


def spelling(value: object) -> str:
    """Spell alike what a user would call equal: 2020, 2020.0 and "2020"; True and "true"."""
    is_whole = isinstance(value, float) and value.is_integer()
    return (f"{value:.0f}" if is_whole else str(value)).strip().casefold()


def _flattened(name: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _flattened(f"{name}.{spelling(key)}" if name else spelling(key), item)
    elif isinstance(value, list):
        for item in value:
            yield from _flattened(name, item)
    elif value is not None:
        yield name, spelling(value)
