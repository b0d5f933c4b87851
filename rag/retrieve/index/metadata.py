"""Documents' metadata: an index of it for filters, and the usual fields under any name."""

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from rag.text.typed_values import field_name, price_in, truth_of

Fields = dict[str, dict[str, list[int]]]

_USUAL = {
    "in_stock": "instock available availability stock stock_status stock_quantity quantity "
    "qty inventory inventory_quantity variant_inventory_qty lagerbestand status",
    "featured": "is_featured",
    "discontinued": "is_discontinued status availability",
    "rating": "average_rating avg_rating stars",
    "date": "added date_added added_at created created_at released release_date published "
    "published_at updated updated_at",
    "popularity": "sales sold views review_count reviews",
}
_IN_STOCK = {"in_stock": True, "instock": True, "available": True, "unavailable": False}
_IN_STOCK |= dict.fromkeys(["out_of_stock", "outofstock", "sold_out"], False)


def index_fields(metadata: Iterable[tuple[int, str]]) -> Fields:
    """List the chunks that have each value of each field, given each one's number and JSON."""
    fields: Fields = {}
    for number, stored in metadata:
        for name, value in _flattened("", json.loads(stored)):
            fields.setdefault(name, {}).setdefault(spelling(value), []).append(number)
    return fields


def changed_fields(fields: Fields, removed: Fields, added: Fields) -> Fields:
    """Return an index less some entries and with others. What they do not touch is not copied."""
    changed = dict(fields)
    for name in removed | added:
        values, less, more = dict(fields.get(name, {})), removed.get(name, {}), added.get(name, {})
        for value in less | more:
            gone = set(less.get(value, ()))
            kept = [each for each in values.pop(value, ()) if each not in gone]
            values |= {value: own} if (own := kept + more.get(value, [])) else {}
        changed[name] = values
    return {name: values for name, values in changed.items() if values}


@lru_cache(maxsize=20_000)
def values_of(stored: str) -> dict[str, list[Any]]:
    """Return the values of each field of some metadata, with the usual ones that others imply."""
    values: dict[str, list[Any]] = {}
    for name, value in _flattened("", json.loads(stored)):
        values.setdefault(name, []).append(value)
    for usual, others in _USUAL.items() if values else ():
        given = ((name, values[name][0]) for name in (usual, *others.split()) if name in values)
        implied = (_implied(usual, name, value) for name, value in given)
        if found := [each for each in implied if each is not None][:1]:
            values[usual] = found
    return values


def _implied(usual: str, name: str, value: Any) -> Any:
    if usual not in ("in_stock", "featured", "discontinued"):
        return value
    if usual not in name and name in ("status", "availability"):
        if usual == "discontinued":
            return True if field_name(value) == usual else None
        if name == "status":
            return _IN_STOCK.get(field_name(value))
    if isinstance(value, int | float):
        return value > 0
    return _IN_STOCK.get(field_name(value), truth_of(value))


def spelling(value: object) -> str:
    """Spell alike what a user would call equal: 2020, 2020.0 and "2020"; True and "true"."""
    is_whole = isinstance(value, float) and value.is_integer()
    return (f"{value:.0f}" if is_whole else str(value)).strip().casefold()


def number_in(value: Any) -> float | None:
    """Read a field's value as a number, such as 4.5 or "$19.99"."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value
    price = price_in(str(value))
    return price.amount if price else None


def _flattened(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _flattened(f"{name}.{field_name(key)}".removeprefix("."), item)
    elif isinstance(value, list):
        for item in value:
            yield from _flattened(name, item)
    elif value is not None:
        yield name, value
