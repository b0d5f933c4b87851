"""An answer with no LLM: the best sentences, word for word.

A cross-encoder favours the sentence that repeats the question's names, which often only leads to
the answer. So after the best sentence, what is left of the question is asked again, of the
passages that the quotes so far lead to.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import scipy  # its modules load on first use

from rag.answer.generate.excerpts import Excerpt, Scorer, mark_cited, number_sources, split_excerpts
from rag.answer.generate.prompt_injection import is_injection
from rag.answer.result import Answer
from rag.answer.verify.meaning_changes import meaning_change, yes_or_no
from rag.core.documents import Passage
from rag.core.records import CATALOGUE, FAQ
from rag.retrieve.trace import Trace
from rag.text.index_terms import QueryTerm, query_terms
from rag.text.words import has_words, key_of, words

_MAX_PASSAGES = 5
_MAX_QUOTES = 6
_STRONG_LINK = 0.65
_WEAK_LINK = 0.3  # will do where the passage has more of the question's words
_MAX_WHOLE_CHARS = 6000
# These are in log-odds.
_RUNNER_UP_MARGIN = 2.0  # a sentence this near the best may be just as right
_RELEVANT_MARGIN = 3.0  # a sentence this near the best is relevant to the question
_MIN_REMAINDER_SCORE = -6.0  # the least score against the part of the question still unanswered
_NEW_PASSAGE_PENALTY = 2.0  # added to that for a passage that is not quoted yet


def quote_best(
    draft: Answer, *, passages: Sequence[Passage], score: Scorer, first_citation: int
) -> Answer:
    """Fill a draft with the sentences that answer best, each followed by its citation."""
    candidates = [each for passage in passages[:_MAX_PASSAGES] for each in split_excerpts(passage)]
    candidates = [each for each in candidates if _is_quotable(each)] or candidates
    return _fill_with_quotes(
        draft, _QuoteSelector(draft.trace, candidates, score).select(), first_citation
    )


def quote_whole(draft: Answer, *, passages: Sequence[Passage], first_citation: int) -> Answer:
    """Fill a draft with some passages in full, as far as they are not too long to read."""
    chosen: list[Excerpt] = []
    for passage in passages:
        if sum(len(each.text) for each in chosen) > _MAX_WHOLE_CHARS:
            left = len(passages) - len(chosen)
            draft = draft.with_notes(
                f"{left} more of its passages are left out. Ask for a summary."
            )
            break
        seen = max(0, chosen[-1].passage.end - passage.start) if chosen else 0  # chunks overlap
        rest = passage.text[seen:]
        chosen.append(Excerpt(passage, len(passage.text) - len(rest.lstrip()), len(passage.text)))
    return _fill_with_quotes(draft, [each for each in chosen if each.text], first_citation)


def _fill_with_quotes(draft: Answer, chosen: Sequence[Excerpt], first_citation: int) -> Answer:
    sources = number_sources((each.passage for each in chosen), first_citation)
    numbers = {source.passage: source.number for source in sources}
    spans = dict.fromkeys((each.passage, span) for each in chosen for span in each.spans)
    lines, last = [], None
    for passage, span in spans:
        text = passage.text[slice(*span)]
        lead = _title_prefix(passage, text, draft.question) if passage != last else ""
        lines.append(f"{lead}{text.removeprefix('- ') if lead else text} [{numbers[passage]}]")
        last = passage
    return replace(
        draft, text="\n".join(lines), layer="quoted", sources=mark_cited(sources, chosen)
    )


def _title_prefix(passage: Passage, quote: str, question: str) -> str:
    """Return the title to put before a quote: a price needs its product, a "Yes" its question."""
    title = passage.title
    if not title or has_words(quote, title):
        return ""
    if passage.kind == FAQ and (yes_or_no(passage.text) or meaning_change(question, title)):
        return f"“{title}” "
    return f"{title}: " if passage.kind in CATALOGUE else ""


class _QuoteSelector:
    """Begins with the best sentence of a pool, and adds what the question still needs."""

    def __init__(self, trace: Trace, candidates: list[Excerpt], score: Scorer) -> None:
        self._trace, self._score = trace, score
        self._log_odds = self._log_odds_for(trace.query, candidates)
        self._ranked = sorted(candidates, key=lambda each: -self._log_odds[each])
        self._passages = list(dict.fromkeys(each.passage for each in candidates))
        self._chains = {result.passage.id: result.chain for result in trace.results}
        self._terms = query_terms(trace.query, sorted({p.language for p in self._passages}))
        self._chosen = self._ranked[:1]

    def select(self) -> list[Excerpt]:
        for entity in self._trace.entities:
            self._cover_entity(entity)
        if self._uncovered_terms():
            self._follow_links()
        self._cover_remaining_terms()
        if len(self._chosen) == 1:
            min_score = self._log_odds[self._chosen[0]] - _RUNNER_UP_MARGIN
            self._add(each for each in self._ranked[1:2] if self._log_odds[each] > min_score)
        self._add(self._same_row_elsewhere(self._chosen[0]))
        chosen = self._chosen[:_MAX_QUOTES]
        chosen += [each for each in self._list_after(chosen[0]) if each not in chosen]
        return sorted(chosen, key=lambda each: (self._passages.index(each.passage), each.start))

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
        rest = " ".join(w.surface for w in words(self._trace.query) if w.key not in answered)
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
        scores = self._score(question, [each.text_in_context for each in candidates]).clip(
            1e-6, 1 - 1e-6
        )
        return dict(zip(candidates, scipy.special.logit(scores).tolist(), strict=True))


def _row_name(row: Excerpt) -> tuple[str, ...]:
    """Return a row's header and its first cell."""
    return (row.passage.text[slice(*row.header)], row.text.split("|")[1]) if row.header else ()


def _is_quotable(excerpt: Excerpt) -> bool:
    is_title = key_of(excerpt.text) == key_of(excerpt.passage.title)
    return not (is_title or is_injection(excerpt.passage.text, excerpt.start, excerpt.end))


def _has_any_term(excerpt: Excerpt, terms: Iterable[QueryTerm]) -> bool:
    present = excerpt.terms
    return any(term.variants & present for term in terms)
