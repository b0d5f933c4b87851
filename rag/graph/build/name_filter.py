"""Which candidates are names. The answer depends on the corpus, never on its order of arrival.

An accepted name has one of these kinds:

- `subject`: some passage is about it;
- `word`: a subject or term that is also an ordinary word, so only a capital marks it;
- `term`: a defined term, or the long form of an acronym;
- `code`: an identifier;
- `name`: any other capitalised name;
- `phrase`: a recurring phrase with no capitals.

The overlay adds `stated` and, with no capitals, `topic`: names that a person or an LLM gave.
"""

from collections.abc import Sequence
from math import ceil

from rag.core.graph import Name, NameEvidence, WordCase
from rag.graph.extraction.record_fields import FIELD_TYPES, RECORD
from rag.text.words import is_unspaced
from store.graph.derivation import AffectedNames

_COHESION = 0.2  # of the uses of a phrase's first word, the least share that the phrase must have
_RECURRING = 2  # chunks
_ANY_NUMBER = 2**62


def accept_name(evidence: NameEvidence) -> Name | None:
    """Return the name or alias that the corpus's evidence supports, if any."""
    kinds = set(evidence.kinds)
    if kinds & {RECORD, *FIELD_TYPES}:
        kind = "subject" if kinds & {RECORD, "title"} else "name"
        is_word = " " not in evidence.key and evidence.first.lower > evidence.first.capitalised
        return Name(evidence.key, evidence.key, evidence.surface, "word" if is_word else kind)
    is_variant = "variant" in kinds and _may_be_a_surname(evidence.last)
    is_short_form = kinds == {"reference"} or (
        (is_variant or "acronym" in kinds) and not kinds & {"title", "fuller"}
    )
    is_one_word = " " not in evidence.key
    is_ordinary = is_one_word and evidence.first.lower > evidence.first.capitalised
    if "spelling" in kinds and "title" not in kinds:
        return Name(evidence.key, evidence.key.replace(" ", ""), evidence.surface, "code")
    if "form" in kinds and len(evidence.refers_to) == 1:
        return Name(evidence.key, evidence.refers_to[0], evidence.surface, "name")
    if is_short_form and len(evidence.refers_to) == 1 and not is_ordinary:
        kind = "subject" if "variant" in kinds else "name"
        return Name(evidence.key, evidence.refers_to[0], evidence.surface, kind)
    kind = _kind(evidence, kinds, is_ordinary=is_ordinary)
    return Name(evidence.key, evidence.key, evidence.surface, kind) if kind else None


def names_affected_by(
    moved: Sequence[tuple[str, WordCase, WordCase]],
) -> tuple[list[AffectedNames], list[str]]:
    """Say for which candidates `accept` may answer otherwise, now that some words' cases differ.

    They are given by their first word, and variants also by their last.
    """
    firsts = []
    for word, old, new in moved:
        fewer, more = sorted((_least_for_a_phrase(old), _least_for_a_phrase(new)))
        if _leaning(old) != _leaning(new):
            firsts.append(AffectedNames(word, 0, _ANY_NUMBER))
        elif fewer < more:
            firsts.append(AffectedNames(word, fewer, more - 1))
    lasts = [word for word, old, new in moved if _may_be_a_surname(old) != _may_be_a_surname(new)]
    return firsts, lasts


def _kind(evidence: NameEvidence, kinds: set[str], *, is_ordinary: bool) -> str:
    if kinds & {"title", "fuller"}:
        return "word" if is_ordinary else "subject"
    if "code" in kinds:
        return "code"
    if "term" in kinds:
        return "word" if is_ordinary else "term"
    if _is_capitalised_name(evidence, kinds):
        return "subject" if kinds & {"heading", "part", "variant"} else "name"
    if "person" in kinds and evidence.chunks >= _RECURRING:
        return "name"
    return "phrase" if "phrase" in kinds and _recurs(evidence) else ""


def _is_capitalised_name(evidence: NameEvidence, kinds: set[str]) -> bool:
    case = evidence.first
    if " " not in evidence.key:
        return bool(kinds & {"name", "opening", "acronym"}) and case.capitalised > case.lower
    return "name" in kinds or ("opening" in kinds and case.capitalised >= case.lower)


def _recurs(evidence: NameEvidence) -> bool:
    least = _RECURRING if is_unspaced(evidence.key) else _least_for_a_phrase(evidence.first)
    return evidence.chunks >= least


def _least_for_a_phrase(first: WordCase) -> int:
    return max(_RECURRING, ceil(_COHESION * first.lower))


def _leaning(case: WordCase) -> int:
    return (case.capitalised > case.lower) - (case.capitalised < case.lower)


def _may_be_a_surname(last: WordCase) -> bool:
    """Keep Sapporo Museum from Sapporo Beer Museum: a surname is rarely an ordinary word."""
    return last.lower * 10 <= last.capitalised
