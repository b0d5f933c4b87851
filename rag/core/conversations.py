"""Records of stored conversations."""

from dataclasses import dataclass

from rag.core.times import Moment


@dataclass(frozen=True)
class Conversation:
    """A conversation, titled by its first question until renamed. `flags` counts flagged turns."""

    id: int
    title: str
    started_at: Moment
    tags: tuple[str, ...] = ()
    flags: int = 0
