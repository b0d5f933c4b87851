"""What shops' exports put in a cell: markup, lists, objects, and blanks that mean "as above"."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import unescape
from typing import Any

import regex

from rag.text.typed_values import field_name, is_blank

_INLINE = "span|b|i|u|strong|em|a|font|sup|sub|small|img|meta|td|th|tbody|thead"
_BLOCK = "p|li|ul|ol|div|h[1-6]|tr|table|blockquote|section|hr|br"
_IS_HTML = regex.compile(rf"(?i)<br ?/?>|</(?:{_INLINE}|{_BLOCK})>|&(?:amp|nbsp|quot|#\d+);")
_MARKUP = [
    (regex.compile(pattern, regex.IGNORECASE | regex.DOTALL), replacement)
    for pattern, replacement in (
        (r"<(style|script)\b.*?</\1>|<!--.*?-->", ""),
        (r"""<a [^<>]*href=["'](https?://[^"'<>]+)[^<>]*>(?!\1)(.*?)</a>""", r"\2 (\1)"),
        (r"</t[dh]>\s*(?=<t[dh])", ": "),
        (r"<li(?:\s[^<>]*)?>\s*", "\n- "),
        (rf"(?:\s*</?(?:{_BLOCK})(?:[\s/][^<>]*)?>)+\s*", "\n"),
        (rf"</?(?:{_INLINE})(?:[\s/][^<>]*)?>", ""),
    )
]
_ADDRESSES = regex.compile(
    r"(?<![\s,;|])[\s,;|]++(?=https?://)|\s{0,9}[|\n]\s*|(?<=\.(?i:jpe?g|png|gif|webp))\s*[,;]\s*"
)
_LISTED = regex.compile(r"(?<!\\)[,;]")
_NAMING = ("name", "title", "src", "url")


def untagged(text: str) -> str:
    """Return HTML as plain text, with each link's address after its words."""
    if not _IS_HTML.search(text):
        return text
    for pattern, replacement in _MARKUP:
        text = pattern.sub(replacement, text)
    return unescape(text).strip()


def names_in(value: Any, *, is_list: bool = False) -> Iterator[str]:
    """Yield each name in a value. An object goes by its name or address; "N/A" names nothing."""
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, dict):
            yield from names_in(next((item[key] for key in _NAMING if key in item), None))
        elif item and isinstance(item, str | int):
            is_split = is_list and item is value
            for name in _LISTED.split(str(item)) if is_split else [str(item)]:
                if not is_blank(name):
                    yield name.replace("\\,", ",").strip()


def addresses_in(values: Iterable[Any]) -> list[str]:
    """Return each address in some cells."""
    cells = (name for value in values for name in names_in(value))
    return [address for cell in cells for address in _ADDRESSES.split(cell) if address]


def with_variants(rows: Sequence[dict[str, Any]], roles: Mapping[str, str]) -> list[dict[str, Any]]:
    """Complete the nameless rows that repeat a product's handle.

    One with an id or a price is a variant, and takes the product's description. Any other only adds
    its images to the product, and is left empty.
    """
    handle = next((header for header in roles if field_name(header) == "handle"), "")
    shared = ("name", "text", "brand", "category", "supplier")
    products: dict[Any, dict[str, Any]] = {}
    completed = [dict(row) for row in rows]
    for row in (each for each in completed if each.get(handle)):
        has = {roles.get(header) for header in row}
        product = products.setdefault(row[handle], row)
        if product is row or "name" in has:
            continue
        if "id" not in has and "image" in has and not any("price" in field_name(h) for h in row):
            for header in (each for each in row if roles.get(each) == "image"):
                product[header] = f"{product.get(header, '')}|{row[header]}"
            row.clear()
        else:
            row |= {h: x for h, x in product.items() if roles.get(h) in shared and h not in row}
    return completed
