"""Reading a search's best passages: what the gate and the choice of quotes both go by."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import regex
import scipy  # its modules load on first use

from rag.core.documents import Floats, Passage, in_context
from rag.models.answer_reader import AnswerReader, AnswerSpan
from rag.models.cross_encoder import CrossEncoder
from rag.retrieve.trace import Candidate, Trace
from rag.text.index_terms import QueryTerm, has_term, query_terms, stem, term_set
from rag.text.language import language_of_question
from rag.text.stopwords import stopwords
from rag.text.words import words

_PASSAGES_SCORED = 5  # for each wording that was searched, and each side of a paired profile
_RELEVANCE_WEIGHT = 0.02  # against the search's score, in choosing what the reader reads
_EPSILON = 1e-6


class Judges(NamedTuple):
    """The models that judge whether a passage answers a question."""

    cross_encoder: CrossEncoder
    reader: AnswerReader
    passages_read: int = 3  # by the reader, which is the slower


class Reading(NamedTuple):
    """A passage as it was read.

    Attributes:
        standing: Its search score, as a share of the best.
        relevance: The cross-encoder's log-odds.
        span: The answer that the reader marks in it, if the reader read it.
    """

    passage: Passage
    standing: float
    relevance: float
    span: AnswerSpan | None = None


@dataclass(frozen=True)
class Subject:
    """A search's subject, against which texts are read."""

    trace: Trace

    @property
    def is_scoped(self) -> bool:
        """Whether it was searched within documents that the question names."""
        return bool(self.trace.scope and self.trace.scope.is_firm)

    def context(self, passage: Passage) -> str:
        """Return the line that a passage is read under."""
        return passage.context_within(self.is_scoped)

    def in_context(self, passage: Passage, text: str) -> str:
        """Put some of a passage's text under that line."""
        return in_context(self.context(passage), text)

    def is_in_language_of(self, passage: Passage) -> bool:
        """Tell whether its words can be looked for in a passage."""
        return language_of_question(self.trace.subject, passage.language) == passage.language

    def in_compounds_of(self, passage: Passage) -> str:
        """Return it with a passage's compounds for its words, which a model would not match."""
        text, language = self.trace.subject, passage.language
        heads = {term.word: term for term in self.terms(language) if term.heads}
        for word in (each for each in reversed(words(text)) if each.key in heads):
            own = (
                x for x in words(passage.text) if heads[word.key].is_head_of(stem(x.key, language))
            )
            if compound := next(own, None):
                text = text[: word.start] + compound.surface + text[word.end :]
        return text

    def is_named_in(self, text: str) -> bool:
        """Tell whether a text has a word of any of its names. With none, every text will do."""
        return not self._capitalised or any(x.key in self._capitalised for x in words(text))

    @cached_property
    def _names(self) -> set[str]:
        """In German every noun has a capital, so none can be set aside as a name."""
        return set() if language_of_question(self.trace.query) == "de" else self._capitalised

    @cached_property
    def _capitalised(self) -> set[str]:
        capitals = {word.key for word in words(self._keywords)[1:] if word.surface[0].isupper()}
        return capitals - stopwords("en")

    @property
    def without_names(self) -> str:
        """What it asks, with "it" in the place of its names."""
        text = self.trace.subject
        for word in reversed(words(text)):
            text = f"{text[: word.start]}\0{text[word.end :]}" if word.key in self._names else text
        return regex.sub(r"\0[\0 -]*\0|\0", "it", text).replace("it's", "its")

    def typicality(self, text: str, language: str) -> float:
        """Return the share that a text has of the terms which similar documents use for it."""
        weights = self.trace.feedback_terms
        return sum(weights.get(each, 0) for each in (term_set(text, language) if weights else ()))

    def terms(self, language: str) -> list[QueryTerm]:
        """Return its words, as a passage in some language would have them."""
        return query_terms(self._keywords, [language])

    @property
    def _keywords(self) -> str:
        return self.trace.scope.keywords if self.trace.scope else self.trace.query

    def coverage(self, texts: Iterable[str], language: str, *, with_names: bool = True) -> float:
        """Return the share of its words, by their rarity, that some texts have between them.

        Without its names, what is left is what it asks about them, such as a salary.
        """
        present = {term for text in texts for term in term_set(text, language)}
        terms = self.terms(language)
        if not with_names:
            terms = [term for term in terms if term.word not in self._names] or terms
        shares = [self.trace.word_weights.get(term.word, 1 / len(terms)) for term in terms]
        held = (x for term, x in zip(terms, shares, strict=True) if has_term(present, term))
        return sum(held) / (sum(shares) or 1)


def read_results(trace: Trace, judges: Judges) -> list[Reading]:
    """Read the top passages; one reached by a chain is also read after its hops."""
    subject, results = Subject(trace), _top_results(trace)
    best_score = max((each.score for each in results), default=0) or 1
    readings: dict[Passage, Reading] = {}
    for result in results:
        passage = result.passage.to_answer_from
        text = subject.in_context(passage, passage.text)
        asked = subject.in_compounds_of(passage)
        leads = dict.fromkeys(["", " ".join(hop.sentence for hop in result.chain)])
        scores = judges.cross_encoder.score(asked, [in_context(x, text) for x in leads])
        reading = Reading(passage, result.score / best_score, max(log_odds(scores)))
        readings.setdefault(passage, reading)
    return with_spans(list(readings.values()), subject, judges)


def log_odds(probabilities: Floats) -> list[float]:
    """Turn a cross-encoder's scores back into log-odds."""
    return list(scipy.special.logit(probabilities.astype(float).clip(_EPSILON, 1 - _EPSILON)))


def _top_results(trace: Trace) -> list[Candidate]:
    by_wording: dict[tuple[str, str], list[Candidate]] = {}
    for result in trace.results:
        by_wording.setdefault((result.found_by, result.side), []).append(result)
    return [each for group in by_wording.values() for each in group[:_PASSAGES_SCORED]]


def with_spans(readings: Sequence[Reading], subject: Subject, judges: Judges) -> list[Reading]:
    """Have the reader read the likeliest passages."""
    ranked = sorted(readings, key=lambda each: -each.standing - _RELEVANCE_WEIGHT * each.relevance)
    chosen = [
        each.passage
        for each in ranked[: judges.passages_read]
        if judges.reader.reads(each.passage.language) and subject.is_in_language_of(each.passage)
    ]
    texts = [(subject.context(passage), passage.text) for passage in chosen]
    spans = dict(zip(chosen, judges.reader.read(subject.trace.subject, texts), strict=False))
    return [each._replace(span=spans.get(each.passage)) for each in readings]
