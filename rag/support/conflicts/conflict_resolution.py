"""Conflicts in an answer: overruled sentences are left out, and open conflicts are noted."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import regex

from rag.answer.generate.excerpts import Excerpt, mark_cited
from rag.answer.result import Answer, Source
from rag.core.documents import Passage
from rag.core.records import SUMMARIES
from rag.core.review import OPEN_CONFLICT, Conflict, Side
from rag.retrieve.trace import Trace
from rag.support.conflicts.contradiction_detection import ContradictionDetector
from rag.support.conflicts.rulings import Conflicts
from rag.text.humanize import excerpt
from rag.text.index_terms import stems_of

_MIN_SHARED_WORDS = 2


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
        overruled = list(self._overruled_sides(passages))
        blanked_by_id = {
            p.id: blanked for p in passages if (blanked := _blank_overruled(p, overruled)) != p
        }
        if not blanked_by_id:
            return self.note_open_conflicts(answer_from(trace))
        kept = (
            replace(c, passage=blanked_by_id.get(c.passage.id, c.passage)) for c in trace.candidates
        )
        remaining = tuple(each for each in kept if each.passage.text.strip())
        answer = answer_from(replace(trace, candidates=remaining))
        originals = {
            blanked_by_id[p.id].to_answer_from: p.to_answer_from
            for p in passages
            if p.id in blanked_by_id
        }
        sources = tuple(
            replace(s, passage=originals.get(s.passage, s.passage)) for s in answer.sources
        )
        answer = replace(answer, trace=trace, sources=sources)
        for loser, winner in overruled:
            if not (_is_relevant(answer, loser) or _is_relevant(answer, winner)):
                continue
            names = loser.passage.document, winner.passage.document
            note = "A sentence of {} was left out, since {} prevails.".format(*names)
            answer = _with_conflict_note(_with_winner(answer, winner), note, loser, winner)
        return self.note_open_conflicts(answer)

    def is_overruled(self, answer: Answer) -> bool:
        """Tell whether an answer rests on a sentence that another prevails over."""
        overruled = self._overruled_sides([source.passage for source in answer.sources])
        return any(_relies_on(source, loser) for loser, _ in overruled for source in answer.sources)

    def note_open_conflicts(self, answer: Answer) -> Answer:
        """Add a note on each open conflict that an answer rests on."""
        cited = [source for source in answer.sources if source.cited]
        chunks = {each.passage.id: each.passage for each in answer.trace.candidates}
        passages = [chunks.get(source.passage.id, source.passage) for source in cited]
        if not passages:
            return answer
        self.conflicts.find_among_cited(self.detector, passages)
        for conflict in self._visible_conflicts(passages):
            sides = conflict.first, conflict.second
            if not conflict.ruling and any(_relies_on(s, side) for s in cited for side in sides):
                one, other = (
                    f"{s.passage.document} says “{excerpt(s.sentence, 160)}”" for s in sides
                )
                note = f"{OPEN_CONFLICT}: {one} and {other}"
                answer = _with_conflict_note(
                    replace(answer, conflicts=(*answer.conflicts, conflict.id)), note, *sides
                )
        return answer

    def _overruled_sides(self, passages: Sequence[Passage]) -> Iterator[tuple[Side, Side]]:
        """Yield each overruled side among some passages, with the side that prevails."""
        for each in self._visible_conflicts(passages):
            if each.ruling not in ("first", "second"):
                continue
            first_won = each.ruling == "first"
            loser, winner = (each.second, each.first) if first_won else (each.first, each.second)
            if any(_text_of_side(passage, loser) for passage in passages):
                yield loser, winner

    def _visible_conflicts(self, passages: Sequence[Passage]) -> list[Conflict]:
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


def _blank_overruled(passage: Passage, overruled: Sequence[tuple[Side, Side]]) -> Passage:
    """Replace the overruled sentences with spaces, so that offsets into the text stay valid."""
    for sentence in [each for loser, _ in overruled for each in _text_of_side(passage, loser)]:
        spaces = " " * len(sentence)
        parent = passage.parent and passage.parent.replace(sentence, spaces)
        passage = replace(passage, text=passage.text.replace(sentence, spaces), parent=parent)
    return passage


def _is_asked_about(question: str, side: Side) -> bool:
    asked = set(stems_of(question))
    shared = asked.intersection(stems_of(side.sentence))
    return bool(shared) and len(shared) >= min(_MIN_SHARED_WORDS, len(asked))


def _is_relevant(answer: Answer, side: Side) -> bool:
    """Tell whether a side matters to an answer. Being among the search results is not enough."""
    cited = (source.passage for source in answer.sources if source.cited)
    return _is_asked_about(answer.question, side) or any(
        side.sentence in passage.text or _text_of_side(passage, side) for passage in cited
    )


def _with_winner(answer: Answer, winner: Side) -> Answer:
    """Put the prevailing sentence first, if it is asked about and its passage is quoted."""
    is_asked = _is_asked_about(answer.question, winner)
    beside = (s for s in answer.sources if s.cited and winner.sentence in s.passage.text)
    source = next(beside, None) if is_asked and answer.layer == "quoted" else None
    if source is None or answer.mode == "summary" or _relies_on(source, winner):
        return answer
    start = source.passage.text.index(winner.sentence)
    quote = Excerpt(source.passage, start, start + len(winner.sentence))
    text = f"{quote.text} [{source.number}]\n{answer.text}"
    return replace(answer, text=text, sources=mark_cited(answer.sources, [quote]))


def _text_of_side(passage: Passage, side: Side) -> list[str]:
    """Return a side's text in a passage: its sentence, or a topic summary's lines that cite it."""
    if passage.kind != SUMMARIES or passage.collection != side.passage.collection:
        return [side.sentence] if passage.text == side.passage.text else []
    cites = regex.compile(rf"(?:\(|, ){regex.escape(side.passage.document)}(?:, [^()]*)?\)$")
    return [line for line in passage.text.splitlines() if cites.search(line)]


def _relies_on(source: Source, side: Side) -> bool:
    text = source.passage.text
    found = [each for each in (side.sentence, *_text_of_side(source.passage, side)) if each in text]
    spans = [(text.find(each), text.find(each) + len(each)) for each in found]
    quotes = source.quotes or [(0, len(text))]
    return any(a < end and start < b for start, end in spans for a, b in quotes)


def _with_conflict_note(answer: Answer, note: str, *sides: Side) -> Answer:
    """Add a note that quotes some sides, and record their documents so that a purge clears it."""
    drew_on = dict.fromkeys([*answer.drew_on, *(side.passage.blank for side in sides)])
    return replace(answer.with_notes(note), drew_on=tuple(drew_on))
