"""Making frozen dataclasses in bulk: a trace has about a thousand of them."""

from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import fields
from itertools import repeat
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Record = TypeVar("Record", bound="DataclassInstance")


def from_columns(
    kind: type[Record], count: int, columns: Mapping[str, Iterable[Any]]
) -> list[Record]:
    """Make records that have slots, a field at a time, which is faster than by `__init__`.

    A field with no column has its default.
    """
    records = list(map(object.__new__, repeat(kind, count)))
    for field in fields(kind):
        values = columns.get(field.name, repeat(field.default))
        deque(map(getattr(kind, field.name).__set__, records, values), maxlen=0)
    return records
