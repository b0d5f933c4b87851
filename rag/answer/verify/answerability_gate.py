"""The answerability gate: a cross-encoder scores whether the results hold the answer.

Alone, it underrates a question whose evidence is spread over several passages, and overrates a
passage that is only on the right subject. So its log-odds are adjusted by term coverage: the share
of the question's terms that the top results contain.
"""

from collections.abc import Sequence
from typing import NamedTuple

import scipy  # its modules load on first use

from rag.answer.result import NearMiss
from rag.core.documents import Passage, in_context
from rag.models.cross_encoder import CrossEncoder
from rag.retrieve.trace import Candidate, Trace
from rag.text.index_terms import index_terms, query_terms
from rag.text.language import language_of_question

_PASSAGES_SCORED = 3  # for each wording that was searched, and each side of a paired profile
_PASSAGES_FOR_COVERAGE = 5
_NEUTRAL_COVERAGE = 2 / 3
_COVERAGE_WEIGHT = 12


class GateResult(NamedTuple):
    """The best score, from 0 to 1, and the passages that were read, best first."""

    score: float
    passages: tuple[NearMiss, ...]


def score_answerability(trace: Trace, cross_encoder: CrossEncoder) -> GateResult:
    """Score the top passages; one reached by a chain is also read after its hops."""
    by_wording: dict[tuple[str, str], list[Candidate]] = {}
    for result in trace.results:
        by_wording.setdefault((result.found_by, result.side), []).append(result)
    texts: dict[str, Passage] = {}
    for result in (each for group in by_wording.values() for each in group[:_PASSAGES_SCORED]):
        passage = result.passage.to_answer_from
        hop_text = " ".join(hop.sentence for hop in result.chain)
        texts |= {in_context(lead, passage.text_in_context): passage for lead in ("", hop_text)}
    counted = [
        each.passage.to_answer_from
        for g in by_wording.values()
        for each in g[:_PASSAGES_FOR_COVERAGE]
    ]
    log_odds = scipy.special.logit(cross_encoder.score(trace.query, list(texts)).astype(float))
    scores = scipy.special.expit(log_odds + _coverage_adjustment(trace.query, counted))
    best: dict[Passage, float] = {}
    for score, passage in sorted(zip(scores, texts.values(), strict=True), key=lambda x: -x[0]):
        best.setdefault(passage, float(score))
    misses = tuple(NearMiss(passage, score) for passage, score in best.items())
    return GateResult(max(best.values(), default=0.0), misses[:_PASSAGES_SCORED])


def _coverage_adjustment(question: str, passages: Sequence[Passage]) -> float:
    """Return the log-odds to add for term coverage; 0 if the passages are in another language."""
    languages = list(dict.fromkeys(passage.language for passage in passages))
    terms = query_terms(question, languages) if passages else []
    if not terms or language_of_question(question, languages[0]) not in languages:
        return 0.0
    present = {
        term for each in passages for term in index_terms(each.text_in_context, each.language)
    }
    coverage = sum(1 for term in terms if term.variants & present) / len(terms)
    return _COVERAGE_WEIGHT * (coverage - _NEUTRAL_COVERAGE)
