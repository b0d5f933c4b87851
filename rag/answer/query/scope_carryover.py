"""A follow-up keeps the scope: it is rewritten to name the documents that the last question did."""

import regex

from rag.answer.query.coreference import Resolution, has_personal_pronoun
from rag.answer.result import Answer
from rag.core.scope import Scope
from rag.retrieve.index.corpus import Corpus
from rag.retrieve.scope.names import rows_with
from rag.text.index_terms import stems_of
from rag.text.periods import periods_in
from rag.text.sentences import sentences

_ONLY_ASKS_AGAIN = frozenset(stems_of("same now please company agreement report party year"))
_ALL_DOCUMENTS = regex.compile(
    r"(?i)\b(?:which|all|each|every|any|other)\s+(?:\w+\s+)?"
    r"(?:documents?|contracts?|agreements?|compan(?:y|ies)|reports?|filings?|papers?)\b"
)
_FOR_A_PART = regex.compile(r"(?i)(?:and|what\s+about)\s+(?:for|in)\s+(.{1,40}?)\W*")
_THE_SAME = regex.compile(
    r"(?i)\b(?:(?P<possessive>its|their)|(?:the|this|that)\s+(?:company|agreement|contract|report"
    r"|document|paper)|(?-i:it)(?!\s+(?:take|true|possible|allowed))|they)\b"
)


def resolutions_in_scope(
    question: str, own: Scope, last: Answer, corpus: Corpus
) -> list[Resolution]:
    """List what a follow-up may mean after a question with a firm scope; none if it is no such.

    `own` is the scope that the follow-up has by itself.
    """
    before = last.leaves[-1].trace.scope
    if not (before and before.names and before.is_firm):
        return []
    asked, periods = last.leaves[-1].trace.query, periods_in(question)
    new_names = own.names or own.unknown_names
    part = _FOR_A_PART.fullmatch(question)
    is_part = part and not (own.names or periods) and len(rows_with(part[1], corpus))
    if part and is_part and last.layer == "computed":  # a segment, and not another company
        return [Resolution(f"{asked.rstrip('?. ')} for {part[1]}?")]
    if _has_no_subject(question, new_names) and (new_names or periods):
        return [Resolution(_asked_again(asked, before, question, new_names))]
    if new_names and (own.names or not _THE_SAME.search(question)):
        return [Resolution(question)] if own.is_firm else []
    if _ALL_DOCUMENTS.search(question) or has_personal_pronoun(question):
        return []
    name = " and ".join(before.names)
    kept = [] if periods else dict.fromkeys(asked[p.start : p.end] for p in periods_in(asked))
    period = " and ".join(each for each in kept if each in before.reference and each not in name)
    if same := _THE_SAME.search(question):
        named = f"{name}'s" if same["possessive"] else _with_article(name, asked)
        text = question[: same.start()] + named + question[same.end() :]
        return [Resolution(_with_ending(text, period))]
    text = _with_ending(question, ", ".join(filter(None, [name, period])))
    return [Resolution(text), Resolution(question, leaves_scope=True)]


def _has_no_subject(question: str, names: tuple[str, ...]) -> bool:
    """Tell "And in 2021?" and "What about Adobe?" from a question of its own."""
    naming = [*names, *(question[each.start : each.end] for each in periods_in(question))]
    return set(stems_of(question)) <= set(stems_of(" ".join(naming))) | _ONLY_ASKS_AGAIN


def _asked_again(asked: str, before: Scope, question: str, names: tuple[str, ...]) -> str:
    """Put a follow-up's names and periods in the place of the last question's."""
    if names:
        asked = asked.replace(before.names[0], " and ".join(names), 1)
    if not (new := " and ".join(question[p.start : p.end] for p in periods_in(question))):
        return asked
    if not (old := periods_in(asked)):
        return _with_ending(asked, new)
    if not any(each.year for each in periods_in(new)) and old[0].year:
        new = f"{new} {old[0].year}"  # "And in Q3?"
    return asked[: old[0].start] + new + asked[old[0].end :]


def _with_article(name: str, asked: str) -> str:
    return f"the {name}" if f"the {name}" in asked else name


def _with_ending(question: str, words: str) -> str:
    """Put some words in brackets at the end of a question, before its question mark."""
    if not words:
        return question
    _, end = sentences(question)[-1]
    body = question[:end].rstrip("?.! ")
    return f"{body} ({words}){question[len(body) : end]}"
