"""Documents that a question names by a title, a file's name, or as in "the travel policy"."""

from collections.abc import Iterator, Sequence

import regex

from rag.cards.document_types import TypeWord
from rag.retrieve.scope.names import Mention
from rag.retrieve.scope.question import Found, Question
from rag.retrieve.scope.subject import Reference
from rag.text.index_terms import stems_of
from rag.text.periods import periods_in
from rag.text.stopwords import ANY_STOPWORD
from rag.text.words import Word, key_of

_LONGEST_TITLE = 40  # words
_POINTS_INTO = regex.compile(
    r"(?i)(?<=\b(?:in|under|per|according\s+to|from|laut|im)\s+(?:the|our|der|dem)\s+)"
)
_SAYS = regex.compile(r"(?i)\s+(?:says?|states?|requires?|allows?|provides?)\b")


def find_by_title(question: Question, mentions: Sequence[Mention]) -> Found | None:
    """Find long titles and files' names that are given in full."""
    found = Found()
    for reference, named in _titles_in(question):
        is_new = not found.references or reference.start >= found.references[-1].end
        if is_new and _is_cited(question, reference, named[0], has_parties=bool(mentions)):
            found.sides.append(dict.fromkeys(named, 1.0))
            found.references.append(reference)
    beside = [each for each in question.type_words if question.adjoins(each, found.references)]
    found.references += [Reference(each.start, each.end) for each in beside]
    return found if found.sides else None


def find_by_type(question: Question) -> Found | None:
    """Find a type with any words of a title, where a question looks into that document."""
    text = question.text
    for word in question.type_words:
        run = _run_before(question, word)
        start = run[0].start if run else word.start
        end = max([word.end, *(p.end for p in question.periods if 0 < p.start - word.end <= 1)])
        wanted = {s for each in run if not periods_in(each.surface) for s in stems_of(each.surface)}
        named = [
            at
            for at in sorted(question.visible)
            if question.may_call(at, word) and wanted <= question.documents[at].stems
        ]
        is_dated = any(start <= each.start < end for each in question.periods)
        is_source = _POINTS_INTO.match(text, start) or _SAYS.match(text, end)
        if named and (is_dated or (is_source and (wanted or len(named) == 1))):
            found = question.by_period(named, "Those")
            found.references.append(Reference(start, end, question.stand_in(named[0])))
            return found
    return None


def _titles_in(question: Question) -> Iterator[tuple[Reference, list[int]]]:
    """Yield each run of words that is a title or a file's name; of two, the longer first."""
    by_title, found = question.corpus.cards.by_title, question.words
    for first, word in enumerate(found):
        for last in reversed(range(first + 1, min(first + _LONGEST_TITLE, len(found)))):
            key = " ".join(each.key for each in found[first : last + 1])
            if named := [at for at in by_title.get(key, ()) if at in question.visible]:
                yield Reference(word.start, found[last].end, question.stand_in(named[0])), named


def _is_cited(question: Question, reference: Reference, at: int, *, has_parties: bool) -> bool:
    """Tell a title that is given as a source from one that is only the question's topic."""
    text, card = question.text[reference.start : reference.end], question.documents[at].card
    if key_of(text) != key_of(card.title.value):
        return "." in text  # a file's name
    is_quoted = question.text[max(0, reference.start - 1)] in "\"“'‘"
    is_introduced = any(0 <= reference.start - each.end <= 2 for each in question.type_words)
    return (is_quoted or is_introduced) and not (card.parties and has_parties)


def _run_before(question: Question, word: TypeWord) -> list[Word]:
    before = [each for each in question.words if each.end <= word.start]
    stops = [at for at, each in enumerate(before) if each.key in ANY_STOPWORD]
    return before[stops[-1] + 1 :] if stops else before
