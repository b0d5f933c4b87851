"""Filters: which passages a search may look at, and which of the graph is shown."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator

from rag.core.config.validation import SettingsSection
from rag.core.graph import ORIGINS


def _one_or_many(value: Any) -> Any:
    if value is None:
        return ()
    return value if isinstance(value, list | tuple | set | frozenset) else (value,)


Names = Annotated[tuple[str, ...], BeforeValidator(_one_or_many)]
Values = Annotated[tuple[str | bool | int | float, ...], BeforeValidator(_one_or_many)]


class Filters(SettingsSection):
    """A passage must pass every filter. Each takes one value, or a list of which any will do."""

    collection: Names = ()
    document: Names = ()
    kind: Names = ()
    language: Names = ()
    metadata: dict[str, Values] = {}  # noqa: RUF012 - pydantic copies it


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
