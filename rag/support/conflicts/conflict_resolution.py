"""Conflicts in an answer: an overruled sentence is not used, and an open conflict is told."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import regex

from rag.answer.generate.excerpts import Excerpt, citing
from rag.answer.result import Answer, Source
from rag.core.documents import Passage
from rag.core.records import SUMMARIES
from rag.core.review import OPEN_CONFLICT, Conflict, Side
from rag.retrieve.index.titles import stems_of
from rag.retrieve.trace import Trace
from rag.support.conflicts.contradiction_detection import ContradictionDetector
from rag.support.conflicts.rulings import Conflicts
from rag.text.humanize import excerpt

_FEWEST_SHARED = 2  # words


@dataclass(frozen=True)
class ConflictResolver:
    """Applies the rulings on conflicts to an answer.

    If `collections` are given, a conflict with a side outside them is ignored, so that no other
    collection's text is given away.
    """

    conflicts: Conflicts
    detector: ContradictionDetector
    collections: Sequence[str]

    def answer(self, trace: Trace, answer_from: Callable[[Trace], Answer]) -> Answer:
        """Answer from a search with its overruled sentences blanked, and say what that changed."""
        passages = [each.passage for each in trace.results]
        lost = list(self._lost(passages))
        hidden = {p.id: blanked for p in passages if (blanked := _blanked(p, lost)) != p}
        if not hidden:
            return self.note_open_conflicts(answer_from(trace))
        kept = (replace(c, passage=hidden.get(c.passage.id, c.passage)) for c in trace.candidates)
        left = tuple(each for each in kept if each.passage.text.strip())
        answer = answer_from(replace(trace, candidates=left))
        whole = {hidden[p.id].to_answer_from: p.to_answer_from for p in passages if p.id in hidden}
        sources = tuple(replace(s, passage=whole.get(s.passage, s.passage)) for s in answer.sources)
        answer = replace(answer, trace=trace, sources=sources)
        for loser, winner in lost:
            if not (_bears_on(answer, loser) or _bears_on(answer, winner)):
                continue
            names = loser.passage.document, winner.passage.document
            said = "A sentence of {} was left out, since {} prevails.".format(*names)
            answer = _noting(_with_winner(answer, winner), said, loser, winner)
        return self.note_open_conflicts(answer)

    def is_overruled(self, answer: Answer) -> bool:
        """Tell whether an answer rests on a sentence that another prevails over."""
        lost = self._lost([source.passage for source in answer.sources])
        return any(_rests_on(source, loser) for loser, _ in lost for source in answer.sources)

    def note_open_conflicts(self, answer: Answer) -> Answer:
        """Add a note on each open conflict that an answer rests on."""
        cited = [source for source in answer.sources if source.cited]
        chunks = {each.passage.id: each.passage for each in answer.trace.candidates}
        passages = [chunks.get(source.passage.id, source.passage) for source in cited]
        if not passages:
            return answer
        self.conflicts.glance(self.detector, passages)
        for conflict in self._within_reach(passages):
            sides = conflict.first, conflict.second
            if not conflict.ruling and any(_rests_on(s, side) for s in cited for side in sides):
                one, other = (
                    f"{s.passage.document} says “{excerpt(s.sentence, 160)}”" for s in sides
                )
                said = f"{OPEN_CONFLICT}: {one} and {other}"
                answer = _noting(
                    replace(answer, conflicts=(*answer.conflicts, conflict.id)), said, *sides
                )
        return answer

    def _lost(self, passages: Sequence[Passage]) -> Iterator[tuple[Side, Side]]:
        """Yield each overruled side among some passages, with the side that prevails."""
        for each in self._within_reach(passages):
            sides = (each.first, each.second)[:: 1 if each.ruling == "second" else -1]
            if each.ruling in ("first", "second") and any(_held(p, sides[0]) for p in passages):
                yield sides[0], sides[1]

    def _within_reach(self, passages: Sequence[Passage]) -> list[Conflict]:
        has_summary = any(each.kind == SUMMARIES for each in passages)
        found = self.conflicts.listing(None if has_summary else passages) if passages else []
        if not self.collections:
            return found
        allowed = set(self.collections)
        return [
            each
            for each in found
            if {each.first.passage.collection, each.second.passage.collection} <= allowed
        ]


def _blanked(passage: Passage, lost: Sequence[tuple[Side, Side]]) -> Passage:
    """Put spaces in place of its overruled sentences, so that every offset holds."""
    for sentence in [each for loser, _ in lost for each in _held(passage, loser)]:
        spaces = " " * len(sentence)
        parent = passage.parent and passage.parent.replace(sentence, spaces)
        passage = replace(passage, text=passage.text.replace(sentence, spaces), parent=parent)
    return passage


def _is_asked(question: str, side: Side) -> bool:
    asked = set(stems_of(question))
    shared = asked.intersection(stems_of(side.sentence))
    return bool(shared) and len(shared) >= min(_FEWEST_SHARED, len(asked))


def _bears_on(answer: Answer, side: Side) -> bool:
    """A search returns its best passages even where none has to do with the question."""
    cited = (source.passage for source in answer.sources if source.cited)
    return _is_asked(answer.question, side) or any(
        side.sentence in passage.text or _held(passage, side) for passage in cited
    )


def _with_winner(answer: Answer, winner: Side) -> Answer:
    """Lead a quote from beside the sentence that prevails with that one, if it is asked about."""
    is_asked = _is_asked(answer.question, winner)
    beside = (s for s in answer.sources if s.cited and winner.sentence in s.passage.text)
    source = next(beside, None) if is_asked and answer.layer == "quoted" else None
    if source is None or answer.mode == "summary" or _rests_on(source, winner):
        return answer
    start = source.passage.text.index(winner.sentence)
    quote = Excerpt(source.passage, start, start + len(winner.sentence))
    text = f"{quote.text} [{source.number}]\n{answer.text}"
    return replace(answer, text=text, sources=citing(answer.sources, [quote]))


def _held(passage: Passage, side: Side) -> list[str]:
    """Return what a passage has of a side: its sentence, or a summary's lines that cite it."""
    if passage.kind != SUMMARIES or passage.collection != side.passage.collection:
        return [side.sentence] * (passage.text == side.passage.text)
    cites = regex.compile(rf"(?:\(|, ){regex.escape(side.passage.document)}(?:, [^()]*)?\)$")
    return [line for line in passage.text.splitlines() if cites.search(line)]


def _rests_on(source: Source, side: Side) -> bool:
    text = source.passage.text
    said = [each for each in (side.sentence, *_held(source.passage, side)) if each in text]
    spans = [(text.find(each), text.find(each) + len(each)) for each in said]
    quotes = source.quotes or [(0, len(text))]
    return any(a < end and start < b for start, end in spans for a, b in quotes)


def _noting(answer: Answer, note: str, *sides: Side) -> Answer:
    """A purge clears the notes of an answer that drew on the document."""
    drew_on = dict.fromkeys([*answer.drew_on, *(side.passage.blank for side in sides)])
    return replace(answer.with_notes(note), drew_on=tuple(drew_on))
