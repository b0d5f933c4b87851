"""Records of background jobs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from rag.core.access import Viewer
from rag.core.documents import Progress
from rag.core.times import Moment

JobState = Literal["queued", "running", "paused", "done", "failed", "cancelled"]

# The kinds of job, as `Task.name` and `Job.name` store them.
INGEST = "ingest"
SWITCH_MODEL = "switch model"
ENRICH = "enrich"
BACK_UP = "back up"
REVIEW = "review"
FILL_GRID = "fill grid"

STOPPING = "Stopping, and keeping what is done"  # a job's progress, once it is told to stop


@dataclass(frozen=True)
class Item:
    """A step of a task, which is done once. `weight` is its share of the time, such as a size.

    `subject` names what it is about, so that a purge can find it. `content` is held while a retry
    may need it.
    """

    label: str
    subject: str
    detail: Mapping[str, Any]
    weight: float = 1
    content: bytes | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Task:
    """Work for the handler of a name. All of it is stored as JSON, except the `secret`.

    Its job is shown to those who may read all that its `viewer` may.
    """

    name: str
    title: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    items: Sequence[Item] = ()
    secret: str | None = field(default=None, repr=False)
    viewer: Viewer = field(default_factory=Viewer, repr=False)


@dataclass(frozen=True)
class Job:
    """A submitted task. `done` counts the items that have ended, including the `failed` ones."""

    id: int
    name: str
    title: str
    state: JobState
    message: str
    created_at: Moment
    seconds: float
    items: int
    done: int
    failed: int
    progress: Progress | None = None
    seconds_left: float | None = None

    @property
    def is_active(self) -> bool:
        """True while it waits or runs."""
        return self.state in ("queued", "running")

    @property
    def can_retry(self) -> bool:
        """True once it has ended with something left to do."""
        return not self.is_active and (self.state != "done" or self.failed > 0)


def subject_of(collection: str, location: str) -> str:
    """Name a file as the subject of a job's item."""
    return f"{collection}\n{location}"
