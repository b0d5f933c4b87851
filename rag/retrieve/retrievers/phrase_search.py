"""Quoted phrases: the same words in the same order, whatever their case, accents or punctuation."""

from functools import reduce
from typing import NamedTuple

import numpy as np
import regex

from rag.core.documents import Mask
from rag.retrieve.index.bm25 import TermScores
from rag.retrieve.index.corpus import Corpus
from rag.text.index_terms import QueryTerm, query_terms, stem
from rag.text.words import key_of

# A mark after a letter or digit opens nothing: 24" x 36" is a size.
_QUOTED = regex.compile(
    r"""(?<![\p{Latin}\d])"([^"]+)"|[“„]([^“”„]+)[”“]|«([^«»]+)»|「([^「」]+)」"""
)


class Phrases(NamedTuple):
    """A question's quoted phrases, as terms, and those that no passage holds."""

    found: list[TermScores]
    missing: list[str]
    rest: str  # the question less the phrases that were found
    is_all_quoted: bool


def find_phrases(query: str, corpus: Corpus, allowed: Mask | None) -> Phrases:
    """Look up each phrase that a question has in quotation marks, among the allowed passages."""
    found, missing, rest = {}, [], query
    for match in _QUOTED.finditer(query):
        phrase = match[match.lastindex or 0].strip()
        if term := _as_term(phrase, corpus, allowed):
            found[key_of(phrase)] = term
            rest = rest.replace(match[0], " ")
        elif key_of(phrase):
            missing.append(phrase)
    is_pasted_question = any(phrase.endswith("?") for phrase in missing)
    is_all_quoted = not key_of(_QUOTED.sub(" ", query)) and not is_pasted_question
    return Phrases(list(found.values()), missing, rest, is_all_quoted)


def _as_term(phrase: str, corpus: Corpus, allowed: Mask | None) -> TermScores | None:
    """Score a phrase where it occurs: as its words would score, and as one rare word besides."""
    key, index = key_of(phrase), corpus.bm25
    stems = [
        QueryTerm(w, frozenset(stem(w, each) for each in corpus.languages)) for w in key.split()
    ]
    postings = [term.rows for term in index.score(stems)]
    if not stems or len(postings) < len(stems):
        return None
    shared = reduce(np.intersect1d, (corpus.parents[rows] for rows in postings))
    rows = np.flatnonzero(np.isin(corpus.parents, shared) & (True if allowed is None else allowed))
    texts = (passage.to_answer_from.text_in_context for passage in corpus.passages(rows))
    counts = np.array([f" {key_of(text)} ".count(f" {key} ") for text in texts])
    if not counts.any():
        return None
    whole = index.weigh(f'"{phrase}"', rows[counts > 0], counts[counts > 0])
    parts = index.score(query_terms(phrase, corpus.languages))
    return whole._replace(
        idf=whole.idf + sum(part.idf for part in parts),
        scores=np.sum([whole.scores, *(part.at(whole.rows) for part in parts)], axis=0),
    )
