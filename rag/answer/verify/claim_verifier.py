"""Checking each sentence that the model wrote against the passages that it cites."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, groupby
from typing import NamedTuple

from rag.answer.generate.excerpts import Excerpt, Scorer, mark_cited, split_excerpts
from rag.answer.generate.prompt_injection import is_injection
from rag.answer.result import Claim, Source
from rag.answer.verify.citations import CitedSentence, citation_marks, split_reply
from rag.answer.verify.exact_match import numbers_in, swapped_literals, unsupported_literals
from rag.core.errors import ModelUnavailableError
from rag.core.scope import Scope
from rag.models.cross_encoder import Entailment
from rag.text.index_terms import query_terms
from rag.text.language import language_of_question
from rag.text.stopwords import ANY_STOPWORD
from rag.text.words import key_of, words

_MIN_ENTAILMENT = 0.5
_MAX_PREMISE_SENTENCES = 3  # sentences: a small model loses its way in more
_MAX_CORRECTIONS = 3
_MIN_SHARED_TERMS = 0.4  # of a sentence's terms, for the NLI model's verdict to count
_MAX_FRAGMENT_WORDS = 8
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
    """Checks replies to one question.

    `score` says how well a text answers that question, and `works_out` whether a sentence's figures
    can be worked out from the tables. A sentence may name its document as the question did, though
    no passage repeats that name: `scope` found the document by it.
    """

    entailment: Entailment
    score: Scorer
    question: str
    language: str = "en"
    works_out: Callable[[str], bool] | None = None
    scope: Scope | None = None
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
        return Verified(text, tuple(claims), mark_cited(sources, used), list(self._notes))

    def _check(self, sentence: CitedSentence, sources: Sources) -> tuple[Claim, list[Excerpt]]:
        written = tuple(dict.fromkeys(sentence.cited))
        cited = tuple(source for source in sources if source.number in written)
        said = self.scope.without_name(sentence.statement) if self.scope else sentence.statement
        statement = _Statement(said, self)
        support = [each for source in cited for each in statement.support((source,))]
        for others in _alternative_sources(statement, cited, sources):
            support = support or statement.support(others)
        found = tuple(s.number for s in sources if any(e.passage == s.passage for e in support))
        if not support and self.works_out and self.works_out(sentence.statement):
            numbers = tuple(source.number for source in cited)
            return Claim(sentence.text, numbers, "supported", "It follows from the tables."), []
        if not support:
            reason = _why_unsupported(statement, written, cited)
            return Claim(sentence.text, written, "unsupported", reason), []
        correction = ""
        if set(found) != set(written):
            correction = f"It cited {citation_marks(written) or 'no source'}."
        if not statement.was_checked_by_nli:
            return Claim(sentence.text, found, "unchecked", correction), support
        return Claim(
            sentence.text, found, "corrected" if correction else "supported", correction
        ), support

    def entails(self, premises: Sequence[str], statement: str) -> list[float] | None:
        """Score a statement against premises; None, with a note, if the model does not load."""
        try:
            return list(self.entailment.score(statement, premises))
        except ModelUnavailableError as error:
            self.note_unchecked(str(error))
            return None

    def note_unchecked(self, cause: str) -> None:
        """Note why the meaning of a sentence went unchecked."""
        self._notes[f"Quotes and numbers were checked, but not the meaning. {cause}"] = None


@dataclass
class _Statement:
    """One sentence that the LLM wrote, and the tests of it against sources."""

    text: str
    verifier: ClaimVerifier
    was_checked_by_nli: bool = True

    @cached_property
    def language(self) -> str:
        return language_of_question(self.text, self.verifier.language[:2])

    @cached_property
    def terms(self) -> list[frozenset[str]]:
        return [term.variants for term in query_terms(self.text, [self.language])]

    def shared_terms(self, chosen: Sequence[Excerpt]) -> int:
        present = set[str]().union(*(each.terms for each in chosen))
        return sum(1 for term in self.terms if term & present)

    def can_check_against(self, source: Source) -> bool:
        """Tell whether a source can be checked: across unlisted languages, any would pass."""
        languages = {self.language, source.passage.language}
        return len(languages) == 1 or languages <= set(self.verifier.entailment.settings.languages)

    def missing_literal(self, sources: Sources) -> str:
        text = "\n".join(source.passage.text_in_context for source in sources)
        is_english = {self.language, *(s.passage.language for s in sources)} == {"en"}
        return unsupported_literals(
            text, self.text, with_names=is_english, asked=self.verifier.question
        )

    def swapped_literal(self, pool: list[Excerpt]) -> str:
        """Name a word that it swaps in the most similar sentences, if it does so in all of them."""
        ranked = sorted(pool, key=lambda each: -self.shared_terms([each]))
        nearest = [
            each for each in ranked if self.shared_terms([each]) == self.shared_terms(ranked[:1])
        ]
        others = [each.text for each in pool]
        swaps = [swapped_literals(self.text, each.prose, others) for each in nearest]
        return swaps[0] if swaps and all(swaps) else ""

    def support(self, sources: Sources) -> list[Excerpt]:
        """Return the sentences of some sources that the statement follows from, if it does."""
        pool = _evidence(sources)
        if not pool or self.missing_literal(sources) or self.swapped_literal(pool):
            return []
        premises = [
            each for each in self._premises(pool) if self._figures(each) == self._figures(pool)
        ]
        if not premises:
            return []
        languages = {self.language, *(source.passage.language for source in sources)}
        if len(languages) == 1 and self.shared_terms(premises[-1]) < _MIN_SHARED_TERMS * len(
            self.terms
        ):
            return []
        if unlisted := sorted(languages - set(self.verifier.entailment.settings.languages)):
            self.verifier.note_unchecked(f"entailment.languages does not list {unlisted[0]}.")
        elif scores := self.verifier.entails(list(map(_as_premise, premises)), self.text):
            passed = (
                each for each, x in zip(premises, scores, strict=True) if x >= _MIN_ENTAILMENT
            )
            return next(passed, None) or self._support_for_fragment(pool)
        self.was_checked_by_nli = False
        return premises[0]

    def _premises(self, pool: list[Excerpt]) -> Iterator[list[Excerpt]]:
        """Begin with the sentence that shares most words, and add those that bring more."""
        chosen: list[Excerpt] = []
        while len(chosen) < _MAX_PREMISE_SENTENCES:
            best = max(pool, key=lambda each: self.shared_terms([*chosen, each]))
            if chosen and not self._adds_evidence(best, chosen):
                return
            chosen = sorted([*chosen, best], key=pool.index)
            yield chosen

    def _adds_evidence(self, more: Excerpt, chosen: list[Excerpt]) -> bool:
        """Tell whether a sentence adds evidence. A lone figure may be from the wrong row."""
        present = set[str]().union(*(each.terms for each in chosen))
        new = [term for term in self.terms if term & more.terms and not term & present]
        figures = self._figures([more]) - self._figures(chosen)
        return len(figures) > 1 or any(not min(term)[0].isdigit() for term in new)

    def _figures(self, chosen: Sequence[Excerpt]) -> set[str]:
        """Return those of the statement's figures that some sentences have."""
        own = {value for value, written in numbers_in(self.text).items() if written[0].isdigit()}
        return own & numbers_in("\n".join(each.text_in_context for each in chosen)).keys()

    def _support_for_fragment(self, pool: list[Excerpt]) -> list[Excerpt]:
        """Support a bare name or figure, if the sentence that answers best contains it."""
        keys = [word.key for word in words(self.text)]
        while keys and keys[0] in ANY_STOPWORD - _NEGATIONS:
            keys.pop(0)
        if not 0 < len(keys) <= _MAX_FRAGMENT_WORDS:
            return []
        scores = self.verifier.score(
            self.verifier.question, [each.text_in_context for each in pool]
        )
        best = pool[int(scores.argmax())]
        before, found, _ = f" {key_of(best.text)} ".partition(f" {' '.join(keys)} ")
        return [best] if found and not _NEGATIONS.intersection(before.split()) else []


def _evidence(sources: Sources) -> list[Excerpt]:
    """Return the sentences of some sources, without any prompt injections."""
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


def _alternative_sources(
    statement: _Statement, cited: Sources, sources: Sources
) -> Iterator[Sources]:
    """Yield the cited sources together, then the likeliest others, singly or in pairs."""
    if len(cited) > 1:
        yield cited
    others = [each for each in sources if each in cited or statement.can_check_against(each)]
    alone = {source: statement.shared_terms(_evidence((source,))) for source in others}
    best = sorted(others, key=lambda source: -alone[source])[: _MAX_CORRECTIONS + 1]
    singles = [(source,) for source in best if source not in cited]
    pairs = [
        pair
        for pair in combinations(best, 2)
        if set(pair) != set(cited) and statement.shared_terms(_evidence(pair)) > alone[pair[0]]
    ]
    for options in (singles, pairs):
        yield from [each for each in options if not statement.missing_literal(each)][
            :_MAX_CORRECTIONS
        ]


def _why_unsupported(statement: _Statement, written: Sequence[int], cited: Sources) -> str:
    if not written:
        return "It cites no source, and none supports it."
    if not cited:
        return f"There is no source {citation_marks(written)}, and no other supports it."
    names = citation_marks(source.number for source in cited)
    if missing_literal := statement.missing_literal(cited):
        return f"{missing_literal[0].upper()}{missing_literal[1:]} is not in {names}."
    if swapped_literal := statement.swapped_literal(_evidence(cited)):
        return f"It has {swapped_literal}."
    return f"It does not follow from {names}."


def _is_lead_in(sentence: CitedSentence, sources: Sources, question: str) -> bool:
    """Tell whether a sentence only opens a list, in the words of the question or a heading."""
    known = f"{question} {' '.join(source.passage.context for source in sources)}"
    usual = (ANY_STOPWORD - _NEGATIONS) | _LEAD_IN | {word.key for word in words(known)}
    return sentence.text.endswith(":") and all(w.key in usual for w in words(sentence.text))
