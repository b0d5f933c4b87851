"""An answer with no LLM: the best sentences, word for word.

A cross-encoder favours the sentence that repeats the question's names, which often only leads to
the answer. So after the best sentence, what is left of the question is asked again, of the
passages that the quotes so far lead to.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import scipy  # its modules load on first use

from rag.answer.generate.excerpts import Excerpt, Scorer, citing, numbered, split_excerpts
from rag.answer.generate.prompt_injection import is_injection
from rag.answer.result import Answer
from rag.answer.verify.meaning_changes import meaning_change, yes_or_no
from rag.core.documents import Passage
from rag.core.records import CATALOGUE, FAQ
from rag.retrieve.trace import Trace
from rag.text.index_terms import QueryTerm, query_terms
from rag.text.words import has_words, key_of, words

_PASSAGES = 5
_MOST_QUOTES = 6
_STRONG_LINK = 0.65
_WEAK_LINK = 0.3  # will do where the passage has more of the question's words
# In log-odds: how near the best a sentence may be just as right, how near it a hop bears on the
# question, and the least score against the rest of the question.
_RIVAL, _RELEVANT, _ANSWERS_THE_REST = 2.0, 3.0, -6.0
_FAR = 2.0  # more, for a sentence from a passage that is not quoted yet
_LONGEST_WHOLE = 6000  # characters


def quote_best(
    draft: Answer, *, passages: Sequence[Passage], score: Scorer, first_citation: int
) -> Answer:
    """Fill a draft with the sentences that answer best, each followed by its citation."""
    pool = [each for passage in passages[:_PASSAGES] for each in split_excerpts(passage)]
    pool = [each for each in pool if _is_quotable(each)] or pool
    return _quoted(draft, _Chooser(draft.trace, pool, score).choose(), first_citation)


def quote_whole(draft: Answer, *, passages: Sequence[Passage], first_citation: int) -> Answer:
    """Fill a draft with some passages in full, as far as they are not too long to read."""
    chosen: list[Excerpt] = []
    for passage in passages:
        if sum(len(each.text) for each in chosen) > _LONGEST_WHOLE:
            left = len(passages) - len(chosen)
            draft = draft.with_notes(
                f"{left} more of its passages are left out. Ask for a summary."
            )
            break
        seen = max(0, chosen[-1].passage.end - passage.start) if chosen else 0  # chunks overlap
        rest = passage.text[seen:]
        chosen.append(Excerpt(passage, len(passage.text) - len(rest.lstrip()), len(passage.text)))
    return _quoted(draft, [each for each in chosen if each.text], first_citation)


def _quoted(draft: Answer, chosen: Sequence[Excerpt], first_citation: int) -> Answer:
    sources = numbered((each.passage for each in chosen), first_citation)
    numbers = {source.passage: source.number for source in sources}
    spans = dict.fromkeys((each.passage, span) for each in chosen for span in each.spans)
    lines, last = [], None
    for passage, span in spans:
        text = passage.text[slice(*span)]
        lead = _lead(passage, text, draft.question) if passage != last else ""
        lines.append(f"{lead}{text.removeprefix('- ') if lead else text} [{numbers[passage]}]")
        last = passage
    return replace(draft, text="\n".join(lines), layer="quoted", sources=citing(sources, chosen))


def _lead(passage: Passage, quote: str, question: str) -> str:
    """A price needs its product's name, and a "Yes" the question that it was said to."""
    title = passage.title
    if not title or has_words(quote, title):
        return ""
    if passage.kind == FAQ and (yes_or_no(passage.text) or meaning_change(question, title)):
        return f"“{title}” "
    return f"{title}: " if passage.kind in CATALOGUE else ""


class _Chooser:
    """Begins with the best sentence of a pool, and adds what the question still needs."""

    def __init__(self, trace: Trace, pool: list[Excerpt], score: Scorer) -> None:
        self._trace, self._score = trace, score
        self._odds = self._odds_for(trace.query, pool)
        self._ranked = sorted(pool, key=lambda each: -self._odds[each])
        self._passages = list(dict.fromkeys(each.passage for each in pool))
        self._chains = {result.passage.id: result.chain for result in trace.results}
        self._terms = query_terms(trace.query, sorted({p.language for p in self._passages}))
        self._chosen = self._ranked[:1]

    def choose(self) -> list[Excerpt]:
        for entity in self._trace.entities:
            self._cover(entity)
        if self._open_terms():
            self._follow_links()
        self._add_the_rest()
        if len(self._chosen) == 1:
            least = self._odds[self._chosen[0]] - _RIVAL
            self._add(each for each in self._ranked[1:2] if self._odds[each] > least)
        self._add(self._twin_of(self._chosen[0]))
        chosen = self._chosen[:_MOST_QUOTES]
        chosen += [each for each in self._list_after(chosen[0]) if each not in chosen]
        return sorted(chosen, key=lambda each: (self._passages.index(each.passage), each.start))

    def _twin_of(self, row: Excerpt) -> list[Excerpt]:
        """Where another table says something else of the same thing, one row alone misleads."""
        if not row.header:
            return []
        least, name = self._odds[row] - _RELEVANT, _row_name(row)
        return [
            each
            for each in self._ranked
            if self._odds[each] > least
            and each.passage.context != row.passage.context
            and each.text != row.text
            and _row_name(each) == name
        ][:1]

    def _list_after(self, lead: Excerpt) -> list[Excerpt]:
        """A sentence that ends in a colon only announces its answer."""
        rest = (e for e in self._ranked if e.passage == lead.passage and e.start > lead.start)
        return sorted(rest, key=lambda e: e.start)[:_MOST_QUOTES] if lead.text.endswith(":") else []

    def _cover(self, entity: str) -> None:
        """Quote on each thing that the question names: a comparison, or the start of a chain."""
        about = [each for each in self._ranked if has_words(each.passage.context, entity)]
        if not any(has_words(each.reading, entity) for each in self._chosen):
            lead_up = self._lead_up(self._chosen[0].passage)
            self._add(lead_up if any(has_words(e.reading, entity) for e in lead_up) else about[:1])
        elif about and about[0].passage in self._passages[:2]:
            wanted = self._open_terms() if set(about).isdisjoint(self._chosen) else []
            self._add([self._best_for(wanted, about)[0]] if wanted else [])

    def _follow_links(self) -> None:
        """From each quoted passage, take the search's best link that bears on the question."""
        wanted, followed = self._open_terms(), set[int]()
        least = self._odds[self._ranked[0]] - _RELEVANT
        for passage in self._passages:
            chain, quoted = self._chains.get(passage.id, ()), {e.passage.id for e in self._chosen}
            is_linked = any(hop.passage in quoted for hop in chain)
            if not is_linked or passage.id in quoted or chain[-1].passage in followed:
                continue
            lead_up, own = self._lead_up(passage), [e for e in self._ranked if e.passage == passage]
            brings_more = any(_has(each, self._open_terms()) for each in own)
            if min(hop.strength for hop in chain) >= (
                _WEAK_LINK if brings_more else _STRONG_LINK
            ) and all(
                e in self._chosen or _has(e, wanted) or self._odds[e] > least for e in lead_up
            ):
                self._add([*lead_up, self._best_for(wanted, own)[0]])
                followed.add(chain[-1].passage)

    def _add_the_rest(self) -> None:
        wanted = self._open_terms()
        if pool := [each for each in self._ranked if _has(each, wanted)]:
            best, odds = self._best_for(wanted, pool)
            is_near = any(each.passage == best.passage for each in self._chosen)
            self._add([best] if odds >= _ANSWERS_THE_REST + _FAR * (not is_near) else [])

    def _best_for(self, wanted: list[QueryTerm], pool: list[Excerpt]) -> tuple[Excerpt, float]:
        """Ask the question again with only some of its terms. The whole of it counts by half."""
        answered = {term.word for term in self._terms if term not in wanted}
        rest = " ".join(w.surface for w in words(self._trace.query) if w.key not in answered)
        odds = self._odds_for(rest, pool)
        best = max(pool, key=lambda each: odds[each] + self._odds[each] / 2)
        return best, odds[best]

    def _lead_up(self, passage: Passage) -> list[Excerpt]:
        """Return the sentence of each hop that led to a passage."""
        found = []
        for hop in self._chains.get(passage.id, ()):
            own = (each for each in self._ranked if each.passage.id == hop.passage)
            found += [each for each in own if key_of(each.text) in key_of(hop.sentence)][:1]
        return found

    def _open_terms(self) -> list[QueryTerm]:
        return [term for term in self._terms if not any(_has(e, [term]) for e in self._chosen)]

    def _add(self, more: Iterable[Excerpt]) -> None:
        self._chosen = list(dict.fromkeys([*self._chosen, *more]))

    def _odds_for(self, question: str, pool: Sequence[Excerpt]) -> dict[Excerpt, float]:
        scores = self._score(question, [each.reading for each in pool]).clip(1e-6, 1 - 1e-6)
        return dict(zip(pool, scipy.special.logit(scores).tolist(), strict=True))


def _row_name(row: Excerpt) -> tuple[str, ...]:
    """Return a row's header and its first cell."""
    return (row.passage.text[slice(*row.header)], row.text.split("|")[1]) if row.header else ()


def _is_quotable(excerpt: Excerpt) -> bool:
    is_title = key_of(excerpt.text) == key_of(excerpt.passage.title)
    return not (is_title or is_injection(excerpt.passage.text, excerpt.start, excerpt.end))


def _has(excerpt: Excerpt, terms: Iterable[QueryTerm]) -> bool:
    held = excerpt.terms
    return any(term.variants & held for term in terms)
