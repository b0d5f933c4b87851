"""Fixed replies: an approved FAQ entry's answer, word for word, when its question matches."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from heapq import nlargest
from typing import NamedTuple

import numpy as np

from rag.answer.query.query_rewrite import split_by_rules
from rag.answer.result import Answer, Mode, Source
from rag.answer.verify.meaning_changes import meaning_change
from rag.core.config.profile import Profile
from rag.core.config.settings import DEFAULT_EMBEDDER
from rag.core.documents import Passage
from rag.core.filters import Filters
from rag.core.records import FAQ
from rag.retrieve.index.approval import is_approved
from rag.retrieve.index.corpus import Corpus
from rag.retrieve.retriever import Retriever
from rag.retrieve.trace import Trace
from rag.text.index_terms import stems_of
from rag.text.language import are_comparable_in_english

ALSO_ASKED = "also_asked"  # the field that holds an entry's other wordings

_MIN_QUESTION_CHARS = 5
_MAX_WORDINGS = 5
_SIMILARITY_ONLY = {
    "hops": 1,
    "rerank": 0,
    "mmr": 1,
    "duplicates": 0,
    "floor": 0,
    "floor_ladder": (),
}


class FaqMatch(NamedTuple):
    """An entry, its question's similarity to the one asked, and any difference in meaning."""

    passage: Passage
    similarity: float
    difference: str


def best_match(
    retriever: Retriever, question: str, filters: Filters, profile: Profile
) -> tuple[FaqMatch, Trace] | None:
    """Return the most similar approved entry that means the same, ignoring the threshold."""
    corpus = retriever.corpus()
    is_simple = len(question) >= _MIN_QUESTION_CHARS and len(split_by_rules(question)) == 1
    has_entries = FAQ in (filters.kind or [FAQ]) and (FAQ in corpus.kinds or profile.shared_file)
    if not (is_simple and has_entries):
        return None
    match_profile = profile.replace(**_SIMILARITY_ONLY, top_k=10, per_document=True)
    scopes = [filters.replace(kind=FAQ)]
    # Other wordings are not indexed, so a search by meaning may pass their entry by.
    if wordings := _other_wordings(question, corpus):
        scopes.append(scopes[0].replace(metadata={ALSO_ASKED: wordings} | filters.metadata))
    found = [
        (match, trace)
        for trace in (retriever.search(question, scope, match_profile) for scope in scopes)
        for match in _matches(retriever, question, trace.passages)
        if not match.difference
    ]
    return max(found, key=lambda each: _precedence(*each), default=None)


def fixed_reply(
    retriever: Retriever, question: str, filters: Filters, profile: Profile, mode: Mode
) -> Answer | None:
    """Give the answer of the entry that matches a question, if one does."""
    found = best_match(retriever, question, filters, profile) if profile.fixed_reply else None
    if found is None or found[0].similarity < profile.fixed_reply - 1e-6:
        return None
    (entry, similarity, _), trace = found
    if not (passages := retriever.document_of(entry, profile)):  # it has just been deleted
        return None
    sources = (Source(n, p, True, ((0, len(p.text)),)) for n, p in enumerate(passages, start=1))
    text, notes = _join_chunks(passages), trace.warnings
    return Answer(
        question, text, "fixed", (*sources,), None, notes, trace, mode=mode, similarity=similarity
    )


def _precedence(match: FaqMatch, trace: Trace) -> tuple[float, bool, int]:
    """Break ties in similarity: a private entry beats a shared one, and a newer an older."""
    is_shared = any(c.passage == match.passage and c.side == "shared" for c in trace.results)
    return round(match.similarity, 3), not is_shared, abs(match.passage.id)


def _other_wordings(question: str, corpus: Corpus) -> list[str]:
    """Return the values of `also_asked` that have the most of a question's words."""
    asked = set(stems_of(question))
    shared = {each: len(asked & _stems(each)) for each in sorted(corpus.fields.get(ALSO_ASKED, ()))}
    return nlargest(_MAX_WORDINGS, filter(shared.get, shared), key=shared.__getitem__)


@lru_cache(maxsize=20_000)
def _stems(text: str) -> frozenset[str]:
    return frozenset(stems_of(text))


def _matches(retriever: Retriever, question: str, entries: Sequence[Passage]) -> Iterator[FaqMatch]:
    corpus = retriever.corpus()
    vector = retriever.embed(question, corpus)
    is_english = bool(corpus.model and corpus.model.name == DEFAULT_EMBEDDER)
    for entry in (each for each in entries if each.record_id and is_approved(each.metadata)):
        others = entry.metadata.get(ALSO_ASKED, [])
        others = others if isinstance(others, list) else str(others).replace("|", "\n").split("\n")
        for wording in filter(None, (str(each).strip() for each in (entry.title, *others))):
            if is_english and not are_comparable_in_english(question, wording):
                continue
            similarity = float(np.vecdot(retriever.embed(wording, corpus), vector))
            yield FaqMatch(entry, min(similarity, 1.0), meaning_change(question, wording))


def _join_chunks(passages: Sequence[Passage]) -> str:
    """Put an entry's chunks together again. Only white space lies between them."""
    text, end = "", passages[0].start
    for each in passages:
        gap = each.start - end
        if gap > 1:
            text += "\n\n"
        elif gap == 1:
            text += "\n" if each.text[0] in "-*•0123456789" else " "
        text += each.text[max(0, -gap) :]
        end = max(end, each.end)
    return text
