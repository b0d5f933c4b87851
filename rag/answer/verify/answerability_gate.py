"""The answerability gate: whether the results hold the answer.

A cross-encoder alone underrates a question whose evidence is spread over several passages, and
overrates a passage that is only on the right subject. So its log-odds are adjusted by the reader's,
and by how many of the question's words the top results have.
"""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

import scipy  # its modules load on first use

from rag.answer.result import NearMiss
from rag.answer.verify.evidence import Judges, Reading, Subject, read_results
from rag.core.records import CATALOGUE
from rag.retrieve.trace import Trace

# In the cross-encoder's log-odds, rounded from a logistic regression; see docs/benchmarks.md.
_WEIGHTS = {
    "reader": 0.4,
    "coverage": 8.7,  # of all the question's words, by the top results together
    "asked": 3.5,  # of its words other than names, by one passage
    "length": 2.2,  # a longer question has more words that need not be there
    "absent": -9.0,  # no result has any of those words, and a model doubts that it has others
    "scope": 4.0,  # a subject alone scores lower than a question with its names
    "typical": 12.0,  # a passage has the words that similar documents use for the subject
    "bias": -9.5,
}
_READER_LIMIT = 10
_UNREAD = -4.0  # stands for the reader's log-odds in a language that it does not know
_OTHER_LANGUAGE = 0.75  # stands for the coverage of a passage in another language
_UNKNOWN_LANGUAGE = 10.0  # the English models underrate a right passage in any other
_WITHOUT_READER = 2.0  # so does the multilingual one, a little, with no reader beside it
_USUALLY_TYPICAL = 0.37
_RELEVANT_IN_OTHER_WORDS = 4.5
_LEAST_IN_SCOPE = -6.0
_FOUND_WITHOUT_NAMES = 2.0
_TABLE_LIFT = 0.15
_NEAR_MISSES = 3
_SLOPE, _INTERCEPT = 0.3, 0.3  # from those log-odds to the share of questions that are answerable


class GateResult(NamedTuple):
    """The gate's log-odds, and the passages that it read, best first.

    `leniency` lets more questions through, without raising the confidence in their answers.
    """

    log_odds: float
    readings: Sequence[Reading]
    leniency: float = 0.0

    @property
    def score(self) -> float:
        """The score that `search.gate` is compared with, from 0 to 1."""
        return float(scipy.special.expit(self.log_odds + self.leniency))

    @property
    def probability(self) -> float:
        """How often the documents hold the answer at such a score."""
        return float(scipy.special.expit(_SLOPE * self.log_odds + _INTERCEPT))

    @property
    def passages(self) -> tuple[NearMiss, ...]:
        """The best few passages, each with its score."""
        shift = (
            self.log_odds
            + self.leniency
            - max((each.relevance for each in self.readings), default=0)
        )
        return tuple(
            NearMiss(each.passage, float(scipy.special.expit(each.relevance + shift)))
            for each in self.readings[:_NEAR_MISSES]
        )


def score_answerability(trace: Trace, judges: Judges) -> GateResult:
    """Read the top results, and weigh what they show."""
    readings = sorted(read_results(trace, judges), key=lambda each: -each.relevance)
    if not readings:
        return GateResult(-float("inf"), ())
    adjustment = sum(
        _WEIGHTS[name] * value for name, value in _cues(trace, readings, judges).items()
    )
    # A subject of a word or two scores very low on a long clause, however apt that is.
    least = _LEAST_IN_SCOPE if Subject(trace).is_scoped else -float("inf")
    log_odds = max(readings[0].relevance, least) + adjustment
    # A model of prose cannot tell that a table's row is what the question needs.
    has_row = any(each.score_parts.get("tables", 0) >= _TABLE_LIFT for each in trace.results)
    best = readings[0].passage
    is_unknown = best.language != "en" and not judges.reader.reads(best.language)
    leniency = 0.0
    if is_unknown and Subject(trace).is_in_language_of(best):
        leniency = _WITHOUT_READER if judges.cross_encoder.is_multilingual() else _UNKNOWN_LANGUAGE
    return GateResult(max(log_odds, 0.0) if has_row else log_odds, readings, leniency)


def _cues(trace: Trace, readings: Sequence[Reading], judges: Judges) -> dict[str, float]:
    subject, read = Subject(trace), [each.span.log_odds for each in readings if each.span]
    reader = min(max(*read, -_READER_LIMIT), _READER_LIMIT) if read else _UNREAD
    if readings[0].passage.kind in CATALOGUE and "?" not in trace.query:
        reader = max(reader, 0.0)  # what a shopper looks for is a whole record, and no span of it
    coverage = asked = asked_anywhere = _OTHER_LANGUAGE
    if own := [each for each in readings if subject.is_in_language_of(each.passage)]:
        language = own[0].passage.language
        texts = [subject.in_context(each.passage, each.passage.text) for each in own]
        coverage = subject.coverage(texts, language)
        # What is asked about a name must be said of it, or of something that it leads to.
        linked = {each.passage.id for each in trace.results if each.chain}
        pairs = list(zip(texts, own, strict=True))
        pairs = [
            (t, r) for t, r in pairs if r.passage.id in linked or subject.is_named_in(t)
        ] or pairs
        closest = [text for text, each in pairs if each.span] or [text for text, _ in pairs]
        asked = max(subject.coverage([text], language, with_names=False) for text in closest)
        asked_anywhere = subject.coverage([t for t, _ in pairs], language, with_names=False)
    typical = max(
        subject.typicality(subject.in_context(passage, passage.text), passage.language)
        for passage in (each.passage for each in readings)
    )
    return {
        "typical": typical - _USUALLY_TYPICAL if trace.feedback_terms else 0.0,
        "reader": reader,
        "coverage": coverage,
        "asked": asked,
        "length": log(1 + len(subject.terms(readings[0].passage.language))),
        "absent": float(not asked_anywhere and _is_absent(subject, readings, reader, judges)),
        "scope": float(subject.is_scoped),
        "bias": 1.0,
    }


def _is_absent(
    subject: Subject, readings: Sequence[Reading], reader: float, judges: Judges
) -> bool:
    """Tell whether what is asked is missing, or only put in other words.

    Asked for somebody's salary, the reader takes whatever stands by the name. So where the
    cross-encoder is in doubt, the reader is asked again without the name.
    """
    if "|-" in readings[0].passage.text:
        return False  # neither model can read a table
    if reader < 0 or readings[0].relevance >= _RELEVANT_IN_OTHER_WORDS:
        return reader < 0
    best = max(
        readings, key=lambda each: each.span.log_odds if each.span else -float("inf")
    ).passage
    [again] = judges.reader.read(subject.without_names, [(subject.context(best), best.text)])
    return again.log_odds < _FOUND_WITHOUT_NAMES
