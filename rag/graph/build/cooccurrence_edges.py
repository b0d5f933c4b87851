"""Co-occurrence edges: entities in one sentence, labelled where it says how they relate."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import attrgetter

from rag.core.graph import Mention, TextEdge
from rag.graph.build.edge_labels import (
    MAX_LABEL_WORDS,
    continues_a_list,
    label_between,
    label_from_pronoun,
)
from rag.graph.extraction.proper_nouns import ParsedSentence

# The confidence of an edge between two adjacent names, from the chunk's subject to a name, and
# from its subject to a keyphrase.
_ADJACENT_NAMES, _SUBJECT_TO_NAME, _SUBJECT_TO_PHRASE = 0.8, 0.6, 0.4
_LIST_WORDS = frozenset({"and", "or", "the", "a", "an", "s", "und", "oder", "et", "ou"})
_UNLABELLED = "mentions"
_START = attrgetter("start")


def text_edges(
    text: str,
    parsed: Sequence[ParsedSentence],
    names: Sequence[Mention],
    phrases: Sequence[Mention],
) -> list[TextEdge]:
    """Link adjacent names in each sentence, and the chunk's subject to each name and keyphrase.

    Each pair of entities gets one edge, the one with the highest confidence.
    """
    subjects = [mention for mention in names if mention.about]
    edges: dict[frozenset[str], TextEdge] = {}
    names, phrases = (sorted(each, key=_widest_first) for each in (names, phrases))
    for sentence in parsed:
        subject = _subject(subjects, sentence)
        named = _outermost(names, sentence)
        found = list(_adjacent_edges(text, sentence, named, subject))
        opener = next((each for each in _within(names, sentence) if each.node == subject), None)
        found += _subject_edges(text, sentence, named, subject, opener)
        for phrase in _outermost(phrases, sentence):
            edges_to_it = _subject_edges(text, sentence, [phrase], subject, opener)
            found += [edge._replace(confidence=_SUBJECT_TO_PHRASE) for edge in edges_to_it]
        for edge in found:
            pair = frozenset((edge.source, edge.target))
            if len(pair) == 2 and (pair not in edges or _merit(edge) > _merit(edges[pair])):
                edges[pair] = edge
    return list(edges.values())


def _merit(edge: TextEdge) -> tuple[float, bool]:
    return edge.confidence, edge.label != _UNLABELLED


def _widest_first(mention: Mention) -> tuple[int, int, float]:
    return mention.start, -mention.end, -mention.about


def _within(mentions: Sequence[Mention], sentence: ParsedSentence) -> list[Mention]:
    """Return those of some sorted mentions that a sentence's text has."""
    first = bisect_left(mentions, sentence.start, key=_START)
    last = bisect_left(mentions, sentence.end, key=_START)
    return [mention for mention in mentions[first:last] if mention.start < mention.end]


def _outermost(mentions: Sequence[Mention], sentence: ParsedSentence) -> list[Mention]:
    """Return a sentence's mentions, without those nested in another."""
    kept: list[Mention] = []
    for mention in _within(mentions, sentence):
        if not kept or mention.start >= kept[-1].end:
            kept.append(mention)
    return kept


def _subject(subjects: Sequence[Mention], sentence: ParsedSentence) -> str | None:
    """Return the latest subject that was introduced before a sentence ends."""
    earlier = [mention for mention in subjects if mention.start < sentence.end]
    earlier = [mention for mention in earlier if not mention.end] or earlier  # a title comes first
    return max(earlier, key=lambda m: (m.start, m.about, m.node)).node if earlier else None


def _adjacent_edges(
    text: str, sentence: ParsedSentence, named: Sequence[Mention], subject: str | None
) -> Iterator[TextEdge]:
    for left, right in pairwise(named):
        first, last = (
            bisect_left(sentence.words, at, key=_START) for at in (left.end, right.start)
        )
        gap = [word.surface for word in sentence.words[first:last]]
        # In "she was born in Lima and admires Bob Ray", it is not Lima that admires.
        belongs_to_subject = subject not in (None, left.node) and gap[:1] in (["and"], ["but"])
        if len(gap) <= MAX_LABEL_WORDS and _has_content_word(gap) and not belongs_to_subject:
            label = label_between(text, sentence, left, right)
            yield _edge(left.node, label, right, _ADJACENT_NAMES, sentence)


def _subject_edges(
    text: str,
    sentence: ParsedSentence,
    named: Sequence[Mention],
    subject: str | None,
    opener: Mention | None,
) -> Iterator[TextEdge]:
    """Link the chunk's subject to each name. `opener` is the sentence's own mention of it."""
    if not subject:
        return
    label = ""
    for before, mention in zip([None, *named], named, strict=False):
        if not (label and before and continues_a_list(text, before, mention)):
            is_named = opener and opener.end <= mention.start
            label = label_between(text, sentence, opener, mention) if opener and is_named else ""
            label = label or label_from_pronoun(text, sentence, mention)
        yield _edge(subject, label, mention, _SUBJECT_TO_NAME, sentence)


def _edge(
    source: str, label: str, target: Mention, confidence: float, sentence: ParsedSentence
) -> TextEdge:
    place = sentence.start, sentence.end
    return TextEdge(target.chunk_id, source, target.node, label or _UNLABELLED, confidence, *place)


def _has_content_word(gap: list[str]) -> bool:
    return any(word.lower() not in _LIST_WORDS and not word.isdigit() for word in gap)
