"""Parsing HTML of any depth. Old pages never close their tags, and so nest without end."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import cast

from lxml import etree, html
from lxml.html import HtmlElement

_MOST_OF_A_TAG, _DEEPEST = 60, 300
_PLAIN_NAME = re.compile(r"[a-z][a-z0-9]*")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def parse_html(text: str) -> HtmlElement:
    """Return a page's root element."""
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, target=_ShallowTree())  # type: ignore[call-overload]
    # Text after a stray closing tag would be dropped.
    parser.feed(re.sub(r"(?i)</(html|body)>", "", text).encode() or b"<html>")
    return cast(HtmlElement, parser.close())


class _ShallowTree:
    """A parser's target. An element that lies too deep leaves an empty one at each of its ends."""

    def __init__(self) -> None:
        self._builder = etree.TreeBuilder(parser=html.HTMLParser())
        self._builder.start("html", {})
        self._open: list[tuple[str, bool]] = []
        self._kept: Counter[str] = Counter()

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        tag = tag if _PLAIN_NAME.fullmatch(tag) else "span"
        is_kept = self._kept[tag] < _MOST_OF_A_TAG and self._kept.total() < _DEEPEST
        self._open.append((tag, is_kept))
        self._kept[tag] += is_kept
        plain = filter(_PLAIN_NAME.fullmatch, attributes)
        self._builder.start(tag, {name: _NOT_IN_XML.sub(" ", attributes[name]) for name in plain})
        if not is_kept:
            self._builder.end(tag)

    def end(self, _: str) -> None:
        tag, is_kept = self._open.pop()
        self._kept[tag] -= is_kept
        if not is_kept:
            self._builder.start(tag, {})
        self._builder.end(tag)

    def data(self, text: str) -> None:
        self._builder.data(_NOT_IN_XML.sub(" ", text))

    def close(self) -> object:
        while self._open:
            self.end("")
        self._builder.end("html")
        return self._builder.close()
