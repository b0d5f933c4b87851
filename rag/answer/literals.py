"""What a sentence must have from its source letter for letter: quotes, numbers and names."""

from collections.abc import Sequence
from difflib import SequenceMatcher

import regex

from rag.text.stopwords import ANY_STOPWORD
from rag.text.terms import stem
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


def missing_from(source: str, sentence: str, *, with_names: bool, asked: str = "") -> str:
    """Name the first quote, number or name that a source lacks. A name may be the question's."""
    held = f" {key_of(source)} "
    for match in _QUOTED.finditer(sentence):
        quote = next(filter(None, match.groups()))
        if any(f" {key} " not in held for key in map(key_of, _ELLIPSIS.split(quote)) if key):
            return f"the quotation “{quote}”"
    known = numbers_in(source)
    for value, written in numbers_in(sentence).items():
        if value not in known and written.lower() != "one":  # as often a pronoun
            return f"the number {written}"
    stems = {stem(word.key, "en") for word in words(f"{source} {asked}")}
    for word in words(sentence)[1:] if with_names else ():
        is_name = word.surface[0].isupper() and word.key not in ANY_STOPWORD
        if is_name and stem(word.key, "en") not in stems:
            return f"the name {word.surface}"
    return ""


def swapped_in(sentence: str, original: str, others: Sequence[str]) -> str:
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
    for written in _NUMBER.findall(text):
        whole, _, fraction = _THOUSANDS.sub("", written).replace(",", ".").partition(".")
        found[f"{fold(whole).lstrip('0')}.{fraction.rstrip('0')}"] = written
    for match in _SPELT_NUMBER.finditer(text):
        value = sum(SPELT[fold(word)] for word in match.groups() if word)
        found.setdefault(f"{value or ''}.", match[0])
    return found
