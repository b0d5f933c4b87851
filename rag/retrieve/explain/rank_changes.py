"""What rose, fell, entered and left between two rankings of one question."""

from typing import Literal, NamedTuple

from rag.core.documents import Passage
from rag.retrieve.trace import Trace

Kind = Literal["rose", "fell", "entered", "left", "stayed"]


class RankChange(NamedTuple):
    """A passage's places among the results, counted from 1; None where it is not one."""

    passage: Passage
    before: int | None
    after: int | None

    @property
    def kind(self) -> Kind:
        """What became of the passage."""
        if self.before is None or self.after is None:
            return "left" if self.before else "entered"
        if self.after == self.before:
            return "stayed"
        return "rose" if self.after < self.before else "fell"


def rank_changes(baseline: Trace, trace: Trace) -> list[RankChange]:
    """List a trace's results, then those of the baseline that it lacks."""
    before, after = _places(baseline), _places(trace)
    passages = {_key(c.passage): c.passage for c in (*baseline.results, *trace.candidates)}
    return [RankChange(passages[key], before.get(key), after.get(key)) for key in after | before]


def _places(trace: Trace) -> dict[object, int]:
    return {_key(each.passage): place for place, each in enumerate(trace.results, start=1)}


def _key(passage: Passage) -> object:
    """A passage is the same though its file was ingested again, which gave it a new id."""
    return passage.collection, passage.location, passage.document, passage.headings, passage.text
