"""Text edges: entities that one sentence joins, labelled with the words between them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from rag.core.graph import Mention, TextEdge
from rag.graph.runs import Sentence

_JOINED, _MENTIONED, _TOPICAL = 0.8, 0.6, 0.4  # confidences
_LONGEST_LABEL = 6
_LEAD_UP = 3
_MERE_LISTING = frozenset({"and", "or", "the", "a", "an", "s", "und", "oder", "et", "ou"})


def text_edges(
    parsed: Sequence[Sentence], names: Sequence[Mention], phrases: Sequence[Mention]
) -> list[TextEdge]:
    """Join neighbouring names in a sentence, and what a chunk is about to each name and phrase."""
    about = [mention for mention in names if mention.about]
    edges: dict[frozenset[str], TextEdge] = {}
    for sentence in parsed:
        subject = _subject(about, sentence)
        found = list(_sentence_edges(sentence, _outermost(names, sentence), subject))
        for phrase in _outermost(phrases, sentence):
            edges_to_it = _sentence_edges(sentence, [phrase], subject)
            found += [edge._replace(confidence=_TOPICAL) for edge in edges_to_it]
        for edge in found:
            pair = frozenset((edge.source, edge.target))
            if len(pair) == 2 and (pair not in edges or edge.confidence > edges[pair].confidence):
                edges[pair] = edge
    return list(edges.values())


def _outermost(mentions: Sequence[Mention], sentence: Sentence) -> list[Mention]:
    """Return a sentence's mentions that are not inside another."""
    kept: list[Mention] = []
    for mention in sorted(mentions, key=lambda m: (m.start, -m.end, -m.about)):
        if sentence.start <= mention.start < min(mention.end, sentence.end) and (
            not kept or mention.start >= kept[-1].end
        ):
            kept.append(mention)
    return kept


def _subject(about: Sequence[Mention], sentence: Sentence) -> str | None:
    """Return the latest subject that was introduced before a sentence ends."""
    earlier = [mention for mention in about if mention.start < sentence.end]
    earlier = [mention for mention in earlier if not mention.end] or earlier  # a title comes first
    return max(earlier, key=lambda m: (m.start, m.about, m.node)).node if earlier else None


def _sentence_edges(
    sentence: Sentence, named: Sequence[Mention], subject: str | None
) -> Iterator[TextEdge]:
    def between(start: int, end: int) -> list[str]:
        return [word.surface for word in sentence.words if start <= word.start < end]

    def edge(source: str, target: Mention, label: list[str], confidence: float) -> TextEdge:
        text = " ".join(label) if _says_something(label) else "mentions"
        return TextEdge(target.chunk_id, source, target.node, text, confidence, *sentence[:2])

    for left, right in pairwise(named):
        label = between(left.end, right.start)
        if len(label) <= _LONGEST_LABEL and _says_something(label):
            yield edge(left.node, right, label, _JOINED)
    if subject is not None:
        ends = [sentence.start, *(mention.end for mention in named)]
        for start, mention in zip(ends, named, strict=False):
            yield edge(subject, mention, between(start, mention.start)[-_LEAD_UP:], _MENTIONED)


def _says_something(label: list[str]) -> bool:
    return any(word.lower() not in _MERE_LISTING and not word.isdigit() for word in label)
