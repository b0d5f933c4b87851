"""Index terms for BM25: stems, pieces of codes, and character pairs for unspaced scripts."""

import threading
from collections.abc import Collection, Iterator, Sequence
from functools import cache, lru_cache
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import regex
import Stemmer

from rag.text.stopwords import STOPWORDS
from rag.text.words import Word, is_unspaced, words

_JOINERS = frozenset("-‐‑–/._")
_PIECES = regex.compile(r"\d+|\D+")
_DIGIT = regex.compile(r"\d")
_LONGEST_CODE = 32
_SHORTEST_NUMERIC_CODE = 6  # so that 1.5 is not 15
_stemmer_lock = threading.Lock()  # a Snowball stemmer keeps state between calls


class QueryTerm(NamedTuple):
    """A word of a question and its index terms: one stem for each language of the corpus."""

    word: str
    variants: frozenset[str]


def index_terms(text: str, language: str) -> list[str]:
    """Return the terms that a text is indexed under, repeats included."""
    return [stem(token, language) for token in _tokens(text, words(text))]


def query_terms(query: str, languages: Collection[str]) -> list[QueryTerm]:
    """Return a question's distinct terms, less function words unless it has nothing else."""
    found = words(query)
    keys = {word.key for word in found}
    stop = max(STOPWORDS.values(), key=lambda candidates: len(candidates & keys))
    acronyms = {word.key for word in found if word.surface.isupper() and len(word.key) > 1}
    tokens = list(_tokens(query, found))
    kept = [token for token in tokens if token not in stop - acronyms] or tokens
    terms = {frozenset(stem(token, each) for each in languages): token for token in kept}
    return [QueryTerm(token, variants) for variants, token in terms.items()]


@lru_cache(maxsize=200_000)
def stem(token: str, language: str) -> str:
    """Reduce a normalised word to its stem, in a language that Snowball knows."""
    stemmer = _stemmer(language)
    if stemmer is None or not token.isalpha():
        return token
    with _stemmer_lock:
        return str(stemmer.stemWord(token))


@cache
def _stemmer(language: str) -> Any:
    try:
        return Stemmer.Stemmer(language)
    except KeyError:
        return None


def _tokens(text: str, found: Sequence[Word]) -> Iterator[str]:
    for group in _groups(text, found):
        keys = [word.key for word in group]
        yield from keys
        if is_unspaced(keys[0]):
            yield from map("".join, pairwise(keys))
        else:
            yield from _code_forms(keys)


def _groups(text: str, found: Sequence[Word]) -> Iterator[list[Word]]:
    """Group words that are written as one: unspaced characters, or parts joined by hyphens."""
    for unspaced, run in groupby(found, key=lambda word: is_unspaced(word.key)):
        group: list[Word] = []
        for word in run:
            if group:
                gap = text[group[-1].end : word.start]
                if gap and (unspaced or gap not in _JOINERS):
                    yield group
                    group = []
            group.append(word)
        yield group


def _code_forms(keys: list[str]) -> Iterator[str]:
    """Give PS-LX350H and PSLX350H terms in common, and FS105NA one in common with FS105."""
    whole = "".join(keys)
    if len(whole) > _LONGEST_CODE or not _DIGIT.search(whole):
        return
    if whole.isdigit() and len(whole) < _SHORTEST_NUMERIC_CODE:
        return
    pieces = _PIECES.findall(whole)
    prefixes = ("".join(pieces[:count]) for count in range(2, len(pieces) + 1))
    forms = (whole, *prefixes, *(piece for piece in pieces if len(piece) > 1))
    yield from (form for form in dict.fromkeys(forms) if form not in keys)
