"""An answer with no LLM: the best sentences, word for word.

A cross-encoder favours the sentence that repeats the question's names, which often only leads to
the answer. So after the best sentence, what is left of the question is asked again, of the
passages that the quotes so far lead to.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import regex

from rag.answer.result import Answer, Source
from rag.core.documents import Floats, Passage, in_context
from rag.retrieve.trace import Trace
from rag.text.sentences import sentences
from rag.text.terms import index_terms, query_terms
from rag.text.words import key_of, words

Scorer = Callable[[str, Sequence[str]], Floats]

_PASSAGES = 5
_ENOUGH_QUOTES = 3
_MOST_QUOTES = 4
_SECOND_OPINION = 0.98  # the least score of a sentence that rivals the best, from elsewhere
_TABLE_RULE = regex.compile(r"[\s|:-]+")


class Quote(NamedTuple):
    """A sentence of a passage. A table's row is read under the table's `header`."""

    passage: Passage
    start: int
    end: int
    header: str = ""

    @property
    def text(self) -> str:
        """The sentence as written."""
        return self.passage.text[self.start : self.end]

    @property
    def reading(self) -> str:
        """The sentence as a model should read it."""
        return in_context(self.passage.context, in_context(self.header, self.text))


def quote(draft: Answer, score: Scorer) -> Answer:
    """Fill a draft with the sentences that answer best, each followed by its citation."""
    chosen = _choose(draft.trace, score)
    numbers = {passage: n for n, passage in enumerate(dict.fromkeys(q.passage for q in chosen), 1)}
    sources = tuple(
        Source(n, passage, True, tuple((q.start, q.end) for q in chosen if q.passage == passage))
        for passage, n in numbers.items()
    )
    text = "\n".join(f"{' '.join(each.text.split())} [{numbers[each.passage]}]" for each in chosen)
    return replace(draft, text=text, layer="quoted", sources=sources)


def shared_words(question: str, texts: Sequence[str]) -> Floats:
    """Score texts by their share of the question's words, for when no cross-encoder loads."""
    wanted = {word.key for word in words(question)}
    shares = [len(wanted & {word.key for word in words(text)}) / len(wanted) for text in texts]
    return np.array(shares, dtype=np.float32)


def _choose(trace: Trace, score: Scorer) -> list[Quote]:
    quotes = [each for passage in trace.passages[:_PASSAGES] for each in _quotes(passage)]
    scores = dict(zip(quotes, score(trace.query, [q.reading for q in quotes]), strict=True))
    quotes.sort(key=lambda each: -scores[each])
    chosen = quotes[:1]
    for entity in trace.entities:  # a comparison needs a sentence on each thing compared
        if not any(_names(each.reading, entity) for each in chosen):
            chosen += [each for each in quotes if _names(each.reading, entity)][:1]
    while len(chosen) < _ENOUGH_QUOTES and (more := _follow_up(trace.query, chosen, quotes, score)):
        chosen += more
    if not trace.entities:  # with no name to say which is meant, a rival may be just as right
        quoted = {each.passage.document_id for each in chosen}
        rivals = (each for each in quotes if each.passage.document_id not in quoted)
        chosen += [each for each in rivals if scores[each] >= _SECOND_OPINION][:1]
    return chosen[:_MOST_QUOTES]


def _follow_up(
    question: str, chosen: list[Quote], quotes: list[Quote], score: Scorer
) -> list[Quote]:
    """Find the sentence that answers the rest of the question, after any that leads to it."""
    rest = _rest_of(question, chosen)
    routes = [
        route for each in quotes if each not in chosen and (route := _route(each, chosen, quotes))
    ]
    if not rest or not routes:
        return []
    scores = score(rest, [route[-1].reading for route in routes])
    return routes[int(scores.argmax())]


def _route(target: Quote, chosen: list[Quote], quotes: list[Quote]) -> list[Quote]:
    """Return a quote if the chosen ones lead to it, after the sentence that names its subject."""
    documents = {each.passage.document_id for each in chosen}
    if target.passage.document_id in documents:
        return [target]
    nearby = (*chosen, *(each for each in quotes if each.passage.document_id in documents))
    bridge = next((each for each in nearby if _names(each.text, target.passage.title)), None)
    return [] if bridge is None else [target] if bridge in chosen else [bridge, target]


def _rest_of(question: str, chosen: Sequence[Quote]) -> str:
    """Drop the words that the quotes hold; return nothing if only function words remain."""
    languages = [each.passage.language for each in chosen]
    held = {term for q in chosen for term in index_terms(q.reading, q.passage.language)}
    terms = query_terms(question, languages)
    answered = {term.word for term in terms if term.variants & held}
    if len(answered) == len(terms):
        return ""
    return " ".join(word.surface for word in words(question) if word.key not in answered)


def _quotes(passage: Passage) -> list[Quote]:
    spans = sentences(passage.text)
    texts = [passage.text[start:end] for start, end in spans]
    is_rule = ["|" in text and bool(_TABLE_RULE.fullmatch(text)) for text in texts]
    header, found = "", []
    for span, text, rule, heads in zip(spans, texts, is_rule, [*is_rule[1:], False], strict=True):
        if heads:
            header = text
        elif not rule:
            found.append(Quote(passage, *span, header if text.startswith("|") else ""))
    return found or [Quote(passage, 0, len(passage.text))]


def _names(text: str, name: str) -> bool:
    return bool(key := key_of(name)) and f" {key} " in f" {key_of(text)} "
