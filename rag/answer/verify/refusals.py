"""Saying what is missing, and what there is instead."""

from collections.abc import Callable, Sequence
from itertools import groupby

import regex

from rag.answer.generate.excerpts import Excerpt
from rag.answer.verify.evidence import Subject
from rag.core.cards import Card
from rag.core.documents import Passage
from rag.core.scope import Scope
from rag.retrieve.trace import Trace
from rag.text.humanize import list_some
from rag.text.index_terms import has_term, term_set
from rag.text.periods import periods_in
from rag.text.words import has_words, words

CardOf = Callable[[Passage], Card | None]

_COMPARING = regex.compile(r"(?i)\b(?:compar\w+|and|or|than|versus|vs)\b")
_MOST_NAMED = 3


def is_in_doubt(trace: Trace) -> bool:
    """Tell whether a question names a period or a company that no document is about."""
    scope = trace.scope
    return bool(scope and (scope.missing_periods or scope.unknown_names))


def scope_mismatch(trace: Trace, quotes: Sequence[Excerpt], card_of: CardOf) -> str:
    """Say which company or period is missing, unless the quotes themselves speak of it."""
    scope = trace.scope or Scope(trace.query)
    said = "\n".join(each.text_under_header for each in quotes)
    if scope.missing_periods:
        is_reporting_period = any(each.is_fiscal for each in periods_in(trace.query))
        if is_reporting_period or not all(year in said for year in scope.missing_periods):
            return f"{scope.covered} None covers {' or '.join(scope.missing_periods)}."
    said = "\n".join(each.text_in_context for each in quotes)
    lacking = [name for name in scope.unknown_names if not has_words(said, name)]
    passages = [each.passage for each in quotes] or trace.passages[:1]
    owners = [party.name for p in passages if (card := card_of(p)) for party in card.parties[:1]]
    if lacking and owners and (not scope.is_firm or _is_chiefly_about(lacking[0], trace)):
        nearest = owners[0].removesuffix(".")
        return f"No document is about {' or '.join(lacking)}. The nearest is about {nearest}."
    return ""


def _is_chiefly_about(name: str, trace: Trace) -> bool:
    """Tell "Is Tesla's chief from Ford?" from a comparison, and from a name within the subject."""
    names = trace.scope.names if trace.scope else ()
    first = min((trace.query.find(each) for each in names), default=0)
    before, is_owner, after = trace.query[:first].replace("’", "'").partition(f"{name}'s")
    is_found = any(has_words(each.text, name) for each in trace.passages)
    return bool(is_owner) and not is_found and not _COMPARING.search(before + after)


def scope_caveats(trace: Trace, *, is_covered: bool = False) -> list[str]:
    """Say what an answer leaves out: a side of a comparison, or a report for the period."""
    scope = trace.scope or Scope(trace.query)
    found = "\n".join(each.text_in_context for each in trace.passages)
    absent = [name for name in scope.unknown_names if scope.is_firm and not has_words(found, name)]
    notes = [f"No document is about {' or '.join(absent)}."] if absent else []
    if scope.sides > 1 and len(scope.names) == 1 and " between " in scope.names[0]:
        notes.append("No document was found with both as parties. These are of one or the other.")
    return [*notes, scope.covered] if scope.covered and not is_covered else notes


def subject_missing(trace: Trace, nearest: Passage) -> str:
    """Say that the documents of a firm scope have nothing on the subject."""
    if not (trace.scope and trace.scope.is_firm):
        return ""
    present = {t for p in trace.passages for t in term_set(p.text_in_context, p.language)}
    lacking = [t.word for t in Subject(trace).terms(nearest.language) if not has_term(present, t)]
    topic = f"on “{phrase}”" if (phrase := _phrase_with(lacking, trace)) else "that answers this"
    labels = list_some([each.label for each in trace.scope.best], most=_MOST_NAMED)
    place = f"“{nearest.headings[-1]}”" if nearest.headings else "shown below"
    return f"I found nothing {topic} in {labels}. The nearest passage is {place}."


def _phrase_with(lacking: Sequence[str], trace: Trace) -> str:
    """Return the subject's first run of content words that has one of some words."""
    runs = groupby(words(trace.subject), lambda word: word.key in trace.word_weights)
    phrases = (list(run) for is_content, run in runs if is_content)
    found = [run for run in phrases if any(word.key in lacking for word in run)]
    return trace.subject[found[0][0].start : found[0][-1].end] if found else ""
