"""Confidence in words. docs/benchmarks.md says how often an answer of each kind is right."""

from dataclasses import replace

from rag.answer.result import LOW_CONFIDENCE, Answer

_HIGH, _MEDIUM = 0.7, 0.4


def with_confidence(answer: Answer, probability: float) -> Answer:
    """Put in words how likely an answer is to be right, and warn if that is not very likely."""
    if probability >= _MEDIUM:
        return replace(answer, confidence="high" if probability >= _HIGH else "medium")
    return replace(answer, confidence="low").with_notes(LOW_CONFIDENCE)
