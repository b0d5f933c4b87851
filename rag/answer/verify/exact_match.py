"""What a sentence must have from its source letter for letter: quotes, numbers and names."""

from collections.abc import Sequence
from decimal import Decimal
from difflib import SequenceMatcher

import regex

from rag.text.index_terms import stem
from rag.text.stopwords import ANY_STOPWORD
from rag.text.words import Word, fold, key_of, words

_QUOTED = regex.compile(r'"([^"]+)"|“([^“”]+)”|„([^“”]+)“|«([^»]+)»|「([^」]+)」')
_ELLIPSIS = regex.compile(r"\[?(?:…|\.\.\.)\]?")
_NUMBER = regex.compile(r"[1-9]\d{0,2}(?:[,.\u202f\xa0']\d{3})+(?:[.,]\d+)?(?!\d)|\d+(?:[.,]\d+)?")
_THOUSANDS = regex.compile(r"(?<!^0)\D(?=\d{3}(?!\d))")
_DEFINES = regex.compile(r"[(“\"]|\b(?:means|known as|called)\b")
_NEAR_COPY = 0.6  # of a sentence's words, in order
_SMALL = """
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen
"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
SPELT = {word: n for n, word in enumerate(_SMALL.split())}
SPELT |= {word: 10 * n for n, word in enumerate(_TENS.split(), start=2)}
_SPELT_NUMBER = regex.compile(
    rf"\b(?:({'|'.join(_TENS.split())})[ -](?=(?:{'|'.join(_SMALL.split()[1:10])})\b))?"
    rf"({'|'.join(SPELT)})\b",
    regex.IGNORECASE,
)
_GERMAN = "zwei drei vier fünf sechs sieben acht neun zehn elf zwölf"
_DOTTED_DATE = regex.compile(r"\b(\d\d?)\.(\d\d?)\.(\d{4})\b")
_SCALES = {"thousand": 3, "k": 3, "million": 6, "m": 6, "billion": 9, "bn": 9}
_SCALED = regex.compile(rf"({_NUMBER.pattern})\s?({'|'.join(_SCALES)})\b", regex.IGNORECASE)
_PERIOD = regex.compile(
    r"(?<![\d.,])(\d+)\)?[ -](?:(?:business|working|calendar) )?(hour|day|week|month|year)s?\b",
    regex.IGNORECASE,
)
_PARTS_OF_A_DOCUMENT = frozenset(["section", "article", "clause", "paragraph", "chapter"])


def unsupported_literals(source: str, sentence: str, *, with_names: bool, asked: str = "") -> str:
    """Name the first quote, number or name that a source lacks. A name may be the question's."""
    held = f" {key_of(source)} "
    for match in _QUOTED.finditer(sentence):
        quote = next(filter(None, match.groups()))
        if any(f" {key} " not in held for key in map(key_of, _ELLIPSIS.split(quote)) if key):
            return f"the quotation “{quote}”"
    if lacking := _missing_number(source, sentence) or _missing_period(source, sentence):
        return lacking
    stems = {stem(word.key, "en") for word in words(f"{source} {asked}")}
    for word in words(sentence)[1:] if with_names else ():
        is_name = word.surface[0].isupper() and word.key not in ANY_STOPWORD
        if is_name and word.key not in _PARTS_OF_A_DOCUMENT and stem(word.key, "en") not in stems:
            return f"the name {word.surface}"
    return ""


def _missing_number(source: str, sentence: str) -> str:
    """Either may have 14.2 million where the other has 14,200,000."""
    known = {*numbers_in(source), *_in_full(source).values()}
    held = {word.surface.lower() for word in words(source)}
    known |= {f"{n}." for n, word in enumerate(_GERMAN.split(), start=2) if word in held}
    in_full = _in_full(sentence)
    for value, written in numbers_in(sentence).items():
        is_pronoun = written.lower() == "one"  # as often as not
        if not (is_pronoun or value in known or in_full.get(value) in known):
            return f"the number {written}"
    return ""


def _in_full(text: str) -> dict[str, str]:
    """Return the value that each figure before a word such as "million" stands for."""
    return {
        value: f"{Decimal('0' + value).scaleb(_SCALES[fold(scale)]):.0f}."
        for written, scale in _SCALED.findall(text)
        for value in numbers_in(written)
    }


def _missing_period(source: str, sentence: str) -> str:
    """An entailment model takes 45 weeks for 45 days."""
    periods = {(number, unit.lower()) for number, unit in _PERIOD.findall(source)}
    for match in _PERIOD.finditer(sentence):
        units = {unit for number, unit in periods if number == match[1]}
        if units and match[2].lower() not in units:
            return f"the period of {match[1]} {match[2].lower()}{'s' * (match[1] != '1')}"
    return ""


def swapped_literals(sentence: str, original: str, others: Sequence[str]) -> str:
    """Say where a near copy of a sentence has another name or number in the place of its own.

    An entailment model overlooks that once it has read both. One of the `others` may define the
    two as the same thing.
    """
    old, new = words(original), words(sentence)
    matcher = SequenceMatcher(None, [w.key for w in old], [w.key for w in new], autojunk=False)
    if sum(block.size for block in matcher.get_matching_blocks()) < _NEAR_COPY * len(new):
        return ""
    for kind, start, end, first, last in matcher.get_opcodes():
        if kind != "replace" or not all(map(_is_literal, (*old[start:end], *new[first:last]))):
            continue
        was, now = _stretch(original, old[start:end]), _stretch(sentence, new[first:last])
        is_number = any(map(str.isdigit, was + now))
        is_same = numbers_in(was).keys() == numbers_in(now).keys() and bool(numbers_in(was))
        is_defined = any(was in text and now in text and _DEFINES.search(text) for text in others)
        is_opening = not (start and first) and not is_number  # any first word has a capital
        if not (
            is_same
            or is_defined
            or is_opening
            or stem(key_of(was), "en") == stem(key_of(now), "en")
        ):
            return f"“{now}” where the source has “{was}”"
    return ""


def _is_literal(word: Word) -> bool:
    return word.key not in ANY_STOPWORD and (word.surface[0].isupper() or word.surface[0].isdigit())


def _stretch(text: str, run: Sequence[Word]) -> str:
    return text[run[0].start : run[-1].end]


def numbers_in(text: str) -> dict[str, str]:
    """Return each number as written, by a value that 1,500 and 1.500, or 4 and four, share."""
    found = {}
    for written in _NUMBER.findall(_DOTTED_DATE.sub(r"\1 \2 \3", text)):
        whole, _, fraction = _THOUSANDS.sub("", written).replace(",", ".").partition(".")
        found[f"{fold(whole).lstrip('0')}.{fraction.rstrip('0')}"] = written
    for match in _SPELT_NUMBER.finditer(text):
        value = sum(SPELT[fold(word)] for word in match.groups() if word)
        found.setdefault(f"{value or ''}.", match[0])
    return found
