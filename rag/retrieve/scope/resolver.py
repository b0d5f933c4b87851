"""The scope resolver: which documents a question names, by party, title, type, file and period."""

from rag.core.documents import Mask
from rag.core.scope import Scope, ScopedDocument
from rag.retrieve.index.corpus import Corpus
from rag.retrieve.scope.by_party import find_by_party
from rag.retrieve.scope.by_title import find_by_title, find_by_type
from rag.retrieve.scope.names import party_mentions, unknown_names
from rag.retrieve.scope.periods import weigh_by_period
from rag.retrieve.scope.question import Found, Question, Side
from rag.retrieve.scope.subject import merged, subject_of
from rag.text.index_terms import stems_of


def resolve_scope(
    text: str, corpus: Corpus, allowed: Mask | None, *, is_chosen: bool = False
) -> Scope:
    """Find a question's scope among the documents that the filters allow.

    With `is_chosen`, the user picked those, so they are the scope of a question that names none.
    """
    question = Question(text, corpus, allowed)
    if not question.visible:
        return Scope(text)
    mentions = party_mentions(text, corpus, question.visible)
    found = (
        find_by_title(question, mentions)
        or find_by_party(question, mentions)
        or find_by_type(question)
        or _all_documents(question, is_chosen)
        or _editions(question)
    )
    return _as_scope(question, found)


def _all_documents(question: Question, is_chosen: bool) -> Found | None:
    """Take every document, if they were chosen or are all of the same parties."""
    documents = [question.documents[at] for at in question.visible]
    owners = {each.identity[0] for each in documents}
    passing = question.corpus.size if question.allowed is None else question.allowed.sum()
    has_records = sum(each.end - each.start for each in documents) < passing
    if has_records or not any(owners):
        return None
    if is_chosen or (len(owners) == 1 and not unknown_names(question.text, question.corpus, [])):
        return question.by_period(sorted(question.visible), "The")
    return None


def _editions(question: Question) -> Found:
    """Prefer, of each series of editions, that of the year which is asked for."""
    weights: Side = {}
    has_year = any(each.year for each in question.periods)
    for members in question.corpus.cards.editions if has_year else ():
        cards = {at: question.documents[at].card for at in members if at in question.visible}
        for side in weigh_by_period(cards, question.periods) if cards else ():
            weights |= {at: weight for at, weight in side.items() if weight == 1}
    return Found([weights], is_firm=False)


def _as_scope(question: Question, found: Found) -> Scope:
    text, joined = question.text, merged(question.text, found.references)
    documents: dict[int, ScopedDocument] = {}
    for side, weights in enumerate(found.sides):
        for at, weight in weights.items():
            document = question.documents[at]
            [first] = question.corpus.passages([document.start])
            documents.setdefault(at, ScopedDocument(first.blank, document.card.label, weight, side))
    named = [each for each in joined if each.names_a_document]
    named = named or [each for each in found.references if each.stand_in]
    subject = subject_of(text, joined) if found.is_firm else text
    has_parties = any(question.documents[at].card.parties for at in question.visible)
    taken = [(each.start, each.end) for each in joined]
    years = sorted({str(each.year) for each in question.periods if each.year})
    covered = found.covered if found.is_firm else ""
    return Scope(
        subject=subject if stems_of(subject) else text,
        reference=", ".join(
            [text[r.start : r.end] for r in joined] or (years if documents else [])
        ),
        names=tuple(text[each.start : each.end] for each in named),
        documents=tuple(sorted(documents.values(), key=lambda each: -each.weight)),
        is_firm=found.is_firm,
        unknown_names=tuple(unknown_names(text, question.corpus, taken) if has_parties else ()),
        missing_periods=tuple(years if covered else ()),
        covered=covered,
        stand_in=next((each.stand_in for each in named if each.names_a_document), ""),
    )
