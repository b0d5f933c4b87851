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
      \s{{0,9}}+\b(?:according\ to|as\ (?:stated|noted|mentioned)\ in)\s+(?:sources?\s*)?{_MARK},?
    | \s{{0,9}}+(?:\(?\bsources?:\s*)?{_MARK}(?:\s*(?:,|and)(?=\s*\[\d))?
    | \s{{0,9}}+{regex.escape(UNSUPPORTED)}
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
_MAX_HEADING_WORDS = 6
_INTERJECTIONS = ("yes", "no", "ja", "nein")
_MAX_RANGE = 20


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
        is_table_header = bool(following and "|" in line and _TABLE_RULE.fullmatch(following))
        if is_table_header:
            columns = line
        elif "|" not in line:
            columns = ""
        heading = "" if following is None else _as_heading(written)
        if heading or is_table_header or _TABLE_RULE.fullmatch(line):
            found.append(
                CitedSentence(breaks if found else "", heading or line.strip(), is_layout=True)
            )
            breaks = "\n"
            continue
        marker = _LIST_MARKER.match(line)[0]  # type: ignore[index]
        text, marks = _extract_citations(line[len(marker) :])
        starts: list[int] = []
        for start, end in _sentence_spans(text):
            lead = (breaks if found else "") + marker.lstrip("# ") if not starts else " "
            starts.append(start)
            found.append(CitedSentence(lead, text[start:end], columns=columns))
        for offset, numbers in marks if found else ():
            later = sum(1 for start in starts[1:] if start >= offset)
            found[-1 - later].cited += numbers
        breaks = "\n" if starts else "\n\n"
    return found


def without_citations(text: str) -> str:
    """Take the citations out of a text."""
    return _CITATION.sub("", text).strip()


def citation_marks(numbers: Iterable[int]) -> str:
    """Format source numbers as citations, such as "[1] [2]"."""
    return " ".join(f"[{number}]" for number in numbers)


def _as_heading(line: str) -> str:
    """Return a line as a heading if it is one: a few words with no figure and no clause."""
    match = _HEADING.fullmatch(line)
    title = match["words"].strip("*: ") if match else ""
    keys = [word.key for word in words(title)]
    is_clause = not (ANY_STOPWORD - {"and", "of", "for", "the", "und"}).isdisjoint(keys)
    return f"### {title}" if 0 < len(keys) <= _MAX_HEADING_WORDS and not is_clause else ""


def _sentence_spans(text: str) -> list[tuple[int, int]]:
    """Split into sentences. A bare yes or no cannot be checked, so it joins the next one."""
    if text.startswith("|"):
        return [(0, len(text.rstrip()))] if key_of(text) else []
    # In lower case, the month of "14. März" opens no sentence.
    joined = _DAY_OF_MONTH.sub(lambda month: month[0].lower(), text)
    spans = [span for span in sentences(joined) if key_of(text[slice(*span)])]
    if len(spans) > 1 and key_of(text[slice(*spans[0])]) in _INTERJECTIONS:
        return [(spans[0][0], spans[1][1]), *spans[2:]]
    return spans


def _extract_citations(line: str) -> tuple[str, list[tuple[int, list[int]]]]:
    """Return a line without its citations, and the offset and numbers of each citation."""
    text, found, position = "", [], 0
    for match in _CITATION.finditer(line):
        text += line[position : match.start()]
        position = match.end()
        opens_sentence = match[0].strip()[0] == "A"
        # "According to [1], …" cites the sentence after it, so its offset is put inside that one.
        offset = len(text) + 2 if opens_sentence else len(text)
        found.append((offset, _parse_numbers(match["numbers"] or "")))
        if opens_sentence:
            rest = line[position:].lstrip()
            text, position = f"{text} {rest[:1].upper()}", len(line) - len(rest[1:])
    return text + line[position:], found


def _parse_numbers(listed: str) -> list[int]:
    ranges = ((int(first), int(last or first)) for first, last in _RANGE.findall(listed))
    return [n for first, last in ranges for n in range(first, max(first, last) + 1)[:_MAX_RANGE]]
