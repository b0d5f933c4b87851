"""Checking each sentence that the model wrote against the passages that it cites."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, groupby
from typing import NamedTuple

from rag.answer.generate.excerpts import Excerpt, Scorer, citing, split_excerpts
from rag.answer.generate.prompt_injection import is_injection
from rag.answer.result import Claim, Source
from rag.answer.verify.citations import CitedSentence, citation_marks, split_reply
from rag.answer.verify.exact_match import numbers_in, swapped_literals, unsupported_literals
from rag.core.errors import ModelUnavailableError
from rag.models.cross_encoder import Entailment
from rag.text.index_terms import query_terms
from rag.text.language import language_of_question
from rag.text.stopwords import ANY_STOPWORD
from rag.text.words import key_of, words

_ENTAILED = 0.5
_LONGEST_PREMISE = 3  # sentences: a small model loses its way in more
_MOST_CORRECTIONS = 3
_LEAST_SHARED = 0.4  # of a sentence's terms, for the model's word to count
_LONGEST_FRAGMENT = 8  # words
_NEGATIONS = frozenset(["not", "no", "never", "nor", "neither", "cannot", "t", "without"])
_LEAD_IN_WORDS = """
    following follows key main points summary answer here source sources document documents say says
    state states provided based according details
"""
_LEAD_IN = frozenset(_LEAD_IN_WORDS.split())

Sources = tuple[Source, ...]


class Verified(NamedTuple):
    """A reply with its citations put right and its unsupported sentences marked."""

    text: str
    claims: tuple[Claim, ...]
    sources: Sources
    notes: list[str]


@dataclass
class ClaimVerifier:
    """Checks replies to one question. `score` says how well a text answers that question."""

    entailment: Entailment
    score: Scorer
    question: str
    language: str = "en"
    _notes: dict[str, None] = field(default_factory=dict)

    def verify(self, reply: str, sources: Sources) -> Verified:
        """Check every sentence of a reply."""
        text, claims, used = "", [], []
        for sentence in split_reply(reply):
            if sentence.is_layout or _is_lead_in(sentence, sources, self.question):
                text += sentence.before + sentence.text
                continue
            claim, support = self._check(sentence, sources)
            text += sentence.before + claim.marked
            claims.append(claim)
            used += support
        return Verified(text, tuple(claims), citing(sources, used), list(self._notes))

    def _check(self, sentence: CitedSentence, sources: Sources) -> tuple[Claim, list[Excerpt]]:
        written = tuple(dict.fromkeys(sentence.cited))
        cited = tuple(source for source in sources if source.number in written)
        statement = _Statement(sentence.statement, self)
        support = [each for source in cited for each in statement.support((source,))]
        for others in _alternatives(statement, cited, sources):
            support = support or statement.support(others)
        found = tuple(s.number for s in sources if any(e.passage == s.passage for e in support))
        if not support:
            reason = _why_not(statement, written, cited)
            return Claim(sentence.text, written, "unsupported", reason), []
        was = (
            ""
            if set(found) == set(written)
            else f"It cited {citation_marks(written) or 'no source'}."
        )
        if not statement.was_read:
            return Claim(sentence.text, found, "unchecked", was), support
        return Claim(sentence.text, found, "corrected" if was else "supported", was), support

    def entails(self, premises: Sequence[str], statement: str) -> list[float] | None:
        """Score a statement against premises; None, with a note, if the model does not load."""
        try:
            return list(self.entailment.score(statement, premises))
        except ModelUnavailableError as error:
            self.cannot_read(str(error))
            return None

    def cannot_read(self, cause: str) -> None:
        """Note why the meaning of a sentence went unchecked."""
        self._notes[f"Quotes and numbers were checked, but not the meaning. {cause}"] = None


@dataclass
class _Statement:
    text: str
    verifier: ClaimVerifier
    was_read: bool = True  # by the entailment model

    @cached_property
    def language(self) -> str:
        return language_of_question(self.text, self.verifier.language)

    @cached_property
    def terms(self) -> list[frozenset[str]]:
        return [term.variants for term in query_terms(self.text, [self.language])]

    def shared(self, chosen: Sequence[Excerpt]) -> int:
        held = set[str]().union(*(each.terms for each in chosen))
        return sum(bool(term & held) for term in self.terms)

    def can_be_held_to(self, source: Source) -> bool:
        """Across languages that the model cannot read, any passage would seem to support it."""
        languages = {self.language, source.passage.language}
        return len(languages) == 1 or languages <= set(self.verifier.entailment.settings.languages)

    def lacking(self, sources: Sources) -> str:
        text = "\n".join(source.passage.text_in_context for source in sources)
        is_english = {self.language, *(s.passage.language for s in sources)} == {"en"}
        return unsupported_literals(
            text, self.text, with_names=is_english, asked=self.verifier.question
        )

    def swap(self, pool: list[Excerpt]) -> str:
        """Say what it changes in the sentences that are most like it, if it changes all of them."""
        ranked = sorted(pool, key=lambda each: -self.shared([each]))
        nearest = [each for each in ranked if self.shared([each]) == self.shared(ranked[:1])]
        others = [each.text for each in pool]
        swaps = [swapped_literals(self.text, each.prose, others) for each in nearest]
        return swaps[0] if swaps and all(swaps) else ""

    def support(self, sources: Sources) -> list[Excerpt]:
        """Return the sentences of some sources that the statement follows from, if it does."""
        pool = _evidence(sources)
        if not pool or self.lacking(sources) or self.swap(pool):
            return []
        premises = [
            each for each in self._premises(pool) if self._figures(each) == self._figures(pool)
        ]
        if not premises:
            return []
        languages = {self.language, *(source.passage.language for source in sources)}
        if len(languages) == 1 and self.shared(premises[-1]) < _LEAST_SHARED * len(self.terms):
            return []
        if unread := sorted(languages - set(self.verifier.entailment.settings.languages)):
            self.verifier.cannot_read(f"entailment.languages does not list {unread[0]}.")
        elif scores := self.verifier.entails(list(map(_as_premise, premises)), self.text):
            passed = (each for each, x in zip(premises, scores, strict=True) if x >= _ENTAILED)
            return next(passed, None) or self._as_fragment(pool)
        self.was_read = False
        return premises[0]

    def _premises(self, pool: list[Excerpt]) -> Iterator[list[Excerpt]]:
        """Begin with the sentence that shares most words, and add those that bring more."""
        chosen: list[Excerpt] = []
        while len(chosen) < _LONGEST_PREMISE:
            best = max(pool, key=lambda each: self.shared([*chosen, each]))
            if chosen and not self._adds(best, chosen):
                return
            chosen = sorted([*chosen, best], key=pool.index)
            yield chosen

    def _adds(self, more: Excerpt, chosen: list[Excerpt]) -> bool:
        """A row that brings one figure and nothing else is where a wrong one comes from."""
        held = set[str]().union(*(each.terms for each in chosen))
        new = [term for term in self.terms if term & more.terms and not term & held]
        figures = self._figures([more]) - self._figures(chosen)
        return len(figures) > 1 or any(not min(term)[0].isdigit() for term in new)

    def _figures(self, chosen: Sequence[Excerpt]) -> set[str]:
        """Return those of its figures that some sentences have."""
        own = {value for value, written in numbers_in(self.text).items() if written[0].isdigit()}
        return own & numbers_in("\n".join(each.reading for each in chosen)).keys()

    def _as_fragment(self, pool: list[Excerpt]) -> list[Excerpt]:
        """A bare name or figure states nothing. It must be in the sentence that best answers."""
        keys = [word.key for word in words(self.text)]
        while keys and keys[0] in ANY_STOPWORD - _NEGATIONS:
            keys.pop(0)
        if not 0 < len(keys) <= _LONGEST_FRAGMENT:
            return []
        scores = self.verifier.score(self.verifier.question, [each.reading for each in pool])
        best = pool[int(scores.argmax())]
        before, found, _ = f" {key_of(best.text)} ".partition(f" {' '.join(keys)} ")
        return [best] if found and not _NEGATIONS.intersection(before.split()) else []


def _evidence(sources: Sources) -> list[Excerpt]:
    """An order to the model is no evidence for what it orders the model to say."""
    return [
        each
        for source in sources
        for each in split_excerpts(source.passage)
        if not is_injection(source.passage.text, each.start, each.end)
    ]


def _as_premise(chosen: Sequence[Excerpt]) -> str:
    groups = groupby(chosen, key=lambda each: each.passage.context.replace(" > ", ", "))
    return " ".join(
        f"{about}: {' '.join(e.prose for e in its)}".lstrip(": ") for about, its in groups
    )


def _alternatives(statement: _Statement, cited: Sources, sources: Sources) -> Iterator[Sources]:
    """Yield the cited sources together, then the likeliest others, singly or in pairs."""
    if len(cited) > 1:
        yield cited
    others = [each for each in sources if each in cited or statement.can_be_held_to(each)]
    alone = {source: statement.shared(_evidence((source,))) for source in others}
    best = sorted(others, key=lambda source: -alone[source])[: _MOST_CORRECTIONS + 1]
    singles = [(source,) for source in best if source not in cited]
    pairs = [
        pair
        for pair in combinations(best, 2)
        if set(pair) != set(cited) and statement.shared(_evidence(pair)) > alone[pair[0]]
    ]
    for options in (singles, pairs):
        yield from [each for each in options if not statement.lacking(each)][:_MOST_CORRECTIONS]


def _why_not(statement: _Statement, written: Sequence[int], cited: Sources) -> str:
    if not written:
        return "It cites no source, and none supports it."
    if not cited:
        return f"There is no source {citation_marks(written)}, and no other supports it."
    names = citation_marks(source.number for source in cited)
    if lacking := statement.lacking(cited):
        return f"{lacking[0].upper()}{lacking[1:]} is not in {names}."
    if swap := statement.swap(_evidence(cited)):
        return f"It has {swap}."
    return f"It does not follow from {names}."


def _is_lead_in(sentence: CitedSentence, sources: Sources, question: str) -> bool:
    """Words that open a list, and only repeat the question or a heading, claim nothing."""
    known = f"{question} {' '.join(source.passage.context for source in sources)}"
    usual = (ANY_STOPWORD - _NEGATIONS) | _LEAD_IN | {word.key for word in words(known)}
    return sentence.text.endswith(":") and all(w.key in usual for w in words(sentence.text))
