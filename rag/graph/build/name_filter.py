"""Which candidates are names. The answer depends on the corpus, never on its order of arrival.

An accepted name has one of these kinds:

- `subject`: some passage is about it;
- `word`: a subject or term that is also an ordinary word, so only a capital marks it;
- `term`: a defined term, or the long form of an acronym;
- `code`: an identifier;
- `name`: any other capitalised name;
- `phrase`: a recurring phrase with no capitals;
- `local`: a document's defined term, or one of some namesakes, which search does not use.

The overlay adds `stated` and, with no capitals, `topic`: names that a person or an LLM gave.
"""

from collections.abc import Sequence
from math import ceil

from rag.core.graph import LOCAL, Name, NameEvidence, WordCase
from rag.graph.extraction.document_names import DEFINED, PARTY_TYPES
from rag.graph.extraction.namesakes import BEARER, NAMESAKES
from rag.graph.extraction.record_fields import FIELD_TYPES, RECORD
from rag.text.words import is_unspaced
from store.graph.derivation import AffectedNames

_MIN_COHESION = 0.2  # a phrase must account for this share of the uses of its first word
_MIN_CHUNKS = 2  # that a phrase must occur in
_UNBOUNDED = 2**62


def accept_name(evidence: NameEvidence) -> Name | None:
    """Return the name or alias that the corpus's evidence supports, if any."""
    kinds = set(evidence.kinds)
    if kinds & {DEFINED, BEARER} or (NAMESAKES in kinds and len(evidence.refers_to) > 1):
        return Name(evidence.key, evidence.key, evidence.surface, LOCAL)
    if kinds & {RECORD, *FIELD_TYPES, *PARTY_TYPES}:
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
    changed_words: Sequence[tuple[str, WordCase, WordCase]],
) -> tuple[list[AffectedNames], list[str]]:
    """Find the candidates that `accept_name` may judge differently after case counts changed.

    Returns them by their first word, and name variants also by their last word.
    """
    by_first_word = []
    for word, old, new in changed_words:
        fewer, more = sorted((_min_chunks_for_phrase(old), _min_chunks_for_phrase(new)))
        if _usual_case(old) != _usual_case(new):
            by_first_word.append(AffectedNames(word, 0, _UNBOUNDED))
        elif fewer < more:
            by_first_word.append(AffectedNames(word, fewer, more - 1))
    by_last_word = [
        word for word, old, new in changed_words if _may_be_a_surname(old) != _may_be_a_surname(new)
    ]
    return by_first_word, by_last_word


def _kind(evidence: NameEvidence, kinds: set[str], *, is_ordinary: bool) -> str:
    if kinds & {"title", "fuller"}:
        return "word" if is_ordinary else "subject"
    if "code" in kinds:
        return "code"
    if "term" in kinds:
        return "word" if is_ordinary else "term"
    if _is_capitalised_name(evidence, kinds):
        return "subject" if kinds & {"heading", "part", "variant"} else "name"
    if "person" in kinds and evidence.chunks >= _MIN_CHUNKS:
        return "name"
    return "phrase" if "phrase" in kinds and _recurs(evidence) else ""


def _is_capitalised_name(evidence: NameEvidence, kinds: set[str]) -> bool:
    case = evidence.first
    if " " not in evidence.key:
        return bool(kinds & {"name", "opening", "acronym"}) and case.capitalised > case.lower
    return "name" in kinds or ("opening" in kinds and case.capitalised >= case.lower)


def _recurs(evidence: NameEvidence) -> bool:
    least = _MIN_CHUNKS if is_unspaced(evidence.key) else _min_chunks_for_phrase(evidence.first)
    return evidence.chunks >= least


def _min_chunks_for_phrase(first: WordCase) -> int:
    return max(_MIN_CHUNKS, ceil(_MIN_COHESION * first.lower))


def _usual_case(case: WordCase) -> str:
    if case.capitalised == case.lower:
        return "either"
    return "capitalised" if case.capitalised > case.lower else "lower"


def _may_be_a_surname(last: WordCase) -> bool:
    """A surname is rarely in lower case. So "Sapporo Museum" is not "Sapporo Beer Museum"."""
    return last.lower * 10 <= last.capitalised
