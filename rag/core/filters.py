"""Filters: which passages a search may look at."""

from typing import Annotated, Any

from pydantic import BeforeValidator

from rag.core.validation import Section


def _one_or_many(value: Any) -> Any:
    if value is None:
        return ()
    return value if isinstance(value, list | tuple | set | frozenset) else (value,)


Names = Annotated[tuple[str, ...], BeforeValidator(_one_or_many)]
Values = Annotated[tuple[str | bool | int | float, ...], BeforeValidator(_one_or_many)]


class Filters(Section):
    """A passage must pass every filter. Each takes one value, or a list of which any will do."""

    collection: Names = ()
    document: Names = ()
    language: Names = ()
    metadata: dict[str, Values] = {}  # noqa: RUF012 - pydantic copies it
