"""An answer with no LLM: the best sentences, word for word.

A cross-encoder favours the sentence that repeats the question's names, which often only leads to
the answer. So after the best sentence, what is left of the question is asked again, of the
passages that the quotes so far lead to.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from scipy.special import logit

from rag.answer.excerpts import Excerpt, Scorer, citing, excerpts, numbered
from rag.answer.instructions import is_order
from rag.answer.result import Answer
from rag.core.documents import Passage
from rag.retrieve.trace import Hop, Trace
from rag.text.terms import QueryTerm, query_terms
from rag.text.words import key_of, words

_PASSAGES = 5
_MOST_QUOTES = 6
_MOST_FOLLOW_UPS = 3
_RIVAL = 2.0  # log-odds: a sentence this close to the best may be just as right
_STRONG_LINK = 0.7
_LONGEST_WHOLE = 6000  # characters

Route = list[Excerpt]  # the sentence of each hop, and then the one that they lead to


def quote_best(draft: Answer, *, passages: Sequence[Passage], score: Scorer, first: int) -> Answer:
    """Fill a draft with the sentences that answer best, each followed by its citation."""
    pool = [each for passage in passages[: max(_PASSAGES, 0)] for each in excerpts(passage)]
    pool = [each for each in pool if not is_order(each.passage.text, each.start, each.end)] or pool
    return _quoted(draft, _Chooser(draft.trace, pool, score).choose(), first)


def quote_whole(draft: Answer, *, passages: Sequence[Passage], first: int) -> Answer:
    """Fill a draft with some passages in full, as far as they are not too long to read."""
    chosen: list[Excerpt] = []
    for passage in passages:
        if sum(len(each.text) for each in chosen) > _LONGEST_WHOLE:
            left = len(passages) - len(chosen)
            draft = draft.noting(f"{left} more of its passages are left out. Ask for a summary.")
            break
        seen = max(0, chosen[-1].passage.end - passage.start) if chosen else 0  # chunks overlap
        rest = passage.text[seen:]
        chosen.append(Excerpt(passage, len(passage.text) - len(rest.lstrip()), len(passage.text)))
    return _quoted(draft, [each for each in chosen if each.text], first)


def _quoted(draft: Answer, chosen: Sequence[Excerpt], first: int) -> Answer:
    sources = numbered((each.passage for each in chosen), first)
    numbers = {source.passage: source.number for source in sources}
    spans = dict.fromkeys((each.passage, span) for each in chosen for span in each.spans)
    lines = (f"{passage.text[slice(*span)]} [{numbers[passage]}]" for passage, span in spans)
    return replace(draft, text="\n".join(lines), layer="quoted", sources=citing(sources, chosen))


@dataclass
class _Chooser:
    trace: Trace
    pool: list[Excerpt]
    score: Scorer

    def choose(self) -> list[Excerpt]:
        odds = self._odds(self.trace.query, self.pool)
        ranked = sorted(self.pool, key=lambda each: -odds[each])
        chosen = ranked[:1]
        for entity in self.trace.entities:  # a comparison needs a sentence on each thing compared
            if not any(_names(each.reading, entity) for each in chosen):
                chosen += [each for each in ranked if _names(each.passage.context, entity)][:1]
        for _ in range(_MOST_FOLLOW_UPS):
            chosen += [each for each in self._follow_up(chosen) if each not in chosen]
        if len(chosen) == 1:
            chosen += [each for each in ranked[1:2] if odds[each] > odds[chosen[0]] - _RIVAL]
        return self._in_order(chosen[:_MOST_QUOTES])

    def _odds(self, question: str, pool: Sequence[Excerpt]) -> dict[Excerpt, float]:
        scores = self.score(question, [each.reading for each in pool]).clip(1e-6, 1 - 1e-6)
        return dict(zip(pool, logit(scores).tolist(), strict=True))

    @cached_property
    def _terms(self) -> list[QueryTerm]:
        return query_terms(self.trace.query, sorted({each.passage.language for each in self.pool}))

    @cached_property
    def _chains(self) -> dict[int, tuple[Hop, ...]]:
        return {each.passage.id: each.chain for each in self.trace.results}

    def _follow_up(self, chosen: list[Excerpt]) -> Route:
        """Find the sentence that answers the rest of the question, after any that leads to it."""
        held = set[str]().union(*(each.terms for each in chosen))
        open_terms = [term for term in self._terms if not term.variants & held]
        answered = {term.word for term in self._terms} - {term.word for term in open_terms}
        rest = " ".join(w.surface for w in words(self.trace.query) if w.key not in answered)
        routes = {route[-1]: route for route in self._routes(chosen, open_terms)}
        if not routes:
            return []
        odds = self._odds(rest or self.trace.query, list(routes))
        return routes[max(routes, key=odds.__getitem__)]

    def _routes(self, chosen: list[Excerpt], open_terms: list[QueryTerm]) -> Iterator[Route]:
        quoted = {each.passage.id for each in chosen}
        for target in (each for each in self.pool if each not in chosen):
            brings_more = any(term.variants & target.terms for term in open_terms)
            chain = self._chains.get(target.passage.id, ())
            if target.passage.id in quoted:
                yield from [[target]] * brings_more
            elif chain and quoted & {hop.passage for hop in chain}:
                is_strong = min(hop.strength for hop in chain) >= _STRONG_LINK
                if brings_more or (is_strong and open_terms):
                    yield [*self._sentences_of(chain), target]

    def _sentences_of(self, chain: Sequence[Hop]) -> Iterator[Excerpt]:
        for hop in chain:
            own = (each for each in self.pool if each.passage.id == hop.passage)
            yield from [each for each in own if key_of(each.text) in key_of(hop.sentence)][:1]

    def _in_order(self, chosen: list[Excerpt]) -> list[Excerpt]:
        """Add the hops that lead to a quote, and keep each passage's sentences together."""
        passages = list(dict.fromkeys(each.passage for each in chosen))
        return sorted(chosen, key=lambda each: (passages.index(each.passage), each.start))


def _names(text: str, name: str) -> bool:
    return bool(key := key_of(name)) and f" {key} " in f" {key_of(text)} "
