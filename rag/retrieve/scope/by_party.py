"""Documents that a question names by their parties, and perhaps a type and words of a title."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import regex

from rag.cards import document_types as types
from rag.cards.document_types import TypeWord
from rag.cards.parties import name_words
from rag.retrieve.index.cards import Match
from rag.retrieve.scope.names import Mention, rows_with
from rag.retrieve.scope.question import Found, Question
from rag.retrieve.scope.subject import Reference
from rag.text.index_terms import stems_of
from rag.text.stopwords import ANY_STOPWORD
from rag.text.words import has_words, key_of, words

_ONLY_MENTIONS = 0.6  # the weight of a page that names a party and is not its document
_CONCENTRATED = 0.75  # the share of a name's passages that are in its own documents
_SCATTERED = 0.4  # with less, they are not even preferred
_VOTES = {
    Match.PREAMBLE: 1,
    Match.PART: 2,
    Match.ABBREVIATION: 3,
    Match.BEGINNING: 4,
    Match.WHOLE: 4,
}
_IN_A_TITLE = frozenset(["and", "of", "for"])
_NEXT_PARTY = regex.compile(r"(?i)[\W_]*(?:(?:between|among|and|with|d/?b/?a|the|of)\b[\W_]*)*")


def find_by_party(question: Question, mentions: Sequence[Mention]) -> Found | None:
    """Find the documents of the parties that are named; for a comparison, those of each.

    The scope is firm if a type is named too, or if other pages seldom speak of the party.
    """
    has_type = any(each.type == types.AGREEMENT for each in question.type_words)
    mentions = [each for each in mentions if has_type or each.match > Match.PREAMBLE]
    found = Found(is_firm=False)
    for theirs, own in _groups(question, mentions):
        named, typed = _of_type(question, theirs, own)
        dated = question.by_period(named, f"{_text_of(question, own[0])}'s")
        others, share = _mentioning(question, own, named)
        is_their_own = share >= _CONCENTRATED
        if share < _SCATTERED and not typed:
            continue
        if is_their_own and not typed:
            dated.sides[0] |= dict.fromkeys(others, _ONLY_MENTIONS)
        # A word of the preamble that the title has not taken in may well be the subject.
        sure = (each for each in own if each.match > Match.PREAMBLE)
        parties = [Reference(m.start, m.end, _stand_in(question, m, named)) for m in sure]
        found.sides += dated.sides
        found.references += [*typed, *parties, *dated.references]
        found.covered = found.covered or dated.covered
        found.is_firm |= bool(typed) or is_their_own
    return found if found.sides else None


def _groups(
    question: Question, mentions: Sequence[Mention]
) -> Iterator[tuple[list[int], list[Mention]]]:
    """Yield the documents that most mentions fit, with those mentions; then so for the rest."""
    while mentions:
        votes: Counter[int] = Counter()
        for mention in mentions:
            length = len(words(_text_of(question, mention)))
            votes.update({at: _VOTES[match] * length for at, match in mention.documents.items()})
        [(best, most)] = votes.most_common(1)
        own = [each for each in mentions if best in each.documents]
        named = [at for at in votes if votes[at] == most and all(at in m.documents for m in own)]
        if not _is_enough(question, own, named):
            return
        yield named, own
        known = {w for at in named for w in question.documents[at].names}
        known |= {w for at in named for w in question.documents[at].stems}
        mentions = [m for m in mentions if m not in own and _is_another(question, m, known)]


def _is_another(question: Question, mention: Mention, known: set[str]) -> bool:
    """Tell a second company from a word of the first document's title or preamble."""
    text = _text_of(question, mention)
    is_known = set(stems_of(text)) <= known or set(key_of(text).split()) <= known
    return not is_known and mention.match not in (Match.PREAMBLE, Match.PART)


def _is_enough(question: Question, own: Sequence[Mention], named: list[int]) -> bool:
    """A piece of a name counts only beside a word for the document, or if few others have it."""
    match = max(each.documents[named[0]] for each in own)
    if match not in (Match.PREAMBLE, Match.PART):
        return True
    stems = {stem for each in own for stem in stems_of(_text_of(question, each))}
    if stems <= set(stems_of(question.documents[named[0]].card.title.value)):
        return False
    rows = rows_with(_text_of(question, own[0]), question.corpus)
    documents = [question.documents[at] for at in named]
    inside = sum(int(((rows >= each.start) & (rows < each.end)).sum()) for each in documents)
    is_distinctive = match == Match.PART and inside >= _CONCENTRATED * len(rows)
    return is_distinctive or bool(_of_type(question, named, own)[1])


def _mentioning(
    question: Question, own: Sequence[Mention], named: list[int]
) -> tuple[set[int], float]:
    """Return the documents of no party that have a name, and the share that its own have."""
    names = (" ".join(name_words(_text_of(question, each))) for each in own)
    rows = np.concatenate([rows_with(name, question.corpus) for name in names])
    counts = Counter(question.corpus.cards.positions_of(rows).tolist())
    others = {
        at for at in counts if at in question.visible and not question.documents[at].card.parties
    }
    inside, outside = (sum(counts[at] for at in each) for each in (named, [*others, -1]))
    return others, inside / (inside + outside) if outside else 1.0


def _of_type(
    question: Question, named: list[int], own: Sequence[Mention]
) -> tuple[list[int], list[Reference]]:
    """Narrow a party's documents by a type and any words of a title. Return those words too."""
    parties = [Reference(each.start, each.end) for each in own]
    for word in question.type_words:
        if not (fitting := [at for at in named if question.may_call(at, word)]):
            continue
        known = {stem for at in fitting for stem in question.documents[at].stems}
        title = _with_title(question, word, known)._replace(stand_in=question.stand_in(fitting[0]))
        if question.is_generic(word) or question.adjoins(title, parties):
            beside = [
                _with_title(question, each, known)
                for each in question.type_words
                if question.adjoins(each, [title]) and question.may_call(fitting[0], each)
            ]
            asked = {s for each in beside for s in stems_of(question.text[each.start : each.end])}
            shared = {at: len(asked & question.documents[at].stems) for at in fitting}
            fitting = [at for at in fitting if shared[at] == max(shared.values())]
            whole = title._replace(end=max([title.end, *(each.end for each in beside)]))
            return fitting, [_with_parties(question, whole, fitting, parties), *beside]
    return named, []


def _with_title(question: Question, word: TypeWord, known: set[str]) -> Reference:
    """Extend a type to the left, over capitalised words and those of the documents' names."""
    start = word.start
    for before in reversed([each for each in question.words if each.end <= word.start]):
        if before.key in _IN_A_TITLE and before.surface.islower():
            continue
        is_known = before.key not in ANY_STOPWORD and set(stems_of(before.surface)) <= known
        is_capital = before.start > 0 and before.surface[0].isupper() and before.key != "the"
        if not (is_known or (is_capital and not words(question.text[before.end : start]))):
            break
        start = before.start
    return Reference(start, word.end)


def _with_parties(
    question: Question, title: Reference, named: list[int], parties: list[Reference]
) -> Reference:
    """Extend a title to the right, over its parties and other names from the preamble."""
    known = {name for at in named for name in question.documents[at].names} | _IN_A_TITLE
    end = title.end
    for word in question.words:
        is_party = any(each.start <= word.start < each.end for each in parties)
        is_listed = "between" in question.text[title.end : word.start]
        is_name = not word.surface.islower() and (is_listed or word.key in known)
        if word.start >= end and (is_party or is_name):
            if not _NEXT_PARTY.fullmatch(question.text, end, word.start):
                break
            end = word.end
    return title._replace(end=end)


def _stand_in(question: Question, mention: Mention, named: list[int]) -> str:
    """Call a party what its documents do: "the company", "the Supplier", or else by its name."""
    cards, name = [question.documents[at].card for at in named], _text_of(question, mention)
    if any(card.type.value in types.PERIODIC for card in cards):
        return "the company"
    bare = " ".join(name_words(name))
    roles = {p.role for card in cards for p in card.parties if has_words(p.name, bare)}
    if len(roles) != 1 or not all(roles):
        return name
    role, corpus = min(roles), question.corpus
    by_name, by_role = (
        np.isin(corpus.cards.positions_of(rows_with(x, corpus)), named).sum() for x in (bare, role)
    )
    return f"the {role}" if by_role > 2 * by_name else name


def _text_of(question: Question, mention: Mention) -> str:
    return question.text[mention.start : mention.end]
