"""Text edges: entities that one sentence joins, labelled with the words between them."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import attrgetter

from rag.core.graph import Mention, TextEdge
from rag.graph.extraction.proper_nouns import CALENDAR, ParsedSentence
from rag.text.stopwords import ANY_STOPWORD

_JOINED, _MENTIONED, _TOPICAL = 0.8, 0.6, 0.4  # confidences
_LONGEST_LABEL = 6
_LEAD_UP = 4
_MERE_LISTING = frozenset({"and", "or", "the", "a", "an", "s", "und", "oder", "et", "ou"})
_NEW_CLAUSE = frozenset({"and", "but", "which", "who", "he", "she", "it", "they"})
_CONJUNCTIONS = frozenset({"and", "but", "while", "whereas"})
_NO_LABEL = _MERE_LISTING | _NEW_CLAUSE
_START = attrgetter("start")


def text_edges(
    parsed: Sequence[ParsedSentence], names: Sequence[Mention], phrases: Sequence[Mention]
) -> list[TextEdge]:
    """Join neighbouring names in a sentence, and what a chunk is about to each name and phrase."""
    about = [mention for mention in names if mention.about]
    edges: dict[frozenset[str], TextEdge] = {}
    names, phrases = (sorted(each, key=_widest_first) for each in (names, phrases))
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


def _widest_first(mention: Mention) -> tuple[int, int, float]:
    return mention.start, -mention.end, -mention.about


def _outermost(mentions: Sequence[Mention], sentence: ParsedSentence) -> list[Mention]:
    """Return those of some sorted mentions that are in a sentence, and not inside another."""
    kept: list[Mention] = []
    first, last = (bisect_left(mentions, place, key=_START) for place in sentence[:2])
    for mention in mentions[first:last]:
        if mention.start < mention.end and (not kept or mention.start >= kept[-1].end):
            kept.append(mention)
    return kept


def _subject(about: Sequence[Mention], sentence: ParsedSentence) -> str | None:
    """Return the latest subject that was introduced before a sentence ends."""
    earlier = [mention for mention in about if mention.start < sentence.end]
    earlier = [mention for mention in earlier if not mention.end] or earlier  # a title comes first
    return max(earlier, key=lambda m: (m.start, m.about, m.node)).node if earlier else None


def _sentence_edges(
    sentence: ParsedSentence, named: Sequence[Mention], subject: str | None
) -> Iterator[TextEdge]:
    def between(start: int, end: int) -> list[str]:
        first, last = (bisect_left(sentence.words, place, key=_START) for place in (start, end))
        return [word.surface for word in sentence.words[first:last]]

    def edge(source: str, target: Mention, label: list[str], confidence: float) -> TextEdge:
        text = _trimmed(label) or "mentions"
        return TextEdge(target.chunk_id, source, target.node, text, confidence, *sentence[:2])

    for left, right in pairwise(named):
        label = between(left.end, right.start)
        own = [] if _opens_a_clause(sentence, right) else label
        # In "she was born in Lima and admires Bob Ray", it is not Lima that admires.
        is_subjects = subject not in (None, left.node) and label[:1] in (["and"], ["but"])
        if len(label) <= _LONGEST_LABEL and _says_something(label) and not is_subjects:
            yield edge(left.node, right, own, _JOINED)
    lead_up: list[str] = []
    for before, mention in zip([None, *named], named if subject else (), strict=False):
        gap = between(before.end if before else sentence.start, mention.start)
        if _says_something(gap):  # else it goes on with a list: "starring A, B and C"
            # In "Berth 3 of the Test Site", "of" says nothing of the subject.
            is_anothers = before and before.node != subject and ANY_STOPWORD.issuperset(gap)
            lead_up = [] if is_anothers or _opens_a_clause(sentence, mention) else _last_phrase(gap)
        yield edge(subject or "", mention, lead_up, _MENTIONED)


def _opens_a_clause(sentence: ParsedSentence, mention: Mention) -> bool:
    """In "A makes the blades, and B supplies the gears", the words before B say nothing of it."""
    before = sentence.words[: bisect_left(sentence.words, mention.start, key=_START)][-2:]
    if len(before) < 2 or before[1].key not in _CONJUNCTIONS:
        return False
    return before[1].start - before[0].end > 1  # room for a comma


def _last_phrase(gap: list[str]) -> list[str]:
    """Take the few words before a name, back to a verb's participle or the start of a clause."""
    gap = [word for word in gap if not word.isdigit() and word.lower() not in CALENDAR]
    tail = gap[-_LEAD_UP:]
    for at in range(len(tail) - 2, -1, -1):
        if tail[at].endswith("ed") or tail[at] == "born" or tail[at] in _NEW_CLAUSE:
            return tail[at:]
    return tail


def _trimmed(label: list[str]) -> str:
    kept = [at for at, word in enumerate(label) if word.lower() not in _NO_LABEL]
    return " ".join(label[kept[0] : kept[-1] + 1]) if kept else ""


def _says_something(label: list[str]) -> bool:
    return any(word.lower() not in _MERE_LISTING and not word.isdigit() for word in label)
