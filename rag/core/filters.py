"""Filters: which passages a search may look at, and which of the graph is shown."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Annotated, Any, TypedDict

from pydantic import BeforeValidator, Field, field_validator

from rag.core.config.validation import SettingsSection
from rag.core.errors import QueryError
from rag.core.graph import ORIGINS

_CONDITION = re.compile(r"(?s)([^<>=]*[^<>=\s])\s*([<>]=?[^=]*)|([^=]+)=(.*)")


def read_conditions(conditions: Iterable[str]) -> dict[str, list[str]]:
    """Read conditions such as "brand=Acme" and "price<100", as `Filters.metadata` takes them."""
    fields: dict[str, list[str]] = {}
    for condition in conditions:
        if not (match := _CONDITION.fullmatch(condition)):
            raise QueryError(f"write FIELD=VALUE or a range such as price<100, not {condition}")
        fields.setdefault(match[1] or match[3], []).append(match[2] or match[4])
    return fields


def _one_or_many(value: Any) -> Any:
    if value is None:
        return ()
    return value if isinstance(value, list | tuple | set | frozenset) else (value,)


Names = Annotated[tuple[str, ...], BeforeValidator(_one_or_many)]
Values = Annotated[tuple[str | bool | int | float, ...], BeforeValidator(_one_or_many)]


class FilterOptions(TypedDict, total=False):
    """The fields of `Filters` as keyword arguments: `**filters: Unpack[FilterOptions]`."""

    collection: str | Collection[str] | None
    document: str | Collection[str] | None
    kind: str | Collection[str] | None
    language: str | Collection[str] | None
    metadata: Mapping[str, str | float | Collection[str | float] | None]
    drafts: bool | None


class GraphFilterOptions(TypedDict, total=False):
    """The fields of `GraphFilters` as keyword arguments."""

    type: str | Collection[str] | None
    relation: str | Collection[str] | None
    origin: str | Collection[str] | None
    document: str | Collection[str] | None
    confidence: float


class Filters(SettingsSection):
    """A passage must pass every filter. Each takes one value, or a list of which any will do.

    A value in `metadata` may be a bound, such as "<100" or ">=2024-06-01". A field's bounds must
    all hold. `drafts` says whether FAQ entries that are not approved pass: by default they do in a
    search, and not for an answer.
    """

    collection: Names = ()
    document: Names = ()
    kind: Names = ()
    language: Names = ()
    metadata: dict[str, Values] = {}  # noqa: RUF012 - pydantic copies it
    drafts: bool | None = None


class GraphFilters(SettingsSection):
    """Which of the graph is shown. `relation` is a category, or words that a label must have."""

    type: Names = ()
    relation: Names = ()
    origin: Names = ()
    document: Names = ()
    confidence: float = Field(0, ge=0, le=1)

    @field_validator("origin")
    @classmethod
    def _is_known(cls, origins: tuple[str, ...]) -> tuple[str, ...]:
        if not set(origins) <= ORIGINS.keys():
            raise ValueError(f"it should be {', '.join(ORIGINS)}")
        return origins
