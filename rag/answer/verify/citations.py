"""Taking a model's reply apart into sentences and the citations that go with each."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import zip_longest

import regex

from rag.answer.generate.excerpts import row_as_prose
from rag.answer.result import UNSUPPORTED
from rag.text.sentences import sentences
from rag.text.stopwords import ANY_STOPWORD
from rag.text.words import key_of, words

_NUMBERS = r"(?P<numbers>\d{1,3}(?:\s*(?:[,;–-]|and)\s*(?:sources?\s*)?\d{1,3})*)"
_MARK = rf"(?:[\[【](?:sources?:?\s*|\^)?{_NUMBERS}[\]】]|\(sources?:?\s*{_NUMBERS}\))"
_CITATION = regex.compile(
    rf"""
      \s*\b(?:according\ to|as\ (?:stated|noted|mentioned)\ in)\s+(?:sources?\s*)?{_MARK},?
    | \s*(?:\(?\bsources?:\s*)?{_MARK}(?:\s*(?:,|and)(?=\s*\[\d))?
    | \s*{regex.escape(UNSUPPORTED)}
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
_RANGE = regex.compile(r"(\d+)(?:\s*[–-]\s*(\d+))?")
_LIST_MARKER = regex.compile(r"\s*(?:(?:[-*+•]|\d{1,2}[.)])\s+|#+\s+)?")
_EMPHASIS = regex.compile(r"\*\*(.+?)\*\*")
_HEADING = regex.compile(r"\s*(?:#+\s+(?P<words>[^.\d]+)|\*\*(?P<words>[^.*\d]+)\*\*:?)\s*")
_TABLE_RULE = regex.compile(r"\s*\|[\s|:]*-[\s|:-]*")
_DAY_OF_MONTH = regex.compile(
    r"(?<=\b\d\d?\.) (?:Januar|Februar|März|April|Mai|Juni|Juli|August|September|Oktober|November"
    r"|Dezember)\b"
)
_LONGEST_HEADING = 6  # words
_INTERJECTIONS = ("yes", "no", "ja", "nein")
_WIDEST_RANGE = 20


@dataclass
class CitedSentence:
    """A sentence with its citations taken out. `before` is the space or list marker ahead of it.

    A heading, or the top of a table, `is_layout`. A table's row has the names of its `columns`.
    """

    before: str
    text: str
    cited: list[int] = field(default_factory=list)
    is_layout: bool = False
    columns: str = ""

    @property
    def statement(self) -> str:
        """What it says, in the form in which a source is read."""
        return row_as_prose(self.columns, self.text) if self.text.startswith("|") else self.text


def split_reply(reply: str) -> list[CitedSentence]:
    """Split a reply. A citation goes with the words before it, even across a full stop."""
    found: list[CitedSentence] = []
    breaks, columns, lines = "", "", reply.strip().splitlines()
    for written, following in zip_longest(lines, lines[1:]):
        line = _EMPHASIS.sub(r"\1", written)
        heads_table = bool(following and "|" in line and _TABLE_RULE.fullmatch(following))
        columns = line if heads_table else columns * ("|" in line)
        heading = "" if following is None else _as_heading(written)
        if heading or heads_table or _TABLE_RULE.fullmatch(line):
            found.append(
                CitedSentence(breaks if found else "", heading or line.strip(), is_layout=True)
            )
            breaks = "\n"
            continue
        marker = _LIST_MARKER.match(line)[0]  # type: ignore[index]
        text, marks = _without_marks(line[len(marker) :])
        starts: list[int] = []
        for start, end in _spans(text):
            lead = (breaks if found else "") + marker.lstrip("# ") if not starts else " "
            starts.append(start)
            found.append(CitedSentence(lead, text[start:end], columns=columns))
        for offset, numbers in marks if found else ():
            later = sum(start >= offset for start in starts[1:])
            found[-1 - later].cited += numbers
        breaks = "\n" if starts else "\n\n"
    return found


def without_citations(text: str) -> str:
    """Take the citations out of a text."""
    return _CITATION.sub("", text).strip()


def citation_marks(numbers: Iterable[int]) -> str:
    """Write citations."""
    return " ".join(f"[{number}]" for number in numbers)


def _as_heading(line: str) -> str:
    """A few words set as a heading claim nothing, unless they have a figure or read as a clause."""
    match = _HEADING.fullmatch(line)
    title = match["words"].strip("*: ") if match else ""
    keys = [word.key for word in words(title)]
    is_clause = not (ANY_STOPWORD - {"and", "of", "for", "the", "und"}).isdisjoint(keys)
    return f"### {title}" if 0 < len(keys) <= _LONGEST_HEADING and not is_clause else ""


def _spans(text: str) -> list[tuple[int, int]]:
    """A bare yes or no says nothing that could be checked, so it joins the next sentence."""
    if text.startswith("|"):
        return [(0, len(text.rstrip()))] if key_of(text) else []
    # In lower case, the month of "14. März" opens no sentence.
    joined = _DAY_OF_MONTH.sub(lambda month: month[0].lower(), text)
    spans = [span for span in sentences(joined) if key_of(text[slice(*span)])]
    if len(spans) > 1 and key_of(text[slice(*spans[0])]) in _INTERJECTIONS:
        return [(spans[0][0], spans[1][1]), *spans[2:]]
    return spans


def _without_marks(line: str) -> tuple[str, list[tuple[int, list[int]]]]:
    text, found, position = "", [], 0
    for match in _CITATION.finditer(line):
        text += line[position : match.start()]
        position = match.end()
        opens_sentence = match[0].strip()[0] == "A"
        found.append((len(text) + 2 * opens_sentence, _numbers(match["numbers"] or "")))
        if opens_sentence:
            rest = line[position:].lstrip()
            text, position = f"{text} {rest[:1].upper()}", len(line) - len(rest[1:])
    return text + line[position:], found


def _numbers(listed: str) -> list[int]:
    ranges = ((int(first), int(last or first)) for first, last in _RANGE.findall(listed))
    return [n for first, last in ranges for n in range(first, max(first, last) + 1)[:_WIDEST_RANGE]]
