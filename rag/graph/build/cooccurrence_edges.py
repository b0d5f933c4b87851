"""Co-occurrence edges: entities in one sentence, labelled with the words between them."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import attrgetter

from rag.core.graph import Mention, TextEdge
from rag.graph.extraction.proper_nouns import CALENDAR, ParsedSentence
from rag.text.stopwords import ANY_STOPWORD

# The confidence of an edge between two adjacent names, from the chunk's subject to a name, and
# from its subject to a keyphrase.
_ADJACENT_NAMES, _SUBJECT_TO_NAME, _SUBJECT_TO_PHRASE = 0.8, 0.6, 0.4
_MAX_LABEL_WORDS = 6
_MAX_PRECEDING_WORDS = 4
_LIST_WORDS = frozenset({"and", "or", "the", "a", "an", "s", "und", "oder", "et", "ou"})
_NEW_CLAUSE = frozenset({"and", "but", "which", "who", "he", "she", "it", "they"})
_CONJUNCTIONS = frozenset({"and", "but", "while", "whereas"})
_NO_LABEL = _LIST_WORDS | _NEW_CLAUSE
_START = attrgetter("start")


def text_edges(
    parsed: Sequence[ParsedSentence], names: Sequence[Mention], phrases: Sequence[Mention]
) -> list[TextEdge]:
    """Link adjacent names in each sentence, and the chunk's subject to each name and keyphrase.

    Each pair of entities gets one edge, the one with the highest confidence.
    """
    subjects = [mention for mention in names if mention.about]
    edges: dict[frozenset[str], TextEdge] = {}
    names, phrases = (sorted(each, key=_widest_first) for each in (names, phrases))
    for sentence in parsed:
        subject = _subject(subjects, sentence)
        found = list(_sentence_edges(sentence, _outermost(names, sentence), subject))
        for phrase in _outermost(phrases, sentence):
            edges_to_it = _sentence_edges(sentence, [phrase], subject)
            found += [edge._replace(confidence=_SUBJECT_TO_PHRASE) for edge in edges_to_it]
        for edge in found:
            pair = frozenset((edge.source, edge.target))
            if len(pair) == 2 and (pair not in edges or edge.confidence > edges[pair].confidence):
                edges[pair] = edge
    return list(edges.values())


def _widest_first(mention: Mention) -> tuple[int, int, float]:
    return mention.start, -mention.end, -mention.about


def _outermost(mentions: Sequence[Mention], sentence: ParsedSentence) -> list[Mention]:
    """Return a sentence's mentions, without those nested in another. `mentions` are sorted."""
    kept: list[Mention] = []
    first = bisect_left(mentions, sentence.start, key=_START)
    last = bisect_left(mentions, sentence.end, key=_START)
    for mention in mentions[first:last]:
        if mention.start < mention.end and (not kept or mention.start >= kept[-1].end):
            kept.append(mention)
    return kept


def _subject(subjects: Sequence[Mention], sentence: ParsedSentence) -> str | None:
    """Return the latest subject that was introduced before a sentence ends."""
    earlier = [mention for mention in subjects if mention.start < sentence.end]
    earlier = [mention for mention in earlier if not mention.end] or earlier  # a title comes first
    return max(earlier, key=lambda m: (m.start, m.about, m.node)).node if earlier else None


def _sentence_edges(
    sentence: ParsedSentence, named: Sequence[Mention], subject: str | None
) -> Iterator[TextEdge]:
    def between(start: int, end: int) -> list[str]:
        first, last = (bisect_left(sentence.words, place, key=_START) for place in (start, end))
        return [word.surface for word in sentence.words[first:last]]

    def edge(source: str, target: Mention, label: list[str], confidence: float) -> TextEdge:
        text = _label_text(label) or "mentions"
        return TextEdge(
            target.chunk_id, source, target.node, text, confidence, sentence.start, sentence.end
        )

    for left, right in pairwise(named):
        label = between(left.end, right.start)
        shown_label = [] if _opens_a_clause(sentence, right) else label
        # In "she was born in Lima and admires Bob Ray", it is not Lima that admires.
        belongs_to_subject = subject not in (None, left.node) and label[:1] in (["and"], ["but"])
        if len(label) <= _MAX_LABEL_WORDS and _has_content_word(label) and not belongs_to_subject:
            yield edge(left.node, right, shown_label, _ADJACENT_NAMES)
    preceding: list[str] = []
    for before, mention in zip([None, *named], named if subject else (), strict=False):
        gap = between(before.end if before else sentence.start, mention.start)
        if _has_content_word(gap):  # else it goes on with a list: "starring A, B and C"
            # In "Gate 3 of the Central Station", "of" relates the two names, not the subject.
            belongs_to_previous = before and before.node != subject and ANY_STOPWORD.issuperset(gap)
            preceding = (
                []
                if belongs_to_previous or _opens_a_clause(sentence, mention)
                else _last_phrase(gap)
            )
        yield edge(subject or "", mention, preceding, _SUBJECT_TO_NAME)


def _opens_a_clause(sentence: ParsedSentence, mention: Mention) -> bool:
    """Tell whether a name starts a new clause, as B does in "A sells cars, and B repairs them"."""
    before = sentence.words[: bisect_left(sentence.words, mention.start, key=_START)][-2:]
    if len(before) < 2 or before[1].key not in _CONJUNCTIONS:
        return False
    return before[1].start - before[0].end > 1  # room for a comma


def _last_phrase(gap: list[str]) -> list[str]:
    """Take the few words before a name, back to a verb's participle or the start of a clause."""
    gap = [word for word in gap if not word.isdigit() and word.lower() not in CALENDAR]
    tail = gap[-_MAX_PRECEDING_WORDS:]
    for at in range(len(tail) - 2, -1, -1):
        if tail[at].endswith("ed") or tail[at] == "born" or tail[at] in _NEW_CLAUSE:
            return tail[at:]
    return tail


def _label_text(label: list[str]) -> str:
    kept = [at for at, word in enumerate(label) if word.lower() not in _NO_LABEL]
    return " ".join(label[kept[0] : kept[-1] + 1]) if kept else ""


def _has_content_word(label: list[str]) -> bool:
    return any(word.lower() not in _LIST_WORDS and not word.isdigit() for word in label)
