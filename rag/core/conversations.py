"""Records of stored conversations."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Conversation:
    """A conversation, titled by its first question until it is renamed. `flags` counts them."""

    id: int
    title: str
    started_at: datetime
    tags: tuple[str, ...] = ()
    flags: int = 0
