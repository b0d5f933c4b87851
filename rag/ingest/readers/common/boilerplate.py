"""Telling a web page's content from its navigation."""

import re

from lxml.html import HtmlElement

_NEVER_TEXT = "script style noscript template svg iframe select button nav dialog head"
_ROLES = {"navigation", "banner", "contentinfo", "search", "menu", "menubar", "dialog"}
_BOILERPLATE = re.compile(
    r"(^|[\s_-])(nav|navbar|navbox|navigation|breadcrumbs?|cookies?|toc|advert|ads|pagination|"
    r"noprint|printfooter|editsection|catlinks|headerlink|backlink|dropdown)($|[\s_-])",
    re.IGNORECASE,
)
# Words that name content too, as in "share-price", so they count only where there is a link.
_BOILERPLATE_IF_LINKED = re.compile(
    r"(^|[\s_-])(menu|sidebar|consent|skip|share|social|indicators)($|[\s_-])", re.IGNORECASE
)
_NEVER_NAMED = ("section", "h2", "h3", "h4", "tr", "th", "td")
_OPENS_SECTION = (
    "//button[parent::h2 or parent::h3 or parent::h4 or parent::h5 or parent::dt"
    " or contains(@class, 'accordion') or contains(@class, 'collapsible')]"
)
_HIDDEN = re.compile(r"display:\s*none|visibility:\s*hidden")
_CONTENT = ("main", "article")
_MOST = 0.5  # of the page's text: what holds more is content, whatever it is called


def cut_non_text(page: HtmlElement) -> None:
    """Cut scripts, controls and the like out of a page."""
    for question in page.xpath(_OPENS_SECTION):
        question.tag = "div"
    for element in list(page.iter(*_NEVER_TEXT.split())):
        element.drop_tree()


def main_content(page: HtmlElement) -> HtmlElement:
    """Cut the navigation out of a page, and return the element that holds what is left."""
    marked = [*page.iter("main"), *page.findall(".//*[@role='main']")]
    root = marked[0] if len(set(marked)) == 1 and _size(marked[0]) else page
    most = _size(root) * _MOST
    for element in list(root.iterdescendants("*")):
        if _is_boilerplate(element) and _size(element) <= most and element.find(".//h1") is None:
            element.drop_tree()
    return root


def _is_boilerplate(element: HtmlElement) -> bool:
    if element.tag in ("header", "footer", "aside"):
        is_outside = next(element.iterancestors(*_CONTENT, "section"), None) is None
        if is_outside or _is_all_links(element):
            return True
    if element.tag == "sup":  # a footnote's mark
        return element.find(".//a") is not None
    if element.tag in ("ul", "ol") and next(element.iterancestors(*_CONTENT), None) is None:
        return _is_all_links(element)
    is_named = _is_named(element, _BOILERPLATE) or (
        _is_named(element, _BOILERPLATE_IF_LINKED) and next(element.iter("a"), None) is not None
    )
    return (
        element.get("role") in _ROLES
        or (is_named and element.tag not in _NEVER_NAMED)
        or bool(_HIDDEN.search(element.get("style", "")) and _is_all_links(element))
    )


def _is_named(element: HtmlElement, names: re.Pattern[str]) -> bool:
    # An id is often made from a heading's words, and "Cookie policy" may be just what is wanted.
    return bool(names.search(element.get("class", "")) or names.fullmatch(element.get("id", "")))


def _is_all_links(element: HtmlElement) -> bool:
    return sum(map(_size, element.iter("a"))) > 0.9 * _size(element)


def _size(element: HtmlElement) -> int:
    return len("".join(element.text_content().split()))
