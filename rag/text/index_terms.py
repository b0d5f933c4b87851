"""Index terms for BM25: stems, pieces of codes, and character pairs for unspaced scripts."""

import threading
from collections.abc import Collection, Iterator, Sequence
from functools import cache, lru_cache
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import regex
import Stemmer

from rag.text.stopwords import ANY_STOPWORD, STOPWORDS, stopwords
from rag.text.words import Word, is_unspaced, words

_JOINERS = frozenset("-‐‑–/._")
_PIECES = regex.compile(r"\d+|\D+")
_DIGIT = regex.compile(r"\d")
# Whole, besides their parts: 1,500 is 1500, and 1.5 is not 5.1.
_NUMBER = regex.compile(r"(?<![\w.,])(?:([1-9]\d{0,2}(?:[,.]\d{3})+)|\d+[.,]\d+)(?![.,]?\d)")
_RUN_TOGETHER = regex.compile(r"(?<=[A-Za-z]{3})(?=\d)")  # as in title1.pdf
_SHORTEST_ROOT = 5
_COMPOUNDING = ("de", "nl", "sv", "da", "no", "fi")  # these write a compound as one word
_SHORTEST_MODIFIER, _SHORTEST_HEAD = 3, 4
_LONGEST_CODE = 32
_SHORTEST_NUMERIC_CODE = 6  # so that 1.5 is not 15
_stemmer_lock = threading.Lock()  # a Snowball stemmer keeps state between calls


class QueryTerm(NamedTuple):
    """A word of a question and its index terms: one stem for each language of the corpus.

    `heads` are those that also find the compounds which end in them, as "kaution" does
    "mietkaution". Not those which begin so: a Mietkaution is a Kaution, but no Miete.
    """

    word: str
    variants: frozenset[str]
    heads: tuple[str, ...] = ()

    @property
    def roots(self) -> tuple[str, ...]:
        """Its stems that are long enough to find derived words, as "compet" does "competitor"."""
        return tuple(x for x in self.variants if len(x) >= _SHORTEST_ROOT and x.isalpha())

    def is_head_of(self, term: str) -> bool:
        """Tell whether an index term is a compound that ends in it."""
        return term[_SHORTEST_MODIFIER:].endswith(self.heads)


def index_terms(text: str, language: str) -> list[str]:
    """Return the terms that a text is indexed under, repeats included."""
    return [stem(token, language) for token in _tokens(text, words(text))]


@lru_cache(maxsize=1024)
def term_set(text: str, language: str) -> frozenset[str]:
    """Return a text's distinct terms. An answer asks for those of the same passages many times."""
    return frozenset(index_terms(text, language))


def query_terms(query: str, languages: Sequence[str]) -> list[QueryTerm]:
    """Return a question's distinct terms, less function words unless it has nothing else.

    `languages` are the corpus's, commonest first.
    """
    found = words(query)
    stop = _function_words(found, languages)
    meant = {word.key for word in found if word.surface.isupper() and len(word.key) > 1}
    meant |= {word.key for before, word in pairwise(found) if _is_label(before, word, stop)}
    tokens = list(_tokens(query, found))
    kept = [token for token in tokens if token not in stop or token in meant] or tokens
    terms = {frozenset(stem(token, each) for each in languages): token for token in kept}
    compounding = [each for each in languages if each in _COMPOUNDING and stopwords(each) == stop]
    return [QueryTerm(token, own, _heads(token, compounding)) for own, token in terms.items()]


def has_term(present: Collection[str], term: QueryTerm) -> bool:
    """Tell whether some index terms have a term, or one derived from it."""
    if not term.variants.isdisjoint(present):
        return True
    if term.heads and any(map(term.is_head_of, present)):
        return True
    return bool(term.roots) and any(each.startswith(term.roots) for each in present)


def stems_of(text: str) -> list[str]:
    """Return the stems of a name, less function words. Annex A keeps its letter."""
    found = words(_RUN_TOGETHER.sub(" ", text))
    kept = (w for w in found if w.key not in ANY_STOPWORD or (w.start and w.surface == "A"))
    return [stem(word.key, "en") for word in kept]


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


def _heads(token: str, languages: Sequence[str]) -> tuple[str, ...]:
    stems = (stem(token, each) for each in languages)
    return tuple(each for each in stems if len(each) >= _SHORTEST_HEAD and each.isalpha())


def _function_words(found: Sequence[Word], languages: Sequence[str]) -> frozenset[str]:
    """Guess a question's language. One word does not make "war crimes" German."""
    keys, usual = {word.key for word in found}, stopwords(languages[0] if languages else "en")
    others = (words for words in STOPWORDS.values() if len(words & keys) > 1)
    return max([usual, *others], key=lambda words: len(words & keys))


def _is_label(before: Word, word: Word, stop: frozenset[str]) -> bool:
    """Tell the letter of "vitamin A" or "Lothair I" from an article or a pronoun."""
    is_letter = len(word.key) == 1 and word.surface.isupper() and word.start - before.end == 1
    return is_letter and before.key not in stop and (word.key != "i" or before.surface.istitle())


def _tokens(text: str, found: Sequence[Word]) -> Iterator[str]:
    for number in _NUMBER.finditer(text):
        yield (
            number[0].replace(",", "").replace(".", "")
            if number[1]
            else number[0].replace(",", ".")
        )
    for group in _groups(text, found):
        keys = [word.key for word in group]
        yield from keys
        if is_unspaced(keys[0]):
            yield from map("".join, pairwise(keys))
        elif len(keys) > 1 or not keys[0].isalpha():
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
