"""Numbered clauses and run-in headings, such as "10.5 Governing Law. This Agreement is…".

They are found by their wording alone, since contracts and statutes often set them in body type, or
in the middle of a line.
"""

from collections.abc import Iterator, Sequence
from itertools import dropwhile, pairwise, zip_longest
from statistics import median
from typing import NamedTuple

import regex

from rag.text.sentences import trim
from rag.text.stopwords import ANY_STOPWORD

_NUMBER = r"\d{1,2}(?:\.\d{1,2}){0,3}"
_ROMAN = r"(?=[IVX])X{0,3}(?:IX|IV|V?I{0,3})"
_LABEL = regex.compile(
    rf"""
    (?<!\S)(?:
        (?P<attachment>(?=\p{{Lu}})(?i:exhibit|schedule|annex|appendix|attachment))
            \s{{1,3}}(?:{_NUMBER}|{_ROMAN}|[A-Z](?:-\d)?)
      | (?P<word>(?=[\p{{Lu}}§])(?i:article|section|clause|artikel|§))
            \s{{0,3}}(?:(?P<number>{_NUMBER})|{_ROMAN})
      | (?P<number>{_NUMBER})(?=[.\s])
      | (?P<letter>[A-Z](?=\.)|{_ROMAN}(?=\.|\s[-–—]\s))
      | (?P<item>\([a-z]\))
    )[.:]?(?:\s+[-–—])?(?:\s+|(?<=[.:])(?=\p{{Lu}}\p{{L}}))(?=[\p{{Lu}}"“(\[\d])
    """,
    regex.VERBOSE,
)
_LINE_START = regex.compile(r"(?<=(?:^|\n)[^\S\n]*)")
_SENTENCE_START = regex.compile(
    r"(?<=(?:(?:[\p{L}\d)\]*]{2}|\p{L}\s\d)[\"”]?[.:;][\"”)\]]?\s+|\s{3}))"
)
_CITING_WORD = regex.compile(
    r"(?i)(?<=\b(?:(?:sections?|articles?|clauses?|paragraphs?|figure|table|of|in|to|under|see)"
    r"|(?:no|sec|art|fig)\.)\s+)"
)
_TITLE_WORD = r"[\p{L}&][\p{L}\d'’&/-]*[,;]?"
_TITLE = regex.compile(
    rf"(?P<title>(?=\p{{Lu}}){_TITLE_WORD}(?:[^\S\n]+{_TITLE_WORD}){{0,13}}?)"
    r"(?P<end>\s?[.:](?=\s|$|\p{Lu}\p{Ll})|\s[-–—](?=\s)|[^\S\n]*(?=\n|$)|(?=\s+\d+\.\d))"
)
_CAPITALS = regex.compile(
    r"(?P<title>\p{Lu}[\p{Lu}'’&/-]{2,}[,;]?(?:[^\S\n]+[\p{Lu}'’&/-]+[,;]?){0,9})(?<!\sA)"
    r"(?P<end>(?=\s+(?:\p{Lu}\p{Ll}|A\s\p{Ll}|\([a-z]\))))"
)
_VERB = regex.compile(r"(?i)\b(?:shall|will|may|must|means?|is|are|has|have|agrees?)\b")
_PAGE_NUMBER = regex.compile(r"[\s.]*\d{1,3}(?:[^\S\n]*(?:\n|$)|\s+(?:\d|ARTICLE|Section))")
_MAX_LOWER_CASE_TITLE = 5  # words
_MIN_TITLES = 3
_MIN_TITLED_SHARE = 0.6
_MIN_CLAUSE_LENGTH = 100  # characters, for the median clause


class Clause(NamedTuple):
    """Where a clause begins. Its heading runs from `start` to `end`, and may be empty.

    `depth` is 0 for a clause that is under no other.
    """

    start: int
    end: int
    heading: str
    depth: int


class _Label(NamedTuple):
    """A clause's number. Those of one `style` are siblings."""

    start: int
    end: int
    heading: str
    style: str
    number: tuple[int, ...]


def find_clauses(text: str, paragraphs: Sequence[tuple[int, int]]) -> list[Clause]:
    """Find the clauses that begin within some paragraphs; none, unless the text is made of them."""
    labels = [label for start, end in paragraphs for label in _labels(text, start, end)]
    # "Exhibit 10.1" at the top names the whole document.
    labels = list(dropwhile(lambda label: label.style == "attachment" or not label.heading, labels))
    labels = list(_without_initials(labels, text))
    return list(_nested(labels)) if _is_made_of_clauses(labels, len(text)) else []


def _without_initials(labels: Sequence[_Label], text: str) -> Iterator[_Label]:
    """Keep a letter only where it opens or continues a series, unlike that of "J. Smith"."""
    last = "@"
    for label in labels:
        if label.style == "letter" and text[label.start + 1] == ".":
            if text[label.start] not in ("A", "I", "V", "X", chr(ord(last) + 1)):
                continue
            last = text[label.start]
        yield label


def _is_made_of_clauses(labels: Sequence[_Label], length: int) -> bool:
    """Tell clauses from a list of steps, which are short, plainly numbered and seldom titled."""
    starts = [label.start for label in labels if label.heading]
    if len(starts) < _MIN_TITLES:
        return False
    plain = [label for label in labels if label.style in ("number", "letter")]
    is_list = len(plain) == len(labels) and len(starts) < _MIN_TITLED_SHARE * len(labels)
    lengths = (end - start for start, end in pairwise([*starts, length]))
    return not is_list and median(lengths) >= _MIN_CLAUSE_LENGTH


def _labels(text: str, start: int, end: int) -> Iterator[_Label]:
    paragraph, heading_end = text[start:end] + "\n", 0
    following = text[end : end + 40]
    for match in _LABEL.finditer(paragraph + following.strip()[:1]):
        at = match.start()
        if at < heading_end or _CITING_WORD.match(paragraph, at):
            continue
        opens_line = _LINE_START.match(paragraph, at) or not paragraph[heading_end:at].strip()
        if not opens_line and (match["attachment"] or not _SENTENCE_START.match(paragraph, at)):
            continue
        title_end = _title_end(paragraph, match)
        if _PAGE_NUMBER.match(paragraph, title_end or match.end()) and not match["attachment"]:
            continue  # a line of a table of contents
        number = tuple(int(part) for part in (match["number"] or "").split(".") if part)
        if title_end:
            first, last = trim(paragraph, at, title_end)
            heading = " ".join(paragraph[first:last].split()).rstrip(" .:-–—")
            yield _Label(start + first, start + last, heading, _style(match, number), number)
            heading_end = last
        elif number and (len(number) > 1 or (opens_line and not match[0].strip().isdigit())):
            yield _Label(start + at, start + at, "", _style(match, number), number)


def _title_end(paragraph: str, label: regex.Match[str]) -> int | None:
    """Return where the heading ends that begins with a label; None if the label has no title."""
    for pattern in (_TITLE, _CAPITALS):
        match = pattern.match(paragraph, label.end())
        if match and _is_title(match["title"], is_run_in=bool(match["end"].strip())):
            is_item_of_list = label["item"] and not paragraph[match.end() :].strip()
            return None if is_item_of_list else match.end()
    stands_alone = not paragraph[label.end() :].strip() or "\n" in label[0]
    has_word = label["attachment"] or label["word"]
    return min(label.end(), len(paragraph)) if has_word and stands_alone else None


def _is_title(title: str, *, is_run_in: bool) -> bool:
    found = title.split()
    if _VERB.search(title) or len(found[-1]) < 2 or found[-1].lower() in ANY_STOPWORD:
        return False
    if _CITING_WORD.match(f"{title} ", len(title) + 1):
        return False
    lower = [word for word in found if word.islower() and word.strip(",;") not in ANY_STOPWORD]
    most = _MAX_LOWER_CASE_TITLE if is_run_in else _MAX_LOWER_CASE_TITLE + 2
    return len(lower) <= len(found) // 4 or len(found) <= most


def _style(label: regex.Match[str], number: tuple[int, ...]) -> str:
    if label["attachment"]:
        return "attachment"
    if len(number) > 1 and number[-1]:
        return f"{len(number)} numbers"
    if label["word"] or number:
        return (label["word"] or "number").lower()
    return "item" if label["item"] else "letter"


def _nested(labels: Sequence[_Label]) -> Iterator[Clause]:
    """Give each clause its depth: it closes an open one of its own style, and all below that."""
    open_: list[_Label] = []
    for label in labels:
        depth = next((at for at, above in enumerate(open_) if _closes(label, above)), len(open_))
        if label.heading or any(_follows(label, above) for above in open_):
            open_ = [*open_[:depth], label]
            yield Clause(label.start, label.end, label.heading, depth)


def _follows(label: _Label, above: _Label) -> bool:
    """Tell whether a number comes soon after another, as 8.2, 8.1.1 and 9 do after 8.1."""
    pairs = zip_longest(label.number, above.number, fillvalue=0)
    step = next((new - old for new, old in pairs if new != old), 0)
    return bool(above.number) and 0 < step <= 2


def _closes(label: _Label, above: _Label) -> bool:
    if label.style in (above.style, "attachment"):
        return True
    if above.style == "attachment":
        return False
    if label.style == "article" or (above.style == "item" and label.number):
        return True
    is_deeper = bool(label.number) and len(above.number) > len(label.number)
    is_of_another = len(label.number) > 1 and above.number[:1] not in ((), label.number[:1])
    return is_deeper or is_of_another
