"""Proper nouns, as runs of capitalised words, and the truecasing counts that confirm them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from rag.core.graph import NameSpan, WordCase
from rag.text.sentences import sentences
from rag.text.words import Word, words

PARTICLES = frozenset(
    "of the de del della der den des di da do dos du la le van von zu y al el bin ibn".split()  # noqa: SIM905
)
LEGAL_FORMS = frozenset({"inc", "ltd", "limited", "llc", "plc", "gmbh", "ag", "corp", "co"})
CALENDAR = frozenset(
    """january february march april may june july august september october november december
    monday tuesday wednesday thursday friday saturday sunday""".split()  # noqa: SIM905
)
_INSIDE_A_NAME = regex.compile(r"[ \xa0]{0,2}|- ?|['’]| & ")
_WRAPPED = regex.compile(r"(?<=[^\n]{50}) ?\n(?![\w ]{1,20}:)")  # a long line, then not a label
_TRAILING_NUMBER = regex.compile(r" \d{1,3}(?![\w%/–-]|[.,:]\d| \p{Lu})")  # as in Apollo 11
_AFTER_A_NUMBER = regex.compile(r"(?<=\d ?)")
_AFTER_AN_INITIAL = regex.compile(r"\.[ \xa0]?")
_CELL_OR_COLON = regex.compile(r"[:|]")
_OPENING_ADVERBS = frozenset(
    "later earlier today yesterday meanwhile afterwards finally eventually notwithstanding".split()  # noqa: SIM905
)
_MAX_NAME_WORDS = 10


class ParsedSentence(NamedTuple):
    """A sentence's offsets and words."""

    start: int
    end: int
    words: list[Word]


def parse_sentences(text: str) -> list[ParsedSentence]:
    """Split a text into sentences of words."""
    found, parsed, position = words(text), [], 0
    for start, end in sentences(text):
        first = position
        while position < len(found) and found[position].start < end:
            position += 1
        if position > first:
            parsed.append(ParsedSentence(start, end, found[first:position]))
    return parsed


def is_capitalised(word: Word) -> bool:
    """Tell whether a word starts with a capital, or has one inside as in iPhone."""
    return word.surface[0].isupper() or word.surface[1:2].isupper()


def name_span(text: str, run: Sequence[Word], kind: str) -> NameSpan:
    """Make a candidate name of some consecutive words."""
    start, end = run[0].start, run[-1].end
    key = " ".join(word.key for word in run)
    return NameSpan(key, " ".join(text[start:end].split()), kind, start, end)


def count_cases(text: str, parsed: Sequence[ParsedSentence]) -> dict[str, WordCase]:
    """Count each word's capitalised and lower-case uses. A sentence's first capital is ignored."""
    capitalised: dict[str, int] = {}
    lower: dict[str, int] = {}
    for sentence in parsed:
        for index, word in enumerate(sentence.words):
            surface, key = word.surface, word.key
            lower.setdefault(key, 0)
            if surface == surface.lower() and not key.isdigit():
                lower[key] += 1
            if (
                not surface.islower()
                and is_capitalised(word)
                and not _starts_sentence_or_cell(text, sentence, index)
            ):
                capitalised[key] = capitalised.get(key, 0) + 1
    return {key: WordCase(capitalised.get(key, 0), count) for key, count in lower.items()}


def proper_noun_spans(
    text: str, sentence: ParsedSentence, stop: frozenset[str]
) -> Iterator[NameSpan]:
    """Yield a sentence's runs of capitalised words.

    A run at its start has the kind `opening`, since the capital there is no evidence of a name.
    """
    found, first = sentence.words, 0
    while first < len(found):
        word = found[first]
        if word.surface.islower():
            first += 1
            continue
        is_initial = len(word.key) == 1 and text[word.end : word.end + 1] == "."
        is_ordinary = word.key in stop and not is_initial and not word.surface[1:].isupper()
        is_ordinary |= not first and word.key in _OPENING_ADVERBS
        if not is_capitalised(word) or is_ordinary or word.surface[0].isdigit():
            first += 1
            continue
        last = _end_of_run(text, found, first)
        run = found[first : last + 1]
        is_date = all(word.key in CALENDAR or word.key in PARTICLES for word in run)
        size = run[-1].end - word.start
        is_unit = size <= 3 and _AFTER_A_NUMBER.match(text, word.start)
        if len(run) <= _MAX_NAME_WORDS and size > 1 and not is_date and not is_unit:
            if len(run) == 1 and _TRAILING_NUMBER.match(text, word.end):
                run = found[first : last + 2]
            yield name_span(
                text, run, "opening" if _starts_sentence_or_cell(text, sentence, first) else "name"
            )
        first = last + 1


def _end_of_run(text: str, found: Sequence[Word], first: int) -> int:
    last = first
    for index in range(first + 1, len(found)):
        before, word = found[index - 1], found[index]
        gap = text[before.end : word.start]
        after_initial = len(before.key) <= 2 and _AFTER_AN_INITIAL.fullmatch(gap)
        wrapped = gap.strip(" ") == "\n" and _WRAPPED.match(text, before.end)
        is_legal_form = gap == ", " and word.key in LEGAL_FORMS - {"co", "limited"}
        is_possessive = gap in ("'", "’") and word.key == "s"
        if is_possessive or not (
            after_initial or wrapped or is_legal_form or _INSIDE_A_NAME.fullmatch(gap)
        ):
            break
        if is_capitalised(word) or (gap == "-" and word.key[0].isdigit()):
            last = index
        elif word.key not in PARTICLES or (word.key == "the" and index - last > 2):
            break
    return last


def _starts_sentence_or_cell(text: str, sentence: ParsedSentence, index: int) -> bool:
    if index == 0:
        return True
    before, word = sentence.words[index - 1], sentence.words[index]
    return word.start - before.end > 1 and bool(_CELL_OR_COLON.search(text, before.end, word.start))
