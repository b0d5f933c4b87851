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
_DEFINITION = regex.compile(r"[(“\"]|\b(?:means|known as|called)\b")
_NEAR_COPY = 0.6  # of a sentence's words, in order
_SMALL = """
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen
"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: n for n, word in enumerate(_SMALL.split())}
NUMBER_WORDS |= {word: 10 * n for n, word in enumerate(_TENS.split(), start=2)}
_NUMBER_IN_WORDS = regex.compile(
    rf"\b(?:({'|'.join(_TENS.split())})[ -](?=(?:{'|'.join(_SMALL.split()[1:10])})\b))?"
    rf"({'|'.join(NUMBER_WORDS)})\b",
    regex.IGNORECASE,
)
_GERMAN = "zwei drei vier fünf sechs sieben acht neun zehn elf zwölf"
_DOTTED_DATE = regex.compile(r"\b(\d\d?)\.(\d\d?)\.(\d{4})\b")
_SCALES = {"thousand": 3, "k": 3, "million": 6, "m": 6, "billion": 9, "bn": 9}
_SCALED = regex.compile(
    rf"(?<!\d)(?<!\d[.,])((?>{_NUMBER.pattern}))\s?({'|'.join(_SCALES)})\b", regex.IGNORECASE
)
_PERIOD = regex.compile(
    r"(?<![\d.,])(\d+)\)?[ -](?:(?:business|working|calendar) )?(hour|day|week|month|year)s?\b",
    regex.IGNORECASE,
)
_PARTS_OF_A_DOCUMENT = frozenset(["section", "article", "clause", "paragraph", "chapter"])


def unsupported_literals(source: str, sentence: str, *, with_names: bool, asked: str = "") -> str:
    """Name the first quote, number or name that a source lacks. A name may be the question's."""
    present = f" {key_of(source)} "
    for match in _QUOTED.finditer(sentence):
        quote = next(filter(None, match.groups()))
        if any(f" {key} " not in present for key in map(key_of, _ELLIPSIS.split(quote)) if key):
            return f"the quotation “{quote}”"
    if missing := _missing_number(source, sentence) or _missing_period(source, sentence):
        return missing
    stems = {stem(word.key, "en") for word in words(f"{source} {asked}")}
    for word in words(sentence)[1:] if with_names else ():
        is_name = word.surface[0].isupper() and word.key not in ANY_STOPWORD
        if is_name and word.key not in _PARTS_OF_A_DOCUMENT and stem(word.key, "en") not in stems:
            return f"the name {word.surface}"
    return ""


def _missing_number(source: str, sentence: str) -> str:
    """Name a number that the source lacks. 14.2 million is the same as 14,200,000."""
    known = {*numbers_in(source), *_scaled_values(source).values()}
    present = {word.surface.lower() for word in words(source)}
    known |= {f"{n}." for n, word in enumerate(_GERMAN.split(), start=2) if word in present}
    scaled = _scaled_values(sentence)
    for value, written in numbers_in(sentence).items():
        is_pronoun = written.lower() == "one"  # as often as not
        if not (is_pronoun or value in known or scaled.get(value) in known):
            return f"the number {written}"
    return ""


def _scaled_values(text: str) -> dict[str, str]:
    """Return the value that each figure before a word such as "million" stands for."""
    return {
        value: f"{Decimal('0' + value).scaleb(_SCALES[fold(scale)]):.0f}."
        for written, scale in _SCALED.findall(text)
        for value in numbers_in(written)
    }


def _missing_period(source: str, sentence: str) -> str:
    """Name a period whose unit differs from the source's. NLI takes 45 weeks for 45 days."""
    periods = {(number, unit.lower()) for number, unit in _PERIOD.findall(source)}
    for match in _PERIOD.finditer(sentence):
        units = {unit for number, unit in periods if number == match[1]}
        if units and match[2].lower() not in units:
            plural = "" if match[1] == "1" else "s"
            return f"the period of {match[1]} {match[2].lower()}{plural}"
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
        original_text, new_text = (
            _text_of(original, old[start:end]),
            _text_of(sentence, new[first:last]),
        )
        is_number = any(map(str.isdigit, original_text + new_text))
        is_same = numbers_in(original_text).keys() == numbers_in(new_text).keys() and bool(
            numbers_in(original_text)
        )
        is_defined = any(
            original_text in text and new_text in text and _DEFINITION.search(text)
            for text in others
        )
        is_opening = not (start and first) and not is_number  # any first word has a capital
        if not (
            is_same
            or is_defined
            or is_opening
            or stem(key_of(original_text), "en") == stem(key_of(new_text), "en")
        ):
            return f"“{new_text}” where the source has “{original_text}”"
    return ""


def _is_literal(word: Word) -> bool:
    return word.key not in ANY_STOPWORD and (word.surface[0].isupper() or word.surface[0].isdigit())


def _text_of(text: str, run: Sequence[Word]) -> str:
    return text[run[0].start : run[-1].end]


def numbers_in(text: str) -> dict[str, str]:
    """Return each number as written, by a value that 1,500 and 1.500, or 4 and four, share."""
    found = {}
    for written in _NUMBER.findall(_DOTTED_DATE.sub(r"\1 \2 \3", text)):
        whole, _, fraction = _THOUSANDS.sub("", written).replace(",", ".").partition(".")
        found[f"{fold(whole).lstrip('0')}.{fraction.rstrip('0')}"] = written
    for match in _NUMBER_IN_WORDS.finditer(text):
        value = sum(NUMBER_WORDS[fold(word)] for word in match.groups() if word)
        found.setdefault(f"{value or ''}.", match[0])
    return found
