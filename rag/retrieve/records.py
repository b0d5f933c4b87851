"""Making frozen dataclasses in bulk: a trace has about a thousand of them."""

from collections.abc import Iterable
from itertools import repeat
from typing import Any, TypeVar

Record = TypeVar("Record")


def from_columns(kind: type[Record], /, **columns: Iterable[Any]) -> list[Record]:
    """Make a record of each row. It skips `__init__`, which sets frozen fields one by one.

    A field with no column keeps its default.
    """
    records = []
    for values in map(dict, map(zip, repeat(columns), zip(*columns.values(), strict=False))):
        record = object.__new__(kind)
        object.__setattr__(record, "__dict__", values)
        records.append(record)
    return records
