"""Choosing the sentences to quote.

A cross-encoder favours the sentence that repeats the question's names, which often only leads to
the answer. So after the best sentence, what is left of the question is asked again, of the
passages that the quotes so far lead to.
"""

from collections.abc import Iterable, Sequence

from rag.answer.generate.excerpts import Excerpt, Scorer
from rag.answer.generate.sentence_ranking import Sentence
from rag.answer.verify.evidence import log_odds
from rag.core.documents import Passage
from rag.core.scope import Scope
from rag.retrieve.trace import Trace
from rag.text.index_terms import QueryTerm, query_terms
from rag.text.words import has_words, key_of, words

_MAX_QUOTES = 6
_STRONG_LINK = 0.65
_WEAK_LINK = 0.3  # will do where the passage has more of the question's words
_MAX_RIVALS = 3
_SURE_ENOUGH, _LEAST_RIVAL = 0.9, 0.04  # probabilities
_TIED = 0.75  # of the best one's probability: to quote only that would be a guess, however long
_SHORT_REPLY, _LONG_REPLY = 56, 100  # words
# These are in log-odds.
_SURE_READER = 5.0
_RELEVANT_MARGIN = 3.0  # a sentence this near the best is relevant to the question
_MIN_REMAINDER_SCORE = -6.0  # the least score against the part of the question still unanswered
_NEW_PASSAGE_PENALTY = 2.0  # added to that for a passage that is not quoted yet


def select_quotes(trace: Trace, sentences: Sequence[Sentence], score: Scorer) -> list[Excerpt]:
    """Choose what to quote of some ranked sentences, in the order in which to read it."""
    return _QuoteSelector(trace, sentences, score).select()


class _QuoteSelector:
    """Begins with the best sentence of a pool, and adds what the question still needs."""

    def __init__(self, trace: Trace, sentences: Sequence[Sentence], score: Scorer) -> None:
        self._trace, self._score, self._sentences = trace, score, sentences
        self._log_odds = {each.excerpt: each.log_odds for each in sentences}
        self._ranked = [each.excerpt for each in sentences]
        order = {passage: at for at, passage in enumerate(trace.passages)}
        passages = dict.fromkeys(each.passage for each in self._ranked)
        self._passages = sorted(passages, key=lambda each: (order.get(each, 0), each.start))
        self._chains = {result.passage.id: result.chain for result in trace.results}
        self._terms = query_terms(trace.subject, sorted({p.language for p in self._passages}))
        self._chosen = self._ranked[:1]

    def select(self) -> list[Excerpt]:
        scope, lead = self._trace.scope, self._sentences[0]
        is_scoped = scope is not None and scope.is_firm
        if scope and is_scoped:
            self._cover_sides(scope)
        for entity in () if is_scoped else self._trace.entities:
            self._cover_entity(entity)
        if self._uncovered_terms():
            self._follow_links()
        is_chain = len(self._chosen) > 1
        if not is_scoped and (is_chain or (self._trace.entities and not _is_sure(lead))):
            self._cover_remaining_terms()
        if len(self._chosen) == 1:
            self._add_rivals()
        self._add(self._same_row_elsewhere(self._chosen[0]))
        chosen = self._chosen[:_MAX_QUOTES]
        chosen += [each for each in self._list_after(chosen[0]) if each not in chosen]
        # A chain is read from its start; otherwise the best passage comes first.
        order = self._passages if is_chain else [each.passage for each in chosen]
        return sorted(chosen, key=lambda each: (order.index(each.passage), each.start))

    def _cover_sides(self, scope: Scope) -> None:
        """Add the best sentence of each side of a comparison."""
        sides = {each.passage.document_id: each.side for each in scope.documents}
        best = {sides.get(each.passage.document_id): each for each in reversed(self._ranked)}
        self._add(each for side, each in best.items() if side is not None and scope.sides > 1)

    def _add_rivals(self) -> None:
        """While the quotes may well miss the answer, add a sentence that may well be it."""
        lead, *others = self._sentences
        held = lead.probability
        for rival in (each for each in others[:_MAX_RIVALS] if self._may_join(each, lead)):
            length = sum(len(each.text.split()) for each in self._chosen)
            fits = length < _SHORT_REPLY and length + len(rival.excerpt.text.split()) < _LONG_REPLY
            is_tied = len(self._chosen) == 1 and rival.probability >= _TIED * lead.probability
            if (fits or is_tied) and held < _SURE_ENOUGH and rival.probability >= _LEAST_RIVAL:
                self._add([rival.excerpt])
                held += rival.probability

    def _may_join(self, rival: Sentence, lead: Sentence) -> bool:
        """Keep out a table's other rows, another year's report, and what is far less relevant."""
        scope, document = self._trace.scope, rival.excerpt.passage.document_id
        best = [each.passage.document_id for each in scope.best] if scope and scope.is_firm else []
        is_lesser = best and document not in (*best, lead.excerpt.passage.document_id)
        is_relevant = rival.has_span or rival.log_odds >= lead.log_odds - 2 * _RELEVANT_MARGIN
        return is_relevant and not (is_lesser or rival.excerpt.header)

    def _same_row_elsewhere(self, row: Excerpt) -> list[Excerpt]:
        """Find the row of the same name in another table, since one row alone would mislead."""
        if not row.header:
            return []
        min_score, name = self._log_odds[row] - _RELEVANT_MARGIN, _row_name(row)
        return [
            each
            for each in self._ranked
            if self._log_odds[each] > min_score
            and each.passage.context != row.passage.context
            and (each.passage.document_id == row.passage.document_id or not self._trace.scope)
            and each.text != row.text
            and _row_name(each) == name
        ][:1]

    def _list_after(self, lead: Excerpt) -> list[Excerpt]:
        """Return the list that follows a sentence, if that sentence ends in a colon."""
        rest = (e for e in self._ranked if e.passage == lead.passage and e.start > lead.start)
        return sorted(rest, key=lambda e: e.start)[:_MAX_QUOTES] if lead.text.endswith(":") else []

    def _cover_entity(self, entity: str) -> None:
        """Add a quote on an entity that the question names, for a comparison or a chain."""
        about = [each for each in self._ranked if has_words(each.passage.context, entity)]
        if not any(has_words(each.text_in_context, entity) for each in self._chosen):
            hop_sentences = self._hop_sentences(self._chosen[0].passage)
            self._add(
                hop_sentences
                if any(has_words(e.text_in_context, entity) for e in hop_sentences)
                else about[:1]
            )
        elif about and about[0].passage in self._passages[:2]:
            wanted = self._uncovered_terms() if set(about).isdisjoint(self._chosen) else []
            if wanted:
                self._add([self._best_for_terms(wanted, about)[0]])

    def _follow_links(self) -> None:
        """From each quoted passage, take the search's best link that bears on the question."""
        wanted, followed = self._uncovered_terms(), set[int]()
        min_score = self._log_odds[self._ranked[0]] - _RELEVANT_MARGIN
        for passage in self._passages:
            chain, quoted = self._chains.get(passage.id, ()), {e.passage.id for e in self._chosen}
            is_linked = any(hop.passage in quoted for hop in chain)
            if not is_linked or passage.id in quoted or chain[-1].passage in followed:
                continue
            hop_sentences, own = (
                self._hop_sentences(passage),
                [e for e in self._ranked if e.passage == passage],
            )
            brings_more = any(_has_any_term(each, self._uncovered_terms()) for each in own)
            min_strength = _WEAK_LINK if brings_more else _STRONG_LINK
            is_strong = all(hop.strength >= min_strength for hop in chain)
            if is_strong and all(
                e in self._chosen or _has_any_term(e, wanted) or self._log_odds[e] > min_score
                for e in hop_sentences
            ):
                self._add([*hop_sentences, self._best_for_terms(wanted, own)[0]])
                followed.add(chain[-1].passage)

    def _cover_remaining_terms(self) -> None:
        """Add the best sentence for the terms of the question that no quote has yet."""
        wanted = self._uncovered_terms()
        if candidates := [each for each in self._ranked if _has_any_term(each, wanted)]:
            best, odds = self._best_for_terms(wanted, candidates)
            is_near = any(each.passage == best.passage for each in self._chosen)
            if odds >= (
                _MIN_REMAINDER_SCORE if is_near else _MIN_REMAINDER_SCORE + _NEW_PASSAGE_PENALTY
            ):
                self._add([best])

    def _best_for_terms(
        self, wanted: list[QueryTerm], candidates: list[Excerpt]
    ) -> tuple[Excerpt, float]:
        """Pick the best sentence for some terms. Its score for the whole question counts half."""
        answered = {term.word for term in self._terms if term not in wanted}
        rest = " ".join(w.surface for w in words(self._trace.subject) if w.key not in answered)
        odds = self._log_odds_for(rest, candidates)
        best = max(candidates, key=lambda each: odds[each] + self._log_odds[each] / 2)
        return best, odds[best]

    def _hop_sentences(self, passage: Passage) -> list[Excerpt]:
        """Return the sentence of each hop that led to a passage."""
        found = []
        for hop in self._chains.get(passage.id, ()):
            own = (each for each in self._ranked if each.passage.id == hop.passage)
            found += [each for each in own if key_of(each.text) in key_of(hop.sentence)][:1]
        return found

    def _uncovered_terms(self) -> list[QueryTerm]:
        return [
            term for term in self._terms if not any(_has_any_term(e, [term]) for e in self._chosen)
        ]

    def _add(self, more: Iterable[Excerpt]) -> None:
        self._chosen = list(dict.fromkeys([*self._chosen, *more]))

    def _log_odds_for(self, question: str, candidates: Sequence[Excerpt]) -> dict[Excerpt, float]:
        scores = self._score(question, [each.text_in_context for each in candidates])
        return dict(zip(candidates, log_odds(scores), strict=True))


def _row_name(row: Excerpt) -> tuple[str, ...]:
    """Return a row's header and its first cell."""
    return (row.passage.text[slice(*row.header)], row.first_cell) if row.header else ()


def _is_sure(lead: Sentence) -> bool:
    span = lead.reading.span
    return span is not None and lead.has_span and span.log_odds >= _SURE_READER


def _has_any_term(excerpt: Excerpt, terms: Iterable[QueryTerm]) -> bool:
    present = excerpt.terms
    return any(term.variants & present for term in terms)
