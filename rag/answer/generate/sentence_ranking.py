"""Which sentence of the best passages is the answer, and how surely."""

from collections.abc import Sequence
from itertools import compress
from math import log
from typing import NamedTuple

import regex
import scipy  # its modules load on first use

from rag.answer.generate.excerpts import Excerpt, Scorer, split_excerpts
from rag.answer.generate.prompt_injection import is_injection
from rag.answer.verify.evidence import Reading, Subject, log_odds
from rag.text.words import has_words, key_of, words

# Rounded from a conditional logit model of which sentence holds the evidence.
_WEIGHTS = {
    "sentence": 0.2,  # the cross-encoder's log-odds for it
    "passage": 0.2,  # and for its passage
    "marked": 3.4,  # how surely the reader marks an answer in it
    "reader": 0.06,  # the reader's log-odds for its passage
    "standing": 2.8,  # its passage's search score
    "typical": 3.5,  # it has the words that similar documents use for the subject
    "length": 0.1,
}
# Neither model tells one row of figures from the next, so this outweighs the reader's mark.
_NAMED_ROW = 5.0
_ALONE = 0.5
_UNREAD = -5.0
_LONG_ENOUGH = 60  # words
_HEADING = regex.compile(
    r"(?:(?i:article|section|clause|item|part)\s+)?(?:[\dIVX]+(?:\.\d+)*|\(?\w)[.):]?\s+"
    r"(?:(?:\p{Lu}[\w'’/-]*|and|of|or|the|to|for|on|in|&)[,;]?\s*){1,8}[.:]?"
)
_PAGE_MARK = regex.compile(r"[\W\d]{1,8}|(?i:page\s+\d+(?:\s+of\s+\d+)?)")
_FORMALITY = regex.compile(
    r"(?i)\bin\s+witness\s+whereof\b|/s/|^by:|\bby\s+and\s+(?:between|among)\b|^now,?\s+therefore\b"
    r"|^this\b.{0,120}\b(?:is\s+(?:made|entered)|dated)\b.{0,160}\b(?:between|among)\b",
    regex.DOTALL,
)
_ASKS_FOR_FORMALITY = regex.compile(
    r"(?i)\b(?:whom?|where|dated?|sign\w*|execut\w+|address|effective|incorporat\w+|entered"
    r"|when\s+(?:was|did)|(?:what|which)\s+(?:are\s+the\s+)?(?:part(?:y|ies)|compan\w+))\b"
)


class Sentence(NamedTuple):
    """A sentence, how likely it is to be the one that answers, and the cross-encoder's log-odds."""

    excerpt: Excerpt
    probability: float
    log_odds: float
    reading: Reading

    @property
    def has_span(self) -> bool:
        """Whether the answer that the reader marks begins in it."""
        span = self.reading.span
        return span is not None and self.excerpt.start <= span.start < self.excerpt.end


def rank_sentences(subject: Subject, readings: Sequence[Reading], score: Scorer) -> list[Sentence]:
    """Rank the passages' sentences, best first. Their probabilities add up to 1."""
    question = subject.trace.subject
    pool = [(each, reading) for reading in readings for each in split_excerpts(reading.passage)]
    pool = [pair for pair in pool if _is_quotable(pair[0], question)] or pool
    texts = [subject.in_context(each.passage, each.text_under_header) for each, _ in pool]
    pairs = zip(pool, log_odds(score(question, texts)), strict=True)
    sentences = [Sentence(each, 0.0, odds, reading) for (each, reading), odds in pairs]
    of_rows = _prefer_named_rows(sentences, subject.trace.query)
    merits = [_merit(each, subject) + x for each, x in zip(sentences, of_rows, strict=True)]
    if not any(each.span for each in readings):  # the cross-encoder must then do the reader's part
        merits = [x + _ALONE * each.log_odds for x, each in zip(merits, sentences, strict=True)]
    shares = scipy.special.softmax(merits).tolist()
    weighed = (each._replace(probability=x) for each, x in zip(sentences, shares, strict=True))
    return sorted(weighed, key=lambda each: -each.probability)


def _merit(sentence: Sentence, subject: Subject) -> float:
    reading, text = sentence.reading, sentence.excerpt.text
    reader = min(max(reading.span.log_odds, -10), 10) if reading.span else _UNREAD
    cues = {
        "sentence": sentence.log_odds,
        "passage": reading.relevance,
        "marked": scipy.special.expit(reader / 4) if sentence.has_span else 0.0,
        "reader": reader,
        "standing": reading.standing,
        "typical": subject.typicality(
            subject.in_context(reading.passage, text), reading.passage.language
        ),
        "length": log(1 + min(len(words(text)), _LONG_ENOUGH)),
    }
    return float(sum(_WEIGHTS[name] * value for name, value in cues.items()))


def _prefer_named_rows(sentences: Sequence[Sentence], question: str) -> list[float]:
    """Mark down a table's other rows, where the question names some by their first cell."""
    rows = [each.excerpt for each in sentences]
    is_named = [has_words(question, row.first_cell) for row in rows]
    tables = {(row.passage, row.header) for row in compress(rows, is_named)}
    pairs = zip(rows, is_named, strict=True)
    return [-_NAMED_ROW * ((x.passage, x.header) in tables and not named) for x, named in pairs]


def _is_quotable(excerpt: Excerpt, question: str) -> bool:
    """Leave out headings, page numbers and instructions; a preamble or signature, unless asked."""
    text, passage = excerpt.text, excerpt.passage
    is_heading = key_of(text) in map(key_of, (passage.title, *passage.headings))
    if is_heading or _HEADING.fullmatch(text) or _PAGE_MARK.fullmatch(text):
        return False
    if _FORMALITY.search(text) and not _ASKS_FOR_FORMALITY.search(question):
        return False
    return not is_injection(passage.text, excerpt.start, excerpt.end)
