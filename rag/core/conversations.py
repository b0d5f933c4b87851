"""Records of stored conversations."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Conversation:
    """A conversation, titled by its first question."""

    id: int
    title: str
    started_at: datetime
