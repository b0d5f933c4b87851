"""Words and their normalised spellings, shared by the keyword index and the entity graph."""

import re
import unicodedata
from functools import lru_cache, partial
from typing import NamedTuple

import regex

# Scripts written without spaces: each character counts as a word.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"

_WORD = regex.compile(
    rf"[[{UNSPACED}]&&[\p{{L}}\p{{N}}]]\p{{M}}*"
    rf"|[[\p{{L}}\p{{N}}]--[{UNSPACED}]][[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]*",
    regex.VERSION1,
)
_ASCII_WORD = re.compile(r"[A-Za-z0-9]+")
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_ACCENTS = regex.compile(
    r"(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}])\p{Mn}+|[\W--\p{M}]", regex.V1
)
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})


class Word(NamedTuple):
    """A word as written and as normalised, with its offsets."""

    surface: str
    key: str
    start: int
    end: int


_word = partial(tuple.__new__, Word)  # half the time of calling the class


def words(text: str) -> list[Word]:
    """Split a text into runs of letters and digits."""
    found = (_ASCII_WORD if text.isascii() else _WORD).finditer(text)
    return [_word((surface := match[0], fold(surface), *match.span())) for match in found]


@lru_cache(maxsize=200_000)
def fold(word: str) -> str:
    """Normalise a word: no case, accents, ligatures or full-width forms."""
    if word.isascii():
        return word.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", word).casefold())
    return unicodedata.normalize("NFC", bare.translate(_STROKED)) or word


def key_of(name: str) -> str:
    """Return the normalised spelling of a name."""
    return " ".join(word.key for word in words(name))


def is_unspaced(word: str) -> bool:
    """Tell whether a word starts in a script written without spaces."""
    return not word.isascii() and _UNSPACED.match(word) is not None


def has_words(text: str, phrase: str) -> bool:
    """Tell whether a text has a phrase's words in a row, whatever their case or punctuation."""
    return bool(key := key_of(phrase)) and f" {key} " in f" {key_of(text)} "
