"""Conflicts in an answer: overruled sentences are left out, and open conflicts are noted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import regex

from rag.answer.generate.excerpts import Excerpt, mark_cited
from rag.answer.query.document_resolution import DocumentTarget
from rag.answer.result import Answer, Source
from rag.conversation.turn import AnswerFrom
from rag.core.documents import Passage
from rag.core.records import FAQ, SUMMARIES
from rag.core.review import OPEN_CONFLICT, Conflict, Side
from rag.retrieve.index.approval import is_approved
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
    collection's text is given away. So is one with a draft, unless `with_drafts`.
    """

    conflicts: Conflicts
    detector: ContradictionDetector
    collections: Sequence[str]
    with_drafts: bool

    def answer(self, trace: Trace, target: DocumentTarget, answer_from: AnswerFrom) -> Answer:
        """Answer from a search with its overruled sentences blanked, and say what that changed."""
        whole = [passage for document in target.documents for passage in document]
        passages = [*(each.passage for each in trace.results), *whole]
        overruled = list(self._overruled_sides(passages))
        blanked = {p: rest for p in passages if (rest := _blank_overruled(p, overruled)) != p}
        if not blanked:
            return self.note_open_conflicts(answer_from(trace, target))
        kept = (replace(c, passage=blanked.get(c.passage, c.passage)) for c in trace.candidates)
        remaining = tuple(each for each in kept if each.passage.text.strip())
        documents = [
            [rest for p in document if (rest := blanked.get(p, p)).text.strip()]
            for document in target.documents
        ]
        target = target._replace(documents=list(filter(None, documents)))
        answer = answer_from(replace(trace, candidates=remaining), target)
        originals = {rest.to_answer_from: p.to_answer_from for p, rest in blanked.items()}
        sources = tuple(
            replace(s, passage=originals.get(s.passage, s.passage)) for s in answer.sources
        )
        answer = replace(answer, trace=trace, sources=sources)
        for loser, winner in overruled:
            is_summed_up = answer.mode == "summary" and any(_text_of_side(p, loser) for p in whole)
            if not (is_summed_up or _is_relevant(answer, loser) or _is_relevant(answer, winner)):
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
        has_summary = any(each.kind == SUMMARIES for each in passages)
        for conflict in self._visible_conflicts(None if has_summary else passages):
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
        # All are looked at, since a summary or a parent passage is not the chunk that has a side.
        for each in self._visible_conflicts(None) if passages else ():
            if each.ruling not in ("first", "second"):
                continue
            first_won = each.ruling == "first"
            loser, winner = (each.second, each.first) if first_won else (each.first, each.second)
            if any(_text_of_side(passage, loser) for passage in passages):
                yield loser, winner

    def _visible_conflicts(self, passages: Sequence[Passage] | None) -> list[Conflict]:
        found = self.conflicts.listing(passages)
        return [
            each for each in found if self._may_show(each.first) and self._may_show(each.second)
        ]

    def _may_show(self, side: Side) -> bool:
        passage = side.passage
        is_draft = passage.kind == FAQ and not is_approved(passage.metadata)
        is_within = not self.collections or passage.collection in self.collections
        return is_within and (self.with_drafts or not is_draft)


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
    """Add the prevailing sentence: last to a summary, and first to quotes if it is asked about."""
    is_summary = answer.mode == "summary" and bool(answer.sources)
    is_wanted = is_summary or (
        answer.layer == "quoted" and _is_asked_about(answer.question, winner)
    )
    if not is_wanted or any(x.cited and _relies_on(x, winner) for x in answer.sources):
        return answer
    sources, passage = answer.sources, winner.passage
    holders = (x for x in sources if x.passage.document_id == passage.document_id)
    if not (source := next((x for x in holders if winner.sentence in x.passage.text), None)):
        source = Source(1 + max((x.number for x in sources), default=0), passage, False)
        sources = (*sources, source)
    start = source.passage.text.index(winner.sentence)
    quote = Excerpt(source.passage, start, start + len(winner.sentence))
    line = f"{quote.text} [{source.number}]"
    text = f"{answer.text}\n- {line}" if is_summary else f"{line}\n{answer.text}"
    short_answer = answer.short_answer if is_summary else ""
    return replace(
        answer, text=text, sources=mark_cited(sources, [quote]), short_answer=short_answer
    )


def _text_of_side(passage: Passage, side: Side) -> list[str]:
    """Return a side's text in a passage: its sentence, or a topic summary's lines that cite it."""
    if passage.kind != SUMMARIES or passage.collection != side.passage.collection:
        is_its_own = (
            passage.document_id == side.passage.document_id and side.sentence in passage.text
        )
        return [side.sentence] if is_its_own or passage.text == side.passage.text else []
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
