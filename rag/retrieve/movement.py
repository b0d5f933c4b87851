"""What rose, fell, entered and left between two rankings of one question."""

from typing import Literal, NamedTuple

from rag.core.documents import Passage
from rag.retrieve.trace import Trace

Kind = Literal["rose", "fell", "entered", "left", "stayed"]


class Movement(NamedTuple):
    """A passage's places among the results, counted from 1; None where it is not one."""

    passage: Passage
    before: int | None
    after: int | None

    @property
    def kind(self) -> Kind:
        """What became of the passage."""
        if self.before is None or self.after is None:
            return "left" if self.before else "entered"
        return (
            "stayed"
            if self.after == self.before
            else "rose"
            if self.after < self.before
            else "fell"
        )


def movements(baseline: Trace, trace: Trace) -> list[Movement]:
    """List a trace's results, then those of the baseline that it lacks."""
    before, after = (
        {r.passage.id: at for at, r in enumerate(t.results, 1)} for t in (baseline, trace)
    )
    passages = {each.passage.id: each.passage for each in (*trace.results, *baseline.results)}
    return [Movement(passage, before.get(id_), after.get(id_)) for id_, passage in passages.items()]
