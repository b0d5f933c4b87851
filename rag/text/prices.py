"""The price among a record's fields."""

from collections.abc import Container, Mapping
from typing import Any

_FIELDS = "price preis prix precio prezzo variant_price regular_price list_price sale_price"


def price_field(names: Container[str]) -> str | None:
    """Return the one of some fields that is the price."""
    return next((name for name in _FIELDS.split() if name in names), None)


def price_of(metadata: Mapping[str, Any]) -> str:
    """Write a record's price with its currency; nothing if it has none."""
    price, currency = metadata.get(price_field(metadata) or ""), str(metadata.get("currency", ""))
    if isinstance(price, bool) or not isinstance(price, int | float):
        return ""
    return f"{price:,.2f} {currency}" if currency.isalpha() else f"{currency}{price:,.2f}"
