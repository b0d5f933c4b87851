"""The words in a question that may be the name of a document."""

from collections.abc import Iterator

from rag.text.stopwords import ANY_STOPWORD
from rag.text.words import Word, key_of, words

_DOCUMENT_TYPES = """
    agreement contract terms policy handbook manual report minutes memo lease licence license plan
    guide guidelines specification charter regulation regulations act statute bylaws proposal
    invoice code register vertrag richtlinie handbuch bericht protokoll bedingungen
"""
_REQUESTS = """
    say says said state states cover covers contain contains mean means provide provides show
    tell give quote read explain find get open please text full whole entire content contents
    document file article page summarise summarize summary compare steht sagt besagt regelt
"""
DOCUMENT_TYPE_WORDS, REQUEST_WORDS = (
    frozenset(_DOCUMENT_TYPES.split()),
    frozenset(_REQUESTS.split()),
)
_NON_NAME_WORDS = ANY_STOPWORD | REQUEST_WORDS
_ARTICLES = frozenset(["the", "our", "this", "der", "die", "das", "des", "dem", "im"])
_QUALIFIERS = frozenset(["on", "about", "with", "regarding", "concerning", "uber", "zum", "zur"])
_MAX_NAME_WORDS = 12


def has_document_type(name: str) -> bool:
    """Tell whether a name has a word for a kind of document."""
    return not DOCUMENT_TYPE_WORDS.isdisjoint(key_of(name).split())


def names_at_start(text: str) -> Iterator[str]:
    """Yield the names that a text may open with, longest first."""
    found = words(text)
    for count in range(min(len(found), _MAX_NAME_WORDS), 0, -1):
        last, following = found[count - 1], found[count : count + 1]
        is_whole = (
            not following
            or following[0].key in _NON_NAME_WORDS
            or last.key in DOCUMENT_TYPE_WORDS
            or text[last.end] in ",:;?"
        )
        if is_whole and last.key not in _NON_NAME_WORDS:
            yield text[: last.end]


def names_around(before: str, after: str) -> Iterator[str]:
    """Yield the names beside a section, as in "the lease's section 3"."""
    yield from names_ending_in_type(words(f"{before} the {after}"), as_bare_name=False)
    yield " ".join(word.surface for word in _trailing_name(words(before)))


def names_ending_in_type(found: list[Word], *, as_bare_name: bool) -> Iterator[str]:
    """Yield each run of words that ends in a kind of document, as "the supplier terms" does.

    A bare name has an article before it, and nothing after it that says which one is meant.
    """
    for at, word in enumerate(found):
        if word.key in DOCUMENT_TYPE_WORDS:
            run = _trailing_name(found[: at + 1])
            before = {each.key for each in found[: at + 1 - len(run)][-1:]}
            after = {each.key for each in found[at + 1 : at + 2]}
            if not as_bare_name or (before & _ARTICLES and not after & _QUALIFIERS):
                yield " ".join(each.surface for each in run)


def _trailing_name(found: list[Word]) -> list[Word]:
    found = found[:-1] if found and found[-1].key == "s" else found
    breaks = [at for at, word in enumerate(found) if word.key in _NON_NAME_WORDS]
    return found[breaks[-1] + 1 :] if breaks else found
